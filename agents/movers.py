"""Hand-coded movers for the ad-hoc networks."""

from typing import Annotated

import numpy as np
from pydantic import Field

from netgames.agents.responses import copy, make_certain
from netgames.core import adhoc, piloting
from netgames.core.arrays import Floats, Floats32, Ints
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Interval, Learner, Rule
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Probability


def mover_chart(seat: Seat) -> adhoc.Chart:
    """The constants of the network. Any seat but a mover's is refused."""
    chart = adhoc.Chart(*seat.signal("chart").item())
    if seat.seats.start < chart.routers:
        raise seat.refuse("it moves nodes, and this seat routes packets")
    return chart


def head_for(
    seat: Seat, chart: adhoc.Chart, goals: Floats, allowed: Floats
) -> tuple[Floats | Interval, Step]:
    """The strategy that approaches (2, lanes) relative `goals`, and the step that sets it.

    `allowed` is (headings, lanes), and is 0 for the compass moves to avoid.
    """
    if chart.movement == adhoc.VELOCITY:
        velocities = seat.scratch(2)
        return Interval(velocities, velocities), _set_velocities(goals, chart.speed, velocities)
    strategy = seat.scratch(seat.actions)
    return strategy, _set_headings(goals, chart.speed, allowed, strategy)


class StillMover(Learner):
    """Stay where it started."""

    action_kinds = ("discrete", "continuous")

    def bind(self, seat: Seat) -> Rule:
        if mover_chart(seat).movement == adhoc.VELOCITY:
            return Rule(Interval(seat.scratch(2), seat.scratch(2)))
        return Rule(seat.state(seat.actions, initial=np.arange(seat.actions) == adhoc.STAY))


class RandomMover(Learner):
    """Walk at random, ignoring the network. With macro actions, always explore."""

    action_kinds = ("discrete", "continuous")

    def bind(self, seat: Seat) -> Rule:
        movement = mover_chart(seat).movement
        if movement == adhoc.VELOCITY:
            return Rule(Interval(seat.state(2, initial=-1), seat.state(2, initial=1)))
        explores = np.arange(seat.actions) == adhoc.EXPLORE
        chances = explores if movement == adhoc.MACRO else 1 / seat.actions
        return Rule(seat.state(seat.actions, initial=chances))


class PlugAndExplore(Learner):
    """Hold on where the network would split without it, else bridge a gap, else explore.

    It reads only its own observations, and remembers the last static nodes that it heard. Once it
    has found no gap for a long time, it plugs the long hops of flows (Chang's slide 46).
    """

    needs = Information.OBSERVATIONS
    action_kinds = ("discrete", "continuous")

    patience: Annotated[int, Field(ge=0, le=10**12)] = 300
    """Steps of exploring without finding a gap, after which it turns to the flows."""

    long_hop: Probability = 0.6
    """The shortest hop that it plugs, as a share of the range."""

    def bind(self, seat: Seat) -> Rule:
        chart, seen = mover_chart(seat), seat.observation
        # Deciding must leave the state alone, so it works on a draft that `remember` adopts.
        # A mind is read as a whole, so its numbers lie together.
        minds = seat.state(piloting.MIND_SIZE + 1, episodic=True).reshape(seat.lanes, -1)
        drafts = seat.scratch(piloting.MIND_SIZE + 1).reshape(seat.lanes, -1)
        macros = seat.scratch(dtype=np.int64)
        pace = chart.slots, chart.speed, chart.radius
        decide: list[Step] = [
            copy(minds, drafts),
            _choose_macros(seen, *pace, self.patience, self.long_hop, drafts, macros),
        ]
        strategy: Floats | Interval
        if chart.movement == adhoc.MACRO:
            strategy = seat.scratch(seat.actions)
            decide.append(make_certain(macros, strategy))
        else:
            goals, allowed = seat.scratch(2), seat.scratch(seat.actions)
            strategy, steer = head_for(seat, chart, goals, allowed)
            decide += [_aim(macros, seen, *pace, drafts, goals, allowed), steer]
        return Rule(strategy, decide, remember=[copy(drafts, minds)])


@kernel
def _choose_macros(
    seen: Floats32,
    slots: int,
    speed: float,
    radius: float,
    patience: int,
    long_hop: float,
    minds: Floats,
    macros: Ints,
) -> None:
    """The number after each mind counts the steps since the node last had a gap to attend to."""
    for lane in range(len(seen)):
        own, mind = seen[lane], minds[lane]
        piloting.think(own, slots, speed, radius, mind)
        if mind[piloting.TENURE] or mind[piloting.GAP_HOPS]:
            macros[lane], mind[-1] = adhoc.MAINTAIN if mind[piloting.TENURE] else adhoc.BRIDGE, 0
            continue
        macros[lane] = adhoc.EXPLORE
        mind[-1] += 1
        is_idle = mind[-1] > patience
        if is_idle and (own[adhoc.CARRIES] or piloting.longest_hop(own, slots)[0] > long_hop):
            macros[lane] = adhoc.PLUG


@kernel
def _aim(
    macros: Ints,
    seen: Floats32,
    slots: int,
    speed: float,
    radius: float,
    minds: Floats,
    goals: Floats,
    allowed: Floats,
) -> None:
    for lane in range(len(seen)):
        own = seen[lane]
        x, y = piloting.goal(macros[lane], own, slots, speed, radius, minds[lane])
        goals[0, lane], goals[1, lane] = x, y
        for action in range(len(allowed)):
            x, y = speed * adhoc.HEADINGS[action, 0], speed * adhoc.HEADINGS[action, 1]
            is_free = not own[adhoc.NEEDED] or piloting.tethered(own, slots, x, y) == 1
            allowed[action, lane] = is_free


@kernel
def _set_velocities(goals: Floats, speed: float, velocities: Floats) -> None:
    for lane in range(goals.shape[1]):
        x, y = piloting.velocity_toward(goals[0, lane], goals[1, lane], speed)
        velocities[0, lane], velocities[1, lane] = x, y


@kernel
def _set_headings(goals: Floats, speed: float, allowed: Floats, strategy: Floats) -> None:
    for lane in range(goals.shape[1]):
        best, least = 0, np.inf
        for action in range(len(strategy)):
            x = goals[0, lane] - speed * adhoc.HEADINGS[action, 0]
            y = goals[1, lane] - speed * adhoc.HEADINGS[action, 1]
            if allowed[action, lane] and x * x + y * y < least:
                best, least = action, x * x + y * y
        for action in range(len(strategy)):
            strategy[action, lane] = action == best
