"""The rate-allocation game as text and as a picture."""

from typing import TYPE_CHECKING

from netgames.core.arrays import Ints
from netgames.core.world import World

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEVELS = ("low", "high")
_PAID, _FINED, _IDLE = "#1b7837", "#c0392b", "0.7"


def _heading(world: World) -> str:
    return f"Rate allocation, round {world.round[0]}: throughput {world.reports[0, 0]:g}"


def _receiver(world: World, channels: Ints, seat: int) -> list[str]:
    name = world.rules.agents[seat]
    if not world.round[0]:
        return [name, "no bid yet"]
    return [
        name,
        f"bids {_LEVELS[world.actions[seat, 0]]}",
        f"channel {_LEVELS[channels[seat, 0]]}",
        f"earns {world.rewards[seat, 0]:g}",
    ]


def text(world: World, channels: Ints) -> str:
    return "\n".join([_heading(world), *(", ".join(_receiver(world, channels, x)) for x in (0, 1))])


def draw(world: World, channels: Ints, figure: "Figure") -> None:
    figure.suptitle(_heading(world))
    axes = figure.add_axes((0, 0, 1, 0.92), xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    box = {"boxstyle": "round,pad=0.6", "facecolor": "white", "linewidth": 2}
    axes.text(0.16, 0.5, "transmitter", ha="center", va="center", size=13, bbox=box)
    for seat, height in enumerate((0.74, 0.26)):
        reward = world.rewards[seat, 0]
        colour = _PAID if reward > 0 else _FINED if reward < 0 else _IDLE
        arrow = {"arrowstyle": "-|>", "color": colour, "linewidth": 3, "mutation_scale": 24}
        axes.annotate("", (0.65, height), (0.28, 0.5), arrowprops=arrow)
        label = "\n".join(_receiver(world, channels, seat))
        axes.text(
            0.79, height, label, ha="center", va="center", size=13, bbox=box | {"edgecolor": colour}
        )
