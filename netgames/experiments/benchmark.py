"""Run a study: validate it whole, run the cells that are still missing, and report."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from netgames.core.checks import checked_count
from netgames.engine.lineup import as_contender
from netgames.engine.shards import available_cores
from netgames.errors import InputError, NetgamesError
from netgames.experiments.cell import Cell, cell_key
from netgames.experiments.grid import Grid, expand
from netgames.experiments.manifest import build_manifest, short_id
from netgames.experiments.results import Results
from netgames.experiments.scheduler import run_all
from netgames.experiments.store import Journal, open_journal
from netgames.experiments.study import SUITE_SIZES, Study, read_study, standard_suite
from netgames.experiments.workers import LocalProcesses, RayCluster, ThisProcess, Workers

_TRAINING_WEIGHT = 200  # roughly how many classical cells take as long as a deep one


class StudyError(NetgamesError):
    """Some cells failed. The others are stored, and running again retries only the failures."""


def benchmark(
    study: str | PathLike[str] | Mapping[str, Any] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
    progress: Callable[[float], object] | None = None,
    notify: Callable[[str], object] = print,
    **settings: Any,
) -> Results:
    """Compare learners. With no arguments: Rose's six and PPO, on the interference channel.

    Args:
        study: A TOML file, its contents as a dict, or the standard suite's "quick" or "full".
        out: The folder for the results, where a study resumes or grows. By default one under
            `results` that is named after all that decides the numbers.
        workers: Local processes. By default one for each core.
        cluster: The address of a Ray cluster to use instead, or "auto".
        report: Also write the HTML report, figures and tables.
        progress: Called now and then with the fraction done.
        notify: Is told of resuming, and of each task that one of `learners` is left out of.
        settings: Keys of a study, such as `env`, `learners` or `seeds`. They replace those of
            `study` and its tasks. Such `learners` play the tasks of a file that they can.
    """
    count = available_cores() if workers is None else checked_count("workers", workers, 1024)
    if isinstance(study, str) and study in SUITE_SIZES:
        written, home, name = standard_suite(study), Path(), study
    elif isinstance(study, str | PathLike):
        path = Path(study)
        written, home, name = read_study(path), path.parent, path.stem
    elif study is None or isinstance(study, Mapping):
        written, home, name = dict(study or {}), Path(), "benchmark"
    else:
        raise InputError(f"study must be a file or a dict, not {study!r}. An env goes in env=.")
    with _importable_from(home.resolve(), Path.cwd()):
        is_guest = study is not None and "learners" in settings
        # Paths in a file are relative to it, but a guest's are relative to the caller.
        if is_guest:
            guests = Study(learners=settings["learners"]).learners
            settings["learners"] = {label: as_contender(x) for label, x in guests.items()}
        with chdir(home):
            spec = Study(**_overridden(written, settings))
            grid = expand(spec, notify if is_guest else None)
        manifest = build_manifest(grid)
        name = re.sub(r"[^\w.-]", "_", name)
        folder = Path("results", f"{name}-{short_id(manifest)}") if out is None else Path(out)
        with open_journal(folder, manifest) as journal:
            stored = f"of {len(grid.cells):,} cells are stored in {folder}"
            if journal.records:
                notify(f"Resuming: {len(journal.records):,} {stored}.")
            try:
                failures = _fill(grid, journal, count, cluster, progress)
            except KeyboardInterrupt:
                notify(f"{len(journal.records):,} {stored}. Run the same again to resume.")
                raise
            results = Results(folder, manifest, journal.records)
            results.write_data()
            if failures:
                cell, problem = failures[0]
                raise StudyError(
                    f"{len(failures)} of {len(grid.cells)} cells failed; the rest are in {folder}. "
                    f"The first was {cell}:\n{problem}"
                )
            if report:
                results.write_report()
    return results


def _overridden(written: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    def without_settings(task: Any) -> Any:
        return (
            {k: v for k, v in task.items() if k not in settings} if isinstance(task, dict) else task
        )

    if isinstance(written.get("tasks"), list):
        written = written | {"tasks": list(map(without_settings, written["tasks"]))}
    return written | settings


@contextmanager
def _importable_from(*folders: Path) -> Iterator[None]:
    """Let "module:Class" find a module there, without hiding any installed one."""
    added = [str(folder) for folder in dict.fromkeys(folders) if str(folder) not in sys.path]
    sys.path += added
    try:
        yield
    finally:
        for folder in added:
            sys.path.remove(folder)


def _fill(
    grid: Grid,
    journal: Journal,
    count: int,
    cluster: str | None,
    progress: Callable[[float], object] | None,
) -> list[tuple[Cell, str]]:
    """Run the cells that the journal lacks, and return those that failed."""

    def weight(cells: list[Cell]) -> int:
        return sum(_TRAINING_WEIGHT if cell.entry.trains else 1 for cell in cells)

    finished = set(map(cell_key, journal.records))
    missing = [cell for cell in grid.cells if cell.key not in finished]
    failures: list[tuple[Cell, str]] = []
    total, left = weight(grid.cells), weight(missing)
    with closing(_hire(min(count, len(missing)), cluster)) as workers:
        for batch in run_all(missing, workers):
            journal.append([outcome for _, outcome in batch if not isinstance(outcome, str)])
            failures += [(cell, outcome) for cell, outcome in batch if isinstance(outcome, str)]
            left -= weight([cell for cell, _ in batch])
            if progress is not None:
                progress(1 - left / total)
    return failures


def _hire(count: int, cluster: str | None) -> Workers:
    if cluster is not None and count:
        return RayCluster(cluster)
    return LocalProcesses(count) if count > 1 else ThisProcess()
