import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Box, Discrete

import netgames as ng
from netgames.envs.checker import ContractError


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({"player_0": 1}, "No action is given for player_1"),
        ({"player_0": 1, "player_1": 1, "player_2": 0}, "Unknown agent 'player_2'"),
        ({"player_0": 1, "player1": 1}, "Did you mean 'player_1'"),
        ({"player_0": 1, "player_1": 2}, "Invalid action 2 for player_1"),
        ({"player_0": 1, "player_1": -1}, "Invalid action -1 for player_1"),
        ({"player_0": 1, "player_1": 1.0}, "Invalid action 1.0 for player_1"),
        ({"player_0": 1, "player_1": np.array([1])}, "for player_1"),
        ([1, 1], "dict of actions"),
    ],
)
def test_a_bad_step_names_its_cause_and_changes_nothing(actions, cause):
    env = ng.make("matrix_game", memory=2)
    env.reset(seed=0)
    env.step({"player_0": np.int32(0), "player_1": np.array(0)})
    before = env.world.memory.save()
    with pytest.raises(ng.InputError, match=cause):
        env.step(actions)
    assert all(map(np.array_equal, before, env.world.memory.states, strict=True))
    assert env.cycles == 1


def test_a_bad_seed_leaves_the_episode_running():
    env = ng.make("matrix_game")
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, 0))
    with pytest.raises(ng.InputError, match="seed must be"):
        env.reset(seed=-1)
    assert env.cycles == 1


def test_aec_refuses_on_the_turn_itself():
    env = pettingzoo.make("aec", "netgames/matrix_game-v0", max_cycles=1)
    with pytest.raises(ng.StateError, match="No episode has begun"):
        env.step(0)
    env.reset(seed=0)
    with pytest.raises(ng.InputError, match="Invalid action 5 for player_0"):
        env.step(5)
    env.step(1)
    env.step(0)
    assert env.rewards == {"player_0": 2, "player_1": -2}
    with pytest.raises(ng.InputError, match="must pass None"):
        env.step(0)
    env.step(None)
    env.step(None)
    with pytest.raises(ng.StateError, match="episode is over"):
        env.step(None)


class Toy(pettingzoo.ParallelEnv):
    """A sound environment, unless it is given a fault."""

    possible_agents = ("a_0", "a_1")

    def __init__(self, fault=None):
        self.fault, self.agents = fault, []
        self.buffer, self.flags = (
            np.zeros(2, np.float32),
            dict.fromkeys(self.possible_agents, False),
        )
        self.spaces = {agent: Discrete(2) for agent in self.possible_agents}

    def observation_space(self, agent):
        return Box(0, 1, (2,), np.float32)

    def action_space(self, agent):
        return self.spaces[agent]

    def __getstate__(self):
        return vars(Toy(self.fault) if self.fault == "forgetful copy" else self)

    def observe(self):
        self.buffer[:] = self.rng.random(2) + (self.fault == "out of bounds")
        dtype = np.float64 if self.fault == "float64" else np.float32
        return {
            x: self.buffer.astype(dtype, copy=self.fault != "aliased") for x in self.possible_agents
        }

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(None if self.fault == "unseeded" else seed)
        self.agents, self.time = list(self.possible_agents), 0
        return self.observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        if not self.agents and not (self.fault == "endless" and hasattr(self, "rng")):
            raise RuntimeError("outside an episode")
        if self.fault == "half-applied":
            self.rng.random()
        named = (
            actions.keys() >= {*self.possible_agents}
            if self.fault == "extra"
            else actions.keys() == {*self.possible_agents}
        )
        valid = named and (self.fault == "unchecked" or all(x in (0, 1) for x in actions.values()))
        assert valid or self.fault != "asserts"
        if not valid:
            raise ValueError("bad actions")
        self.time += 1
        self.agents = self.agents if self.time < 4 else []

        def each(value):
            return dict.fromkeys(self.possible_agents, value)

        ended = np.bool_(not self.agents) if self.fault == "numpy flag" else not self.agents
        never = self.flags if self.fault == "same dict" else each(False)
        reward = np.nan if self.fault == "nan" else 1.0
        return (
            self.observe(),
            each(reward),
            never,
            each(ended),
            {x: {} for x in self.possible_agents},
        )


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("aliased", "share memory"),
        ("out of bounds", "is not in Box"),
        ("float64", "has dtype float64"),
        ("nan", "reward of a_0 is nan"),
        ("numpy flag", "no bool"),
        ("same dict", "returned twice"),
        ("unseeded", "Two resets with one seed differ"),
        ("forgetful copy", "does not continue"),
        ("half-applied", "refused step changed the state"),
        ("extra", "accepts an extra action"),
        ("unchecked", "accepts the invalid action"),
        ("asserts", "python -O"),
        ("endless", "accepts a step after the end"),
    ],
)
def test_the_checker_fails_a_broken_env(fault, complaint):
    ng.check_env(Toy)
    with pytest.raises(ContractError, match=complaint):
        ng.check_env(lambda: Toy(fault))
