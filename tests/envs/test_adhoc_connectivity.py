import itertools
import math

import networkx as nx
import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import netgames as ng
from netgames.core import adhoc
from netgames.core.memory import Memory
from netgames.envs.adhoc import (
    connecting_range,
    gupta_kumar_range,
    mobility_bound,
    spanning_tree_relays,
)
from netgames.envs.adhoc.links import find_links, group_workspace, list_neighbours

LINE = [(0, 0), (0.9, 0), (2.4, 0), (3.3, 0), (-3.3, 0)]


class TestContract(EnvContract):
    @pytest.fixture(
        params=[
            {"actions": "velocity", "shared_statistics": True, "flows": 0},
            {"actions": "macro", "positions": LINE, "radio_distance": 1, "flows": [(0, 3), (1, 0)]},
        ]
    )
    def case(self, request):
        return "adhoc_connectivity", request.param


def started(seed=0, **parameters):
    env = ng.make("adhoc_connectivity", **parameters)
    env.reset(seed=seed)
    return env


def stay(env):
    return env.step(dict.fromkeys(env.agents, adhoc.STAY))


def slots_of(observation, count=6):
    heard = observation[adhoc.OWN_FEATURES :][: count * adhoc.SLOT_FEATURES].reshape(count, -1)
    return heard[heard[:, adhoc.HEARD] > 0]


def radio_graph(places):
    graph = nx.empty_graph(len(places))
    for a, b in itertools.combinations(graph, 2):
        if (length := math.dist(places[a], places[b])) <= 1:
            graph.add_edge(a, b, length=length, cost=1 / 8 + length**2)
    return graph


def flow_paths(graph, flows):
    return [nx.dijkstra_path(graph, *x, "cost") for x in flows.tolist() if nx.has_path(graph, *x)]


def hop_lengths(graph, path):
    return [graph.edges[hop]["length"] for hop in itertools.pairwise(path)]


def expected_slots(graph, places, static, paths, node):
    parts = list(nx.connected_components(nx.restricted_view(graph, [node], [])))
    rows, anchored = [], set()
    for other in sorted(graph[node], key=lambda x: (x >= static, graph.edges[node, x]["length"])):
        first = next(min(part) for part in parts if other in part)
        name = (first + 1) / static if first < static else 0
        is_anchor = name > 0 and name not in anchored
        anchored.add(name)
        flow = [0, 0, 0]
        for path in paths:
            if other in path[:-1] and (mean := np.mean(hop_lengths(graph, path))) > flow[0]:
                flow = [mean, *(places[path[path.index(other) + 1]] - places[other])]
        rows.append([1, *(places[other] - places[node]), other >= static, name, is_anchor, *flow])
    rows.sort(key=lambda row: not row[adhoc.ANCHOR])
    return np.array(rows, float).reshape(-1, adhoc.SLOT_FEATURES)


