import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learner_contract import LearnerContract

import netgames as ng
from netgames.agents.steiner import plan_bridges
from netgames.envs.adhoc import spanning_tree_relays
from netgames.experiments.mobile_fraction import slide_48, smallest_mobile_fraction

MOVERS = ["still_mover", "random_mover", "plug_and_explore", "relay_planner"]
KINDS = ["compass", "velocity", "macro"]


class TestContract(LearnerContract):
    @pytest.fixture(params=[(x, y) for x in MOVERS for y in KINDS][:-1], ids="-".join)
    def arena(self, request):
        mover, actions = request.param
        return ng.make("adhoc_connectivity", mobile_nodes=3, actions=actions), [mover] * 3


def play(mover, rounds=100, runs=60, **parameters):
    env = ng.make("adhoc_connectivity", **parameters)
    return ng.play(env, mover, rounds=rounds, runs=runs, seed=0, threads=1)


@pytest.mark.parametrize("mover", [*MOVERS, "q_mover"])
def test_refuses_other_seats(mover):
    for name in ("matrix_game", "adhoc_routing"):
        with pytest.raises(ng.InputError, match="cannot play"):
            ng.play(ng.make(name), mover)


@pytest.mark.parametrize("actions", KINDS)
def test_a_still_mover_changes_nothing(actions):
    result = play("still_mover", 9, actions=actions)
    np.testing.assert_allclose(result.mean_reward, result.last_reward)


@pytest.mark.parametrize("actions", ["compass", "velocity"])
def test_the_local_mover_lies_between_chance_and_the_planner(actions):
    chance, local, planned = (play(x, actions=actions).mean_reward.mean() for x in MOVERS[1:])
    assert chance + 0.3 < local < planned


def test_the_environment_runs_macros_as_the_mover_does():
    own, delegated = (play("plug_and_explore", actions=x).mean_reward for x in KINDS[1:])
    np.testing.assert_array_equal(own, delegated)


def test_movers_chain_across_a_gap_too_wide_for_one():
    gap = {"positions": [(0, 0), (2.6, 0)], "radio_distance": 1, "actions": "velocity"}
    assert play("plug_and_explore", 300, mobile_nodes=2, **gap).last_reward.mean() > 0.9


def test_idle_movers_shorten_the_hops_of_flows():
    eager, never = (
        play(f"plug_and_explore:patience={x}", 150, radio_range=2).last_reports["mean_hop"].mean()
        for x in (0, 1000)
    )
    assert eager < never - 0.05


@given(st.integers(2, 60), st.floats(1, 12), st.integers(0, 10**6), st.booleans())
def test_a_plan_connects_with_no_more_relays_than_the_tree(nodes, side, seed, on_lattice):
    points = np.random.default_rng(seed).uniform(0, side, (nodes, 2))
    points = 1.13 * points.round() if on_lattice else points
    everyone = np.concatenate([points, *(x.spots for x in plan_bridges(points))])
    graph = nx.random_geometric_graph(len(everyone), 1, pos=dict(enumerate(everyone)))
    assert nx.is_connected(graph)
    assert len(everyone) - nodes <= spanning_tree_relays(points, 0.9999)


def test_one_relay_joins_a_pentagon():
    corners = 0.95 * np.exp(2j * np.pi * np.arange(5) / 5)
    (hub,) = plan_bridges(np.column_stack([corners.real, corners.imag]))
    np.testing.assert_allclose(hub.spots, [[0, 0]], atol=1e-12)


def test_scarce_relays_join_the_largest_components():
    line = np.array([(x, 0.0) for x in (-1.2, 0, 0.5, 1, 2.9, 3.4)])
    (bridge,) = plan_bridges(line, relays=1)
    np.testing.assert_allclose(bridge.spots, [[1.95, 0]])


def test_the_smallest_fraction_is_the_first_that_a_trace_shows_connected():
    env = ng.make("adhoc_connectivity", actions="velocity")
    fractions = smallest_mobile_fraction(env, layouts=8, seed=4, threads=2)
    expected = np.full(8, np.nan)
    for movers in range(12, 0, -1):
        rules = env.rules.replace(mobile_nodes=movers)
        trace = ng.play(rules, "plug_and_explore", rounds=350, runs=8, seed=4, trace=True).trace
        spans = np.lib.stride_tricks.sliding_window_view(trace.rewards[..., 0] == 1, 51, axis=1)
        expected[spans.all(axis=2).any(axis=1)] = movers / (25 + movers)
    np.testing.assert_array_equal(fractions, expected)


def test_the_smallest_fraction_at_its_ends():
    def fraction(width):
        env = ng.make("adhoc_connectivity", positions=[(0, 0), (width, 0)], radio_distance=1)
        return smallest_mobile_fraction(env, "relay_planner")[0]

    np.testing.assert_array_equal([fraction(x) for x in (0.9, 1.5, 12)], [0, 1 / 3, np.nan])


def test_slide_48():
    table = slide_48(20, sizes=(25, 100), threads=1)
    fractions = table.pivot(index="static_nodes", columns="method", values="fraction")
    assert (fractions.plug_and_explore < [0.21, 0.19]).all()
    assert (fractions.relay_planner < fractions.spanning_tree).all()
    assert not table.unconnected.any()
