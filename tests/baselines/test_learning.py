"""Short versions of benchmarks/learning.py. Each trains on seed 0, or on a stack from seed 0."""

import numpy as np
import pytest

import netgames as ng
from netgames.baselines import train, train_seeds


def rewards(env, lineup, runs=300):
    return ng.play(env, lineup, rounds=env.max_cycles, runs=runs, seed=0, threads=1).mean_reward


@pytest.mark.parametrize(
    ("game", "lineup", "least"),
    [
        ("prisoners_dilemma", ["ppo:steps=60000", "tit_for_tat"], 0.9),
        ("prisoners_dilemma", ["dqn:steps=20000", "tit_for_tat"], 0.9),
        ("matching_pennies", ["ppo:steps=100000", "fictitious_play"], 0.3),
    ],
)
def test_repeated_games(game, lineup, least):
    env = ng.make("matrix_game", game=game)
    assert rewards(env, train(env, lineup))[:, 0].mean() > least


def test_ppo_bids_dominantly_on_each_side_of_the_threshold():
    env = ng.make("rate_allocation", p_high=(6 / 9, 8.8 / 9))
    lineup = train(env, "ppo:steps=100000")
    low, high = ng.play(env, lineup, runs=100, seed=0).action_counts
    assert min(low[:, 0].mean(), high[:, 1].mean()) > 95


@pytest.mark.parametrize(
    ("continuous", "learner", "yardstick"),
    [
        (False, "ppo:steps=200000", "fictitious_play"),
        (True, "ppo:steps=200000,team=0", "best_response"),
    ],
)
def test_shared_ppo_nears_the_informed_learner(continuous, learner, yardstick):
    env = ng.make("interference_channel", continuous=continuous, max_cycles=40)
    assert rewards(env, train(env, learner)).mean() > 0.95 * rewards(env, yardstick).mean()


def test_mappo_connects_networks_larger_than_those_it_knows():
    small = ng.make("adhoc_connectivity")
    policy = train(small, "mappo:steps=600000")[0]
    large = ng.make("adhoc_connectivity", static_nodes=100, mobile_nodes=28)
    for env, runs in [(small, 100), (large, 30)]:
        low, own, high = (
            rewards(env, x, runs).mean() for x in ("random_mover", policy, "plug_and_explore")
        )
        assert own - low > (high - low) / 3


def test_native_ppo_learns_as_fast_as_sb3s():
    env = ng.make("matrix_game", max_cycles=16)
    settings = "steps=12288,lanes=64,rollout=1024,gamma=0.0,learning_rate=0.001"
    theirs, ours = (
        np.array([x[0].curve for x in train_seeds(env, [f"{name}:{settings}", "fixed"], range(4))])
        for name in ("ppo", "ippo")
    )
    assert theirs[:, -1, 1].mean() > theirs[:, 0, 1].mean() + 0.2
    np.testing.assert_allclose(ours.mean(axis=0), theirs.mean(axis=0), atol=0.05)
