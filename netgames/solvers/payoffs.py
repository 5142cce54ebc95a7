"""Expected payoffs, and the regret by which every equilibrium is checked."""

import math
from collections.abc import Sequence
from functools import cache, reduce

import numpy as np
from numpy.typing import ArrayLike

from netgames.core.arrays import Array, Floats
from netgames.errors import InputError, NetgamesError
from netgames.games import Game, GameLike, load_game
from netgames.solvers.compiling import borrowing, compilable, compiled

type Profile = tuple[Floats, ...]
"""One probability vector for each player."""

type JointAction = tuple[int, ...]

TOLERANCE = 1e-8
"""The regret allowed in an equilibrium, as a share of the player's stake."""

ROUNDING = 1e-15
"""Payoffs this close relative to their size, such as 0.1 + 0.2 and 0.3, are equal."""


class SolverError(NetgamesError, ArithmeticError):
    """Floating point did not suffice for an answer that passes its check."""


def expected_payoffs(game: GameLike, profile: Sequence[ArrayLike]) -> Floats:
    """What each player expects when all draw their actions independently."""
    game = load_game(game)
    strategies = _checked_profile(game, profile)
    return np.array([mean_payoff(table, strategies) for table in game.payoffs])


def regret(game: GameLike, profile: Sequence[ArrayLike]) -> Floats:
    """The most that each player could gain by deviating alone: all zero in a Nash equilibrium."""
    game = load_game(game)
    return _regrets(losses(game.payoffs), _checked_profile(game, profile))


def is_nash(unit: Floats, profile: Sequence[Floats]) -> bool:
    """Whether `profile` is an equilibrium of the game with these `unit_losses`."""
    return bool(_regrets(unit, profile).max() <= TOLERANCE)


def losses(payoffs: Floats, *, unit: bool = False) -> Floats:
    """How far each payoff falls short of its player's best reply to the others' actions.

    This is all that incentives depend on, and it is free of any shift of the payoffs.
    """
    shortfall = np.empty(payoffs.shape)
    for player, table in enumerate(payoffs):
        own_first = shortfall[player].transpose(_own_first(table.ndim, player))
        _to_losses(rows := own_rows(table, player), ROUNDING, unit)
        own_first[:] = rows.reshape(own_first.shape)
    return shortfall


def unit_losses(payoffs: Floats) -> Floats:
    """`losses` over each player's stake, its largest loss, so free of scale as well."""
    return losses(payoffs, unit=True)


@compilable
def to_losses(rows: Array, rounding: float, unit: bool) -> None:
    """Turn one player's `own_rows` into its losses, in place."""
    best, stakes = column_maxima(rows), np.zeros(rows.shape[1], rows.dtype)
    for i in range(len(rows)):
        for j in range(len(best)):
            loss = best[j] - rows[i, j]
            rows[i, j] = loss = loss if loss > rounding * abs(best[j]) else 0 * loss
            stakes[j] = max(stakes[j], loss)
    stake = stakes[0]
    for j in range(len(best)):
        stake = max(stake, stakes[j])
    if unit and stake > 0:
        for i in range(len(rows)):
            for j in range(len(best)):
                rows[i, j] /= stake


@compilable
def row_regret(loss: Floats, own: Floats, others: Floats) -> float:
    """One player's regret, from its losses and the chances of the rows and the columns."""
    means, least, total = np.zeros(len(own)), math.inf, 0.0
    for i in range(len(own)):
        for j in range(len(others)):
            means[i] += loss[i, j] * others[j]
        least = min(least, means[i])
    for i in range(len(own)):
        total += own[i] * (means[i] - least) if own[i] >= 0 else math.inf
    return total


@compilable
def column_maxima(rows: Array) -> Array:
    best: Array = rows[0].copy()
    for i in range(1, len(rows)):
        for j in range(len(best)):
            best[j] = max(best[j], rows[i, j])
    return best


_to_losses, _row_regret = compiled(to_losses), compiled(row_regret)


def average(table: Floats, profile: Sequence[Floats], keep: Sequence[int] = ()) -> Floats:
    """The mean of `table` over the strategies of all players but those in `keep`."""
    for player in reversed(range(len(profile))):
        if player not in keep:
            table = table.transpose(*_own_first(table.ndim, player)[1:], player) @ profile[player]
    return table


def mean_payoff(table: Floats, profile: Sequence[Floats]) -> float:
    """The mean of `table`, which is exactly zero where its terms cancel to within rounding."""
    return unless_cancelled(float(average(table, profile)), float(average(np.abs(table), profile)))


@borrowing
def unless_cancelled(total: float, size_of_terms: float) -> float:
    return total if abs(total) > 10 * ROUNDING * size_of_terms else 0.0


def own_rows(table: Array, player: int) -> Array:
    """A copy with a row per action of `player` and a column per joint action of the others."""
    rows = table.transpose(_own_first(table.ndim, player)).copy()
    return rows if rows.ndim == 2 else rows.reshape(len(rows), -1)


@cache
def _own_first(players: int, player: int) -> tuple[int, ...]:
    return player, *range(player), *range(player + 1, players)


def check_player(game: Game, player: int) -> None:
    if not isinstance(player, (int, np.integer)) or not 0 <= player < game.players:
        raise InputError(f"A player is a number from 0 to {game.players - 1}, not {player!r}.")


def check_two_players(game: Game, subject: str) -> None:
    if game.players != 2:
        raise InputError(f"{subject} needs two players, but the game has {game.players}.")


def checked_table(given: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    try:
        table = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
    if table.shape != shape:
        raise InputError(f"{name} must have shape {shape}, but has {table.shape}.")
    if not np.isfinite(table).all():
        raise InputError(f"{name} must be finite.")
    return table


def checked_distribution(given: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    table = checked_table(given, shape, name)
    if table.min() < 0 or abs(table.sum() - 1) > 1e-6:
        raise InputError(f"{name} must hold probabilities that sum to 1.")
    return table


def _checked_profile(game: Game, profile: Sequence[ArrayLike]) -> Profile:
    if len(profile) != game.players:
        raise InputError(f"The profile needs {game.players} strategies, but has {len(profile)}.")
    return tuple(
        checked_distribution(strategy, (count,), f"The strategy of player {player}")
        for player, (strategy, count) in enumerate(zip(profile, game.action_counts, strict=True))
    )


def _regrets(shortfall: Floats, profile: Sequence[Floats]) -> Floats:
    regrets = np.empty(len(profile))
    for player, loss in enumerate(shortfall):
        others = reduce(np.multiply.outer, (*profile[:player], *profile[player + 1 :]), np.ones(1))
        regrets[player] = _row_regret(
            own_rows(loss, player), profile[player].copy(), others.ravel()
        )
    return regrets
