"""Smyrnakis's and Shamma's learners, and internal-regret matching."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax
from support import random_game, strategies_after

import netgames as ng


def play(game, learners, **options):
    return ng.play(ng.make("matrix_game", game=game), learners, seed=0, threads=1, **options)


def share(result, seat, action):
    return result.action_counts[seat][:, action].mean() / result.rounds


def test_geometric_fictitious_play_trace():
    # The belief in A goes 0.5, 0.75, 0.375, 0.1875, and A is best above 3/7.
    trace = strategies_after(
        "geometric_fictitious_play:rate=0.5", "typewriter", [(0, 0), (0, 1), (1, 1)]
    )
    assert trace[:, 0].tolist() == [1, 1, 0, 0]


def test_geometric_beliefs_follow_a_switch_that_counts_do_not():
    rounds = [(0, 0)] * 50 + [(0, 1)] * 9  # 0.9^8 > 3/7 > 0.9^9, less the prior's remains
    assert strategies_after("geometric_fictitious_play", "typewriter", rounds)[-3:, 1].tolist() == [
        0,
        0,
        1,
    ]
    assert strategies_after("fictitious_play", "typewriter", rounds)[-1, 1] == 0


@pytest.mark.parametrize("name", ["fictitious_play", "geometric_fictitious_play"])
def test_a_belief_and_a_logit_first_move(name):
    learner = f"{name}:belief=(511,489),first_temperature=0.01"
    trace = strategies_after(learner, "pure_coordination", [(0, 1)])
    assert_allclose(trace, [softmax([51.1, 48.9]), [0, 1]])


def test_fictitious_play_with_opposite_beliefs_coordinates_at_once_or_never():
    beliefs = (0.511, 0.489), (0.489, 0.511)
    lineup = [ng.agents.FictitiousPlay(belief=x, first_temperature=0.01) for x in beliefs]
    result = play("pure_coordination", lineup, rounds=50, runs=20_000)
    assert set(result.mean_reward[:, 0]) == {0, 1}
    assert result.mean_reward.mean() == pytest.approx(0.18, abs=0.01)


def test_a_belief_is_scaled_for_each_other_seat():
    game = random_game((3, 2, 2))
    learner = ng.agents.FictitiousPlay(belief=(1, 3, 10, 0), first_temperature=1)
    expected = softmax(game.payoffs[0][:, :, 0] @ [0.25, 0.75])
    assert_allclose(strategies_after(learner, game, [])[0], expected)


def test_one_step_regret_matching_trace():
    rounds = [(0, 1), (2, 1), (1, 1)]  # against paper, the actions pay -1, 0 and 1
    plain = strategies_after("one_step_regret_matching", "rock_paper_scissors", rounds)
    assert_allclose(plain, [[1 / 3] * 3, [0, 1 / 3, 2 / 3], [0, 0, 1], [0, 0, 1]])
    slow = strategies_after("one_step_regret_matching:inertia=0.5", "rock_paper_scissors", rounds)
    assert_allclose(slow[1:], [[5 / 8, 1 / 8, 2 / 8], [0, 0, 1], [0, 7 / 8, 1 / 8]])


def test_inertia_ends_the_cycle_of_miscoordination():
    plain, slow = (
        play("pure_coordination", f"one_step_regret_matching{x}", rounds=60, runs=2000)
        for x in ("", ":inertia=0.5")
    )
    assert plain.last_reward.mean() == pytest.approx(0.5, abs=0.04)
    assert slow.last_reward.min() == 1


def test_internal_regret_matching_trace():
    rounds = [(0, 1), (1, 2), (0, 0)]
    trace = strategies_after("internal_regret_matching:inertia=0.5", "rock_paper_scissors", rounds)
    # μ = 8. Rock's regrets are (0, 1, 2) and later (0, 2, 1) / 3; paper's are (2, 0, 1) / 2.
    assert_allclose(
        trace[1:], [[5 / 8, 1 / 8, 2 / 8], [1 / 8, 13 / 16, 1 / 16], [7 / 8, 1 / 12, 1 / 24]]
    )


def test_only_internal_regret_matching_reaches_the_correlated_equilibria():
    def gaps(learner):
        results = (play("shapley", learner, rounds=x, runs=8) for x in (1000, 1_000_000))
        return [result.ce_gap.mean() for result in results]

    early, late = gaps("internal_regret_matching")
    assert late < min(0.02, early / 4)
    assert min(gaps("regret_matching")) > 0.1


def test_spatial_adaptive_play_trace():
    trace = strategies_after("spatial_adaptive_play:temperature=2", "typewriter", [(0, 1), (1, 0)])
    assert_allclose(trace, softmax([[0, 0], [0, 1.5], [2, 0]], axis=1))


def test_spatial_adaptive_play_visits_joint_actions_by_their_potential():
    result = play("typewriter", "spatial_adaptive_play:temperature=2", rounds=5000, runs=200)
    potential = np.array([4, 0, 0, 3])
    assert result.mean_reward.mean() == pytest.approx(softmax(potential / 2) @ potential, abs=0.01)


@given(st.data(), st.sampled_from([(2, 2), (3, 4), (2, 2, 3)]), st.integers(1, 7))
def test_adaptive_play_sums_over_every_sample(data, shape, memory):
    sample = data.draw(st.integers(1, memory))
    joint = st.tuples(*(st.integers(0, count - 1) for count in shape))
    rounds = data.draw(st.lists(joint, min_size=1, max_size=10))
    payoffs = np.random.default_rng(memory).integers(3, size=(len(shape), *shape))  # many ties
    learner = ng.agents.AdaptivePlay(memory=memory, sample=sample, exploration=0.1)
    for played, strategy in enumerate(strategies_after(learner, payoffs, rounds)):
        past = [payoffs[0][(slice(None), *x[1:])] for x in rounds[:played][-memory:]]
        totals = [sum(x, np.zeros(shape[0])) for x in combinations(past, min(sample, len(past)))]
        replies = [(x == x.max()) / (x == x.max()).sum() for x in totals]
        assert_allclose(strategy, 0.9 * np.mean(replies, axis=0) + 0.1 / shape[0])


@pytest.mark.parametrize(("game", "risk_dominant"), [("typewriter", 0), ("stag_hunt", 1)])
def test_adaptive_play_selects_the_risk_dominant_convention(game, risk_dominant):
    learner = "adaptive_play:memory=16,sample=4,exploration=0.1"
    assert share(play(game, learner, rounds=20_000, runs=32), 0, risk_dominant) > 0.85


def test_adaptive_play_without_mistakes_forms_either_convention():
    assert set(play("typewriter", "adaptive_play", rounds=300, runs=200).last_reward[:, 0]) == {
        3,
        4,
    }


def test_foresight_fictitious_play_trace():
    learner = "foresight_fictitious_play:foresight=0.5,tracking=1,temperature=1"
    # f goes 1/2, 3/4, 1/2 and r goes 1/2, 1/2, 7/12.
    forecasts = np.array([1 / 2, 7 / 8, 11 / 24])
    expected = softmax(np.column_stack((4 * forecasts, 3 * (1 - forecasts))), axis=1)
    assert_allclose(strategies_after(learner, "typewriter", [(0, 0), (0, 1)]), expected)


@pytest.mark.parametrize("game", ["shapley", "jordan"])
def test_foresight_stabilises_the_mixed_equilibrium(game):
    def distance(foresight):
        learner = ng.agents.ForesightFictitiousPlay(foresight=foresight)
        counts = play(game, learner, rounds=100_000, runs=16).action_counts[0]
        return np.abs(counts / 100_000 - 1 / counts.shape[1]).max(axis=1).mean()

    assert distance(0.1) < 0.02
    assert distance(0) > 0.08


def test_propensity_reinforcement_trace():
    learner = ng.agents.PropensityReinforcement(raw_payoffs=True, delay=8, exploration=0)
    rounds = [(0, 0), (1, 1)]  # x goes 1/2, 3/4, 1/2 and y goes 1/2, 1/2, 19/36
    assert_allclose(strategies_after(learner, "typewriter", rounds)[:, 0], [1 / 2, 3 / 4, 1 / 2])
    dynamic = learner.replace(foresight=2, exploration=0.2)
    expected = 0.8 * np.array([1 / 2, 1, 4 / 9]) + 0.1
    assert_allclose(strategies_after(dynamic, "typewriter", rounds)[:, 0], expected)


@pytest.mark.parametrize(
    ("start", "foresight", "stays"),
    [((1, 0), 0, True), ((1, 0), 0.5, True), ((1, 0), 1.3, False), ((0, 1), 1.3, True)],
)
def test_foresight_above_the_bound_destabilises_an_equilibrium(start, foresight, stays):
    # With 1 added to each payoff, the bound is 0.75 for stag and 2 for hare.
    learner = ng.agents.PropensityReinforcement(
        raw_payoffs=True,
        start=start,
        foresight=foresight,
        step_decay=0.55,
        delay=10_000,
        exploration=0.002,
    )
    result = play(ng.load_game("stag_hunt").payoffs + 1, learner, rounds=30_000, runs=32)
    assert (share(result, 0, np.argmax(start)) > 0.97) == stays


@pytest.mark.parametrize(
    ("learner", "complaint"),
    [
        ("fictitious_play:belief=(1,2,3)", "3 weights"),
        ("geometric_fictitious_play:belief=(0,0)", "no weight"),
        ("fictitious_play:belief=(1,2),prior=0", "prior above 0"),
        ("foresight_fictitious_play:tracking=1e30", "at most"),
        ("adaptive_play:memory=2,sample=3", "must not exceed"),
        ("one_step_regret_matching:inertia=1", "less than 1"),
        ("propensity_reinforcement:raw_payoffs=True", "negative"),
        ("propensity_reinforcement:start=(0.5,0.6)", "sum to 1"),
        ("propensity_reinforcement:start=(0.5,0.25,0.25)", "do not fit"),
    ],
)
def test_bad_parameters_are_named(learner, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        play("prisoners_dilemma", learner)


def test_too_many_samples_are_refused():
    with pytest.raises(ng.LimitError, match="smaller sample"):
        play("merry_go_round", "adaptive_play:memory=100,sample=25")
