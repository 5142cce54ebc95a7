"""The simulation of a network that carries packets."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from netgames.core import adhoc
from netgames.core.arrays import Array, Floats32, Ints
from netgames.core.information import Information
from netgames.core.program import Step
from netgames.core.world import Feed, lanes_of, merge_lanes, signal
from netgames.envs.adhoc import packets, router_view
from netgames.envs.adhoc.forest import name_components
from netgames.envs.adhoc.links import group_workspace
from netgames.envs.adhoc.network import Network, Scene
from netgames.errors import InputError

if TYPE_CHECKING:
    from netgames.envs.adhoc.routing import AdhocRouting


class RoutingWorld(Network):
    """In a round, packets cross the links that routers saw; then nodes move; then packets arise."""

    rules: "AdhocRouting"

    def __init__(self, rules: "AdhocRouting", runs: int) -> None:
        super().__init__(rules, runs)
        nodes, state, scratch = rules.nodes, self.memory.state, self.memory.scratch
        wiring = adhoc.NOBODY if rules.wiring is None else rules.wiring
        self.ports = state(runs, nodes, rules.port_count, initial=wiring, dtype=np.int64)
        self.rings = state(runs, nodes, 2, dtype=np.int64)
        self.packets = state(runs, nodes, rules.buffer, packets.PACKET_FIELDS)
        self.jammers = state(runs, rules.jammers, dtype=np.int64)
        self._deeds = state(runs, nodes, packets.DEED_FIELDS, initial=adhoc.NOBODY, dtype=np.int64)
        self._noise = state(runs, nodes, rules.channels, dtype=np.int64)
        self._is_selfish = np.isin(np.arange(nodes), rules.selfish)
        self._is_known = scratch(runs, nodes, dtype=np.bool_)
        self._queues = self.ports, self.rings, self.packets

        jamming, losses, arrivals = self.streams(), self.streams(), self.streams()
        finding = group_workspace(self.memory, nodes), scratch(nodes, dtype=np.int64)
        relink = packets.relink(self.places, rules.radius, *finding, self.ports, self._is_known)
        self.start.append(packets.place_jammers(rules.static_nodes, jamming, self.jammers))
        self.start.append(lambda: self._is_known.fill(False))
        if rules.links is None:
            self.start += [*self.sense, relink]
        else:
            self.start.append(partial(np.copyto, self.reports[:3].T, self._survey(rules.links)))
        in_flight = scratch(nodes, packets.PACKET_FIELDS)
        books = self.rings, self.packets, self.reports
        radio = self.actions, self.places, self._noise, rules.interference, rules.loss
        pay = self._is_selfish, rules.effort, rules.load
        demand = rules.flow_pairs, rules.static_nodes, rules.load, rules.lifetime
        motion: list[Step] = [*self.move, *self.sense, relink] if self.move else []
        self.step += [
            packets.transmit(
                self.actions,
                self.ports,
                self.rings,
                self.jammers,
                jamming,
                self._deeds,
                self._noise,
            ),
            packets.hand_over(
                *radio, *pay, self.round, losses, in_flight, self._deeds, *books, self.rewards
            ),
            *motion,
            packets.renew(self.places, *demand, self.round, arrivals, in_flight[0], *books),
        ]

    def observation(self, seats: range) -> Feed:
        if seats.start in self.movers:
            return super().observation(seats)
        rules = self.rules
        seen = self.memory.scratch(len(seats), self.runs, rules.router_features, dtype=np.float32)
        last_round = self._deeds, self._noise, self.round
        step = router_view.observe(
            seats.start, self.places, rules.radius, *self._queues, *last_round, rules.lifetime, seen
        )
        return Feed(lanes_of(seen, range(len(seats))), [step], [step])

    def state(self) -> Floats32:
        """As for connectivity, and then how full each queue is."""
        return np.column_stack([super().state(), self._backlogs()]).astype(np.float32)

    def scene(self) -> Scene:
        nodes, ports = np.nonzero(self.ports[0] > np.arange(self.rules.nodes)[:, np.newaxis])
        senders = np.flatnonzero(self._deeds[0, :, packets.GOT_THROUGH] > 0)
        return Scene(
            links=np.column_stack([nodes, self.ports[0, nodes, ports]]),
            hops=np.column_stack([senders, self._deeds[0, senders, packets.TARGET]]),
            jammed=self.jammers[0],
            backlogs=self._backlogs()[0],
        )

    def action_mask(self, seats: range) -> Feed:
        if seats.start in self.movers:
            return super().action_mask(seats)
        mask = self._rows(self.rules.action_counts[seats.start], seats, np.bool_)
        step = router_view.mask_actions(seats.start, *self._queues, self._is_selfish, mask)
        return _kept_fresh(mask, step)

    @signal(Information.NOTHING)
    def receivers(self, seats: range) -> Feed:
        """The nodes that packets can be for, in order. One copy serves all seats."""
        rules = self.rules
        is_any = rules.flows == "all"
        return Feed(np.arange(rules.static_nodes) if is_any else np.unique(rules.flow_pairs[:, 1]))

    @signal(Information.OBSERVATIONS)
    def addresses(self, seats: range) -> Feed:
        """(1 + ports, lanes): the receiver of the first packet, and the node at each port."""
        addresses = self._rows(1 + self.rules.port_count, seats, np.int64)
        step = router_view.list_addresses(seats.start, *self._queues, addresses)
        return _kept_fresh(addresses, step)

    @signal(Information.OBSERVATIONS)
    def has_failed(self, seats: range) -> Feed:
        """(lanes,): whether a transmission failed in the last round."""
        failed = self._rows(1, seats, np.bool_)[0]
        return _kept_fresh(failed, router_view.list_failures(seats.start, self._deeds, failed))

    @signal(Information.NEIGHBOURS_MESSAGES)
    def reply(self, seats: range) -> Feed:
        """The answer to the last transmission, in the rows REPLY_FROM to REPLY_TIME.

        The time is the packet's wait here, 1 for the hop, and what the next node posted under
        "delivery_times" for its receiver (0 if nothing). It is NaN if the transmission failed.
        """
        board = self.board("delivery_times", self.rules.static_nodes)
        replies = self._rows(adhoc.REPLY_ROWS, seats, np.float64)
        step = router_view.collect_replies(seats.start, self._deeds, board, replies)
        return Feed(merge_lanes(replies), [step])

    @signal(Information.GLOBAL_STATE)
    def hops_to_go(self, seats: range) -> Feed:
        """(ports, lanes): the fewest hops to the first packet's receiver through each port."""
        hops = self._rows(self.rules.port_count, seats, np.float64)
        cache = self._is_known, self._distances
        return _kept_fresh(hops, router_view.count_hops(seats.start, *self._queues, *cache, hops))

    def _survey(self, links: Ints) -> tuple[float, ...]:
        """The connectivity, components and mean link of a fixed topology."""
        nodes, ends = self.rules.nodes, self.places[0, links]
        sizes = np.unique(name_components(nodes, links), return_counts=True)[1]
        mean_hop = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).mean()
        return float(sizes @ (sizes - 1)) / (nodes * (nodes - 1)), len(sizes), mean_hop

    @cached_property
    def _distances(self) -> Floats32:
        shape = self.runs, self.rules.static_nodes, self.rules.nodes
        return self.memory.scratch(*shape, dtype=np.float32)

    def _backlogs(self) -> Array:
        return self.rings[..., packets.LENGTH] / self.rules.buffer

    def _rows(self, count: int, seats: range, dtype: type) -> Array:
        if seats.stop > self.rules.nodes:
            raise InputError("Only routers have this signal, and it was asked for a mover.")
        return self.memory.scratch(count, len(seats), self.runs, dtype=dtype)


def _kept_fresh(values: Array, step: Step) -> Feed:
    return Feed(merge_lanes(values), [step], [step])
