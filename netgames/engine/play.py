"""Play learners against each other, in many independent runs at once."""

import secrets
from collections.abc import Callable, Iterable
from typing import Any

from netgames.core.checks import checked_count
from netgames.core.limits import MAX_ROUNDS
from netgames.core.streams import seed_key
from netgames.engine.lineup import LineupLike, rules_of, seat_learners
from netgames.engine.metrics import METRICS
from netgames.engine.recorders import record_actions, record_reports, record_rewards, record_trace
from netgames.engine.result import Result
from netgames.engine.shards import Recorder, Setup, available_cores, record
from netgames.errors import unknown_name


def play(
    env: Any,
    learners: LineupLike,
    *,
    rounds: int = 100,
    runs: int = 1,
    seed: int | None = None,
    metrics: Iterable[str] = (),
    trace: bool = False,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> Result:
    """Play `runs` episodes of `rounds` rounds, each with new learners and its own random draws.

    Args:
        env: An environment from `make`. Only its parameters are used, and it is left as it is.
        learners: One learner for all seats, a list by seat, or a dict by agent or role name. A
            learner is "name", "name:key=value,key=value" or a `Learner`.
        rounds: The length of each run, whatever the environment's `max_cycles`.
        runs: Run i is the same whatever the number of runs or threads.
        seed: By default a fresh one, which the result keeps.
        metrics: Costly attributes of the result to record now, which saves replaying for them.
        trace: Keep every round's actions, rewards and strategies.
        threads: By default one for each core.
        progress: Called now and then with the fraction done.
    """
    rules = rules_of(env)
    seed_key(seed)
    setup = Setup(
        rules,
        seat_learners(rules, learners),
        checked_count("rounds", rounds, MAX_ROUNDS),
        checked_count("runs", runs),
        secrets.randbits(63) if seed is None else int(seed),
    )
    threads = available_cores() if threads is None else checked_count("threads", threads, 1024)
    recorders: list[Recorder] = [record_rewards, record_reports, record_actions]
    if trace:
        recorders.append(record_trace)
    for metric in [metrics] if isinstance(metrics, str) else metrics:
        if metric not in METRICS:
            raise unknown_name("metric", metric, METRICS)
        recorders.append(METRICS[metric])
    return Result(setup, record(setup, list(dict.fromkeys(recorders)), threads, progress), threads)
