from itertools import product

import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from support import make_agents, run_loop

import netgames as ng
from netgames.core.streams import seed_key

POSITIONS = [[(0, 0), (2, 0)], [(0, 3), (4, 3)], [(9, 9), (9, 9)]]


class TestOptions(EnvContract):
    @pytest.fixture(
        params=[
            {"links": 3, "bands": 4, "power_levels": 2, "fading": "block", "block_length": 2},
            {"continuous": True, "fading": "correlated", "noise": 0.3, "observation": "gains"},
            {"positions": POSITIONS, "observation": "payoff"},
        ]
    )
    def case(self, request):
        return "interference_channel", request.param


def efficiencies(gains, powers, snr_db):
    """Shannon's formula, link by link."""
    links, _, bands = gains.shape
    rates = np.zeros(links)
    for link, band in product(range(links), range(bands)):
        received = 10 ** (snr_db / 10) * gains[link, :, band] * powers[:, band]
        others = sum(received[j] for j in range(links) if j != link)
        rates[link] += np.log1p(received[link] / (1 + others)) / np.log(2) / bands
    return rates


def first_rewards(env, actions):
    env.reset(seed=0)
    return list(env.step(dict(zip(env.agents, actions, strict=True)))[1].values())


sizes = {"links": st.integers(1, 4), "bands": st.integers(1, 3), "seed": st.integers(0, 99)}


