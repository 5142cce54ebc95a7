"""A network as text and as a picture."""

from typing import TYPE_CHECKING

import numpy as np

from netgames.core.arrays import Bools
from netgames.envs.network_formation.world import NetworkWorld

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _network(world: NetworkWorld) -> Bools:
    return world.rules.links(np.maximum(world.actions[:, 0], 0))


def _heading(world: NetworkWorld) -> str:
    _, connected, wheel = world.reports[:, 0]
    shape = "a wheel" if wheel else "connected" if connected else "not connected"
    return f"Network formation, round {world.round[0]}: {shape}"


def text(world: NetworkWorld) -> str:
    lines = [_heading(world)]
    for node, links in enumerate(_network(world)):
        others = ", ".join(map(str, links.nonzero()[0])) or "nobody"
        lines.append(f"node_{node} links to {others} and earns {world.rewards[node, 0]:.4g}")
    return "\n".join(lines)


def draw(world: NetworkWorld, figure: "Figure") -> None:
    """The nodes on a circle with their payoffs, and an arrow from each link's buyer."""
    figure.suptitle(_heading(world))
    axes = figure.add_axes((0, 0, 1, 0.92), xlim=(-1.45, 1.45), ylim=(-1.4, 1.4), aspect="equal")
    axes.set_axis_off()
    angles = np.linspace(0, 2 * np.pi, world.rules.nodes, endpoint=False)
    places = list(zip(np.sin(angles), np.cos(angles), strict=True))
    arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.1", "shrinkA": 13, "shrinkB": 13}
    for node, other in np.argwhere(_network(world)):
        axes.annotate("", places[other], places[node], arrowprops=arrow | {"color": "0.3"})
    for node, (x, y) in enumerate(places):
        axes.scatter(x, y, 500, "#ffd98a", edgecolor="0.3")
        axes.text(x, y, str(node), ha="center", va="center")
        earned = f"{world.rewards[node, 0]:+.3g}"
        axes.text(1.25 * x, 1.22 * y, earned, ha="center", va="center", color="#1b7837")
