"""The stage-game environments and `play`, against JAX, QuantEcon, OpenSpiel and PettingZoo."""

import jax
import jax_peers
import numpy as np
import open_spiel_peers
import pettingzoo
from harness import Race, best_times, show_races
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from quantecon.game_theory import FictitiousPlay, NormalFormGame

import netgames as ng

RUNS, ROUNDS, STEPS, EPISODE = 16_384, 1_000, 5_000, open_spiel_peers.EPISODE


def race(path, peer, unit, work, ours, theirs, target):
    return Race(path, peer, unit, *(x / work for x in best_times(ours, theirs)), target)


def against_jax(path, env, peer, target):
    def ours():
        return ng.play(env, "regret_matching", rounds=ROUNDS, runs=RUNS, seed=0).mean_reward

    def theirs():
        return np.asarray(jax.block_until_ready(peer())[0])

    # Both must be doing the same job.
    np.testing.assert_allclose(ours().mean(axis=0), theirs().mean(axis=0), atol=0.03)
    return race(path, "JAX", "round", RUNS * ROUNDS, ours, theirs, target)


def fictitious_play(name, game, rounds):
    env = ng.make("matrix_game", game=game)
    peer = FictitiousPlay(NormalFormGame(np.moveaxis(ng.load_game(game).payoffs, 0, -1)))
    return race(
        f"`play`, one run of fictitious play, {name}, {rounds:,} rounds",
        "QuantEcon",
        "round",
        rounds,
        lambda: ng.play(env, "fictitious_play", rounds=rounds, seed=0),
        lambda: peer.play(num_reps=rounds),
        5,
    )


def stepping(env):
    actions = dict.fromkeys(env.possible_agents, 1)

    def run():
        for _ in range(STEPS // EPISODE):
            env.reset()
            while env.agents:
                env.step(actions)

    return run


def agent_loop(env):
    agents = [ng.make_agent("q_learning", env, name, seed=0) for name in env.possible_agents]

    def run():
        for _ in range(STEPS // EPISODE):
            observations, _ = env.reset()
            while env.agents:
                actions = {x.name: x.act(observations[x.name]) for x in agents}
                observations, rewards, _, _, _ = env.step(actions)
                for agent in agents:
                    agent.observe(rewards[agent.name], observations[agent.name])

    return run


def on_channel(links):
    env = ng.make("interference_channel", links=links, bands=16)
    return lambda: ng.play(env, "regret_matching", rounds=200, runs=128, seed=0)


def races():
    rps = ng.make("matrix_game", game="rock_paper_scissors", max_cycles=EPISODE)
    yield against_jax(
        f"`play`, regret matching in rock-paper-scissors, {RUNS:,} runs",
        rps,
        lambda: jax_peers.rock_paper_scissors(RUNS, ROUNDS, 0),
        10,
    )
    for bands in (2, 8):
        yield against_jax(
            f"`play`, regret matching on {bands} bands, {RUNS:,} runs",
            ng.make("interference_channel", bands=bands),
            lambda bands=bands: jax_peers.interference_channel(RUNS, ROUNDS, bands, 0),
            5,
        )
    yield fictitious_play("3×3", "shapley", 1_000)
    yield fictitious_play("3×3", "shapley", 20_000)
    yield fictitious_play("30×30", np.random.default_rng(0).random((2, 30, 30)), 20_000)
    yield race(
        "`step` of `matrix_game`",
        "OpenSpiel",
        "step",
        STEPS,
        stepping(rps),
        open_spiel_peers.stepping(STEPS),
        2,
    )
    peer = stepping(pettingzoo.make("parallel", "classic/rps-v2", max_cycles=EPISODE))
    for name in ("interference_channel", "rate_allocation"):
        ours = stepping(ng.make(name, max_cycles=EPISODE))
        yield race(f"`step` of `{name}`", "PettingZoo's RPS", "step", STEPS, ours, peer, 10)
    yield race(
        "a loop with two Q-learning agents",
        "OpenSpiel",
        "step",
        STEPS,
        agent_loop(rps),
        open_spiel_peers.learning(QLearner, STEPS),
        3,
    )
    one, two = (
        lambda threads=threads: ng.play(
            rps, "regret_matching", rounds=ROUNDS, runs=4 * RUNS, threads=threads
        )
        for threads in (1, 2)
    )
    yield race("`play` on two threads", "one thread", "round", 4 * RUNS * ROUNDS, two, one, 1.7)
    many, few = best_times(on_channel(64), on_channel(8))
    work = 200 * 128
    yield Race(
        "regret matching, 64 links on 16 bands",
        "8 links, times 8²",
        "round",
        many / work,
        64 * few / work,
        1,
    )


def main():
    show_races("Stage games", races())


if __name__ == "__main__":
    main()
