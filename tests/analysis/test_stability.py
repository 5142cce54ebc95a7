"""Stochastic stability, against closed forms, exact arithmetic, NetworkX and simulation."""

import math
from fractions import Fraction

import networkx
import numpy as np
import pytest
from analysis.simulated import assert_plausible, joint_actions
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import netgames as ng
from netgames.analysis import PerturbedChain, adaptive_play_chain, logit_chain
from netgames.analysis.markov import stationary
from netgames.analysis.plot import plot_tree
from netgames.analysis.trees import cheapest_tree, tree_costs


@given(st.integers(2, 8), st.integers(0, 10**6))
def test_trees_are_as_cheap_as_those_of_networkx(size, seed):
    costs = np.random.default_rng(seed).integers(1, 6, (size, size)).astype(float)
    for root, total in enumerate(tree_costs(costs)):
        graph = networkx.DiGraph()
        pairs = ((i, j) for i, j in np.ndindex(size, size) if i not in (j, root))
        graph.add_weighted_edges_from((j, i, costs[i, j]) for i, j in pairs)
        assert total == networkx.minimum_spanning_arborescence(graph).size("weight")
        edges = [
            (after, node) for node, after in enumerate(cheapest_tree(costs, root)) if after >= 0
        ]
        assert networkx.is_arborescence(networkx.DiGraph(edges))
        assert root not in [node for _, node in edges]
        assert sum(costs[node, after] for after, node in edges) == total


@pytest.mark.parametrize(("size", "density"), [(5, 1), (100, 1), (700, 0.004)])
def test_stationary_probabilities_keep_their_digits_down_to_1e_minus_100(size, density):
    # A Metropolis chain is reversible, so its stationary distribution is known.
    generator = np.random.default_rng(size)
    weights = 10 ** generator.uniform(-100, 0, size)
    links = (generator.random((size, size)) < density) | np.eye(size, k=1, dtype=bool)
    moves = (links | links.T) * np.minimum(weights / weights[:, np.newaxis], 1) / size
    np.testing.assert_allclose(stationary(sparse.csr_array(moves)), weights / weights.sum(), 1e-11)


def test_a_sparse_chain_that_is_not_reversible_is_in_balance():
    generator, size = np.random.default_rng(0), 900
    moves = np.roll(np.eye(size), 1, axis=1) + (generator.random((size, size)) < 0.002)
    moves /= moves.sum(axis=1, keepdims=True)
    shares = stationary(sparse.csr_array(moves))
    np.testing.assert_allclose(shares @ moves, shares, rtol=1e-11)


def ring(noise):
    """Three states that are left with probabilities 5ε/7, ε^1.5 and ε^1.5 / 3."""
    exits = np.array([5 * noise / 7, noise**1.5, noise**1.5 / 3])
    return np.diag(1 - exits) + np.roll(np.diag(exits), 1, axis=1)


def test_a_users_chain_has_its_resistances_measured():
    chain = PerturbedChain(ring, "abc")
    assert chain.classes == [["a"], ["b"], ["c"]]
    assert chain.resistances.tolist() == [[0, 1, 2.5], [3, 0, 1.5], [1.5, 2.5, 0]]
    assert chain.potentials.tolist() == [3, 2.5, 2.5]
    assert chain.stable_states == ["b", "c"]
    assert chain.tree(1) == {0: 1, 2: 0}
    np.testing.assert_allclose(chain.stationary(1e-100), [7e-50 / 20, 0.25, 0.75])
    assert {text.get_text() for text in plot_tree(chain).texts} >= {"a", "b", "c", "1.5"}


def test_given_resistances_may_be_zero_and_states_transient():
    def moves(noise):
        return [
            [1 - noise, noise, 0, 0],
            [0, 0, 1, 0],
            [noise**2, 1 - noise**2, 0, 0],
            [noise, 0, 0, 1 - noise],
        ]

    costs = np.full((4, 4), np.inf)
    costs[[0, 1, 2, 2, 3], [1, 2, 0, 1, 0]] = 1, 0, 2, 0, 1
    for chain in (PerturbedChain(moves, resistances=costs), PerturbedChain(moves)):
        assert chain.potentials.tolist() == [2, 1, np.inf]
        assert chain.stable_states == [1, 2]
        assert chain.stationary(1e-9) == pytest.approx([0, 0.5, 0.5, 0], abs=1e-8)


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: PerturbedChain(np.eye(2)), "must be a function"),
        (lambda: PerturbedChain(lambda _: np.eye(2)), "never reach each other"),
        (lambda: PerturbedChain(lambda _: np.ones((2, 2))), "sum to 1"),
        (lambda: PerturbedChain(lambda _: np.ones((2, 3))), "square"),
        (lambda: PerturbedChain(lambda x: ring(x**20)), "Pass resistances"),
        (lambda: PerturbedChain(ring, "ab"), "3 states, but 2"),
        (lambda: PerturbedChain(ring, resistances=-np.ones((3, 3))), "negative"),
        (lambda: PerturbedChain(ring).stationary(0), "noise"),
        (lambda: PerturbedChain(ring).tree(3), "root"),
        (lambda: adaptive_play_chain("shapley", memory=9), "limit of 100,000 states"),
        (lambda: adaptive_play_chain("typewriter").stationary(1e-200), "floating point"),
        (lambda: logit_chain("typewriter").stationary(1e-3), "floating point"),
    ],
)
def test_refusals_name_the_cause(build, complaint):
    with pytest.raises(ng.NetgamesError, match=complaint):
        build()


@pytest.mark.parametrize("sample", [1, 2, 3])
@pytest.mark.parametrize(
    ("game", "share"), [("typewriter", Fraction(4, 7)), ("stag_hunt", Fraction(1, 3))]
)
def test_adaptive_play_has_youngs_resistances(game, share, sample):
    chain = adaptive_play_chain(game, memory=2 * sample, sample=sample)
    assert chain.classes == [[((x, x),) * 2 * sample] for x in (0, 1)]
    away, back = math.ceil(share * sample), math.ceil((1 - share) * sample)
    assert chain.resistances.tolist() == [[0, away], [back, 0]]
    assert len(chain.stable_states) == 1 + (away == back)


@pytest.mark.parametrize(("game", "action"), [("typewriter", 0), ("stag_hunt", 1)])
def test_adaptive_play_selects_the_risk_dominant_convention(game, action):
    chain, convention = adaptive_play_chain(game, memory=4, sample=2), ((action, action),) * 4
    assert chain.stable_states == [convention]
    assert chain.stationary(1e-9)[chain.states.index(convention)] == pytest.approx(1, abs=1e-7)

    latest = [2 * row + column for *_, (row, column) in chain.states]
    exact = np.bincount(latest, chain.stationary(0.05))
    (joints,) = joint_actions(
        game, "adaptive_play:memory=4,sample=2,exploration=0.05", [400], 10_000
    )
    assert_plausible(np.bincount(joints), len(joints), exact, exact)
    assert (joints == 3 * action).mean() > 0.8


@given(st.integers(0, 10**6))
def test_logit_learning_selects_the_top_of_the_potential(seed):
    generator = np.random.default_rng(seed)
    potential = generator.normal(size=(2, 3, 2))
    others = [generator.normal(size=np.where(np.arange(3) == i, 1, (2, 3, 2))) for i in range(3)]
    chain = logit_chain([potential + x for x in others])
    assert chain.stable_states == [np.unravel_index(potential.argmax(), potential.shape)]
    gibbs = np.exp(potential.ravel() / 0.05)
    np.testing.assert_allclose(chain.stationary(0.05), gibbs / gibbs.sum(), rtol=1e-9)
