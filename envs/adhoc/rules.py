"""The parameters that both ad-hoc environments share, and those of the connectivity task."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field, model_validator

from netgames.core import adhoc
from netgames.core.arrays import Floats, Ints
from netgames.core.checks import checked_count
from netgames.core.information import Information
from netgames.core.rules import Role, Rules
from netgames.core.spec import Positive, RealArray
from netgames.envs.adhoc import rendering
from netgames.envs.adhoc.analysis import gupta_kumar_range
from netgames.envs.adhoc.network import ConnectivityWorld, Network
from netgames.envs.adhoc.sensing import REPORTS
from netgames.errors import LimitError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_NODES = 10_000
"""Static nodes, and mobile ones."""

MAX_LINK_VISITS = 5 * 10**6
"""The links of evenly spread nodes, times the receivers of flows: the work of one step."""

_RADII = 1e-3, 1e3  # in radio ranges; in a wider disk float32 observations would blur the links

_FLOWS = 3  # the default, which shrinks to fit a tiny network

Pairs = tuple[tuple[int, int], ...]


class AdhocRules(Rules):
    """Nodes in a disk, which are linked while they are within radio range of each other."""

    static_nodes: Annotated[int, Field(ge=2, le=MAX_NODES)] = 25
    """Nodes to be connected, uniform in the disk. By default as many as `positions` has."""

    mobile_nodes: Annotated[int, Field(ge=0, le=MAX_NODES)] = 7
    """Nodes that agents move. They start uniform in the disk."""

    radio_range: Positive = 1.0
    """In units of the Gupta-Kumar radius of the static nodes."""

    positions: RealArray | None = None
    """(static_nodes, 2) coordinates. The disk is centred on their bounding box and just holds
    them."""

    radio_distance: Positive | None = None
    """The range in the units of `positions`, in place of `radio_range`."""

    speed: Annotated[float, Field(ge=1e-3, le=1)] = 0.2
    """The longest move in a step, as a share of the range."""

    actions: Literal["compass", "velocity", "macro"] = "compass"
    """Stay, north, south, east and west; a vector, cut to length 1; or stay, explore, plug,
    maintain, leave and bridge."""

    flows: Annotated[int, Field(ge=0)] | Pairs = _FLOWS
    """(source, receiver) pairs of static nodes, or how many of the last ones send to node 0."""

    neighbour_slots: Annotated[int, Field(ge=5, le=64)] = 6
    """Neighbours in a mover's observation. It can touch five components, and always sees each."""

    shared_statistics: bool = False
    """Movers also observe the reports, and the size of their own component."""

    @model_validator(mode="before")
    @classmethod
    def _default_to_the_positions(cls, given: dict[str, Any]) -> dict[str, Any]:
        shape = () if given.get("positions") is None else np.shape(given["positions"])
        return {"static_nodes": shape[0]} | given if shape else given

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        self._check_options()
        return self

    def _check_options(self) -> None:
        static = self.static_nodes
        self.check_applies(self.positions is not None, "positions", "radio_distance")
        self.check_applies(self.radio_distance is None, "radio_distance left unset", "radio_range")
        if self.positions is not None:
            if self.positions.shape != (static, 2):
                raise ValueError(
                    f"positions must have shape {static, 2}, not {self.positions.shape}."
                )
            if not 1e-100 < np.abs(self.positions - self.positions[0]).max() < 1e100:
                raise ValueError("positions must be spread over between 1e-100 and 1e100.")
        if isinstance(self.flows, tuple):
            checked_count("the number of flows", len(self.flows) or 1, MAX_NODES)
            self._check_pairs("flow", self.flows)
        elif isinstance(self.flows, int) and self.flows >= max(static, _FLOWS + 1):
            raise ValueError(f"{static} static nodes have room for {static - 1} flows to node 0.")
        if not _RADII[0] <= self.radius <= _RADII[1]:
            raise ValueError(
                f"the disk's radius is {self.radius:.3g} radio ranges; it must be between "
                f"{_RADII[0]:g} and {_RADII[1]:g}."
            )
        if (visits := self._link_visits()) > MAX_LINK_VISITS:
            raise LimitError(
                f"A step would visit about {visits:,.0f} links; the limit is {MAX_LINK_VISITS:,}. "
                "Use fewer nodes or receivers, or a shorter range."
            )

    def _link_visits(self) -> float:
        links = self.nodes**2 / max(self.radius, 1) ** 2
        return links * max(len(set(self.flow_pairs[:, 1])), 1)

    def _check_pairs(self, kind: str, pairs: Pairs) -> None:
        last = self.static_nodes - 1
        for pair in pairs:
            if pair[0] == pair[1] or min(pair) < 0 or max(pair) > last:
                raise ValueError(f"the {kind} {pair} must join two of nodes 0 to {last}.")

    def _coordinates(self) -> Floats | None:
        return self.positions

    def action_label(self, seat: int, action: int) -> str:
        compass = "stay", "north", "south", "east", "west"
        return (adhoc.MACROS if self.actions == "macro" else compass)[action]

    @property
    def nodes(self) -> int:
        return self.static_nodes + self.mobile_nodes

    @cached_property
    def layout(self) -> Floats | None:
        """The given positions, in radio ranges from the disk's centre."""
        if (points := self._coordinates()) is None:
            return None
        offsets = points - (points.min(axis=0) + points.max(axis=0)) / 2
        # The margin keeps nodes that are exactly one range apart linked, despite rounding.
        return np.asarray(offsets / self._range_among(offsets) * (1 - 1e-12))

    def _range_among(self, offsets: Floats) -> float:
        area = math.pi * (offsets**2).sum(axis=1).max()
        return self.radio_distance or self.radio_range * gupta_kumar_range(len(offsets), area)

    @cached_property
    def radius(self) -> float:
        """Of the disk, in radio ranges."""
        if self.layout is not None:
            return float(np.hypot(*self.layout.T).max())
        return 1 / (self.radio_range * gupta_kumar_range(self.static_nodes, math.pi))

    @cached_property
    def flow_pairs(self) -> Ints:
        """(flows, 2): sources and receivers, sorted by receiver."""
        pairs = self.flows if isinstance(self.flows, tuple) else ()
        if isinstance(self.flows, int):
            sources = range(max(self.static_nodes - self.flows, 1), self.static_nodes)
            pairs = tuple((source, 0) for source in sources)
        return np.array(sorted(pairs, key=lambda pair: pair[1]), np.int64).reshape(-1, 2)

    @property
    def chart(self) -> adhoc.Chart:
        movement = ("compass", "velocity", "macro").index(self.actions)
        sizes = self.neighbour_slots, self.static_nodes
        return adhoc.Chart(movement, self.speed, self.radius, *sizes)

    @property
    def features(self) -> int:
        """The size of a mover's observation."""
        local = adhoc.OWN_FEATURES + self.neighbour_slots * adhoc.SLOT_FEATURES
        shared = adhoc.SHARED_FEATURES * self.shared_statistics
        return local + shared + adhoc.MIND_FEATURES * (self.actions == "macro")

    @cached_property
    def roles(self) -> list[Role]:
        return [self._mover_role()]

    def _mover_role(self) -> Role:
        moves = len(adhoc.MACROS if self.actions == "macro" else adhoc.HEADINGS)
        actions = Box(-1, 1, (2,), np.float32) if self.actions == "velocity" else Discrete(moves)
        seats = range(self.chart.routers, self.chart.routers + self.mobile_nodes)
        return Role("mover", seats, actions, Box(-1, 1, (self.features,), np.float32), (0.0, 1.0))

    @property
    def state_space(self) -> Box:
        return Box(-1, 1, (2 * self.nodes + 1,), np.float32)

    @property
    def offers(self) -> Information:
        return super().offers | Information.GLOBAL_STATE

    def text(self, world: Network) -> str:
        return rendering.text(world)

    def draw(self, world: Network, figure: "Figure") -> None:
        rendering.draw(world, figure)


class AdhocConnectivity(AdhocRules):
    """Mobile nodes that hear only their neighbours move to connect a network of static ones.

    All earn the fraction of pairs of static nodes that are connected.
    """

    reports = REPORTS
    headline = "connectivity"

    mobile_nodes: Annotated[int, Field(ge=1, le=MAX_NODES)] = 7
    """The agents. They start uniform in the disk."""

    def world(self, runs: int) -> ConnectivityWorld:
        return ConnectivityWorld(self, runs)
