"""PPO and DQN learn at the same time, and then each meets classical learners."""

import netgames as ng

env = ng.make("matrix_game", game="chicken")
ppo, dqn = ng.baselines.train(env, ["ppo:steps=50000", "dqn:steps=50000"], seed=0)

for lineup in ([ppo, dqn], [ppo, "regret_matching"], ["regret_matching", dqn]):
    first, second = ng.play(env, lineup, runs=200, seed=0).mean_reward.mean(axis=0)
    print(f"{lineup[0]} earns {first:.2f} against {lineup[1]}, which earns {second:.2f}")
