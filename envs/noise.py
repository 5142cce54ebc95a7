"""Noise on rewards."""

from netgames.core.arrays import Floats, Streams
from netgames.core.kernel import kernel
from netgames.core.streams import normal


@kernel
def add_noise(deviation: float, streams: Streams, rewards: Floats) -> None:
    for seat in range(rewards.shape[0]):
        for run in range(rewards.shape[1]):
            rewards[seat, run] += deviation * normal(streams, run)
