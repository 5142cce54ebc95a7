"""Any normal-form game, repeated."""

from netgames.envs.matrix_game.rules import MatrixGame

__all__ = ["MatrixGame"]
