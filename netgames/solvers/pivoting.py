"""Walks over the polytope {z ≥ 0 : Mz ≤ 1} of a positive matrix M, by pivoting.

A tableau's rows read `basic variable = value − Σ entry × nonbasic variable`. Its last two columns
are the value and an infinitesimal perturbation of it, which settles the ties of degenerate games.
`variables` lists the nonbasic variables, then the basic ones; z is numbered first, then the slacks.

Each walk is compiled for floats and runs as plain Python on `Fraction`s, so one text serves both
speed and exactness. They share a file because Numba's cache does not notice edits to another.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

from netgames.core.arrays import Array, Bools, Ints

F = TypeVar("F", bound=Callable[..., Any])

TIE = 1e-9
"""In floats, two numbers this close relative to their size are equal."""

_MOVES = 8  # between returns to the origin
_FEW_PAIRS = 2**14  # which are quicker to try than to split

as_fractions: Callable[[Array], Array] = np.frompyfunc(Fraction, 1, 1)


def _helper(function: F) -> F:
    return cast(F, register_jitable(error_model="numpy", forceinline=True)(function))


def _walk(function: F) -> F:
    """Compile `function` for a first argument of floats, and interpret it for one of fractions."""
    try:
        compiled = numba.njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # there is no directory that the cache can be written to
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast(F, lambda first, *rest: (function if _is_exact(first) else compiled)(first, *rest))


def _is_exact(array: Array) -> bool:
    return array.dtype.hasobject


def tie_for(tableau: Array) -> float:
    return 0 if _is_exact(tableau) else TIE


def origin_tableau(matrix: Array) -> Array:
    rows, columns = matrix.shape
    tableau = np.ones((rows, columns + 2), matrix.dtype)
    tableau[:, :columns] = matrix
    # No rational combination of these is zero, so they cannot tie in turn.
    tableau[:, -1] = np.sin(np.arange(1, rows + 1))
    return as_fractions(tableau) if _is_exact(tableau) else tableau


@_helper
def _pivot(tableau: Array, variables: Ints, row: int, column: int, tie: float) -> None:
    rows, width = tableau.shape
    source = tableau[row].copy()  # a view would keep the loop below from vectorising
    divisor, source[column] = source[column], 1
    for j in range(width):
        tableau[row, j] = source[j] = source[j] / divisor
    for i in range(rows):
        factor = tableau[i, column]
        if i != row and factor != 0:
            tableau[i, column] = 0
            for j in range(width):
                new = tableau[i, j] - factor * source[j]
                # What cancels becomes exactly zero, so every other test can be exact.
                tableau[i, j] = new if abs(new) > tie * abs(tableau[i, j]) else 0
    basic = width - 2 + row
    variables[column], variables[basic] = variables[basic], variables[column]


@_helper
def _leaving_row(tableau: Array, column: int, tie: float) -> int:
    """The row whose variable reaches zero first as that of `column` grows."""
    best, best_value, best_rate = -1, 1, 0
    for row in range(len(tableau)):
        value, rate = tableau[row, -2], tableau[row, column]
        ours, theirs = value * best_rate, best_value * rate
        if ours * (1 - tie) > theirs or rate <= 0:
            continue
        is_tied = ours >= theirs * (1 - tie)
        if not is_tied or tableau[row, -1] * best_rate < tableau[best, -1] * rate:
            best, best_value, best_rate = row, value, rate
    return best


@_helper
def _read_values(tableau: Array, variables: Ints, values: Array) -> None:
    values[:] = 0
    for row in range(len(tableau)):
        values[variables[tableau.shape[1] - 2 + row]] = tableau[row, -2]


@_helper
def _move_to_basis(tableau: Array, variables: Ints, is_basic: Bools, tie: float) -> bool:
    """Pivot to a basis, on the largest entries. False if it is not feasible."""
    rows, columns = len(tableau), tableau.shape[1] - 2
    for column in range(columns):
        if is_basic[variables[column]]:
            best, largest = -1, 0.0
            for row in range(rows):
                if not is_basic[variables[columns + row]] and abs(tableau[row, column]) > largest:
                    best, largest = row, abs(tableau[row, column])
            if best < 0:
                return False
            _pivot(tableau, variables, best, column, tie)
    return bool(tableau[:, -2].min() >= 0)


@_walk
def enumerate_vertices(origin: Array, keys: Ints, vertices: Array, tie: float) -> int:
    """Write each vertex's variables in a row of `vertices`, the origin first, and count them.

    Returns 0 if there are more bases than rows. A set of variables is known by the XOR of its
    random `keys`. The tableau goes back to the origin often, so that rounding cannot build up.
    """
    size, columns = vertices.shape[1], origin.shape[1] - 2
    stack = np.empty(vertices.shape, np.bool_)
    stack[0] = np.arange(size) >= columns
    stack_keys, bases = [0], {0}  # bases are keyed relative to the origin's
    supports = set(stack_keys[:0])
    tableau, variables, moves = origin.copy(), np.arange(size), 0
    fall = np.empty(columns)
    while stack_keys:
        key = stack_keys.pop()
        is_basic, moves = stack[len(stack_keys)], moves + 1
        if moves > _MOVES or not _move_to_basis(tableau, variables, is_basic, tie):
            tableau, variables, moves = origin.copy(), np.arange(size), 0
            if not _move_to_basis(tableau, variables, is_basic, tie):
                continue

        # A degenerate vertex has several bases but one support, and keeps only one row.
        _read_values(tableau, variables, vertices[len(supports)])
        support = 0
        for variable in range(size):
            if vertices[len(supports), variable] != 0:
                support ^= keys[variable]
        supports.add(support)

        # Σz is least at the origin, so the edges along which it does not fall reach every vertex.
        fall[:] = 0
        for row in range(len(tableau)):
            if variables[columns + row] < columns:
                for column in range(columns):
                    fall[column] += tableau[row, column]
        for column in range(columns):
            entering = variables[column]
            if fall[column] > (entering < columns) + 1e-6:
                continue
            leaving = variables[columns + _leaving_row(tableau, column, tie)]
            neighbour = key ^ keys[entering] ^ keys[leaving]
            if neighbour not in bases:
                if len(bases) == len(stack):
                    return 0
                top = len(stack_keys)
                for position in range(size):
                    stack[top, variables[position]] = position >= columns
                stack[top, entering], stack[top, leaving] = True, False
                bases.add(neighbour)
                stack_keys.append(neighbour)
    return len(supports)


@_helper
def _move_false_first(order: Ints, start: int, stop: int, flags: Bools) -> int:
    for position in range(start, stop):
        if not flags[order[position]]:
            order[start], order[position] = order[position], order[start]
            start += 1
    return start


@_helper
def _first_rows_as_bits(flags: Bools) -> Ints:
    bits = np.zeros(flags.shape[1], np.int64)
    for row in flags[:63]:
        bits[:] = 2 * bits + row
    return bits


@_walk
def disjoint_pairs(left: Bools, right: Bools, limit: int) -> Ints:
    """The pairs of a column of `left` and one of `right` that are never both true in a row.

    Splitting both sides row by row avoids trying every pair. Stops once it has over `limit`.
    """
    lefts, rights = np.arange(left.shape[1]), np.arange(right.shape[1])
    left_bits, right_bits = _first_rows_as_bits(left), _first_rows_as_bits(right)
    pairs = [0][:0]  # Numba needs an item to tell the type
    pending = [(0, 0, len(lefts), 0, len(rights))]
    while pending and len(pairs) <= 2 * limit:
        row, left_start, left_stop, right_start, right_stop = pending.pop()
        size = (left_stop - left_start) * (right_stop - right_start)
        if row == len(left) or size <= _FEW_PAIRS:
            candidates = rights[right_start:right_stop]
            for i in lefts[left_start:left_stop]:
                for j in candidates:
                    clash = left_bits[i] & right_bits[j]
                    if not clash and not (left[row:, i] & right[row:, j]).any():
                        pairs.extend((i, j))
            continue
        left_true = _move_false_first(lefts, left_start, left_stop, left[row])
        if left_start < left_true:
            pending.append((row + 1, left_start, left_true, right_start, right_stop))
        if left_true < left_stop:  # pushed last, since the other task reorders all of `rights`
            right_true = _move_false_first(rights, right_start, right_stop, right[row])
            if right_start < right_true:
                pending.append((row + 1, left_true, left_stop, right_start, right_true))
    return np.array(pairs).reshape(-1, 2)


@_walk
def lemke_howson(first: Array, second: Array, label: int, pivots: int, values: Array) -> bool:
    """Drop `label` and follow the path for at most `pivots`. True if it ends in an equilibrium.

    Labels are the first player's actions, then the second's. `values[player]` gets the variables
    of that player's polytope, by label.
    """
    size, actions = values.shape[1], len(second)
    tableaux = first.copy(), second.copy()
    labels = np.arange(size), (np.arange(size) + actions) % size
    player, entering = int(label >= actions), label
    for _ in range(pivots):
        tableau, variables = tableaux[player], labels[player]
        column = int(np.argmax(variables == entering))
        row = _leaving_row(tableau, column, TIE)
        if row < 0 or column >= tableau.shape[1] - 2:  # rounding has lost the path
            return False
        _pivot(tableau, variables, row, column, TIE)
        player, entering = 1 - player, variables[column]
        if entering == label:
            for side in range(2):
                _read_values(tableaux[side], labels[side], values[side])
            return True
    return False


@_walk
def simplex(tableau: Array, variables: Ints, pivots: int, tie: float) -> bool:
    """Raise the variable of the last row, for at most `pivots`. True once it is at its maximum."""
    for _ in range(pivots):
        column = int(np.argmin(tableau[-1, :-2]))
        if tableau[-1, column] >= 0:
            return True
        _pivot(tableau, variables, _leaving_row(tableau, column, tie), column, tie)
    return False
