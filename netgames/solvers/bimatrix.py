"""Nash equilibria of two-player games, from the players' best-reply polytopes.

A point of a player's polytope is a scaled strategy, with the slack by which each of the other's
actions misses being a best reply to it. Two points are an equilibrium if no action has both weight
in one and slack in the other. Pairs of vertices give the extreme equilibria.
"""

import math
from functools import lru_cache

import numpy as np

from netgames.core.arrays import Array, Bools, Floats, Ints
from netgames.solvers import pivoting
from netgames.solvers.compiling import as_fractions, compilable, compiled, hear_ctrl_c
from netgames.solvers.payoffs import (
    ROUNDING,
    TOLERANCE,
    Profile,
    column_maxima,
    row_regret,
    to_losses,
)
from netgames.solvers.pivoting import TIE

MAX_BASES = 2**18
"""Bases of one polytope, and equilibria, that enumeration takes on: about 16×16 actions."""

MAX_EXACT_CELLS = 150
"""Joint actions up to which a game that floats cannot settle is solved in fractions."""

_WORK = 2**31  # entries updated before enumeration gives up, which bounds its time and memory
_UNSURE = -1
_PATHS = 1000  # Lemke–Howson paths that are tried


def extreme_equilibria(payoffs: Floats, *, floats_only: bool = False) -> list[Profile] | None:
    """Every extreme equilibrium, or None if there are too many vertices or rounding hides them."""
    _, rows, columns = payoffs.shape
    size, capacity = rows + columns, _capacity(rows, columns)
    if capacity < size:
        return None
    walk, numbers, tie = _in_floats, payoffs, TIE
    keys, found = _keys(size), np.empty((capacity, 2 * size + 1))
    count = walk(payoffs, numbers, tie, keys, capacity, found)
    if count == _UNSURE and not floats_only and rows * columns <= MAX_EXACT_CELLS:
        walk, numbers, tie = _enumerate, as_fractions(payoffs), 0
        count = walk(payoffs, numbers, tie, keys, capacity, found)
    if count > len(found):  # a degenerate game can have more equilibria than bases
        found = np.empty((count, 2 * size + 1))
        count = walk(payoffs, numbers, tie, keys, capacity, found)
    if count <= 0:
        return None
    found = found.take(np.lexsort(found[:count, size:].T), 0) if count > 1 else found[:1].copy()
    return [(found[k, :rows], found[k, rows:size]) for k in range(count)]


def one_equilibrium(payoffs: Floats) -> Profile | None:
    """The first pure equilibrium, or else a mixed one. None if rounding spoils every path."""
    x, y = np.zeros(payoffs.shape[1]), np.zeros(payoffs.shape[2])
    return (x, y) if _find_one(payoffs, x, y) else None


@lru_cache(maxsize=64)
def _capacity(rows: int, columns: int) -> int:
    """The number of bases that a walk may visit."""
    affordable = _WORK // max(rows * columns * min(rows, columns), 256 * (rows + columns))
    return min(math.comb(rows + columns, rows), MAX_BASES, affordable)


@lru_cache(maxsize=64)
def _keys(size: int) -> Ints:
    return np.random.default_rng(0).integers(2**63, size=size)


def _enumerate(
    payoffs: Floats, numbers: Array, tie: float, keys: Ints, capacity: int, found: Floats
) -> int:
    """Count the equilibria: 0 if there is too much to visit, and `_UNSURE` if rounding may matter.

    The walk is on `numbers`, the payoffs in floats or fractions. If `found` has room, each gets a
    row: both strategies, then keys for `np.lexsort` that put small supports first.
    """
    rows, size = payoffs.shape[1], len(keys)
    if tie and payoffs[0].size <= MAX_EXACT_CELLS and _has_fine_detail(payoffs):
        return _UNSURE
    shortfall = _unit_losses(numbers, ROUNDING if tie else tie)
    first, first_scale = _vertices(shortfall[1], keys, capacity, tie)
    second, second_scale = _vertices(shortfall[0], keys, capacity if len(first) else 0, tie)
    pairs = pivoting.disjoint_pairs(_by_label(first, 0), _by_label(second, rows), MAX_BASES)
    if not len(second) or len(pairs) > MAX_BASES:
        return 0
    unit = shortfall if tie else _unit_losses(payoffs, ROUNDING)
    for k in range(len(pairs) if len(pairs) <= len(found) else 0):
        hear_ctrl_c(k, 4 * payoffs.size)
        x, y = found[k, :rows], found[k, rows:size]
        _read_strategy(first[pairs[k][0]], first_scale, x)
        _read_strategy(second[pairs[k][1]], second_scale, y)
        if not _is_nash(unit, x, y):
            return _UNSURE
        found[k, -1] = 0
        for label in range(size):
            found[k, 2 * size - 1 - label] = -np.rint(1e9 * found[k, label])
            found[k, -1] += found[k, label] > 0
    return len(pairs) or _UNSURE  # every game has an equilibrium


