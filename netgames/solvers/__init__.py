"""Exact answers about a game. The plot is in `netgames.solvers.plot`, which loads Matplotlib."""

from netgames.solvers.classify import game_classes
from netgames.solvers.correlated import correlated_equilibrium, correlated_regret
from netgames.solvers.dominance import dominated_actions, iterated_dominance
from netgames.solvers.equilibria import Equilibria, nash, one_nash, pure_nash
from netgames.solvers.folk import FolkRegion, folk_region
from netgames.solvers.logit import logit_equilibrium
from netgames.solvers.minimax import Security, punishment, security
from netgames.solvers.payoffs import Profile, SolverError, expected_payoffs, regret
from netgames.solvers.selection import payoff_dominant, price_of_anarchy, risk_dominant

__all__ = [
    "Equilibria",
    "FolkRegion",
    "Profile",
    "Security",
    "SolverError",
    "correlated_equilibrium",
    "correlated_regret",
    "dominated_actions",
    "expected_payoffs",
    "folk_region",
    "game_classes",
    "iterated_dominance",
    "logit_equilibrium",
    "nash",
    "one_nash",
    "payoff_dominant",
    "price_of_anarchy",
    "punishment",
    "pure_nash",
    "regret",
    "risk_dominant",
    "security",
]
