"""Cheapest spanning trees directed into a root, by the method of Chu, Liu and Edmonds.

`costs[i, j]` is the cost of the edge from i to j. The graph must be strongly connected.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netgames.core.arrays import Floats, Ints


def tree_costs(costs: Floats) -> Floats:
    """The cost of the cheapest tree into each node. One sequence of contractions serves all."""
    totals, group_of = np.zeros(len(costs)), np.arange(len(costs))
    while len(costs) > 1:
        _, least, groups, contracted = _contract(costs)
        totals += least.sum() - least[group_of]
        costs, group_of = contracted, groups[group_of]
    return totals


def cheapest_tree(costs: Floats, root: int) -> Ints:
    """Each node's successor in a cheapest tree into `root`, whose own is -1."""
    levels = []
    while len(costs) > 1:
        exits, least, groups, contracted = _contract(costs)
        levels.append((costs - least[:, np.newaxis], exits, groups, root))
        costs, root = contracted, groups[root]
    tree = np.array([-1])
    for reduced, exits, groups, root in reversed(levels):
        for group in np.flatnonzero(tree >= 0):
            sources, targets = (
                np.flatnonzero(groups == group),
                np.flatnonzero(groups == tree[group]),
            )
            source, target = divmod(reduced[np.ix_(sources, targets)].argmin(), len(targets))
            exits[sources[source]] = targets[target]
        exits[root] = -1
        tree = exits
    return tree


def _contract(costs: Floats) -> tuple[Ints, Floats, Ints, Floats]:
    """Each node's cheapest exit and its cost; the cycles that these form; the costs among those."""
    nodes = np.arange(len(costs))
    costs = np.where(np.eye(len(costs), dtype=bool), np.inf, costs)
    exits, least = costs.argmin(axis=1), costs.min(axis=1)
    chosen = sparse.csr_array((np.ones(len(costs)), (nodes, exits)), costs.shape)
    count, groups = connected_components(chosen, connection="strong")
    contracted = np.full((count, count), np.inf)
    np.minimum.at(contracted, np.ix_(groups, groups), costs - least[:, np.newaxis])
    return exits, least, groups.astype(np.int64), contracted
