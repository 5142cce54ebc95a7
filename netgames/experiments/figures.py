"""The figures of a study's report. Call them inside `paper_style`."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from netgames.core.arrays import Floats
from netgames.experiments.plotting import line_style, log_x, shorten, side_legend
from netgames.experiments.results import Results
from netgames.experiments.statistics import Estimate, estimate, performance_profile
from netgames.experiments.summaries import measure_name

_SIZE = (8.0, 3.8)


def learning_curves(results: Results, label: str) -> Figure:
    task = results.tasks[label]
    rows = results.curves[results.curves["task"] == label]
    rounds = task["curve_rounds"]
    shape = (len(task["learners"]), -1, len(results.seeds), len(rounds))
    by_seed = rows["value"].to_numpy().reshape(shape).mean(axis=1)  # over opponents
    bands = {
        learner: estimate(curves.T[:, np.newaxis], within=task["range"])
        for learner, curves in zip(task["learners"], by_seed, strict=True)
    }
    axes = _bands(results, rounds, bands, _anchors(results, [label] * len(rounds)))
    axes.set(xlabel="round", ylabel=measure_name(task), title=shorten(label, 60))
    if task["rounds"] > 100:
        log_x(axes)
    return _figure_of(axes)


def sweep(results: Results, labels: Sequence[str]) -> Figure:
    """Online performance against the one parameter in which the tasks differ."""
    tasks = [results.tasks[label] for label in labels]
    (parameter,) = tasks[0]["swept"]
    values = [task["swept"][parameter] for task in tasks]
    is_numeric = all(isinstance(value, int | float) for value in values)
    order = np.argsort(values) if is_numeric else np.arange(len(values))
    board = results.leaderboard.set_index(["task", "learner"])
    columns = ["online", "online_low", "online_high"]
    bands = {
        learner: Estimate(
            *board.reindex([(labels[i], learner) for i in order])[columns].to_numpy().T
        )
        for learner in dict.fromkeys(learner for task in tasks for learner in task["learners"])
    }
    xs = [values[i] if is_numeric else str(values[i]) for i in order]
    levels = _anchors(results, [labels[i] for i in order])
    axes = _bands(results, xs, bands, levels, marker="o" if len(xs) <= 20 else "")
    measure = measure_name(tasks[0])
    axes.set(xlabel=parameter, ylabel=f"online {measure}", title=shorten(tasks[0]["family"], 60))
    return _figure_of(axes)


def profiles(results: Results, group: str) -> Figure:
    scores = results.scores(group)
    everything = np.array(list(scores.values()))
    thresholds = np.linspace(min(everything.min() - 0.01, 0), max(everything.max(), 1), 101)
    bands = {learner: performance_profile(x, thresholds) for learner, x in scores.items()}
    axes = _bands(results, thresholds, bands, {})
    axes.set(
        xlabel="online score",
        ylabel="share of tasks and seeds above it",
        title=shorten(f"Performance profiles: {group}", 60),
    )
    return _figure_of(axes)


def cross_play(results: Results, label: str) -> Figure:
    task = results.tasks[label]
    names = [shorten(name, 28) for name in task["learners"]]
    online = results.cells.loc[results.cells["task"] == label, "online"].to_numpy()
    means = online.reshape(len(names), len(names), -1).mean(axis=-1)
    figure = Figure((3.8 + 0.55 * len(names), 2.2 + 0.45 * len(names)))
    axes = figure.subplots()
    image = axes.imshow(means, cmap="viridis", aspect="auto")
    for (row, column), value in np.ndenumerate(means):
        ink = "white" if value <= means.min() + 0.55 * np.ptp(means) else "black"
        text = f"{value:z.2f}" if abs(means).max() < 100 else f"{value:.3g}"
        axes.text(column, row, text, ha="center", va="center", color=ink, size=8)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="opponent", ylabel="learner, in the first seat", title=shorten(label, 50))
    figure.colorbar(image, label=f"the learner's online {measure_name(task)}")
    return figure


def _anchors(results: Results, labels: Sequence[str]) -> dict[str, Floats]:
    """Uniform play in each of the tasks, and the optimum if it is known in all."""
    anchors = results.anchors.loc[list(labels)]
    levels = {"uniform play": anchors["uniform"].to_numpy()}
    is_welfare = all(results.tasks[label]["measure"] == "welfare" for label in labels)
    if is_welfare and anchors["optimal_welfare"].notna().all():
        levels["optimum"] = anchors["optimal_welfare"].to_numpy()
    return levels


def _bands(
    results: Results,
    xs: Any,
    bands: Mapping[str, Estimate],
    levels: Mapping[str, Floats],
    marker: str = "",
) -> Axes:
    """A line with its interval for each learner, in that learner's style throughout the study."""
    everyone = list(dict.fromkeys(x for task in results.tasks.values() for x in task["learners"]))
    figure = Figure(_SIZE)
    axes = figure.subplots()
    lines: list[Any] = []
    for learner, (value, low, high) in bands.items():
        style = line_style(everyone.index(learner))
        lines += axes.plot(xs, value, marker=marker or ("o" if len(xs) == 1 else ""), ms=4, **style)
        axes.fill_between(xs, low, high, color=style["color"], alpha=0.18, linewidth=0)
    for level, dash in zip(levels.values(), (":", "--"), strict=False):
        lines += axes.plot(xs, level, dash + "_" * (len(xs) == 1), color="0.5", linewidth=1)
    side_legend(figure, lines, [*bands, *levels])
    return axes


def _figure_of(axes: Axes) -> Figure:
    return cast(Figure, axes.figure)
