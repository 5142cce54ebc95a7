"""Standardise what networks see, with statistics that are fixed before training starts.

Running statistics would move the inputs under a replay buffer, and be one more thing to save.
Fixed ones fold into the first layer, so a trained policy takes plain observations.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from netgames.baselines.network import Layer, Network
from netgames.core.arrays import Floats, Floats32

_LEAST_DEVIATION = 0.1
"""Features lie in [-1, 1]. One that random play hardly moves may still vary under a good policy."""


def moments_of(views: Floats32) -> Floats:
    """(2, features): each feature's mean, and the mean of its square."""
    return np.array([x.mean(axis=0, dtype=float) for x in (views, views**2)])


class Scaling(NamedTuple):
    mean: Floats32
    factor: Floats32

    @classmethod
    def of(cls, moments: Floats) -> Self:
        """From the mean of `moments_of` over batches of one size."""
        mean, deviation = moments[0], np.sqrt(np.maximum(moments[1] - moments[0] ** 2, 0))
        factor = 1 / np.maximum(deviation, _LEAST_DEVIATION)
        return cls(mean.astype(np.float32), factor.astype(np.float32))

    def apply(self, views: Floats32) -> Floats32:
        """In place."""
        views -= self.mean
        views *= self.factor
        return views

    def folded_into(self, network: Network, features: int) -> Network:
        """The network that does to plain observations what `network` does to scaled ones."""
        first = network.lstm or network.layers[0]
        weight = first.weight.copy()
        weight[:, :features] *= self.factor[:features]
        folded = Layer(weight, first.bias - weight[:, :features] @ self.mean[:features])
        if network.lstm is not None:
            return replace(network, lstm=folded)
        return replace(network, layers=(folded, *network.layers[1:]))
