"""Timing and reporting for every benchmark. Ours and the peer's are timed in turn, in one run."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table


class Race(NamedTuple):
    """Seconds per `unit` of work for netgames and for a peer, and the ratio that we aim at."""

    path: str
    peer: str
    unit: str
    ours: float
    theirs: float
    target: float | None = None


def best_times(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each job's fastest of `repeats` runs, after one untimed run that lets it compile."""
    best = [float("inf")] * len(jobs)
    for repeat in range(repeats + 1):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            if repeat:
                best[index] = min(best[index], time.perf_counter() - start)
    return best


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def show_table(title: str, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """Print a table in Markdown, ready for docs/performance.md."""
    table = Table(*header, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*row)
    console = Console(width=200, markup=False, highlight=False)
    console.print(f"### {title}")
    console.print(table)


def show_races(title: str, races: Iterable[Race]) -> None:
    def cells(race: Race) -> list[str]:
        ratio = race.theirs / race.ours
        verdict = "" if race.target is None else "met" if ratio >= race.target else "MISSED"
        target = "" if race.target is None else f"{round(race.target, 2):,g}x, {verdict}"
        times = duration(race.ours), duration(race.theirs)
        return [
            race.path,
            race.peer,
            race.unit,
            *times,
            f"{ratio:,.{2 if ratio < 10 else 0}f}x",
            target,
        ]

    header = ("Path", "Against", "Per", "netgames", "Peer", "Speed-up", "Target")
    show_table(title, header, map(cells, races))
