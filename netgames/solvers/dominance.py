"""Dominated actions, and what is left once they are removed."""

from collections.abc import Callable

import numpy as np

from netgames.core.arrays import Bools, Floats, Ints
from netgames.games import GameLike, load_game
from netgames.solvers.compiling import borrowing, compiled, hear_ctrl_c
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


def restricted(payoffs: Floats, kept: list[Ints]) -> Floats:
    """The game in which each player has only its `kept` actions."""
    if tuple(map(len, kept)) != payoffs.shape[1:]:
        payoffs = payoffs[np.ix_(np.arange(len(kept)), *kept)]
        payoffs.flags.writeable = False  # like a Game's, or Numba would compile everything again
    return payoffs


def _eliminate(payoffs: Floats, kept: list[Ints], beaten: Callable[[Floats], Bools]) -> list[Ints]:
    payoffs = restricted(payoffs, kept)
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
    _mark_beaten(rows, dominated := np.zeros(len(rows), bool))
    return dominated


@compiled
def _mark_beaten(rows: Floats, dominated: Bools) -> None:
    """Dominance is transitive, so each action meets only those that are still standing."""
    standing, count = np.arange(len(rows)), 0
    for action in range(len(rows)):
        hear_ctrl_c(action, 4 * rows.size)
        met, count = count, 0
        for rival in standing[:met]:
            dominated[action] = dominated[action] or _beats(rows, rival, action)
            dominated[rival] = not dominated[action] and _beats(rows, action, rival)
            standing[count] = rival
            count += not dominated[rival]
        standing[count] = action
        count += not dominated[action]


@borrowing
def _beats(rows: Floats, winner: int, loser: int) -> bool:
    for j in range(rows.shape[1]):
        if rows[winner, j] <= rows[loser, j] + 2 * ROUNDING * abs(rows[loser, j]):
            return False
    return True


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
