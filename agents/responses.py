"""From the values of actions to strategies. Arrays are (actions, lanes)."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.fastmath import exp, flush
from netgames.core.kernel import inline, kernel
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Probability

Ties = Literal["random", "stay"]
"""Among tied best actions: draw one uniformly, or keep the last action if it is one of them.
Neither depends on how the actions are numbered."""


def _summing_to_one(probabilities: tuple[float, ...]) -> tuple[float, ...]:
    if abs(sum(probabilities) - 1) > 1e-6:
        raise ValueError(f"it must sum to 1, not {sum(probabilities):g}")
    return probabilities


Mixed = Annotated[tuple[Probability, ...], AfterValidator(_summing_to_one)]
"""A mixed strategy as a parameter."""


def starting_strategy(seat: Seat, start: Mixed | None) -> Floats:
    """(actions,): `start`, which must fit the seat, or else the uniform strategy."""
    weights = np.ones(seat.actions) if start is None else np.array(start)
    if len(weights) != seat.actions:
        raise seat.refuse(f"its {len(weights)} probabilities do not fit {seat.action_space}")
    return weights / float(weights.sum())


def best_reply(seat: Seat, values: Floats, strategy: Floats, ties: Ties = "random") -> Step:
    return _best_reply(
        values, seat.tolerance, ties == "stay", seat.action, seat.scratch(), strategy
    )


def logit(seat: Seat, values: Floats, temperature: float, strategy: Floats) -> Step:
    """Probabilities in proportion to exp(value / temperature)."""
    return _logit(values, 1 / temperature, seat.scratch(), strategy)


def project(seat: Seat, points: Floats) -> Step:
    """Move each lane's point to the nearest probability vector."""
    return _project(seat.scratch(3), points)


@inline
def column_max(values: Floats, top: Floats) -> None:
    for lane in range(len(top)):
        top[lane] = values[0, lane]
    for action in range(1, len(values)):
        for lane in range(len(top)):
            top[lane] = max(top[lane], values[action, lane])


@inline
def pick(values: Floats, actions: Ints, picked: Floats) -> None:
    """Each lane's value of its own action. Comparisons vectorise, where indexing does not."""
    for action in range(len(values)):
        for lane in range(len(picked)):
            value, before = values[action, lane], picked[lane]
            picked[lane] = value if actions[lane] == action else before


@inline
def gain_over(policy: Floats, benchmark: Floats, values: Floats, gain: Floats) -> None:
    """How much more `policy` is worth than `benchmark`."""
    gain[:] = 0
    for action in range(len(values)):
        for lane in range(len(gain)):
            # Relative to one action, so that a large common part cannot magnify rounding.
            value = values[action, lane] - values[0, lane]
            gain[lane] += (policy[action, lane] - benchmark[action, lane]) * value


@inline
def normalise(weights: Floats, row: Floats) -> None:
    """Scale each lane's weights to sum to 1. `row` is scratch."""
    for lane in range(len(row)):
        row[lane] = weights[0, lane]
    for action in range(1, len(weights)):
        for lane in range(len(row)):
            row[lane] += weights[action, lane]
    for action in range(len(weights)):
        for lane in range(len(row)):
            weights[action, lane] /= row[lane]


@inline
def unit_reward(reward: float, low: float, span: float) -> float:
    """A reward on the scale on which its nominal range is [0, 1], and clipped to that."""
    return min(max((reward - low) * (1 / span), 0.0), 1.0)


@inline
def flush_signed(x: float) -> float:
    """`flush` for an estimate, which may approach 0 from either side."""
    return math.copysign(flush(abs(x)), x)


@kernel
def copy(source: Array, target: Array) -> None:
    for row in range(source.shape[0]):
        for lane in range(source.shape[1]):
            target[row, lane] = source[row, lane]


@kernel
def explore(policy: Floats, exploration: float, strategy: Floats) -> None:
    """Follow `policy`, but with probability `exploration` act uniformly. The arrays may be one."""
    floor = exploration / len(policy)
    for action in range(len(policy)):
        source, target = policy[action], strategy[action]
        for lane in range(len(source)):
            target[lane] = (1 - exploration) * source[lane] + floor


@kernel
def explore_by_lane(exploration: Floats, strategy: Floats) -> None:
    even = 1 / len(strategy)
    for action in range(len(strategy)):
        for lane in range(len(exploration)):
            strategy[action, lane] += exploration[lane] * (even - strategy[action, lane])


@kernel
def make_certain(actions: Ints, strategy: Floats) -> None:
    for action in range(len(strategy)):
        for lane in range(len(actions)):
            strategy[action, lane] = actions[lane] == action


@kernel
def count_round(rounds: Floats) -> None:
    for lane in range(len(rounds)):
        rounds[lane] += 1


@kernel
def _project(rows: Floats, points: Floats) -> None:
    """Michelot's method: raise a cut until what lies above it sums to 1. It needs no sorting."""
    cut, total, count = rows[0], rows[1], rows[2]
    cut[:] = -math.inf
    for _ in range(len(points)):
        total[:] = 0
        count[:] = 0
        for action in range(len(points)):
            for lane in range(len(cut)):
                is_above = points[action, lane] > cut[lane]
                total[lane] += points[action, lane] if is_above else 0.0
                count[lane] += is_above
        raised = 0
        for lane in range(len(cut)):
            higher = (total[lane] - 1) / count[lane]
            raised += higher > cut[lane]
            cut[lane] = max(cut[lane], higher)
        if not raised:
            break
    for action in range(len(points)):
        for lane in range(len(cut)):
            points[action, lane] = max(points[action, lane] - cut[lane], 0.0)


@kernel
def _best_reply(
    values: Floats, tolerance: float, stay: bool, last: Ints, row: Floats, strategy: Floats
) -> None:
    column_max(values, row)
    for action in range(len(values)):
        for lane in range(len(row)):
            strategy[action, lane] = values[action, lane] >= row[lane] - tolerance
    if stay:
        for lane in range(len(row)):
            row[lane] = last[lane] >= 0 and strategy[last[lane], lane] > 0
        for action in range(len(values)):
            for lane in range(len(row)):
                strategy[action, lane] *= (row[lane] == 0) | (last[lane] == action)
    normalise(strategy, row)


@kernel
def _logit(values: Floats, sharpness: float, row: Floats, strategy: Floats) -> None:
    column_max(values, row)
    for action in range(len(values)):
        for lane in range(len(row)):
            strategy[action, lane] = exp((values[action, lane] - row[lane]) * sharpness)
    normalise(strategy, row)
