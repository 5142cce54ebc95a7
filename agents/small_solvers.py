"""Pivoting for kernels, which solve a small game in each lane without leaving compiled code.

A tableau's rows read `basic variable = value - Σ entry × nonbasic variable`. Its last two columns
are the value and an infinitesimal perturbation of it, which settles degenerate ties. `labels` names
the variables of the other columns, and then those of the rows. Entries should be of order 1.

`netgames.solvers` pivots too, under other terms. It checks each answer and starts again, on another
path or in fractions, so it can use the plain ratio test and allocate as it goes. A learner gets one
try a round in a fixed workspace, on estimates that are all but tied, and must come back with a
distribution. So these walks refuse small pivots, which costs two more passes over each column.
"""

import math

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import inline
from netgames.errors import LimitError

TIE = 1e-9
MAX_TABLEAU = 2**15
"""Entries in a tableau."""

_LEAST_PIVOT = 0.11  # as a share of the largest on offer
_CANCELLED = 1e-12  # a difference this small, relative to its terms, is zero
_SLACK = 1e-8  # limits that only one point meets leave no room for rounding, so each gets this much
_PIVOTS_PER_LABEL = 50  # far more than paths take, but an end to one that rounding has spoiled


def workspace(rows: int, variables: int, purpose: str) -> tuple[Floats, Ints]:
    if (size := rows * (variables + 2)) > MAX_TABLEAU:
        raise LimitError(
            f"{purpose} would pivot on {size:,} entries a round; the limit is {MAX_TABLEAU:,}."
        )
    return np.zeros((rows, variables + 2)), np.zeros(rows + variables, np.int64)


def maximin_workspace(limits: int, goals: int, size: int, purpose: str) -> tuple[Floats, Ints]:
    return workspace(limits + goals + 2, size + 1, purpose)


@inline
def maximin(limits: Floats, goals: Floats, tableau: Floats, labels: Ints, best: Floats) -> float:
    """Find the distribution with `limits @ best ≤ 0` under which the least of `goals` is greatest.

    Goals must be positive, so that the best weights that sum to at most 1 sum to exactly 1.
    Returns that least goal.
    """
    size, first_goal, rows = len(best), len(limits), len(tableau) - 1
    _begin(tableau, labels)
    for column in range(size):
        for row in range(first_goal):
            tableau[row, column] = limits[row, column] - _SLACK
        for goal in range(len(goals)):
            tableau[first_goal + goal, column] = -goals[goal, column]
        tableau[rows - 1, column] = 1
    for goal in range(len(goals)):
        tableau[first_goal + goal, size] = 1
    tableau[rows - 1, -2], tableau[rows, size] = 1, -1
    for _ in range(_PIVOTS_PER_LABEL * len(labels)):
        entering, steepest = -1, 0.0
        for column in range(size + 1):
            if tableau[rows, column] < steepest - TIE:
                entering, steepest = column, tableau[rows, column]
        if entering < 0 or not _pivot(tableau, labels, rows, entering, _LEAST_PIVOT):
            break
    _read_distribution(tableau, labels, 0, best)
    return float(tableau[rows, -2])


@inline
def lemke_howson(
    first: Floats, second: Floats, tableau: Floats, labels: Ints, x: Floats, y: Floats
) -> None:
    """An equilibrium (x, y) of two positive payoff matrices."""
    rows, size = len(x), len(tableau)
    _begin(tableau, labels)
    for row in range(rows):
        for column in range(len(y)):
            tableau[row, rows + column] = first[row, column]
            tableau[rows + column, row] = second[row, column]
    for row in range(size):
        tableau[row, -2] = 1
    entering = 0  # an action's weight is labelled by its number, and its slack by `size` more
    for _ in range(_PIVOTS_PER_LABEL * len(labels)):
        column = 0
        while column < size and labels[column] != entering:
            column += 1
        if (
            column == size
            or not _pivot(tableau, labels, size, column, 0.0)
            or labels[column] % size == 0
        ):
            break
        entering = (labels[column] + size) % (2 * size)
    _read_distribution(tableau, labels, 0, x)
    _read_distribution(tableau, labels, rows, y)


@inline
def _begin(tableau: Floats, labels: Ints) -> None:
    tableau[:] = 0
    for row in range(len(tableau)):
        tableau[row, -1] = 2 + math.sin(row + 1)  # no rational combination of these is zero
    for label in range(len(labels)):
        labels[label] = label


@inline
def _pivot(tableau: Floats, labels: Ints, candidates: int, column: int, floor: float) -> bool:
    """Bring in the variable of `column`, for the first of the `candidates` rows to reach zero.

    Rows that do so within `TIE` are tied (Harris's test). A small pivot magnifies rounding, so any
    below `floor` times the largest tied one is passed over. The perturbation decides the rest.
    """
    reach, largest = math.inf, 0.0
    for row in range(candidates):
        if tableau[row, column] > TIE:
            reach = min(reach, (max(tableau[row, -2], 0.0) + TIE) / tableau[row, column])
    for row in range(candidates):
        if tableau[row, column] > TIE and tableau[row, -2] <= reach * tableau[row, column]:
            largest = max(largest, tableau[row, column])
    leaving, least = -1, math.inf
    for row in range(candidates):
        entry = tableau[row, column]
        is_fit = entry > max(TIE, floor * largest) and tableau[row, -2] <= reach * entry
        if is_fit and tableau[row, -1] / entry < least:
            leaving, least = row, tableau[row, -1] / entry
    if leaving < 0:
        return False
    tableau[leaving, -2] = max(tableau[leaving, -2], 0.0)
    width, scale = tableau.shape[1], 1 / tableau[leaving, column]
    tableau[leaving, column] = 1
    for other in range(width):
        tableau[leaving, other] *= scale
    for row in range(len(tableau)):
        factor = tableau[row, column]
        if row != leaving and factor != 0:
            tableau[row, column] = 0
            for other in range(width):
                old = tableau[row, other]
                new = old - factor * tableau[leaving, other]
                tableau[row, other] = new if abs(new) > _CANCELLED * abs(old) else 0.0
    basic = width - 2 + leaving
    labels[column], labels[basic] = labels[basic], labels[column]
    return True


@inline
def _read_distribution(tableau: Floats, labels: Ints, first_label: int, weights: Floats) -> None:
    weights[:] = 0
    total = 0.0
    for row in range(len(tableau)):
        index = labels[tableau.shape[1] - 2 + row] - first_label
        if 0 <= index < len(weights) and tableau[row, -2] > 0:
            weights[index] = tableau[row, -2]
            total += tableau[row, -2]
    for index in range(len(weights)):
        weights[index] = weights[index] / total if total > 0 else 1 / len(weights)
