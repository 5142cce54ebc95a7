"""Questions about a network, given as a square matrix whose entry [i, j] says that i links to j."""

import numpy as np
from numpy.typing import ArrayLike

from netgames.core.arrays import Bools
from netgames.errors import InputError


def is_wheel(links: ArrayLike) -> bool:
    """Whether the links are one directed cycle through every node."""
    network = _checked(links)
    return bool(network.sum() == len(network) and _reach(network).all())


def is_critically_connected(links: ArrayLike) -> bool:
    """Whether every node reaches every other, and would not without any one of the links."""
    network = _checked(links)

    def is_needed(node: int, other: int) -> bool:
        thinned = network.copy()
        thinned[node, other] = False
        return not _reach(thinned)[node, other]

    return bool(_reach(network).all()) and all(map(is_needed, *network.nonzero(), strict=True))


def is_efficient(links: ArrayLike, link_cost: float) -> bool:
    """Whether no network on these nodes pays more in total.

    The best is a wheel, or no links at all once a link costs more than all the others are worth.
    """
    network = _checked(links)
    if not 0 < link_cost < np.inf:
        raise InputError(f"link_cost must be positive and finite, not {link_cost!r}.")
    nodes = len(network)
    welfare = _reach(network).sum() - nodes - link_cost * network.sum()
    return bool(welfare >= max(0, nodes * (nodes - 1) - link_cost * nodes))


def _reach(network: Bools) -> Bools:
    from scipy.sparse.csgraph import shortest_path  # slow to import, and play never needs it

    return np.isfinite(shortest_path(network.astype(np.float64), unweighted=True))


def _checked(links: ArrayLike) -> Bools:
    network = np.asarray(links)
    if network.ndim != 2 or not 2 <= len(network) == network.shape[1]:
        raise InputError(
            f"A network is a square matrix of at least 2 nodes, not of shape {network.shape}. "
            "The environment's rules.links makes one from a joint action."
        )
    if not np.isin(network, (0, 1)).all() or network.diagonal().any():
        raise InputError("A network's entries must be 0 or 1, and 0 on the diagonal.")
    return network.astype(bool, order="C")
