"""Stochastic stability: where a perturbed Markov chain stays as its noise vanishes."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from netgames.analysis import markov
from netgames.analysis.markov import Matrix
from netgames.analysis.trees import cheapest_tree, tree_costs
from netgames.core.arrays import Floats, Ints
from netgames.errors import InputError, LimitError

MAX_STATES = 100_000
MAX_CLASSES = 2000

_LOUD, _QUIET, _QUIETER = 0.01, 1e-12, 1e-18
_TIED = 1e-9


class PerturbedChain:
    """A Markov chain whose moves have probabilities of order noise^resistance.

    Args:
        transitions: Gives the transition matrix, dense or sparse, at a level of noise.
        states: A label for each state. By default its index.
        resistances: Of each move, as a dense matrix with `inf` for impossible moves, or a sparse
            one that stores the possible moves. By default they are read off `transitions` at
            noises of 1e-12 and 1e-18, which serves resistances up to 16.
    """

    def __init__(
        self,
        transitions: Callable[[float], Any],
        states: Sequence[Any] | None = None,
        resistances: Any = None,
    ) -> None:
        if not callable(transitions):
            raise InputError("transitions must be a function from the noise to a matrix.")
        self._transitions = transitions
        self._costs = self._measured() if resistances is None else _given(resistances)
        size = self._costs.shape[0]
        self.states = list(range(size) if states is None else states)
        if len(self.states) != size:
            raise InputError(f"The chain has {size} states, but {len(self.states)} are labelled.")
        self._recurrent, *others = markov.closed_classes(self._costs)
        if others:
            first, second = self.states[self._recurrent[0]], self.states[others[0][0]]
            raise InputError(
                f"Even with noise, the states {first!r} and {second!r} never reach each other, "
                "so there is no one stationary distribution."
            )

    def transitions(self, noise: float) -> Matrix:
        if not (isinstance(noise, int | float) and 0 < noise < math.inf):
            raise InputError(f"noise must be a positive number, not {noise!r}.")
        moves = _square(self._transitions(noise), "The transition matrix")
        moves.eliminate_zeros()
        if not ((moves.data > 0).all() and (np.abs(moves.sum(axis=1) - 1) <= 1e-9).all()):
            raise InputError(
                f"At noise {noise:g}, the transition matrix's rows are not probabilities that "
                "sum to 1."
            )
        return moves

    def stationary(self, noise: float) -> Floats:
        """The long-run probability of each of `states`, each to full relative accuracy."""
        moves, inside = self.transitions(noise), self._recurrent
        if moves.shape != self._costs.shape:
            raise InputError(f"At noise {noise:g}, the chain has another number of states.")
        shares = np.zeros(len(self.states))
        shares[inside] = markov.stationary(moves[inside][:, inside])
        return shares

    @cached_property
    def classes(self) -> list[list[Any]]:
        """The recurrent classes of the chain without noise."""
        return [[self.states[state] for state in states] for states in self._classes]

    @cached_property
    def resistances(self) -> Floats:
        """The least total resistance of a path from each of `classes` to each."""
        heads = [states[0] for states in self._classes]
        if len(heads) > MAX_CLASSES:
            raise LimitError(f"There are {len(heads):,} classes; the limit is {MAX_CLASSES:,}.")
        return np.array([dijkstra(self._costs, indices=head)[heads] for head in heads])

    @cached_property
    def potentials(self) -> Floats:
        """For each class, the least total resistance of a tree of classes directed into it."""
        is_recurrent = np.isin([states[0] for states in self._classes], self._recurrent)
        potentials = np.full(len(is_recurrent), np.inf)
        potentials[is_recurrent] = tree_costs(self.resistances[is_recurrent][:, is_recurrent])
        return potentials

    def tree(self, root: int) -> dict[int, int]:
        """A minimum resistance tree into `classes[root]`: each other class's successor."""
        finite = np.flatnonzero(np.isfinite(self.potentials)).tolist()
        if root not in finite:
            raise InputError(f"root must be the index of a class that all reach, not {root!r}.")
        tree = cheapest_tree(self.resistances[finite][:, finite], finite.index(root))
        return {finite[node]: finite[after] for node, after in enumerate(tree) if after >= 0}

    @cached_property
    def stable_states(self) -> list[Any]:
        """The states whose probability does not vanish with the noise (Young's theorem)."""
        is_least = self.potentials <= self.potentials.min() + _TIED * self.resistances.max(
            where=np.isfinite(self.resistances), initial=0
        )
        return [state for index in np.flatnonzero(is_least) for state in self.classes[index]]

    @cached_property
    def _classes(self) -> list[Ints]:
        free = self._costs.copy()
        free.data = (free.data == 0).astype(np.float64)
        free.eliminate_zeros()
        return markov.closed_classes(free)

    def _measured(self) -> Matrix:
        costs, quiet, quieter = (
            markov.without_loops(self.transitions(noise)).sorted_indices()
            for noise in (_LOUD, _QUIET, _QUIETER)
        )
        for moves in (quiet, quieter):
            if not np.array_equal(moves.indices, costs.indices) or (moves.data < 1e-300).any():
                raise InputError(
                    "Some moves vanish at small noise, so their resistances cannot be measured. "
                    "Pass resistances."
                )
        slopes = np.log(quieter.data / quiet.data) / math.log(_QUIETER / _QUIET)
        distinct, index = np.unique(slopes.round(9), return_inverse=True)
        # Equal resistances must tie exactly, whatever the constants in front of their powers.
        simple = np.array([float(Fraction(x).limit_denominator(100)) for x in distinct])
        costs.data = np.where(np.abs(simple - distinct) < 1e-4, simple, distinct)[index].clip(0)
        return costs


def _square(given: Any, name: str) -> Matrix:
    try:
        matrix = sparse.csr_array(given, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers: {error}") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise InputError(f"{name} must be square, but has shape {matrix.shape}.")
    return matrix


def _given(resistances: Any) -> Matrix:
    costs = _square(resistances, "resistances")
    if not (costs.data >= 0).all():
        raise InputError("resistances must not be negative or NaN.")
    if sparse.issparse(resistances):
        if not np.isfinite(costs.data).all():
            raise InputError("Sparse resistances must leave impossible moves out.")
        return costs
    table = costs.toarray()  # a free move is a stored zero
    sources, targets = np.nonzero(np.isfinite(table))
    return sparse.csr_array((table[sources, targets], (sources, targets)), costs.shape)


def check_states(count: int, purpose: str) -> None:
    if count > MAX_STATES:
        raise LimitError(f"{purpose} has more than {MAX_STATES:,} states, which is the limit.")
