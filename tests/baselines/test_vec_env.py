"""`vec_env`, and the faults of other stable-baselines3 adapters that it must not have."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

import netgames as ng
from netgames.baselines import vec_env
from netgames.registry import ENVS


def seeded(env, seed):
    env.seed(seed)
    return env.reset()


def quiet(model):
    model.set_logger(Logger(None, []))
    return model


@pytest.mark.parametrize("name", list(ENVS))
def test_sb3_checks_pass(name):
    check_env(gymnasium.make(f"netgames/{name}-v0").unwrapped)


def test_it_steps_like_sb3s_own_vector_env():
    ours = vec_env(ng.make("matrix_game", max_cycles=3), 2, "tit_for_tat")
    single = {"id": "netgames/matrix_game-v0", "opponents": "tit_for_tat", "max_cycles": 3}
    theirs = VecMonitor(DummyVecEnv([lambda: gymnasium.make(**single)] * 2))
    np.testing.assert_equal(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(2, size=(7, 2)):
        (*outcome, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(outcome, expected)
        for info, other in zip(infos, expected_infos, strict=True):
            assert info.get("TimeLimit.truncated", False) == other["TimeLimit.truncated"]
            np.testing.assert_equal(*(x.get("terminal_observation") for x in (info, other)))
            for key in "rl":
                assert info.get("episode", {}).get(key) == other.get("episode", {}).get(key)


def test_a_time_limit_is_not_learnt_as_the_end():
    """With a reward of 1 and a discount of 0.9 the value is 10; cut off at 5 steps it is 2.1."""
    env = vec_env(ng.make("matrix_game", game=np.ones((2, 2, 2)), memory=0, max_cycles=5), 4)
    model = PPO("MlpPolicy", env, 0.02, n_steps=10, batch_size=80, gamma=0.9, seed=0)
    quiet(model).learn(2400)
    assert model.policy.predict_values(torch.ones(1, 1)).item() == pytest.approx(10, abs=0.3)


def test_without_opponents_each_seat_of_each_copy_is_a_lane():
    env = vec_env(ng.make("matrix_game"), 3)
    env.reset()
    _, rewards, _, _ = env.step(np.array([0, 0, 1, 0, 1, 1]))
    assert rewards.tolist() == [1, -2, -1, 1, 2, -1]


def test_seats_need_not_be_neighbours():
    payoffs = np.random.default_rng(0).normal(size=(3, 2, 2, 2))
    env = vec_env(ng.make("matrix_game", game=payoffs), 1, {"player_1": "fixed:action=1"})
    env.reset()
    np.testing.assert_allclose(env.step(np.array([0, 1]))[1], payoffs[::2, 0, 1, 1], rtol=1e-6)


def test_copies_seeds_and_play_share_no_channel():
    channel = ng.make("interference_channel")
    env = vec_env(channel, 8, "uniform")
    first = seeded(env, 0)
    others = [env.reset(), seeded(env, 1), vec_env(channel, 8, "uniform").reset()]
    played = [channel.reset(seed=None if run else 0)[0]["link_0"] for run in range(8)]
    assert len(np.unique(np.concatenate([first, *others, played]), axis=0)) == 40
    np.testing.assert_array_equal(seeded(env, 0), first)


def test_its_arrays_are_the_callers():
    env = vec_env(ng.make("rate_allocation"), 4)
    env.reset()
    first, second = (env.step(np.ones(8, int)) for _ in range(2))
    assert not any(map(np.shares_memory, first[:3], second[:3], strict=True))
    assert len({id(info) for info in first[3] + second[3]}) == 16
    assert first[3][0]["throughput"] == first[3][4]["throughput"]


def test_evaluation_on_a_copy_leaves_the_opponent_as_it_was():
    pennies = ng.make("matrix_game", game="matching_pennies", max_cycles=8)
    env = vec_env(pennies, 4, "fictitious_play", opponent_mode="persist")
    model = quiet(PPO("MlpPolicy", env, n_steps=12, batch_size=48, n_epochs=1, seed=0)).learn(48)
    untouched = pickle.loads(pickle.dumps(env))
    evaluate_policy(model, env.frozen_copy(), 8, deterministic=False)
    for twin in (untouched, copy.deepcopy(env)):
        original = copy.deepcopy(env)
        for actions in np.random.default_rng(0).integers(2, size=(20, 4)):
            np.testing.assert_equal(twin.step(actions)[:3], original.step(actions)[:3])


def test_masks_reach_maskable_ppo():
    routing = ng.make("adhoc_routing")
    env = vec_env(routing, 2, "uniform", agents="router")
    env.reset()
    masks = get_action_masks(env)
    assert masks.shape == (env.num_envs, env.action_space.n)
    assert masks.any(axis=1).all()
    assert not masks.all()


def test_refusals():
    uneven = ng.make("matrix_game", game=np.zeros((2, 2, 3)))
    with pytest.raises(ng.InputError, match="player_0 and player_1 cannot share"):
        vec_env(uneven)
    with pytest.raises(ng.LimitError):
        vec_env(uneven, 10**12, "uniform")
    env = vec_env(uneven, 2, "uniform")
    with pytest.raises(ng.StateError, match="reset"):
        env.step(np.zeros(2, int))
    env.reset()
    with pytest.raises(ng.InputError, match="Invalid action 2 for player_0"):
        env.step(np.array([0, 2]))
    with pytest.raises(ng.InputError, match=r"shape \(2,\)"):
        env.step(np.array([0]))
