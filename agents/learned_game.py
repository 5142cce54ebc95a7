"""Solve the game that each lane has estimated, in those lanes whose estimates have changed."""

import math

from netgames.agents.small_solvers import TIE, lemke_howson, maximin
from netgames.core.arrays import Bools, Floats, Ints
from netgames.core.kernel import allocating, inline, kernel

_UNTRIED = 3.0  # better than any joint action that has been tried, whose payoffs lie in [1, 2]


@inline
def _read_game(payoffs: Floats, visits: Floats, lane: int, game: Floats) -> None:
    """One lane's estimates, moved into [1, 2] together so that players stay comparable."""
    low, high = math.inf, -math.inf
    for player in range(len(game)):
        for cell in range(len(visits)):
            if visits[cell, lane]:
                low = min(low, payoffs[player, cell, lane])
                high = max(high, payoffs[player, cell, lane])
    scale = 1 / (high - low) if high > low else 0.0
    for player in range(len(game)):
        for cell in range(len(visits)):
            tried = 1 + (payoffs[player, cell, lane] - low) * scale
            game[player, cell] = tried if visits[cell, lane] else _UNTRIED


@inline
def _stride(counts: Ints, player: int) -> int:
    stride = 1
    for later in range(player + 1, len(counts)):
        stride *= counts[later]
    return stride


@kernel
def secure(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    tableau: Floats,
    labels: Ints,
    goals: Floats,
    best: Floats,
    policy: Floats,
) -> None:
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            for action in range(len(best)):
                for reply in range(len(goals)):
                    goals[reply, action] = game[0, action * len(goals) + reply]
            maximin(goals[:0], goals, tableau, labels, best)
            for action in range(len(best)):
                policy[action, lane] = best[action]


@kernel
def choose_pure(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    counts: Ints,
    place: Ints,
    is_stable: Bools,
    policy: Floats,
) -> None:
    """Lanes that have a pure equilibrium are done, and no longer count as changed."""
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            _mark_equilibria(game, counts, is_stable)
            chosen, most = -1, 0.0
            for cell in range(len(is_stable)):
                welfare = 0.0
                for player in range(len(game)):
                    welfare += game[player, cell]
                if is_stable[cell] and welfare > most + TIE:
                    chosen, most = cell, welfare
            has_changed[lane] = chosen < 0
            own_part = chosen // _stride(counts, place[lane]) % len(policy)
            for action in range(len(policy)):
                policy[action, lane] = action == own_part


@inline
def _mark_equilibria(game: Floats, counts: Ints, is_stable: Bools) -> None:
    is_stable[:] = True
    for player in range(len(counts)):
        stride = _stride(counts, player)
        span = stride * counts[player]
        for block in range(0, len(is_stable), span):
            for first in range(block, block + stride):
                top = 0.0
                for cell in range(first, block + span, stride):
                    top = max(top, game[player, cell])
                for cell in range(first, block + span, stride):
                    is_stable[cell] &= game[player, cell] >= top - TIE


@kernel
def choose_mixed(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    counts: Ints,
    place: Ints,
    tableau: Floats,
    labels: Ints,
    profile: Floats,
    policy: Floats,
) -> None:
    rows = counts[0]
    first, second = game[0].reshape(rows, counts[1]), game[1].reshape(rows, counts[1])
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            lemke_howson(first, second, tableau, labels, profile[:rows], profile[rows:])
            for action in range(len(policy)):
                policy[action, lane] = profile[place[lane] * rows + action]


@kernel
def correlate(
    payoffs: Floats,
    visits: Floats,
    has_changed: Bools,
    game: Floats,
    counts: Ints,
    weights: Floats,
    tableau: Floats,
    labels: Ints,
    limits: Floats,
    goals: Floats,
    best: Floats,
    joint: Floats,
) -> None:
    for lane in range(len(has_changed)):
        if has_changed[lane]:
            _read_game(payoffs, visits, lane, game)
            _gains_of_disobeying(game, counts, limits)
            most = -1.0
            for program in weights:
                goals[:] = 0
                for goal in range(len(goals)):
                    for player in range(len(game)):
                        for cell in range(len(best)):
                            goals[goal, cell] += program[goal, player] * game[player, cell]
                worth = maximin(limits, goals, tableau, labels, best)
                if worth > most + TIE:
                    most = worth
                    for cell in range(len(best)):
                        joint[cell, lane] = best[cell]


@allocating
def _gains_of_disobeying(game: Floats, counts: Ints, gains: Floats) -> None:
    """A row for each player, action advised, and other action played instead."""
    gains[:] = 0
    first_row = 0
    for player in range(len(counts)):
        count, stride = counts[player], _stride(counts, player)
        scale = 1 / max(game[player].max() - game[player].min(), TIE)  # players' units may differ
        for cell in range(game.shape[1]):
            advised = cell // stride % count
            for shift in range(1, count):
                instead = cell + ((advised + shift) % count - advised) * stride
                row = first_row + advised * (count - 1) + shift - 1
                gains[row, cell] = (game[player, instead] - game[player, cell]) * scale
        first_row += count * (count - 1)
