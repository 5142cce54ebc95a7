"""Beliefs that the others play independent, fixed strategies, and the payoffs that they promise."""

from typing import NamedTuple

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import kernel
from netgames.core.program import Step
from netgames.core.seat import Seat


class Beliefs(NamedTuple):
    """Each field but `values` and `weights` goes to the field of a `Rule` with the same name."""

    values: Floats
    """(actions, lanes): each own action's expected payoff."""
    weights: Floats
    """(the others' actions, seat after seat, lanes): beliefs are in proportion to these."""
    prepare: list[Step]
    decide: list[Step]
    update: list[Step]


def empirical_beliefs(seat: Seat, prior: float, decay: float = 1.0, gain: float = 1.0) -> Beliefs:
    """Each round, weights are multiplied by `decay` and each observed action's grows by `gain`.

    They start uniform, with a total of `prior` for each other seat.
    """
    counts = np.array(seat.others_counts, dtype=np.int64)
    initial = np.repeat(prior / counts, counts)
    weights, total = seat.state(len(initial), initial=initial), seat.state(initial=prior)
    values = seat.scratch(seat.actions)
    expect = expected_payoffs(seat, seat.payoff_table, weights, values)
    observe = _observe(seat.others_actions, counts, decay, gain, weights, total)
    if len(counts) > 1 or seat.game_changes:
        return Beliefs(values, weights, [], [expect], [observe])
    # Against one opponent the values are linear in the belief, so a round costs no table look-ups.
    shift = move_mean(seat.deviation_payoffs, gain, total, values)
    return Beliefs(values, weights, [expect], [], [observe, shift])


def expected_payoffs(seat: Seat, table: Floats, weights: Floats, values: Floats) -> Step:
    """The step that averages `table` over the others' actions; all zeros where no weight is."""
    counts = np.array(seat.others_counts, dtype=np.int64)
    return _expect(table, counts, weights, seat.scratch(table.shape[1]), seat.scratch(), values)


@kernel
def move_mean(sample: Floats, gain: float, total: Floats, mean: Floats) -> None:
    """Add a sample of weight `gain` to a weighted mean. `total` includes it already."""
    for row in range(len(mean)):
        for lane in range(len(total)):
            mean[row, lane] += (sample[row, lane] - mean[row, lane]) * (gain / total[lane])


@kernel
def _observe(
    actions: Ints, counts: Ints, decay: float, gain: float, weights: Floats, total: Floats
) -> None:
    row = 0
    for other in range(len(counts)):
        for action in range(counts[other]):
            for lane in range(len(total)):
                seen = gain if actions[other, lane] == action else 0.0
                weights[row, lane] = weights[row, lane] * decay + seen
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
