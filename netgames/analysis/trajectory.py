"""Paths through the players' mixed strategies, of continuous dynamics or of learners."""

from typing import Literal, NamedTuple

import numpy as np

from netgames.core.arrays import Floats
from netgames.engine.result import Result
from netgames.errors import InputError, unknown_name
from netgames.solvers import Profile


class Trajectory(NamedTuple):
    times: Floats
    strategies: list[Floats]
    """For each player, (times, actions)."""

    @property
    def end(self) -> Profile:
        return tuple(strategy[-1] for strategy in self.strategies)


def learner_path(
    result: Result, run: int = 0, of: Literal["frequencies", "strategies"] = "frequencies"
) -> Trajectory:
    """A run of `play(..., trace=True)`: its action frequencies so far, or its strategies."""
    if of not in ("frequencies", "strategies"):
        raise unknown_name("kind of path", of, ("frequencies", "strategies"))
    if not (isinstance(run, int | np.integer) and 0 <= run < result.runs):
        raise InputError(f"run must be from 0 to {result.runs - 1}, not {run!r}.")
    if not all(counts := result.rules.action_counts):
        raise InputError("A path needs finitely many actions for every seat.")
    trace, rounds = result.trace, np.arange(1.0, result.rounds + 1)
    if of == "strategies":
        return Trajectory(rounds, [strategies[run] for strategies in trace.strategies])
    played = (
        x[run, :, np.newaxis] == np.arange(n) for x, n in zip(trace.actions, counts, strict=True)
    )
    return Trajectory(rounds, [x.cumsum(axis=0) / rounds[:, np.newaxis] for x in played])
