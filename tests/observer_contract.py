"""The contract of learners that act on their observations, which they get only through `act`."""

import numpy as np
from learner_contract import ROUNDS, LearnerContract
from support import make_agents, run_loop


class ObserverContract(LearnerContract):
    def test_frozen_agents_learn_nothing(self, arena):
        env, lineup = arena
        agents = make_agents(env, lineup)

        def strategies_along_one_episode():
            moves = make_agents(env, "uniform")
            seen, _ = env.reset(seed=1)
            strategies = []
            while env.agents:
                for agent in agents:
                    agent.act(seen[agent.name])
                    strategies.append(np.ravel(agent.strategy))
                seen, rewards, *_ = env.step({x.name: x.act() for x in moves})
                for agent in agents:
                    agent.observe(rewards[agent.name], seen[agent.name])
            return np.concatenate(strategies)

        run_loop(env, agents, ROUNDS, seed=0)
        for agent in agents:
            agent.freeze()
        before = strategies_along_one_episode()
        run_loop(env, agents, ROUNDS, seed=2)
        np.testing.assert_array_equal(strategies_along_one_episode(), before)
