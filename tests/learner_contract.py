"""What every learner must do. A subclass supplies the fixture `arena`: (env, lineup by seat)."""

import copy
import pickle

import numpy as np
from support import continue_loop, make_agents, run_loop

import netgames as ng

ROUNDS = 24


class LearnerContract:
    def test_strategies_are_distributions(self, arena):
        trace = ng.play(*arena, rounds=ROUNDS, runs=40, seed=0, trace=True).trace
        assert np.isfinite(trace.rewards).all()
        for strategies in filter(np.size, trace.strategies):
            assert strategies.min() >= 0
            np.testing.assert_allclose(strategies.sum(axis=-1), 1, atol=1e-9)

    def test_recorded_strategies_are_those_that_were_played(self, arena):
        env, lineup = arena
        result = ng.play(env, lineup, rounds=1, seed=0, trace=True)
        env.reset(seed=0)
        for seat, agent in enumerate(make_agents(env, lineup)):
            if result.strategies[seat].size:
                np.testing.assert_array_equal(result.strategies[seat][0], agent.strategy)
                np.testing.assert_array_equal(result.trace.strategies[seat][0, 0], agent.strategy)

    def test_agents_repeat_play_and_reset_to_new(self, arena):
        env, lineup = arena
        trace = ng.play(env, lineup, rounds=ROUNDS, runs=37, seed=3, threads=1, trace=True).trace
        agents = make_agents(env, lineup, seed=3)
        for run in range(2):
            played, earned = run_loop(env, agents, ROUNDS, seed=None if run else 3)
            assert list(map(list, zip(*played, strict=True))) == [
                x[run].tolist() for x in trace.actions
            ]
            assert earned == trace.rewards[run].tolist()
            for agent in agents:
                agent.reset()
        for agent in agents:
            agent.reset(seed=3)
        assert run_loop(env, agents, ROUNDS, seed=3)[1] == trace.rewards[0].tolist()

    def test_copies_continue_identically(self, arena):
        env, lineup = arena
        agents = make_agents(env, lineup)
        env.max_cycles = ROUNDS
        observations, infos = env.reset(seed=0)
        for _ in range(9):
            actions = {x.name: x.act(observations[x.name]) for x in agents}
            observations, rewards, _, _, infos = env.step(actions)
            for agent in agents:
                agent.observe(rewards[agent.name], observations[agent.name])
        copies = copy.deepcopy((env, agents)), pickle.loads(pickle.dumps((env, agents)))
        expected = continue_loop(env, agents, observations, infos)
        for twin in copies:
            assert continue_loop(*twin, observations, infos) == expected

    def test_frozen_agents_learn_nothing(self, arena):
        env, lineup = arena
        agents = make_agents(env, lineup)
        run_loop(env, agents, ROUNDS, seed=0)
        env.reset(seed=1)
        before = [agent.freeze().strategy for agent in agents]
        run_loop(env, agents, ROUNDS, seed=2)
        env.reset(seed=1)
        for agent, strategy in zip(agents, before, strict=True):
            np.testing.assert_allclose(agent.strategy, strategy, atol=1e-12)
