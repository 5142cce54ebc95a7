"""Dominated actions, and what is left once they are removed."""

from collections.abc import Callable

import numpy as np

from netgames.core.arrays import Bools, Floats, Ints
from netgames.games import GameLike, load_game
from netgames.solvers.minimax import solve_zero_sum
from netgames.solvers.payoffs import ROUNDING, TOLERANCE, check_player, losses, own_rows


def dominated_actions(game: GameLike, player: int, *, weak: bool = False) -> list[int]:
    """The actions that another action, or a mix of others, beats whatever the others do.

    With `weak`, also those that one other action never loses to and sometimes beats.
    """
    game = load_game(game)
    check_player(game, player)
    dominated = _beaten_by_a_mix(own_rows(game.payoffs[player], player))
    if weak:
        loss = own_rows(losses(game.payoffs)[player], player)
        dominated |= [((loss <= row).all(axis=1) & (loss < row).any(axis=1)).any() for row in loss]
    return np.flatnonzero(dominated).tolist()


def iterated_dominance(game: GameLike) -> list[list[int]]:
    """Each player's actions that survive repeated removal of strictly dominated ones."""
    payoffs = load_game(game).payoffs
    return [
        kept.tolist() for kept in _eliminate(payoffs, pure_survivors(payoffs), _beaten_by_a_mix)
    ]


def pure_survivors(payoffs: Floats) -> list[Ints]:
    """The cheap part of `iterated_dominance`, which counts only dominance by a single action."""
    return _eliminate(payoffs, list(map(np.arange, payoffs.shape[1:])), _beaten_by_an_action)


def _eliminate(payoffs: Floats, kept: list[Ints], beaten: Callable[[Floats], Bools]) -> list[Ints]:
    if tuple(map(len, kept)) != payoffs.shape[1:]:
        payoffs = payoffs[np.ix_(np.arange(len(kept)), *kept)]
    player = settled = 0
    while settled < len(kept):
        dominated = beaten(own_rows(payoffs[player], player))
        if dominated.any():
            kept[player] = kept[player][~dominated]
            payoffs = payoffs.compress(~dominated, axis=player + 1)
            settled = 0
        player, settled = (player + 1) % len(kept), settled + 1
    return kept


def _beaten_by_an_action(rows: Floats) -> Bools:
    bars = rows + 2 * ROUNDING * np.abs(rows)
    if len(rows) * rows.size <= 2**16:
        return np.asarray((rows[:, None] > bars).all(axis=2).any(axis=0))
    # Dominance is transitive, so only the undominated need a turn, and the best totals go first.
    # A few columns clear most actions without a look at the rest.
    dominated = np.zeros(len(rows), dtype=bool)
    for action in np.argsort(-rows.sum(axis=1)):
        if not dominated[action]:
            suspects = (rows[action, :16] > bars[:, :16]).all(axis=1)
            dominated[suspects] |= (rows[action] > bars[suspects]).all(axis=1)
    return dominated


def _beaten_by_a_mix(rows: Floats) -> Bools:
    dominated = _beaten_by_an_action(rows)
    best = rows.max(axis=0)
    is_a_best_reply = (best - rows <= ROUNDING * np.abs(best)).any(axis=1)
    for action in np.flatnonzero(~dominated & ~is_a_best_reply):
        rivals = ~dominated
        rivals[action] = False
        gains = rows[rivals] - rows[action]
        # Scaling a column keeps the sign of the value, and lets one tolerance serve all columns.
        margin, _, _ = solve_zero_sum(gains / np.abs(gains).max(axis=0))
        dominated[action] = margin > TOLERANCE
    return dominated
