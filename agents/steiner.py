"""Where to put few relays so that nodes of range 1 are connected: a greedy Steiner tree."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from netgames.core.arrays import Floats, Ints
from netgames.core.piloting import REACH
from netgames.core.plane import spanning_tree


class Bridge(NamedTuple):
    """Relays that join some nodes only if all of them are in place."""

    nodes: tuple[int, ...]
    spots: Floats
    slack: float
    """How far each relay may be from its spot."""


def plan_bridges(points: Floats, relays: int | None = None) -> list[Bridge]:
    """Bridges that connect `points`, with no more relays than their spanning tree would take.

    If `relays` are too few, the bridges are those that connect most pairs for each relay.
    """
    islands, gaps = DisjointSet(range(len(points))), []
    for a, b in spanning_tree(points).tolist():
        width = float(np.linalg.norm(points[a] - points[b]))
        if width <= 1:
            islands.merge(a, b)
        else:
            gaps.append((width, a, b))
    island_of = [islands[node] for node in range(len(points))]
    chains = [_chain(points, *gap) for gap in sorted(gaps)]
    # A hub saves a relay only if it joins three groups. Of equals, the first are those that overlap
    # fewest others, and then those with most slack.
    hubs = _hubs(points, island_of)
    demand = np.bincount([x for key in hubs for x in key], minlength=len(points))
    ranked = sorted(hubs, key=lambda key: (demand[list(key)].sum(), -hubs[key].slack))
    candidates = [(hubs[key], least) for least in (5, 4, 3) for key in ranked]
    bridges = []
    for bridge, least in [*candidates, *((chain, 2) for chain in chains)]:
        if len({islands[node] for node in bridge.nodes}) >= least:
            bridges.append(bridge)
            for node in bridge.nodes:
                islands.merge(node, bridge.nodes[0])
    if relays is None or sum(len(bridge.spots) for bridge in bridges) <= relays:
        return bridges
    return _most_useful(bridges, np.array(island_of), relays)


def _chain(points: Floats, width: float, a: int, b: int) -> Bridge:
    hops = int(width / REACH) + 1
    spots = np.linspace(points[a], points[b], hops + 1)[1:-1]
    return Bridge((a, b), spots, (1 - width / hops) / (1 if hops == 2 else 2))


def _hubs(points: Floats, island_of: list[int]) -> dict[frozenset[int], Bridge]:
    """For each set of three or more islands that one relay can join, its roomiest spot."""
    tree, names = KDTree(points), np.array(island_of)
    pairs = tree.query_pairs(2 * REACH, output_type="ndarray")
    pairs = pairs[names[pairs[:, 0]] != names[pairs[:, 1]]]
    # Where disks overlap, so do the rims of two of them.
    first, half = points[pairs[:, 0]], (points[pairs[:, 1]] - points[pairs[:, 0]]) / 2
    rise = np.sqrt(np.maximum(REACH**2 / (half**2).sum(axis=1, keepdims=True) - 1, 0))
    across = rise * half[:, ::-1] * (1, -1)
    corners = np.concatenate([first + half + across, first + half - across])
    groups = set()
    for corner, heard in zip(corners, tree.query_ball_point(corners, 1), strict=True):
        if len({island_of[node] for node in heard}) >= 3:
            heard.sort(key=lambda node: -abs(complex(*(points[node] - corner))))
            groups.add(tuple(sorted({island_of[node]: node for node in heard}.values())))
    hubs: dict[frozenset[int], Bridge] = {}
    for nodes in sorted(groups):
        centre, radius = _enclose([complex(*points[node]) for node in nodes])
        key = frozenset(island_of[node] for node in nodes)
        if radius <= REACH and (key not in hubs or 1 - radius > hubs[key].slack):
            hubs[key] = Bridge(nodes, np.array([[centre.real, centre.imag]]), 1 - radius)
    return hubs


def _enclose(points: list[complex]) -> tuple[complex, float]:
    """The smallest circle around a few points, which two or three of them determine."""
    centres = [(a + b) / 2 for a, b in combinations(points, 2)]
    for a, b, c in combinations(points, 3):
        if (w := (c - a) / (b - a)).imag:
            centres.append(a + (b - a) * (w - abs(w) ** 2) / (2j * w.imag))
    circles = ((centre, max(abs(point - centre) for point in points)) for centre in centres)
    return min(circles, key=lambda circle: circle[1])


def _most_useful(bridges: list[Bridge], group_of: Ints, relays: int) -> list[Bridge]:
    # Rows are padded with their first node; a group that repeats in a row counts once.
    ends = np.array([(*x.nodes, *x.nodes[:1] * (5 - len(x.nodes))) for x in bridges])
    costs = np.array([len(bridge.spots) for bridge in bridges])
    sizes, groups = np.bincount(group_of), group_of[ends]
    chosen: list[Bridge] = []
    while True:
        groups.sort(axis=1)
        joined = sizes[groups] * (np.diff(groups, prepend=-1) != 0)
        gains = (joined.sum(axis=1) ** 2 - (joined**2).sum(axis=1)) / costs * (costs <= relays)
        if not gains[best := gains.argmax()]:
            return chosen
        chosen.append(bridges[best])
        relays -= costs[best]
        sizes[groups[best, 0]] = joined[best].sum()
        groups[np.isin(groups, groups[best])] = groups[best, 0]
