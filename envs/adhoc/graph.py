"""The radio graph of one run: its links, what holds it together, and the paths of its flows.

Each takes time in proportion to the nodes and links.
"""

import math
from typing import TypeAlias

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import inline, kernel

Indices: TypeAlias = NDArray[np.uint32]

HOP_COST = 1 / 8
"""A hop costs this plus its length squared, so a relay pays on any hop of over half the range."""

_WINDOW = 32
_BUCKETS = 16  # of width HOP_COST: a power of two that spans the dearest hop
_OPEN, _SOUGHT, _CLOSED = -1, -2, 0


@inline
def unsigned(index: int) -> int:
    """Indexing with this spares Numba the check for a negative index."""
    return np.uint32(index)  # type: ignore[return-value]


@inline
def squared_distance(places: Floats, a: int, b: int) -> float:
    return float((places[a, 0] - places[b, 0]) ** 2 + (places[a, 1] - places[b, 1]) ** 2)


@inline
def find_links(places: Floats, radius: float) -> tuple[Indices, Indices]:
    """`starts` and `ends`: the nodes within 1 of node i are `ends[starts[i] : starts[i + 1]]`."""
    nodes = len(places)
    # Sort the nodes into square cells, which are over 1 wide and have a border of empty ones.
    across = max(1, min(int(1.999 * radius), 2 * int(math.sqrt(nodes))))
    side, scale = across + 2, across / (2 * radius)
    indices = np.zeros(3 * nodes + side * side + 3, np.uint32)
    cells, by_cell = indices[:nodes], indices[nodes:]
    starts, bounds = indices[2 * nodes : 3 * nodes + 1], indices[3 * nodes + 1 :]
    for node in range(nodes):
        column = min(int((places[node, 0] + radius) * scale), across - 1)
        row = min(int((places[node, 1] + radius) * scale), across - 1)
        cells[node] = (row + 1) * side + column + 1
        bounds[cells[node]] += 1
    total = 0
    for cell in range(len(bounds)):
        total += bounds[cell]
        bounds[cell] = total
    in_order = np.full((2, nodes + _WINDOW), np.inf)
    for node in range(nodes):
        bounds[cells[node]] -= 1
        index = bounds[cells[node]]
        by_cell[index], in_order[0, index], in_order[1, index] = (
            node,
            places[node, 0],
            places[node, 1],
        )
    # Nodes may crowd together, so the room for links is counted afresh.
    candidates = 0
    for node in range(nodes):
        for row in range(-1, 2):
            left = unsigned(cells[node] + row * side - 1)
            candidates += int(bounds[left + 3]) - int(bounds[left])
    ends, count = np.empty(candidates, np.uint32), 0
    for node in range(nodes):
        x, y, first = places[node, 0], places[node, 1], 0
        for row in range(-1, 2):
            left = unsigned(cells[node] + row * side - 1)
            first = max(first, int(bounds[left]))
            # A whole window is tested at once, in vectors. It may well cover the next rows too.
            while first < bounds[left + 3]:
                near = 0
                for bit in range(_WINDOW):
                    at = np.uint64(first) + np.uint64(bit)
                    near |= ((in_order[0, at] - x) ** 2 + (in_order[1, at] - y) ** 2 <= 1) << bit
                while near:
                    other = by_cell[unsigned(first + trailing_zeros(near))]
                    ends[unsigned(count)] = other
                    count, near = count + (other != node), near & (near - 1)
                first += _WINDOW
        starts[node + 1] = count
    return starts, ends


# The rows of a forest: a depth-first search from the first node of each component.
ROOT, SIZE, IS_JOINT, _RANK, _BLOCK, _FIRST, _PARENT, _LOW, _CURSOR, _ORDER, FOREST_ROWS = range(11)