@given(
    st.integers(4, 130),
    st.integers(1, 14),
    st.floats(0.3, 2.5),
    st.sampled_from([5, 6, 8, 9, 20]),
    st.integers(0, 10**6),
)
@example(50, 14, 1.0, 6, 0)  # one group of nodes, just full
@example(50, 15, 1.0, 6, 0)
@example(500, 200, 0.65, 6, 0)  # eleven groups, with long paths and many cut nodes
@example(100, 20, 4.0, 64, 0)
def test_agrees_with_networkx(static, mobile, reach, count, seed):
    sizes = {"static_nodes": static, "mobile_nodes": mobile, "radio_range": reach}
    sizes["neighbour_slots"] = count
    env = started(seed, flows=[(1, 0), (2, 3), (3, 0)], shared_statistics=True, **sizes)
    for actions in np.random.default_rng(seed).integers(5, size=(3, mobile)):
        seen, rewards, _, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
    places = env.world.places[0]
    graph = radio_graph(places)
    parts = [{x for x in part if x < static} for part in nx.connected_components(graph)]
    paths = flow_paths(graph, env.rules.flow_pairs)
    reports = {
        "connectivity": sum(math.comb(len(x), 2) for x in parts) / math.comb(static, 2),
        "components": sum(map(bool, parts)),
        "mean_hop": np.mean([x for path in paths for x in hop_lengths(graph, path)] or [0]),
    }
    for node, agent in enumerate(env.agents, static):
        assert infos[agent] == pytest.approx(reports)
        assert rewards[agent] == pytest.approx(reports["connectivity"])
        own, slots = seen[agent], expected_slots(graph, places, static, paths, node)
        np.testing.assert_allclose(slots_of(own, count), slots[:count], atol=1e-6)
        assert not own[adhoc.OWN_FEATURES + slots.size : -4].any()
        assert own[adhoc.CROWD] == pytest.approx(len(slots) / (len(slots) + 4))
        assert own[adhoc.NEEDED] == (slots[:, adhoc.ANCHOR].sum() > 1)
        assert own[adhoc.CARRIES] == any(node in path for path in paths)
        share = sum(x < static for x in nx.node_connected_component(graph, node)) / static
        shared = reports["connectivity"], reports["components"] / static, reports["mean_hop"], share
        assert own[-4:] == pytest.approx(shared)


@pytest.mark.parametrize("actions", ["compass", "macro"])
def test_a_node_neither_heard_nor_overheard_is_invisible(actions):
    """Far nodes are moved at random. Most such moves change nothing that neighbours could tell."""

    def overheard(places):
        graph = radio_graph(places)
        paths = [x for x in flow_paths(graph, env.rules.flow_pairs) if set(x) & {25, *graph[25]}]
        rest = nx.restricted_view(graph, [25], [])
        names = {x: min(nx.node_connected_component(rest, x)) for x in graph[25]}
        return names, paths, {25, *names, *itertools.chain(*paths)}

    hidden = felt = 0
    for seed in range(120):
        env, twin = started(seed, actions=actions), started(seed, actions=actions)
        rng = np.random.default_rng(seed)
        node = rng.integers(32)
        twin.world.places[0, node] = rng.uniform(-0.7, 0.7, 2) * env.rules.radius
        before, after = overheard(env.world.places[0]), overheard(twin.world.places[0])
        if before == after and node not in before[2]:
            (seen, rewards, *_), (twin_seen, twin_rewards, *_) = stay(env), stay(twin)
            np.testing.assert_array_equal(seen["mover_0"], twin_seen["mover_0"])
            hidden, felt = hidden + 1, felt + (rewards != twin_rewards)
    assert hidden > 50
    assert felt > 20  # the reward showed the move, and the observation did not


@given(st.permutations(range(144)), st.integers(0, 99))
def test_among_equally_cheap_hops_a_flow_takes_the_lowest_node(order, seed):
    grid = np.array([divmod(x, 12) for x in order])
    env = started(seed, positions=grid, radio_distance=1, mobile_nodes=70, flows=[(1, 0)])
    # Movers that would offer a short cut are moved aside, to where they still reshuffle the groups.
    angles = np.random.default_rng(seed).uniform(-0.1, 0.1, 70) + np.arange(70) % 4 * np.pi / 2
    env.world.places[0, 144:] = env.rules.radius * np.column_stack([np.cos(angles), np.sin(angles)])
    hops, left, node = [], np.abs(grid - grid[0]).sum(axis=1), 1
    while node != 0:
        is_nearer = (np.abs(grid - grid[node]).sum(axis=1) == 1) & (left < left[node])
        hops.append([node, node := np.flatnonzero(is_nearer)[0]])
    assert env.world.scene().hops.tolist() == sorted(hops)


