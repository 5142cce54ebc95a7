"""Train one PPO policy for both links with RLlib.

RLlib pins its own Gymnasium, so give it an environment of its own:
`pip install . 'ray[rllib]' torch`. It starts a local Ray instance, which asks cloud metadata
services where it is running.
"""

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env

import netgames as ng

ROUNDS, UPDATES = 10, 15

register_env(
    "channel", lambda _: ParallelPettingZooEnv(ng.make("interference_channel", max_cycles=ROUNDS))
)
algorithm = (
    PPOConfig()
    .environment("channel")
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"link"}, policy_mapping_fn=lambda *_, **__: "link")
    .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[32, 32]))
    .training(lr=0.005, gamma=0.5, train_batch_size=1000, minibatch_size=500, num_epochs=8)
    .reporting(metrics_num_episodes_for_smoothing=100)
    .debugging(seed=0)
    .build_algo()
)
for update in range(1, UPDATES + 1):
    welfare = algorithm.train()["env_runners"]["episode_return_mean"] / ROUNDS
    print(f"update {update}: {welfare:.2f} bit/s/Hz")
algorithm.stop()

uniform = ng.play(ng.make("interference_channel"), "uniform", rounds=ROUNDS, runs=2000, seed=0)
print(f"uniform: {uniform.mean_welfare.mean():.2f} bit/s/Hz")
