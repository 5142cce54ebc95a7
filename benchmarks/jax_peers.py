"""Regret matching as a JAX user would write it: jit, vmap and scan, in JAX's default float32."""

from functools import partial

import jax
import jax.numpy as jnp

ROCK_PAPER_SCISSORS = jnp.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def _regret_matching(deviation_payoffs, actions, rounds, key):
    """One run of two players. Returns their mean rewards and action counts."""

    def play_round(state, key):
        regrets, rewards, counts = state
        positive = jnp.maximum(regrets, 0)
        total = positive.sum(axis=1, keepdims=True)
        strategies = jnp.where(total > 0, positive / total, 1 / actions)
        draws = jax.random.uniform(key, (2, 1))
        played = (jnp.cumsum(strategies, axis=1)[:, :-1] <= draws).sum(axis=1)
        chosen = jax.nn.one_hot(played, actions)
        payoffs = deviation_payoffs(played, chosen)
        earned = (payoffs * chosen).sum(axis=1)
        return (regrets + payoffs - earned[:, None], rewards + earned, counts + chosen), None

    start = jnp.zeros((2, actions)), jnp.zeros(2), jnp.zeros((2, actions))
    (_, rewards, counts), _ = jax.lax.scan(play_round, start, jax.random.split(key, rounds))
    return rewards / rounds, counts


@partial(jax.jit, static_argnums=(0, 1))
def rock_paper_scissors(runs, rounds, seed):
    def payoffs(played, _):
        return ROCK_PAPER_SCISSORS.T[played[::-1]]

    keys = jax.random.split(jax.random.key(seed), runs)
    return jax.vmap(partial(_regret_matching, payoffs, 3, rounds))(keys)


@partial(jax.jit, static_argnums=(0, 1, 2))
def interference_channel(runs, rounds, bands, seed):
    def run(key):
        channel_key, key = jax.random.split(key)
        direct, cross = 10 * jax.random.exponential(channel_key, (2, 2, bands))

        def payoffs(_, chosen):
            return jnp.log2(1 + direct / (1 + cross * chosen[::-1])) / bands

        return _regret_matching(payoffs, bands, rounds, key)

    return jax.vmap(run)(jax.random.split(jax.random.key(seed), runs))
