"""Nash equilibria of two-player games, from the players' best-reply polytopes.

A point of a player's polytope is a scaled strategy, with the slack by which each of the other's
actions misses being a best reply to it. Two points are an equilibrium if no action has both weight
in one and slack in the other. Pairs of vertices give the extreme equilibria.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from netgames.core.arrays import Array, Floats, Ints
from netgames.solvers import pivoting
from netgames.solvers.payoffs import ROUNDING, TOLERANCE, Profile, is_nash

MAX_BASES = 2**18
"""Bases of one polytope, and equilibria, that enumeration takes on: about 16×16 actions."""

MAX_EXACT_CELLS = 150
"""Joint actions up to which a game that floats cannot settle is solved in fractions."""

_WORK = 2**31  # entries updated before enumeration gives up, which bounds its time and memory


def extreme_equilibria(payoffs: Floats, unit: Floats) -> list[Profile] | None:
    """Every extreme equilibrium, or None if there are too many vertices to visit."""
    small = unit[0].size <= MAX_EXACT_CELLS
    if not (small and _has_fine_detail(payoffs)):
        strategies = _enumerate(unit)
        if strategies is None:
            return None
        if _all_nash(unit, *strategies):
            return list(zip(*strategies, strict=True))
    if small:
        exact = pivoting.as_fractions(payoffs)
        strategies = _enumerate(
            np.array([exact[p].max(p, keepdims=True) - exact[p] for p in (0, 1)])
        )
        if strategies is not None and _all_nash(unit, *strategies):
            return list(zip(*strategies, strict=True))
    return None


def lemke_howson(unit: Floats) -> Profile | None:
    """One equilibrium, or None if rounding spoils every path.

    Path lengths have a heavy tail, so a long path is dropped for the next, with a growing patience.
    """
    (first, first_scale), (second, second_scale) = _polytopes(unit)
    rows, columns = unit[0].shape
    values = np.empty((2, rows + columns))
    for attempt in range(1000):
        label, pivots = attempt % (rows + columns), int(10 * 1.015**attempt)
        if pivoting.lemke_howson(first, second, label, pivots, values):
            x, y = values[0, :rows] / first_scale, values[1, rows:] / second_scale
            if x.any() and is_nash(unit, profile := (x / x.sum(), y / y.sum())):
                return profile
    return None


def _polytopes(shortfall: Array) -> Iterator[tuple[Array, Array]]:
    """Each player's tableau, and the scale by which its variables exceed the action weights."""
    for others_loss in (shortfall[1].T, shortfall[0]):
        scale = others_loss.max(axis=0)
        scale[scale == 0] += 1
        yield pivoting.origin_tableau(2 - others_loss / scale), scale


def _enumerate(shortfall: Array) -> tuple[Floats, Floats] | None:
    """The two players' strategies, with a row for each extreme equilibrium."""
    rows, columns = shortfall[0].shape
    size = rows + columns
    affordable = _WORK // max(rows * columns * min(rows, columns), 256 * size)
    capacity = min(math.comb(size, rows), MAX_BASES, affordable)
    if capacity < size:
        return None
    sides = []
    for tableau, scale in _polytopes(shortfall):
        vertices = np.empty((capacity, size), tableau.dtype)
        count = pivoting.enumerate_vertices(
            tableau, _keys(size), vertices, pivoting.tie_for(tableau)
        )
        if not count:
            return None
        sides.append((vertices[1:count], scale))
    (first, first_scale), (second, second_scale) = sides
    second_by_label = second[:, np.arange(-rows, columns)]
    pairs = pivoting.disjoint_pairs(
        (first != 0).T.copy(), (second_by_label != 0).T.copy(), MAX_BASES
    )
    if len(pairs) > MAX_BASES:
        return None
    x = np.asarray(first[pairs[:, 0], :rows] / first_scale, dtype=np.float64)
    y = np.asarray(second[pairs[:, 1], :columns] / second_scale, dtype=np.float64)
    x, y = x / x.sum(axis=1, keepdims=True), y / y.sum(axis=1, keepdims=True)
    both = np.concatenate((x, y), axis=1)
    order = np.lexsort((*-both.T[::-1].round(9), (both > 0).sum(axis=1)))  # small supports first
    return x[order], y[order]


@lru_cache(maxsize=64)
def _keys(size: int) -> Ints:
    return np.random.default_rng(0).integers(2**63, size=size)


def _all_nash(unit: Floats, x: Floats, y: Floats) -> bool:
    """`is_nash` for a row of x and y at a time. Every game has an equilibrium, so none is False."""
    return len(x) > 0 and all(
        ((own * loss).sum(axis=1) - loss.min(axis=1)).max() <= TOLERANCE
        for own, loss in ((x, y @ unit[0].T), (y, x @ unit[1]))
    )


def _has_fine_detail(payoffs: Floats) -> bool:
    """Whether some real difference is so small beside another that floats might call it a tie."""
    for own in (payoffs[0], payoffs[1].T):
        ranked = np.sort(own, axis=0)
        gaps = ranked[1:] - ranked[:-1]
        is_small = gaps < 1000 * pivoting.TIE * (ranked[-1] - ranked[0])
        if is_small.any() and (is_small & (gaps > ROUNDING * np.abs(ranked[1:]))).any():
            return True
    return False
