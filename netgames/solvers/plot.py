"""The picture of a game's folk-theorem region."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netgames.core.pictures import save_picture
from netgames.games import Game, GameLike, load_game
from netgames.games.text import printable
from netgames.solvers.equilibria import nash
from netgames.solvers.folk import folk_region
from netgames.solvers.payoffs import expected_payoffs

_SIZE = (6.4, 6.0)
_MAX_LABELLED = 16  # joint actions, past which their labels would hide the picture


def plot_folk_region(game: GameLike, axes: Axes | None = None) -> Axes:
    """Draw the feasible and sustainable payoffs, on `axes` or on those of a new figure."""
    game = load_game(game)
    region = folk_region(game)
    if axes is None:
        axes = Figure(figsize=_SIZE, layout="constrained").add_subplot()

    axes.fill(*region.feasible.T, facecolor="0.92", edgecolor="0.6", label="feasible")
    axes.fill(
        *region.sustainable.T,
        facecolor="#9ecae1",
        edgecolor="#2171b5",
        linewidth=2,
        label="sustainable when repeated",
    )
    if len(region.sustainable) == 1:
        axes.plot(*region.sustainable.T, "o", color="#9ecae1", mec="#2171b5", markersize=18)
    axes.axvline(region.security[0], color="0.4", ls="--", lw=1, label="security values")
    axes.axhline(region.security[1], color="0.4", ls="--", lw=1)
    stage = np.array([expected_payoffs(game, profile) for profile in nash(game)])
    axes.plot(*stage.T, "*", color="#d94801", markersize=14, label="one-shot equilibria")

    if game.payoffs[0].size <= _MAX_LABELLED:
        _label_outcomes(game, axes)

    axes.margins(0.18)
    axes.set_title(printable(game.title), parse_math=False)
    axes.set_xlabel(f"Payoff of {printable(game.player_names[0])}", parse_math=False)
    axes.set_ylabel(f"Payoff of {printable(game.player_names[1])}", parse_math=False)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.11), ncols=2, frameon=False)
    return axes


def save_folk_region(game: GameLike, path: Path) -> None:
    figure = Figure(figsize=_SIZE, layout="constrained")
    save_picture(plot_folk_region(game, figure.add_subplot()), path)


def _label_outcomes(game: Game, axes: Axes) -> None:
    outcomes = game.payoffs.reshape(2, -1).T
    axes.plot(*outcomes.T, ".", color="0.15")
    labels: dict[tuple[float, float], list[str]] = {}
    for actions, (x, y) in zip(np.ndindex(game.action_counts), outcomes, strict=True):
        names = (names[action] for names, action in zip(game.action_names, actions, strict=True))
        labels.setdefault((x, y), []).append(printable(", ".join(names)))
    middle = (outcomes.min(axis=0) + outcomes.max(axis=0)) / 2
    for point, lines in labels.items():
        above = point[1] >= middle[1]
        axes.annotate(
            "\n".join(lines),
            point,
            xytext=(0, 10 if above else -10),
            textcoords="offset points",
            ha="center",
            va="bottom" if above else "top",
            fontsize="small",
            parse_math=False,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1},
        )
