"""A population's languages as text and as a picture."""

import math
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from netgames.core.world import NO_ACTION, World

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from netgames.envs.language_game.rules import LanguageGame

_LISTED, _MOST_EDGES = 6, 2000


def text(rules: "LanguageGame", world: World) -> str:
    lines = [_describe(rules, language, count) for language, count in _commonest(world)]
    return "\n".join([f"Language game, round {world.round[0]}", *lines])


def draw(rules: "LanguageGame", world: World, figure: "Figure") -> None:
    """The agents on their graph, with a colour for each of the commonest languages."""
    from matplotlib.collections import LineCollection

    agents = np.arange(rules.population)
    angles = 2 * math.pi * agents / rules.population
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    if rules.graph == "grid":
        rows, columns = np.divmod(agents, math.ceil(math.sqrt(rules.population)))
        places = np.column_stack([columns, -rows])
    elif rules.graph == "star":
        places[0] = 0
    axes, size = figure.add_axes((0.01, 0.03, 0.6, 0.87)), min(200, 4000 / rules.population)
    if len(rules.edges) <= _MOST_EDGES:
        axes.add_collection(LineCollection(list(places[rules.edges]), colors="0.8", zorder=0))
    axes.scatter(places[:, 0], places[:, 1], s=size, color="0.7")
    for rank, (language, count) in enumerate(_commonest(world)):
        label = _describe(rules, language, count).replace(": ", "\n")
        x, y = places[world.actions[:, 0] == language].T
        axes.scatter(x, y, s=size, color=f"C{rank}", label=label)
    if world.round[0]:
        figure.legend(loc="center left", bbox_to_anchor=(0.6, 0.5), frameon=False, labelspacing=1)
    axes.set_aspect("equal")
    axes.set_axis_off()
    figure.suptitle(f"Language game, round {world.round[0]:,}")


def _commonest(world: World) -> list[tuple[int, int]]:
    return Counter(x for x in world.actions[:, 0].tolist() if x != NO_ACTION).most_common(_LISTED)


def _describe(rules: "LanguageGame", language: int, count: int) -> str:
    """Words are letters, and events are numbers."""
    says = " ".join(chr(ord("a") + word) for word in rules.speaks[language])
    hears = " ".join(map(str, rules.hears[language]))
    optimal = ", optimal" * (language in rules.optimal_languages)
    return f"{count} of {rules.population}{optimal}: say {says}, hear {hears}"
