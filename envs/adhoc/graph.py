"""The radio graph of one run: what holds it together, and the paths of its flows.

Each takes time in proportion to the nodes and links.
"""

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import inline, kernel
from netgames.envs.adhoc.links import Indices, find_links, unsigned

HOP_COST = 1 / 8
"""A hop costs this plus its length squared, so a relay pays on any hop of over half the range."""

_BUCKETS = 16  # of width HOP_COST: a power of two that spans the dearest hop
_OPEN, _SOUGHT, _CLOSED = -1, -2, 0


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
