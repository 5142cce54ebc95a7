"""Queues of packets, and the links that they cross.

A node's queue is a ring in `packets[run, node]`, which `rings[run, node]` gives the head and length
of. `ports[run, node]` are the nodes that it is linked to.
"""

from netgames.core.adhoc import DISCARD, NOBODY, SEND
from netgames.core.arrays import Array, Bools, Floats, Ints, Streams
from netgames.core.kernel import inline, kernel
from netgames.core.streams import exponential, uniform
from netgames.envs.adhoc import sensing
from netgames.envs.adhoc.links import find_links, list_neighbours, squared_distance

RECEIVER, SOURCE, BORN, ARRIVED, RECEIVER_X, RECEIVER_Y, PACKET_FIELDS = range(7)
HEAD, LENGTH = range(2)

# What a node did in the last round: `deeds[run, node]`.
TARGET, PORT, CHANNEL, GOT_THROUGH, FOR, WAITED, DEED_FIELDS = range(7)

REPORTS = (*sensing.REPORTS, "delivery_ratio", "delay", "created", "delivered", "dropped", "queued")
_RATIO, _DELAY, _CREATED, _DELIVERED, _DROPPED, _QUEUED = range(len(sensing.REPORTS), len(REPORTS))

_JAMMED = 1 << 20  # added to a count of transmitters


@kernel
def relink(
    places: Floats, radius: float, groups: Array, neighbours: Ints, ports: Ints, is_known: Bools
) -> None:
    """A link keeps its ports until it is out of range. A new one needs a free port at each end."""
    runs, nodes, width = ports.shape
    for run in range(runs):
        here, has_changed = places[run], False
        for node in range(nodes):
            for port in range(width):
                other = ports[run, node, port]
                if other != NOBODY and squared_distance(here, node, other) > 1:
                    ports[run, node, port], has_changed = NOBODY, True
        bundles = find_links(here, radius, groups)
        for node in range(nodes):
            heard = list_neighbours(groups, bundles, node, neighbours)
            has_changed |= _take_ports(node, neighbours, heard, ports[run])
        if has_changed:
            is_known[run] = False


@inline
def _take_ports(node: int, neighbours: Ints, heard: int, ports: Ints) -> bool:
    """Link to later nodes, the lowest first, since the order of `neighbours` is not local."""
    own, has_changed = ports[node], False
    while True:
        lowest = len(ports)
        for other in neighbours[:heard]:
            is_new = node < other < lowest and _port_to(own, other) == NOBODY
            if is_new and _port_to(ports[other], NOBODY) != NOBODY:
                lowest = other
        if lowest == len(ports) or _port_to(own, NOBODY) == NOBODY:
            return has_changed
        own[_port_to(own, NOBODY)], has_changed = lowest, True
        ports[lowest, _port_to(ports[lowest], NOBODY)] = node


@inline
def _port_to(ports: Ints, node: int) -> int:
    found = NOBODY
    for port in range(len(ports) - 1, -1, -1):
        found = port if ports[port] == node else found
    return found


@kernel
def transmit(
    actions: Ints,
    ports: Ints,
    rings: Ints,
    jammers: Ints,
    streams: Streams,
    deeds: Ints,
    noise: Ints,
) -> None:
    """Note who sends to whom, and count in `noise[run, node, channel]` what each node hears.

    `jammers[run]` are the nodes that jammers stand beside.
    """
    runs, nodes, channels = noise.shape
    noise[:] = 0
    for run in range(runs):
        for node in range(nodes):
            port, channel = divmod(actions[node, run] - SEND, channels)
            sends = port >= 0 and rings[run, node, LENGTH] > 0
            deed = deeds[run, node]
            deed[TARGET] = ports[run, node, port] if sends else NOBODY
            deed[PORT], deed[CHANNEL], deed[GOT_THROUGH] = port, channel, False
            if deed[TARGET] != NOBODY:
                _radiate(ports, run, node, channel, 1, noise)
        for jammer in range(jammers.shape[1]):
            channel = int(uniform(streams, run) * channels)
            _radiate(ports, run, jammers[run, jammer], channel, _JAMMED, noise)


@inline
def _radiate(ports: Ints, run: int, node: int, channel: int, power: int, noise: Ints) -> None:
    noise[run, node, channel] += power
    for port in range(ports.shape[2]):
        other = ports[run, node, port]
        if other != NOBODY:
            noise[run, other, channel] += power


@kernel
def place_jammers(static: int, streams: Streams, jammers: Ints) -> None:
    for run in range(len(jammers)):
        for jammer in range(jammers.shape[1]):
            jammers[run, jammer] = int(uniform(streams, run) * static)


@inline
def _pop(rings: Ints, run: int, node: int, size: int) -> None:
    head = rings[run, node, HEAD] + 1
    rings[run, node, HEAD] = head if head < size else 0
    rings[run, node, LENGTH] -= 1


