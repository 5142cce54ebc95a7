"""Survey a network: how well it is connected, and what each mobile node hears of it."""

import math

import numpy as np

from netgames.core import adhoc
from netgames.core.arrays import Floats, Floats32, Ints
from netgames.core.kernel import inline, kernel
from netgames.core.memory import Memory
from netgames.envs.adhoc.graph import (
    FOREST_ROWS,
    IS_JOINT,
    ROOT,
    SIZE,
    component_without,
    find_paths,
    grow_forest,
)
from netgames.envs.adhoc.links import Indices, find_links, squared_distance, unsigned

REPORTS = ("connectivity", "components", "mean_hop")
_CONNECTIVITY, _COMPONENTS, _MEAN_HOP = range(3)

# What a node knows of the flow through it with the longest mean hop.
_MEAN, _OUT_X, _OUT_Y, _MIDWAY_X, _MIDWAY_Y, _TRAFFIC_COLUMNS = range(6)

# Neighbours are ranked by one integer, whose lowest bits are the node.
_NODE_BITS, _IS_MOBILE, _IS_PLAIN, _UNRANKED = 20, 1 << 60, 1 << 61, 1 << 62


def workspace(memory: Memory, nodes: int, slots: int) -> tuple[Indices, Floats, Ints]:
    """For `survey`. Unlike arrays that a kernel makes, these need no reference counting."""
    ranks = memory.scratch(3, nodes + slots, dtype=np.int64)
    ranks[:] = _UNRANKED
    forest = memory.scratch(FOREST_ROWS, nodes, dtype=np.uint32)
    return forest, memory.scratch(nodes, _TRAFFIC_COLUMNS), ranks


@kernel
def survey(
    places: Floats,
    static: int,
    radius: float,
    flows: Ints,
    slots: int,
    shares_statistics: bool,
    forest: Indices,
    traffic: Floats,
    ranks: Ints,
    seen: Floats32,
    reports: Floats,
) -> None:
    """`flows` are (source, receiver) rows, sorted by receiver."""
    for run in range(len(places)):
        here = places[run]
        starts, ends = find_links(here, radius)
        grow_forest(starts, ends, static, forest)
        pairs = components = 0
        for node in range(static):
            size = int(forest[SIZE, node]) * (forest[ROOT, node] == node)
            pairs, components = pairs + size * (size - 1), components + (size > 0)
        reports[_CONNECTIVITY, run] = pairs / (static * (static - 1))
        reports[_COMPONENTS, run] = components
        reports[_MEAN_HOP, run] = _follow_flows(here, starts, ends, forest, flows, traffic)
        for mover in range(len(seen)):
            own, node = seen[mover, run], unsigned(static + mover)
            own[adhoc.X], own[adhoc.Y] = here[node, 0] / radius, here[node, 1] / radius
            neighbours = ends[starts[node] : starts[node + 1]]
            _listen(here, static, node, neighbours, forest, traffic, slots, ranks, own)
            if shares_statistics:
                at = adhoc.OWN_FEATURES + slots * adhoc.SLOT_FEATURES
                own[at], own[at + 1] = reports[_CONNECTIVITY, run], components / static
                own[at + 2] = reports[_MEAN_HOP, run]
                own[at + 3] = forest[SIZE, forest[ROOT, node]] / static


