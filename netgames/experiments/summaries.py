"""The tables that summarise a study. Their brief forms fit a terminal, or a paper's page."""

import math
from collections.abc import Iterable, Mapping
from string import ascii_letters
from typing import Any

from netgames.experiments.results import Results
from netgames.experiments.statistics import estimate
from netgames.experiments.table import Table

_METRICS = {"nash_gap": "Nash gap", "external_regret": "regret", "ce_gap": "CE gap"}
_EQUILIBRIA = {
    "worst_equilibrium_welfare": "worst pure equilibrium",
    "best_equilibrium_welfare": "best pure equilibrium",
}


def with_interval(
    value: float, low: float, high: float, decimals: int = 2, *, brief: bool = False
) -> str:
    """The brief form shows the interval's longer side."""
    if math.isnan(value):
        return "n/a"
    shown = f"{value:z.{decimals}f}"
    if math.isnan(low):
        return shown
    if brief:
        return f"{shown} ±{max(value - low, high - value):z.{decimals}f}"
    return f"{shown} [{low:z.{decimals}f}, {high:z.{decimals}f}]"


def task_table(results: Results, label: str, *, brief: bool = False) -> Table:
    """A task's leaderboard."""
    board = results.leaderboard[results.leaderboard["task"] == label]
    decimals = _task_decimals(results, label)
    estimates = {"online": decimals, "final": decimals}
    if _shows_other_seats(results.tasks[label]):
        estimates["other_seats"] = decimals
    if not (brief or board["online_score"].isna().all()):
        estimates["online_score"] = 2
    metrics = [x for x in _METRICS if x in board and board[x].notna().all()][: 1 if brief else None]
    keys = dict(zip(board["information"].unique(), ascii_letters, strict=False)) if brief else {}
    rows = [
        [
            row["learner"],
            *(
                with_interval(row[x], row[f"{x}_low"], row[f"{x}_high"], digits, brief=brief)
                for x, digits in estimates.items()
            ),
            *(f"{row[metric]:z.{decimals}f}" for metric in metrics),
            keys.get(row["information"], row["information"]),
            f"{row['training_steps']:,.0f}" if row["training_steps"] else "none",
        ]
        for row in board.to_dict("records")
    ]
    names = [x.removeprefix("online_").replace("_", " ") for x in estimates]
    names += [_METRICS[x] for x in metrics]
    legend = "".join(f" ({key}) {information}." for information, key in keys.items())
    note = f"{_task_note(results, label, decimals)} Training is in steps.{' Sees:' * brief}{legend}"
    return Table(label, ["learner", *names, "sees", "training"], rows, note)


def cross_play_table(results: Results, label: str) -> Table:
    task, decimals = results.tasks[label], _task_decimals(results, label)
    names = list(task["learners"])
    online = results.cells.loc[results.cells["task"] == label, "online"].to_numpy()
    estimates = estimate(online.reshape(len(names), len(names), 1, -1))
    rows = [
        [
            name,
            *(with_interval(x, y, z, decimals, brief=True) for x, y, z in zip(*row, strict=True)),
        ]
        for name, *row in zip(names, *estimates, strict=True)
    ]
    note = f"The online {task['measure']} of each row's learner, in the first seat, by opponent."
    return Table(label, ["learner", *names], rows, note)


def group_table(results: Results, group: str, *, brief: bool = False) -> Table | None:
    """Scores over a group of tasks, and how each learner compares with the best."""
    rows = results.aggregates[results.aggregates["group"] == group]
    if rows.empty:
        return None
    found = _by_statistic(rows)
    ranked = sorted(rows["learner"].unique(), key=lambda x: -found[x, "online", "mean"][0])
    columns = {
        "online mean": ("online", "mean"),
        "online IQM": ("online", "iqm"),
        "final mean": ("final", "mean"),
    }
    tasks = len(next(iter(results.scores(group).values())))
    note = (
        f"Scores over {tasks} task{'s' * (tasks > 1)}, {_intervals(results)}: uniform play is 0 "
        "and the optimum or bound is 1. IQM is the mean of the middle half."
    )
    if not brief:
        pairs = results.comparisons
        found |= _by_statistic(pairs[(pairs["group"] == group) & (pairs["versus"] == ranked[0])])
        columns |= {"difference": ("online", "difference"), "P(better)": ("online", "improvement")}
        note += f" The last two columns compare online with {ranked[0]}, paired by task and seed."

    def cell(learner: str, column: tuple[str, str]) -> str:
        values = found.get((learner, *column))
        return "" if values is None else with_interval(*values, brief=brief)

    body = [[learner, *(cell(learner, x) for x in columns.values())] for learner in ranked]
    return Table(f"Scores: {group}", ["learner", *columns], body, note)


def setup_table(results: Results, labels: Iterable[str]) -> Table:
    """What each label stands for."""
    tasks = [results.tasks[label] for label in labels]
    rows = [(task["label"], task["env"]) for task in tasks]
    rows += [(label, x["spec"]) for task in tasks for label, x in task["learners"].items()]
    note = "Parameters that are not shown have their defaults."
    return Table("Set-up", ["label", "stands for"], list(dict.fromkeys(rows)), note)


def measure_name(task: Mapping[str, Any]) -> str:
    name: str = task["measure"].replace("_", " ")
    return f"{name} ({task['unit']})" if task["unit"] else name


def _shows_other_seats(task: Mapping[str, Any]) -> bool:
    return bool(task["mode"] == "cross_play" and task["measure"] == "reward")


def _by_statistic(rows: Any) -> dict[tuple[str, str, str], tuple[float, float, float]]:
    return {(x.learner, x.phase, x.statistic): (x.value, x.low, x.high) for x in rows.itertuples()}


def _intervals(results: Results) -> str:
    seeds = len(results.seeds)
    return f"with 95% intervals from {seeds} seeds" if seeds > 1 else "from one seed"


def _task_note(results: Results, label: str, decimals: int) -> str:
    task = results.tasks[label]
    anchors: Mapping[Any, float] = results.anchors.loc[label].to_dict()
    is_welfare = task["measure"] == "welfare"
    ceiling = "optimum" if is_welfare and not math.isnan(anchors["optimal_welfare"]) else "bound"
    shown = {"uniform": "uniform play", **(_EQUILIBRIA if is_welfare else {}), "ceiling": ceiling}
    marks = (
        f"{y} {anchors[x]:z.{decimals}f}" for x, y in shown.items() if not math.isnan(anchors[x])
    )
    is_cross = task["mode"] == "cross_play"
    name, other_seats = measure_name(task), "Other seats: its online reward as the opponent. "
    return (
        f"{name[0].upper()}{name[1:]}"
        f"{' in the first seat, averaged over opponents' * is_cross}: over all {task['rounds']:,} "
        f"rounds (online) and at the end (final), {_intervals(results)} of {task['runs']:,} runs. "
        f"{other_seats * _shows_other_seats(task)}"
        f"{'Gaps are those of the whole lineup. ' * is_cross}For scale: {', '.join(marks)}."
    )


def _task_decimals(results: Results, label: str) -> int:
    """Enough for three significant digits of the largest value, or two of the values' spread."""
    board = results.leaderboard[results.leaderboard["task"] == label]
    values = [*board["online"], *board["final"], results.anchors["uniform"][label]]
    size, spread = max(map(abs, values)) or 1, (max(values) - min(values)) or math.inf
    finest = min(size / 100, max(spread / 10, size / 1e6))
    return max(0, -math.floor(math.log10(finest)))
