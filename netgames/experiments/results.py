"""A study's results as tidy data, and the statistics on them."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import permutations, product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netgames.core.arrays import Floats
from netgames.core.atomic import write_atomically
from netgames.errors import StateError
from netgames.experiments import statistics
from netgames.experiments.cell import ANCHOR, Record, cell_key
from netgames.experiments.manifest import Manifest
from netgames.experiments.store import read_manifest, read_records
from netgames.games.sheet import write_label

KEY = ["task", "learner", "opponent", "seed"]
PHASES = ("online", "final")
_SCORES, _SCORE_RANGE = [f"{phase}_score" for phase in PHASES], (-np.inf, 1.0)
_ESTIMATE = ["value", "low", "high"]
_LEAST_ROOM = 4  # between uniform play and the ceiling, in standard errors


def load_results(folder: str | PathLike[str]) -> Results:
    """Open stored results, finished or not. Nothing in them is imported or run."""
    return Results(Path(folder), read_manifest(Path(folder)), read_records(Path(folder)))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Labels that a spreadsheet would run get an apostrophe."""
    texts = table.select_dtypes(exclude="number")
    safe = {x: texts[x].map({y: write_label(y) for y in texts[x].unique()}) for x in texts.columns}
    write_atomically(path, table.assign(**safe).to_csv(index=False))


