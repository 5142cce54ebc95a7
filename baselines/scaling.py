"""Standardise what networks see, with statistics that are fixed before training starts.

Running statistics would move the inputs under a replay buffer, and be one more thing to save.
Fixed ones fold into the first layer, so a trained policy takes plain observations.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from netgames.baselines.network import Layer, Network
from netgames.core.arrays import Floats32

_LEAST_DEVIATION = 0.1
"""Features lie in [-1, 1]. One that random play hardly moves may still vary under a good policy."""


class Scaling(NamedTuple):
    mean: Floats32
    factor: Floats32

    @classmethod
    def of(cls, samples: Floats32) -> Self:
        mean, deviation = samples.mean(axis=0, dtype=float), samples.std(axis=0, dtype=float)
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
