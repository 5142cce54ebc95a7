"""The speed of deep learning: the vector environment, its share of training, and stacked PPO.

Needs SuperSuit. Everything runs on one thread.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
import supersuit
import torch
from harness import Race, best_times, duration, show_races, show_table
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper

import netgames as ng

STAGE_GAMES = ("matrix_game", "rate_allocation", "interference_channel")
COPIES, SEEDS = 256, 16


def stepping(env: Any, lanes: int, steps: int) -> Callable[[], None]:
    actions = np.zeros(lanes, np.int64)
    env.reset()

    def job() -> None:
        for _ in range(steps):
            env.step(actions)

    return job


def vector_races() -> Iterator[Race]:
    steps = 100  # one episode, so that the reset counts
    for name in STAGE_GAMES:
        env = ng.make(name)
        theirs = supersuit.concat_vec_envs_v1(
            supersuit.pettingzoo_env_to_vec_env_v1(env), COPIES, base_class="stable_baselines3"
        )
        jobs = (stepping(x, 2 * COPIES, steps) for x in (ng.baselines.vec_env(env, COPIES), theirs))
        times = (x / steps for x in best_times(*jobs, repeats=3))
        yield Race(f"`vec_env`, {COPIES} copies of {name}", "SuperSuit", "step", *times, 20)
    envs = (
        gymnasium.make_vec("netgames/interference_channel-v0", COPIES, mode)
        for mode in ("vector_entry_point", "sync")
    )
    times = (x / steps for x in best_times(*(stepping(x, COPIES, steps) for x in envs), repeats=3))
    yield Race(f"`make_vec`, {COPIES} copies", "Gymnasium's SyncVectorEnv", "step", *times)


class Timed(VecEnvWrapper):
    seconds = 0.0

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        return self.venv.step_wait()

    def step(self, actions: Any) -> Any:
        start = time.perf_counter()
        outcome = super().step(actions)
        self.seconds += time.perf_counter() - start
        return outcome


def sb3_ppo(env: Any, steps: int, **settings: Any) -> None:
    model = PPO("MlpPolicy", env, seed=0, device="cpu", **settings)
    model.set_logger(Logger(None, []))
    model.learn(steps)


def environment_shares() -> Iterator[list[str]]:
    for name in STAGE_GAMES:
        for settings, copies, options in [
            ("SB3's defaults, 1 copy", 1, {}),
            ("64 copies, minibatches of 1,280", 64, {"n_steps": 100, "batch_size": 1280}),
        ]:
            env = Timed(ng.baselines.vec_env(ng.make(name), copies))
            start = time.perf_counter()
            sb3_ppo(env, 1, **options)
            share = env.seconds / (time.perf_counter() - start)
            yield [name, settings, f"{share:.1%}", "met" if share < 0.05 else "MISSED"]


def ppo_race(title: str, lanes: int, rollout: int, batch_size: int, target: float) -> Race:
    """SB3's default network, 10 epochs and all else, for one link against a random one."""
    env = ng.make("interference_channel")
    sizes = {"lanes": lanes, "rollout": rollout, "batch_size": batch_size}
    defaults = {"hidden": (64, 64), "epochs": 10, "gamma": 0.99, "gae_lambda": 0.95}
    native = ng.baselines.Ippo(steps=rollout, learning_rate=3e-4, anneal=False, **sizes, **defaults)
    theirs = ng.baselines.vec_env(env, lanes, "uniform")
    stacked, single = best_times(
        lambda: ng.baselines.train_seeds(env, [native, "uniform"], range(SEEDS)),
        lambda: sb3_ppo(theirs, rollout, n_steps=rollout // lanes, batch_size=batch_size),
        repeats=3,
    )
    times = stacked / (SEEDS * rollout), single / rollout
    return Race(f"{SEEDS} seeds of `ippo`, {title}", "SB3's PPO", "sample", *times, target)


def playing_costs() -> Iterator[list[str]]:
    for links, runs in [(2, 1), (2, 1000), (20, 1000)]:
        env = ng.make("interference_channel", links=links)
        lineup = ng.baselines.train(env, "ppo:steps=1,lanes=20")
        (seconds,) = best_times(
            lambda env=env, lineup=lineup, runs=runs: ng.play(env, lineup, runs=runs, threads=1)
        )
        yield [f"{links}", f"{runs:,}", duration(seconds / (100 * links * runs))]


if __name__ == "__main__":
    torch.set_num_threads(1)
    stacks = [
        ppo_race("SB3's defaults", 1, 2048, 64, target=5),
        ppo_race("minibatches of 4,096", 64, 8192, 4096, target=2),
    ]
    show_races("Deep learning", [*vector_races(), *stacks])
    header = ("Environment", "PPO with", "Share", "Under 5%")
    show_table("The environment's share of SB3's training time", header, environment_shares())
    show_table("A trained policy in `play`", ("Links", "Runs", "Per decision"), playing_costs())
