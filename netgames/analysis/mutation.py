"""Perturbed chains in which the noise enters each move once, as a mutation or a break."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np
from scipy import sparse

from netgames.analysis.markov import Matrix
from netgames.analysis.stability import PerturbedChain, check_states
from netgames.errors import InputError


def mutation_chain[S: Hashable](
    start: S, moves: Callable[[S], Iterable[tuple[S, float, float]]], purpose: str
) -> PerturbedChain:
    """The chain on the states that `start` leads to.

    `moves` gives a state's successors, each with its probability at noise 0 and at noise 1. What
    is left over is the probability of staying.
    """
    states, index_of, entries = [start], {start: 0}, []
    for source, state in enumerate(states):
        for after, *chances in moves(state):
            if after not in index_of:
                index_of[after] = len(states)
                states.append(after)
            entries.append((source, index_of[after], *chances))
        check_states(len(states), purpose)
    sources, targets, calm, noisy = np.reshape(entries, (-1, 4)).T
    cells, shape = (sources.astype(int), targets.astype(int)), (len(states), len(states))

    def transitions(noise: float) -> Matrix:
        if noise > 1:
            raise InputError(f"noise is a probability here, so it cannot be {noise:g}.")
        matrix = sparse.csr_array(((1 - noise) * calm + noise * noisy, cells), shape)
        return sparse.csr_array(matrix + sparse.diags_array((1 - matrix.sum(axis=1)).clip(0)))

    return PerturbedChain(transitions, states)
