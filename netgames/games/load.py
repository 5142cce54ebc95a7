"""Turn whatever names a game into a `Game`, and a game into a file."""

from os import PathLike
from pathlib import Path

from numpy.typing import ArrayLike

from netgames.errors import unknown_name
from netgames.games.catalogue import CATALOGUE
from netgames.games.files import SUFFIXES, read_game, write_game
from netgames.games.game import Game

type GameLike = Game | str | PathLike[str] | ArrayLike


def load_game(game: GameLike) -> Game:
    """The game for a catalogue name, a .nfg, .csv or .npy file, or a payoff array.

    A `Game` is returned as it is.
    """
    if isinstance(game, Game):
        return game
    if not isinstance(game, str | PathLike):
        return Game(game)
    if isinstance(game, str) and game in CATALOGUE:
        return CATALOGUE[game]()
    path = Path(game)
    if isinstance(game, str) and not path.suffix and len(path.parts) <= 1:
        files = (game + suffix for suffix in SUFFIXES if Path(game + suffix).is_file())
        raise unknown_name("game", game, [*CATALOGUE, *files])
    return read_game(path)


def save_game(game: GameLike, path: str | PathLike[str]) -> None:
    """Write a game as .nfg, .csv or .npy, by the suffix of `path`. Only .npy drops the labels."""
    write_game(load_game(game), Path(path))
