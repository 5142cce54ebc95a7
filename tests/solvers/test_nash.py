from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from quantecon import game_theory

from netgames import solvers
from netgames.errors import InputError
from netgames.games import CATALOGUE, load_game

SAMPLES = Path(__file__).parents[3] / "shared" / "samples" / "nfg"
seeded = settings(derandomize=True, deadline=None, max_examples=100)


def tied_games(players, most_actions):
    counts = st.tuples(*[st.integers(1, most_actions)] * players)
    return counts.flatmap(
        lambda shape: arrays(
            np.int64, (players, *shape), elements=st.integers(0, 3), fill=st.nothing()
        )
    )


def action_values(payoffs, profile, player):
    values = np.zeros(len(profile[player]))
    for actions in np.ndindex(payoffs.shape[1:]):
        chances = [
            p[a]
            for other, (p, a) in enumerate(zip(profile, actions, strict=True))
            if other != player
        ]
        values[actions[player]] += np.prod(chances) * payoffs[player][actions]
    return values


def assert_nash(payoffs, profile):
    for player, strategy in enumerate(profile):
        values = action_values(payoffs, profile, player)
        assert strategy.min() >= 0
        assert strategy.sum() == pytest.approx(1)
        assert values.max() - strategy @ values <= 1e-8 * np.ptp(payoffs[player]) + 1e-14


def assert_same_profiles(found, expected, tolerance=1e-8):
    found, expected = ([np.concatenate(p) for p in side] for side in (found, expected))
    assert len(found) == len(expected)
    distance = np.abs(np.array(found)[:, None] - np.array(expected)).max(axis=2)
    assert distance.min(axis=0).max() < tolerance
    assert distance.min(axis=1).max() < tolerance


def brute_force(payoffs):
    """Try every set of tight constraints of both polytopes, then every pair of vertices."""

    def vertices(constraints, bounds):
        found = {}
        for tight in map(list, combinations(range(len(bounds)), constraints.shape[1])):
            if abs(np.linalg.det(constraints[tight])) > 0.5:
                point = np.linalg.solve(constraints[tight], bounds[tight])
                slack = bounds - constraints @ point
                if slack.min() > -1e-9 and point.sum() > 1e-9:
                    found[tuple(slack < 1e-9)] = point / point.sum()
        return found.items()

    row, column = payoffs - payoffs.min() + 1
    m, n = row.shape
    xs = vertices(np.vstack([-np.eye(m), column.T]), np.repeat([0, 1], [m, n]))
    ys = vertices(np.vstack([row, -np.eye(n)]), np.repeat([1, 0], [m, n]))
    return [(x, y) for (a, x), (b, y) in product(xs, ys) if np.logical_or(a, b).all()]


@seeded
@given(tied_games(2, 5))
def test_degenerate_games_match_brute_force(payoffs):
    found = solvers.nash(payoffs)
    assert found.complete
    assert_same_profiles(found, brute_force(payoffs))


@seeded
@given(
    tied_games(2, 5), st.sampled_from([1e-30, 0.1, 1 / 3, 1e30]), st.sampled_from([0, -0.7, 1e3])
)
def test_rescaling_and_shifting_change_nothing(payoffs, scale, shift):
    moved = np.array([(payoffs[0] + shift) * scale, payoffs[1] * 7.7 - shift])
    assert_same_profiles(solvers.nash(moved), solvers.nash(payoffs))


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (2, 9), (7, 4), (8, 8), (10, 10)])
def test_random_games_agree_with_quantecon(shape):
    for seed in range(10):
        payoffs = np.random.default_rng(seed).normal(size=(2, *shape))
        peer = game_theory.NormalFormGame(np.moveaxis(payoffs, 0, -1))
        assert_same_profiles(solvers.nash(payoffs), game_theory.vertex_enumeration(peer))
        assert solvers.pure_nash(payoffs) == sorted(game_theory.pure_nash_brute(peer))


