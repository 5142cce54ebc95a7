"""Q-routing (Boyan and Littman, 1993), for neighbours that come and go."""

import numpy as np

from netgames.agents.routers import Router
from netgames.core import adhoc
from netgames.core.adhoc import NOBODY
from netgames.core.arrays import Floats, Ints
from netgames.core.information import Information
from netgames.core.kernel import inline, kernel
from netgames.core.learner import Rule
from netgames.core.seat import Seat
from netgames.core.spec import Rate


class QRouting(Router):
    """Learn the time to each receiver through each neighbour, and forward through the quickest.

    After x sends a packet for d to y, Q_x(d, y) moves toward the packet's wait at x, plus 1, plus
    min_z Q_y(d, z), which y reports. A failed transmission adds a step to the target instead. A
    neighbour that leaves is forgotten. One that arrives starts level with the best, so it is tried.
    """

    needs = Information.OBSERVATIONS | Information.NEIGHBOURS_MESSAGES

    rate: Rate = 0.5
    """The share of the error that an update removes."""

    def bind(self, seat: Seat) -> Rule:
        chart = self.chart(seat)
        addresses, reply = seat.signal("addresses"), seat.signal("reply")
        times, best = seat.state(chart.static_nodes, chart.ports), seat.state(chart.static_nodes)
        known = seat.state(chart.ports, initial=NOBODY, dtype=np.int64)
        costs = seat.scratch(chart.ports)
        strategy, forward = self.forward(seat, costs)
        table, receivers = (known, times, best), seat.signal("receivers")
        seat.post("delivery_times", best[: receivers[-1] + 1])
        return Rule(
            strategy,
            decide=[_look_up(addresses, *table, costs), forward],
            update=[_meet(addresses[1:], receivers, *table), _learn(reply, self.rate, *table)],
        )


@kernel
def _look_up(addresses: Ints, known: Ints, times: Floats, best: Floats, costs: Floats) -> None:
    costs[:] = np.inf
    for lane in range(costs.shape[1]):
        receiver = addresses[0, lane]
        for port in range(0 if receiver == NOBODY else len(costs)):
            neighbour = addresses[1 + port, lane]
            if neighbour != NOBODY:
                is_new = neighbour != known[port, lane]
                costs[port, lane] = best[receiver, lane] if is_new else times[receiver, port, lane]


@inline
def _rank(receiver: int, lane: int, known: Ints, times: Floats, best: Floats) -> None:
    least = np.inf
    for port in range(len(known)):
        least = min(least, np.inf if known[port, lane] == NOBODY else times[receiver, port, lane])
    if least < np.inf:
        best[receiver, lane] = least


@kernel
def _meet(neighbours: Ints, receivers: Ints, known: Ints, times: Floats, best: Floats) -> None:
    for lane in range(known.shape[1]):
        has_changed = False
        for port in range(len(known)):
            if known[port, lane] != neighbours[port, lane]:
                known[port, lane], has_changed = neighbours[port, lane], True
                for receiver in receivers:
                    is_receiver = receiver == known[port, lane]
                    times[receiver, port, lane] = 0.0 if is_receiver else best[receiver, lane]
        if has_changed:
            for receiver in receivers:
                _rank(receiver, lane, known, times, best)


@kernel
def _learn(reply: Floats, rate: float, known: Ints, times: Floats, best: Floats) -> None:
    for lane in range(known.shape[1]):
        port, receiver = int(reply[adhoc.REPLY_PORT, lane]), int(reply[adhoc.REPLY_FOR, lane])
        neighbour, time = reply[adhoc.REPLY_FROM, lane], reply[adhoc.REPLY_TIME, lane]
        if neighbour != NOBODY and neighbour == known[port, lane]:
            error = 1.0 if np.isnan(time) else time - times[receiver, port, lane]
            times[receiver, port, lane] += rate * error
            _rank(receiver, lane, known, times, best)
