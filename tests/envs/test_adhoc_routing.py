from collections import Counter, deque

import networkx as nx
import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import netgames as ng
from netgames.core import adhoc
from netgames.envs.adhoc import packets

SMALL = {"static_nodes": 8, "mobile_nodes": 2, "load": 2}
HARSH = {"channels": 2, "loss": 0.3, "interference": True, "jammers": 1, "selfish": (2, 5)}
PAIR = {"topology": [(0, 1)], "flows": [(0, 1)], "load": 3}


class TestContract(EnvContract):
    @pytest.fixture(
        params=[
            SMALL | HARSH | {"roaming_nodes": 3, "actions": "velocity", "buffer": 2},
            {"topology": "grid", "static_nodes": 9, "load": 2},
        ]
    )
    def case(self, request):
        return "adhoc_routing", request.param


def queues_of(world):
    """Each node's packets, in order, as (receiver, source, born)."""
    return [
        deque(map(tuple, np.roll(ring, -head, axis=0)[:length, :3].astype(int).tolist()))
        for ring, (head, length) in zip(world.packets[0], world.rings[0], strict=True)
    ]


def last_reports(rounds=2000, router="shortest_path_router", **parameters):
    env = ng.make("adhoc_routing", **parameters)
    result = ng.play(env, router, rounds=rounds, runs=4, seed=0, threads=1)
    return {name: values.mean() for name, values in result.last_reports.items()}


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 6), st.booleans())
def test_every_packet_goes_where_a_plain_simulation_sends_it(seed, buffer, ports, interferes):
    """Actions ignore the masks, which must be harmless."""
    options = {"buffer": buffer, "ports": ports, "interference": interferes, "lifetime": 9}
    options |= {"flows": "all", "channels": 2, "selfish": (2, 5), "roaming_nodes": 2}
    env = ng.make("adhoc_routing", radio_range=1.5, **SMALL, **options)
    _, infos = env.reset(seed=seed)
    rng, world, fates, delays = np.random.default_rng(seed), env.world, Counter(), []
    for now in range(1, 41):
        queues, wiring = queues_of(world), world.ports[0].copy()
        actions = {x: rng.integers(env.action_space(x).n) for x in env.agents}
        sending, flying, pay = {}, [], Counter()
        for node, queue in enumerate(queues):
            action = actions[f"router_{node}"]
            port, channel = divmod(action - adhoc.SEND, 2)
            is_chore = bool(queue) and node in (2, 5) and queue[0][1] != node
            sends = bool(queue) and port >= 0 and wiring[node, port] >= 0
            discards = action == adhoc.DISCARD and is_chore
            assert infos[f"router_{node}"]["action_mask"][action] == (
                sends or discards or not action
            )
            if sends:
                sending[node] = wiring[node, port], channel
                pay[node] -= 0.1 * is_chore
            elif discards:
                queue.popleft()
                fates["dropped"] += 1
        for node, (target, channel) in sending.items():
            rivals = {target, *wiring[target]} - {node}
            if not (interferes and any(sending[x][1] == channel for x in rivals & sending.keys())):
                flying.append((target, queues[node].popleft()))
        arrivals = 0
        for target, packet in flying:
            if target == packet[0]:
                arrivals += 1
                pay[packet[1]] += 1
                delays.append(now - packet[2])
            elif len(queues[target]) < buffer:
                queues[target].append(packet)
            else:
                fates["dropped"] += 1
        for queue in queues:
            while queue and now - queue[0][2] >= 9:
                queue.popleft()
                fates["dropped"] += 1

        created = infos["mover_0"]["created"]
        _, rewards, _, _, infos = env.step(actions)
        report, admitted = infos["mover_0"], 0
        for node, (expected, actual) in enumerate(zip(queues, queues_of(world), strict=True)):
            new = [x for x in actual if x[2] == now]
            assert list(actual) == [*expected, *new]
            assert all(x[1] == node != x[0] for x in new)
            admitted += len(new)
        refused = report["created"] - created - admitted
        assert refused == 0 or (refused > 0 and world.rings[0, :, packets.LENGTH].max() == buffer)
        fates["dropped"] += refused
        assert (report["dropped"], report["delivered"]) == (fates["dropped"], len(delays))
        assert report["queued"] == sum(map(len, queues)) + admitted
        assert report["created"] == report["delivered"] + report["dropped"] + report["queued"]
        assert report["delay"] == pytest.approx(np.mean(delays or [0]))
        assert list(rewards.values()) == pytest.approx(
            [pay[seat] if seat in (2, 5) else arrivals / 2 for seat in range(12)]
        )


@given(st.integers(0, 10**6))
def test_packets_are_conserved_under_every_hazard(seed):
    env = ng.make("adhoc_routing", buffer=3, lifetime=15, roaming_nodes=4, load=3, **HARSH)
    x = ng.play(env, "uniform", rounds=100, runs=3, seed=seed, threads=1).last_reports
    np.testing.assert_array_equal(x["created"], x["delivered"] + x["dropped"] + x["queued"])
    np.testing.assert_allclose(x["delivery_ratio"], x["delivered"] / x["created"])