@pytest.mark.parametrize("levels", [2, 3, 10])
def test_large_degenerate_games_keep_their_equilibria_when_players_swap(levels):
    payoffs = np.random.default_rng(levels).integers(levels, size=(2, 11, 12))
    swapped = solvers.nash(payoffs[::-1].transpose(0, 2, 1) / 7 + 100)
    assert swapped.complete
    assert_same_profiles(solvers.nash(payoffs), [profile[::-1] for profile in swapped])


@pytest.mark.parametrize("seed", range(3))
def test_more_actions_than_bits_in_a_word(seed):
    payoffs = np.random.default_rng(seed).random((2, 70, 3))
    payoffs[0] /= np.linalg.norm(payoffs[0], axis=1, keepdims=True)  # so that none is dominated
    peer = game_theory.NormalFormGame(np.moveaxis(payoffs, 0, -1))
    assert_same_profiles(solvers.nash(payoffs), game_theory.support_enumeration(peer))


def test_coordination_has_an_equilibrium_on_every_support():
    found = solvers.nash([np.eye(10)] * 2)
    assert len({tuple(x > 0) for x, _ in found}) == len(found) == 2**10 - 1


@pytest.mark.parametrize("penalty", [1e7, 1e12, 1e100])
def test_a_huge_penalty_does_not_hide_small_differences(penalty):
    # Matching pennies, beside a safe pair of actions that is ruinous to take alone.
    row = np.array([[2, -1, -penalty], [-1, 1, -penalty], [-penalty, -penalty, 0]])
    column = np.array([[-2, 1, -penalty], [1, -1, -penalty], [-penalty, -penalty, 0]])
    safe, pennies, both = solvers.nash([row, column])
    assert_same_profiles([safe, pennies], [([0, 0, 1],) * 2, ([0.4, 0.6, 0],) * 2])
    assert both[0] == pytest.approx([0.2, 0.3, 0.5], abs=1e-6)


def test_rounding_does_not_break_a_tie():
    assert solvers.pure_nash([[0.1 + 0.2, 0.3, 0.3 - 1e-12]]) == [(0,), (1,)]


@pytest.mark.parametrize("name", CATALOGUE)
def test_catalogue_games_are_solved(name):
    for profile in [*solvers.nash(name), solvers.one_nash(name)]:
        assert_nash(load_game(name).payoffs, profile)


@seeded
@given(tied_games(3, 3))
def test_three_players_get_an_equilibrium(payoffs):
    payoffs[2] = -payoffs[0] - payoffs[1]  # conflict makes pure equilibria rare
    found = solvers.nash(payoffs)
    assert found
    for profile in found:
        assert_nash(payoffs, profile)


@pytest.mark.parametrize("counts", [(3, 3, 3), (2, 5, 4), (3, 3, 3, 3), (2,) * 6, (60, 45)])
@pytest.mark.parametrize("levels", [3, 10**6])
def test_games_without_a_pure_equilibrium_get_a_mixed_one(counts, levels):
    rng = np.random.default_rng(0)
    games = (rng.integers(levels, size=(len(counts), *counts)) for _ in range(1000))
    conflicts = (game * len(game) - game.sum(axis=0) for game in games)
    payoffs = next(game for game in conflicts if not solvers.pure_nash(game))
    found = solvers.nash(payoffs)
    assert not found.complete
    assert "complete=False" in repr(found)
    assert_nash(payoffs, *found)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_large_nearly_zero_sum_game_gets_an_equilibrium(noise):
    row, extra = np.random.default_rng(0).random((2, 400, 400))
    column = noise * extra - row
    x, y = solvers.one_nash([row, column])
    assert min(x.min(), y.min()) >= 0
    assert (x.sum(), y.sum()) == pytest.approx((1, 1))
    assert (row @ y).max() - x @ row @ y < 1e-8
    assert (x @ column).max() - x @ column @ y < 1e-8


@seeded
@given(tied_games(2, 6))
def test_one_equilibrium_of_a_degenerate_game_is_the_first_pure_one_or_mixed(payoffs):
    payoffs[1] -= 2 * payoffs[0]
    x, y = solvers.one_nash(payoffs)
    assert_nash(payoffs, (x, y))
    if pure := solvers.pure_nash(payoffs):
        assert x[pure[0][0]] == y[pure[0][1]] == 1


