"""What a player can guarantee, and what the others can hold it to."""

from typing import NamedTuple

import numpy as np

from netgames.core.arrays import Array, Floats
from netgames.games import GameLike, load_game
from netgames.solvers import pivoting
from netgames.solvers.payoffs import TOLERANCE, SolverError, check_player, mean_payoff, own_rows

MAX_EXACT_CELLS = 2500
"""Entries up to which a matrix that floats cannot settle is solved in fractions."""


class Security(NamedTuple):
    value: float
    strategy: Floats


def security(game: GameLike, player: int) -> Security:
    """The most that `player` can expect whatever the others do, and a strategy that ensures it."""
    game = load_game(game)
    check_player(game, player)
    value, strategy, _ = solve_zero_sum(own_rows(game.payoffs[player], player))
    return Security(value, strategy)


def punishment(game: GameLike, target: int) -> Floats:
    """How the others hold `target` to its security value, whatever it does.

    With two players this is the other's strategy. With more it is a joint distribution, with an
    axis for each of the others.
    """
    game = load_game(game)
    check_player(game, target)
    *_, joint = solve_zero_sum(own_rows(game.payoffs[target], target))
    return joint.reshape(game.action_counts[:target] + game.action_counts[target + 1 :])


def solve_zero_sum(matrix: Floats) -> tuple[float, Floats, Floats]:
    """The value of `matrix` to its maximising rows, and an optimal strategy for each side."""
    centred = matrix - matrix.min(axis=1).max()
    small = matrix.size <= MAX_EXACT_CELLS
    for exact in (False, True)[: 1 + small]:
        x, y = _optimal_strategies(pivoting.as_fractions(matrix) if exact else matrix)
        gap = (centred @ y).max() - (x @ centred).min()
        # Where fractions can take over, a huge penalty that is never paid must not excuse a gap.
        stake = x @ np.abs(centred) @ y if small and not exact else np.ptp(matrix)
        if gap <= TOLERANCE * stake and min(x.min(), y.min()) >= 0:
            return mean_payoff(matrix, (x, y)), x, y
    raise SolverError("Rounding kept the two sides of a zero-sum game from agreeing on its value.")


def _optimal_strategies(matrix: Array) -> tuple[Floats, Floats]:
    """Maximise Σy subject to My ≤ 1, with M the matrix moved into [1, 2]. The dual gives x."""
    rows, columns = matrix.shape
    positive = matrix - matrix.min()
    positive = 1 + positive / (positive.max() or 1)
    tableau = pivoting.origin_tableau(np.vstack((positive, np.full(columns, -1))))
    variables = np.arange(columns + rows + 1)
    tie = pivoting.tie_for(tableau)
    for _ in range(rows + columns):  # in short bursts, so that Ctrl-C is heard
        if pivoting.simplex(tableau, variables, 100, tie):
            break
    prices, values = np.zeros((2, len(variables)))
    prices[variables[:columns]] = tableau[-1, :-2]
    values[variables[columns:]] = tableau[:, -2]
    x, y = prices[columns:-1], values[:columns]
    return x / x.sum(), y / y.sum()
