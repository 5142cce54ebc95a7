"""The macro actions of a mobile node, worked out from its own observations and nothing else.

The environment runs these for agents that choose macros. The hand-coded mover runs them itself when
its actions are compass moves or velocities.

A node's *mind* is a row of numbers: where it is exploring to, the static nodes that it heard last
with their components, and the gap between two components that it would bridge.
"""

import math

import numpy as np

from netgames.core.adhoc import (
    ANCHOR,
    BRIDGE,
    CARRIES,
    COMPONENT,
    DX,
    DY,
    EXPLORE,
    HEARD,
    HOP_X,
    HOP_Y,
    LEAVE,
    MAINTAIN,
    MEAN_HOP,
    MIDWAY_X,
    MIDWAY_Y,
    MOBILE,
    MOVED_X,
    MOVED_Y,
    NEEDED,
    OWN_FEATURES,
    PLUG,
    SLOT_FEATURES,
    X,
    Y,
)
from netgames.core.arrays import Floats, Floats32
from netgames.core.kernel import inline
from netgames.core.streams import uniform_at

_RECALL = 32  # static nodes that a mind holds
_AGE, _SALT, _WAY_X, _WAY_Y, _WAITED, _CURSOR, TENURE, _SPARE, GAP_HOPS, GAP_X, GAP_Y, _XS = range(
    12
)
_YS, _NAMES, MIND_SIZE = _XS + _RECALL, _XS + 2 * _RECALL, _XS + 3 * _RECALL

REACH = 0.9999
"""The longest link that a node plans on, which leaves room for rounding in float32."""

_SHORE = 0.6  # how far inside the rim it explores
_SPELL = 12  # steps for which it keeps a spot that it chose at random
_GRACE = 8  # it keeps a post where it is not needed for between one and three times as many steps
_DRIFTING = 120  # steps in a post during which it looks for a better spot
_SETTLING = 40  # steps before it tries gaps that one relay cannot close
_VIGIL = 60  # steps for which it waits at such a gap for helpers


