import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from netgames.experiments import statistics


@given(st.integers(1, 4), st.integers(1, 9), st.integers(0, 99))
def test_interquartile_mean(tasks, seeds, seed):
    samples = np.random.default_rng(seed).normal(size=(tasks, seeds))
    assert statistics.interquartile_mean(samples) == pytest.approx(
        stats.trim_mean(samples.ravel(), 0.25)
    )


@pytest.mark.parametrize(("tasks", "seeds"), [(1, 2), (1, 3), (1, 5), (1, 20), (6, 8)])
def test_intervals_cover_the_truth_about_95_times_in_100(tasks, seeds):
    means = np.arange(tasks)[:, None] * 10.0
    rng = np.random.default_rng(0)
    # Tasks share each seed's luck.
    samples = means + rng.normal(size=(1500, 1, seeds)) + rng.normal(size=(1500, tasks, seeds))
    _, low, high = statistics.estimate(samples)
    assert 0.93 < ((low < means.mean()) & (means.mean() < high)).mean() < 0.97


def test_with_many_seeds_it_is_scipys_bootstrap():
    sample = np.random.default_rng(0).exponential(size=400)
    expected = stats.bootstrap([sample], np.mean, method="percentile", rng=0).confidence_interval
    np.testing.assert_allclose(statistics.estimate(sample[None])[1:], expected, atol=0.01)


def test_one_seed_has_no_interval():
    np.testing.assert_array_equal(statistics.estimate(np.array([[3.0]])), [3, np.nan, np.nan])


def test_improvement_and_profiles():
    samples = np.array([[1.0, 0, -2, 5], [1, 1, 1, 1]])
    assert statistics.improvement(samples).value == 6.5 / 8
    assert statistics.performance_profile(samples, np.array([-3, 0, 1])).value.tolist() == [
        1,
        0.75,
        0.125,
    ]


def test_an_interval_stops_at_a_limit_that_its_samples_keep():
    samples = np.array([[0.9, 1.0, 1.0]])
    free = statistics.estimate(samples)
    assert free.high > 1
    assert statistics.estimate(samples, within=(0, 1)) == (free.value, free.low, 1)
    assert statistics.estimate(samples, within=(0.95, 0.99)) == free