@inline
def _push(packet: Floats, now: int, run: int, node: int, rings: Ints, packets: Floats) -> bool:
    """Whether there was room."""
    size = packets.shape[2]
    if rings[run, node, LENGTH] == size:
        return False
    tail = (rings[run, node, HEAD] + rings[run, node, LENGTH]) % size
    for field in range(PACKET_FIELDS):
        packets[run, node, tail, field] = packet[field]
    packets[run, node, tail, ARRIVED] = now
    rings[run, node, LENGTH] += 1
    return True


@kernel
def hand_over(
    actions: Ints,
    places: Floats,
    noise: Ints,
    interferes: bool,
    loss: float,
    is_selfish: Bools,
    effort: float,
    load: float,
    rounds: Ints,
    streams: Streams,
    in_flight: Floats,
    deeds: Ints,
    rings: Ints,
    packets: Floats,
    reports: Floats,
    rewards: Floats,
) -> None:
    """Carry out the transmissions and pay the seats. A packet that fails stays where it is."""
    runs, nodes, size, _ = packets.shape
    now, tolerated = rounds[0] + 1, 1 if interferes else _JAMMED - 1
    for run in range(runs):
        # All leave before any arrives, so that the room in a queue does not depend on seat order.
        for node in range(nodes):
            rewards[node, run] = 0
            if not rings[run, node, LENGTH]:
                continue
            packet, deed = packets[run, node, rings[run, node, HEAD]], deeds[run, node]
            is_chore = is_selfish[node] and packet[SOURCE] != node
            if is_chore and actions[node, run] == DISCARD:
                _pop(rings, run, node, size)
                reports[_DROPPED, run] += 1
            elif deed[TARGET] != NOBODY:
                rewards[node, run] -= effort * is_chore
                deed[FOR], deed[WAITED] = packet[RECEIVER], rounds[0] - packet[ARRIVED]
                risk = loss * squared_distance(places[run], node, deed[TARGET])
                is_clear = noise[run, deed[TARGET], deed[CHANNEL]] <= tolerated
                if is_clear and uniform(streams, run) >= risk:
                    deed[GOT_THROUGH] = True
                    for field in range(PACKET_FIELDS):
                        in_flight[node, field] = packet[field]
                    _pop(rings, run, node, size)
        arrivals = 0
        for node in range(nodes):
            if not deeds[run, node, GOT_THROUGH]:
                continue
            packet, target = in_flight[node], deeds[run, node, TARGET]
            if packet[RECEIVER] == target:
                arrivals += 1
                rewards[int(packet[SOURCE]), run] += 1
                reports[_DELIVERED, run] += 1
                excess = now - packet[BORN] - reports[_DELAY, run]
                reports[_DELAY, run] += excess / reports[_DELIVERED, run]
            elif not _push(packet, now, run, target, rings, packets):
                reports[_DROPPED, run] += 1
        for seat in range(len(rewards)):
            if seat >= nodes or not is_selfish[seat]:
                rewards[seat, run] = arrivals / load


@kernel
def renew(
    places: Floats,
    flows: Ints,
    static: int,
    load: float,
    lifetime: int,
    rounds: Ints,
    streams: Streams,
    packet: Floats,
    rings: Ints,
    packets: Floats,
    reports: Floats,
) -> None:
    """Drop old packets at the heads of queues, and create a Poisson number of new ones.

    Without `flows`, each is between two static nodes drawn at random.
    """
    runs, nodes, size, _ = packets.shape
    now = rounds[0] + 1
    for run in range(runs):
        queued = 0
        for node in range(nodes):
            while rings[run, node, LENGTH]:
                if now - packets[run, node, rings[run, node, HEAD], BORN] < lifetime:
                    break
                _pop(rings, run, node, size)
                reports[_DROPPED, run] += 1
            queued += rings[run, node, LENGTH]
        clock = exponential(streams, run)
        while clock < load:
            clock += exponential(streams, run)
            if len(flows):
                flow = int(uniform(streams, run) * len(flows))
                source, receiver = flows[flow, 0], flows[flow, 1]
            else:
                source = int(uniform(streams, run) * static)
                receiver = (source + 1 + int(uniform(streams, run) * (static - 1))) % static
            packet[RECEIVER], packet[SOURCE], packet[BORN] = receiver, source, now
            for axis in range(2):
                packet[RECEIVER_X + axis] = places[run, receiver, axis]
            has_room = _push(packet, now, run, source, rings, packets)
            queued += has_room
            reports[_DROPPED, run] += not has_room
            reports[_CREATED, run] += 1
        reports[_QUEUED, run] = queued
        reports[_RATIO, run] = reports[_DELIVERED, run] / max(reports[_CREATED, run], 1)
