"""Beliefs that the others play independent, fixed strategies, and the payoffs that they promise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from netgames.agents.responses import flush_signed
from netgames.core.arrays import Floats, Ints
from netgames.core.fastmath import flush
from netgames.core.kernel import kernel
from netgames.core.program import Step
from netgames.core.seat import Seat


class Tally(NamedTuple):
    """Weights on the actions that the others have played."""

    weights: Floats
    """(the others' actions, seat after seat, lanes): beliefs are in proportion to these."""
    total: Floats
    """(lanes,): the weight on each other seat."""
    gain: float
    update: Step


class Beliefs(NamedTuple):
    """Each field but `values` goes to the field of a `Rule` with the same name."""

    values: Floats
    """(actions, lanes): each own action's expected payoff."""
    prepare: list[Step]
    decide: list[Step]
    update: list[Step]


def tally(
    seat: Seat,
    prior: float,
    belief: Sequence[float] | None = None,
    decay: float = 1.0,
    gain: float = 1.0,
) -> Tally:
    """Each round, weights are multiplied by `decay` and each observed action's grows by `gain`.

    They start in proportion to `belief`, or uniform, with a total of `prior` for each other seat.
    """
    counts = np.array(seat.others_counts, dtype=np.int64)
    initial = prior * initial_belief(seat, belief)
    weights, total = seat.state(len(initial), initial=initial), seat.state(initial=prior)
    update = _observe(seat.others_actions, counts, decay, gain, weights, total)
    return Tally(weights, total, gain, update)


def initial_belief(seat: Seat, belief: Sequence[float] | None = None) -> Floats:
    """Weights on the others' actions, seat after seat, scaled to sum to 1 for each seat."""
    owners = np.repeat(np.arange(seat.players - 1), seat.others_counts)
    weights = np.ones(len(owners)) if belief is None else np.array(belief)
    if len(weights) != len(owners):
        raise seat.refuse(
            f"its belief has {len(weights)} weights, and the others have {len(owners)} actions"
        )
    totals = np.bincount(owners, weights)
    if not totals.all():
        raise seat.refuse("its belief gives no weight to any action of one of the others")
    return weights / totals[owners]


def beliefs_from(seat: Seat, seen: Tally) -> Beliefs:
    values = seat.scratch(seat.actions)
    expect = expected_payoffs(seat, seat.payoff_table, seen.weights, values)
    if seat.players > 2 or seat.game_changes:
        return Beliefs(values, [], [expect], [seen.update])
    # Against one opponent the values are linear in the belief, so a round costs no table look-ups.
    shift = move_mean(seat.deviation_payoffs, seen.gain, seen.total, values)
    return Beliefs(values, [expect], [], [seen.update, shift])


def expected_payoffs(seat: Seat, table: Floats, weights: Floats, values: Floats) -> Step:
    """The step that averages `table` over the others' actions; all zeros where no weight is."""
    counts = np.array(seat.others_counts, dtype=np.int64)
    return _expect(table, counts, weights, seat.scratch(table.shape[1]), seat.scratch(), values)


def payoffs_against_strategies(seat: Seat) -> tuple[Floats, list[Step]]:
    """Each action's expected payoff under the others' last strategies, and the steps for it."""
    counts = np.array(seat.others_counts, dtype=np.int64)
    weights, values = seat.scratch(sum(seat.others_counts)), seat.scratch(seat.actions)
    stack = _stack(seat.others_strategies, counts, weights)
    return values, [stack, expected_payoffs(seat, seat.payoff_table, weights, values)]


@kernel
def _stack(strategies: Floats, counts: Ints, weights: Floats) -> None:
    row = 0
    for other in range(len(counts)):
        for action in range(counts[other]):
            for lane in range(weights.shape[1]):
                weights[row, lane] = strategies[action, other, lane]
            row += 1


@kernel
def move_mean(sample: Floats, gain: float, total: Floats, mean: Floats) -> None:
    """Add a sample of weight `gain` to a weighted mean. `total` includes it already."""
    for row in range(len(mean)):
        for lane in range(len(total)):
            error = sample[row, lane] - mean[row, lane]
            mean[row, lane] = flush_signed(mean[row, lane] + error * (gain / total[lane]))


@kernel
def _observe(
    actions: Ints, counts: Ints, decay: float, gain: float, weights: Floats, total: Floats
) -> None:
    row = 0
    for other in range(len(counts)):
        for action in range(counts[other]):
            for lane in range(len(total)):
                seen = gain if actions[other, lane] == action else 0.0
                weights[row, lane] = flush(weights[row, lane] * decay) + seen
            row += 1
    for lane in range(len(total)):
        total[lane] = total[lane] * decay + gain


@kernel
def _expect(
    table: Floats, counts: Ints, weights: Floats, joint: Floats, total: Floats, values: Floats
) -> None:
    lanes = len(total)
    # Build the joint distribution a seat at a time, in place from the back.
    joint[0] = 1
    size, first = 1, 0
    for count in counts:
        total[:] = 0
        for row in range(first, first + count):
            for lane in range(lanes):
                total[lane] += weights[row, lane]
        for profile in range(size * count - 1, -1, -1):
            before, row = joint[profile // count], weights[first + profile % count]
            for lane in range(lanes):
                share = row[lane] / total[lane] if total[lane] > 0 else 0.0
                joint[profile, lane] = before[lane] * share
        size, first = size * count, first + count
    values[:] = 0
    for action in range(len(values)):
        for profile in range(size):
            for lane in range(lanes):
                values[action, lane] += table[action, profile, lane] * joint[profile, lane]
