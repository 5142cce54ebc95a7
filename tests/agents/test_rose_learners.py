from itertools import product

import numpy as np
import pytest
from scipy.special import softmax
from support import random_game, strategies_after

import netgames as ng

GAME = ng.Game([[[4, 0], [0, 3], [2, 2]], np.zeros((3, 2))])
THIRD = [1 / 3] * 3
E = np.eye(3)


@pytest.mark.parametrize(
    ("learner", "expected"),
    [
        ("best_response", [THIRD, E[1], E[1], E[0]]),
        # Beliefs in the second column: 1/2, 3/4, 5/6 and 5/8.
        ("fictitious_play", [[0.5, 0, 0.5], E[1], E[1], E[2]]),
        ("fictitious_play:prior=0", [THIRD, E[1], E[1], [0, 0.5, 0.5]]),
        ("joint_fictitious_play", [THIRD, E[1], E[1], [0, 0.5, 0.5]]),
        (
            "smooth_fictitious_play:prior=0,temperature=2",
            softmax(np.array([[0, 0, 0], [0, 3, 2], [0, 3, 2], [4 / 3, 2, 2]]) / 2, axis=1),
        ),
        # Regrets: (0, 3, 2), (-2, 4, 2) and (2, 4, 4).
        ("regret_matching", [THIRD, [0, 0.6, 0.4], [0, 2 / 3, 1 / 3], [0.2, 0.4, 0.4]]),
        # Only the second round pays: 2 of a range of 4.
        ("reward_inaction:rate=0.5", [THIRD, THIRD, [0.25, 0.25, 0.5], [0.25, 0.25, 0.5]]),
        ("ucb1", [THIRD, [0, 0.5, 0.5], E[1], E[2]]),
    ],
)
def test_trace(learner, expected):
    trace = strategies_after(learner, GAME, [(0, 1), (2, 1), (1, 0)])
    np.testing.assert_allclose(trace, expected, atol=1e-12)


def test_juste_trace():
    learner = "juste:temperature=1,optimism=0.25,estimate_decay=0.5,strategy_decay=1,exploration=0"
    trace = strategies_after(learner, GAME, [(0, 0), (0, 1)])
    first = (np.array(THIRD) + softmax([4, 1, 1])) / 2
    second = first + (softmax([4 - 4 / np.sqrt(2), 1, 1]) - first) / 3
    np.testing.assert_allclose(trace, [THIRD, first, second])


def test_juste_explores_less_and_less():
    trace = strategies_after(
        "juste:strategy_decay=0,exploration=0.3,temperature=0.001", GAME, [(0, 0)] * 3000
    )
    np.testing.assert_allclose(trace[[1000, 3000], 1], [0.1 / np.sqrt(2), 0.1 / 2])


def test_juste_corrects_a_poor_first_estimate():
    for seed in range(6):
        row = random_game((3, 3), seed).payoffs[0]
        result = ng.play(
            ng.make("matrix_game", game=[row, -row]), "juste", rounds=100_000, runs=8, seed=0
        )
        assert result.average_nash_gap.max() < 0.05 * np.ptp(row)


def test_without_regret_it_moves_uniformly_or_stays():
    np.testing.assert_allclose(strategies_after("regret_matching", GAME, [(0, 0)])[1], THIRD)
    np.testing.assert_allclose(
        strategies_after("regret_matching:without_regret=stay", GAME, [(0, 0)])[1], E[0]
    )


def test_ties_ignore_labels_and_rounding():
    game = ng.Game([[[0.1 + 0.2], [0.3], [0.0]], np.zeros((3, 1))])
    np.testing.assert_array_equal(
        strategies_after("best_response", game, [(2, 0), (1, 0)])[1:], [[0.5, 0.5, 0], E[1]]
    )


def test_three_players_tell_the_two_fictitious_plays_apart():
    game, rng = random_game((4, 3, 2), seed=1), np.random.default_rng(0)
    second = rng.integers(3, size=30)
    history = np.column_stack([np.zeros(30, int), second, second % 2])
    independent = strategies_after("fictitious_play:prior=0", game, history)[1:].argmax(axis=1)
    joint = strategies_after("joint_fictitious_play", game, history)[1:].argmax(axis=1)
    for rounds in range(1, 31):
        _, b, c = history[:rounds].T
        assert joint[rounds - 1] == game.payoffs[0][:, b, c].sum(axis=1).argmax()
        assert (
            independent[rounds - 1]
            == sum(game.payoffs[0][:, x, y] for x, y in product(b, c)).argmax()
        )
    assert (independent != joint).any()


