"""What a player can guarantee, and what the others can hold it to."""

import math
from typing import NamedTuple

import numpy as np

from netgames.core.arrays import Array, Floats
from netgames.games import GameLike, load_game
from netgames.solvers.compiling import as_fractions, compilable, compiled
from netgames.solvers.payoffs import (
    TOLERANCE,
    SolverError,
    check_player,
    own_rows,
    unless_cancelled,
)
from netgames.solvers.pivoting import TIE, normalise, origin_tableau, simplex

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
    x, y = np.empty(len(matrix)), np.empty(matrix.shape[1])
    value = _solve_in_floats(matrix, matrix, TIE, x, y)
    if math.isnan(value) and matrix.size <= MAX_EXACT_CELLS:
        value = float(_solve(matrix, as_fractions(matrix), 0, x, y))
    if math.isnan(value):
        raise SolverError("Rounding kept the sides of a zero-sum game from agreeing on its value.")
    return value, x, y


def _solve(matrix: Floats, numbers: Array, tie: float, x: Floats, y: Floats) -> float:
    """Maximise Σy subject to My ≤ 1, with M the matrix moved into [1, 2]. The dual gives x.

    The walk is on `numbers`, the matrix in floats or fractions. NaN means that the check failed.
    """
    rows, columns = matrix.shape
    low = high = maximin = numbers[0, 0]
    for i in range(rows):
        worst = numbers[i, 0]
        for j in range(columns):
            worst, high = min(worst, numbers[i, j]), max(high, numbers[i, j])
        low, maximin = min(low, worst), max(maximin, worst) if i else worst
    tableau, spread = origin_tableau(rows + 1, columns, numbers), high - low if high > low else 1
    for i in range(rows):
        for j in range(columns):
            tableau[i, j] = 1 + (numbers[i, j] - low) / spread
    tableau[rows, :columns] = -1
    values, prices = simplex(tableau, tie)
    normalise(prices[columns:], x)
    normalise(values, y)

    value, gap, stake = _measure(matrix, float(maximin), x, y)
    # Where fractions can take over, a huge penalty that is never paid must not excuse a gap.
    if not tie or matrix.size > MAX_EXACT_CELLS:
        stake = float(spread)
    return value if gap <= TOLERANCE * stake else math.nan


_solve_in_floats = compiled(_solve)


@compilable
def _measure(matrix: Floats, centre: float, x: Floats, y: Floats) -> tuple[float, float, float]:
    """The mean payoff, the gap between the sides' guarantees, and the mean distance from centre."""
    by_column, upper, lower = np.zeros(len(y)), -math.inf, math.inf
    mean = size = stake = 0.0
    for i in range(len(x)):
        by_row = 0.0
        for j in range(len(y)):
            chance, centred = x[i] * y[j], matrix[i, j] - centre
            by_row += centred * y[j]
            by_column[j] += centred * x[i]
            mean += chance * matrix[i, j]
            size += chance * abs(matrix[i, j])
            stake += chance * abs(centred)
        upper = max(upper, by_row if x[i] >= 0 else math.inf)
    for j in range(len(y)):
        lower = min(lower, by_column[j] if y[j] >= 0 else -math.inf)
    return unless_cancelled(mean, size), upper - lower, stake
