"""Rayleigh fading. Gains have a row for each receiver, transmitter and band, and a column a run."""

import math

from netgames.core.arrays import Floats, Ints, Streams
from netgames.core.kernel import kernel
from netgames.core.streams import exponential, normal


@kernel
def draw_blocks(means: Floats, length: int, rounds: Ints, streams: Streams, gains: Floats) -> None:
    """Draw independent gains in every round whose number is a positive multiple of `length`, or
    at once if that is 0."""
    if length and (rounds[0] == 0 or rounds[0] % length):
        return
    for path in range(len(means)):
        mean = means[path]
        for run in range(len(streams)):
            gains[path, run] = mean * exponential(streams, run)


@kernel
def drift(
    means: Floats, correlation: float, streams: Streams, amplitudes: Floats, gains: Floats
) -> None:
    """The Gauss-Markov step h ← ρh + √(1 - ρ²) w, with w and so h standard complex normal."""
    fresh = math.sqrt((1 - correlation**2) / 2)
    for path in range(len(means)):
        for run in range(len(streams)):
            real = correlation * amplitudes[0, path, run] + fresh * normal(streams, run)
            imaginary = correlation * amplitudes[1, path, run] + fresh * normal(streams, run)
            amplitudes[0, path, run], amplitudes[1, path, run] = real, imaginary
            gains[path, run] = means[path] * (real * real + imaginary * imaginary)
