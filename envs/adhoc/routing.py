"""The parameters of the routing task."""

import math
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field, model_validator

from netgames.core import adhoc
from netgames.core.arrays import Floats, Ints
from netgames.core.information import Information
from netgames.core.rules import Role, stretches
from netgames.core.spec import NonNegative, Probability
from netgames.envs.adhoc.packets import REPORTS
from netgames.envs.adhoc.rules import AdhocRules, Pairs
from netgames.envs.adhoc.traffic import RoutingWorld

_MAX_PORTS = 256


class AdhocRouting(AdhocRules):
    """Every node routes packets, one a step, and mobile nodes also move.

    Router i is node i. All but self-interested routers earn the packets that are delivered in a
    step, as a share of `load`.
    """

    reports = REPORTS
    headline = "delivery_ratio"

    flows: Annotated[int, Field(ge=1)] | Annotated[Pairs, Field(min_length=1)] | Literal["all"] = 3  # type: ignore[assignment]
    """(source, receiver) pairs of static nodes, how many of the last ones send to node 0, or "all"
    for any two at random, which is the default with a `topology`."""

    load: Annotated[float, Field(ge=1e-6, le=1e5)] = 0.5
    """The mean number of new packets in a step, over all flows."""

    buffer: Annotated[int, Field(ge=1, le=10**6)] = 32
    """Packets that a node can hold. One that finds no room is dropped."""

    lifetime: Annotated[int, Field(ge=1, le=10**12)] = 200
    """A packet of this age, in steps, is dropped when it is first in its queue."""

    ports: Annotated[int, Field(ge=1, le=_MAX_PORTS)] = 12
    """Links that a node can have at once. Further neighbours must wait for a free port."""

    topology: Literal["grid"] | Annotated[Pairs, Field(min_length=1)] | None = None
    """Fixed links, in place of the radio range: pairs of nodes, or a square grid, of 36 nodes by
    default. No node moves, and without `positions` listed nodes stand in a circle."""

    roaming_nodes: Annotated[int, Field(ge=0)] = 0
    """How many of the last static nodes wander between random waypoints, at a quarter of `speed`.
    They make sources and receivers move."""

    channels: Annotated[int, Field(ge=1, le=64)] = 1
    """A router picks one for each transmission, and listens on all."""

    loss: Probability = 0.0
    """A transmission fails with this probability times the square of its length in ranges."""

    interference: bool = False
    """A transmission fails if its target, or another node linked to that, sends on its channel."""

    jammers: Annotated[int, Field(ge=0, le=1000)] = 0
    """Each stands beside a random static node, and deafens it and the nodes linked to it on a
    channel that it draws in each step."""

    selfish: tuple[int, ...] = ()
    """Self-interested routers. They earn 1 for each of their own packets that is delivered, and may
    discard those of others."""

    effort: NonNegative = 0.1
    """What a self-interested router pays for each transmission of another's packet."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_the_topology(cls, given: dict[str, Any]) -> dict[str, Any]:
        if (topology := given.get("topology")) is None:
            return given
        implied: dict[str, Any] = {"mobile_nodes": 0, "flows": "all"}
        if given.get("positions") is None:
            links = np.asarray(topology)
            is_listed = links.dtype.kind in "iu" and links.size
            implied["static_nodes"] = max(int(links.max()) + 1, 2) if is_listed else 36
        return implied | given

    def _check_options(self) -> None:
        static, is_free = self.static_nodes, self.topology is None
        free_only = "radio_range", "radio_distance", "ports", "roaming_nodes", "speed"
        self.check_applies(is_free, "topology left unset", *free_only)
        self.check_applies(self.topology != "grid", "a topology other than the grid", "positions")
        movers_only = "actions", "neighbour_slots", "shared_statistics"
        self.check_applies(self.mobile_nodes > 0, "mobile nodes", *movers_only)
        self.check_applies(bool(self.selfish), "selfish routers", "effort")
        if not is_free and self.mobile_nodes:
            raise ValueError("a fixed topology has no mobile_nodes.")
        if self.topology == "grid" and math.isqrt(static) ** 2 != static:
            raise ValueError(f"a grid needs a square number of static_nodes, not {static}.")
        if isinstance(self.topology, tuple):
            self._check_pairs("link", self.topology)
        if self.roaming_nodes > static:
            raise ValueError(f"roaming_nodes are among the {static} static nodes, so at most that.")
        if strangers := [node for node in self.selfish if not 0 <= node < self.nodes]:
            raise ValueError(f"selfish names node {strangers[0]}, of nodes 0 to {self.nodes - 1}.")
        super()._check_options()
        if self.links is not None and np.bincount(self.links.ravel()).max() > _MAX_PORTS:
            raise ValueError(f"a node of the topology may have at most {_MAX_PORTS} links.")

    @cached_property
    def links(self) -> Ints | None:
        """(links, 2): the fixed topology."""
        if self.topology != "grid":
            return None if self.topology is None else np.unique(np.sort(self.topology), axis=0)
        nodes = np.arange(self.static_nodes).reshape(math.isqrt(self.static_nodes), -1)
        return np.concatenate([np.c_[x[:-1].ravel(), x[1:].ravel()] for x in (nodes, nodes.T)])

    @cached_property
    def wiring(self) -> Ints | None:
        """(nodes, ports): the node at each port, in a fixed topology."""
        if self.links is None:
            return None
        degrees = np.bincount(self.links.ravel(), minlength=self.nodes)
        wiring = np.full((self.nodes, degrees.max()), adhoc.NOBODY)
        ends = np.unique(np.concatenate([self.links, self.links[:, ::-1]]), axis=0)
        wiring[np.arange(degrees.max()) < degrees[:, np.newaxis]] = ends[:, 1]
        return wiring

    def _link_visits(self) -> float:
        return super()._link_visits() if self.links is None else 2 * len(self.links)

    def _coordinates(self) -> Floats | None:
        nodes = np.arange(self.static_nodes)
        if self.topology == "grid":
            return np.column_stack(divmod(nodes, math.isqrt(len(nodes)))[::-1]).astype(np.float64)
        if self.topology is None or self.positions is not None:
            return self.positions
        angles = 2 * np.pi * nodes / len(nodes)
        return np.column_stack([np.cos(angles), np.sin(angles)])

    def _range_among(self, offsets: Floats) -> float:
        """In a fixed topology, the longest link stands in for the range."""
        if self.links is None:
            return super()._range_among(offsets)
        return (
            float(np.hypot(*(offsets[self.links[:, 0]] - offsets[self.links[:, 1]]).T).max()) or 1
        )

    def action_label(self, seat: int, action: int) -> str:
        if seat >= self.nodes:
            return super().action_label(seat, action)
        if action < adhoc.SEND:
            return ("wait", "discard")[action]
        port, channel = divmod(action - adhoc.SEND, self.channels)
        return f"port {port}" + f" on channel {channel}" * (self.channels > 1)

    @property
    def port_count(self) -> int:
        return self.ports if self.wiring is None else self.wiring.shape[1]

    @property
    def router_features(self) -> int:
        return adhoc.ROUTER_FEATURES + self.port_count * adhoc.PORT_FEATURES + self.channels

    @property
    def chart(self) -> adhoc.Chart:
        sizes = {"ports": self.port_count, "roaming_nodes": self.roaming_nodes}
        return super().chart._replace(routers=self.nodes, **sizes)

    @cached_property
    def roles(self) -> list[Role]:
        actions = Discrete(adhoc.SEND + self.port_count * self.channels)
        observations, selfish = Box(-1, 1, (self.router_features,), np.float32), set(self.selfish)
        routers = [
            Role("router", seats, actions, observations, (-self.effort * is_selfish, 1.0), True)
            for is_selfish, seats in stretches(node in selfish for node in range(self.nodes))
        ]
        return routers + ([self._mover_role()] if self.mobile_nodes else [])

    @property
    def state_space(self) -> Box:
        return Box(-1, 1, (3 * self.nodes + 1,), np.float32)

    @property
    def offers(self) -> Information:
        return super().offers | Information.NEIGHBOURS_MESSAGES

    def world(self, runs: int) -> RoutingWorld:
        return RoutingWorld(self, runs)
