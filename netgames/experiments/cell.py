"""A cell: one lineup in one task with one seed. It is the unit of work, and of storage."""

import math
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from netgames import baselines
from netgames.core.arrays import Floats
from netgames.core.learner import Learner
from netgames.core.rules import Rules
from netgames.core.trainer import Trainer
from netgames.engine.play import play
from netgames.engine.result import Result
from netgames.errors import NetgamesError

Contender = Learner | Trainer
Record = dict[str, Any]

ANCHOR = ""
"""The learner label of the cells of uniform play, which anchor the scores."""

_BATCH_SECONDS = 0.25


@dataclass(frozen=True, eq=False)
class Setting:
    """A task with every parameter settled."""

    label: str
    group: str
    rules: Rules
    rounds: int
    runs: int
    seats: tuple[int, ...]
    """The seats of the learner that is being judged."""
    opponent_seats: tuple[int, ...]
    """In cross-play those of the learner that it meets, and otherwise all the others."""
    metrics: tuple[str, ...]
    """The stage-game metrics that exist here and are affordable."""

    @property
    def measure(self) -> str:
        """What learners are ranked by. Among opponents, welfare is not theirs to answer for."""
        headline = self.rules.headline
        return "reward" if headline == "welfare" and self.opponent_seats else headline

    @property
    def range(self) -> tuple[float, float]:
        """The nominal limits of the measure."""
        if self.measure not in ("welfare", "reward"):
            return 0.0, self.rules.headline_bound
        ranges = np.array([self.rules.seat_roles[seat].reward_range for seat in self.seats], float)
        low, high = ranges.sum(axis=0) if self.measure == "welfare" else ranges.mean(axis=0)
        return float(low), float(high)


class Entry(NamedTuple):
    """A lineup in a setting, which is played once for each seed."""

    setting: Setting
    learner: str
    opponent: str
    lineup: Sequence[Contender]

    @property
    def trains(self) -> bool:
        return any(isinstance(contender, Trainer) for contender in self.lineup)


class Cell(NamedTuple):
    entry: Entry
    seed: int

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.entry.setting.label, self.entry.learner, self.entry.opponent, self.seed

    def __str__(self) -> str:
        task, learner, opponent, seed = self.key
        rival = f" against {opponent}" if opponent else ""
        return f"{learner or 'uniform play'}{rival} in {task}, seed {seed}"


def run_cell(cell: Cell) -> Record:
    """Train whoever needs it, play, and reduce the runs to their means."""
    setting = cell.entry.setting
    lineup: Any = list(cell.entry.lineup)
    if cell.entry.trains:
        lineup = baselines.train(setting.rules, lineup, rounds=setting.rounds, seed=cell.seed)
    metrics = [
        x for x in setting.metrics if x.endswith("_welfare") == (cell.entry.learner == ANCHOR)
    ]
    # One thread, so that curves do not depend on the machine even in their last digit.
    result = play(
        setting.rules,
        lineup,
        rounds=setting.rounds,
        runs=setting.runs,
        seed=cell.seed,
        metrics=metrics,
        threads=1,
    )
    online, curve = _performance(setting, result)
    others = result.mean_reward[:, setting.opponent_seats]
    values = {
        "online": online.mean(),
        "online_error": online.std() / math.sqrt(max(setting.runs - 1, 1)),
        "final": curve[-1],
        "opponent_reward": others.mean() if others.size else math.nan,
        "training_steps": getattr(lineup[setting.seats[0]], "trained_steps", 0),
        **{f"mean_{name}": values.mean() for name, values in result.mean_reports.items()},
        **{f"last_{name}": values.mean() for name, values in result.last_reports.items()},
        **{name: _mean(getattr(result, name), setting.seats) for name in metrics},
    }
    return {
        "key": list(cell.key),
        "values": {name: float(x) for name, x in values.items() if math.isfinite(x)},
        "curve": curve,
    }


def run_cells(cells: Sequence[Cell]) -> list[Record | str]:
    """Run cells for a moment. Returns a record, or what went wrong, for each that it reached."""
    outcomes: list[Record | str] = []
    deadline = time.monotonic() + _BATCH_SECONDS
    for cell in cells:
        try:
            outcomes.append(run_cell(cell))
        except NetgamesError as error:
            outcomes.append(str(error))
        except Exception:
            outcomes.append(traceback.format_exc(limit=-3))
        if time.monotonic() > deadline:
            break
    return outcomes


def cell_key(record: Mapping[str, Any]) -> tuple[Any, ...]:
    return tuple(record["key"])


def _performance(setting: Setting, result: Result) -> tuple[Floats, list[float]]:
    """The setting's measure: each run's mean over all rounds, and its learning curve."""
    if setting.measure == "welfare":
        online, curve = result.mean_welfare, result.welfare_curve.mean
    elif setting.measure == "reward":
        online = result.mean_reward[:, setting.seats].mean(axis=1)
        curve = result.reward_curve.mean[:, setting.seats].mean(axis=1)
    else:
        online, curve = (
            result.mean_reports[setting.measure],
            result.report_curve(setting.measure).mean,
        )
    return online, curve.tolist()


def _mean(metric: Any, seats: tuple[int, ...]) -> float:
    """Over the runs in which it is defined and, if it is by seat, over the learner's seats."""
    values = metric[:, seats] if metric.ndim == 2 else metric
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else math.nan
