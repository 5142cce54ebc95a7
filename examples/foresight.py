"""Find the foresight that stabilises Shapley's game, and draw play without it and with it."""

import netgames as ng
from netgames.analysis.plot import plot_simplex

START = [[0.8, 0.1, 0.1], [0.6, 0.1, 0.3]]

plain = ng.analysis.Dynamics("shapley", "smooth_fictitious_play", temperature=0.1)
(centre,) = plain.rest_points()
((low, high),) = ng.analysis.stabilising_gains(plain, centre.profile)
print(f"The equilibrium is {centre.stability}; gains from {low:.3f} to {high:.3f} stabilise it.")

paths = [plain.replace(foresight=gain).trajectory(START, 40) for gain in (0, (low + high) / 2)]
plot_simplex("shapley", paths).figure.savefig("foresight.png")