@inline
def grow_forest(starts: Indices, ends: Indices, static: int, forest: Indices) -> None:
    """Find components and biconnected blocks (Hopcroft and Tarjan). A root's SIZE counts the
    static nodes of its component."""
    nodes, visited = forest.shape[1], 0
    for node in range(nodes):
        forest[_RANK, node] = forest[IS_JOINT, node] = 0
        forest[_CURSOR, node] = starts[node]
        forest[_FIRST, node], forest[SIZE, node] = node, node < static
    for first in range(nodes):
        if forest[_RANK, first]:
            continue
        root = node = parent = unsigned(first)
        while True:
            if not forest[_RANK, node]:
                forest[_ORDER, visited] = node
                visited += 1
                forest[_RANK, node] = forest[_LOW, node] = visited
                forest[_PARENT, node], forest[ROOT, node] = parent, root
            low, child = forest[_LOW, node], node
            for link in range(forest[_CURSOR, node], starts[node + 1]):
                rank = forest[_RANK, ends[link]]
                if not rank:
                    forest[_CURSOR, node], child = link + 1, ends[link]
                    break
                low = min(low, rank)
            forest[_LOW, node] = low
            if child != node:
                node, parent = child, node
            elif node == root:
                break
            else:
                node = forest[_PARENT, child]
                forest[_LOW, node] = min(forest[_LOW, node], low)
                forest[_FIRST, node] = min(forest[_FIRST, node], forest[_FIRST, child])
                forest[SIZE, node] += forest[SIZE, child]
    for index in range(nodes):
        node = forest[_ORDER, index]
        parent = forest[_PARENT, node]
        is_cut_off = forest[_LOW, node] >= forest[_RANK, parent]
        forest[_BLOCK, node] = node if is_cut_off else forest[_BLOCK, parent]
        forest[IS_JOINT, parent] |= is_cut_off


@inline
def component_without(forest: Indices, node: int, neighbour: int) -> int:
    """The first node of the component that `neighbour` would be in without `node`, a mover.

    If `node` is itself a root, no static node is connected to it, and the answer is some mover.
    """
    block = forest[_BLOCK, neighbour]
    is_beyond = (forest[_RANK, neighbour] > forest[_RANK, node]) & (block != forest[_BLOCK, node])
    return int(forest[_FIRST, block] if is_beyond else forest[ROOT, node])


@inline
def find_paths(places: Floats, starts: Indices, ends: Indices, flows: Ints, receiver: int) -> Ints:
    """The next hops on the cheapest paths to `receiver`, from its sources in `flows`.

    This is Dijkstra's search with buckets for a heap: no hop is cheaper than a bucket is wide, so
    the nodes in one cannot improve on each other.
    """
    nodes = len(places)
    costs = np.full(nodes, np.inf)
    table = np.full(2 * nodes + _BUCKETS, _OPEN)
    next_hops, status, heads = table[:nodes], table[nodes:], table[2 * nodes :]
    behind = np.empty(starts[nodes], np.int32)  # each bucket is a linked list of links
    sought = 0
    for flow in range(len(flows)):
        if flows[flow, 1] == receiver and status[flows[flow, 0]] == _OPEN:
            status[flows[flow, 0]], sought = _SOUGHT, sought + 1
    costs[receiver] = 0
    node, bucket, waiting = unsigned(receiver), 0, 0
    while True:
        if status[node] != _CLOSED:
            sought -= status[node] == _SOUGHT
            status[node], base = _CLOSED, costs[node] + HOP_COST
            x, y = places[node, 0], places[node, 1]
            for link in range(starts[node], starts[node + 1]):
                other = ends[link]
                cost = base + (places[other, 0] - x) ** 2 + (places[other, 1] - y) ** 2
                is_better, into = cost < costs[other], int(cost / HOP_COST) & (_BUCKETS - 1)
                costs[other] = min(cost, costs[other])
                # Arithmetic, because branches here would be mispredicted half of the time.
                next_hops[other] += is_better * (node - next_hops[other])
                behind[link] = heads[into]
                heads[into] += is_better * (link - heads[into])
                waiting += is_better
        if not (waiting and sought):
            return next_hops
        while heads[bucket] < 0:
            bucket = (bucket + 1) & (_BUCKETS - 1)
        head = unsigned(heads[bucket])
        node, heads[bucket], waiting = ends[head], behind[head], waiting - 1


@kernel
def list_hops(places: Floats, radius: float, flows: Ints, taken: Ints) -> None:
    """Set `taken[flow, node]` to the next hop, for the nodes on each flow's path."""
    starts, ends = find_links(places, radius)
    for flow in range(len(flows)):
        node, next_hops = flows[flow, 0], find_paths(places, starts, ends, flows, flows[flow, 1])
        while next_hops[node] >= 0:
            taken[flow, node] = next_hops[node]
            node = next_hops[node]


def name_components(nodes: int, links: Ints) -> Ints:
    """The first node of each node's component, given (links, 2) pairs."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), (links[:, 0], links[:, 1])), shape=(nodes, nodes))
    labels = connected_components(graph, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]