@given(**sizes, snr_db=st.floats(-150, 150))
def test_the_whole_stage_game_is_shannons_formula(links, bands, seed, snr_db):
    rng = np.random.default_rng(seed)
    gains, levels = rng.exponential(size=(links, links, bands)), (0.3, 1.0)
    env = ng.make("interference_channel", gains=gains, snr_db=snr_db, power_levels=levels)
    for actions in rng.integers(2 * bands, size=(4, links)):
        powers = np.eye(bands)[actions // 2] * np.take(levels, actions % 2)[:, None]
        expected = efficiencies(gains, powers, snr_db)
        np.testing.assert_allclose(first_rewards(env, actions), expected, rtol=1e-12)
        table = env.world.payoff_tables()
        np.testing.assert_allclose(table[:, *actions, 0], expected, rtol=1e-12)


@given(**sizes)
def test_continuous_powers_keep_to_the_budget(links, bands, seed):
    rng = np.random.default_rng(seed)
    gains, asked = (
        rng.exponential(size=(links, links, bands)),
        rng.random((links, bands), np.float32),
    )
    powers = asked / np.maximum(asked.sum(axis=1, keepdims=True, dtype=float), 1)
    rewards = first_rewards(ng.make("interference_channel", gains=gains, continuous=True), asked)
    np.testing.assert_allclose(rewards, efficiencies(gains, powers, 10), rtol=1e-12)


@given(seed=st.integers(0, 99), snr_db=st.floats(-10, 30))
def test_best_response_fills_water(seed, snr_db):
    gains = np.random.default_rng(seed).exponential(size=(2, 2, 5))
    env = ng.make("interference_channel", gains=gains, snr_db=snr_db, continuous=True)
    other = (0.5, 0, 0.25, 0.25, 0)
    lineup = ["best_response", f"fixed:action={other}"]
    reply = ng.play(env, lineup, rounds=2, seed=0, trace=True).trace.actions[0][0, 1]
    floors = (10 ** (-snr_db / 10) + gains[0, 1] * other) / gains[0, 0]
    level = optimize.brentq(lambda x: np.maximum(x - floors, 0).sum() - 1, 0, floors.min() + 2)
    np.testing.assert_allclose(reply, np.maximum(level - floors, 0), atol=1e-6)


def test_path_loss():
    env = ng.make(
        "interference_channel", positions=POSITIONS, fading="none", snr_db=0, path_loss_exponent=2
    )
    np.testing.assert_allclose(env.rules.mean_snr[:2, :2, 0], [[1 / 4, 1 / 13], [1 / 25, 1 / 16]])
    assert env.rules.mean_snr[2, 2, 0] == 1


def gains_over_time(rounds, **parameters):
    world = ng.make("interference_channel", snr_db=0, **parameters).rules.world(4000)
    world.reset(seed_key(0), 0)
    world.actions[:] = 0
    history = []
    for _ in range(rounds):
        world.advance()
        history.append(world.gains.ravel().copy())
    return np.array(history)


@pytest.mark.parametrize(
    ("parameters", "correlations"),
    [
        ({}, [1, 1, 1, 1]),
        ({"fading": "block", "block_length": 3}, [1, 1, 1, 0]),
        ({"fading": "correlated", "correlation": 0.8}, 0.64 ** np.arange(4)),  # |ρ|² for powers
    ],
)
def test_fading_is_rayleigh_with_the_right_memory(parameters, correlations):
    history = gains_over_time(4, **parameters)
    assert stats.kstest(history[-1], "expon").pvalue > 0.01
    np.testing.assert_allclose(np.corrcoef(history)[0], correlations, atol=0.025)


def test_a_lone_link_earns_the_ergodic_capacity():
    result = ng.play(
        ng.make("interference_channel", links=1, bands=1), "uniform", rounds=1, runs=200_000, seed=0
    )
    assert result.mean_reward.mean() == pytest.approx(
        np.exp(0.1) * special.exp1(0.1) / np.log(2), abs=0.01
    )


def test_noise_is_added_to_the_same_channels():
    clean, noisy = (
        ng.play(
            ng.make("interference_channel", noise=noise), "uniform", rounds=3, runs=5000, seed=0
        )
        for noise in (0, 0.5)
    )
    assert stats.kstest((noisy.last_reward - clean.last_reward).ravel() / 0.5, "norm").pvalue > 0.01


def test_observation_levels_add_to_each_other():
    gains = np.array([[[1, 3], [2, 5]], [[4, 6], [1, 1]]])
    seen = {}
    for level in ("payoff", "gains", "sensing"):
        env = ng.make("interference_channel", gains=gains, snr_db=0, observation=level)
        env.reset(seed=0)
        seen[level] = env.step({"link_0": 0, "link_1": 1})[0]["link_0"]
    # Its best gain of 3 is the reference: ln(1 + x) / (ln(1 + x) + ln 4).
    expected = [0.5, 1, 0, 1 / 3, 1 / 2, 0, np.log(6) / np.log(24)]
    for level, size in (("payoff", 3), ("gains", 5), ("sensing", 7)):
        np.testing.assert_allclose(seen[level], expected[:size], rtol=1e-6)


def test_many_links_play_but_are_not_enumerated():
    env = ng.make("interference_channel", links=64, bands=16)
    result = ng.play(env, "joint_fictitious_play", rounds=60, runs=4, seed=0)
    baseline = ng.play(env, "uniform", rounds=60, runs=4, seed=0)
    assert (result.external_regret.mean(axis=1) < baseline.external_regret.mean(axis=1) / 2).all()
    with pytest.raises(ng.LimitError, match=r"about 10\^77 joint actions; the limit is 4,194,304"):
        _ = result.optimal_welfare
    with pytest.raises(ng.LimitError, match="joint_fictitious_play"):
        ng.play(env, "fictitious_play")


@given(
    **sizes,
    snr_db=st.sampled_from([-150, 0, 150]),
    fading=st.sampled_from(["episode", "block", "correlated", "none"]),
    continuous=st.booleans(),
    noise=st.sampled_from([0, 1e6]),
    dead=st.booleans(),
)
def test_extreme_options_stay_in_bounds(seed, dead, **parameters):
    if dead:
        parameters["gains"] = np.zeros((parameters["links"],) * 2 + (parameters["bands"],))
    ng.check_env(lambda: ng.make("interference_channel", **parameters), steps=3, seed=seed)
    env = ng.make("interference_channel", **parameters)
    assert np.isfinite(run_loop(env, make_agents(env, "best_response"), 4, seed)[1]).all()
    assert env.state_space.contains(env.state())
