"""Normal-form games: the table, the catalogue and game files."""

from netgames.games.catalogue import CATALOGUE, rock_paper_scissors
from netgames.games.game import Game
from netgames.games.load import GameLike, load_game

__all__ = ["CATALOGUE", "Game", "GameLike", "load_game", "rock_paper_scissors"]
