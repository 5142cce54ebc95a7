"""Expected payoffs, and the regret by which every equilibrium is checked."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from netgames.core.arrays import Array, Floats
from netgames.errors import InputError, NetgamesError
from netgames.games import Game, GameLike, load_game

Profile: TypeAlias = tuple[Floats, ...]
"""One probability vector for each player."""

JointAction: TypeAlias = tuple[int, ...]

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
    return all(p.min() >= 0 for p in profile) and bool(_regrets(unit, profile).max() <= TOLERANCE)


def losses(payoffs: Floats) -> Floats:
    """How far each payoff falls short of its player's best reply to the others' actions.

    This is all that incentives depend on, and it is free of any shift of the payoffs.
    """
    shortfall = np.empty(payoffs.shape)
    for player, table in enumerate(payoffs):
        best = table.max(axis=player, keepdims=True)
        loss = np.subtract(best, table, out=shortfall[player])
        loss[loss <= ROUNDING * np.abs(best)] = 0
    return shortfall


def unit_losses(payoffs: Floats) -> Floats:
    """`losses` over each player's stake, its largest loss, so free of scale as well."""
    shortfall = losses(payoffs)
    for loss in shortfall:
        loss /= loss.max() or 1
    return shortfall


def average(table: Floats, profile: Sequence[Floats], keep: Sequence[int] = ()) -> Floats:
    """The mean of `table` over the strategies of all players but those in `keep`."""
    for player in reversed(range(len(profile))):
        if player not in keep:
            others = (axis for axis in range(table.ndim) if axis != player)
            table = table.transpose(*others, player) @ profile[player]
    return table


def mean_payoff(table: Floats, profile: Sequence[Floats]) -> float:
    """The mean of `table`, which is exactly zero where its terms cancel to within rounding."""
    mean = float(average(table, profile))
    return mean if abs(mean) > 10 * ROUNDING * average(np.abs(table), profile) else 0.0


def own_rows(table: Array, player: int) -> Array:
    """`table` with a row per action of `player` and a column per joint action of the others."""
    others = (axis for axis in range(table.ndim) if axis != player)
    return table.transpose(player, *others).reshape(table.shape[player], -1)


def check_player(game: Game, player: int) -> None:
    if not isinstance(player, int | np.integer) or not 0 <= player < game.players:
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
    by_action = (average(loss, profile, [player]) for player, loss in enumerate(shortfall))
    return np.array([p @ (loss - loss.min()) for p, loss in zip(profile, by_action, strict=True)])
