"""The centralised yardstick for movers."""

from typing import TYPE_CHECKING

import numpy as np

from netgames.agents.movers import head_for, mover_chart
from netgames.core import adhoc
from netgames.core.arrays import Floats
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat

if TYPE_CHECKING:
    from netgames.agents.steiner import Bridge

MAX_PLANNED_NODES = 5000

_MISS_COST = 1e9  # more than any travel
_AROUND = np.mgrid[-1:2, -1:2].reshape(2, -1).T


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
        if places.shape[1] > MAX_PLANNED_NODES:
            raise seat.refuse(f"it plans for at most {MAX_PLANNED_NODES:,} nodes")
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
    posts = [(bridge, spot) for bridge in bridges for spot in bridge.spots]
    stands, costs = np.empty((len(posts), *movers.shape)), np.empty((len(posts), len(movers)))
    # Travel is squared, so that the last mover arrives early.
    for row, (bridge, spot) in enumerate(posts):
        if chart.movement == adhoc.VELOCITY:
            stands[row], costs[row] = spot, ((spot - movers) ** 2).sum(axis=1)
        else:
            stands[row], misses = _snap(layout, bridge, spot, movers, chart.speed)
            costs[row] = np.abs(stands[row] - movers).sum(axis=1) ** 2 + _MISS_COST * (misses > 0)
    taken, takers = linear_sum_assignment(costs)
    movers[takers] = stands[taken, takers]
    return movers


def _snap(
    layout: Floats, bridge: "Bridge", spot: Floats, movers: Floats, speed: float
) -> tuple[Floats, Floats]:
    """Compass moves keep to a lattice: each mover's best point near `spot`, and its miss."""
    options = movers + speed * (np.round((spot - movers) / speed) + _AROUND[:, np.newaxis])
    if len(bridge.spots) == 1:
        ends = layout[list(bridge.nodes), np.newaxis, np.newaxis]
        misses = np.linalg.norm(options - ends, axis=-1).max(axis=0) - 1
    else:
        misses = np.linalg.norm(options - spot, axis=-1) - bridge.slack
    return options[misses.argmin(axis=0), np.arange(len(movers))], misses.min(axis=0)


@kernel
def _aim(places: Floats, first_node: int, targets: Floats, goals: Floats) -> None:
    runs = len(places)
    for lane in range(goals.shape[1]):
        for axis in range(2):
            here = places[lane % runs, first_node + lane // runs, axis]
            goals[axis, lane] = targets[axis, lane] - here
