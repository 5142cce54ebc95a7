"""Recorders that hold play against the stage game: regrets, equilibrium gaps, welfare anchors."""

from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import kernel
from netgames.core.program import Step
from netgames.core.stage import StageWorld
from netgames.engine.recorders import tally_actions
from netgames.engine.shards import Bench, Recorder, Tap
from netgames.errors import InputError


def record_regrets(bench: Bench) -> Tap:
    """Each seat's external and swap regret per round, without enumerating joint actions."""
    world = _stage_world(bench)
    regrets = bench.memory.scratch(2, len(world.rules.agents), world.runs)
    steps: list[Step] = []
    batches = []
    for player in bench.match.players:
        seat = player.seat
        payoffs = bench.match.watch("deviation_payoffs", seat.seats).values
        gains = bench.memory.state(seat.actions, seat.actions, seat.lanes)
        steps.append(_add_gains(seat.action, payoffs, gains))
        batches.append((seat.seats, gains))

    def summarise() -> None:
        for seats, gains in batches:
            totals = np.array([gains.sum(axis=0).max(axis=0), gains.max(axis=1).sum(axis=0)])
            regrets[:, seats] = totals.reshape(2, len(seats), -1) / bench.rounds

    per_run: dict[Hashable, Array] = {"external_regret": regrets[0].T, "swap_regret": regrets[1].T}
    return Tap(steps, per_run, after_shard=[summarise])


def record_nash_gaps(bench: Bench) -> Tap:
    """The Nash gaps of the last round's strategies and of the actions' empirical frequencies."""
    world = _tabular_world(bench)
    counts, strategies, steps = zip(
        *(tally_actions(bench, x) for x in bench.match.players), strict=True
    )
    gaps = bench.memory.scratch(2, world.runs)

    def by_seat(batches: Sequence[Array]) -> list[Floats]:
        split = (batch.reshape(len(batch), -1, world.runs).swapaxes(0, 1) for batch in batches)
        return [strategy for batch in split for strategy in batch]

    def summarise() -> None:
        tables = world.payoff_tables()
        gaps[0] = _nash_gap(tables, by_seat(strategies))
        gaps[1] = _nash_gap(tables, by_seat([count / bench.rounds for count in counts]))

    per_run: dict[Hashable, Array] = {"nash_gap": gaps[0], "average_nash_gap": gaps[1]}
    return Tap(list(chain(*steps)), per_run, after_shard=[summarise])


def record_anchors(bench: Bench) -> Tap:
    """The welfare of the optimum and of the best and worst pure equilibria."""
    world = _tabular_world(bench)
    anchors = bench.memory.scratch(3, world.runs)

    def summarise() -> None:
        tables = world.payoff_tables()
        is_stable = np.ones(tables.shape[1:], dtype=bool)
        for player in bench.match.players:
            for seat in player.seats:
                best = tables[seat].max(axis=seat, keepdims=True)
                is_stable &= tables[seat] >= best - player.seat.tolerance
        welfare = tables.sum(axis=0).reshape(-1, world.runs)
        at_equilibria = np.where(is_stable.reshape(welfare.shape), welfare, np.nan)
        anchors[:] = (
            welfare.max(axis=0),
            np.fmax.reduce(at_equilibria),
            np.fmin.reduce(at_equilibria),
        )

    names = ("optimal_welfare", "best_equilibrium_welfare", "worst_equilibrium_welfare")
    return Tap(per_run=dict(zip(names, anchors, strict=True)), after_shard=[summarise])


METRICS: dict[str, Recorder] = {
    "external_regret": record_regrets,
    "swap_regret": record_regrets,
    "cce_gap": record_regrets,
    "ce_gap": record_regrets,
    "nash_gap": record_nash_gaps,
    "average_nash_gap": record_nash_gaps,
    "optimal_welfare": record_anchors,
    "best_equilibrium_welfare": record_anchors,
    "worst_equilibrium_welfare": record_anchors,
}
"""The recorder behind each costly attribute of a `Result`."""


def _stage_world(bench: Bench) -> StageWorld:
    world = bench.match.world
    if not isinstance(world, StageWorld):
        raise InputError(
            f"This metric needs a stage game with finitely many actions; {world.rules} has none."
        )
    return world


def _tabular_world(bench: Bench) -> StageWorld:
    world = _stage_world(bench)
    world.table_feeds()  # refuses a game that is too large now, rather than after the play
    return world


def _nash_gap(tables: Floats, strategies: Sequence[Floats]) -> Floats:
    """The most that any player gains by deviating, in each run (the last axis)."""
    gaps = []
    for seat, own in enumerate(strategies):
        values = np.moveaxis(tables[seat], seat, 0)
        for other in reversed([*strategies[:seat], *strategies[seat + 1 :]]):
            values = np.einsum("...ar,ar->...r", values, other)
        gaps.append(((values.max(axis=0) - values) * own).sum(axis=0))
    return np.asarray(np.max(gaps, axis=0))


@kernel
def _add_gains(actions: Ints, payoffs: Floats, gains: Floats) -> None:
    """`gains[a, b]` totals what playing b would have added in the rounds in which a was played."""
    for alternative in range(len(payoffs)):
        for lane in range(len(actions)):
            played = actions[lane]
            gains[played, alternative, lane] += payoffs[alternative, lane] - payoffs[played, lane]