@pytest.mark.parametrize(
    ("bands", "anchors", "welfares"),
    [
        (2, (3.43, 3.39, 3.02), (2.73, 3.29, 3.29, 3.27, 3.07, 2.96)),
        (4, (2.09, 2.09, 2.03), (1.91, 2.07, 2.06, 2.07, 1.86, 1.77)),
        (8, (1.17, 1.17, 1.16), (1.11, 1.16, 1.12, 1.16, 0.99, 0.95)),
    ],
)
def test_round_40_matches_an_independent_implementation(bands, anchors, welfares):
    def play(learner):
        return ng.play(
            ng.make("interference_channel", bands=bands), learner, rounds=40, runs=20_000, seed=0
        )

    learners = [
        "best_response",
        "fictitious_play:prior=0",
        "smooth_fictitious_play:prior=0,temperature=0.05",
        "regret_matching:without_regret=stay",
    ]
    np.testing.assert_allclose(
        [play(x).last_welfare.mean() for x in learners], welfares[:4], atol=0.03
    )
    # The last two depend on step sizes, and the reference's were untuned.
    assert play("reward_inaction").last_welfare.mean() > welfares[4] - 0.03
    assert play("juste").last_welfare.mean() > welfares[5] + 0.1
    result = play("uniform")
    measured = (
        result.optimal_welfare,
        result.best_equilibrium_welfare,
        result.worst_equilibrium_welfare,
    )
    np.testing.assert_allclose(np.mean(measured, axis=1), anchors, atol=0.03)


@pytest.mark.parametrize(
    ("p_second", "means", "deviations"),
    [(7.9 / 9, (587, 38_133), (105, 1474)), (8.1 / 9, (629, 60_757), (94, 1072))],
)
def test_ucb1_bids_match_an_independent_implementation(p_second, means, deviations):
    env = ng.make("rate_allocation", p_high=(6 / 9, p_second))
    high_bids = np.array(ng.play(env, "ucb1", rounds=100_000, runs=200, seed=0).action_counts)[
        ..., 1
    ]
    # Three standard errors of the difference between two means of 200 runs.
    assert (
        np.abs(high_bids.mean(axis=1) - means) < 3 * np.sqrt(2 / 200) * np.array(deviations)
    ).all()
    np.testing.assert_allclose(high_bids.std(axis=1), deviations, rtol=0.25)


@pytest.mark.parametrize("learner", ["fictitious_play", "joint_fictitious_play", "regret_matching"])
def test_average_play_finds_a_lopsided_mixed_equilibrium(learner):
    row = np.array([[3, -1], [-2, 1]])
    result = ng.play(
        ng.make("matrix_game", game=[row, -row]), learner, rounds=20_000, runs=16, seed=0
    )
    frequencies = np.mean(result.action_counts, axis=1)[:, 0] / 20_000
    np.testing.assert_allclose(frequencies, [3 / 7, 2 / 7], atol=0.015)


@pytest.mark.parametrize("learner", ["smooth_fictitious_play", "juste"])
def test_smooth_learners_rest_at_the_logit_equilibrium(learner):
    result = ng.play(
        ng.make("matrix_game"), f"{learner}:temperature=1", rounds=50_000, runs=16, seed=0
    )
    # Defection gains 1 whatever the other does.
    np.testing.assert_allclose(np.mean(result.strategies, axis=1), [softmax([0, 1])] * 2, atol=0.01)


def test_only_sequential_best_response_always_coordinates():
    env = ng.make("matrix_game", game="typewriter")
    failures = [
        (
            ng.play(env, f"best_response:revision={x}", rounds=20, runs=4000, seed=0).nash_gap > 0
        ).mean()
        for x in ("simultaneous", "sequential", "random")
    ]
    assert failures == pytest.approx([0.5, 0, 0], abs=0.03)


def test_fixed_and_uniform_frequencies():
    env = ng.make("matrix_game", game="rock_paper_scissors")
    counts = ng.play(
        env, ["fixed:strategy=(0.2,0,0.8)", "uniform"], rounds=50_000, seed=0
    ).action_counts
    np.testing.assert_allclose(np.concatenate(counts) / 50_000, [[0.2, 0, 0.8], THIRD], atol=0.007)
    assert counts[0][0, 1] == 0


@pytest.mark.parametrize(
    ("env", "learner", "cause"),
    [
        ({"name": "matrix_game", "game": "chicken"}, "dominant_strategy", "no dominant action"),
        ({"name": "matrix_game"}, "fixed:action=2", "not in Discrete"),
        ({"name": "interference_channel", "continuous": True}, "regret_matching", "needs discrete"),
    ],
)
def test_impossible_pairings_give_the_reason(env, learner, cause):
    with pytest.raises(ng.InputError, match=cause):
        ng.play(ng.make(**env), learner)
