"""A frozen policy does what its torch network did, and is a learner like any other."""

import copy
import pickle

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from hypothesis import given
from hypothesis import strategies as st
from learner_contract import LearnerContract
from sb3_contrib import MaskablePPO, RecurrentPPO
from scipy import stats
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.logger import Logger
from torch import nn

import netgames as ng
from netgames.baselines import Policy, as_policy, vec_env
from netgames.baselines.scaling import Scaling, moments_of

BANDS = ng.make("interference_channel", bands=3, fading="correlated")
POWERS = ng.make("interference_channel", continuous=True)


def random_model(algorithm, env, hidden=(9, 6), **policy):
    kind = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    small = {"buffer_size": 10} if algorithm in (DQN, SAC, TD3) else {}
    policy["net_arch"] = list(hidden)
    model = algorithm(kind, vec_env(env, 1), policy_kwargs=policy, seed=0, **small)
    for parameter in model.policy.parameters():
        nn.init.normal_(parameter, std=0.5)
    return model


def watch(policy, env, rounds=8):
    """The first seat's observations, and its strategies on seeing them."""
    agent = ng.make_agent(policy, env, "link_0", seed=0)
    observations, _ = env.reset(seed=0)
    seen, strategies = [], []
    for _ in range(rounds):
        seen.append(observations["link_0"])
        action = agent.act(seen[-1])
        strategies.append(agent.strategy)
        observations, rewards, *_ = env.step(dict.fromkeys(env.agents, action))
        agent.observe(rewards["link_0"], observations["link_0"])
    return torch.tensor(np.array(seen)), np.array(strategies)


@given(
    hidden=st.lists(st.integers(1, 11), max_size=3),
    algorithm=st.sampled_from([PPO, A2C, MaskablePPO]),
    activation=st.sampled_from([nn.Tanh, nn.ReLU, nn.ELU]),
)
def test_probabilities_are_those_of_sb3(hidden, algorithm, activation):
    model = random_model(algorithm, BANDS, hidden, activation_fn=activation)
    policy = as_policy(model)
    assert isinstance(policy, Policy) == (activation is not nn.ELU)
    seen, strategies = watch(policy, BANDS)
    expected = model.policy.get_distribution(seen).distribution.probs.detach()
    np.testing.assert_allclose(strategies, expected, atol=1e-5)


@pytest.mark.parametrize("activation", [nn.ReLU, nn.ELU])
def test_dqn_is_greedy(activation):
    model = random_model(DQN, BANDS, activation_fn=activation)
    seen, strategies = watch(as_policy(model), BANDS, 30)
    np.testing.assert_array_equal(strategies, np.eye(3)[model.q_net(seen).argmax(dim=1)])


@pytest.mark.parametrize("activation", [nn.Tanh, nn.ELU])
def test_gaussians_are_those_of_sb3(activation):
    model = random_model(PPO, POWERS, activation_fn=activation)
    seen, strategies = watch(as_policy(model), POWERS)
    normal = model.policy.get_distribution(seen).distribution
    expected = torch.stack([normal.mean, normal.stddev], dim=1).detach()
    np.testing.assert_allclose(strategies, expected, atol=1e-5)


@pytest.mark.parametrize("is_scaled", [False, True])
def test_the_lstm_is_that_of_sb3_contrib(is_scaled):
    model = random_model(RecurrentPPO, BANDS, lstm_hidden_size=5)
    policy = as_policy(model)
    scaling = Scaling.of(moments_of(np.random.default_rng(0).random((3, 10), np.float32)))
    if is_scaled:
        policy = policy.replace(network=scaling.folded_into(policy.network, 10))
    seen, strategies = watch(policy, BANDS)
    if is_scaled:
        scaling.apply(seen.numpy())
    memory = (torch.zeros(1, 1, 5),) * 2
    expected, _ = model.policy.get_distribution(seen, memory, torch.zeros(len(seen)))
    np.testing.assert_allclose(strategies, expected.distribution.probs.detach(), atol=1e-4)


def test_sac_draws_from_its_squashed_gaussian_independently_in_each_seat():
    env = ng.make("interference_channel", continuous=True, fading="none")
    model = random_model(SAC, env)
    result = ng.play(env, as_policy(model), rounds=1, runs=4000, seed=0, trace=True)
    first, second = (x[:, 0] for x in result.trace.actions)
    expected, _ = model.predict(np.tile(env.reset()[0]["link_0"], (4000, 1)))
    assert stats.ks_2samp(first, expected).pvalue.min() > 0.001
    assert abs(stats.spearmanr(first[:, 0], second[:, 0]).statistic) < 0.06


def test_td3_plays_its_action():
    model = random_model(TD3, POWERS)
    seen, strategies = watch(as_policy(model), POWERS)
    np.testing.assert_allclose(strategies[:, 0], model.predict(seen.numpy())[0], atol=1e-6)
    assert not strategies[:, 1].any()


def test_a_torch_module_takes_a_seat_as_a_copy():
    module = nn.Linear(10, 3)
    policy, before = as_policy(module), pickle.loads(pickle.dumps(module))
    nn.init.zeros_(module.weight)
    seen, strategies = watch(policy, BANDS)
    np.testing.assert_allclose(strategies, before(seen).softmax(dim=1).detach(), atol=1e-6)
    assert module.weight.requires_grad
    with pytest.raises(ng.InputError, match="fails on its observations"):
        ng.play(POWERS, policy)
    with pytest.raises(ng.InputError, match="does not fit"):
        ng.play(BANDS, as_policy(nn.Linear(10, 4)))


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_a_trained_model_of_another_architecture_can_be_frozen(algorithm):
    options = {"n_steps": 4, "batch_size": 8, "policy_kwargs": {"activation_fn": nn.ELU}}
    model = algorithm("MlpPolicy", vec_env(BANDS, 1), **options)
    model.set_logger(Logger(None, []))
    policy = pickle.loads(pickle.dumps(as_policy(model.learn(8))))
    assert policy.trained_steps == 8
    assert ng.play(BANDS, policy, runs=4).mean_reward.min() > 0


def test_other_spaces_are_refused():
    policy = as_policy(random_model(PPO, ng.make("interference_channel")))
    with pytest.raises(ng.InputError, match=r"trained on observations in .*\(7,\).*\(10,\)"):
        ng.play(BANDS, policy)
    with pytest.raises(ng.InputError, match=r"trained on actions in Discrete\(2\)"):
        ng.play(POWERS, policy)
    with pytest.raises(ng.InputError, match="do not fit"):
        policy.replace(observation_space=Box(0, 1, (8,)))


class TestFrozenPolicies(LearnerContract):
    @pytest.fixture(params=[(PPO, BANDS), (PPO, POWERS), (RecurrentPPO, BANDS), (SAC, POWERS)])
    def arena(self, request):
        algorithm, env = request.param
        memory = {"lstm_hidden_size": 5} if algorithm is RecurrentPPO else {}
        # A copy, since the contract changes the length of its episodes.
        return copy.deepcopy(env), [as_policy(random_model(algorithm, env, **memory))] * 2