class Results:
    """Every figure of a cell is a mean over its runs. Intervals come from resampling the seeds.

    `online` is the task's measure over all rounds, learning included, and `final` is the last point
    of its learning curve. A score puts uniform play at 0 and the task's ceiling at 1.
    """

    def __init__(self, folder: Path, manifest: Manifest, records: list[Record]) -> None:
        self.folder, self.manifest = folder, manifest
        self.tasks: dict[str, dict[str, Any]] = {x["label"]: x for x in manifest["tasks"]}
        self.seeds: list[int] = manifest["seeds"]
        stored = {cell_key(record): record for record in records}
        keys = list(self._keys())
        # In the study's order, whichever worker finished first.
        self._records = {key: stored[key] for key in keys if key in stored}
        self.missing_cells = len(keys) - len(self._records)

    @cached_property
    def anchors(self) -> pd.DataFrame:
        """By task: the performance of uniform play, the ceiling, and the equilibria's welfare.

        The ceiling is the optimal welfare where that is the measure and the game is small enough to
        search. Elsewhere it is the measure's upper bound.
        """
        return self._mean_anchors(["task"]).reindex(list(self.tasks))

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each task, learner, opponent and seed."""
        cells, table = self._frame(anchors=False), ["task", "opponent"]
        anchors = cells[table].join(self._mean_anchors(table), on=table)
        # Each seed is held against its own ceiling, so that lucky channels do not raise its score.
        draw = [*table, "seed"]
        ceiling = cells[draw].join(self._anchor_cells, on=draw)["ceiling"]
        room = anchors["ceiling"] - anchors["uniform"]
        rounding = 1e-12 * np.array([self.tasks[task]["scale"] for task in cells["task"]])
        room = room.where(room > _LEAST_ROOM * anchors["uniform_error"] + rounding)
        for phase in PHASES:
            cells[f"{phase}_score"] = 1 - (ceiling - cells[phase]) / room
        return cells

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each cell and point of its learning curve."""
        curves = {key: x["curve"] for key, x in self._records.items() if key[1] != ANCHOR}
        keys = pd.DataFrame(list(curves), columns=KEY)
        rows = keys.loc[keys.index.repeat(list(map(len, curves.values())))]
        return rows.reset_index(drop=True).assign(
            round=[x for key in curves for x in self.tasks[key[0]]["curve_rounds"]],
            value=[x for curve in curves.values() for x in curve],
        )

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """A row for each task and learner, the best online first. In cross-play, over opponents."""
        board = self._by_seed.groupby(["task", "learner"], sort=False).mean().reset_index()
        ranges = np.transpose([self.tasks[task]["range"] for task in board["task"]])
        limits = dict.fromkeys(PHASES, ranges) | dict.fromkeys(_SCORES, _SCORE_RANGE)
        for name in board.columns.intersection([*limits, "other_seats"]):
            samples = self._by_seed[name].to_numpy().reshape(len(board), 1, -1)
            estimates = statistics.estimate(samples, within=limits.get(name, statistics.ANYWHERE))
            _, board[f"{name}_low"], board[f"{name}_high"] = estimates
        pairs = zip(board["task"], board["learner"], strict=True)
        board["information"] = [self.tasks[x]["learners"][y]["information"] for x, y in pairs]
        order = np.lexsort((-board["online"], pd.factorize(board["task"])[0]))
        return board.iloc[order].reset_index(drop=True)

    @cached_property
    def aggregates(self) -> pd.DataFrame:
        """The mean and interquartile mean of scores, for each group, learner and phase."""
        kinds = {"mean": statistics.mean, "iqm": statistics.interquartile_mean}
        estimate = partial(statistics.estimate, within=_SCORE_RANGE)
        rows = [
            (group, learner, phase, kind, *map(float, estimate(scores, statistic)))
            for group in self.groups
            for phase in PHASES
            for learner, scores in self.scores(group, phase).items()
            for kind, statistic in kinds.items()
        ]
        return pd.DataFrame(rows, columns=["group", "learner", "phase", "statistic", *_ESTIMATE])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """For each group, phase and pair of learners: the mean difference of their scores, paired
        by task and seed, and the probability that the first does better."""
        kinds: dict[str, Any] = {
            "difference": statistics.estimate,
            "improvement": statistics.improvement,
        }
        rows = []
        for group, phase in ((group, phase) for group in self.groups for phase in PHASES):
            scores = self.scores(group, phase)
            pairs = list(permutations(scores, 2))
            differences = np.array([scores[first] - scores[second] for first, second in pairs])
            for kind, statistic in kinds.items() if pairs else ():
                estimates = zip(pairs, *statistic(differences), strict=True)
                rows += [(group, *pair, phase, kind, *values) for pair, *values in estimates]
        return pd.DataFrame(
            rows, columns=["group", "learner", "versus", "phase", "statistic", *_ESTIMATE]
        )

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(task["group"] for task in self.tasks.values()))

    def scores(self, group: str, phase: str = "online") -> dict[str, Floats]:
        """(tasks, seeds) for each learner that played all the group's tasks that have a score."""
        scores = self._by_seed[f"{phase}_score"].dropna()
        members = [label for label, task in self.tasks.items() if task["group"] == group]
        scores = scores[scores.index.get_level_values("task").isin(members)]
        tasks = scores.index.get_level_values("task").nunique()
        return {
            str(learner): values.to_numpy().reshape(tasks, -1)
            for learner, values in scores.groupby("learner", sort=False)
            if len(values) == tasks * len(self.seeds)
        }

    def write_data(self) -> None:
        """Write the tidy tables as CSV."""
        tables = {
            "results": self.cells,
            "curves": self.curves,
            "anchors": self.anchors.reset_index(),
        }
        for name, table in tables.items():
            write_csv(self.folder / f"{name}.csv", table)

    def write_report(self) -> Path:
        """Write report.html, with its figures and tables beside it, and return its path."""
        from netgames.experiments.report import write_report

        return write_report(self)

    def __repr__(self) -> str:
        return f"Results({len(self._records):,} cells in {self.folder})"

    @cached_property
    def _anchor_cells(self) -> pd.DataFrame:
        welfares = [f"{x}_welfare" for x in ("optimal", "best_equilibrium", "worst_equilibrium")]
        cells = self._frame(anchors=True).reindex(
            columns=["task", "opponent", "seed", "online", "online_error", *welfares]
        )
        tasks = pd.DataFrame(self.tasks.values()).set_index("label")
        optimum = cells["optimal_welfare"].where(cells["task"].map(tasks["measure"]) == "welfare")
        cells["ceiling"] = optimum.fillna(cells["task"].map(tasks["range"].str[1]))
        return cells.set_index(["task", "opponent", "seed"])

    def _mean_anchors(self, by: list[str]) -> pd.DataFrame:
        means = self._anchor_cells.groupby(by, sort=False).mean()
        means["online_error"] /= np.sqrt(len(self.seeds))
        return means.rename(columns={"online": "uniform", "online_error": "uniform_error"})

    @cached_property
    def _by_seed(self) -> pd.DataFrame:
        if self.missing_cells:
            raise StateError(
                f"{self.folder} lacks {self.missing_cells:,} cells: run the study again."
            )
        index = ["task", "learner", "seed"]
        means = self.cells.drop(columns="opponent").groupby(index, sort=False).mean()
        if (crossed := self.cells[self.cells["opponent"] != ""]).empty:
            return means
        as_opponent = crossed.groupby(["task", "opponent", "seed"])["opponent_reward"].mean()
        return means.assign(other_seats=as_opponent.rename_axis(index))

    def _keys(self) -> Iterator[tuple[Any, ...]]:
        for label, task in self.tasks.items():
            opponents = task["learners"] if task["mode"] == "cross_play" else [""]
            yield from product([label], [ANCHOR, *task["learners"]], opponents, self.seeds)

    def _frame(self, *, anchors: bool) -> pd.DataFrame:
        rows = [
            dict(zip(KEY, key, strict=True)) | record["values"]
            for key, record in self._records.items()
            if (key[1] == ANCHOR) == anchors
        ]
        types = dict(zip([*KEY, *PHASES], [str, str, str, int, float, float], strict=True))
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(types)).astype(types)
