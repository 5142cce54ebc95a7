"""The Euclidean minimum spanning tree, for the ad-hoc networks' analysis and their planner."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from netgames.core.arrays import Floats, Ints


def spanning_tree(points: Floats) -> Ints:
    """(n - 1, 2): the ends of each edge. They are among the Delaunay triangulation's."""
    count = len(points)
    if count < 4:
        pairs = np.column_stack(np.triu_indices(count, 1))
    else:
        # Joggling lets points be collinear or coincide.
        corners = Delaunay(points - points.mean(axis=0), qhull_options="QJ").simplices
        pairs = np.unique(np.sort(corners[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
    lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    weights = np.maximum(lengths, np.finfo(float).tiny)  # SciPy takes a zero for no edge
    graph = coo_array((weights, (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return np.column_stack(minimum_spanning_tree(graph.tocsr()).nonzero()).astype(np.int64)
