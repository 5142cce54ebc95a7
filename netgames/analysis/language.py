"""The exact chain of a small population that imitates languages."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from netgames.analysis.mutation import mutation_chain
from netgames.analysis.stability import PerturbedChain, check_states
from netgames.core.arrays import Ints
from netgames.engine.lineup import rules_of
from netgames.envs.language_game import LanguageGame
from netgames.errors import InputError, LimitError, unknown_name

MAX_MOVES = 5_000_000

_LEARNERS = ("global_imitation", "local_imitation")

type Population = tuple[int, ...]


def language_chain(env: Any, learner: str = "global_imitation") -> PerturbedChain:
    """The chain of a `language_game` in which all imitate. The noise is their `mutation`.

    A state is each agent's language. Where agents are interchangeable, under global imitation or
    on the complete graph, they are listed in ascending order.
    """
    rules = rules_of(env)
    if not isinstance(rules, LanguageGame):
        raise InputError(f"Expected a language_game, not {rules.name()}.")
    if learner not in _LEARNERS:
        raise unknown_name("imitator", learner, _LEARNERS)
    size, count = rules.population, len(rules.speaks)
    is_global = learner == "global_imitation"
    is_anonymous = is_global or len(rules.edges) == math.comb(size, 2)
    states, purpose = math.comb(count + size - 1, size) if is_anonymous else count**size, str(rules)
    check_states(states, purpose)
    if states * size * count > MAX_MOVES:
        raise LimitError(f"{purpose} has more than {MAX_MOVES:,} moves, which is the limit.")
    understood = (rules.hears[:, rules.speaks] == np.arange(rules.events)).sum(axis=2)
    payoffs = understood + understood.T

    def moves(state: Population) -> Iterator[tuple[Population, float, float]]:
        fitness = payoffs[np.ix_(state, state)].sum(axis=1)
        meetings = _to_the_fittest(fitness) if is_global else _along_edges(fitness, rules.edges)
        copies: list[Counter[int]] = [Counter() for _ in state]
        for copier, model, chance in meetings:
            copies[copier][state[model]] += chance  # type: ignore[assignment]
        for copier, copied in enumerate(copies):
            mutation = copied.total() / count
            for language in range(count) if copied else ():
                after = (*state[:copier], language, *state[copier + 1 :])
                yield tuple(sorted(after)) if is_anonymous else after, copied[language], mutation

    return mutation_chain((0,) * size, moves, purpose)


def _to_the_fittest(fitness: Ints) -> list[tuple[int, int, float]]:
    fittest = np.flatnonzero(fitness == fitness.max()).tolist()
    chance = 1 / (len(fitness) * len(fittest))
    return [(copier, model, chance) for copier in range(len(fitness)) for model in fittest]


def _along_edges(fitness: Ints, edges: Ints) -> list[tuple[int, int, float]]:
    pairs = [*edges.tolist(), *edges[:, ::-1].tolist()]  # a tie goes each way equally often
    return [((i, j) if fitness[i] <= fitness[j] else (j, i)) + (1 / len(pairs),) for i, j in pairs]