def test_there_can_be_more_equilibria_than_bases(monkeypatch):
    monkeypatch.setattr(solvers.bimatrix, "_capacity", lambda rows, columns: 8)
    payoffs = np.zeros((2, 4, 4))
    assert_same_profiles(solvers.nash(payoffs), brute_force(payoffs))


def test_dominance_brings_a_large_game_within_reach():
    payoffs = np.random.default_rng(0).random((2, 300, 300))
    payoffs[0, :2] += 5
    payoffs[1, :, :2] += 5
    payoffs[:, :2, :2] = 5 + np.eye(2)
    found = solvers.nash(payoffs)
    assert found.complete
    assert sorted(x[0] for x, _ in found) == pytest.approx([0, 0.5, 1])


@pytest.mark.parametrize("counts", [(4,), (3, 4), (6, 6), (2, 3, 4)])
@pytest.mark.parametrize("temperature", [10, 0.3, 0.01, 1e-4])
def test_logit_equilibrium_is_its_own_logit_reply(counts, temperature):
    payoffs = np.random.default_rng(1).normal(size=(len(counts), *counts))
    profile = solvers.logit_equilibrium(payoffs, temperature)
    for player, strategy in enumerate(profile):
        values = action_values(payoffs, profile, player)
        weights = np.exp((values - values.max()) / temperature)
        assert strategy == pytest.approx(weights / weights.sum(), abs=1e-7)


@pytest.mark.parametrize(
    ("digits", "shape", "temperature"),
    [
        ("110101010110001010010000111100010110", (3, 2, 3, 2), 1e-5),
        ("110111011011001111101110111111111111001100111001010100", (3, 3, 2, 3), 1e-5),
        ("100000001000011001111000110110101110", (3, 2, 3, 2), 1e-7),
        ("10011010101101100110010110000010", (2, 4, 4), 1e-7),
        ("2022010002100022", (2, 4, 2), 1e-8),
    ],
)
def test_the_logit_path_gets_past_exact_ties(digits, shape, temperature):
    payoffs = np.reshape(list(map(int, digits)), shape)
    profile = solvers.logit_equilibrium(payoffs, temperature)
    for player, strategy in enumerate(profile):
        # In a logit equilibrium, payoff − temperature × log probability is level over actions.
        played = strategy > 1e-300
        values = action_values(payoffs, profile, player)
        levels = values[played] - temperature * np.log(strategy[played])
        assert np.ptp(levels) < 1e-9
        assert values.max() <= levels.max() + 1e-9


def test_the_logit_path_selects_the_risk_dominant_equilibrium():
    for stag_or_hare in solvers.logit_equilibrium("stag_hunt", 0.01):
        assert stag_or_hare == pytest.approx([0, 1], abs=1e-9)


@pytest.mark.parametrize("temperature", [0, -1, float("nan"), float("inf"), 1e-300])
def test_an_unusable_temperature_is_refused(temperature):
    with pytest.raises(InputError, match="temperature"):
        solvers.logit_equilibrium("chicken", temperature)


def test_regret_and_payoffs_of_a_profile():
    profile = [[1, 0], [0.5, 0.5]]
    assert solvers.expected_payoffs("chicken", profile) == pytest.approx([-0.5, 1.5])
    assert solvers.regret("chicken", profile) == pytest.approx([0, 0.5])


@pytest.mark.parametrize("profile", [[[1, 0]], [[1, 0], [1]], [[1, 0], [2, -1]], [[1, 0], [1, 1]]])
def test_a_malformed_profile_is_refused(profile):
    with pytest.raises(InputError, match="strateg"):
        solvers.regret("chicken", profile)


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="Gambit's sample games are not here")
@pytest.mark.parametrize(
    ("name", "count"),
    [("pd", 1), ("2x2", 1), ("coord2", 3), ("oneill", 1), ("deg1", 6), ("6x6_75_equilibria", 75)],
)
def test_gambit_samples(name, count):
    game = load_game(SAMPLES / f"{name}.nfg")
    found = solvers.nash(game)
    assert len(found) == count
    assert_same_profiles(found, brute_force(game.payoffs))
