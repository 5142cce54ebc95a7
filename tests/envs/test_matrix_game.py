import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import given
from hypothesis import strategies as st
from support import random_game

import netgames as ng


class TestOptions(EnvContract):
    @pytest.fixture(
        params=[
            {"game": random_game((2, 3, 4)), "memory": 3, "noise": 0.5},
            {"game": random_game((3,)), "memory": 0},
        ]
    )
    def case(self, request):
        return "matrix_game", request.param


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(1, 3), st.integers(0, 99))
def test_rewards_and_observations_against_plain_lookups(shape, memory, seed):
    game, rng = random_game(shape, seed), np.random.default_rng(seed)
    env = ng.make("matrix_game", game=game, memory=memory)
    env.reset(seed=0)
    history = [[np.zeros(count) for count in shape]] * memory
    for _ in range(5):
        joint = rng.integers(shape)
        observations, rewards, *_ = env.step(dict(zip(env.agents, joint, strict=True)))
        history.insert(
            0, [np.eye(count)[action] for count, action in zip(shape, joint, strict=True)]
        )
        assert list(rewards.values()) == game.payoffs[:, *joint].tolist()
        for seat, observation in enumerate(observations.values()):
            expected = [part for past in history[:memory] for part in past[seat:] + past[:seat]]
            np.testing.assert_array_equal(observation, np.concatenate(expected))
    np.testing.assert_array_equal(env.world.payoff_tables()[..., 0], game.payoffs)


def test_noise():
    result = ng.play(ng.make("matrix_game", noise=2), "fixed", rounds=1, runs=40_000, seed=0)
    np.testing.assert_allclose(result.last_reward.mean(axis=0), 1, atol=0.04)
    np.testing.assert_allclose(np.cov(result.last_reward.T), 4 * np.eye(2), atol=0.1)


def test_labels_are_rendered_as_text():
    game = ng.Game(np.zeros((2, 1, 1)), title="$\\nope$", action_names=[["$\\up$"], ["$\\left$"]])
    env = ng.make("matrix_game", game=game, render_mode="ansi")
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, 0))
    assert "player_1 plays $\\left$" in env.render()
    assert env.render("rgb_array").std() > 0