def test_a_flow_crosses_the_longest_chain():
    """A path that winds through 10,000 nodes, at the greatest cost that a hop can have."""
    row, column = np.divmod(np.arange(10_000), 100)
    column = np.where(row % 2, 99 - column, column)
    # Each row's last node is the step to the next row.
    is_step = np.arange(10_000) % 100 == 99
    x = np.where(row % 2, np.maximum(column, 1) - 1, np.minimum(column, 98))
    chain = np.column_stack([x, 2 * row + is_step])
    env = started(positions=chain, radio_distance=1, mobile_nodes=1, flows=[(9999, 0)])
    env.world.places[0, -1] = env.rules.radius, 0
    reports = stay(env)[4]["mover_0"]
    assert reports == pytest.approx({"connectivity": 1, "components": 1, "mean_hop": 1})
    assert len(env.world.scene().hops) == 9999


def test_all_movers_can_crowd_on_one_spot():
    env = started(mobile_nodes=300, static_nodes=400)
    env.world.places[0, 400:] = env.world.places[0, 0]
    assert stay(env)[0]["mover_9"][adhoc.CROWD] >= 300 / 304


def test_spaces_do_not_depend_on_the_size():
    small, large = started(), started(static_nodes=400, mobile_nodes=60, radio_range=0.8)
    assert small.observation_space("mover_0") == large.observation_space("mover_59")


def test_nodes_are_uniform_and_the_range_is_gupta_and_kumars():
    env = started(static_nodes=3000, mobile_nodes=3000, radio_range=0.8)
    assert env.rules.radius == pytest.approx(1 / (0.8 * math.sqrt(math.log(3000) / 3000)))
    for group in env.state()[:-1].reshape(2, -1, 2):
        areas, angles = (group**2).sum(axis=1), np.arctan2(*group.T) / (2 * math.pi) + 0.5
        for values in (areas, angles):
            np.testing.assert_allclose(np.sort(values), np.linspace(0, 1, 3000), atol=0.035)


def test_a_layout_does_not_depend_on_the_movers():
    np.testing.assert_array_equal(started(3, mobile_nodes=2).state()[:54], started(3).state()[:54])


@pytest.mark.parametrize(
    ("kind", "action", "start", "end"),
    [
        ("compass", 1, (0, 1), (0, 1.2)),
        ("compass", 2, (0, 1), (0, 0.8)),
        ("compass", 3, (0, 1), (0.2, 1)),
        ("compass", 4, (0, 1), (-0.2, 1)),
        ("compass", 1, (0, 3.2), (0, 3.3)),
        ("velocity", (0.5, 0), (0, 1), (0.1, 1)),
        ("velocity", (0.75, -1), (0, 1), (0.12, 0.84)),
    ],
)
def test_moves(kind, action, start, end):
    env = started(positions=LINE, radio_distance=1, mobile_nodes=1, actions=kind)
    env.world.places[0, -1] = start
    seen = env.step({"mover_0": action})[0]["mover_0"]
    np.testing.assert_allclose(env.world.places[0, -1], end, atol=1e-7)
    np.testing.assert_allclose(seen[2:4], np.subtract(end, start) / 0.2, atol=1e-6)


def after_macro(macro, start, steps=8, positions=LINE):
    env = started(
        positions=positions, radio_distance=1, mobile_nodes=1, actions="macro", flows=[(0, 1)]
    )
    env.world.places[0, -1] = start
    stay(env)
    outcomes = [env.step({"mover_0": macro}) for _ in range(steps)]
    return env.world.places[0, -1], outcomes


def test_plug_halves_a_long_hop():
    place, outcomes = after_macro(adhoc.PLUG, (0, 0.8))
    assert outcomes[0][4]["mover_0"]["mean_hop"] == pytest.approx(0.9)
    assert outcomes[-1][4]["mover_0"]["mean_hop"] < 0.5
    assert 0 < place[0] < 0.9


def test_maintain_never_drops_a_bridge_and_leave_does():
    assert {x[1]["mover_0"] for x in after_macro(adhoc.MAINTAIN, (1.6, 0.5), 99)[1]} == {0.6}
    assert after_macro(adhoc.LEAVE, (1.6, 0.5))[1][-1][0]["mover_0"][adhoc.CROWD] == 0