_in_floats = compiled(_enumerate)


@compiled
def _find_one(payoffs: Floats, x: Floats, y: Floats) -> bool:
    """Lemke–Howson. Path lengths have a heavy tail, so a long path is dropped for the next.

    In a nearly zero-sum game all the usual paths are long. One that starts with uniform play is
    not, so now and then it is given as many pivots as all before it.
    """
    unit = _unit_losses(payoffs, ROUNDING)
    rows, columns = len(x), len(y)
    for i in range(rows):
        for j in range(columns):
            if unit[0][i, j] == 0 and unit[1][j, i] == 0:
                x[i] = y[j] = 1
                return True
    own, others = _with_uniform_play(unit)
    (first, first_scale), (second, second_scale) = _polytope(others), _polytope(own)
    values = np.empty((2, rows + 1 + columns))
    spent, due = 0, 4 * (rows + columns)
    for attempt in range(_PATHS):
        label, pivots = attempt % (rows + columns), int(16 * 1.015**attempt)
        label += label >= rows
        if spent >= due:
            label, pivots, due = rows, spent, 4 * spent
        hear_ctrl_c(attempt, pivots * payoffs.size)
        if pivoting.lemke_howson(first, second, label, pivots, values):
            _read_strategy(values[0], first_scale, x)
            _read_strategy(values[1, rows + 1 :], second_scale, y)
            if _is_nash(unit, x, y):
                return True
        spent += pivots
    return False


@compilable
def _unit_losses(payoffs: Array, rounding: float) -> tuple[Array, Array]:
    """Each player's, with a row for each of its own actions."""
    first, second = payoffs[0].copy(), payoffs[1].T.copy()
    to_losses(first, rounding, True)
    to_losses(second, rounding, True)
    return first, second


@compilable
def _with_uniform_play(unit: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """Give the first player a last action, which the other sees as an even mix of the rest.

    It is strictly dominated, so it is played only along the path that drops its label.
    """
    rows, columns = unit[0].shape
    own, others = np.empty((rows + 1, columns)), np.empty((columns, rows + 1))
    for i in range(rows):
        for j in range(columns):
            own[i, j] = unit[0][i, j]
    worst = column_maxima(unit[0])
    for j in range(columns):
        total = 0.0
        for i in range(rows):
            others[j, i] = unit[1][j, i]
            total += unit[1][j, i]
        own[rows, j], others[j, rows] = 2 * worst[j] if worst[j] else 1.0, total / rows
    return own, others


@compilable
def _polytope(others_loss: Array) -> tuple[Array, Array]:
    """A player's tableau, and the scale by which its variables exceed the action weights."""
    rows, columns = others_loss.shape
    tableau, scale = pivoting.origin_tableau(rows, columns, others_loss), column_maxima(others_loss)
    for j in range(columns):
        scale[j] += scale[j] == 0
    for i in range(rows):
        for j in range(columns):
            tableau[i, j] = 2 - others_loss[i, j] / scale[j]
    return tableau, scale


@compilable
def _vertices(others_loss: Array, keys: Ints, capacity: int, tie: float) -> tuple[Array, Array]:
    """A row for each vertex but the origin, or none if there are too many; and their scale."""
    tableau, scale = _polytope(others_loss)
    vertices = np.empty((capacity, len(keys)), tableau.dtype)
    count = pivoting.enumerate_vertices(tableau, keys, vertices, tie) if capacity else 0
    return vertices[1:count], scale


@compilable
def _by_label(vertices: Array, first_label: int) -> Bools:
    """Which variables are positive, with a row per label and a column per vertex."""
    count, size = vertices.shape
    flags = np.empty((size, count), np.bool_)
    for variable in range(size):
        label = (first_label + variable) % size
        for vertex in range(count):
            flags[label, vertex] = vertices[vertex, variable] != 0
    return flags


@compilable
def _read_strategy(variables: Array, scale: Array, strategy: Floats) -> None:
    weights = np.empty(len(strategy), scale.dtype)
    for action in range(len(weights)):
        weights[action] = variables[action] / scale[action]
    pivoting.normalise(weights, strategy)


@compilable
def _is_nash(unit: tuple[Floats, Floats], x: Floats, y: Floats) -> bool:
    return row_regret(unit[0], x, y) <= TOLERANCE and row_regret(unit[1], y, x) <= TOLERANCE


@compilable
def _has_fine_detail(payoffs: Floats) -> bool:
    """Whether some real difference is so small beside another that floats might call it a tie."""
    for player in range(2):
        for other in range(payoffs.shape[2 - player]):
            line = payoffs[1, other, :] if player else payoffs[0, :, other]
            finest, widest = math.inf, 0.0
            for i in range(len(line)):
                for j in range(i):
                    gap = abs(line[i] - line[j])
                    widest = max(widest, gap)
                    if gap > ROUNDING * abs(max(line[i], line[j])):
                        finest = min(finest, gap)
            if finest < 1000 * TIE * widest:
                return True
    return False
