"""The `play` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from netgames.cli.terminal import progress_bar, show

if TYPE_CHECKING:
    from netgames.engine.result import Result
    from netgames.experiments.table import Table

_ROWS_SHOWN, _ACTIONS_SHOWN = 16, 4
_ALIKE_SHOWN = 4  # more neighbouring seats with one role and learner share a row


def play(
    env: str,
    /,
    *learners: str,
    rounds: int = 100,
    runs: int = 100,
    seed: int = 0,
    csv: Path | None = None,
    video: Path | None = None,
) -> None:
    """Play learners against each other, and show what each seat earned and did.

    Parameters
    ----------
    env
        Such as matrix_game:game=chicken or interference_channel:links=3,bands=4.
    learners
        One for all seats, one for each seat, or by role or agent as in router=q_routing.
    rounds
        The length of each run.
    runs
        How many independent runs to play.
    seed
        The same seed gives the same runs.
    csv
        Save a row for each run and seat here.
    video
        Save the first run here, as a GIF.
    """
    from netgames.engine.lineup import as_rules, assign_seats, parse_lineup
    from netgames.engine.play import play as play_runs

    rules, lineup = as_rules(env), parse_lineup(learners)
    if video is not None:
        from netgames.engine.video import film

        film(rules, lineup, video, rounds=rounds, seed=seed)
        show(f"Video: {video}")
    with progress_bar("Playing") as progress:
        result = play_runs(rules, lineup, rounds=rounds, runs=runs, seed=seed, progress=progress)
    show(_table(result, assign_seats(rules, lineup)))
    if csv is not None:
        from netgames.experiments.results import write_csv

        write_csv(csv, result.to_frame())


def _table(result: "Result", typed: dict[int, str]) -> "Table":
    from netgames.core.rules import stretches
    from netgames.experiments.table import Table

    rules = result.rules
    batches = stretches((typed[seat], id(role)) for seat, role in enumerate(rules.seat_roles))
    groups = [
        seats
        for _, batch in batches
        for seats in ([batch] if len(batch) > _ALIKE_SHOWN else [[seat] for seat in batch])
    ]
    rows = [_row(result, seats, typed[seats[0]]) for seats in groups[:_ROWS_SHOWN]]
    totals = {"welfare": (result.mean_welfare, result.last_welfare)}
    totals |= {name: (x, result.last_reports[name]) for name, x in result.mean_reports.items()}
    notes = [
        f"{x.replace('_', ' ').capitalize()}: mean {y.mean():z.4g}, last {z.mean():z.4g}."
        for x, (y, z) in totals.items()
    ]
    if hidden := sum(map(len, groups[_ROWS_SHOWN:])):
        notes.append(f"{hidden} more seats are not shown.")
    return Table(
        f"{rules}: {result.runs:,} runs of {result.rounds:,} rounds",
        ["agent", "learner", "mean reward", "last reward", "most played", "observes"],
        rows,
        " ".join(notes),
    )


def _row(result: "Result", seats: Sequence[int], learner: str) -> list[str]:
    import numpy as np

    rules, first, last = result.rules, seats[0], seats[-1]
    shares = np.mean(result.action_counts[first : last + 1], axis=(0, 1)) / result.rounds
    likeliest = (-shares).argsort(kind="stable")[: min(_ACTIONS_SHOWN, np.count_nonzero(shares))]
    return [
        " to ".join(rules.seat_label(seat) for seat in sorted({first, last})),
        learner,
        f"{result.mean_reward[:, seats].mean():z.4g}",
        f"{result.last_reward[:, seats].mean():z.4g}",
        ", ".join(f"{rules.action_label(first, x)}: {shares[x]:.0%}" for x in likeliest),
        str(result.learners[first].needs),
    ]
