"""Finite Markov chains: their closed classes and stationary distributions.

Stationary distributions come from state reduction (Grassmann, Taksar and Heyman). It never
subtracts, so even a probability of 1e-200 has full relative accuracy.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from netgames.core.arrays import Bools, Floats, Ints
from netgames.errors import LimitError
from netgames.solvers import SolverError

type Matrix = sparse.csr_array[np.float64]

MAX_DENSE_STATES = 8192
"""States that may be left once reduction has made the chain dense."""

_SMALL, _DENSE_SHARE, _BLOCK, _UNDERFLOW = 128, 0.03, 32, 1e-290


def closed_classes(moves: Matrix, leaks: Bools | None = None) -> list[Ints]:
    """The bottom strongly connected components, but for those with a state that `leaks`."""
    count, labels = connected_components(moves, connection="strong")
    sources = np.repeat(labels, np.diff(moves.indptr))
    is_closed = np.ones(count, dtype=bool)
    is_closed[sources[sources != labels[moves.indices]]] = False
    if leaks is not None:
        is_closed[labels[leaks]] = False
    members = np.flatnonzero(is_closed[labels])
    members = members[np.argsort(labels[members], kind="stable")]
    classes = np.split(members, np.flatnonzero(np.diff(labels[members])) + 1)
    return sorted(filter(len, classes), key=lambda states: states[0])


def reachable(moves: Matrix, origins: Ints) -> Bools:
    steps = dijkstra(moves, indices=origins, unweighted=True, min_only=True)
    return np.asarray(np.isfinite(steps))


def without_loops(moves: Matrix) -> Matrix:
    others = moves.copy()
    others.data[others.indices == np.repeat(np.arange(moves.shape[0]), np.diff(moves.indptr))] = 0
    others.eliminate_zeros()
    return others


def stationary(moves: Matrix) -> Floats:
    """The stationary distribution of an irreducible chain. Its diagonal is not read."""
    removed: list[tuple[Bools, Any]] = []
    moves = without_loops(moves)
    while (size := moves.shape[0]) > _SMALL and moves.nnz < _DENSE_SHARE * size**2:
        goes = _sparse_independent_states(moves)
        kept, leaving = moves[~goes], moves[goes][:, ~goes]
        entering = kept[:, goes] @ sparse.diags_array(1 / _checked(leaving.sum(axis=1)))
        moves = without_loops(sparse.csr_array(kept[:, ~goes] + entering @ leaving))
        removed.append((goes, entering))
        if moves.nnz > MAX_DENSE_STATES**2 * _DENSE_SHARE:
            break
    if moves.shape[0] > MAX_DENSE_STATES:
        raise LimitError(
            f"The stationary distribution needs a dense chain of {moves.shape[0]:,} states; "
            f"the limit is {MAX_DENSE_STATES:,}."
        )
    shares = _dense_stationary(moves.toarray())
    for goes, entering in reversed(removed):
        wider = np.empty(len(goes))
        wider[~goes], wider[goes] = shares, shares @ entering
        shares = wider / wider.sum()
    return shares


def _sparse_independent_states(moves: Matrix) -> Bools:
    """The states whose removal adds fewer moves than that of any neighbour."""
    sources, targets = moves.tocoo().coords
    size = moves.shape[0]
    fill = np.diff(moves.indptr) * np.bincount(targets, minlength=size)
    cost = fill + np.random.default_rng(0).random(size)  # in index order, ties would chain
    goes = np.ones(size, dtype=bool)
    goes[np.where(cost[sources] > cost[targets], sources, targets)] = False
    return goes


def _dense_stationary(table: Floats) -> Floats:
    size = len(table)
    for high in range(size, 1, -_BLOCK):
        low = max(high - _BLOCK, 1)
        for k in range(high - 1, low - 1, -1):
            table[:k, k] /= _checked(table[k, :k].sum())
            table[low:k, :k] += np.outer(table[low:k, k], table[k, :k])
            table[:low, low:k] += np.outer(table[:low, k], table[k, low:k])
        table[:low, :low] += table[:low, low:high] @ table[low:high, :low]
    shares = np.ones(size)
    for k in range(1, size):
        shares[k] = shares[:k] @ table[:k, k]
        shares[: k + 1] /= 1 + shares[k]
    return shares


def _checked[T: (Floats, np.float64)](exits: T) -> T:
    if exits.min() < _UNDERFLOW:
        raise SolverError(
            "The chance of leaving some state is too small for floating point. Use more noise."
        )
    return exits
