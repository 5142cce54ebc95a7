"""From the values of actions to strategies. Arrays are (actions, lanes)."""

from typing import Literal

from netgames.core.arrays import Floats, Ints
from netgames.core.fastmath import exp
from netgames.core.kernel import inline, kernel
from netgames.core.program import Step
from netgames.core.seat import Seat

Ties = Literal["random", "stay"]
"""Among tied best actions: draw one uniformly, or keep the last action if it is one of them.
Neither depends on how the actions are numbered."""


def best_reply(seat: Seat, values: Floats, strategy: Floats, ties: Ties = "random") -> Step:
    return _best_reply(
        values, seat.tolerance, ties == "stay", seat.action, seat.scratch(), strategy
    )


def logit(seat: Seat, values: Floats, temperature: float, strategy: Floats) -> Step:
    """Probabilities in proportion to exp(value / temperature)."""
    return _logit(values, 1 / temperature, seat.scratch(), strategy)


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


@kernel
def copy(source: Floats, target: Floats) -> None:
    for row in range(source.shape[0]):
        for lane in range(source.shape[1]):
            target[row, lane] = source[row, lane]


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
