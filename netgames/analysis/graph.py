"""The explored part of a Markov chain, and where its probability ends up."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from netgames.analysis.markov import Matrix, closed_classes, reachable, stationary, without_loops
from netgames.core.arrays import Bools, Floats, Ints
from netgames.solvers import SolverError


@dataclass(frozen=True, eq=False)
class Graph:
    moves: Matrix
    """The probabilities of going from each explored state to each."""
    lost: Floats
    """The rest of each row: the probability of going to a state that was not explored."""
    joints: Ints
    """The flat index of the joint action that leads into each state; -1 for an initial state."""
    start: Floats

    @cached_property
    def classes(self) -> list[Ints]:
        """The bottom strongly connected components."""
        return closed_classes(self.moves, self.lost > 0)

    @cached_property
    def is_transient(self) -> Bools:
        """The states outside the classes from which a class is known to be reachable."""
        if not self.classes:
            return np.zeros(len(self.lost), dtype=np.bool_)
        closed = np.concatenate(self.classes)
        is_transient = reachable(sparse.csr_array(self.moves.T), closed)
        is_transient[closed] = False
        return is_transient

    @cached_property
    def visits(self) -> Floats:
        """The expected number of rounds spent in each transient state."""
        return self.solve(self.is_transient, self.start, forwards=True)

    @cached_property
    def _arrivals(self) -> Floats:
        """The probability that each state is the first that is not transient."""
        arrivals = np.where(self.is_transient, 0, self.start + self.visits @ self.moves)
        if not abs(arrivals.sum() + self.visits @ self.lost - 1) < 1e-7:
            raise SolverError("The chain leaves some states too rarely for floating point.")
        return arrivals

    @cached_property
    def class_probabilities(self) -> Floats:
        return np.array([self._arrivals[states].sum() for states in self.classes])

    @cached_property
    def unexplored(self) -> float:
        """The probability of ever leaving the explored states."""
        return max(1 - float(self.class_probabilities.sum()), 0.0) if self.lost.any() else 0.0

    def shares(self, states: Ints) -> Floats:
        """The stationary distribution of a class."""
        if (np.diff(self.moves.indptr)[states] == 1).all():
            return np.full(len(states), 1 / len(states))
        return stationary(self.moves[states][:, states])

    def solve(self, inside: Bools, values: Floats, forwards: bool = False) -> Floats:
        """Σ Qⁿ values over n ≥ 0, or values Σ Qⁿ, where Q is the moves among states `inside`."""
        solution, states = np.zeros(len(inside)), np.flatnonzero(inside)
        if len(states):
            leaving = without_loops(self.moves)[states]
            # The sum of the exits is accurate where 1 minus the chance of staying is not.
            exits = sparse.diags_array(leaving.sum(axis=1) + self.lost[states], format="csr")
            system = exits - leaving[:, states]
            solution[states] = spsolve(system.T if forwards else system, values[states])
        return solution
