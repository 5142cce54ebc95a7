"""Learners that estimate the whole game. Their pivoting is held against the solvers and HiGHS."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from support import make_agents, strategies_after

import netgames as ng

BIASED = np.array([[[2, -1], [-1, 1]], [[-2, 1], [1, -1]]])
ALL_FOUR = [(0, 0), (0, 1), (1, 0), (1, 1)]


def play(game, learners, **options):
    return ng.play(ng.make("matrix_game", game=game), learners, seed=0, threads=1, **options)


@st.composite
def games(draw, shapes):
    """Half of them have payoffs of 0, 1 or 2, and so are thoroughly degenerate."""
    shape, rng = draw(st.sampled_from(shapes)), np.random.default_rng(draw(st.integers(0, 10**6)))
    size = (len(shape), *shape)
    return rng.integers(3, size=size) if draw(st.booleans()) else rng.normal(size=size)


def taught(learner, payoffs):
    """An agent in each seat, once it has seen every joint action."""
    env = ng.make("matrix_game", game=payoffs, max_cycles=10**6)
    agents = make_agents(env, learner)
    env.reset(seed=0)
    for joint in product(*map(range, payoffs.shape[1:])):
        for agent in agents:
            agent.act()
        rewards = env.step(dict(zip(env.agents, joint, strict=True)))[1]
        for agent in agents:
            agent.observe(rewards[agent.name])
    return agents


def learned_joint(learner, payoffs):
    """Correlated-Q's distribution over joint actions, of which its strategy shows only one draw."""
    _, _, joint, *_ = taught(learner, payoffs)[-1]._player.seat.learned.states
    return joint.reshape(payoffs.shape[1:])


def test_joint_action_learner_trace():
    # Unseen payoffs count as 4. The values go (4, 4), (1, 4), (2/3, 19/6), (3/2, 15/8), (2, 3/2).
    trace = strategies_after(
        "joint_action_learner:exploration=0.2", "typewriter", [(0, 1), (1, 1), (1, 0), (0, 0)]
    )
    assert_allclose(trace[:, 0], [0.5, 0.1, 0.1, 0.1, 0.9])


def test_joint_action_learner_finds_the_mixed_equilibrium_through_noise():
    env = ng.make("matrix_game", game=BIASED, noise=1)
    result = ng.play(env, "joint_action_learner", rounds=20_000, runs=16, seed=0)
    assert_allclose(np.mean(result.action_counts, axis=1) / 20_000, [[0.4, 0.6]] * 2, atol=0.02)


def test_minimax_q_trace():
    # With three cells seen it maximises min(2x - (1 - x), -x + 5 (1 - x)).
    trace = strategies_after("minimax_q:exploration=0", BIASED, ALL_FOUR)
    assert_allclose(trace[:, 0], [0.5, 0, 0, 2 / 3, 0.4], atol=1e-12)


def test_nash_q_trace():
    # It plays for the first unseen joint action, and then for the equilibrium.
    trace = strategies_after("nash_q:exploration=0", BIASED, ALL_FOUR)
    assert_allclose(trace[1:, 0], [1, 0, 0, 0.4])


def test_correlated_q_trace():
    trace = strategies_after(
        "correlated_q:exploration=0", "stag_hunt", [(0, 0), (0, 1), (1, 0), (1, 1)]
    )
    assert trace[2:, 0].tolist() == [0, 0, 1]


@settings(max_examples=60)
@given(games([(2, 2), (3, 5), (6, 6), (1, 3), (3, 2, 2)]))
def test_minimax_q_secures_the_value_that_highs_finds(payoffs):
    own = payoffs[0].reshape(payoffs.shape[1], -1)
    rows, columns = own.shape
    limits = np.column_stack((-own.T, np.ones(columns)))
    bounds = [(0, None)] * rows + [(None, None)]
    best = linprog([0] * rows + [-1], limits, np.zeros(columns), [[1] * rows + [0]], [1], bounds)
    strategy = taught("minimax_q:exploration=0", payoffs)[0].strategy
    assert (strategy @ own).min() == pytest.approx(-best.fun, abs=1e-8)


@settings(max_examples=60)
@given(games([(2, 2), (3, 5), (6, 6), (2, 2, 2)]), st.booleans())
def test_nash_q_agents_select_one_equilibrium(payoffs, opposed):
    if opposed:  # so that few games have a pure equilibrium
        payoffs[1] = -payoffs[0]
    profile = [agent.strategy for agent in taught("nash_q:exploration=0", payoffs)]
    assert np.max(ng.solvers.regret(payoffs, profile)) < 1e-7


@pytest.mark.parametrize("objective", ["utilitarian", "egalitarian", "republican"])
@given(games([(2, 2), (3, 4), (5, 5), (2, 3, 2)]))
def test_correlated_q_finds_the_optimum_that_highs_finds(objective, payoffs):
    joint = learned_joint(f"correlated_q:objective={objective}", payoffs)
    merit = {"utilitarian": sum, "egalitarian": min, "republican": max}[objective]
    best = ng.solvers.correlated_equilibrium(payoffs, objective)
    assert (
        ng.solvers.correlated_regret(payoffs, joint).max() < 1e-6
    )  # each limit has a slack of 1e-8
    ours, theirs = (merit([(x * table).sum() for table in payoffs]) for x in (joint, best))
    assert ours > theirs - 1e-7  # the slack can only add to the optimum


@pytest.mark.parametrize("learner", ["minimax_q", "nash_q"])
def test_self_play_reaches_the_equilibrium_through_noise(learner):
    env = ng.make("matrix_game", game=BIASED, noise=0.5)
    result = ng.play(env, learner, rounds=5000, runs=8, seed=0)
    assert_allclose(np.array(result.strategies)[..., 0], 0.405, atol=0.03)


def test_nash_q_mixes_in_jordans_game():
    payoffs = ng.load_game("jordan").payoffs.copy()
    payoffs[0, 0] *= 3  # the second player must now play tails with probability 1/4
    result = play(payoffs, "nash_q:exploration=0", rounds=30, runs=3)
    assert_allclose(result.strategies[1], [[0.75, 0.25]] * 3, atol=1e-6)


def test_correlated_q_beats_every_nash_equilibrium_in_chicken():
    row = np.array([[6, 2], [7, 0]])
    result = play([row, row.T], "correlated_q:exploration=0", rounds=5000, runs=16)
    assert_allclose(result.mean_reward.mean(axis=0), 5.25, atol=0.04)  # Nash's best mean is 14/3


def test_a_game_too_large_to_solve_each_round_is_refused():
    with pytest.raises(ng.LimitError, match="pivot"):
        play(np.zeros((2, 20, 20)), "correlated_q")


@pytest.mark.parametrize("jitter", [1e-3, 1e-5, 1e-7])
def test_correlated_q_survives_nearly_degenerate_games(jitter):
    rng = np.random.default_rng(0)
    for _ in range(15):
        own = rng.integers(3, size=(9, 9))
        payoffs = np.array([own, -own]) + jitter * rng.normal(size=(2, 9, 9))
        assert (
            ng.solvers.correlated_regret(payoffs, learned_joint("correlated_q", payoffs)).max()
            < 1e-5
        )
