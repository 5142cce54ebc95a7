import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from support import random_game, strategies_after

import netgames as ng
from netgames.agents import Exp4

BIASED = np.array([[[2, -1], [-1, 1]], [[-2, 1], [1, -1]]])


def play(game, learners, **options):
    return ng.play(ng.make("matrix_game", game=game), learners, seed=0, threads=1, **options)


def test_multiplicative_weights_trace():
    rounds, totals = [(0, 0), (0, 1)], np.array([[0, 0], [1, 0], [1, 0.75]])
    fixed = strategies_after("multiplicative_weights:rate=2", "typewriter", rounds)
    assert_allclose(fixed, softmax(2 * totals, axis=1))
    rates = np.sqrt(8 * math.log(2) / np.array([[1], [2], [3]]))
    anytime = strategies_after("multiplicative_weights", "typewriter", rounds)
    assert_allclose(anytime, softmax(rates * totals, axis=1))


def test_multiplicative_weights_against_a_strategy():
    lineup = ["multiplicative_weights:rate=1,against=strategies", "fixed:strategy=(0.5,0.5)"]
    strategy = play("typewriter", lineup, rounds=5).strategies[0][0]
    assert_allclose(strategy, softmax([4 * 0.5, 4 * 0.375]))


def test_exp3_trace():
    first = 0.8 * softmax([0.1 * 2, 0]) + 0.1
    second = 0.8 * softmax([0.1 * 2, 0.1 * 0.75 / first[1]]) + 0.1
    trace = strategies_after("exp3:exploration=0.2", "typewriter", [(0, 0), (1, 1)])
    assert_allclose(trace, [[0.5, 0.5], first, second])


@pytest.mark.parametrize(
    ("learner", "bound"),
    [
        ("multiplicative_weights", math.sqrt(2 * math.log(2))),
        ("exp3", 2.63 * math.sqrt(2 * math.log(2))),
    ],
)
def test_regret_vanishes_and_play_averages_to_the_equilibrium(learner, bound):
    rounds = 100_000
    hunted = play(BIASED, [learner, "best_response"], rounds=rounds, runs=8)
    assert hunted.external_regret[:, 0].mean() < 3 * bound / math.sqrt(rounds)
    counts = play(BIASED, learner, rounds=rounds, runs=16).action_counts
    assert_allclose(np.mean(counts, axis=1)[:, 0] / rounds, 0.4, atol=0.02)


def test_exp4_trace():
    copy, always_b = [[1, 0], [0, 1]], [[0, 1], [0, 1]]
    learner = Exp4(policies=[copy, always_b], exploration=0.2)
    # Both policies share the opening's credit. Then only the first advises A, which pays 1 / 0.5.
    trace = strategies_after(learner, "typewriter", [(1, 0), (0, 0), (0, 1)])
    assert_allclose(trace[:, 0], [0.5, 0.5, 0.8 * softmax([0.2, 0])[0] + 0.1, 0.1])


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), max_size=25), st.integers(0, 2))
def test_exp4_by_default_weighs_every_deterministic_policy(rounds, memory):
    listed = np.eye(3)[list(product(range(3), repeat=2**memory))]
    learner = Exp4(memory=memory, exploration=0.3)
    traces = (
        strategies_after(x, random_game((3, 2)), rounds)
        for x in (learner, learner.replace(policies=listed))
    )
    assert_allclose(*traces)


def test_exp4_beats_a_cycle_that_no_fixed_action_can():
    class Cycle(ng.Learner):
        def bind(self, seat):
            strategy = seat.state(3, initial=[1, 0, 0])
            return ng.Rule(strategy, update=[lambda: np.copyto(strategy, np.roll(strategy, 1, 0))])

    reactive, fixed = (
        play("rock_paper_scissors", [x, Cycle()], rounds=5000, runs=8).mean_reward[:, 0].mean()
        for x in ("exp4", "exp3")
    )
    assert reactive > 0.8
    assert abs(fixed) < 0.05


@pytest.mark.parametrize(
    ("policies", "complaint"),
    [([[[1, 0]]], "in 2 situations"), ([[[1, 1], [1, 0]]], "sum to 1"), ([], "at least 1")],
)
def test_policies_that_do_not_fit_are_refused(policies, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        play("typewriter", Exp4(policies=policies))
