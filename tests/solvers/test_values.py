"""Security values, correlated equilibria and the folk-theorem region."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from netgames import solvers
from netgames.errors import InputError, LimitError

seeded = settings(derandomize=True, deadline=None, max_examples=60)


@st.composite
def games(draw, most_players=3):
    counts = draw(st.lists(st.integers(1, 4), min_size=2, max_size=most_players))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    return rng.integers(draw(st.sampled_from([2, 4, 1000])), size=(len(counts), *counts))


@seeded
@given(games(), st.sampled_from([1e-20, 1, 1e20]))
def test_security_strategy_and_punishment_meet_at_the_value(payoffs, scale):
    for player, table in enumerate(payoffs - 2):
        value, strategy = solvers.security((payoffs - 2) * scale, player)
        joint = solvers.punishment((payoffs - 2) * scale, player)
        rows = np.moveaxis(table, player, 0)
        assert min(strategy.min(), joint.min()) >= 0
        assert (strategy.sum(), joint.sum()) == pytest.approx((1, 1))
        assert np.tensordot(strategy, rows, 1).min() == pytest.approx(value / scale, abs=1e-8)
        assert np.tensordot(rows, joint, joint.ndim).max() == pytest.approx(value / scale, abs=1e-8)


@pytest.mark.parametrize("penalty", [1e3, 1e10, 1e100])
def test_security_sees_past_a_huge_penalty(penalty):
    row = np.array([[2, -1], [-1, 1], [5, -penalty]])
    value, strategy = solvers.security([row, -row], 0)
    assert value == pytest.approx(0.2)
    assert strategy == pytest.approx([0.4, 0.6, 0])


@pytest.mark.parametrize("player", [-1, 2, "row", 0.5])
def test_an_unknown_player_is_refused(player):
    with pytest.raises(InputError, match="from 0 to 1"):
        solvers.security("chicken", player)


def plain_constraints(payoffs, coarse):
    rows = []
    for player, table in enumerate(payoffs):
        count = table.shape[player]
        advice = np.indices(table.shape)[player]
        gains = [table.take([played], player) - table for played in range(count)]
        pairs = permutations(range(count), 2)
        rows += gains if coarse else [gains[played] * (advice == told) for told, played in pairs]
    return np.reshape(rows, (-1, payoffs[0].size))


@seeded
@given(games(), st.booleans())
def test_correlated_equilibria_match_a_plain_program(payoffs, coarse):
    joint = solvers.correlated_equilibrium(payoffs * 1e-9 + 1e-8, coarse=coarse).ravel()
    gains, welfare = plain_constraints(payoffs, coarse), payoffs.sum(axis=0).ravel()
    best = linprog(-welfare, gains, np.zeros(len(gains)), [np.ones(len(welfare))], [1])
    assert joint.min() >= 0
    assert joint.sum() == pytest.approx(1)
    assert (gains @ joint <= 1e-8 * np.ptp(payoffs)).all()
    assert welfare @ joint == pytest.approx(-best.fun)


def test_objectives_in_aumanns_chicken():
    row = np.array([[6, 2], [7, 0]])
    game = np.array([row, row.T])

    def payoffs(objective):
        return np.tensordot(game, solvers.correlated_equilibrium(game, objective))

    assert payoffs("utilitarian") == pytest.approx([5.25, 5.25])
    assert payoffs("republican").max() == pytest.approx(7)
    assert payoffs(game[1]) == pytest.approx([2, 7])


def test_the_egalitarian_equilibrium_takes_turns():
    joint = solvers.correlated_equilibrium([np.diag([5, 1]), np.diag([1, 2])], "egalitarian")
    assert joint == pytest.approx(np.diag([0.2, 0.8]))


def test_matching_in_rock_paper_scissors_is_only_coarsely_correlated():
    game, joint = "rock_paper_scissors", np.eye(3) / 3
    assert solvers.correlated_regret(game, joint, coarse=True) == pytest.approx([0, 0])
    assert solvers.correlated_regret(game, joint) == pytest.approx([1, 1])


def test_bad_requests_for_a_correlated_equilibrium_are_refused():
    with pytest.raises(InputError, match="Did you mean 'egalitarian'"):
        solvers.correlated_equilibrium("chicken", "egalitarain")
    with pytest.raises(InputError, match="shape"):
        solvers.correlated_equilibrium("chicken", [1, 2])
    with pytest.raises(LimitError, match="coefficients"):
        solvers.correlated_equilibrium(np.zeros((2, 200, 200)))


@pytest.mark.parametrize(
    ("game", "corners"),
    [
        ("prisoners_dilemma", [(-1, -1), (-1, 5 / 3), (1, 1), (5 / 3, -1)]),
        ("matching_pennies", [(0, 0)]),
        ("pure_coordination", [(0.5, 0.5), (1, 1)]),
        (np.full((2, 2, 2), 3), [(3, 3)]),
    ],
)
def test_folk_regions_in_closed_form(game, corners):
    found = sorted(solvers.folk_region(game).sustainable.round(12).tolist())
    np.testing.assert_allclose(found, corners, atol=1e-12)


@seeded
@given(games(most_players=2), st.floats(0, 2 * np.pi))
def test_the_folk_region_reaches_as_far_as_a_program_does(payoffs, angle):
    region = solvers.folk_region(payoffs)
    direction, points = np.array([np.cos(angle), np.sin(angle)]), payoffs.reshape(2, -1)
    best = linprog(-direction @ points, -points, -region.security, [np.ones(points.shape[1])], [1])
    assert (region.sustainable @ direction).max() == pytest.approx(-best.fun, abs=1e-6)
