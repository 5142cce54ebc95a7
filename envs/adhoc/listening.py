"""What one mobile node hears of its neighbours."""

from typing import Any

import numpy as np

from netgames.core import adhoc
from netgames.core.arrays import Array, Floats32, Ints
from netgames.core.kernel import inline
from netgames.core.memory import Memory, record_type
from netgames.core.vectors import full, insert, load, store, where
from netgames.envs.adhoc.forest import component_without
from netgames.envs.adhoc.links import NODE_MASK, first_of, list_neighbours, unsigned

# Neighbours are ranked by one integer, whose lowest bits are the node.
_IS_ANCHOR, _IS_MOBILE, _UNRANKED = -(1 << 61), 1 << 60, 1 << 62
_PAGE = 8  # so many are ranked at once

# A node's beacon is its slot from DX on, as a mover at the centre would hear it.
X, Y, MOBILE, COMPONENT, _ANCHOR, MEAN_HOP, HOP_X, HOP_Y, _BEACON = range(adhoc.SLOT_FEATURES)

_STATION = record_type(
    beacon=("f8", _BEACON),
    midway_x="f8",
    midway_y="f8",
    name="f8",  # of a component whose first node this is
    best_rank="i8",  # among the listener's neighbours in such a component
    base_rank="i8",  # its own rank at no distance
)


def listening_workspace(
    memory: Memory, static: int, nodes: int, slots: int
) -> tuple[Array, Ints, Ints]:
    """`stations`, `neighbours` and `top`."""
    stations, is_mobile = memory.scratch(nodes, dtype=_STATION), np.arange(nodes) >= static
    stations["beacon"][:, MOBILE] = is_mobile
    stations["base_rank"] = is_mobile * _IS_MOBILE + np.arange(nodes)
    stations["name"][:static] = np.arange(1, static + 1) / static
    stations["best_rank"] = _UNRANKED
    neighbours, top = (memory.scratch(size, dtype=np.int64) for size in (nodes, slots + _PAGE))
    return stations, neighbours, top


@inline
def listen(
    node: int,
    groups: Array,
    bundles: Array,
    forest: Array,
    stations: Array,
    neighbours: Ints,
    slots: int,
    top: Ints,
    own: Floats32,
) -> None:
    """Fill the slots: anchors first, then static before mobile, then near before far.

    An anchor is the first neighbour, in that order, of each component that has a static node.
    """
    station, anchors = stations[node], 0
    if forest[node].is_joint:
        heard = list_neighbours(groups, bundles, node, neighbours)
        anchors = _promote_anchors(node, neighbours, heard, forest, stations)
    heard = _rank_neighbours(node, groups, bundles, stations, slots, top)
    own[adhoc.CROWD], own[adhoc.NEEDED] = heard / (heard + 4), anchors > 1
    own[adhoc.CARRIES] = station.beacon[MEAN_HOP] > 0
    own[adhoc.MIDWAY_X], own[adhoc.MIDWAY_Y] = station.midway_x, station.midway_y
    origin = where(1 << X | 1 << Y, load(station.beacon), 0)
    for slot in range(slots):
        at, beacon = _start_of(slot), load(stations[top[slot] & NODE_MASK].beacon)
        own[at + adhoc.HEARD] = slot < heard
        store(own, at + adhoc.DX, where(-int(slot < heard), beacon - origin, 0))
    if forest[node].is_joint:
        for slot in range(min(slots, heard)):
            at, first = _start_of(slot), component_without(forest, node, top[slot] & NODE_MASK)
            own[at + adhoc.COMPONENT], own[at + adhoc.ANCHOR] = stations[first].name, slot < anchors
        for slot in range(anchors):
            stations[top[slot] & NODE_MASK].base_rank -= _IS_ANCHOR
    else:  # most nodes hold nothing together, and then the first neighbour is the only anchor
        own[_start_of(0) + adhoc.ANCHOR] = station.beacon[COMPONENT] > 0


@inline
def _start_of(slot: int) -> int:
    return unsigned(adhoc.OWN_FEATURES + slot * adhoc.SLOT_FEATURES)


@inline
def _rank(listener: Any, other: Any) -> int:
    dx, dy = other.beacon[X] - listener.beacon[X], other.beacon[Y] - listener.beacon[Y]
    return int(other.base_rank + (int((dx * dx + dy * dy) * 2.0**39) << 20))


@inline
def _promote_anchors(
    node: int, neighbours: Ints, heard: int, forest: Array, stations: Array
) -> int:
    for index in range(heard):
        other = unsigned(neighbours[index])
        name = neighbours[index] = component_without(forest, node, other)
        first = stations[name]
        first.best_rank = min(first.best_rank, _rank(stations[node], stations[other]))
    anchors = 0
    for index in range(heard):
        first = stations[unsigned(neighbours[index])]
        is_anchor = (first.best_rank != _UNRANKED) & (first.name > 0)
        stations[first.best_rank & NODE_MASK].base_rank += is_anchor * _IS_ANCHOR
        anchors, first.best_rank = anchors + is_anchor, _UNRANKED
    return anchors


@inline
def _rank_neighbours(
    node: int, groups: Array, bundles: Array, stations: Array, slots: int, top: Ints
) -> int:
    """Put the best ranks into `top`, in order, and return the number of neighbours."""
    page, floor = 0, _IS_ANCHOR - 1
    while True:
        heard, best, bundle = 0, full(_PAGE, _UNRANKED), bundles[node]
        while True:
            members, nodes = bundle.members, groups[bundle.group].nodes
            while members:
                rank = _rank(stations[node], stations[nodes[first_of(members)]])
                best = insert(best, rank if rank > floor else _UNRANKED)
                heard, members = heard + 1, members & (members - 1)
            if not bundle.next:
                break
            bundle = bundles[bundle.next]
        store(top, page, best)
        page += _PAGE
        if page >= slots:
            return heard
        floor = top[page - 1]
