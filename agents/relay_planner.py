"""The centralised yardstick for movers."""

import numpy as np

from netgames.agents.movers import head_for, mover_chart
from netgames.core import adhoc
from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat

_MISS_COST = 1e6  # for each range by which a mover's lattice of compass moves misses a spot


class RelayPlanner(Learner):
    """See every node, plan where relays should stand, and go to its own place in that plan.

    The plan is a greedy Steiner tree, in which one relay may join up to five components. Each seat
    makes the same plan, and counts on every mover to follow it.
    """

    needs = Information.GLOBAL_STATE
    action_kinds = ("discrete", "continuous")

    def bind(self, seat: Seat) -> Rule:
        chart, places = mover_chart(seat), seat.signal("all_places")
        if chart.movement == adhoc.MACRO:
            raise seat.refuse("it steers for itself, so it needs compass or velocity actions")
        if chart.roaming_nodes:
            raise seat.refuse("it plans once, so it needs static nodes that do not roam")
        targets = seat.state(2, initial=np.nan, episodic=True)
        first = seat.seats.start - chart.routers

        def plan() -> None:
            if np.isnan(targets[0, 0]):  # else this is a copy, which keeps its plan
                for run, layout in enumerate(places):
                    own = _assign(layout, chart)[first : first + len(seat.seats)]
                    targets[:, run :: len(places)] = own.T

        goals, allowed = seat.scratch(2), seat.state(seat.actions, initial=1)
        strategy, steer = head_for(seat, chart, goals, allowed)
        aim = _aim(places, chart.static_nodes + first, targets, goals)
        return Rule(strategy, decide=[aim, steer], prepare=[plan])


def _assign(layout: Floats, chart: adhoc.Chart) -> Floats:
    """Where each mover should go. Those that the plan does not need stay."""
    from scipy.optimize import linear_sum_assignment

    from netgames.agents.steiner import plan_bridges

    movers = layout[chart.static_nodes :].copy()
    bridges = plan_bridges(layout[: chart.static_nodes], len(movers))
    if not bridges:
        return movers
    spots = np.concatenate([bridge.spots for bridge in bridges])
    ways = spots[:, np.newaxis] - movers
    costs = (ways**2).sum(axis=-1)  # squares, so that the last arrives early
    if chart.movement == adhoc.COMPASS:
        slack = np.array([[bridge.slack] for bridge in bridges for _ in bridge.spots])
        misses = np.linalg.norm(ways - chart.speed * np.round(ways / chart.speed), axis=-1)
        costs += _MISS_COST * np.maximum(misses - slack, 0)
    taken, takers = linear_sum_assignment(costs)
    movers[takers] = spots[taken]
    return movers


@kernel
def _aim(places: Floats, first_node: int, targets: Floats, goals: Floats) -> None:
    runs = len(places)
    for lane in range(goals.shape[1]):
        for axis in range(2):
            here = places[lane % runs, first_node + lane // runs, axis]
            goals[axis, lane] = targets[axis, lane] - here
