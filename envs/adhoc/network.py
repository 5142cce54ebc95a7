"""The simulation of nodes that move and hear each other, on which both environments stand."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netgames.core import adhoc
from netgames.core.arrays import Floats, Floats32, Ints
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.memory import Memory
from netgames.core.piloting import MIND_SIZE
from netgames.core.program import Step
from netgames.core.world import Feed, World, lanes_of, signal
from netgames.envs.adhoc import motion
from netgames.envs.adhoc.links import group_workspace
from netgames.envs.adhoc.paths import list_hops, search_workspace
from netgames.envs.adhoc.sensing import survey, workspace

if TYPE_CHECKING:
    from netgames.envs.adhoc.rules import AdhocRules

_ROAMING_PACE = 0.25  # as a share of the movers' speed, so that they can keep up


class Scene(NamedTuple):
    """What a picture shows of the first run, besides the nodes."""

    links: Ints
    hops: Ints
    """The links that flows take."""
    jammed: Ints
    backlogs: Floats | None = None


class Network(World):
    """Each run's graph is searched on its own, so here the run is the first axis of `places`."""

    rules: "AdhocRules"

    def __init__(self, rules: "AdhocRules", runs: int) -> None:
        super().__init__(rules, runs)
        static, nodes, chart = rules.static_nodes, rules.nodes, rules.chart
        given = np.zeros((nodes, 2))
        if rules.layout is not None:
            given[:static] = rules.layout
        self.places = self.memory.state(runs, nodes, 2, initial=given)
        """The static nodes and then the mobile ones, in radio ranges from the disk's centre."""
        self.movers = range(chart.routers, len(rules.agents))
        self._seen = self.memory.state(len(self.movers), runs, rules.features, dtype=np.float32)
        self._seen_by_lane = lanes_of(self._seen, range(len(self.movers)))
        # Separate streams, so that a seed's layout does not depend on the number of movers.
        drawn = (0 if rules.layout is None else static, static), (static, nodes)
        for first, stop in drawn:
            self.start.append(
                motion.scatter(first, stop, chart.radius, self.streams(), self.places)
            )
        hearing = chart.radius, rules.flow_pairs, chart.slots, rules.shared_statistics
        work = workspace(self.memory, static, nodes, chart.slots)
        self.sense: list[Step] = [
            survey(self.places, static, *hearing, self._seen, self.reports, *work)
        ]
        """Brings the reports and the movers' observations up to date with `places`."""
        self.move: list[Step] = self._move_movers() if self.movers else []
        if chart.roaming_nodes:
            self._let_roam()

    def _move_movers(self) -> list[Step]:
        chart, movers, seen = self.rules.chart, self.movers, self._seen_by_lane
        pace = chart.speed, chart.radius
        if chart.movement == adhoc.VELOCITY:
            return [motion.move(self.controls[movers.start :], *pace, self.places, self._seen)]
        velocities = self.memory.scratch(len(movers), self.runs, 2, dtype=np.float32)
        actions, by_lane = lanes_of(self.actions, movers), velocities.reshape(-1, 2)
        if chart.movement == adhoc.COMPASS:
            steer = motion.follow_compass(actions, by_lane)
        else:
            minds = self.memory.state(len(seen), MIND_SIZE)
            self.sense.append(motion.reflect(chart.slots, *pace, minds, seen))
            steer = motion.follow_macros(actions, seen, chart.slots, *pace, minds, by_lane)
        return [steer, motion.move(velocities, *pace, self.places, self._seen)]

    def _let_roam(self) -> None:
        chart, streams = self.rules.chart, self.streams()
        waypoints = self.memory.state(self.runs, chart.roaming_nodes, 2)
        self.start.append(motion.scatter(0, chart.roaming_nodes, chart.radius, streams, waypoints))
        first = chart.static_nodes - chart.roaming_nodes
        pace = chart.speed * _ROAMING_PACE, chart.radius
        self.move.append(motion.roam(first, *pace, streams, waypoints, self.places))

    def observation(self, seats: range) -> Feed:
        first = seats.start - self.movers.start
        return Feed(lanes_of(self._seen, range(first, first + len(seats))))

    def state(self) -> Floats32:
        """Every node's position as a share of the disk's radius, and then the connectivity."""
        positions = self.places.reshape(self.runs, -1) / self.rules.chart.radius
        return np.column_stack([positions, self.reports[0]]).astype(np.float32)

    def scene(self) -> Scene:
        from scipy.spatial import KDTree

        places, flows = self.places[0], self.rules.flow_pairs
        next_hops = np.full((len(flows), len(places)), adhoc.NOBODY)
        groups = group_workspace(memory := Memory("The picture"), len(places))
        work = groups, search_workspace(memory, len(groups))
        list_hops(places, self.rules.radius, flows, *work, next_hops)()
        taken = np.nonzero(next_hops != adhoc.NOBODY)
        links = KDTree(places).query_pairs(1, output_type="ndarray")
        return Scene(links, np.column_stack([taken[1], next_hops[taken]]), np.empty(0, np.int64))

    @signal(Information.NOTHING)
    def chart(self, seats: range) -> Feed:
        """One record, with the fields of `Chart`."""
        chart = self.rules.chart
        return Feed(np.array([tuple(chart)], dtype=list(adhoc.Chart.__annotations__.items())))

    @signal(Information.GLOBAL_STATE)
    def all_places(self, seats: range) -> Feed:
        """(runs, nodes, 2): one copy serves all seats."""
        return Feed(self.places)


class ConnectivityWorld(Network):
    def __init__(self, rules: "AdhocRules", runs: int) -> None:
        super().__init__(rules, runs)
        self.start += self.sense
        self.step += [*self.move, *self.sense, _share(self.reports[0], self.rewards)]


@kernel
def _share(connectivity: Floats, rewards: Floats) -> None:
    for seat in range(len(rewards)):
        for run in range(len(connectivity)):
            rewards[seat, run] = connectivity[run]
