"""The classes of games in which learners are known to converge (Rose et al., Table I)."""

from enum import StrEnum


class GameClass(StrEnum):
    """A class of games. `netgames.solvers.game_classes` says which ones a game is in."""

    POTENTIAL = "potential"
    """One function changes as each deviating player's payoff does, up to that player's weight."""

    ZERO_SUM = "zero-sum"
    """Two players whose payoffs sum to a constant, once one's are rescaled."""

    DOMINANCE_SOLVABLE = "dominance-solvable"
    """Iterated removal of strictly dominated actions leaves one joint action."""

    SUPERMODULAR = "supermodular"
    """Under some order of the actions, a higher one gains more the higher the others play."""

    TWO_BY_N = "2×N non-degenerate"
    """Two players, one with two actions; no strategy has more best replies than actions in use."""
