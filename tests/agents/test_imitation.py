"""Imitators, by what they do from one round to the next."""

import numpy as np
import pytest
from learner_contract import LearnerContract

import netgames as ng


class TestContract(LearnerContract):
    @pytest.fixture(params=["global_imitation", "local_imitation"])
    def arena(self, request):
        return ng.make("language_game", population=4), [f"{request.param}:mutation=0.2"] * 4


def changes(learner):
    """For each change of language: who changed, to what, and the languages and fitness before."""
    env = ng.make("language_game", population=6, graph="line")
    trace = ng.play(env, f"{learner}:mutation=0", rounds=20, runs=50, seed=0, trace=True).trace
    actions = np.stack(trace.actions, axis=-1)
    changed = actions[:, 1:] != actions[:, :-1]
    assert changed.sum(axis=-1).max() == 1
    for run, round, agent in np.argwhere(changed):
        yield agent, actions[run, round + 1, agent], actions[run, round], trace.rewards[run, round]


def test_a_global_imitator_copies_one_of_the_fittest():
    for _, language, before, fitness in changes("global_imitation"):
        assert language in before[fitness == fitness.max()]


def test_a_local_imitator_copies_a_neighbour_who_is_no_less_fit():
    for agent, language, before, fitness in changes("local_imitation"):
        assert language in before[(abs(np.arange(6) - agent) == 1) & (fitness >= fitness[agent])]


def test_only_the_copier_mutates():
    env = ng.make("language_game", population=5)
    trace = ng.play(env, "local_imitation:mutation=0.32", rounds=9, seed=0, trace=True).trace
    floors = np.sort([strategies[0, 1:].min(axis=1) for strategies in trace.strategies], axis=0)
    np.testing.assert_allclose(floors.T, [[0, 0, 0, 0, 0.02]] * 8)
