"""What holds one run's network together: its components, and the nodes that they hang on."""

import numpy as np

from netgames.core.arrays import Array, Ints
from netgames.core.kernel import inline
from netgames.core.memory import Memory, record_type
from netgames.core.vectors import least, load, where
from netgames.envs.adhoc.links import NODE_MASK, WIDTH, first_of, unsigned

# A node in a depth-first search, which starts from the first node of each component.
_VERTEX = record_type(
    root="u2",
    parent="u2",
    rank="u2",  # how many nodes were found before it
    low="u2",  # the lowest rank that its subtree has a link to
    first="u2",  # the first node of its subtree
    size="u2",  # the static nodes in its subtree
    block="u2",  # the top of the smallest subtree around it that hangs on one node alone
    is_joint="u2",  # whether any subtree hangs on it alone
    found="u2",  # at index i, the node of rank i
)
_VISITS = record_type(ranks=("u2", WIDTH), unseen="i8")  # of one group


def forest_workspace(memory: Memory, nodes: int, groups: int) -> tuple[Array, Array]:
    return memory.scratch(nodes, dtype=_VERTEX), memory.scratch(groups, dtype=_VISITS)


@inline
def grow_forest(groups: Array, bundles: Array, static: int, forest: Array, visits: Array) -> None:
    """Find components and biconnected blocks (Hopcroft and Tarjan)."""
    for visit in visits:
        visit.unseen = -1
    rank = 0
    for root in range(len(forest)):
        if not visits[bundles[root].group].unseen >> bundles[root].bit & 1:
            continue
        node = child = root
        while child != NODE_MASK:
            parent, node = node, unsigned(child)
            vertex, visit, bit = forest[node], visits[bundles[node].group], bundles[node].bit
            vertex.root, vertex.parent, vertex.first = root, parent, node
            vertex.rank = vertex.low = visit.ranks[bit] = rank
            vertex.size, vertex.is_joint = node < static, False
            visit.unseen &= ~(1 << bit)
            forest[unsigned(rank)].found, rank = node, rank + 1
            child = _unseen_neighbour(groups, bundles, visits, unsigned(node))
            while child == NODE_MASK and node != root:
                node = _go_back(bundles, forest, visits, unsigned(node))
                child = _unseen_neighbour(groups, bundles, visits, unsigned(node))
    for entry in forest:  # parents before children
        vertex = forest[entry.found]
        above = forest[vertex.parent]
        is_cut_off = vertex.low >= above.rank
        vertex.block = entry.found if is_cut_off else above.block
        above.is_joint |= is_cut_off


@inline
def _unseen_neighbour(groups: Array, bundles: Array, visits: Array, node: int) -> int:
    """Any one, or `NODE_MASK`."""
    bundle = bundles[node]
    while True:
        unseen = bundle.members & visits[bundle.group].unseen
        if unseen:
            return int(groups[bundle.group].nodes[first_of(unseen)])
        if not bundle.next:
            return NODE_MASK
        bundle = bundles[bundle.next]


@inline
def _go_back(bundles: Array, forest: Array, visits: Array, node: int) -> int:
    """Add a finished subtree to its parent's, and return the parent."""
    vertex, bundle = forest[node], bundles[node]
    while True:
        ranks = where(bundle.members, load(visits[bundle.group].ranks), NODE_MASK)
        vertex.low = min(vertex.low, least(ranks))
        if not bundle.next:
            break
        bundle = bundles[bundle.next]
    above = forest[vertex.parent]
    above.low, above.first = min(above.low, vertex.low), min(above.first, vertex.first)
    above.size += vertex.size
    return int(vertex.parent)


@inline
def component_without(forest: Array, node: int, neighbour: int) -> int:
    """The first node of the component that `neighbour` would be in without `node`, a mover.

    If `node` is itself a root, no static node is connected to it, and the answer is some mover.
    """
    own, other = forest[node], forest[neighbour]
    is_beyond = (other.rank > own.rank) & (other.block != own.block)
    return unsigned(forest[other.block].first if is_beyond else own.root)


def name_components(nodes: int, links: Ints) -> Ints:
    """The first node of each node's component, given (links, 2) pairs."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), (links[:, 0], links[:, 1])), shape=(nodes, nodes))
    labels = connected_components(graph, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]
