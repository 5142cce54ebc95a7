"""What a study costs beside its cells, and how it scales over workers."""

import tempfile
import time

from harness import Race, show_races, show_table

import netgames as ng
from netgames.experiments import cell


def seconds(**study):
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        ng.benchmark(out=folder, report=False, **study)
        return time.perf_counter() - start


def bookkeeping(label, **study):
    """All of a study's time that is not spent inside `play`: validation, storage and tidy data."""
    playing, play = 0.0, cell.play

    def timed_play(*arguments, **options):
        nonlocal playing
        start = time.perf_counter()
        result = play(*arguments, **options)
        playing += time.perf_counter() - start
        return result

    cell.play = timed_play
    try:
        total = seconds(workers=1, **study)
    finally:
        cell.play = play
    return [
        label,
        f"{total:.1f} s",
        f"{1 - playing / total:.0%}",
        f"{seconds(workers=2, **study):.1f} s",
    ]


def main():
    small = {
        "learners": ["regret_matching", "juste", "ucb1", "fictitious_play"],
        "runs": 32,
        "rounds": 40,
    }
    seconds(workers=1, seeds=1, **small)
    rows = [
        bookkeeping("10,000 cells: 2,000 seeds", seeds=2000, **small),
        bookkeeping(
            "10,000 cells: 200 tasks, 10 seeds",
            sweep={"snr_db": [x / 10 for x in range(200)]},
            **small,
        ),
    ]
    show_table("Small cells", ["Grid", "One worker", "Of that, bookkeeping", "Two workers"], rows)
    deep = {"learners": ["ppo", "dqn"], "seeds": 8, "runs": 200}
    seconds(workers=1, **deep | {"seeds": 1})
    two, one = (seconds(workers=workers, **deep) / 16 for workers in (2, 1))
    show_races("Deep cells", [Race("a study on two workers", "one worker", "cell", two, one, 1.7)])


if __name__ == "__main__":
    main()
