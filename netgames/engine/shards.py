"""Play many runs, in shards that fit a core's cache, on threads."""

import os
import threading
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from netgames.core.arrays import Array, Ints
from netgames.core.learner import Learner
from netgames.core.limits import check_bytes
from netgames.core.memory import Memory
from netgames.core.program import Program, Step
from netgames.core.rules import Rules
from netgames.core.streams import seed_key
from netgames.engine.match import Match

# Small shards stay in a nearer cache, which repays starting more of them only over many rounds.
_SHORT_SHARD_BYTES, _LONG_SHARD_BYTES, _LONG_ROUNDS = 2**19, 2**17, 500
_PYTHON_SHARD_BYTES = 2**23  # Python steps cost microseconds each, whatever their size
_LARGEST_SHARD_BYTES = 2**25
_THREADED_BYTES = 2**25  # a job that goes over less memory than this ends before a thread starts
_VECTOR_RUNS = 32  # loops over fewer runs than this are not vectorised in full
_CHUNK_SECONDS = 0.05  # between looks at Ctrl-C and the progress bar

type Readings = dict[Hashable, Array]


@dataclass(frozen=True)
class Setup:
    """All that decides the outcome of `play`."""

    rules: Rules
    learners: Sequence[Learner]
    rounds: int
    runs: int
    seed: int


class Bench(NamedTuple):
    """What a recorder is given."""

    match: Match
    rounds: int
    memory: Memory
    """Its state is reset for each shard. Its scratch arrays last."""
    live_runs: Ints
    """How many of the match's runs count: the last shard may have some to spare."""


@dataclass(frozen=True)
class Tap:
    """How a recorder takes its measurements from one match."""

    after_round: Sequence[Step] = ()
    per_run: Mapping[Hashable, Array] = field(default_factory=dict)
    """Arrays or views with the run as their first axis, read at the end of each shard."""
    totals: Mapping[Hashable, Array] = field(default_factory=dict)
    """Arrays that add up over all the live runs."""
    after_shard: Sequence[Step] = ()


type Recorder = Callable[[Bench], Tap]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    """One match with its recorders, reused for shard after shard."""

    def __init__(self, setup: Setup, recorders: Sequence[Recorder], runs: int) -> None:
        self.setup, self.runs = setup, runs
        self.match = Match(setup.rules, dict(enumerate(setup.learners)), runs)
        self.bench = Bench(self.match, setup.rounds, Memory("The recording"), np.array([runs]))
        self.taps = [recorder(self.bench) for recorder in recorders]
        recording = (step for tap in self.taps for step in tap.after_round)
        self.round = Program(self.match.round(recording=recording))
        self.per_run = {key: array for tap in self.taps for key, array in tap.per_run.items()}
        self.totals = {key: array for tap in self.taps for key, array in tap.totals.items()}
        lasting = sum(array.nbytes for array in self.totals.values())
        self.bytes_per_run = (self.match.bytes + self.bench.memory.bytes - lasting) // runs
        self.rounds_done = 0
        self._chunk = 1

    def work(self, first_runs: range, readings: Readings, stop: threading.Event) -> None:
        key = seed_key(self.setup.seed)
        for first in first_runs:
            live = self.bench.live_runs[0] = min(self.runs, self.setup.runs - first)
            self.match.reset(key, first)
            self.bench.memory.reset()
            left = self.setup.rounds
            while left:
                if stop.is_set():
                    return
                played = self._play_a_while(left)
                left -= played
                self.rounds_done += played * live
            for step in (step for tap in self.taps for step in tap.after_shard):
                step()
            for name, array in self.per_run.items():
                readings[name][first : first + live] = array[:live]

    def _play_a_while(self, at_most: int) -> int:
        rounds, start = min(self._chunk, at_most), time.perf_counter()
        self.round.run(rounds)
        fitting = int(rounds * _CHUNK_SECONDS / max(time.perf_counter() - start, 1e-6))
        self._chunk = max(1, min(fitting, 64 * self._chunk))
        return rounds


def record(
    setup: Setup,
    recorders: Sequence[Recorder],
    threads: int,
    progress: Callable[[float], object] | None = None,
) -> Readings:
    """Play `setup` and return what the recorders measured."""
    # A match of one run shows that the pairing is possible and how much memory a run takes.
    probe = _Worker(setup, recorders, 1)
    check_bytes(
        setup.runs * sum(array.nbytes for array in probe.per_run.values()),
        f"The results of {setup.runs:,} runs",
        "Ask for fewer runs.",
    )
    readings: Readings = {
        name: np.empty((setup.runs, *array.shape[1:]), array.dtype)
        for name, array in probe.per_run.items()
    }
    if probe.bytes_per_run * setup.runs * setup.rounds < _THREADED_BYTES:
        threads = 1
    size = _shard_size(probe, threads)
    shards = range(0, setup.runs, size)
    count = min(threads, len(shards))
    workers = (
        [probe] if setup.runs == 1 else [_Worker(setup, recorders, size) for _ in range(count)]
    )
    stop = threading.Event()
    if count == 1 and progress is None:
        workers[0].work(shards, readings, stop)
    else:
        with ThreadPoolExecutor(count) as pool:
            try:
                pending = {
                    pool.submit(worker.work, shards[index::count], readings, stop)
                    for index, worker in enumerate(workers)
                }
                while pending:
                    done, pending = wait(pending, 2 * _CHUNK_SECONDS, "FIRST_EXCEPTION")
                    for job in done:
                        job.result()
                    if progress is not None:
                        progress(sum(x.rounds_done for x in workers) / (setup.rounds * setup.runs))
            finally:
                stop.set()
    for name in probe.totals:
        readings[name] = np.sum([worker.totals[name] for worker in workers], axis=0)
    return readings


def _shard_size(probe: _Worker, threads: int) -> int:
    per_run = probe.bytes_per_run
    budget = _LONG_SHARD_BYTES if probe.setup.rounds >= _LONG_ROUNDS else _SHORT_SHARD_BYTES
    budget = budget if probe.round.is_compiled else _PYTHON_SHARD_BYTES
    fitting = max(budget // per_run, min(_VECTOR_RUNS, _LARGEST_SHARD_BYTES // per_run), 1)
    runs = probe.setup.runs
    shards = -(-runs // (fitting * threads)) * threads  # equally many for each thread
    size = -(-runs // shards)
    return min(-(-size // 8) * 8 if size > 8 else size, runs)
