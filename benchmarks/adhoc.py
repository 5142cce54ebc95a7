"""The ad-hoc networks, against simple_spread in JaxMARL and MPE2, and at ten times their size.

JaxMARL pins an older Gymnasium, so it needs an environment of its own:

    python -m venv .jaxmarl && .jaxmarl/bin/pip install jaxmarl
    JAXMARL_PYTHON=.jaxmarl/bin/python python benchmarks/adhoc.py
"""

import os
import subprocess
import tracemalloc
from functools import partial
from pathlib import Path

import mpe2  # noqa: F401  (registers its environments)
import numpy as np
import pettingzoo
from harness import Race, best_times, duration, show_races, show_table

import netgames as ng

AGENTS, RUNS, ROUNDS = 25, 256, 100


def playing(env, learners, runs, rounds=ROUNDS, **options):
    return partial(ng.play, env, learners, rounds=rounds, runs=runs, seed=0, **options)


def stepping(env, steps, moves=5):
    draws = np.random.default_rng(0).integers(moves, size=(steps, len(env.possible_agents)))
    actions = [dict(zip(env.possible_agents, row, strict=True)) for row in draws.tolist()]

    def run():
        env.reset(seed=0)
        for action in actions:
            env.step(action)

    return run


def jaxmarl_step():
    """The better of two batch sizes."""
    command = [os.environ["JAXMARL_PYTHON"], Path(__file__).with_name("adhoc_jaxmarl.py")]
    outputs = (
        subprocess.check_output([*command, *map(str, (AGENTS, runs, ROUNDS))], text=True)
        for runs in (RUNS // 8, RUNS)
    )
    return min(float(output.split()[-1]) for output in outputs)


def races():
    """Both sides move 25 agents among 25 landmarks at random, and compute every observation."""
    env = ng.make("adhoc_connectivity", mobile_nodes=AGENTS, max_cycles=10**6)
    # Several turns, so that a slow spell of the machine cannot fall on one side alone.
    turns = [(*best_times(playing(env, "uniform", 4 * RUNS)), jaxmarl_step()) for _ in range(5)]
    ours, theirs = np.min(turns, axis=0)
    path = f"`play` of `adhoc_connectivity`, {AGENTS} movers"
    yield Race(path, "JaxMARL", "step", ours / (4 * RUNS * ROUNDS), theirs, 10)
    peer = pettingzoo.make("parallel", "mpe/simple_spread-v4", N=AGENTS, max_cycles=10**6)
    ours, theirs = best_times(stepping(env, 2000), stepping(peer, 20))
    yield Race(path.replace("play", "step"), "MPE2", "step", ours / 2000, theirs / 20, 200)


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling():
    def network(nodes):
        sizes = {"static_nodes": nodes * 7 // 8, "mobile_nodes": nodes // 8}
        return ng.make("adhoc_connectivity", max_cycles=10**6, **sizes)

    def row(path, small, large, show):
        return path, show(small), show(large), f"{large / small:.1f}x"

    for path, job in {
        "`step`": lambda env: stepping(env, ROUNDS),
        "`play` with `plug_and_explore`": lambda env: playing(env, "plug_and_explore", 1),
    }.items():
        times = best_times(job(network(400)), job(network(4000)))
        yield row(f"{path}, per step", *(x / ROUNDS for x in times), duration)
    peaks = (peak_bytes(lambda x=x: stepping(network(x), 1)()) for x in (400, 4000))
    yield row("peak memory to make, reset and step", *peaks, lambda x: f"{x / 1024:,.0f} KiB")


def routing():
    worlds = {
        "6 × 6 grid": {"topology": "grid", "load": 3},
        "19 × 19 grid": {"topology": "grid", "static_nodes": 361, "load": 9},
        "25 static and 7 mobile nodes": {},
        "250 static and 70 mobile nodes": {"static_nodes": 250, "mobile_nodes": 70},
    }
    for name, parameters in worlds.items():
        env = ng.make("adhoc_routing", max_cycles=10**6, **parameters)
        movers = {"mover": "plug_and_explore"} if env.rules.mobile_nodes else {}
        jobs = [
            playing(env, {"router": router} | movers, 1, 1000, threads=1)
            for router in ("shortest_path_router", "geographic_router", "q_routing")
        ]
        times = best_times(*jobs, stepping(env, 1000), repeats=2)
        yield name, *(duration(x / 1000) for x in times)


def main():
    show_races("Ad-hoc connectivity", races())
    header = "Path", "400 nodes", "4,000 nodes", "Ratio (target: at most 20x)"
    show_table("Ad-hoc connectivity at ten times the size", header, scaling())
    header = "Network", "Shortest paths", "Geographic", "Q-routing", "`step`"
    show_table("Ad-hoc routing, per step of one run", header, routing())


if __name__ == "__main__":
    main()
