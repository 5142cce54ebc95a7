"""The simulation of network formation. A set of nodes is an integer with a bit for each."""

from typing import TYPE_CHECKING

import numpy as np

from netgames.core.arrays import Floats, Floats32, Ints
from netgames.core.kernel import inline, kernel
from netgames.core.program import Step
from netgames.core.stage import StageWorld
from netgames.core.world import Feed, lanes_of

if TYPE_CHECKING:
    from netgames.envs.network_formation.rules import NetworkFormation

_NOBODY = -1


class NetworkWorld(StageWorld):
    rules: "NetworkFormation"

    def __init__(self, rules: "NetworkFormation", runs: int) -> None:
        super().__init__(rules, runs)
        self.game_changes = self.play_changes_game = rules.establishment_cost > 0
        self._costs = rules.link_cost, rules.establishment_cost
        # The actions before the round just played. Only the establishment cost depends on them.
        shape = self.actions.shape
        self._before = self.memory.scratch(*shape, dtype=np.int64)
        if self.game_changes:
            self._before, latest = self.memory.state(2, *shape, dtype=np.int64)
            self.step.append(_shift(self.actions, latest, self._before))
        self._reach = reach = self.memory.scratch(*shape, dtype=np.int64)
        self.step += [
            _find_reach(self.actions, _NOBODY, reach),
            _pay(self.actions, self._before, reach, *self._costs, self.rewards),
            _report(self.actions, reach, self.reports),
        ]

    def deviate(self, seats: range, actions: Ints, payoffs: Floats) -> list[Step]:
        unions = self.memory.scratch(len(payoffs), self.runs, dtype=np.int64)
        steps: list[Step] = []
        for index, node in enumerate(seats):
            before = self._before[node]
            steps.append(_find_reach(actions, node, self._reach))
            steps.append(_deviate(self._reach, node, before, *self._costs, unions, index, payoffs))
        return steps

    def observation(self, seats: range) -> Feed:
        shape = (len(seats), self.runs, *self.rules.state_space.shape)
        seen = self.memory.scratch(*shape, dtype=np.float32)
        steps = [_observe(self.actions, seats.start, seen)]
        return Feed(lanes_of(seen, range(len(seats))), steps, steps)

    def state(self) -> Floats32:
        feed = self.feed("observation", range(1))
        feed.after_reset[0]()
        return feed.values.copy()


@inline
def _size(members: int) -> int:
    """The number of bits set among the low 16."""
    members -= (members >> 1) & 0x5555
    members = (members & 0x3333) + ((members >> 2) & 0x3333)
    members = (members + (members >> 4)) & 0x0F0F
    return (members + (members >> 8)) & 0x1F


@inline
def _payoff(reach: int, action: int, before: int, upkeep: float, establishment: float) -> float:
    """`reach` includes the node itself."""
    return _size(reach) - 1 - upkeep * _size(action) - establishment * _size(action & ~before)


@kernel
def _shift(actions: Ints, latest: Ints, before: Ints) -> None:
    for node in range(actions.shape[0]):
        for run in range(actions.shape[1]):
            before[node, run], latest[node, run] = latest[node, run], actions[node, run]


@kernel
def _find_reach(actions: Ints, unlinked: int, reach: Ints) -> None:
    """Warshall's algorithm, on the network without the links of node `unlinked`."""
    nodes, runs = actions.shape
    for node in range(nodes):
        allowed = 0 if node == unlinked else (1 << nodes) - 1
        for run in range(runs):
            links = actions[node, run] << (node + 1)
            reach[node, run] = (links | links >> nodes) & allowed | 1 << node
    for via in range(nodes):
        for node in range(nodes):
            if node != via:
                own, onward = reach[node], reach[via]
                for run in range(runs):
                    own[run] |= onward[run] & -(own[run] >> via & 1)


@kernel
def _pay(
    actions: Ints, before: Ints, reach: Ints, upkeep: float, establishment: float, rewards: Floats
) -> None:
    for node in range(actions.shape[0]):
        for run in range(actions.shape[1]):
            rewards[node, run] = _payoff(
                reach[node, run], actions[node, run], before[node, run], upkeep, establishment
            )


@kernel
def _report(actions: Ints, reach: Ints, reports: Floats) -> None:
    nodes, runs = actions.shape
    links, connected, wheel = reports[0], reports[1], reports[2]
    links[:] = 0
    connected[:] = 1
    for node in range(nodes):
        for run in range(runs):
            links[run] += _size(actions[node, run])
            connected[run] *= reach[node, run] == (1 << nodes) - 1
    for run in range(runs):
        wheel[run] = connected[run] * (links[run] == nodes)


@kernel
def _deviate(
    reach: Ints,
    node: int,
    before: Ints,
    upkeep: float,
    establishment: float,
    unions: Ints,
    index: int,
    payoffs: Floats,
) -> None:
    nodes, runs = reach.shape
    unions[0] = 1 << node
    for bit in range(nodes - 1):
        onward = reach[(node + 1 + bit) % nodes]
        for action in range(1 << bit):
            without, extended = unions[action], unions[action | 1 << bit]
            for run in range(runs):
                extended[run] = without[run] | onward[run]
    for action in range(len(payoffs)):
        for run in range(runs):
            payoffs[action, index, run] = _payoff(
                unions[action, run], action, before[run], upkeep, establishment
            )


@kernel
def _observe(actions: Ints, first_seat: int, seen: Floats32) -> None:
    nodes, runs = actions.shape
    for index in range(len(seen)):
        for run in range(runs):
            for offset in range(nodes):
                action = max(actions[(first_seat + index + offset) % nodes, run], 0)
                for bit in range(nodes - 1):
                    seen[index, run, offset * (nodes - 1) + bit] = action >> bit & 1
