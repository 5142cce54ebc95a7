"""Native PPO against stable-baselines3's, and a stack against its members alone."""

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger

import netgames as ng
from netgames.baselines import Ippo, Ppo, train, train_seeds, vec_env
from netgames.baselines.plan import plan_training
from netgames.baselines.stacked_ppo import StackedPpo, generalised_advantages
from netgames.baselines.trainee import Post


def weights(policy):
    return np.concatenate([x.ravel() for layer in policy.network.layers for x in layer])


def trainee_for(env, lineup):
    plan = plan_training(env.rules, lineup, env.max_cycles, "forget")
    arena, trainer = plan.arena(0), plan.courses[0].trainer
    arena.reset(0)
    return StackedPpo(trainer, [Post(arena, arena.sides[0], trainer, 0)])


def play_round(post):
    post.record(is_over := post.arena.step())
    if is_over:
        post.arena.reset()


@given(seed=st.integers(0, 999), gamma=st.floats(0, 0.99), gae_lambda=st.floats(0, 1))
def test_advantages_are_those_of_sb3(seed, gamma, gae_lambda):
    generator = torch.Generator().manual_seed(seed)
    rewards, values, last = torch.randn(3, 8, 1, 2, generator=generator)
    ends = torch.rand(7, generator=generator) < 0.3
    buffer = RolloutBuffer(7, Box(0, 1), Discrete(2), "cpu", gae_lambda, gamma, n_envs=2)
    for step in range(7):
        reward = rewards[step, 0] + gamma * last[step, 0] * ends[step]
        starts = np.full(2, bool(step and ends[step - 1]))
        buffer.add(np.zeros((2, 1)), np.zeros(2), reward.numpy(), starts, values[step], last[0, 0])
    buffer.compute_returns_and_advantage(values[7], np.full(2, bool(ends[6])))
    last_values = {step: last[step] for step in range(7) if ends[step]}
    ours = generalised_advantages(rewards[:7], list(values), last_values, gamma, gae_lambda)
    np.testing.assert_allclose(ours.reshape(7, 2), buffer.advantages, atol=1e-5)


@pytest.mark.parametrize("continuous", [False, True])
def test_an_update_is_that_of_sb3(continuous):
    """From the same weights and the same rollout, both reach the same weights."""
    env = ng.make("interference_channel", continuous=continuous, max_cycles=5)
    settings = {"lanes": 8, "rollout": 64, "batch_size": 64, "epochs": 6, "entropy": 0.05}
    settings |= {"hidden": (8, 5), "anneal": False, "learning_rate": 0.02}
    ours = trainee_for(env, Ippo(**settings))
    ours._piece = 24  # so that the minibatch is split too
    theirs = Ppo(**settings).tuned(env.rules).build(vec_env(env, 4))
    theirs.set_logger(Logger(None, []))
    policy, networks = theirs.policy, ours.networks
    body = policy.mlp_extractor
    linears = [*body.policy_net[::2], policy.action_net, *body.value_net[::2], policy.value_net]
    pairs = [
        (own, other)
        for layer, linear in zip(networks.actor + networks.critic, linears, strict=True)
        for own, other in zip(layer, (linear.weight, linear.bias), strict=True)
    ]
    pairs += [(networks.log_deviation, policy.log_std)] if continuous else []
    for own, other in pairs:
        other.data.copy_(own.detach().reshape(other.shape))

    rollouts, minibatches = [], ours._minibatches
    ours._minibatches = lambda experience: rollouts.append(experience) or minibatches(experience)
    while ours.advance() and not rollouts:
        play_round(ours.posts[0])
    buffer, rollout = theirs.rollout_buffer, rollouts[0]
    for name, values in {
        "observations": rollout.views,
        "actions": rollout.actions,
        "log_probs": rollout.log_probabilities,
        "advantages": rollout.advantages,
        "returns": rollout.returns,
    }.items():
        getattr(buffer, name).flat = values.numpy().ravel()
    buffer.full = True
    theirs.train()
    assert theirs.logger.name_to_value["train/clip_fraction"] > 0
    for own, other in pairs:
        np.testing.assert_allclose(own.detach().reshape(other.shape), other.detach(), atol=2e-4)


def test_a_time_limit_is_not_learnt_as_the_end():
    env = ng.make("matrix_game", game=[[[1, 1], [1, 1]], [[0, 0], [0, 0]]], memory=0, max_cycles=5)
    trainee = trainee_for(env, ["ippo:lanes=8,rollout=80,steps=6000,learning_rate=0.03", "uniform"])
    (post,) = trainee.posts
    while trainee.advance():
        play_round(post)
        post.rewards += 1  # a constant reward is scaled to 0
    assert trainee.networks.values(torch.ones(1, 1, 1)).item() == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("learner", ["ippo:shared=False", "mappo:shared=True"])
def test_a_seed_learns_in_a_stack_what_it_does_alone(learner):
    env = ng.make("interference_channel", max_cycles=5)
    lineup = f"{learner},steps=1024,lanes=32,rollout=256,batch_size=128"
    stacked = train_seeds(env, lineup, [4, 0, 9])
    for together, alone in zip(stacked[2], train(env, lineup, seed=9), strict=True):
        np.testing.assert_allclose(weights(together), weights(alone), atol=1e-3)
    assert np.abs(weights(stacked[0][0]) - weights(stacked[1][0])).max() > 0.1
    assert (stacked[0][0] is stacked[0][1]) == ("True" in learner)


def test_masked_actions_are_never_tried():
    env = ng.make("adhoc_routing", max_cycles=20)
    lineup = {role.name: "uniform" for role in env.rules.roles}
    trainee = trainee_for(env, lineup | {"router": "ippo:steps=2000,lanes=50,rollout=500"})
    (post,) = trainee.posts
    while trainee.advance():
        masks = post.side.masks()
        post.side.reveal()
        actions = post.arena.world.actions[list(post.side.seats)]
        assert masks[np.arange(len(masks)), actions.ravel()].all()
        assert not masks.all()
        play_round(post)
    assert np.isfinite(weights(trainee.policy(0))).all()


def test_only_the_centralised_critic_sees_the_state():
    env = ng.make("interference_channel")
    observed, hidden = env.observation_space("link_0").shape[0], env.state_space.shape[0]
    for learner, features in [("ippo", observed), ("mappo", observed + hidden)]:
        networks = trainee_for(env, f"{learner}:lanes=4").networks
        assert networks.actor[0][0].shape[-1] == observed
        assert networks.critic[0][0].shape[-1] == features
