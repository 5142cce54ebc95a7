import copy

import numpy as np
import pettingzoo
import pytest
from support import make_agents, run_loop

import netgames as ng


def test_an_aec_loop_is_play_too():
    env = pettingzoo.make("aec", "netgames/interference_channel-v0", max_cycles=15)
    agents = {agent.name: agent for agent in make_agents(env, "regret_matching", seed=2)}
    totals = dict.fromkeys(agents, 0.0)
    env.reset(seed=2)
    for name in env.agent_iter():
        observation, reward, terminated, truncated, info = env.last()
        if env.unwrapped.cycles:
            agents[name].observe(reward, observation, terminated, truncated, info)
        totals[name] += reward
        env.step(None if truncated else agents[name].act(observation, info))
    expected = ng.play(env, "regret_matching", rounds=15, seed=2).mean_reward[0] * 15
    np.testing.assert_allclose(list(totals.values()), expected)


def test_it_learns_from_the_reward_that_it_is_given():
    env = ng.make("matrix_game")
    agent = ng.make_agent("reward_inaction:rate=1", env, "player_0", seed=0)
    env.reset(seed=0)
    agent.act()
    env.step({"player_0": 0, "player_1": 1})
    agent.observe(2.0)
    assert agent.strategy.tolist() == [1, 0]


def test_fictitious_play_carries_its_beliefs_to_a_new_channel():
    env = ng.make("interference_channel", bands=4)
    agents = make_agents(env, ["fictitious_play:prior=0", "fixed:action=2"])
    run_loop(env, agents, 5, seed=0)
    for seed in range(1, 9):
        env.reset(seed=seed)
        assert agents[0].strategy.argmax() == env.world.payoff_tables()[0, :, 2, 0].argmax()


def test_a_copy_is_independent_and_can_move():
    env = ng.make("matrix_game", game="chicken")
    agents = make_agents(env, "juste")
    run_loop(env, agents, 10, seed=0)
    learned = agents[0].strategy
    twin, moved = agents[0].copy(), agents[0].copy(ng.make("matrix_game", game="chicken"))
    run_loop(env, agents, 10)
    moved.env.reset()
    assert (
        twin.strategy.tolist()
        == moved.strategy.tolist()
        == learned.tolist()
        != agents[0].strategy.tolist()
    )
    with pytest.raises(ng.InputError, match="spaces differ"):
        twin.copy(ng.make("matrix_game", game="shapley"))


def test_calls_out_of_order_are_refused_and_change_nothing():
    env = ng.make("matrix_game")
    agent, moves = ng.make_agent("regret_matching", env, "player_0"), {"player_0": 0, "player_1": 0}
    with pytest.raises(ng.StateError, match="outside an episode"):
        agent.act()
    env.reset(seed=0)
    agent.act()
    with pytest.raises(ng.StateError, match="no step to observe"):
        agent.observe(0.0)
    env.step(moves)
    with pytest.raises(ng.StateError, match="missed a step"):
        agent.act()
    with pytest.raises(ng.InputError, match="finite number, not nan"):
        agent.observe(np.nan)
    agent.observe(1.0)
    with pytest.raises(ng.StateError, match="no step to observe"):
        agent.observe(1.0)
    assert agent.strategy.tolist() == [0, 1]


def test_looking_at_an_agent_changes_no_other():
    def final_strategy(look):
        env = ng.make("matrix_game", game="matching_pennies", max_cycles=50)
        agents = make_agents(env, "gradient_ascent:start=(0.7,0.3),step=0.1")
        env.reset(seed=0)
        while env.agents:
            rewards = env.step({x.name: x.act() for x in agents})[1]
            for agent in agents:
                agent.observe(rewards[agent.name])
                look(agent)
        return agents[0].strategy.tolist()

    assert (
        final_strategy(id) == final_strategy(lambda x: x.strategy) == final_strategy(ng.Agent.copy)
    )


def test_an_agent_copied_without_its_env_says_so():
    env = ng.make("interference_channel")
    env.reset(seed=0)
    twin = copy.deepcopy(ng.make_agent("fictitious_play", env, "link_0").freeze())
    env.step({"link_0": twin.act(), "link_1": 0})
    with pytest.raises(ng.StateError, match=r"agent.copy\(env\)"):
        twin.act()
    assert twin.copy(env).act() in (0, 1)
