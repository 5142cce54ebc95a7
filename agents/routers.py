"""Routers for `adhoc_routing` that do not learn, and what all routers share."""

from typing import ClassVar

import numpy as np

from netgames.core import adhoc
from netgames.core.arrays import Bools, Floats, Floats32
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.spec import Rate


class Router(Learner):
    """Sends through a port of least cost, on a random channel, and waits if no cost is finite.

    In a self-interested seat it discards the packets of others, which only cost it effort.
    """

    needs: ClassVar[Information] = Information.OBSERVATIONS

    persistence: Rate = 0.5
    """The probability of sending just after a failure. At 1, collisions may repeat forever."""

    def chart(self, seat: Seat) -> adhoc.Chart:
        """The constants of the network. Any seat but a router's is refused."""
        chart = adhoc.Chart(*seat.signal("chart").item())
        if seat.seats.start >= chart.routers:
            raise seat.refuse("it routes packets, and this seat moves a node")
        return chart

    def forward(self, seat: Seat, costs: Floats) -> tuple[Floats, Step]:
        """The strategy for (ports, lanes) `costs`, and the step that sets it."""
        strategy, failed = seat.scratch(seat.actions), seat.signal("has_failed")
        return strategy, _forward(costs, seat.action_mask, failed, self.persistence, strategy)


class ShortestPathRouter(Router):
    """See every link, and forward along a path of fewest hops, whatever the queues on it.

    Ties are drawn at random, which spreads the load. A packet that has no path waits.
    """

    needs = Information.OBSERVATIONS | Information.GLOBAL_STATE

    def bind(self, seat: Seat) -> Rule:
        self.chart(seat)
        strategy, forward = self.forward(seat, seat.signal("hops_to_go"))
        return Rule(strategy, decide=[forward])


class GeographicRouter(Router):
    """Forward to the neighbour nearest to where the receiver was when the packet was created.

    At a dead end, where no neighbour is nearer than itself, it forwards to any at random.
    """

    def bind(self, seat: Seat) -> Rule:
        chart = self.chart(seat)
        costs = seat.scratch(chart.ports)
        strategy, forward = self.forward(seat, costs)
        return Rule(strategy, [_measure(seat.observation, 2 * chart.radius, costs), forward])


@kernel
def _forward(
    costs: Floats, mask: Bools, has_failed: Bools, persistence: float, strategy: Floats
) -> None:
    channels = (len(strategy) - adhoc.SEND) // len(costs)
    strategy[:] = 0
    for lane in range(len(has_failed)):
        least, ties = np.inf, 0
        for port in range(len(costs)):
            least = min(least, costs[port, lane])
        if mask[adhoc.DISCARD, lane] or least == np.inf:
            strategy[adhoc.DISCARD if mask[adhoc.DISCARD, lane] else adhoc.WAIT, lane] = 1
            continue
        for port in range(len(costs)):
            ties += costs[port, lane] == least
        sends = persistence if has_failed[lane] else 1.0
        strategy[adhoc.WAIT, lane] = 1 - sends
        for port in range(len(costs)):
            for channel in range(channels if costs[port, lane] == least else 0):
                strategy[adhoc.SEND + port * channels + channel, lane] = sends / (ties * channels)


@kernel
def _measure(seen: Floats32, diameter: float, costs: Floats) -> None:
    costs[:] = np.inf
    for lane in range(len(seen)):
        own = seen[lane]
        x, y = own[adhoc.TO_X] * diameter, own[adhoc.TO_Y] * diameter
        for port in range(len(costs) if own[adhoc.HOLDS] else 0):
            at = adhoc.ROUTER_FEATURES + port * adhoc.PORT_FEATURES
            if own[at + adhoc.LINKED]:
                left = (x - own[at + adhoc.PORT_X]) ** 2 + (y - own[at + adhoc.PORT_Y]) ** 2
                costs[port, lane] = (
                    -1.0 if own[at + adhoc.IS_RECEIVER] else min(left, x * x + y * y)
                )
