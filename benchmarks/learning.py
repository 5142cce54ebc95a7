"""What the deep learners learn with their default settings: the results in docs/deep.md.

    python benchmarks/learning.py [task ...]

All tasks take about ten minutes on one core. Intervals are 95%, over training seeds. Every
lineup of a task is evaluated on the same runs, which no policy has met in training.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from harness import show_table

import netgames as ng
from netgames.envs.rate_allocation.analysis import analyse
from netgames.experiments.statistics import estimate
from netgames.experiments.summaries import with_interval

SEEDS, ADHOC_SEEDS = range(10), range(5)

Row = tuple[str, str, str, str]
Measure = Callable[[ng.Result], float]


def row(setting: str, learner: str, values: Sequence[float]) -> Row:
    interval = with_interval(*map(float, estimate(np.array([values]))), 3)
    return setting, learner, interval, f"{min(values):.3f}" if len(values) > 1 else ""


def scores(env: Any, lineups: Sequence[Any], measure: Measure, runs: int) -> list[float]:
    options = {"rounds": env.max_cycles, "runs": runs, "seed": 0, "threads": 1}
    return [measure(ng.play(env, lineup, **options)) for lineup in lineups]


def first_reward(result: ng.Result) -> float:
    return result.mean_reward[:, 0].mean()


def welfare(result: ng.Result) -> float:
    return result.mean_welfare.mean()


def repeated_games() -> Iterator[Row]:
    for game, learner, opponent in [
        ("prisoners_dilemma", "ppo", "tit_for_tat"),
        ("prisoners_dilemma", "dqn", "tit_for_tat"),
        ("matching_pennies", "ppo", "fictitious_play"),
    ]:
        env = ng.make("matrix_game", game=game, memory=1, max_cycles=100)
        lineups = ng.baselines.train_seeds(env, [learner, opponent], SEEDS)
        setting = f"{game} against {opponent}: reward per round"
        yield row(setting, learner, scores(env, lineups, first_reward, 1000))


def bidding() -> Iterator[Row]:
    """The threshold is 8/9. Each setting has a receiver that is 0.1/9 from it."""
    for ninths in [(6, 7.9), (8.1, 8.5)]:
        env = ng.make("rate_allocation", p_high=(ninths[0] / 9, ninths[1] / 9))
        lineups = ng.baselines.train_seeds(env, "ppo", SEEDS)
        results = [ng.play(env, lineup, runs=200, seed=0, threads=1) for lineup in lineups]
        for seat, bid in enumerate(analyse(env).dominant_bids):
            shares = [x.action_counts[seat][:, bid].mean() / x.rounds for x in results]
            yield row(f"p_high = {ninths[seat]}/9: share of dominant bids", "ppo", shares)


def compared(env: Any, setting: str, classical: list[str], deep: list[str]) -> Iterator[Row]:
    for learner in classical:
        yield row(setting, learner, scores(env, [learner], welfare, 20_000))
    for learner in deep:
        lineups = ng.baselines.train_seeds(env, learner, SEEDS)
        yield row(setting, learner, scores(env, lineups, welfare, 20_000))


def bands() -> Iterator[Row]:
    env = ng.make("interference_channel", max_cycles=40)
    return compared(env, "2 links on 2 bands: welfare", ["fictitious_play"], ["ppo", "ppo:team=0"])


def powers() -> Iterator[Row]:
    env = ng.make("interference_channel", continuous=True, max_cycles=40)
    water_filling = ["best_response", "best_response:revision=sequential"]
    return compared(env, "continuous powers: welfare", water_filling, ["ppo:team=0", "sac"])


def adhoc() -> Iterator[Row]:
    small = ng.make("adhoc_connectivity")
    large = ng.make("adhoc_connectivity", static_nodes=100, mobile_nodes=28)
    policies = [lineup[0] for lineup in ng.baselines.train_seeds(small, "mappo", ADHOC_SEEDS)]
    for env, runs in [(small, 1000), (large, 200)]:
        setting = f"{env.rules.static_nodes} + {env.rules.mobile_nodes} nodes: connectivity"
        for learner in ("random_mover", "plug_and_explore"):
            yield row(setting, learner, scores(env, [learner], first_reward, runs))
        yield row(setting, "mappo", scores(env, policies, first_reward, runs))


def curves() -> Iterator[Row]:
    """Native PPO and SB3's at equal settings: the training reward in each fifth of the budget."""
    settings = "steps=102400,lanes=256,rollout=2048,batch_size=512,epochs=4,learning_rate=0.003"
    for continuous in (False, True):
        env = ng.make("interference_channel", continuous=continuous, max_cycles=20)
        fifths = {}
        for learner in ("ppo", "ippo"):
            lineups = ng.baselines.train_seeds(env, f"{learner}:{settings}", SEEDS)
            rewards = np.array([lineup[0].curve for lineup in lineups])[..., 1]
            fifths[learner] = rewards.reshape(len(SEEDS), 5, -1).mean(axis=2)
        for fifth in range(5):
            setting = f"{'powers' if continuous else 'bands'}: training reward, fifth {fifth + 1}"
            for learner, values in fifths.items():
                yield row(setting, learner, values[:, fifth].tolist())


TASKS = {x.__name__: x for x in (repeated_games, bidding, bands, powers, adhoc, curves)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - TASKS.keys():
        sys.exit(f"Unknown task {unknown.pop()}. Known: {', '.join(TASKS)}.")
    for name in sys.argv[1:] or TASKS:
        show_table(name, ("Setting", "Learner", "Mean [95% interval]", "Worst seed"), TASKS[name]())
