"""Normal-form games: the table, the catalogue and game files."""

from netgames.games.catalogue import CATALOGUE, rock_paper_scissors
from netgames.games.classes import GameClass
from netgames.games.game import Game
from netgames.games.load import GameLike, load_game, save_game

__all__ = [
    "CATALOGUE",
    "Game",
    "GameClass",
    "GameLike",
    "load_game",
    "rock_paper_scissors",
    "save_game",
]
