"""Survey a network: how well it is connected, where its flows go, and what each mover hears."""

import math

from netgames.core import adhoc
from netgames.core.arrays import Array, Floats, Floats32, Ints
from netgames.core.kernel import inline, kernel
from netgames.core.memory import Memory
from netgames.envs.adhoc.forest import forest_workspace, grow_forest
from netgames.envs.adhoc.links import (
    find_links,
    group_workspace,
    squared_distance,
    unsigned,
)
from netgames.envs.adhoc.listening import (
    COMPONENT,
    HOP_X,
    HOP_Y,
    MEAN_HOP,
    X,
    Y,
    listen,
    listening_workspace,
)
from netgames.envs.adhoc.paths import next_hop, search_for, search_workspace, start_search

REPORTS = ("connectivity", "components", "mean_hop")
_CONNECTIVITY, _COMPONENTS, _MEAN_HOP = range(3)


def workspace(memory: Memory, static: int, nodes: int, slots: int) -> tuple[Array, ...]:
    """The arguments of `survey` from `groups` on, which serve one run after another."""
    groups = group_workspace(memory, nodes)
    return (
        groups,
        *forest_workspace(memory, nodes, len(groups)),
        search_workspace(memory, len(groups)),
        *listening_workspace(memory, static, nodes, slots),
    )


@kernel
def survey(
    places: Floats,
    static: int,
    radius: float,
    flows: Ints,
    slots: int,
    shares_statistics: bool,
    seen: Floats32,
    reports: Floats,
    groups: Array,
    forest: Array,
    visits: Array,
    searches: Array,
    stations: Array,
    neighbours: Ints,
    top: Ints,
) -> None:
    """`flows` are (source, receiver) rows, sorted by receiver."""
    for run in range(len(places)):
        here = places[run]
        bundles = find_links(here, radius, groups)
        grow_forest(groups, bundles, static, forest, visits)
        pairs = components = 0
        for node in range(static):
            size = int(forest[node].size) * (forest[node].root == node)
            pairs, components = pairs + size * (size - 1), components + (size > 0)
        reports[_CONNECTIVITY, run] = pairs / (static * (static - 1))
        reports[_COMPONENTS, run] = components
        _reset_beacons(here, forest, stations)
        mean_hop = _follow_flows(here, groups, bundles, forest, searches, flows, stations)
        reports[_MEAN_HOP, run] = mean_hop
        for mover in range(len(seen)):
            own, node = seen[mover, run], unsigned(static + mover)
            own[adhoc.X], own[adhoc.Y] = here[node, 0] / radius, here[node, 1] / radius
            listen(node, groups, bundles, forest, stations, neighbours, slots, top, own)
            if shares_statistics:
                at = adhoc.OWN_FEATURES + slots * adhoc.SLOT_FEATURES
                own[at], own[at + 1] = reports[_CONNECTIVITY, run], components / static
                own[at + 2], own[at + 3] = mean_hop, forest[forest[node].root].size / static


@inline
def _reset_beacons(places: Floats, forest: Array, stations: Array) -> None:
    for node, station in enumerate(stations):
        beacon = station.beacon
        beacon[X], beacon[Y] = places[node, 0], places[node, 1]
        beacon[COMPONENT] = stations[forest[node].root].name
        beacon[MEAN_HOP] = beacon[HOP_X] = beacon[HOP_Y] = station.midway_x = station.midway_y = 0


@inline
def _follow_flows(
    places: Floats,
    groups: Array,
    bundles: Array,
    forest: Array,
    searches: Array,
    flows: Ints,
    stations: Array,
) -> float:
    """Tell each node of the flow through it that has the longest mean hop, and return the mean
    length of a hop over all flows that get through."""
    all_lengths, all_hops, searched, progress = 0.0, 0, -1, (0, 0)
    for flow in range(len(flows)):
        source, receiver = unsigned(flows[flow, 0]), unsigned(flows[flow, 1])
        if forest[source].root != forest[receiver].root:
            continue
        if receiver != searched:
            progress, searched = start_search(bundles, searches, receiver), receiver
        progress = search_for(groups, bundles, searches, source, progress)
        lengths, hops, node = 0.0, 0, source
        while node != receiver:
            after = next_hop(bundles, searches, node)
            lengths += math.sqrt(squared_distance(places, node, after))
            hops, node = hops + 1, after
        all_lengths, all_hops = all_lengths + lengths, all_hops + hops
        before = node = source
        while node != receiver:
            after, station = next_hop(bundles, searches, node), stations[node]
            beacon, x, y = station.beacon, places[node, 0], places[node, 1]
            if lengths / hops > beacon[MEAN_HOP]:
                beacon[MEAN_HOP] = lengths / hops
                beacon[HOP_X], beacon[HOP_Y] = places[after, 0] - x, places[after, 1] - y
                station.midway_x = (beacon[HOP_X] + (places[before, 0] - x)) / 2
                station.midway_y = (beacon[HOP_Y] + (places[before, 1] - y)) / 2
            before, node = node, after
    return all_lengths / max(all_hops, 1)
