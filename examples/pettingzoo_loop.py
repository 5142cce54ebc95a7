"""Your own PettingZoo loop: a bandit learns to bid beside a receiver that knows its channel."""

import netgames as ng

env = ng.make("rate_allocation", p_high=(0.95, 0.5), max_cycles=20_000)
agents = {
    "receiver_0": ng.make_agent("ucb1", env, "receiver_0", seed=0),
    "receiver_1": ng.make_agent("dominant_strategy", env, "receiver_1", seed=0),
}
observations, infos = env.reset(seed=0)
high_bids = 0
while env.agents:
    actions = {name: agent.act(observations[name], infos[name]) for name, agent in agents.items()}
    observations, rewards, terminated, truncated, infos = env.step(actions)
    for name, agent in agents.items():
        agent.observe(rewards[name], observations[name], terminated[name], truncated[name])
    high_bids += actions["receiver_0"]
print(f"UCB1 made its dominant, high bid in {high_bids / env.max_cycles:.0%} of the rounds.")
