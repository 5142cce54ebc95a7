"""Estimates with 95% bootstrap intervals. Samples are (..., tasks, seeds); seeds are resampled."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from netgames.core.arrays import Floats

CONFIDENCE = 0.95
_RESAMPLES = 2000
_VALUES_AT_ONCE = 2**22

Statistic = Callable[[Floats], Floats]


class Estimate(NamedTuple):
    value: Floats
    low: Floats
    high: Floats


def mean(samples: Floats) -> Floats:
    return np.asarray(samples.mean(axis=(-2, -1)))


def interquartile_mean(samples: Floats) -> Floats:
    """The mean of the middle half of all values, as `scipy.stats.trim_mean` with 0.25 gives it."""
    ordered = np.sort(samples.reshape(*samples.shape[:-2], -1))
    cut = ordered.shape[-1] // 4
    middle = ordered[..., cut : ordered.shape[-1] - cut].mean(axis=-1)
    return np.where(np.isnan(ordered[..., -1]), np.nan, middle)


def improvement(differences: Floats) -> Floats:
    """The probability that a paired difference is positive. A tie counts half."""
    return mean((np.sign(differences) + 1) / 2)


def estimate(samples: Floats, statistic: Statistic = mean) -> Estimate:
    """The stratified percentile bootstrap: tasks are fixed, and each one's seeds are redrawn.

    With few seeds plain percentiles are too narrow, so they are widened to those that Student's t
    implies (Hesterberg's expanded interval). One seed gives no interval.
    """
    *_, tasks, seeds = samples.shape
    value = statistic(samples)
    if seeds == 1:
        return Estimate(value, value * np.nan, value * np.nan)
    reach = math.sqrt(seeds / (seeds - 1)) * special.stdtrit(seeds - 1, (1 + CONFIDENCE) / 2)
    tails = special.ndtr([-reach, reach])
    # A fixed generator: the same results always give the same report.
    picks = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, tasks, seeds))
    picks += seeds * np.arange(tasks)[:, np.newaxis]
    rows = samples.reshape(-1, tasks * seeds)
    batches = np.array_split(rows, min(len(rows), 1 + len(rows) * picks.size // _VALUES_AT_ONCE))
    bounds = [np.quantile(statistic(batch[:, picks]), tails, axis=-1) for batch in batches]
    low, high = np.concatenate(bounds, axis=-1).reshape(2, *value.shape)
    return Estimate(value, low, high)


def performance_profile(samples: Floats, thresholds: Floats) -> Estimate:
    """For each threshold, the share of tasks and seeds with a score above it."""
    return estimate((samples > thresholds[:, np.newaxis, np.newaxis]).astype(np.float64))
