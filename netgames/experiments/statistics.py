"""Estimates with 95% bootstrap intervals. Samples are (..., tasks, seeds); seeds are resampled."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from netgames.core.arrays import Floats

CONFIDENCE = 0.95
ANYWHERE = -math.inf, math.inf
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


def estimate(samples: Floats, statistic: Statistic = mean, within: Any = ANYWHERE) -> Estimate:
    """The bootstrap over whole seeds, since tasks that share a seed share their random draws.

    With few seeds percentiles are too narrow, so the interval also reaches as far as Student's t
    times the bootstrap's standard error. One seed gives no interval. It stops at each
    limit of `within` that no sample lies beyond.
    """
    *_, tasks, seeds = samples.shape
    value = statistic(samples)
    if seeds == 1:
        return Estimate(value, value * np.nan, value * np.nan)
    # A fixed generator: the same results always give the same report.
    picks = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, 1, seeds))
    picks = picks + seeds * np.arange(tasks)[:, np.newaxis]
    rows = samples.reshape(-1, tasks * seeds)
    batches = np.array_split(rows, min(len(rows), 1 + len(rows) * picks.size // _VALUES_AT_ONCE))
    tails = (1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2
    resampled = (statistic(batch[:, picks]) for batch in batches)
    summaries = [(*np.quantile(x, tails, axis=-1), x.std(axis=-1)) for x in resampled]
    low, high, error = np.concatenate(summaries, axis=-1).reshape(3, *value.shape)
    reach = special.stdtrit(seeds - 1, tails[1]) * math.sqrt(seeds / (seeds - 1)) * error
    least = np.where(samples.min(axis=(-2, -1)) < within[0], -np.inf, within[0])
    most = np.where(samples.max(axis=(-2, -1)) > within[1], np.inf, within[1])
    ends = np.minimum(low, value - reach), np.maximum(high, value + reach)
    return Estimate(value, *np.clip(ends, least, most))


def improvement(differences: Floats) -> Estimate:
    """The probability that a paired difference is positive. A tie counts half."""
    return estimate((np.sign(differences) + 1) / 2, within=(0, 1))


def performance_profile(samples: Floats, thresholds: Floats) -> Estimate:
    """For each threshold, the share of tasks and seeds with a score above it."""
    is_above = samples > thresholds[:, np.newaxis, np.newaxis]
    return estimate(is_above.astype(np.float64), within=(0, 1))
