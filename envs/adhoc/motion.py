"""Place nodes in the disk and move them. `places` is (runs, nodes, 2), in radio ranges."""

import math

from netgames.core import adhoc, piloting
from netgames.core.arrays import Floats, Floats32, Ints, Streams
from netgames.core.kernel import inline, kernel
from netgames.core.piloting import length, velocity_toward
from netgames.core.streams import uniform


@inline
def _random_point(radius: float, streams: Streams, run: int) -> tuple[float, float]:
    distance = radius * math.sqrt(uniform(streams, run))
    angle = 2 * math.pi * uniform(streams, run)
    return distance * math.cos(angle), distance * math.sin(angle)


@kernel
def scatter(first: int, stop: int, radius: float, streams: Streams, places: Floats) -> None:
    for run in range(len(places)):
        for node in range(first, stop):
            places[run, node, 0], places[run, node, 1] = _random_point(radius, streams, run)


@kernel
def follow_compass(actions: Ints, velocities: Floats32) -> None:
    for lane in range(len(actions)):
        for axis in range(2):
            velocities[lane, axis] = adhoc.HEADINGS[actions[lane], axis]


@kernel
def follow_macros(
    actions: Ints,
    seen: Floats32,
    slots: int,
    speed: float,
    radius: float,
    minds: Floats,
    velocities: Floats32,
) -> None:
    for lane in range(len(actions)):
        x, y = piloting.goal(actions[lane], seen[lane], slots, speed, radius, minds[lane])
        velocities[lane, 0], velocities[lane, 1] = velocity_toward(x, y, speed)


@kernel
def reflect(slots: int, speed: float, radius: float, minds: Floats, seen: Floats32) -> None:
    for lane in range(len(seen)):
        own, mind = seen[lane], minds[lane]
        piloting.think(own, slots, speed, radius, mind)
        own[adhoc.POSTED] = mind[piloting.TENURE] > 0
        own[adhoc.GAP_SHARE] = own[adhoc.GAP_NEARNESS] = 0
        if mind[piloting.GAP_HOPS]:
            x, y = piloting.goal(adhoc.BRIDGE, own, slots, speed, radius, mind)
            own[adhoc.GAP_SHARE] = 1 / (mind[piloting.GAP_HOPS] - 1)
            own[adhoc.GAP_NEARNESS] = 1 / (1 + length(x, y))


@kernel
def move(velocities: Floats32, speed: float, radius: float, places: Floats, seen: Floats32) -> None:
    """Move the last nodes, at no more than full speed. One that crosses the rim is put on it."""
    movers, runs, _ = velocities.shape
    for mover in range(movers):
        node = places.shape[1] - movers + mover
        for run in range(runs):
            dx, dy = float(velocities[mover, run, 0]), float(velocities[mover, run, 1])
            old_x, old_y = places[run, node, 0], places[run, node, 1]
            stride = speed / length(dx, dy) if dx * dx + dy * dy > 1 else speed
            x, y = old_x + stride * dx, old_y + stride * dy
            if x * x + y * y > radius * radius:
                x, y = x * radius / length(x, y), y * radius / length(x, y)
            places[run, node, 0], places[run, node, 1] = x, y
            seen[mover, run, adhoc.MOVED_X] = min(max((x - old_x) / speed, -1.0), 1.0)
            seen[mover, run, adhoc.MOVED_Y] = min(max((y - old_y) / speed, -1.0), 1.0)


@kernel
def roam(
    first: int, speed: float, radius: float, streams: Streams, waypoints: Floats, places: Floats
) -> None:
    """The random-waypoint model, without pauses."""
    for run in range(len(places)):
        for index in range(waypoints.shape[1]):
            place, waypoint = places[run, first + index], waypoints[run, index]
            x, y = waypoint[0] - place[0], waypoint[1] - place[1]
            if length(x, y) <= speed:
                waypoint[0], waypoint[1] = _random_point(radius, streams, run)
            x, y = velocity_toward(x, y, speed)
            place[0] += speed * x
            place[1] += speed * y