@inline
def _follow_flows(
    places: Floats, starts: Indices, ends: Indices, forest: Indices, flows: Ints, traffic: Floats
) -> float:
    """Fill in `traffic`, and return the mean length of a hop over all flows that get through."""
    traffic[:] = 0
    all_lengths, all_hops, searched = 0.0, 0, -1
    next_hops = flows[:0].reshape(0)
    for flow in range(len(flows)):
        source, receiver = flows[flow, 0], flows[flow, 1]
        if forest[ROOT, source] != forest[ROOT, receiver]:
            continue
        if receiver != searched:
            next_hops, searched = find_paths(places, starts, ends, flows, receiver), receiver
        lengths, hops, node = 0.0, 0, source
        while node != receiver:
            lengths += math.sqrt(squared_distance(places, node, next_hops[node]))
            hops, node = hops + 1, next_hops[node]
        all_lengths, all_hops = all_lengths + lengths, all_hops + hops
        before = node = source
        while node != receiver:
            after = next_hops[node]
            if lengths / hops > traffic[node, _MEAN]:
                traffic[node, _MEAN] = lengths / hops
                for axis in range(2):
                    out = places[after, axis] - places[node, axis]
                    back = places[before, axis] - places[node, axis]
                    traffic[node, _OUT_X + axis] = out
                    traffic[node, _MIDWAY_X + axis] = (out + back) / 2
            before, node = node, after
    return all_lengths / max(all_hops, 1)


@inline
def _rank(places: Floats, static: int, node: int, other: int) -> int:
    nearness = int(squared_distance(places, node, other) * 2.0**39) << _NODE_BITS
    return (other >= static) * _IS_MOBILE + nearness + other


@inline
def _listen(
    places: Floats,
    static: int,
    node: int,
    neighbours: Indices,
    forest: Indices,
    traffic: Floats,
    slots: int,
    ranks: Ints,
    own: Floats32,
) -> None:
    """Fill the slots: anchors first, then static before mobile, then near before far.

    An anchor is the first neighbour, in that order, of each component that has a static node.
    """
    best_of, names, top = ranks[0], ranks[1], ranks[2]
    # Most nodes hold nothing together, and then the first neighbour is the only anchor.
    is_joint, root = forest[IS_JOINT, node], forest[ROOT, node]
    for index in range(len(neighbours) if is_joint else 0):
        other = neighbours[index]
        names[other] = component_without(forest, node, other)
        name = unsigned(names[other])
        best_of[name] = min(best_of[name], _rank(places, static, node, other))
    top[:slots] = _UNRANKED
    anchors = int(not is_joint and root < static)
    for index in range(len(neighbours)):
        other = neighbours[index]
        key = _rank(places, static, node, other)
        if is_joint:
            name = unsigned(names[other])
            is_anchor = best_of[name] == key and names[other] < static
            if best_of[name] == key:
                best_of[name] = _UNRANKED  # clean for the next node
            anchors, key = anchors + is_anchor, key + (not is_anchor) * _IS_PLAIN
        for slot in range(min(index + 1, slots)):
            top[slot], key = min(top[slot], key), max(top[slot], key)

    own[adhoc.CROWD] = len(neighbours) / (len(neighbours) + 4)
    own[adhoc.NEEDED] = anchors > 1
    own[adhoc.CARRIES] = traffic[node, _MEAN] > 0
    own[adhoc.MIDWAY_X], own[adhoc.MIDWAY_Y] = traffic[node, _MIDWAY_X], traffic[node, _MIDWAY_Y]
    heard = own[adhoc.OWN_FEATURES :]
    heard[: slots * adhoc.SLOT_FEATURES] = 0
    for slot in range(min(slots, len(neighbours))):
        other, at = top[slot] & ((1 << _NODE_BITS) - 1), unsigned(slot * adhoc.SLOT_FEATURES)
        first = names[other] if is_joint else root
        heard[at + adhoc.HEARD] = 1
        heard[at + adhoc.DX] = places[other, 0] - places[node, 0]
        heard[at + adhoc.DY] = places[other, 1] - places[node, 1]
        heard[at + adhoc.MOBILE] = other >= static
        heard[at + adhoc.COMPONENT] = (first < static) * (first + 1) / static
        heard[at + adhoc.ANCHOR] = slot < anchors
        heard[at + adhoc.MEAN_HOP] = traffic[other, _MEAN]
        heard[at + adhoc.HOP_X] = traffic[other, _OUT_X]
        heard[at + adhoc.HOP_Y] = traffic[other, _OUT_Y]
