"""How much range, or how many mobile nodes, a network needs (Chang's slides 40 and 41)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from netgames.core.arrays import Floats
from netgames.core.checks import checked_count
from netgames.errors import InputError


def gupta_kumar_range(nodes: int, area: float = 1.0, gamma: float = 0.0) -> float:
    """r_n = √(A (ln n + γ) / (π n)), for n nodes uniform in a disk of area A.

    As n grows, they are connected with a probability that tends to 1 if and only if γ → ∞.
    """
    nodes = checked_count("nodes", nodes)
    if not (0 < area < math.inf and -math.log(nodes) <= gamma < math.inf):
        raise InputError(f"area must be positive and gamma at least -ln n, not {area}, {gamma}.")
    return math.sqrt(area * (math.log(nodes) + gamma) / (math.pi * nodes))


def mobility_bound(range_ratio: float) -> float:
    """The mobile fraction that makes up for cutting a sufficient range to `range_ratio` of itself.

    With k relays on each edge of a spanning tree, k / (k + 1) of all nodes are mobile and
    1 / (k + 1) of the range is enough.
    """
    if not 1e-9 <= range_ratio < math.inf:
        raise InputError(f"range_ratio must be at least 1e-9 and finite, not {range_ratio}.")
    return 1 - 1 / math.ceil(1 / range_ratio * (1 - 1e-12))


def connecting_range(positions: ArrayLike) -> float:
    """The least range that connects (n, 2) positions without relays."""
    return float(_tree_lengths(positions).max(initial=0))


def spanning_tree_relays(positions: ArrayLike, radio_distance: float = 1.0) -> int:
    """The relays that connect (n, 2) positions when spaced along their minimum spanning tree."""
    if not 0 < radio_distance < math.inf:
        raise InputError(f"radio_distance must be positive and finite, not {radio_distance}.")
    return int(np.maximum(np.ceil(_tree_lengths(positions) / radio_distance) - 1, 0).sum())


def _tree_lengths(positions: ArrayLike) -> Floats:
    from netgames.core.plane import spanning_tree

    try:
        points = np.asarray(positions, dtype=np.float64)
    except TypeError, ValueError:
        points = np.empty(0)
    if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
        raise InputError("positions must be finite numbers, with shape (nodes, 2).")
    ends = points[spanning_tree(points)]
    return np.asarray(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1))
