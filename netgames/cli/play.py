"""The `play` command."""

from pathlib import Path
from typing import TYPE_CHECKING

from netgames.cli.terminal import progress_bar, show

if TYPE_CHECKING:
    from netgames.engine.result import Result
    from netgames.experiments.table import Table

_SEATS_SHOWN, _ACTIONS_SHOWN = 16, 4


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
    from netgames.engine.lineup import as_rules, parse_lineup
    from netgames.engine.play import play as play_runs

    rules, lineup = as_rules(env), parse_lineup(learners)
    if video is not None:
        from netgames.engine.video import film

        film(rules, lineup, video, rounds=rounds, seed=seed)
        show(f"Video: {video}")
    with progress_bar("Playing") as progress:
        result = play_runs(rules, lineup, rounds=rounds, runs=runs, seed=seed, progress=progress)
    show(_table(result))
    if csv is not None:
        from netgames.experiments.results import write_csv

        write_csv(csv, result.to_frame())


def _table(result: "Result") -> "Table":
    from netgames.experiments.table import Table

    rules = result.rules
    rows = []
    for seat, agent in enumerate(result.agents[:_SEATS_SHOWN]):
        shares = result.action_counts[seat].mean(axis=0) / result.rounds
        likeliest = (-shares).argsort(kind="stable")[:_ACTIONS_SHOWN]
        rows.append(
            [
                rules.seat_label(seat),
                str(result.learners[seat]),
                f"{result.mean_reward[:, seat].mean():z.4g}",
                f"{result.last_reward[:, seat].mean():z.4g}",
                ", ".join(f"{rules.action_label(seat, x)}: {shares[x]:.0%}" for x in likeliest),
                str(result.information[agent]),
            ]
        )
    totals = {"welfare": (result.mean_welfare, result.last_welfare)}
    totals |= {name: (x, result.last_reports[name]) for name, x in result.mean_reports.items()}
    notes = [
        f"{x.capitalize()}: mean {y.mean():z.4g}, last {z.mean():z.4g}."
        for x, (y, z) in totals.items()
    ]
    if (hidden := len(result.agents) - _SEATS_SHOWN) > 0:
        notes.append(f"{hidden} more seats are not shown.")
    return Table(
        f"{rules}: {result.runs:,} runs of {result.rounds:,} rounds",
        ["agent", "learner", "mean reward", "last reward", "most played", "observes"],
        rows,
        " ".join(notes),
    )
