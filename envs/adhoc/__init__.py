"""Chang's mobilized ad-hoc networks."""

from netgames.envs.adhoc.analysis import (
    connecting_range,
    gupta_kumar_range,
    mobility_bound,
    spanning_tree_relays,
)
from netgames.envs.adhoc.routing import AdhocRouting
from netgames.envs.adhoc.rules import AdhocConnectivity

__all__ = [
    "AdhocConnectivity",
    "AdhocRouting",
    "connecting_range",
    "gupta_kumar_range",
    "mobility_bound",
    "spanning_tree_relays",
]
