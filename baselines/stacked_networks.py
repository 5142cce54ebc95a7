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

_MINUS_ONE = torch.tensor(-1.0)


class ActorCritics:
    """Tanh networks, initialised as in stable-baselines3. The actor sees the first `observed`
    features of a view, and the critic all of them."""

    def __init__(
        self,
        generators: Sequence[np.random.Generator],
        observed: int,
        features: int,
        hidden: Sequence[int],
        space: Box | Discrete[np.int64],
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


class _Dense(torch.autograd.Function):
    """A layer, with or without tanh. Written out, since on a CPU torch's tanh costs more than the
    matrix product, and autograd orders the products of narrow layers badly."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, tanh: bool) -> Tensor:
        scale = 2 if tanh else 1
        outputs = torch.baddbmm(bias, weight, inputs, beta=scale, alpha=scale)
        if tanh:  # tanh(x) = 2 sigmoid(2x) - 1
            torch.add(_MINUS_ONE, outputs.sigmoid_(), alpha=2, out=outputs)
        context.save_for_backward(inputs, weight, outputs if tanh else None)
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        inputs, weight, outputs = context.saved_tensors
        if outputs is not None:  # in place: nothing else reads what the next layer passed back
            torch.ops.aten.tanh_backward(gradient, outputs, grad_input=gradient)
        is_widening = weight.shape[1] > weight.shape[2]
        for_weight = (inputs @ gradient.mT).mT if is_widening else gradient @ inputs.mT
        for_inputs = weight.mT.contiguous() @ gradient if context.needs_input_grad[0] else None
        return for_inputs, for_weight, gradient.sum(dim=2, keepdim=True), None


def _forward(layers: Layers, inputs: Tensor) -> Tensor:
    values = inputs.mT  # with samples last, narrow layers and the softmax vectorise too
    for layer in layers:
        values = _Dense.apply(values, *layer, layer is not layers[-1])
    return values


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
