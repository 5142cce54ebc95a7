"""Independent actors and critics, stacked so that one matrix product serves them all."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from netgames.core.arrays import Floats

Layers = list[tuple[Tensor, Tensor]]
"""Weights as (policies, outputs, inputs), and biases as (policies, outputs, 1)."""


class ActorCritics:
    """Tanh networks, initialised as in stable-baselines3. The actor sees the first `observed`
    features of a view, and the critic all of them."""

    def __init__(
        self,
        generators: Sequence[np.random.Generator],
        observed: int,
        features: int,
        hidden: Sequence[int],
        space: "Box | Discrete[np.int64]",
        log_deviation: float,
        device: torch.device,
    ) -> None:
        outputs = space.shape[0] if isinstance(space, Box) else int(space.n)
        initial = [
            [
                *_initial_layers(generator, [observed, *hidden, outputs], last_gain=0.01),
                *_initial_layers(generator, [features, *hidden, 1], last_gain=1.0),
                np.full((outputs if isinstance(space, Box) else 0, 1), log_deviation),
            ]
            for generator in generators
        ]
        rows = np.array([np.concatenate([x.ravel() for x in arrays]) for arrays in initial])
        self.parameters = torch.tensor(rows, dtype=torch.float32, device=device)
        """(policies, count): one tensor, so that clipping and Adam are one operation each."""
        parts = torch.split(self.parameters, [x.size for x in initial[0]], dim=1)
        self._leaves = [
            part.view(len(rows), *array.shape).detach().requires_grad_()
            for part, array in zip(parts, initial[0], strict=True)
        ]
        *arrays, self.log_deviation = self._leaves
        layers = list(zip(arrays[::2], arrays[1::2], strict=True))
        self.actor, self.critic = layers[: len(hidden) + 1], layers[len(hidden) + 1 :]
        self._observed = observed

    def outputs(self, views: Tensor) -> Tensor:
        """(policies, actions, samples): logits, or the means of continuous actions."""
        return _forward(self.actor, views[..., : self._observed])

    def values(self, views: Tensor) -> Tensor:
        """(policies, samples)"""
        return _forward(self.critic, views)[:, 0]

    def gradients(self, loss: Tensor) -> Tensor:
        """Laid out like `parameters`."""
        parts = torch.autograd.grad(loss, self._leaves, materialize_grads=True)
        return torch.cat([x.flatten(1) for x in parts], dim=1)


class _Tanh(torch.autograd.Function):
    """tanh(x) as 2·sigmoid(2x) − 1. torch's own tanh can cost more than the layer."""

    @staticmethod
    def forward(context: Any, values: Tensor) -> Tensor:
        result = values.mul_(2).sigmoid_().mul_(2).sub_(1)
        context.mark_dirty(values)
        context.save_for_backward(result)
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return torch.ops.aten.tanh_backward(gradient, *context.saved_tensors)


def _forward(layers: Layers, inputs: Tensor) -> Tensor:
    values = inputs.mT  # with samples last, narrow layers and the softmax vectorise too
    for weight, bias in layers[:-1]:
        values = _Tanh.apply(torch.baddbmm(bias, weight, values))  # type: ignore[no-untyped-call]
    weight, bias = layers[-1]
    return torch.baddbmm(bias, weight, values)


def _initial_layers(
    generator: np.random.Generator, widths: Sequence[int], last_gain: float
) -> list[Floats]:
    """Orthogonal weights and zero biases, in turn."""
    arrays = []
    for index, (inputs, outputs) in enumerate(pairwise(widths), start=2):
        left, _, right = np.linalg.svd(generator.normal(size=(outputs, inputs)), False)
        gain = last_gain if index == len(widths) else math.sqrt(2)
        arrays += [gain * left @ right, np.zeros((outputs, 1))]
    return arrays
