"""Every environment through every interface, and every learner as an agent, at two sizes."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from harness import best_times, duration, show_table

import netgames as ng
from netgames.registry import ENVS, LEARNERS

ROUNDS, COPIES = 100, 64


def game(actions):
    return {"game": np.random.default_rng(7).normal(size=(2, actions, actions))}


# The usual size, and ten times its seats or actions.
SIZES = {
    "adhoc_connectivity": [{}, {"static_nodes": 250, "mobile_nodes": 70}],
    "adhoc_routing": [{}, {"static_nodes": 250, "mobile_nodes": 70}],
    "interference_channel": [{"links": 3, "bands": 3}, {"links": 30, "bands": 3}],
    "language_game": [{}, {"population": 100}],
    "matrix_game": [game(4), game(40)],
    "network_formation": [{}, {"nodes": 6}],
    "rate_allocation": [{}],
}
# For learners that need a particular game, or macro actions.
SPECIAL = [
    ("matrix_game", [{}]),
    ("adhoc_connectivity", [x | {"actions": "macro"} for x in SIZES["adhoc_connectivity"]]),
]


def stepping(env):
    actions = {agent: env.action_space(agent).sample() for agent in env.possible_agents}

    def run():
        env.reset(seed=0)
        while env.agents:
            env.step(actions)

    return run


def agent_loop(env, lineup):
    agents = [
        ng.make_agent(x, env, name, seed=0)
        for x, name in zip(lineup, env.possible_agents, strict=True)
    ]

    def run():
        observations, _ = env.reset(seed=0)
        while env.agents:
            observations, rewards, *_ = env.step(
                {x.name: x.act(observations[x.name]) for x in agents}
            )
            for agent in agents:
                agent.observe(rewards[agent.name], observations[agent.name])

    return run


def driving(env, action):
    def run():
        env.reset()
        for _ in range(ROUNDS):
            env.step(action)

    return run


def env_row(name, parameters):
    env = ng.make(name, max_cycles=ROUNDS, **parameters)
    one_seat = {
        "id": f"netgames/{name}-v0",
        "opponents": "uniform",
        "max_cycles": ROUNDS,
        **parameters,
    }
    gym, vector = gymnasium.make(**one_seat), gymnasium.make_vec(num_envs=COPIES, **one_seat)
    sb3 = ng.baselines.vec_env(env, COPIES, "uniform")
    single = best_times(
        stepping(env),
        agent_loop(env, ["uniform"] * len(env.possible_agents)),
        driving(gym, gym.action_space.sample()),
        partial(ng.play, env, "uniform", rounds=10 * ROUNDS, seed=0),
        repeats=3,
    )
    single[-1] /= 10
    batched = best_times(
        driving(vector, vector.action_space.sample()),
        driving(sb3, np.zeros(sb3.num_envs, dtype=np.int64)),
        partial(ng.play, env, "uniform", rounds=ROUNDS, runs=COPIES, seed=0, threads=1),
        repeats=3,
    )
    times = [*(x / ROUNDS for x in single), *(x / ROUNDS / COPIES for x in batched)]
    return [
        f"`{name}`",
        f"{len(env.possible_agents)} × {max(env.rules.action_counts)}",
        *map(duration, times),
    ]


def seating(learner):
    """The first environment that has a role for the learner, with its lineup at each size."""
    venues = [("matrix_game", SIZES["matrix_game"]), *SPECIAL, *SIZES.items()]
    for name, sizes in venues:
        envs = [ng.make(name, max_cycles=ROUNDS, **parameters) for parameters in sizes]
        for role in envs[0].rules.roles:
            lineups = [
                [learner if x.name == role.name else "uniform" for x in env.rules.seat_roles]
                for env in envs
            ]
            tables = list(zip(envs, lineups, strict=True))
            with suppress(ng.InputError):
                for env, lineup in tables:
                    ng.play(env, lineup, rounds=1)
                return name, tables
    raise LookupError(f"No environment takes {learner}.")


def learner_row(learner):
    name, tables = seating(learner)
    cells = []
    for env, lineup in tables:
        batch = partial(ng.play, env, lineup, rounds=ROUNDS, runs=COPIES, seed=0, threads=1)
        loop, batched = best_times(agent_loop(env, lineup), batch, repeats=2)
        cells += [duration(loop / ROUNDS), duration(batched / ROUNDS / COPIES)]
    return [f"`{learner}`", f"`{name}`", *cells, *[""] * (4 - len(cells))]


def command_rows(folder):
    ng.save_game(game(8)["game"], folder / "game.csv")
    for command in (
        "--help",
        "list",
        "play interference_channel regret_matching --runs 1000",
        "play interference_channel regret_matching --runs 10000",
        "solve game.csv",
        "verify chicken fictitious_play geometric_fictitious_play",
    ):
        arguments = [sys.executable, "-m", "netgames", *command.split()]
        run = partial(subprocess.run, arguments, cwd=folder, check=True, capture_output=True)
        yield [f"`netgames {command}`", duration(*best_times(run, repeats=2))]


def main():
    header = [
        "Environment",
        "Seats × actions",
        "`step`",
        "agent objects",
        "Gymnasium",
        "`play`, one run",
    ]
    header += ["`make_vec`", "SB3 `vec_env`", f"`play`, {COPIES} runs"]
    rows = (env_row(name, parameters) for name in ENVS for parameters in SIZES[name])
    show_table("A round of one run through each interface, on one thread", header, rows)
    header = [
        "Learner",
        "In",
        "agent objects",
        "`play`",
        "agents, ten times the size",
        "`play`, likewise",
    ]
    show_table("A round of self-play, with set-up", header, map(learner_row, sorted(LEARNERS)))
    with tempfile.TemporaryDirectory() as folder:
        show_table("Commands", ["Command", "Time"], command_rows(Path(folder)))


if __name__ == "__main__":
    main()
