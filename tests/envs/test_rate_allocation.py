import numpy as np
import pytest
from env_contract import EnvContract
from hypothesis import assume, given
from hypothesis import strategies as st

import netgames as ng
from netgames.envs.rate_allocation import HIGH, LOW, analyse

probabilities = st.tuples(st.floats(0, 1), st.floats(0, 1))
penalties = st.tuples(st.floats(0, 400), st.floats(0, 400))


class TestOptions(EnvContract):
    @pytest.fixture
    def case(self):
        return "rate_allocation", {"correlation": 0.7, "penalties": (10, 5)}


@pytest.mark.parametrize(
    ("p_high", "table", "equilibrium"),
    [
        ((6 / 9, 7.9 / 9), [[(40, 40), (0, 38)], [(0, 0), (-90, -4.5)]], (LOW, LOW)),
        ((6 / 9, 8.1 / 9), [[(40, 40), (0, 42)], [(0, 0), (-90, 4.5)]], (LOW, HIGH)),
    ],
)
def test_tables_9_and_10(p_high, table, equilibrium):
    env = ng.make("rate_allocation", p_high=p_high)
    analysis = analyse(env)
    assert env.rules.fines == (120, 360)
    np.testing.assert_allclose(
        np.moveaxis(analysis.expected_game.payoffs, 0, -1), table, rtol=0, atol=1e-12
    )
    assert analysis.thresholds == pytest.approx((8 / 9, 8 / 9))
    assert analysis.pure_equilibria == (equilibrium,)
    assert analysis.dominant_bids == equilibrium
    assert analysis.optimum == (LOW, LOW)
    counts = ng.play(env, "dominant_strategy", rounds=5, seed=0).action_counts
    assert tuple(x.argmax() for x in counts) == equilibrium


def test_example_2_has_a_price_of_anarchy():
    analysis = analyse(ng.make("rate_allocation", p_high=(6 / 9, 8.1 / 9)))
    np.testing.assert_allclose(analysis.throughput, [[80, 54], [40, 70.5]])
    assert analysis.price_of_anarchy == pytest.approx(80 / 54)


@given(probabilities)
def test_theorem_2s_penalties_bound_the_price_of_anarchy(p_high):
    assert 1 <= analyse(ng.make("rate_allocation", p_high=p_high)).price_of_anarchy <= 1.5 + 1e-12


@given(probabilities, penalties)
def test_equilibria_agree_with_the_general_solver(p_high, penalties):
    analysis = analyse(ng.make("rate_allocation", p_high=p_high, penalties=penalties))
    assume(np.abs(np.subtract.outer(p_high, analysis.thresholds)).min() > 1e-6)
    ours = [*analysis.pure_equilibria, *filter(None, [analysis.mixed_equilibrium])]
    solved = [(x[HIGH], y[HIGH]) for x, y in ng.solvers.nash(analysis.expected_game)]
    np.testing.assert_allclose(sorted(ours), sorted(solved), atol=1e-6)


def test_the_mixed_equilibrium_is_equations_4_and_5():
    (r1, r2, r3), c, d, p = (40, 45, 60), 0, 360, np.array([0.7, 0.8])
    q = (-c + c * p - r1 + p * r3) / (-c + d + c * p - d * p - r1 - p * r2 + p * r3)
    analysis = analyse(ng.make("rate_allocation", p_high=tuple(p), penalties=(c, d)))
    assert analysis.mixed_equilibrium == pytest.approx(q[::-1])
    assert analysis.pure_equilibria == ((LOW, HIGH), (HIGH, LOW))
    assert analysis.dominant_bids == (None, None)


def test_on_the_threshold_no_bid_is_strictly_dominant():
    analysis = analyse(ng.make("rate_allocation", p_high=(0.5, 8 / 9)))
    assert analysis.dominant_bids == (LOW, None)
    assert analysis.pure_equilibria == ((LOW, LOW), (LOW, HIGH))


@pytest.mark.parametrize(
    ("bids", "rewards", "throughput"),
    [
        ((0, 0), [40, 40], 80),
        ((0, 1), [0, 60], 60),
        ((1, 0), [-120, 0], 0),
        ((1, 1), [-360, 45], 45),
    ],
)
def test_table_1(bids, rewards, throughput):
    env = ng.make("rate_allocation", p_high=(0, 1))
    env.reset(seed=0)
    observations, earned, _, _, infos = env.step(dict(zip(env.agents, bids, strict=True)))
    assert list(earned.values()) == rewards
    assert infos["receiver_0"] == {"throughput": throughput}
    # Only a high bid shows a receiver its channel.
    assert observations["receiver_0"][4:].tolist() == [bids[0], 0]
    assert observations["receiver_1"][4:].tolist() == [0, bids[1]]


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_channels_are_stationary_markov_chains(correlation):
    env = ng.make("rate_allocation", p_high=(0.3, 0.8), correlation=correlation)
    is_high = (
        ng.play(env, "fixed:action=1", rounds=3, runs=40_000, seed=0, trace=True).trace.rewards > 0
    )
    np.testing.assert_allclose(is_high.mean(axis=0), [(0.3, 0.8)] * 3, atol=0.01)
    np.testing.assert_allclose(
        np.corrcoef(is_high[..., 0].T)[0], correlation ** np.arange(3), atol=0.02
    )
