"""Walks over the polytope {z ≥ 0 : Mz ≤ 1} of a positive matrix M, by pivoting.

A tableau's rows read `basic variable = value − Σ entry × nonbasic variable`. Its last two columns
are the value and an infinitesimal perturbation of it, which settles the ties of degenerate games.
`variables` lists the nonbasic variables, then the basic ones; z is numbered first, then the slacks.

Entries are floats, or `Fraction`s with a `tie` of 0.
"""

import math

import numpy as np

from netgames.core.arrays import Array, Bools, Floats, Ints
from netgames.solvers.compiling import borrowing, compilable, hear_ctrl_c

TIE = 1e-9
"""In floats, two numbers this close relative to their size are equal."""

_MOVES = 8  # between returns to the origin
_FEW_PAIRS = 2**16  # which are quicker to try than to split
_PIVOTS_PER_VARIABLE = 100  # far more than the simplex method takes, unless rounding spoils it


@compilable
def origin_tableau(rows: int, columns: int, like: Array) -> Array:
    """The tableau at z = 0, but for M, which the caller writes in its first `columns`."""
    tableau = np.empty((rows, columns + 2), like.dtype)
    for row in range(rows):
        # Sines have no rational combination that is zero, so they cannot tie in turn.
        tableau[row, -2], tableau[row, -1] = 1, int(2**52 * math.sin(row + 1))
    return tableau


@borrowing
def _pivot(tableau: Array, variables: Ints, row: int, column: int, tie: float) -> None:
    rows, width = tableau.shape
    source = tableau[row]
    scale = 1 / source[column]
    for j in range(width):
        source[j] *= scale
    for i in range(rows):
        factor = tableau[i, column]
        if i != row and factor != 0:
            _subtract(tableau[i], factor, source, tie)
            tableau[i, column] = -factor * scale
    source[column] = scale
    basic = width - 2 + row
    variables[column], variables[basic] = variables[basic], variables[column]


@borrowing
def _subtract(target: Array, factor: float, source: Array, tie: float) -> None:
    for j in range(len(target)):
        new = target[j] - factor * source[j]
        # What cancels becomes exactly zero, so every other test can be exact.
        target[j] = new if abs(new) > tie * abs(target[j]) else 0


@borrowing
def _leaving_row(tableau: Array, column: int, tie: float) -> int:
    """The row whose variable reaches zero first as that of `column` grows."""
    best, best_value, best_rate = -1, 1, 0
    for row in range(len(tableau)):
        value, rate = tableau[row, -2], tableau[row, column]
        ours, theirs = value * best_rate, best_value * rate
        wins = (rate > 0) & (ours * (1 - tie) <= theirs)  # no branch, which would be mispredicted
        if wins & (ours >= theirs * (1 - tie)):
            wins = tableau[row, -1] * best_rate < tableau[best, -1] * rate
        best = row if wins else best
        best_value, best_rate = value if wins else best_value, rate if wins else best_rate
    return best


@borrowing
def _read_values(tableau: Array, variables: Ints, values: Array) -> None:
    values[:] = 0
    for row in range(len(tableau)):
        values[variables[tableau.shape[1] - 2 + row]] = tableau[row, -2]


@borrowing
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
    is_feasible = True
    for row in range(rows):
        is_feasible &= tableau[row, -2] >= 0
    return is_feasible


@compilable
def enumerate_vertices(origin: Array, keys: Ints, vertices: Array, tie: float) -> int:
    """Write each vertex's variables in a row of `vertices`, the origin first, and count them.

    Returns 0 if there are more bases than rows. A set of variables is known by the XOR of its
    random `keys`. The tableau goes back to the origin often, so that rounding cannot build up.
    """
    size, columns = vertices.shape[1], origin.shape[1] - 2
    stack = np.empty(vertices.shape, np.bool_)
    for variable in range(size):
        stack[0, variable] = variable >= columns
    stack_keys, bases = [0], {0}  # bases are keyed relative to the origin's
    supports = set(stack_keys[:0])
    tableau, variables, moves = origin.copy(), np.arange(size), 0
    fall = np.empty(columns)
    while stack_keys:
        hear_ctrl_c(len(bases) - len(stack_keys), _MOVES * origin.size)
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


@borrowing
def _move_false_first(order: Ints, start: int, stop: int, flags: Bools) -> int:
    for position in range(start, stop):
        if not flags[order[position]]:
            order[start], order[position] = order[position], order[start]
            start += 1
    return start


@compilable
def _first_rows_as_bits(flags: Bools) -> Ints:
    bits = np.zeros(flags.shape[1], np.int64)
    for row in range(min(len(flags), 63)):
        for column in range(len(bits)):
            bits[column] = 2 * bits[column] + flags[row, column]
    return bits


@borrowing
def _any_disjoint(bits: int, others: Ints) -> bool:
    count = 0
    for k in range(len(others)):  # with no early exit, this vectorises
        count += bits & others[k] == 0
    return count > 0


