"""Find which nodes of one run are in range of each other.

Nodes that lie close together form a *group* of 64. A set of its members is then one integer, and
a node is measured against them all at once. A node's links into one group are a *bundle*.
"""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import allocating, inline
from netgames.core.memory import Memory, record_type
from netgames.core.vectors import load

WIDTH = 64

NODE_MASK = 2**16 - 1
"""Nodes are numbered in 16 bits, and none has this number."""

_GROUP = record_type(
    xs=("f8", WIDTH),
    ys=("f8", WIDTH),
    nodes=("u2", WIDTH),
    size="i8",
    left="f8",  # the box around its members
    right="f8",
    bottom="f8",
    top="f8",
    last_near="i8",  # no later group is in range of that box
)

# Node i's bundles are a list that starts at index i and ends where `next` is 0. The first is into
# its own group, of which it is member number `bit`.
_BUNDLE = record_type(members="i8", next="u4", group="u2", bit="u2")


def group_workspace(memory: Memory, nodes: int) -> Array:
    groups = memory.scratch(-(-nodes // WIDTH), dtype=_GROUP)
    groups["size"] = np.minimum(nodes - WIDTH * np.arange(len(groups)), WIDTH)
    groups["xs"] = np.inf  # the spare places are out of everyone's range
    return groups


@inline
def unsigned(index: int) -> int:
    """Indexing with this spares Numba the check for a negative index."""
    return np.uint32(index)  # type: ignore[return-value]


@inline
def first_of(members: int) -> int:
    return unsigned(trailing_zeros(members))


@inline
def squared_distance(places: Floats, a: int, b: int) -> float:
    return float((places[a, 0] - places[b, 0]) ** 2 + (places[a, 1] - places[b, 1]) ** 2)


@inline
def squared_distances(group: Any, x: float, y: float) -> Any:
    dx, dy = load(group.xs) - x, load(group.ys) - y
    return dx * dx + dy * dy


@allocating
def find_links(places: Floats, radius: float, groups: Array) -> Array:
    """Fill in `groups`, and return the bundles."""
    pairs = 0
    if len(groups) > 1:
        _gather(places, radius, groups)
        pairs = _pair_up(groups)
    else:
        for node in range(len(places)):
            _enrol(places, node, groups, node)
    bundles = np.empty(len(places) + 2 * pairs * WIDTH, _BUNDLE)
    _bundle_up(groups, len(places), bundles)
    return bundles


@inline
def list_neighbours(groups: Array, bundles: Array, node: int, neighbours: Ints) -> int:
    """Write them to the start of `neighbours`, and return how many there are."""
    count, bundle = 0, bundles[node]
    while True:
        members, nodes = bundle.members, groups[bundle.group].nodes
        while members:
            neighbours[unsigned(count)] = nodes[first_of(members)]
            count, members = count + 1, members & (members - 1)
        if not bundle.next:
            return count
        bundle = bundles[bundle.next]


@inline
def _enrol(places: Floats, node: int, groups: Array, rank: int) -> None:
    group, bit = groups[unsigned(rank) // WIDTH], unsigned(rank) % WIDTH
    group.nodes[bit], group.xs[bit], group.ys[bit] = node, places[node, 0], places[node, 1]


@allocating
def _gather(places: Floats, radius: float, groups: Array) -> None:
    """Sort the nodes along a path that snakes through the disk, so that groups are about square.

    Any order would give the same links, only more slowly.
    """
    rows = int(math.sqrt(len(groups) * 4 / math.pi)) + 1
    columns = len(places) // rows
    cells, ends = np.empty(len(places), np.uint32), np.zeros(rows * columns, np.uint32)
    for node in range(len(places)):
        column = min(int((places[node, 0] + radius) * (columns / 2 / radius)), columns - 1)
        row = min(int((places[node, 1] + radius) * (rows / 2 / radius)), rows - 1)
        cells[node] = row * columns + (columns - 1 - column if row % 2 else column)
        ends[cells[node]] += 1
    ends[:] = np.cumsum(ends)
    for node in range(len(places)):
        ends[cells[node]] -= 1
        _enrol(places, node, groups, ends[cells[node]])


@inline
def _is_near(group: Any, left: float, right: float, bottom: float, top: float) -> bool:
    gap = max(group.left - right, left - group.right, group.bottom - top, bottom - group.top)
    return bool(gap <= 1)


@inline
def _pair_up(groups: Array) -> int:
    """Find the groups' boxes, and count the pairs of them that links could join."""
    pairs = 0
    for index, group in enumerate(groups):
        left = bottom = np.inf
        right = top = -np.inf
        for bit in range(group.size):
            left, right = min(left, group.xs[bit]), max(right, group.xs[bit])
            bottom, top = min(bottom, group.ys[bit]), max(top, group.ys[bit])
        group.left, group.right, group.bottom, group.top = left, right, bottom, top
        group.last_near = index
        for earlier in groups[:index]:
            if _is_near(earlier, left, right, bottom, top):
                earlier.last_near, pairs = index, pairs + 1
    return pairs


@inline
def _bundle_up(groups: Array, nodes: int, bundles: Array) -> None:
    for index, group in enumerate(groups):
        for bit in range(group.size):
            bundle = bundles[group.nodes[bit]]
            bundle.group, bundle.bit, bundle.next = index, bit, 0
            is_near = squared_distances(group, group.xs[bit], group.ys[bit]) <= 1
            bundle.members = is_near & ~(1 << bit)
    used = nodes
    for index, group in enumerate(groups):
        for later in range(index + 1, group.last_near + 1):
            if _is_near(groups[later], group.left, group.right, group.bottom, group.top):
                used = _bundle_across(groups, index, later, bundles, used)
                used = _bundle_across(groups, later, index, bundles, used)


@inline
def _bundle_across(groups: Array, start: int, end: int, bundles: Array, used: int) -> int:
    group, other = groups[start], groups[end]
    for bit in range(group.size):
        x, y = group.xs[bit], group.ys[bit]
        members = squared_distances(other, x, y) <= 1 if _is_near(other, x, x, y, y) else 0
        if members:
            first, bundle = bundles[group.nodes[bit]], bundles[unsigned(used)]
            bundle.members, bundle.group, bundle.next = members, end, first.next
            first.next, used = used, used + 1
    return used
