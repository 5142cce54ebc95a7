"""Exact analysis: the pairings experiment against a plain explorer, and each tool at two sizes."""

import sys
import time
from pathlib import Path

import numpy as np
from harness import Race, best_times, duration, show_races, show_table

import netgames as ng
from netgames.analysis import Dynamics, SelfAssembly, adaptive_play_chain, language_chain, verify
from netgames.experiments.pairings import GAMES, best_equilibria, compare_pairings

sys.path.append(str(Path(__file__).parents[1] / "tests" / "analysis"))
from plain_explorer import score_pairing

CONDITIONS, PLAIN_CONDITIONS = 100, 4


def plain_seconds(game, pairings, conditions):
    """The plain explorer's time for all the conditions, scaled up from the first few."""
    draws = (
        np.random.default_rng([0, seat]).dirichlet(np.ones(count), conditions).tolist()
        for seat, count in enumerate(game.action_counts[::-1])
    )
    beliefs, total = list(zip(*draws, strict=True)), 0.0
    is_symmetric = np.array_equal(game.payoffs[0], game.payoffs[1].T)
    for pairing in pairings:
        for kinds in {pairing, pairing if is_symmetric else pairing[::-1]}:
            start = time.perf_counter()
            score_pairing(game.payoffs.tolist(), kinds, best_equilibria(game), beliefs)
            has_beliefs = bool({"FP", "GFP"} & set(kinds))  # without them, one condition serves all
            total += (time.perf_counter() - start) * (CONDITIONS / conditions if has_beliefs else 1)
    return total


def experiment():
    pairings = compare_pairings(conditions=1).pairings
    for path, games, conditions, target in (
        ("The pairings experiment", GAMES, PLAIN_CONDITIONS, 20),
        ("Its four 2×2 games alone", GAMES[:4], CONDITIONS, None),
    ):
        (ours,) = best_times(lambda games=games: compare_pairings(games=games), repeats=3)
        theirs = sum(plain_seconds(ng.load_game(game), pairings, conditions) for game in games)
        yield Race(path, "plain Python", "experiment", ours, theirs, target)


def imitate(population):
    env = ng.make("language_game", population=population, graph="grid")
    return ng.play(env, "local_imitation", rounds=10_000, seed=0)


def assemble(atoms):
    return SelfAssembly(target=(0, 0, 1), atoms=atoms).simulate(1e-5, 10**7 * atoms, seed=0)


CHAOS, START = Dynamics("perturbed_rock_paper_scissors"), ([0.5, 0.01, 0.49], [0.5, 0.25, 0.25])
JOBS = {
    "`verify`, states": (
        lambda n: verify("chicken", "q_learning", max_states=n),
        (100_000, 1_000_000),
    ),
    "Adaptive play's stable states, memory": (
        lambda n: adaptive_play_chain("typewriter", memory=n).stable_states,
        (4, 6),
    ),
    "Adaptive play's stationary distribution, memory": (
        lambda n: adaptive_play_chain("typewriter", memory=n).stationary(1e-9),
        (4, 6),
    ),
    "Stable languages, agents": (
        lambda n: language_chain(ng.make("language_game", population=n)).stable_states,
        (3, 4),
    ),
    "Lyapunov spectrum, duration": (lambda n: CHAOS.lyapunov_exponents(START, n), (2000, 20_000)),
    "Self-assembly, 10^7 meetings per atom, atoms": (assemble, (100, 1000)),
    "Local imitation, 10,000 rounds, agents": (imitate, (100, 1000)),
}


def sizes():
    for name, (job, both) in JOBS.items():
        times = best_times(*(lambda n=n, job=job: job(n) for n in both), repeats=2)
        yield [name, *(f"{n:,}: {duration(x)}" for n, x in zip(both, times, strict=True))]


if __name__ == "__main__":
    show_races("Verification", experiment())
    show_table("Analysis at two sizes", ("Job", "Small", "Large"), sizes())
