import math
from itertools import product

import networkx as nx
import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import netgames as ng
from netgames.envs.network_formation import (
    NetworkFormation,
    is_critically_connected,
    is_efficient,
    is_wheel,
)


class TestWithAnEstablishmentCost(EnvContract):
    @pytest.fixture
    def case(self):
        return "network_formation", {"nodes": 5, "establishment_cost": 0.3}


def graph(actions):
    nodes = len(actions)
    network = nx.empty_graph(nodes, nx.DiGraph)
    for node, bit in product(range(nodes), range(nodes - 1)):
        if actions[node] >> bit & 1:
            network.add_edge(node, (node + 1 + bit) % nodes)
    return network


def payoff(node, actions, before):
    network, old = graph(actions), graph(before)
    new = set(network[node]) - set(old[node])
    return len(nx.descendants(network, node)) - 0.4 * len(network[node]) - 0.25 * len(new)


@st.composite
def episodes(draw, nodes):
    nodes = draw(nodes)
    links = st.sets(st.integers(0, nodes - 2), max_size=3).map(lambda bits: sum(2**x for x in bits))
    return draw(st.lists(st.lists(links, min_size=nodes, max_size=nodes), min_size=2, max_size=3))


def played(rounds):
    env = ng.make("network_formation", nodes=len(rounds[0]), link_cost=0.4, establishment_cost=0.25)
    env.reset(seed=0)
    for before, actions in zip([[0] * len(rounds[0]), *rounds], rounds, strict=False):
        yield env, before, actions, env.step(dict(zip(env.agents, actions, strict=True)))


@given(episodes(st.sampled_from([2, 3, 5, 16])))
def test_rewards_and_reports_match_networkx(rounds):
    for env, before, actions, (_, rewards, _, _, infos) in played(rounds):
        assert_allclose(
            list(rewards.values()), [payoff(x, actions, before) for x in range(len(actions))]
        )
        network, links = graph(actions), env.rules.links(actions)
        assert (links == nx.to_numpy_array(network)).all()
        wheel = nx.is_isomorphic(network, nx.cycle_graph(len(actions), nx.DiGraph))
        connected = nx.is_strongly_connected(network)
        assert infos["node_0"] == {"links": network.size(), "connected": connected, "wheel": wheel}
        assert is_wheel(links) == wheel


@given(episodes(st.integers(2, 5)))
def test_counterfactuals_match_networkx(rounds):
    for env, before, actions, _ in played(rounds):
        feed = env.world.feed("deviation_payoffs", range(len(actions)))
        for step in feed.after_round:
            step()
        for (action, node), value in np.ndenumerate(feed.values):
            changed = [*actions[:node], action, *actions[node + 1 :]]
            assert value == pytest.approx(payoff(node, changed, before))


def test_a_node_sees_its_own_links_first():
    *_, (_, _, _, (observations, *_)) = played([[1, 2, 3]])
    assert observations["node_1"].tolist() == [0, 1, 1, 1, 1, 0]


@pytest.mark.parametrize("nodes", [3, 4])
def test_equilibria_are_critically_connected_and_the_wheels_are_strict_and_efficient(nodes):
    rules = NetworkFormation(nodes=nodes)
    payoffs, wheels = rules.game.payoffs, 0
    welfare = payoffs.sum(axis=0)
    replies = [table == table.max(axis=node, keepdims=True) for node, table in enumerate(payoffs)]
    strict = np.all(
        [x & (x.sum(axis=i, keepdims=True) == 1) for i, x in enumerate(replies)], axis=0
    )
    for actions in ng.solvers.pure_nash(rules.game):
        links = rules.links(actions)
        assert is_critically_connected(links)
        assert is_wheel(links) == strict[actions] == (welfare[actions] == welfare.max())
        wheels += is_wheel(links)
    assert wheels == math.factorial(nodes - 1)


@pytest.mark.parametrize("link_cost", [0.1, 1.5, 2, 3])
def test_efficiency_is_the_highest_welfare(link_cost):
    rules = NetworkFormation(link_cost=link_cost)
    welfare = rules.game.payoffs.sum(axis=0)
    for actions, total in np.ndenumerate(welfare):
        assert is_efficient(rules.links(actions), link_cost) == np.isclose(total, welfare.max())
    assert rules.roles[0].reward_range == (rules.game.payoffs.min(), rules.game.payoffs.max())


def test_critical_connection_needs_every_link_and_no_more():
    rules = NetworkFormation()
    star, spare, broken = (rules.links(x) for x in ([3, 2, 1], [3, 1, 1], [1, 1, 0]))
    assert [is_critically_connected(x) for x in (star, spare, broken)] == [True, False, False]


def test_best_replies_in_turn_build_a_wheel():
    env = ng.make("network_formation", nodes=5)
    learner = "best_response:revision=random,ties=random"
    assert ng.play(env, learner, rounds=2000, runs=50, seed=0).last_reports["wheel"].all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: NetworkFormation(nodes=17),
        lambda: NetworkFormation(link_cost=0),
        lambda: NetworkFormation(nodes=8).game,
        lambda: NetworkFormation().links([1, 1]),
        lambda: NetworkFormation().links([1, 1, 4]),
        lambda: is_wheel([1, 1, 1]),
        lambda: is_wheel(np.ones((3, 3))),
        lambda: is_efficient([[0, 1], [1, 0]], float("nan")),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(ng.InputError):
        call()
