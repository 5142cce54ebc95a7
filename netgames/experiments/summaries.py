"""The tables that summarise a study, for the terminal and the report alike."""

import math
from collections.abc import Iterable
from typing import Any

from netgames.experiments.results import Results
from netgames.experiments.table import Table

_METRICS = {"nash_gap": "Nash gap", "external_regret": "regret", "ce_gap": "CE gap"}
_ANCHORS = {
    "uniform": "uniform play",
    "worst_equilibrium_welfare": "worst pure equilibrium",
    "best_equilibrium_welfare": "best pure equilibrium",
}


def with_interval(value: float, low: float, high: float, decimals: int = 2) -> str:
    if math.isnan(value):
        return "n/a"
    interval = "" if math.isnan(low) else f" [{low:z.{decimals}f}, {high:z.{decimals}f}]"
    return f"{value:z.{decimals}f}{interval}"


def task_table(results: Results, label: str, *, brief: bool = False) -> Table:
    """A task's leaderboard. The brief form fits a terminal."""
    task, anchors = results.tasks[label], results.anchors.loc[label].to_dict()
    board = results.leaderboard[results.leaderboard["task"] == label]
    digits = _decimals([*board["online"], *board["final"], anchors["uniform"]])
    metrics = [x for x in _METRICS if x in board and board[x].notna().all()][: 1 if brief else None]
    scores = [] if brief or board["online_score"].isna().all() else ["online_score"]
    rows = [
        [
            row["learner"],
            *(_cell(row, phase, digits) for phase in ("online", "final")),
            *(_cell(row, score, 2) for score in scores),
            *(f"{row[metric]:z.{digits}f}" for metric in metrics),
            row["information"],
            f"{row['training_steps']:,.0f}" if row["training_steps"] else "none",
        ]
        for row in board.to_dict("records")
    ]
    header = [
        "learner",
        "online",
        "final",
        *["score" for _ in scores],
        *map(_METRICS.__getitem__, metrics),
    ]
    is_welfare = task["measure"] == "welfare"
    shown = dict(_ANCHORS) if is_welfare else {"uniform": "uniform play"}
    shown["ceiling"] = (
        "optimum" if is_welfare and not math.isnan(anchors["optimal_welfare"]) else "bound"
    )
    marks = (
        f"{name} {anchors[x]:z.{digits}f}"
        for x, name in shown.items()
        if not math.isnan(anchors[x])
    )
    against = ", averaged over opponents" if task["mode"] == "cross_play" else ""
    note = (
        f"{task['measure'].replace('_', ' ').capitalize()}{against}: over all {task['rounds']:,} "
        f"rounds (online) and at the end (final), with 95% intervals from {len(results.seeds)} "
        f"seeds of {task['runs']:,} runs. For scale: {', '.join(marks)}."
    )
    return Table(label, [*header, "observes", "training steps"], rows, note)


def group_table(results: Results, group: str) -> Table | None:
    """Scores over a group of tasks, and how each learner compares with the best."""
    rows = results.aggregates[results.aggregates["group"] == group]
    if rows.empty:
        return None
    found = {(x["learner"], x["phase"], x["statistic"]): x for x in rows.to_dict("records")}
    ranked = sorted(rows["learner"].unique(), key=lambda x: -found[x, "online", "mean"]["value"])
    pairs = results.comparisons
    pairs = pairs[(pairs["group"] == group) & (pairs["versus"] == ranked[0])]
    found |= {(x["learner"], x["phase"], x["statistic"]): x for x in pairs.to_dict("records")}
    columns = {
        "online mean": ("online", "mean"),
        "online IQM": ("online", "iqm"),
        "final mean": ("final", "mean"),
        "difference from the first": ("online", "difference"),
        "P(beats the first)": ("online", "improvement"),
    }

    def cell(key: Any) -> str:
        estimate = found.get(key)
        return (
            ""
            if estimate is None
            else with_interval(*(estimate[x] for x in ("value", "low", "high")))
        )

    tasks = len(next(iter(results.scores(group).values())))
    note = (
        f"Scores over {tasks} task{'s' * (tasks > 1)}, with 95% intervals: uniform play is 0 and "
        "the optimum or bound is 1. Comparisons are online, and paired by task and seed."
    )
    body = [[learner, *(cell((learner, *key)) for key in columns.values())] for learner in ranked]
    return Table(f"Scores: {group}", ["learner", *columns], body, note)


def _cell(row: Any, name: str, decimals: int) -> str:
    return with_interval(row[name], row[f"{name}_low"], row[f"{name}_high"], decimals)


def _decimals(values: Iterable[float]) -> int:
    """Enough for three significant digits of the largest value, or two of their spread."""
    values = list(values)
    size, spread = max(map(abs, values)) or 1, (max(values) - min(values)) or math.inf
    finest = min(size / 100, max(spread / 10, size / 1e6))
    return max(0, -math.floor(math.log10(finest)))
