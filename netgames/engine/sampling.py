"""Turn strategies into actions."""

import math

import numpy as np
from gymnasium.spaces import Box

from netgames.core.arrays import Array, Bools, Floats, Floats32, Ints, Streams
from netgames.core.kernel import kernel
from netgames.core.learner import Interval, Normal
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.streams import normal, uniform

Strategy = Floats | Normal | Interval


def check_form(seat: Seat, strategy: Strategy) -> None:
    """Refuse a strategy whose arrays do not fit the seat, before a kernel can overrun them."""
    space = seat.action_space
    shape = (space.shape[0] if isinstance(space, Box) else seat.actions, seat.lanes)
    if isinstance(strategy, tuple) != isinstance(space, Box):
        raise seat.refuse(f"its kind of strategy does not suit the action space {space}")
    for part in strategy if isinstance(strategy, tuple) else [strategy]:
        is_plain = isinstance(part, np.ndarray) and part.flags.c_contiguous
        if not (is_plain and part.shape == shape and part.dtype == np.float64):
            raise seat.refuse(f"its strategy must be a contiguous float64 array of shape {shape}")


def draw(seat: Seat, strategy: Strategy, streams: Streams, actions: Array) -> Step:
    """The step that draws each lane's action. Whatever the strategy holds, it is in the space."""
    if isinstance(strategy, tuple) and isinstance(space := seat.action_space, Box):
        is_normal = isinstance(strategy, Normal)
        first, second = strategy
        return _draw_continuous(first, second, is_normal, space.low, space.high, streams, actions)
    return _draw_discrete(np.asarray(strategy), streams, seat.scratch(), actions)


def restrict(seat: Seat, strategy: Floats) -> tuple[Floats, Step]:
    """The strategy given that the action is not masked; uniform if it favours only masked ones."""
    allowed = seat.scratch(seat.actions)
    return allowed, _restrict(strategy, seat.action_mask, seat.scratch(2), allowed)


def strategy_check(seat: Seat, strategy: Strategy) -> list[Step]:
    """The steps that refuse a strategy that is not a distribution."""
    is_discrete = not isinstance(strategy, tuple)
    complaint = "not probabilities that sum to 1" if is_discrete else "not finite"

    def check(part: Floats) -> Step:
        bad_lane = np.array([-1])

        def explain() -> None:
            lane, bad_lane[0] = bad_lane[0], -1
            if lane >= 0:
                raise seat.refuse(f"its strategy {part[:, lane]} is {complaint}")

        call = _find_invalid(part, is_discrete, bad_lane)
        call.explanations = (explain,)
        return call

    return [check(part) for part in (strategy if isinstance(strategy, tuple) else [strategy])]


@kernel
def _find_invalid(strategy: Floats, is_discrete: bool, bad_lane: Ints) -> bool:
    for lane in range(strategy.shape[1]):
        total = least = 0.0
        for row in range(len(strategy)):
            total += strategy[row, lane]
            least = min(least, strategy[row, lane])
        if not (abs(total - 1) <= 1e-6 and least >= -1e-9 if is_discrete else math.isfinite(total)):
            bad_lane[0] = lane
            return True
    return False


@kernel
def _restrict(strategy: Floats, mask: Bools, totals: Floats, allowed: Floats) -> None:
    mass, count = totals[0], totals[1]
    totals[:] = 0
    for action in range(len(mask)):
        for lane in range(len(mass)):
            mass[lane] += strategy[action, lane] * mask[action, lane]
            count[lane] += mask[action, lane]
    for action in range(len(mask)):
        for lane in range(len(mass)):
            share = strategy[action, lane] / mass[lane] if mass[lane] > 0 else 1 / count[lane]
            allowed[action, lane] = share if mask[action, lane] else 0.0


@kernel
def _draw_discrete(strategy: Floats, streams: Streams, rest: Floats, actions: Ints) -> None:
    for lane in range(len(actions)):
        rest[lane] = uniform(streams, lane)
        actions[lane] = 0
    # The last action with positive probability that the draw reaches: never an impossible one,
    # even if rounding leaves the sum just short of 1.
    for action in range(len(strategy)):
        for lane in range(len(actions)):
            probability, left = strategy[action, lane], rest[lane]
            actions[lane] = action if (left >= 0) & (probability > 0) else actions[lane]
            rest[lane] = left - probability


@kernel
def _draw_continuous(
    first: Floats,
    second: Floats,
    is_normal: bool,
    low: Array,
    high: Array,
    streams: Streams,
    actions: Floats32,
) -> None:
    for axis in range(len(low)):
        for lane in range(len(actions)):
            if is_normal:
                value = first[axis, lane] + second[axis, lane] * normal(streams, lane)
            else:
                width = second[axis, lane] - first[axis, lane]
                value = first[axis, lane] + width * uniform(streams, lane)
            actions[lane, axis] = min(value, high[axis]) if value > low[axis] else low[axis]
