"""Dominance, selection among equilibria, and game classes."""

import math
from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quantecon import game_theory

from netgames import solvers
from netgames.errors import InputError, LimitError
from netgames.games import GameClass

seeded = settings(derandomize=True, deadline=None, max_examples=60)
generators = st.integers(0, 10**6).map(np.random.default_rng)
shapes = st.lists(st.integers(2, 4), min_size=2, max_size=4)


def disguised(payoffs, rng):
    """The same incentives: actions shuffled, payoffs rescaled, and others' effects added."""
    tables = [
        (table + rng.normal(size=table.shape).mean(player, keepdims=True)) * rng.uniform(0.1, 10)
        for player, table in enumerate(payoffs)
    ]
    orders = map(rng.permutation, np.shape(payoffs)[1:])
    return np.array(tables)[np.ix_(range(len(tables)), *orders)]


@seeded
@given(generators)
def test_dominated_actions_agree_with_quantecon(rng):
    payoffs = rng.normal(size=(2, 8, 3))
    expected = game_theory.Player(payoffs[0]).dominated_actions(method="highs")
    assert solvers.dominated_actions(payoffs, 0) == expected


def test_weak_dominance():
    payoffs = [[[1, 1], [1, 0], [1, 1]], np.zeros((3, 2))]
    assert solvers.dominated_actions(payoffs, 0) == []
    assert solvers.dominated_actions(payoffs, 0, weak=True) == [1]


def test_only_a_mix_starts_the_elimination():
    payoffs = [[[3, 0], [0, 3], [1, 1]], [[1, 0], [1, 0], [0, 5]]]
    assert solvers.iterated_dominance(payoffs) == [[0], [0]]
    assert GameClass.DOMINANCE_SOLVABLE in solvers.game_classes(payoffs)


def test_a_race_to_undercut_unravels():
    own, other = np.indices((60, 60))
    row = -np.abs(own - np.maximum(other - 1, 0))
    assert solvers.iterated_dominance([row, row.T]) == [[0], [0]]


@pytest.mark.parametrize(
    ("game", "risk", "payoff"),
    [
        ("stag_hunt", (1, 1), (0, 0)),
        ("typewriter", (0, 0), (0, 0)),
        ("pure_coordination", None, None),
        ("matching_pennies", None, None),
        ([[[0, 3], [1, 0]], [[0, 1], [2, 0]]], (0, 1), None),
    ],
)
def test_risk_and_payoff_dominance(game, risk, payoff):
    assert solvers.risk_dominant(game) == risk
    assert solvers.payoff_dominant(game) == payoff


def test_price_of_anarchy():
    assert solvers.price_of_anarchy("typewriter", over="pure") == pytest.approx(4 / 3)
    assert solvers.price_of_anarchy("typewriter") == pytest.approx(7 / 3)
    assert solvers.price_of_anarchy("typewriter", over="correlated") == pytest.approx(7 / 3)
    assert solvers.price_of_anarchy("prisoners_dilemma_years") == pytest.approx(8)
    assert solvers.price_of_anarchy("prisoners_dilemma", [[6, 5], [5, 4]]) == pytest.approx(1.5)
    assert solvers.price_of_anarchy("chicken") == math.inf


def test_a_price_of_anarchy_without_meaning_is_refused():
    with pytest.raises(InputError, match="differ in sign"):
        solvers.price_of_anarchy("prisoners_dilemma")
    with pytest.raises(InputError, match="no pure"):
        solvers.price_of_anarchy("shapley", over="pure")
    with pytest.raises(LimitError, match="over='pure'"):
        solvers.price_of_anarchy("jordan")


@pytest.mark.parametrize(
    ("game", "classes"),
    [
        ("prisoners_dilemma", set(GameClass) - {GameClass.ZERO_SUM}),
        ("matching_pennies", {GameClass.ZERO_SUM, GameClass.TWO_BY_N}),
        ("rock_paper_scissors", {GameClass.ZERO_SUM}),
        ("shapley", set()),
        ("jordan", set()),
    ],
)
def test_classes_of_known_games(game, classes):
    assert solvers.game_classes(game) == classes


@seeded
@given(generators, shapes)
def test_a_disguised_potential_is_found_and_a_spoiled_one_is_not(rng, shape):
    shape[0] = 3  # in a 2×2 game, weights could make up for the damage
    payoffs = disguised([rng.normal(size=shape)] * len(shape), rng)
    assert GameClass.POTENTIAL in solvers.game_classes(payoffs)
    payoffs.flat[0] += 1e-3
    assert GameClass.POTENTIAL not in solvers.game_classes(payoffs)


def test_weights_must_agree_around_a_cycle_of_players():
    a, b, c = np.indices((2, 2, 2))
    assert GameClass.POTENTIAL not in solvers.game_classes(
        [a * (b + 2 * c), b * (a + c), c * (a + b)]
    )


@seeded
@given(generators, shapes)
def test_disguised_supermodular_games_are_found(rng, shape):
    payoffs = rng.integers(2, size=(len(shape), *shape))
    for axis in range(len(shape)):
        payoffs = payoffs.cumsum(axis + 1)
    assert GameClass.SUPERMODULAR in solvers.game_classes(disguised(payoffs, rng))


@seeded
@given(generators, st.sampled_from([(2, 3), (3, 3), (2, 2, 2)]))
def test_supermodularity_matches_a_search_of_all_orders(rng, shape):
    payoffs = (rng.random((len(shape), *shape)) < 0.2).astype(int)

    def has_increasing_differences(orders):
        ordered = payoffs[np.ix_(range(len(shape)), *orders)]
        return all(
            np.diff(np.diff(ordered[[i, j]], axis=i + 1), axis=j + 1).min() >= 0
            for i, j in combinations(range(len(shape)), 2)
        )

    expected = any(
        map(has_increasing_differences, product(*(permutations(range(n)) for n in shape)))
    )
    assert (GameClass.SUPERMODULAR in solvers.game_classes(payoffs)) == expected


@pytest.mark.parametrize(("middle", "expected"), [(0.9, True), (1, False), (1.1, True)])
def test_three_best_replies_to_one_mix_are_degenerate(middle, expected):
    payoffs = np.array([[[1, 2, 3], [3, 1, 2]], [[2, middle, 0], [0, middle, 2]]])
    for game in (payoffs, payoffs[::-1].transpose(0, 2, 1)):
        assert (GameClass.TWO_BY_N in solvers.game_classes(game)) == expected
