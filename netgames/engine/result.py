"""What `play` returns."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.information import Information
from netgames.engine.metrics import METRICS
from netgames.engine.recorders import record_rewards, reward_centres, window_ends
from netgames.engine.shards import Readings, Setup, record
from netgames.errors import StateError, unknown_name

if TYPE_CHECKING:
    from pandas import DataFrame


class Curve(NamedTuple):
    """A learning curve. Each point averages over the runs, and the rounds since the last point."""

    rounds: Ints
    mean: Floats
    error: Floats
    """The standard error of the mean over runs; NaN if there is only one."""


class Trace(NamedTuple):
    rewards: Floats
    """(runs, rounds, seats)"""
    actions: list[Array]
    """For each seat, (runs, rounds), or (runs, rounds, size) if its actions are continuous."""
    strategies: list[Floats]
    """For each seat, (runs, rounds, actions): what the round's action was drawn from."""


class Result:
    """The outcome of every run. Welfare is the sum of the seats' rewards.

    The metrics of the stage game are costly, so they are computed when first read, by replaying the
    same runs, unless `play` was given them in `metrics`.
    """

    def __init__(self, setup: Setup, readings: Readings, threads: int) -> None:
        self.rules, self.learners = setup.rules, tuple(setup.learners)
        self.rounds, self.runs, self.seed = setup.rounds, setup.runs, setup.seed
        self.agents = setup.rules.agents
        self.mean_reward: Floats = readings["total", "reward"] / setup.rounds
        """(runs, seats): the mean over rounds."""
        self.last_reward: Floats = readings["last", "reward"]
        """(runs, seats)"""
        self._setup, self._readings, self._threads = setup, readings, threads

    @property
    def information(self) -> dict[str, Information]:
        """What each agent's learner was allowed to see."""
        return {agent: x.needs for agent, x in zip(self.agents, self.learners, strict=True)}

    @property
    def mean_welfare(self) -> Floats:
        """(runs,)"""
        return np.asarray(self.mean_reward.sum(axis=1))

    @property
    def last_welfare(self) -> Floats:
        """(runs,)"""
        return np.asarray(self.last_reward.sum(axis=1))

    @property
    def mean_reports(self) -> dict[str, Floats]:
        """The environment's own figures, such as throughput: (runs,) means over rounds."""
        return {name: total / self.rounds for name, total in self._reports("total").items()}

    @property
    def last_reports(self) -> dict[str, Floats]:
        return self._reports("last")

    @cached_property
    def action_counts(self) -> list[Ints]:
        """For each seat, (runs, actions). A seat whose actions are continuous has no columns."""
        return self._by_seat("action_counts")

    @cached_property
    def strategies(self) -> list[Floats]:
        """For each seat, (runs, actions): its strategy in the last round."""
        return self._by_seat("strategies")

    @property
    def reward_curve(self) -> Curve:
        """With a column for each seat."""
        return self._curve("reward", slice(-1), reward_centres(self.rules))

    @property
    def welfare_curve(self) -> Curve:
        return self._curve("reward", -1, reward_centres(self.rules))

    def report_curve(self, name: str) -> Curve:
        names = self.rules.reports
        if name not in names:
            raise unknown_name("report", name, names)
        return self._curve("report", names.index(name), np.zeros(len(names)))

    @property
    def trace(self) -> Trace:
        if "trace_rewards" not in self._readings:
            raise StateError("No trace was kept: pass trace=True to play.")
        actions, strategies = self._by_seat("trace_actions"), self._by_seat("trace_strategies")
        return Trace(self._readings["trace_rewards"], actions, strategies)

    @property
    def external_regret(self) -> Floats:
        """(runs, seats): what the best fixed action would have added per round; may be negative."""
        return self._metric("external_regret")

    @property
    def swap_regret(self) -> Floats:
        """(runs, seats): what replacing each action by its best alternative would have added."""
        return self._metric("swap_regret")

    @property
    def cce_gap(self) -> Floats:
        """(runs,): how far the empirical play is from a coarse correlated equilibrium."""
        return np.asarray(self.external_regret.max(axis=1, initial=0))

    @property
    def ce_gap(self) -> Floats:
        """(runs,): how far the empirical play is from a correlated equilibrium."""
        return np.asarray(self.swap_regret.max(axis=1))

    @property
    def nash_gap(self) -> Floats:
        """(runs,): the most that a seat gains by deviating from the last round's strategies."""
        return self._metric("nash_gap")

    @property
    def average_nash_gap(self) -> Floats:
        """(runs,): the Nash gap of the seats' action frequencies, as independent strategies."""
        return self._metric("average_nash_gap")

    @property
    def optimal_welfare(self) -> Floats:
        """(runs,): the welfare of the best joint action in the last round's game."""
        return self._metric("optimal_welfare")

    @property
    def best_equilibrium_welfare(self) -> Floats:
        """(runs,): over the pure equilibria of the last round's game; NaN where there is none."""
        return self._metric("best_equilibrium_welfare")

    @property
    def worst_equilibrium_welfare(self) -> Floats:
        """(runs,): over the pure equilibria of the last round's game; NaN where there is none."""
        return self._metric("worst_equilibrium_welfare")

    def to_frame(self, metrics: Iterable[str] = ()) -> "DataFrame":
        """A row for each run and seat, with a column for each of `metrics` too."""
        import pandas as pd

        seats = len(self.agents)
        columns: dict[str, Any] = {
            "run": np.arange(self.runs),
            "agent": np.array([self.agents]),
            "learner": np.array([[str(learner) for learner in self.learners]]),
            "information": np.array([[str(learner.needs) for learner in self.learners]]),
            "mean_reward": self.mean_reward,
            "last_reward": self.last_reward,
            "mean_welfare": self.mean_welfare,
            "last_welfare": self.last_welfare,
            **{f"mean_{name}": values for name, values in self.mean_reports.items()},
            **{f"last_{name}": values for name, values in self.last_reports.items()},
        }
        for metric in [metrics] if isinstance(metrics, str) else metrics:
            if metric not in METRICS:
                raise unknown_name("metric", metric, METRICS)
            columns[metric] = getattr(self, metric)
        return pd.DataFrame(
            {
                name: np.broadcast_to(x.reshape(len(x), -1), (self.runs, seats)).ravel()
                for name, x in columns.items()
            }
        )

    def __repr__(self) -> str:
        lineup = ", ".join(dict.fromkeys(map(str, self.learners)))
        return (
            f"Result({lineup} in {self.rules}; {self.runs:,} runs of {self.rounds:,} rounds; "
            f"mean welfare {self.mean_welfare.mean():.4g})"
        )

    def _reports(self, kind: str) -> dict[str, Floats]:
        names = self.rules.reports
        return {name: self._readings[kind, "report"][:, i] for i, name in enumerate(names)}

    def _by_seat(self, name: str) -> list[Array]:
        arrays: list[Array] = [np.zeros((self.runs, 0))] * len(self.agents)
        for key, batch in self._readings.items():
            if isinstance(key, tuple) and key[0] == name:
                arrays[key[1].start : key[1].stop] = batch.swapaxes(0, 1)
        return arrays

    def _curve(self, name: str, rows: int | slice, centres: Floats) -> Curve:
        first, second = self._readings["moments", name][:, :, rows] / self.runs
        variance = np.maximum(second - first**2, 0) / (self.runs - 1 or np.nan)
        return Curve(window_ends(self.rounds), first + centres[rows], np.sqrt(variance))

    def _metric(self, name: str) -> Floats:
        if name not in self._readings:
            replay = record(self._setup, [record_rewards, METRICS[name]], self._threads)
            if not np.array_equal(replay["total", "reward"], self._readings["total", "reward"]):
                raise StateError(
                    f"{name} needs a replay, but a learner did not repeat its moves: it has state "
                    f"or randomness outside its seat. Pass metrics=[{name!r}] to play."
                )
            self._readings = replay | self._readings
        return self._readings[name]
