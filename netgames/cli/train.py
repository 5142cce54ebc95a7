"""The `train` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from netgames.cli.terminal import progress_bar, show
from netgames.errors import InputError

if TYPE_CHECKING:
    from netgames.baselines.plan import Plan
    from netgames.core.learner import Learner
    from netgames.experiments.table import Table

_POLICIES_SHOWN = 16


def train(
    env: str,
    /,
    *learners: str,
    out: Path = Path("policies"),
    rounds: int = 100,
    seed: int = 0,
    seeds: int = 1,
    opponent_mode: Literal["forget", "persist", "frozen"] = "forget",
    runs: int = 200,
    threads: int = 1,
    resume: bool = False,
    tensorboard: bool = False,
) -> None:
    """Train deep learners, save their policies, and show what they earn on unseen runs.

    Parameters
    ----------
    env
        Such as matrix_game:game=chicken or interference_channel:links=3,bands=4.
    learners
        One for all seats, one for each seat, or by role or agent as in mover=mappo. They can be
        deep, such as ppo:steps=50000, classical, or checkpoints.
    out
        The folder for the checkpoints. A checkpoint's path names its policy in other commands.
    rounds
        The length of an episode.
    seed
        The first seed. The same seed gives the same weights.
    seeds
        How many seeds to train.
    opponent_mode
        Whether classical learners forget at each training episode, keep learning, or never learn.
    runs
        How many runs to evaluate each seed on.
    threads
        How many threads torch may use.
    resume
        Continue from the checkpoints in the folder, until the budgets are spent.
    tensorboard
        Also log rewards and losses in the folder, for TensorBoard.
    """
    from netgames.baselines import train_seeds
    from netgames.baselines.plan import plan_training
    from netgames.core.checks import checked_count
    from netgames.engine.lineup import as_rules, parse_lineup

    rules, lineup = as_rules(env), parse_lineup(learners)
    plan = plan_training(rules, lineup, rounds, opponent_mode)
    if not plan.courses:
        raise InputError(
            "There is nothing to train: name a deep learner, such as ppo. "
            "A q_mover is trained from Python, by QMover().train(env)."
        )
    chosen = range(seed, seed + checked_count("seeds", seeds, 10_000))
    checked_count("runs", runs, 10**6)
    with progress_bar("Training") as progress:
        lineups = train_seeds(
            rules,
            lineup,
            chosen,
            rounds=rounds,
            opponent_mode=opponent_mode,
            threads=threads,
            progress=progress,
            folder=out,
            resume=resume,
            tensorboard=tensorboard,
        )
    show(_table(plan, chosen, lineups, runs, out))


def _table(
    plan: "Plan", seeds: range, lineups: Sequence[Sequence["Learner"]], runs: int, out: Path
) -> "Table":
    import numpy as np

    from netgames.baselines.records import checkpoint_path
    from netgames.engine.play import play
    from netgames.experiments.statistics import estimate
    from netgames.experiments.summaries import with_interval
    from netgames.experiments.table import Table

    results = (
        play(plan.rules, lineup, rounds=plan.rounds, runs=runs, seed=seed)
        for seed, lineup in zip(seeds, lineups, strict=True)
    )
    rewards = np.array([result.mean_reward.mean(axis=0) for result in results])

    def earned(seats: list[int]) -> str:
        value, low, high = map(float, estimate(rewards[np.newaxis, :, seats].mean(axis=2)))
        return with_interval(value, low, high, 3)

    rows = [
        [
            course.name,
            course.label,
            f"{getattr(lineups[0][course.seats[0]], 'trained_steps', 0):,}",
            earned(course.seats),
            str(checkpoint_path(out, seeds[0], course)),
        ]
        for course in plan.courses[:_POLICIES_SHOWN]
    ]
    notes = [f"Rewards are per round and seat, over {runs:,} unseen runs."]
    if len(seeds) > 1:
        notes.append(f"Intervals are 95% over {len(seeds)} seeds, each of which has a folder.")
    if (hidden := len(plan.courses) - _POLICIES_SHOWN) > 0:
        notes.append(f"{hidden} more policies are not shown.")
    return Table(
        f"{plan.rules}: episodes of {plan.rounds:,} rounds",
        ["policy", "learner", "steps", "mean reward", "checkpoint"],
        rows,
        " ".join(notes),
    )
