"""What routers are told. Each kernel serves the routers from `first` on, in every run."""

import numpy as np

from netgames.core import adhoc
from netgames.core.adhoc import NOBODY
from netgames.core.arrays import Bools, Floats, Floats32, Ints
from netgames.core.kernel import inline, kernel
from netgames.envs.adhoc.packets import (
    BORN,
    FOR,
    GOT_THROUGH,
    HEAD,
    LENGTH,
    PORT,
    RECEIVER,
    RECEIVER_X,
    SOURCE,
    TARGET,
    WAITED,
)


@inline
def _receiver(rings: Ints, packets: Floats, run: int, node: int) -> int:
    if not rings[run, node, LENGTH]:
        return NOBODY
    return int(packets[run, node, rings[run, node, HEAD], RECEIVER])


@inline
def _has_failed(deeds: Ints, run: int, node: int) -> bool:
    return bool(deeds[run, node, TARGET] != NOBODY and not deeds[run, node, GOT_THROUGH])


@kernel
def list_failures(first: int, deeds: Ints, has_failed: Bools) -> None:
    for index in range(len(has_failed)):
        for run in range(len(deeds)):
            has_failed[index, run] = _has_failed(deeds, run, first + index)


@kernel
def observe(
    first: int,
    places: Floats,
    radius: float,
    ports: Ints,
    rings: Ints,
    packets: Floats,
    deeds: Ints,
    noise: Ints,
    rounds: Ints,
    lifetime: int,
    seen: Floats32,
) -> None:
    runs, nodes, size, _ = packets.shape
    seen[:] = 0
    for index in range(len(seen)):
        node = first + index
        for run in range(runs):
            own, receiver = seen[index, run], _receiver(rings, packets, run, node)
            own[adhoc.BACKLOG] = rings[run, node, LENGTH] / size
            own[adhoc.FAILED] = _has_failed(deeds, run, node)
            if receiver != NOBODY:
                packet = packets[run, node, rings[run, node, HEAD]]
                own[adhoc.HOLDS], own[adhoc.IS_OWN] = 1, packet[SOURCE] == node
                own[adhoc.AGE] = min((rounds[0] - packet[BORN]) / lifetime, 1)
                own[adhoc.ADDRESS] = (receiver + 1) / nodes
                for axis in range(2):
                    way = packet[RECEIVER_X + axis] - places[run, node, axis]
                    own[adhoc.TO_X + axis] = way / (2 * radius)
            for port in range(ports.shape[2]):
                other = ports[run, node, port]
                at = adhoc.ROUTER_FEATURES + port * adhoc.PORT_FEATURES
                if other != NOBODY:
                    own[at + adhoc.LINKED], own[at + adhoc.IS_RECEIVER] = 1, other == receiver
                    own[at + adhoc.PORT_X] = places[run, other, 0] - places[run, node, 0]
                    own[at + adhoc.PORT_Y] = places[run, other, 1] - places[run, node, 1]
                    own[at + adhoc.PORT_BACKLOG] = rings[run, other, LENGTH] / size
            at = adhoc.ROUTER_FEATURES + ports.shape[2] * adhoc.PORT_FEATURES
            for channel in range(noise.shape[2]):
                own[at + channel] = noise[run, node, channel] > 0


@kernel
def mask_actions(
    first: int, ports: Ints, rings: Ints, packets: Floats, is_selfish: Bools, mask: Bools
) -> None:
    channels = (len(mask) - adhoc.SEND) // ports.shape[2]
    for index in range(mask.shape[1]):
        node = first + index
        for run in range(mask.shape[2]):
            is_chore = rings[run, node, LENGTH] > 0 and is_selfish[node]
            source = packets[run, node, rings[run, node, HEAD], SOURCE]
            mask[adhoc.WAIT, index, run] = True
            mask[adhoc.DISCARD, index, run] = is_chore and source != node
        for action in range(adhoc.SEND, len(mask)):
            port = (action - adhoc.SEND) // channels
            for run in range(mask.shape[2]):
                is_linked = ports[run, node, port] != NOBODY
                mask[action, index, run] = is_linked & (rings[run, node, LENGTH] > 0)


@kernel
def list_addresses(first: int, ports: Ints, rings: Ints, packets: Floats, addresses: Ints) -> None:
    for index in range(addresses.shape[1]):
        for run in range(addresses.shape[2]):
            addresses[0, index, run] = _receiver(rings, packets, run, first + index)
            for port in range(ports.shape[2]):
                addresses[1 + port, index, run] = ports[run, first + index, port]


@kernel
def collect_replies(first: int, deeds: Ints, estimates: Floats, replies: Floats) -> None:
    for index in range(replies.shape[1]):
        for run in range(replies.shape[2]):
            deed = deeds[run, first + index]
            replies[adhoc.REPLY_FROM, index, run] = deed[TARGET]
            if deed[TARGET] == NOBODY:
                continue
            rest = estimates[deed[FOR], deed[TARGET], run]
            rest = 0.0 if deed[TARGET] == deed[FOR] or np.isnan(rest) else rest
            replies[adhoc.REPLY_PORT, index, run] = deed[PORT]
            replies[adhoc.REPLY_FOR, index, run] = deed[FOR]
            replies[adhoc.REPLY_TIME, index, run] = (
                deed[WAITED] + 1 + rest if deed[GOT_THROUGH] else np.nan
            )


@kernel
def count_hops(
    first: int,
    ports: Ints,
    rings: Ints,
    packets: Floats,
    is_known: Bools,
    distances: Floats32,
    hops: Floats,
) -> None:
    """`distances[run, receiver]` are found when first needed, and kept until links change."""
    runs, nodes, width = ports.shape
    frontier = np.empty(nodes, np.int64)
    hops[:] = np.inf
    for run in range(runs):
        for index in range(hops.shape[1]):
            receiver = _receiver(rings, packets, run, first + index)
            if receiver == NOBODY:
                continue
            away = distances[run, receiver]
            if not is_known[run, receiver]:
                is_known[run, receiver] = True
                away[:] = np.inf
                away[receiver], frontier[0] = 0, receiver
                done, found = 0, 1
                while done < found:
                    node, done = frontier[done], done + 1
                    for port in range(width):
                        other = ports[run, node, port]
                        if other != NOBODY and away[other] == np.inf:
                            away[other], frontier[found] = away[node] + 1, other
                            found += 1
            for port in range(width):
                other = ports[run, first + index, port]
                if other != NOBODY:
                    hops[port, index, run] = away[other] + 1
