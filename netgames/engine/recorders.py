"""What `play` records as it goes. Only the trace takes memory that grows with the rounds."""

from collections.abc import Hashable
from typing import Any

import numba
import numpy as np

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import kernel
from netgames.core.program import Step
from netgames.core.rules import Rules
from netgames.engine.player import Player
from netgames.engine.shards import Bench, Tap

CURVE_POINTS = 64


def window_ends(rounds: int) -> Ints:
    """The last round of each window of a learning curve: one round wide, then growing evenly."""
    if rounds <= CURVE_POINTS:
        return np.arange(1, rounds + 1)
    ends = [1]
    for left in range(CURVE_POINTS - 1, 0, -1):
        ends.append(max(ends[-1] + 1, round(ends[-1] * (rounds / ends[-1]) ** (1 / left))))
    return np.array([*ends[:-1], rounds])


def reward_centres(rules: Rules) -> Floats:
    """The middle of each seat's reward range, and of the welfare's.

    Moments about these add up over shards, and stay accurate however far payoffs are shifted.
    """
    centres = [sum(role.reward_range) / 2 for role in rules.seat_roles]
    return np.array([*centres, sum(centres)])


def record_rewards(bench: Bench) -> Tap:
    world = bench.match.world
    return _record_series(bench, "reward", world.rewards, reward_centres(world.rules))


def record_reports(bench: Bench) -> Tap:
    reports = bench.match.world.reports
    if not len(reports):
        return Tap()
    return _record_series(bench, "report", reports, np.zeros(len(reports) + 1))


def _record_series(bench: Bench, name: str, values: Floats, centres: Floats) -> Tap:
    """Each run's total and last value of each row, and curves of the rows and of their sum."""
    rows, runs = values.shape
    ends = window_ends(bench.rounds)
    window, total = bench.memory.state(rows + 1, runs), bench.memory.state(rows, runs)
    point = bench.memory.state(1, dtype=np.int64)
    moments = bench.memory.scratch(2, len(ends), rows + 1)
    rounds = bench.match.world.round
    return Tap(
        after_round=[
            _tally(values, rounds, ends, centres, bench.live_runs, point, window, total, moments)
        ],
        per_run={("total", name): total.T, ("last", name): values.T},
        totals={("moments", name): moments},
    )


def record_actions(bench: Bench) -> Tap:
    """How often each discrete action was played, and the strategies of the last round."""
    steps: list[Step] = []
    per_run: dict[Hashable, Array] = {}
    for player in bench.match.players:
        if (seat := player.seat).actions:
            counts, last, more_steps = tally_actions(bench, player)
            steps += more_steps
            per_run["action_counts", seat.seats] = by_run(counts, seat.seats)
            per_run["strategies", seat.seats] = by_run(last, seat.seats)
    return Tap(steps, per_run)


def tally_actions(bench: Bench, player: Player) -> tuple[Ints, Floats, list[Step]]:
    """Action counts and the last round's strategy, as (actions, lanes), with their steps."""
    seat, rounds = player.seat, bench.match.world.round
    counts = bench.memory.state(seat.actions, seat.lanes, dtype=np.int64)
    last = bench.memory.scratch(seat.actions, seat.lanes)
    keep = _keep_at(np.ravel(player.drawn_from), rounds, bench.rounds, last.ravel())
    return counts, last, [_count(seat.action, counts), keep]


def record_trace(bench: Bench) -> Tap:
    """Every round's rewards, actions and discrete strategies."""
    world = bench.match.world
    steps: list[Step] = []

    def keep(array: Array) -> Array:
        log = bench.memory.scratch(bench.rounds, *array.shape, dtype=array.dtype)
        steps.append(_append(array.reshape(-1), world.round, log.reshape(bench.rounds, -1)))
        return log

    per_run: dict[Hashable, Array] = {"trace_rewards": keep(world.rewards).transpose(2, 0, 1)}
    for player in bench.match.players:
        seats, strategy = player.seats, player.drawn_from
        per_run["trace_actions", seats] = by_run(np.moveaxis(keep(player.action), 1, -1), seats)
        if not isinstance(strategy, tuple):
            per_run["trace_strategies", seats] = by_run(keep(strategy), seats)
    return Tap(steps, per_run)


def by_run(array: Array, seats: range) -> Array:
    """A (..., lanes) array as a (runs, seats, ...) view."""
    split = array.reshape(*array.shape[:-1], len(seats), -1)
    return np.moveaxis(split, (-1, -2), (0, 1))


@kernel
def _tally(
    values: Floats,
    rounds: Ints,
    ends: Ints,
    centres: Floats,
    live_runs: Ints,
    point: Ints,
    window: Floats,
    total: Floats,
    moments: Floats,
) -> None:
    rows, runs = values.shape
    for row in range(rows):
        for run in range(runs):
            window[row, run] += values[row, run]
    at = point[0]
    if rounds[0] < ends[at]:
        return
    for row in range(rows):
        for run in range(runs):
            total[row, run] += window[row, run]
            window[rows, run] += window[row, run]
    weight = 1 / (ends[at] - (ends[at - 1] if at else 0))
    for row in range(rows + 1):
        first, second = _moments(window[row], live_runs[0], weight, centres[row])
        moments[0, at, row] += first
        moments[1, at, row] += second
        for run in range(runs):
            window[row, run] = 0
    point[0] += 1


@numba.njit(fastmath={"reassoc"}, no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[untyped-decorator]
def _moments(sums: Floats, count: int, weight: float, centre: float) -> Any:
    first = second = 0.0
    for run in range(count):
        offset = sums[run] * weight - centre
        first += offset
        second += offset * offset
    return first, second


@kernel
def _count(actions: Ints, counts: Ints) -> None:
    if len(counts) <= 8:  # few enough that comparing with each in vectors beats indexing
        for action in range(len(counts)):
            for lane in range(len(actions)):
                counts[action, lane] += actions[lane] == action
    else:
        for lane in range(len(actions)):
            counts[actions[lane], lane] += 1


@kernel
def _keep_at(values: Floats, rounds: Ints, when: int, kept: Floats) -> None:
    for index in range(len(values) if rounds[0] == when else 0):
        kept[index] = values[index]


@kernel
def _append(values: Array, rounds: Ints, log: Array) -> None:
    row = rounds[0] - 1
    for index in range(len(values)):
        log[row, index] = values[index]
