"""Turn whatever names a game into a `Game`."""

from os import PathLike
from typing import TypeAlias

from numpy.typing import ArrayLike

from netgames.errors import unknown_name
from netgames.games.catalogue import CATALOGUE
from netgames.games.game import Game

GameLike: TypeAlias = Game | str | PathLike[str] | ArrayLike


def load_game(game: GameLike) -> Game:
    """The game for a catalogue name or a payoff array; a `Game` is returned as it is."""
    if isinstance(game, Game):
        return game
    if not isinstance(game, str | PathLike):
        return Game(game)
    if game not in CATALOGUE:
        raise unknown_name("game", game, CATALOGUE)
    return CATALOGUE[str(game)]()