@inline
def _chance(mind: Floats, period: int, purpose: int) -> float:
    """A random number of this node's own, which is drawn anew every `period` steps."""
    salt = np.float64(mind[_SALT]).view(np.uint64)
    phase = int(mind[_AGE] + period * uniform_at(salt, purpose))
    return uniform_at(salt, 4 * (1 + phase // period) + purpose)


@inline
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline
def think(seen: Floats32, slots: int, speed: float, radius: float, mind: Floats) -> None:
    """Take in one observation."""
    x, y = seen[X] * radius, seen[Y] * radius
    is_new = mind[_AGE] == 0
    if is_new:
        mind[_SALT] = x + math.pi * y  # where it began is random, so it can serve as a seed
    mind[_AGE] += 1
    if is_new or length(mind[_WAY_X] - x, mind[_WAY_Y] - y) < speed:
        # Chords between points near the rim, where isolated nodes are most common.
        angle = 2 * math.pi * _chance(mind, 1, 0)
        shore = max(radius - _SHORE, radius / 2)
        mind[_WAY_X], mind[_WAY_Y] = shore * math.cos(angle), shore * math.sin(angle)
    _memorise(seen, slots, x, y, mind)
    mind[GAP_HOPS] = 0
    # Two nodes that each make the other spare must not both leave, so each waits a random time.
    mind[_SPARE] = 0 if seen[NEEDED] else mind[_SPARE] + 1
    mind[TENURE] += seen[NEEDED]
    if mind[_SPARE] > _GRACE * (1 + 2 * _chance(mind, 4 * _GRACE, 3)):
        mind[TENURE] = 0
    if not mind[TENURE]:
        _find_gap(x, y, speed, seen[MOVED_X] == 0 and seen[MOVED_Y] == 0, mind)


@inline
def _memorise(seen: Floats32, slots: int, x: float, y: float, mind: Floats) -> None:
    xs, ys, names = mind[_XS:], mind[_YS:], mind[_NAMES:]
    for slot in range(slots):
        at = OWN_FEATURES + slot * SLOT_FEATURES
        if not seen[at + HEARD] or seen[at + MOBILE]:
            continue
        node_x, node_y, name = x + seen[at + DX], y + seen[at + DY], seen[at + COMPONENT]
        entry = -1
        for i in range(_RECALL):
            is_same = (abs(xs[i] - node_x) + abs(ys[i] - node_y) < 1e-3) & (names[i] > 0)
            entry = max(entry, i if is_same else -1)
        if entry < 0:
            entry = int(mind[_CURSOR])
            mind[_CURSOR] = (entry + 1) % _RECALL
            xs[entry], ys[entry], names[entry] = node_x, node_y, 0
        old = names[entry]
        if old != name:
            # A component is named after its first node, so a lower name means that it has merged.
            merged = old if name < old else -1.0
            for i in range(_RECALL):
                is_linked = (xs[i] - node_x) ** 2 + (ys[i] - node_y) ** 2 < 1
                names[i] = name if (names[i] == merged) | (is_linked & (names[i] > 0)) else names[i]
            names[entry] = name


@inline
def _find_gap(x: float, y: float, speed: float, has_stopped: bool, mind: Floats) -> None:
    """Choose two remembered nodes of different components, and a spot between them."""
    xs, ys, names = mind[_XS:], mind[_YS:], mind[_NAMES:]
    first_name = np.inf
    for i in range(_RECALL):
        first_name = min(first_name, names[i] if names[i] > 0 else np.inf)
    widest = 4.0 if mind[_AGE] > _SETTLING else 2.0
    least, a, b = np.inf, 0, 0
    for i in range(_RECALL):
        for j in range(_RECALL if names[i] > first_name else 0):
            if 0 < names[j] < names[i]:
                width = length(xs[i] - xs[j], ys[i] - ys[j]) / REACH
                way = length((xs[i] + xs[j]) / 2 - x, (ys[i] + ys[j]) / 2 - y)
                cost = way if width < 2 else 1000 * width
                if width < widest and cost < least:
                    least, a, b = cost, i, j
    if least == np.inf:
        return
    hops = max(2, int(length(xs[a] - xs[b], ys[a] - ys[b]) / REACH) + 1)
    # Nodes that wait at a wide gap change places at random until they happen to form a chain.
    along = (1 + int(_chance(mind, _SPELL, 1) * (hops - 1))) / hops
    mind[GAP_HOPS] = hops
    mind[GAP_X], mind[GAP_Y] = xs[a] + along * (xs[b] - xs[a]), ys[a] + along * (ys[b] - ys[a])
    mind[_WAITED] += hops > 2
    if mind[_WAITED] > _VIGIL:
        mind[_WAITED] = 0
        names[:_RECALL] = 0
    elif hops == 2 and has_stopped and length(mind[GAP_X] - x, mind[GAP_Y] - y) < speed:
        names[a] = names[b] = 0  # it is there and joins nothing


@inline
def longest_hop(seen: Floats32, slots: int) -> tuple[float, float, float]:
    """The length and the midpoint of the longest hop of the flow with the longest mean hop."""
    mean = longest = x = y = 0.0
    for slot in range(slots):
        at = OWN_FEATURES + slot * SLOT_FEATURES
        hop = length(seen[at + HOP_X], seen[at + HOP_Y])
        if seen[at + MEAN_HOP] > mean or (seen[at + MEAN_HOP] == mean and hop > longest):
            mean, longest = seen[at + MEAN_HOP], hop
            x, y = seen[at + DX] + seen[at + HOP_X] / 2, seen[at + DY] + seen[at + HOP_Y] / 2
    return longest, x, y


@inline
def _centre(seen: Floats32, slots: int, feature: int) -> tuple[float, float, int, int]:
    """The centroid of the neighbours with a feature, their number, and how many are mobile."""
    x = y = 0.0
    count = mobile = 0
    for slot in range(slots):
        at = OWN_FEATURES + slot * SLOT_FEATURES
        if seen[at + feature]:
            x, y = x + seen[at + DX], y + seen[at + DY]
            count, mobile = count + 1, mobile + int(seen[at + MOBILE])
    return x / max(count, 1), y / max(count, 1), count, mobile


@inline
def tethered(seen: Floats32, slots: int, x: float, y: float) -> float:
    """The share of the move (x, y) that it can make and still hear each anchor."""
    share, square = 1.0, x * x + y * y
    for slot in range(slots if square else 0):
        at = OWN_FEATURES + slot * SLOT_FEATURES
        if seen[at + ANCHOR]:
            dx, dy = float(seen[at + DX]), float(seen[at + DY])
            apart = length(dx, dy)
            # A mobile anchor may be moving away too, so each takes half of the slack.
            reach = max(apart, (apart + REACH) / 2 if seen[at + MOBILE] else REACH)
            ahead = dx * x + dy * y
            room = math.sqrt(ahead * ahead + square * (reach * reach - apart * apart))
            share = min(share, (ahead + room) / square)
    return share


@inline
def _maintain(seen: Floats32, slots: int, mind: Floats) -> tuple[float, float]:
    if not mind[TENURE]:
        x, y, _, _ = _centre(seen, slots, HEARD)
        return x, y
    if not seen[NEEDED]:
        return 0.0, 0.0
    x, y, anchors, mobile = _centre(seen, slots, ANCHOR)
    is_drifting = mind[TENURE] <= _DRIFTING
    if is_drifting and not mobile:
        # Drifting within reach of its anchors, it may find a third component or free a relay.
        angle = 2 * math.pi * _chance(mind, _SPELL, 2)
        x, y = math.cos(angle), math.sin(angle)
    elif is_drifting and mobile < anchors:
        # In a chain it leans toward the next relay, to learn whether one of them would be enough.
        at = OWN_FEATURES + min(anchors - mobile, slots - 1) * SLOT_FEATURES
        x, y = seen[at + DX], seen[at + DY]
    share = tethered(seen, slots, x, y)
    return share * x, share * y


@inline
def goal(
    macro: int, seen: Floats32, slots: int, speed: float, radius: float, mind: Floats
) -> tuple[float, float]:
    """Where a macro would take the node, relative to it. One that does not apply stays."""
    x, y = seen[X] * radius, seen[Y] * radius
    if macro == EXPLORE:
        return mind[_WAY_X] - x, mind[_WAY_Y] - y
    if macro == BRIDGE and mind[GAP_HOPS]:
        return mind[GAP_X] - x, mind[GAP_Y] - y
    if seen[CARRIES] and (macro == PLUG or (macro == MAINTAIN and not mind[TENURE])):
        return float(seen[MIDWAY_X]), float(seen[MIDWAY_Y])
    if macro == MAINTAIN:
        return _maintain(seen, slots, mind)
    if macro == PLUG:
        _, x, y = longest_hop(seen, slots)
        return x, y
    if macro == LEAVE:
        x, y, _, _ = _centre(seen, slots, HEARD)
        away = -speed / max(length(x, y), 1e-9)
        return away * x, away * y
    return 0.0, 0.0


@inline
def velocity_toward(x: float, y: float, speed: float) -> tuple[float, float]:
    """As a share of full speed, which lands on (x, y) if that is within one step."""
    scale = 1 / max(length(x, y), speed)
    return x * scale, y * scale