@borrowing
def _clash(left: Bools, right: Bools, i: int, j: int) -> bool:
    """Whether two columns are both true in a row that does not fit in their bits."""
    found = False
    for row in range(63, len(left)):
        found |= left[row, i] and right[row, j]
    return found


@compilable
def disjoint_pairs(left: Bools, right: Bools, limit: int) -> list[tuple[int, int]]:
    """The pairs of a column of `left` and one of `right` that are never both true in a row.

    Splitting both sides row by row avoids trying every pair. Stops once it has over `limit`.
    """
    lefts, rights = np.arange(left.shape[1]), np.arange(right.shape[1])
    left_bits, right_bits = _first_rows_as_bits(left), _first_rows_as_bits(right)
    pairs = [(0, 0) for _ in range(0)]  # Numba needs an item to tell the type
    pending = [(0, 0, len(lefts), 0, len(rights))]
    nearby_bits, turn = right_bits.copy(), 0
    while pending and len(pairs) <= limit:
        turn += 1
        hear_ctrl_c(turn, _FEW_PAIRS)
        row, left_start, left_stop, right_start, right_stop = pending.pop()
        size = (left_stop - left_start) * (right_stop - right_start)
        if row == len(left) or size <= _FEW_PAIRS:
            for k in range(right_start, right_stop):
                nearby_bits[k] = right_bits[rights[k]]
            for i in lefts[left_start:left_stop]:
                if _any_disjoint(left_bits[i], nearby_bits[right_start:right_stop]):
                    for j in rights[right_start:right_stop]:
                        if not (left_bits[i] & right_bits[j] or _clash(left, right, i, j)):
                            pairs.append((i, j))
                if len(pairs) > limit:
                    break
            continue
        left_true = _move_false_first(lefts, left_start, left_stop, left[row])
        if left_start < left_true:
            pending.append((row + 1, left_start, left_true, right_start, right_stop))
        if left_true < left_stop:  # pushed last, since the other task reorders all of `rights`
            right_true = _move_false_first(rights, right_start, right_stop, right[row])
            if right_start < right_true:
                pending.append((row + 1, left_true, left_stop, right_start, right_true))
    return pairs


@compilable
def lemke_howson(first: Floats, second: Floats, label: int, pivots: int, values: Floats) -> bool:
    """Drop `label` and follow the path for at most `pivots`. True if it ends in an equilibrium.

    Labels are the first player's actions, then the second's. `values[player]` gets the variables
    of that player's polytope, by label.
    """
    size, actions = values.shape[1], len(second)
    tableaux, labels = (first.copy(), second.copy()), (np.arange(size), np.arange(size))
    for variable in range(size):
        labels[1][variable] = (variable + actions) % size
    player, entering = int(label >= actions), label
    for turn in range(pivots):
        tableau, variables = tableaux[player], labels[player]
        hear_ctrl_c(turn, tableau.size)
        column = 0
        while variables[column] != entering:
            column += 1
        row = _leaving_row(tableau, column, TIE) if column < tableau.shape[1] - 2 else -1
        if row < 0:  # rounding has lost the path
            return False
        _pivot(tableau, variables, row, column, TIE)
        player, entering = 1 - player, variables[column]
        if entering == label:
            for side in range(2):
                _read_values(tableaux[side], labels[side], values[side])
            return True
    return False


@compilable
def simplex(tableau: Array, tie: float) -> tuple[Array, Array]:
    """Raise the variable of the last row to its maximum. Returns each variable's value and price.

    Taking the steepest edge saves most of a large game's pivots. Floats judge an edge's length from
    every fourth row, and in fractions even that would cost more than it saves.
    """
    rows, columns = len(tableau), tableau.shape[1] - 2
    variables, lengths = np.arange(columns + rows), np.empty(columns)
    for turn in range(_PIVOTS_PER_VARIABLE * len(variables)):
        hear_ctrl_c(turn, tableau.size)
        lengths[:] = 1 / 4
        for row in range(0, rows - 1 if tie else 0, 4):
            for column in range(columns):
                lengths[column] += tableau[row, column] ** 2
        entering, steepest = -1, -1.0
        for column in range(columns):
            slope = (
                min(abs(tableau[-1, column]), 1e100) ** 2 / lengths[column]
            )  # fractions can be vast
            if tableau[-1, column] < 0 and slope > steepest:
                entering, steepest = column, slope
        leaving = _leaving_row(tableau, entering, tie) if entering >= 0 else -1
        if leaving < 0:
            break
        _pivot(tableau, variables, leaving, entering, tie)
    values, prices = (
        np.zeros(len(variables), tableau.dtype),
        np.zeros(len(variables), tableau.dtype),
    )
    _read_values(tableau, variables, values)
    for column in range(columns):
        prices[variables[column]] = tableau[-1, column]
    return values, prices


@borrowing
def normalise(weights: Array, strategy: Floats) -> None:
    total = weights[0]
    for action in range(1, len(strategy)):
        total += weights[action]
    for action in range(len(strategy)):
        strategy[action] = weights[action] / total
