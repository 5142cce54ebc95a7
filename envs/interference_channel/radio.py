"""Interference and spectral efficiency. Every power is in units of one band's noise.

Links on one band each cost time in proportion to links², and links on all bands to links² × bands.
"""

import numpy as np

from netgames.core.arrays import Floats, Floats32, Ints
from netgames.core.fastmath import LN2, log1p
from netgames.core.kernel import inline, kernel


@inline
def _sinr(received: float, interference: float) -> float:
    return received / (1 + interference)


@inline
def _efficiency(sinr: float, bands: int) -> float:
    """One band's Shannon rate over the bandwidth of all the bands."""
    return log1p(sinr) * (1 / (LN2 * bands))


@kernel
def hear_bands(
    gains: Floats, band_of: Ints, power_of: Floats, actions: Ints, first_link: int, heard: Floats
) -> None:
    heard[:] = 0
    for index in range(len(heard)):
        receiver = first_link + index
        for sender in range(len(actions)):
            for run in range(actions.shape[1] if sender != receiver else 0):
                action = np.uint64(actions[sender, run])
                band = band_of[action]
                heard[index, band, run] += gains[receiver, sender, band, run] * power_of[action]


@kernel
def pay_bands(
    gains: Floats, band_of: Ints, power_of: Floats, actions: Ints, heard: Floats, rewards: Floats
) -> None:
    links, bands, runs = heard.shape
    for link in range(links):
        # Two loops, since indexing by band would keep the logarithm from vectorising.
        for run in range(runs):
            action = np.uint64(actions[link, run])
            band = band_of[action]
            received = gains[link, link, band, run] * power_of[action]
            rewards[link, run] = _sinr(received, heard[link, band, run])
        for run in range(runs):
            rewards[link, run] = _efficiency(rewards[link, run], bands)


@kernel
def deviate(
    gains: Floats, band_of: Ints, power_of: Floats, heard: Floats, first_link: int, payoffs: Floats
) -> None:
    count, bands, runs = heard.shape
    for index in range(count):
        direct = gains[first_link + index, first_link + index]
        for action in range(len(payoffs)):
            band, power = band_of[action], power_of[action]
            for run in range(runs):
                sinr = _sinr(direct[band, run] * power, heard[index, band, run])
                payoffs[action, index, run] = _efficiency(sinr, bands)


@kernel
def spread(band_of: Ints, power_of: Floats, actions: Ints, powers: Floats) -> None:
    powers[:] = 0
    for link in range(actions.shape[0]):
        for run in range(actions.shape[1]):
            action = actions[link, run]
            if action >= 0:
                powers[link, band_of[action], run] = power_of[action]


@kernel
def keep_to_budget(controls: Floats32, powers: Floats) -> None:
    links, bands, runs = powers.shape
    for link in range(links):
        for run in range(runs):
            total = 0.0
            for band in range(bands):
                total += controls[link, run, band]
            for band in range(bands):
                powers[link, band, run] = controls[link, run, band] / max(total, 1.0)


@kernel
def hear_all(gains: Floats, powers: Floats, heard: Floats) -> None:
    """The last axis runs over bands and runs together."""
    heard[:] = 0
    for receiver in range(len(heard)):
        for sender in range(len(heard)):
            for slot in range(heard.shape[1] if sender != receiver else 0):
                heard[receiver, slot] += gains[receiver, sender, slot] * powers[sender, slot]


@kernel
def pay_all(gains: Floats, powers: Floats, heard: Floats, rewards: Floats) -> None:
    links, bands, runs = heard.shape
    rewards[:] = 0
    for link in range(links):
        for band in range(bands):
            for run in range(runs):
                received = gains[link, link, band, run] * powers[link, band, run]
                rewards[link, run] += _efficiency(_sinr(received, heard[link, band, run]), bands)