def test_bridge_goes_between_components_heard_at_different_times():
    env = started(positions=LINE, radio_distance=1, mobile_nodes=1, actions="macro")
    for place in [(0.9, 0.9), (2.4, 0.9)]:
        env.world.places[0, -1] = place
        seen, rewards, *_ = stay(env)
    assert (rewards["mover_0"], seen["mover_0"][adhoc.GAP_SHARE]) == (0.2, 1)
    assert max(env.step({"mover_0": adhoc.BRIDGE})[1]["mover_0"] for _ in range(6)) == 0.6


def test_nodes_exactly_one_range_apart_are_linked():
    positions = [(0.1 * x + 7, 0.1 * y) for x in range(9) for y in range(7)]
    assert stay(started(positions=positions, radio_distance=0.1))[1]["mover_0"] == 1


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"mobile_nodes": 0}, "mobile_nodes"),
        ({"static_nodes": 10**7}, "static_nodes"),
        ({"static_nodes": 10_000, "radio_range": 100}, "limit"),
        ({"radio_range": 1e-9}, "radius"),
        ({"radio_distance": 2}, "only with positions"),
        ({"positions": LINE, "radio_distance": 1, "radio_range": 2}, "radio_range"),
        ({"positions": [(1, 1), (1, 1)]}, "spread"),
        ({"positions": [(1, 1, 0), (2, 1, 0)]}, "shape"),
        ({"positions": [(1, 1), (2,)]}, "adhoc_connectivity"),
        ({"flows": [(0, 25)]}, "must join"),
        ({"flows": [(-1, 2)]}, "must join"),
        ({"flows": 25}, "room for 24"),
    ],
)
def test_refuses(parameters, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        ng.make("adhoc_connectivity", **parameters)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=30))
def test_spanning_tree_figures_agree_with_a_dense_tree(points):
    distinct = np.unique(points, axis=0)
    lengths = minimum_spanning_tree(cdist(distinct, distinct)).data
    assert connecting_range(points) == pytest.approx(lengths.max(initial=0))
    assert spanning_tree_relays(points, 0.77) == (np.ceil(lengths / 0.77) - 1).sum()


def test_bounds():
    assert gupta_kumar_range(25) == pytest.approx(0.20244, abs=1e-5)
    assert gupta_kumar_range(1, area=math.pi, gamma=4) == 2
    bounds = [mobility_bound(x) for x in (2, 1, 0.6, 1 / 2, 1 / 3, 1 / 49)]
    assert bounds == pytest.approx([0, 0, 1 / 2, 1 / 2, 2 / 3, 48 / 49])
    for call in (lambda: mobility_bound(0), lambda: connecting_range([1, 2])):
        with pytest.raises(ng.InputError):
            call()


@given(
    st.integers(1, 300), st.floats(0.1, 20), st.sampled_from([0, 0.01, 0.3, 1]), st.integers(0, 99)
)
def test_links_are_those_of_all_pairs_however_nodes_crowd(nodes, radius, spread, seed):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-radius, radius, (3, 2))[rng.integers(3, size=nodes)]
    places = (1 - spread) * centres + spread * rng.uniform(-radius, radius, (nodes, 2))
    is_near = ((places[:, np.newaxis] - places) ** 2).sum(axis=2) <= 1
    np.fill_diagonal(is_near, False)
    groups, neighbours = group_workspace(Memory("test"), nodes), np.empty(nodes, np.int64)
    bundles = find_links(places, radius, groups)
    for node, row in enumerate(is_near):
        count = list_neighbours(groups, bundles, node, neighbours)
        assert sorted(neighbours[:count]) == np.flatnonzero(row).tolist()


def test_a_crowd_does_not_reserve_room_for_the_rest_of_the_network():
    env = started(static_nodes=10_000, mobile_nodes=2000)
    places, groups = env.world.places[0], group_workspace(Memory("test"), 12_000)
    spread = find_links(places, env.rules.radius, groups).nbytes
    places[10_000:] = 0
    assert find_links(places, env.rules.radius, groups).nbytes < 2 * spread