@given(st.integers(0, 10**6), st.sampled_from([2, 4, 32]))
def test_links_and_hop_counts_agree_with_networkx(seed, ports):
    env = ng.make("adhoc_routing", ports=ports, roaming_nodes=9, flows="all", load=9, speed=0.5)
    world, feed = env.world, env.world.feed("hops_to_go", range(32))
    env.reset(seed=seed)
    for step in range(6):
        before = world.ports[0].copy()
        env.step({x: step % 5 if "mover" in x else 0 for x in env.agents})
        feed.after_round[0]()
        wiring, in_range = world.ports[0], cdist(world.places[0], world.places[0]) <= 1
        graph = nx.DiGraph({node: row[row >= 0].tolist() for node, row in enumerate(wiring)})
        assert all(in_range[a, b] and graph.has_edge(b, a) for a, b in graph.edges)
        for a, b in zip(*np.nonzero(np.triu(in_range, 1)), strict=True):
            assert graph.has_edge(a, b) or ports in (graph.out_degree(a), graph.out_degree(b))
        stayed = (before >= 0) & np.take_along_axis(in_range, before, axis=1)
        np.testing.assert_array_equal(wiring[stayed], before[stayed])
        for node, queue in enumerate(queues_of(world)):
            away = nx.shortest_path_length(graph, queue[0][0]) if queue else {}
            assert feed.values[:, node].tolist() == [away.get(x, np.inf) + 1 for x in wiring[node]]


def test_a_router_sees_only_its_neighbours():
    compared = 0
    for seed in range(10):
        envs = [ng.make("adhoc_routing", load=3) for _ in range(2)]
        for env in envs:
            env.reset(seed=seed)
        places = envs[1].world.places[0]
        near = cdist(places, [places[5], -places[5]]).min(axis=1) <= 1
        places[5] *= -1
        seen, moved = (env.step(dict.fromkeys(env.agents, 0))[0] for env in envs)
        for node in np.flatnonzero(~near):
            np.testing.assert_array_equal(seen[f"router_{node}"], moved[f"router_{node}"])
            compared += 1
    assert compared > 100


def test_one_link_is_the_slotted_md1_queue():
    reports = last_reports(50_000, **PAIR | {"load": 0.6})
    assert reports["created"] == pytest.approx(30_000, rel=0.01)
    assert reports["delay"] == pytest.approx(1 + 0.6 / (2 * 0.4), rel=0.02)


@pytest.mark.parametrize(
    ("options", "throughput"),
    [
        ({}, 1),
        ({"loss": 0.3}, 0.7),
        ({"jammers": 1}, 0),
        ({"jammers": 1, "channels": 4}, 0.75),
        ({"flows": "all", "interference": True, "channels": 4, "load": 9}, 1.5),
    ],
)
def test_the_throughput_of_a_saturated_link(options, throughput):
    reports = last_reports(router="shortest_path_router:persistence=1", **PAIR | options)
    assert reports["delivered"] / 2000 == pytest.approx(throughput, abs=0.03)


def test_a_fixed_topology_ignores_distance():
    reports = last_reports(1, topology=[(0, 1), (1, 2), (3, 4), (4, 3)])
    assert (reports["connectivity"], reports["components"]) == (0.4, 2)


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"topology": "grid", "static_nodes": 10}, "square"),
        ({"topology": "grid", "mobile_nodes": 1}, "no mobile_nodes"),
        ({"topology": "grid", "radio_range": 2}, "topology left unset"),
        ({"topology": "ring"}, "topology"),
        ({"topology": [(0, 0)]}, "must join"),
        ({"topology": [(0, 7)], "static_nodes": 4}, "must join"),
        ({"topology": [(0, x) for x in range(1, 300)]}, "at most 256"),
        ({"flows": 0}, "flows"),
        ({"flows": []}, "flows"),
        ({"selfish": [32]}, "node 32"),
        ({"effort": 1}, "selfish"),
        ({"roaming_nodes": 26}, "roaming_nodes"),
        ({"buffer": 10**6, "static_nodes": 400}, "limit"),
    ],
)
def test_refuses(parameters, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        ng.make("adhoc_routing", **parameters)


@given(st.integers(2, 200), st.integers(1, 12), st.integers(0, 99))
def test_new_links_take_ports_in_the_order_of_their_nodes(static, ports, seed):
    env = ng.make("adhoc_routing", static_nodes=static, ports=ports)
    env.reset(seed=seed)
    places = env.world.places[0]
    expected = [[] for _ in places]
    for a, b in np.argwhere(np.triu(cdist(places, places) <= 1, 1)).tolist():
        if max(len(expected[a]), len(expected[b])) < ports:
            expected[a].append(b)
            expected[b].append(a)
    assert env.world.ports[0].tolist() == [x + [adhoc.NOBODY] * (ports - len(x)) for x in expected]
