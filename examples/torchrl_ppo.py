"""Train one PPO policy for both links with TorchRL. Needs `pip install torchrl`."""

import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import ExplorationType, PettingZooWrapper
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import netgames as ng

ROUNDS, UPDATES, STEPS_PER_UPDATE = 10, 25, 500

torch.manual_seed(0)
channel = ng.make("interference_channel", max_cycles=ROUNDS)
env = PettingZooWrapper(channel, categorical_actions=True, seed=0)  # it groups agents as "link"
seen = ("link", "observation")
features, actions = env.observation_spec[seen].shape[-1], channel.action_space("link_0").n

network = MLP(features, int(actions), num_cells=[32, 32], activation_class=nn.Tanh)
actor = ProbabilisticActor(
    TensorDictModule(network, [seen], [("link", "logits")]),
    in_keys={"logits": ("link", "logits")},
    out_keys=[env.action_key],
    distribution_class=torch.distributions.Categorical,
    default_interaction_type=ExplorationType.RANDOM,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(features, 1, num_cells=[32, 32]), [seen], [("link", "value")])
loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
loss.set_keys(
    action=env.action_key,
    reward=env.reward_key,
    value=("link", "value"),
    done=("link", "done"),
    terminated=("link", "terminated"),
)
loss.make_value_estimator(gamma=0.5, lmbda=0.5)
optimiser = torch.optim.Adam(loss.parameters(), lr=0.005)

for _ in range(UPDATES):
    with torch.no_grad():
        rollout = env.rollout(STEPS_PER_UPDATE, actor, break_when_any_done=False)
        loss.value_estimator(
            rollout,
            params=loss.critic_network_params,
            target_params=loss.target_critic_network_params,
        )
    for _ in range(10):
        terms = loss(rollout)
        optimiser.zero_grad()
        (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
        optimiser.step()

for learner in ("uniform", ng.baselines.as_policy(network)):
    welfare = ng.play(channel, learner, rounds=40, runs=2000, seed=0).mean_welfare.mean()
    print(f"{learner}: {welfare:.2f} bit/s/Hz")
