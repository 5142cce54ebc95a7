"""The `benchmark` and `report` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from netgames.cli.terminal import progress_bar, show

if TYPE_CHECKING:
    from netgames.experiments.results import Results

_TASKS_SHOWN = 12


def benchmark(
    study: str | None = None,
    /,
    *,
    env: str | None = None,
    learners: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    opponents: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    rounds: int | None = None,
    runs: int | None = None,
    seeds: int | None = None,
    cross_play: bool = False,
    out: Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> None:
    """Compare learners: by default Rose's six and PPO, on the interference channel.

    Parameters
    ----------
    study
        A TOML file, or the standard suite: quick or full. The options below override it.
    env
        Such as matrix_game:game=chicken or interference_channel:links=3,bands=4.
    learners
        Names such as juste:temperature=0.1, checkpoints, or your own module:Class.
    opponents
        Learners that always hold some seats, by agent or role: player_1=tit_for_tat.
    rounds
        The length of an episode. [default: 40]
    runs
        Episodes for each seed. [default: 1000]
    seeds
        How many. A deep learner is trained once for each. [default: 10]
    cross_play
        Play each learner against each, instead of against itself.
    out
        The folder for the results, where a study resumes or grows. [default: under results/]
    workers
        Processes to use. [default: one for each core]
    cluster
        The address of a Ray cluster to use instead, or auto.
    """
    from netgames.engine.lineup import parse_lineup
    from netgames.experiments.benchmark import benchmark as run

    mode = "cross_play" if cross_play else None
    given = {
        "env": env,
        "learners": learners,
        "opponents": opponents and parse_lineup(opponents),
        "rounds": rounds,
        "runs": runs,
        "seeds": seeds,
        "mode": mode,
    }
    settings: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    with progress_bar("Benchmarking") as progress:
        results = run(
            study,
            out=out,
            workers=workers,
            cluster=cluster,
            progress=progress,
            notify=show,
            **settings,
        )
    _summarise(results)


def report(folder: Path, /) -> None:
    """Rebuild the report, figures and tables from stored results.

    Parameters
    ----------
    folder
        What `netgames benchmark` wrote.
    """
    from netgames.experiments.results import load_results

    results = load_results(folder)
    results.write_data()
    results.write_report()
    _summarise(results)


def _summarise(results: "Results") -> None:
    from netgames.experiments.summaries import group_table, task_table

    if len(results.tasks) <= _TASKS_SHOWN:
        show(*(task_table(results, label, brief=True) for label in results.tasks))
    if len(results.tasks) > 1:
        show(*filter(None, (group_table(results, group, brief=True) for group in results.groups)))
    show(f"Report: {results.folder / 'report.html'}", f"Data, figures and tables: {results.folder}")
