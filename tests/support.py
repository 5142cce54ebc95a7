"""Helpers that several test modules share."""

import numpy as np

import netgames as ng


def run_loop(env, agents, rounds, seed=None):
    """A user's own PettingZoo loop. Returns actions and rewards, as lists by round and seat."""
    env.max_cycles = rounds
    observations, infos = env.reset(seed=seed)
    return continue_loop(env, agents, observations, infos)


def continue_loop(env, agents, observations, infos):
    played, earned = [], []
    while env.agents:
        actions = {x.name: x.act(observations[x.name], infos[x.name]) for x in agents}
        observations, rewards, terminated, truncated, infos = env.step(actions)
        for agent in agents:
            name = agent.name
            agent.observe(
                rewards[name], observations[name], terminated[name], truncated[name], infos[name]
            )
        played.append([np.asarray(action).tolist() for action in actions.values()])
        earned.append(list(rewards.values()))
    return played, earned


def make_agents(env, learners, seed=0):
    names = env.possible_agents
    learners = learners if isinstance(learners, list) else [learners] * len(names)
    return [ng.make_agent(x, env, name, seed=seed) for x, name in zip(learners, names, strict=True)]


def strategies_after(learner, game, joint_actions):
    """The first seat's strategy at the start and after each forced joint action: an exact trace."""
    env = ng.make("matrix_game", game=game, max_cycles=len(joint_actions) + 1)
    agent = ng.make_agent(learner, env, "player_0", seed=0)
    observations, _ = env.reset(seed=0)
    strategies = [agent.strategy]
    for joint in joint_actions:
        agent.act(observations["player_0"])
        observations, rewards, *_ = env.step(dict(zip(env.agents, joint, strict=True)))
        agent.observe(rewards["player_0"], observations["player_0"])
        strategies.append(agent.strategy)
    return np.array(strategies)


def random_game(shape, seed=0):
    return ng.Game(np.random.default_rng(seed).normal(size=(len(shape), *shape)))
