"""Print the seconds that JaxMARL's simple_spread takes for a step of one of many environments.

JaxMARL pins its own JAX, so `adhoc.py` runs this file with another interpreter.
"""

import sys
import timeit

import jax
import jaxmarl

AGENTS, RUNS, ROUNDS = map(int, sys.argv[1:])
env = jaxmarl.make("MPE_simple_spread_v3", num_agents=AGENTS, num_landmarks=AGENTS)


def episode(key):
    def step(carried, key):
        actions = dict(zip(env.agents, jax.random.randint(key, (AGENTS,), 0, 5), strict=True))
        # step_env spares the peer the reset that its step computes every time.
        observations, state, rewards, _, _ = env.step_env(key, carried[1], actions)
        return (observations, state), rewards[env.agents[0]]

    return jax.lax.scan(step, env.reset(key), jax.random.split(key, ROUNDS))


batch, keys = jax.jit(jax.vmap(episode)), jax.random.split(jax.random.key(0), RUNS)
times = timeit.repeat(lambda: jax.block_until_ready(batch(keys)), number=1, repeat=4)
print(min(times[1:]) / (RUNS * ROUNDS))
