"""Which of the classes with known convergence results a game is in."""

import math
from itertools import combinations

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.games import Game, GameClass, GameLike, load_game
from netgames.solvers.dominance import iterated_dominance
from netgames.solvers.equilibria import pure_nash
from netgames.solvers.payoffs import TOLERANCE, own_rows, unit_losses


def game_classes(game: GameLike) -> frozenset[GameClass]:
    """The game's classes. Reordering actions, or rescaling a player's payoffs, changes none."""
    game = load_game(game)
    unit = unit_losses(game.payoffs)
    pure = len(pure_nash(game))  # three of the classes need one, which spares most large games
    tests = {
        GameClass.POTENTIAL: pure > 0 and _has_weighted_potential(unit),
        GameClass.ZERO_SUM: _is_zero_sum(game),
        GameClass.DOMINANCE_SOLVABLE: pure == 1 and max(map(len, iterated_dominance(game))) == 1,
        GameClass.SUPERMODULAR: pure > 0 and _is_supermodular(unit),
        GameClass.TWO_BY_N: _is_nondegenerate_two_by_n(unit),
    }
    return frozenset(member for member, holds in tests.items() if holds)


def _is_zero_sum(game: Game) -> bool:
    if game.players != 2:
        return False
    first, second = game.payoffs
    total = sum((table - table.min()) / (np.ptp(table) or 1) for table in (first, second))
    return bool(np.ptp(total) <= TOLERANCE)


def _interactions(unit: Floats, i: int, j: int) -> Floats:
    """For players i and j, how a step up in one's action changes the gain from the other's step."""
    return -np.diff(np.diff(unit[[i, j]], axis=i + 1), axis=j + 1).reshape(2, -1)


def _has_weighted_potential(unit: Floats) -> bool:
    """Whether, under some weights, every two players interact equally (Monderer and Shapley)."""
    ratios = {}
    for i, j in combinations(range(len(unit)), 2):
        both = _interactions(unit, i, j)
        sizes = np.abs(both).max(axis=1, initial=0)
        if sizes.max() <= TOLERANCE:
            continue
        if sizes.min() <= TOLERANCE or np.ptp(both / sizes[:, None], axis=0).max() > TOLERANCE:
            return False
        ratios[i, j] = float(sizes[0] / sizes[1])
    return _are_consistent(ratios)


def _is_supermodular(unit: Floats) -> bool:
    players = range(len(unit))
    ordered = unit[np.ix_(np.array(players), *(_action_order(unit, player) for player in players))]
    directions = {}
    for i, j in combinations(players, 2):
        both = _interactions(ordered, i, j)
        rises, falls = (both > TOLERANCE).any(), (both < -TOLERANCE).any()
        if rises and falls:
            return False
        if rises or falls:  # falling is mended by reversing one of the two orders
            directions[i, j] = 1.0 if rises else -1.0
    return _are_consistent(directions)


def _action_order(unit: Floats, player: int) -> Ints:
    """The only order, up to reversal and ties, under which the game could be supermodular.

    With increasing differences, the spread of the difference between two actions adds up along the
    order. So it is a distance on a line, and the actions sort by their distance from one end.
    """

    def distances(action: int) -> Floats:
        total = np.zeros(unit.shape[player + 1])
        for other in set(range(len(unit))) - {player}:
            for table in (unit[player], unit[other]):
                spread = np.ptp(table - table.take([action], player), axis=other, keepdims=True)
                total += own_rows(spread, player).sum(axis=1)
        return total

    return np.argsort(distances(int(distances(0).argmax())))


def _are_consistent(ratios: dict[tuple[int, int], float]) -> bool:
    """Whether the players can be given numbers with these ratios between them."""
    numbers: dict[int, float] = {}
    pending = dict(ratios)
    while pending:
        i, j = next((pair for pair in pending if numbers.keys() & pair), next(iter(pending)))
        ratio = pending.pop((i, j))
        numbers.setdefault(i, numbers.get(j, 1.0) * ratio)
        numbers.setdefault(j, numbers[i] / ratio)
        if not math.isclose(numbers[i], numbers[j] * ratio, rel_tol=100 * TOLERANCE):
            return False
    return True


def _is_nondegenerate_two_by_n(unit: Floats) -> bool:
    if len(unit) != 2 or 2 not in unit.shape[1:]:
        return False
    if any(((unit[player] == 0).sum(axis=player) > 1).any() for player in (0, 1)):
        return False
    # Shift weight from one of the two actions to the other, and follow the other's best reply.
    start, end = unit[1] if unit.shape[1] == 2 else unit[0].T
    slope, reply = end - start, start.argmin()
    while end[reply] > 0:
        rivals = np.flatnonzero(slope < slope[reply])
        crossings = (start[rivals] - start[reply]) / (slope[reply] - slope[rivals])
        loss = start + crossings.min() * slope
        if (loss <= loss.min() + TOLERANCE).sum() > 2:
            return False
        reply = rivals[crossings.argmin()]
    return True
