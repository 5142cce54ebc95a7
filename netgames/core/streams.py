"""Random numbers: an independent SplitMix64 stream for every seed, run and purpose.

A stream is one 64-bit word, so a batch of them is an array, drawing vectorises across runs, and no
run's numbers depend on which other runs share its batch.
"""

import math
import operator

import numpy as np

from netgames.core.arrays import Streams
from netgames.core.fastmath import log
from netgames.core.kernel import inline, kernel
from netgames.errors import InputError

TRAINING_RUNS = 2**62
"""The first run of a seed that training uses. `play` counts from 0, and never gets this far."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def seed_key(seed: int | None) -> np.uint64:
    """The 64-bit key of a seed of any size, or of fresh entropy for `None`."""
    try:
        entropy = None if seed is None else operator.index(seed)
        return np.uint64(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])
    except TypeError, ValueError:
        raise InputError(f"seed must be a non-negative integer or None, not {seed!r}.") from None


@inline
def _mix(z: np.uint64) -> np.uint64:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def _nth(key: np.uint64, index: int | np.int64) -> np.uint64:
    return _mix(key + (np.uint64(index) + np.uint64(1)) * _GOLDEN)


@inline
def _unit(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@kernel
def open_streams(origin: Streams, first_purpose: int, streams: Streams) -> None:
    """Start `streams[purpose, run]`. `origin` holds the seed's key and the first run's number.

    A seat's purpose is its index. The environment's purposes are negative.
    """
    for purpose in range(streams.shape[0]):
        key = _nth(origin[0], first_purpose + purpose)
        for run in range(streams.shape[1]):
            streams[purpose, run] = _nth(key, np.int64(origin[1]) + run)


@inline
def uniform(streams: Streams, index: int) -> float:
    """The next number of `streams[index]`, uniform on [0, 1)."""
    streams[index] += _GOLDEN
    return _unit(_mix(streams[index]))


@inline
def uniform_at(stream: np.uint64, position: int) -> float:
    """The number at a position in a stream, which stays where it is."""
    return _unit(_nth(stream, position))


@inline
def exponential(streams: Streams, index: int) -> float:
    """The next number of `streams[index]`, exponential with mean 1."""
    return -log(1 - uniform(streams, index))


@inline
def normal(streams: Streams, index: int) -> float:
    """The next number of `streams[index]`, standard normal, by the Box-Muller transform."""
    radius = math.sqrt(2 * exponential(streams, index))
    return radius * math.cos(2 * math.pi * uniform(streams, index))
