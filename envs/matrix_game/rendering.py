"""A matrix game as text and as a picture."""

from typing import TYPE_CHECKING

from netgames.core.world import World
from netgames.games import Game

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGEST_GRID = 9
_PLAYED, _UNPLAYED = "#ffd98a", "white"


def text(game: Game, world: World) -> str:
    lines = [f"{game.title or 'Matrix game'}, round {world.round[0]}"]
    for seat, action in enumerate(world.actions[:, 0] if world.round[0] else ()):
        name, move = game.player_names[seat], game.action_names[seat][action]
        lines.append(f"{name} plays {move} and earns {world.rewards[seat, 0]:.4g}")
    return "\n".join(lines)


def draw(game: Game, world: World, figure: "Figure") -> None:
    """The payoff grid with the last joint action marked; only the text if no grid would fit."""
    heading, _, moves = text(game, world).partition("\n")
    figure.suptitle(heading, parse_math=False)
    if game.players != 2 or max(game.action_counts) > _LARGEST_GRID:
        figure.text(0.5, 0.5, moves, ha="center", va="center", linespacing=1.6, parse_math=False)
        return
    rows, columns = game.action_counts
    played = tuple(world.actions[:, 0])
    axes = figure.add_axes(
        (0.2, 0.06, 0.74, 0.72), xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5)
    )
    for row in range(rows):
        for column in range(columns):
            colour = _PLAYED if played == (row, column) else _UNPLAYED
            axes.bar(column, 1, 1, row - 0.5, color=colour, edgecolor="0.6")
            payoffs = ", ".join(f"{x:.3g}" for x in game.payoffs[:, row, column])
            axes.text(column, row, payoffs, ha="center", va="center", size=min(14, 66 / columns))
    axes.set_yticks(range(rows), game.action_names[0], parse_math=False)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set_xticks(range(columns), game.action_names[1], parse_math=False)
    axes.set_ylabel(game.player_names[0], parse_math=False)
    axes.set_xlabel(game.player_names[1], parse_math=False)
    axes.tick_params(length=0)
