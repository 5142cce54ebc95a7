"""Train one PPO policy for both links through SuperSuit, as on any PettingZoo environment.

Needs `pip install supersuit`. `netgames.baselines.vec_env` does this job faster, takes seeds, and
tells PPO about time limits, which SuperSuit does not.
"""

import supersuit
from stable_baselines3 import PPO

import netgames as ng

env = ng.make("interference_channel", max_cycles=40)
copies = supersuit.concat_vec_envs_v1(
    supersuit.pettingzoo_env_to_vec_env_v1(env), 32, base_class="stable_baselines3"
)
model = PPO("MlpPolicy", copies, learning_rate=3e-3, n_steps=40, batch_size=512, gamma=0.5)
model.learn(100_000)

for learner in ("uniform", ng.baselines.as_policy(model)):
    welfare = ng.play(env, learner, rounds=40, runs=2000, seed=0).mean_welfare.mean()
    print(f"{learner}: {welfare:.2f} bit/s/Hz")
