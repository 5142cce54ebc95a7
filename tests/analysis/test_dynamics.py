"""The continuous dynamics, against closed forms and the results in Shamma's slides."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import softmax
from support import random_game

import netgames as ng
from netgames.analysis import (
    Dynamics,
    foresight_bounds,
    foresight_dominant,
    learner_path,
    stabilising_gains,
    verify,
)
from netgames.analysis.plot import plot_phase_portrait, plot_poincare, plot_simplex
from netgames.games import rock_paper_scissors

SMOOTH = "smooth_fictitious_play"
CENTRES = {"shapley": [np.full(3, 1 / 3)] * 2, "jordan": [np.full(2, 1 / 2)] * 3}
GAINS = {  # at tracking rates of infinity, 100 and 10
    ("shapley", 0.1): [(0.071, 0.600), (0.072, 0.586), (0.091, 0.447)],
    ("shapley", 0.05): [(0.057, 0.300), (0.058, 0.283), None],
    ("shapley", 0.01): [(0.0143, 0.060), (0.019, 0.036), None],
    ("jordan", 0.1): [(0.067, 0.400), (0.068, 0.384), (0.140, 0.173)],
    ("jordan", 0.05): [(0.042, 0.200), (0.043, 0.181), None],
}


def sato_start(k):
    return [0.5, 0.01 * k, 0.5 - 0.01 * k], [0.5, 0.25, 0.25]


@pytest.mark.parametrize("rule", ["replicator", SMOOTH])
@given(seed=st.integers(0, 10**6), foresight=st.sampled_from([0.0, 0.2]))
def test_three_players_follow_the_equations(rule, seed, foresight):
    game, generator = random_game((2, 3, 2), seed), np.random.default_rng(seed)
    start = [generator.dirichlet(np.ones(n)) for n in game.action_counts]
    options = {"temperature": 0.5} if rule == SMOOTH else {}

    def change(_, state):
        own, trend = np.split(state[:7], [2, 5]), 5 * (state[:7] - state[7:])
        x, y, z = np.split(state[:7] + foresight * trend, [2, 5])
        a, b, c = game.payoffs
        values = a @ z @ y, x @ (b @ z), np.einsum("ijk,i,j", c, x, y)
        pairs = zip(own, values, strict=True)
        moves = [softmax(u / 0.5) - p if options else p * (u - p @ u) for p, u in pairs]
        return np.concatenate([*moves, trend])

    expected = solve_ivp(change, (0, 2), np.concatenate(start * 2), rtol=1e-9, atol=1e-11).y[:7, -1]
    dynamics = Dynamics(game, rule, foresight=foresight, tracking=5, **options)
    np.testing.assert_allclose(
        np.concatenate(dynamics.trajectory(start, 2).end), expected, atol=1e-6
    )


def test_gradient_ascent_circles_in_matching_pennies_and_stops_at_the_edge():
    dynamics = Dynamics("matching_pennies", "gradient_ascent")
    path = dynamics.trajectory([[0.7, 0.3], [0.5, 0.5]], 10)
    np.testing.assert_allclose(path.strategies[0][:, 0], 0.5 + 0.2 * np.cos(2 * path.times), 1e-7)
    assert [point.stability for point in dynamics.rest_points()] == ["neutral"]
    damped = dynamics.replace(foresight=0.3).trajectory([[1, 0], [1, 0]], 60)
    np.testing.assert_allclose(damped.end, 0.5, atol=1e-6)
    end = Dynamics("prisoners_dilemma", "gradient_ascent").trajectory([[1, 0], [1, 0]], 5).end
    np.testing.assert_allclose(end, [[0, 1], [0, 1]], atol=1e-9)


def test_the_rest_points_of_the_stag_hunt():
    dynamics = Dynamics("stag_hunt")
    points = dynamics.rest_points()
    places = [[strategy[0] for strategy in point.profile] for point in points]
    np.testing.assert_allclose(places, [[1, 1], [1, 0], [2 / 3, 2 / 3], [0, 1], [0, 0]], atol=1e-9)
    assert [x.stability for x in points] == ["stable", *["unstable"] * 3, "stable"]
    np.testing.assert_allclose(points[2].eigenvalues, [1 / 3, -1 / 3], atol=1e-9)
    np.testing.assert_allclose(dynamics.lyapunov_exponents([[0.1, 0.9]] * 2, 2000), -1, atol=1e-3)
    assert dynamics.trajectory([[1, 0], [0.5, 0.5]], 1e4).end[0].tolist() == [1, 0]
    assert len(Dynamics("stag_hunt", SMOOTH).rest_points()) == 3


@pytest.mark.parametrize(("game", "temperature"), GAINS)
def test_foresight_stabilises_in_the_known_ranges(game, temperature):
    dynamics, centre = Dynamics(game, SMOOTH, temperature=temperature), CENTRES[game]
    c = 1 / (len(centre[0]) * temperature)
    x, size = c / 2 - 1, c**2 - c + 1
    top = dynamics.linearise(centre).eigenvalues[0]
    assert (top.real, abs(top) ** 2) == pytest.approx((x, size))
    (limit,) = stabilising_gains(dynamics, centre, math.inf)
    assert limit == pytest.approx((x / (x + size), 1 / (1 + x)), abs=1e-5)

    start = [
        p + 4e-7 * (i + 1) * (np.arange(len(p)) - (len(p) - 1) / 2) for i, p in enumerate(centre)
    ]
    for tracking, known in zip((math.inf, 100, 10), GAINS[game, temperature], strict=True):
        found = stabilising_gains(dynamics, centre, tracking)
        assert found == ([pytest.approx(known, abs=1e-3)] if known else [])
        low, high = known or limit
        trials = {
            0.9 * low: False,
            1.1 * low: bool(known),
            0.9 * high: bool(known),
            1.1 * high: False,
        }
        for gain, settles in trials.items():
            moved = dynamics.replace(foresight=gain, tracking=min(tracking, 1e4))
            assert converges(moved, start, centre) == settles


def converges(dynamics, start, centre):
    """Whether the path gets some thirty times nearer before it gets ten times farther."""
    for duration in 0.01 * 2.0 ** np.arange(17):
        gap = np.abs(np.subtract(dynamics.trajectory(start, duration, 2).end, centre)).max()
        if not 2e-8 < gap < 8e-6:
            return gap < 8e-6
    raise AssertionError("undecided")


@pytest.mark.parametrize("game", CENTRES)
def test_fictitious_play_keeps_circling(game):
    env, centre = ng.make("matrix_game", game=game), CENTRES[game][0]
    result = ng.play(env, "fictitious_play", rounds=20_000, runs=5, seed=0, trace=True)
    gaps = [
        np.abs(learner_path(result, run).strategies[0][2000:] - centre).max() for run in range(5)
    ]
    assert np.median(gaps) > 0.1


@pytest.mark.parametrize("offset", [4, 5])
def test_fictitious_play_never_coordinates_on_the_merry_go_round(offset):
    env = ng.make("matrix_game", game="merry_go_round")
    # Each has seen only the other's first move.
    beliefs = (tuple(np.eye(9)[seen].tolist()) for seen in (offset, 0))
    lineup = [f"fictitious_play:ties=stay,belief={belief}" for belief in beliefs]
    row, column = ng.play(env, lineup, rounds=3000, seed=0, trace=True).trace.actions
    assert (row != column).all()
    assert verify("merry_go_round", lineup).outcomes == [
        ("cycles", ((0, offset), (0, offset), (offset, 0), (offset, 0)), 1)
    ]


@pytest.mark.parametrize(
    ("tie", "k", "exponent"), [(0, 1, 0), (0.25, 1, 0.049), (0.25, 5, 0), (0.5, 2, 0.035)]
)
def test_perturbed_rock_paper_scissors_is_chaotic_where_sato_found_it(tie, k, exponent):
    spectrum = Dynamics(rock_paper_scissors(tie, -tie)).lyapunov_exponents(sato_start(k), 10_000)
    assert spectrum == pytest.approx([exponent, 0, 0, -exponent], rel=0.35, abs=1.5e-3)


def test_zero_sum_chaos_conserves_its_invariant_and_has_a_section():
    dynamics, normal = Dynamics("perturbed_rock_paper_scissors"), [-1, 1, 0, -1, 1, 0]
    energy = -np.log(np.hstack(dynamics.trajectory(sato_start(1), 5000).strategies)).sum(axis=1) / 3
    assert np.ptp(energy) < 1e-6
    section = dynamics.poincare_section(sato_start(1), 1000, normal)
    points = np.hstack(section.strategies)
    assert len(points) > 100
    np.testing.assert_allclose(points @ normal, 0, atol=1e-12)
    np.testing.assert_allclose(-np.log(points).sum(axis=1) / 3, energy[0], atol=1e-3)
    assert len(plot_poincare([section]).lines[0].get_xdata()) == len(points)


def test_foresight_bounds():
    for name, known in {"typewriter": (5, 4), "stag_hunt": (0.75, 2)}.items():
        bounds = foresight_bounds(ng.load_game(name).payoffs + 1)
        assert {x: y.tolist() for x, y in bounds.items()} == {
            (x, x): [known[x]] * 2 for x in (0, 1)
        }
    own = np.array([[10, 1], [5, 3]])  # its first action is both risk and payoff dominant
    assert foresight_dominant([own, own.T]) == [(1, 1)]


def test_one_foresighted_agent_selects_the_wheel():
    env = ng.make("network_formation", nodes=3, link_cost=0.5)
    wheels, star = [(1, 1, 1), (2, 2, 2)], (3, 2, 1)
    bounds = foresight_bounds(env.rules.game)
    assert foresight_dominant(env.rules.game) == wheels
    assert (bounds[wheels[0]].min(), bounds[star].min()) == pytest.approx((3 / 2, 2 / 3))

    def share_of_wheels(start, foresight):
        learner = "propensity_reinforcement:raw_payoffs=True,step_decay=0.6,delay=50"
        near = (tuple((0.01 + 0.96 * np.eye(4)[action]).tolist()) for action in start)
        lineup = [
            f"{learner},start={x},foresight={foresight * (i == 1)}" for i, x in enumerate(near)
        ]
        result = ng.play(env, lineup, rounds=20_000, runs=100, seed=0, threads=1)
        return result.last_reports["wheel"].mean()

    assert share_of_wheels(star, 0) < 0.5
    assert min(share_of_wheels(star, 1), share_of_wheels(wheels[0], 1)) > 0.85
    assert share_of_wheels(wheels[0], 3) < 0.7


def test_pictures_show_flow_rest_points_and_learners():
    env = ng.make("matrix_game", game="stag_hunt")
    result = ng.play(env, "reward_inaction", rounds=50, runs=2, seed=0, trace=True)
    path = learner_path(result, 1)
    np.testing.assert_allclose(path.end[0] * 50, result.action_counts[0][1])
    axes = plot_phase_portrait(Dynamics("stag_hunt"), [path, learner_path(result, of="strategies")])
    assert len(axes.lines) == 2 * 2 + 5
    orbit = Dynamics("shapley").trajectory([[1, 0, 0], [0.2, 0.3, 0.5]], 1)
    assert plot_simplex("shapley", [orbit]).lines[0].get_xydata()[0].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: Dynamics("chicken", "replicate"), "rule"),
        (lambda: Dynamics("chicken", temperature=1), "only on smooth"),
        (lambda: Dynamics(np.zeros((2, 300, 300))), "joint actions"),
        (lambda: Dynamics("chicken").trajectory([[1, 0]], 1), "each of 2 players"),
        (lambda: Dynamics("chicken").trajectory([[1, 0], [1, 1]], 1), "player 1"),
        (lambda: Dynamics("chicken").trajectory([[1, 0]] * 2, math.nan), "duration"),
        (lambda: Dynamics("chicken").poincare_section([[1, 0]] * 2, 1e11, [1] * 4), "MiB"),
        (lambda: Dynamics("chicken").linearise([[0.5, 0.5]] * 2), "not a rest point"),
        (lambda: foresight_bounds("chicken"), "at least 0"),
        (lambda: plot_phase_portrait(Dynamics("shapley")), "2×2"),
        (lambda: plot_simplex("chicken", []), "three actions"),
    ],
)
def test_refusals_name_the_cause(call, complaint):
    with pytest.raises(ng.InputError, match=complaint):
        call()
