"""A trained network as plain arrays, and the kernels that run it.

Kernels rather than torch, so that `play` stays compiled, scales over threads, and gives a run the
same bits whatever batch it is in.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from gymnasium.spaces import Box

from netgames.agents.responses import copy
from netgames.core.arrays import Bools, Floats, Floats32, Ints, Streams
from netgames.core.fastmath import exp
from netgames.core.kernel import inline, kernel
from netgames.core.learner import Interval, Normal, Rule
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.core.streams import normal, uniform_at
from netgames.errors import InputError

Activation = Literal["tanh", "relu"]
Head = Literal["softmax", "greedy", "gaussian", "squashed"]
"""What the outputs are: logits; action values; or means and then log deviations, of a Gaussian that
is clipped to the action space or squashed into it by tanh."""


class Layer(NamedTuple):
    weight: Floats32
    """(outputs, inputs)"""
    bias: Floats32


@dataclass(frozen=True, eq=False)
class Network:
    layers: tuple[Layer, ...]
    activation: Activation
    head: Head
    lstm: Layer | None = None
    """Before the layers: from the observation and its own last output to torch's four gates."""

    def check(self, features: int, action_space: object, actions: int) -> None:
        """Refuse a network that does not fit these sizes, before a kernel can overrun it."""
        is_continuous = isinstance(action_space, Box)
        heads = get_args(Head)[2:] if is_continuous else get_args(Head)[:2]
        layers = [*self.layers] if self.lstm is None else [self.lstm, *self.layers]
        fits = self.head in heads and self.activation in get_args(Activation) and self.layers != ()
        for layer in layers:
            width = layer.bias.size
            if layer is self.lstm:
                width //= 4
                shape = (4 * width, features + width)
            else:
                shape = (width, features)
            fits &= (layer.weight.shape, layer.bias.shape) == (shape, shape[:1])
            features = width
        if not fits or features != actions * (1 + is_continuous):
            raise InputError("The network's layers do not fit each other or its spaces.")
        if not all(np.isfinite(array).all() for layer in layers for array in layer):
            raise InputError("The network has weights that are not finite: training diverged.")

    def bind(self, seat: Seat) -> Rule:
        features = seat.observation_space.shape[0]
        cells = 0 if self.lstm is None else len(self.lstm.bias) // 4
        values = seat.scratch(features + cells, dtype=np.float32)
        decide: list[Step] = [_transpose(seat.observation, values)]
        remember: list[Step] = []
        if self.lstm is not None:
            hidden, cell = (seat.state(cells, dtype=np.float32, episodic=True) for _ in range(2))
            gates, output, next_cell = (
                seat.scratch(size, dtype=np.float32) for size in (4 * cells, cells, cells)
            )
            decide += [
                copy(hidden, values[features:]),
                _dense(*self.lstm, values, gates),
                _open_gates(gates.reshape(4, -1), *(x.ravel() for x in (cell, next_cell, output))),
            ]
            remember, values = [copy(output, hidden), copy(next_cell, cell)], output
        for layer in self.layers:
            inputs, values = values, seat.scratch(len(layer.bias), dtype=np.float32)
            decide.append(_dense(*layer, inputs, values))
            if layer is not self.layers[-1]:
                decide.append((_tanh_all if self.activation == "tanh" else _relu)(values.ravel()))
        strategy, steps = self._bind_head(seat, values)
        return Rule(strategy, [*decide, *steps], remember=remember)

    def _bind_head(
        self, seat: Seat, outputs: Floats32
    ) -> tuple[Floats | Normal | Interval, list[Step]]:
        if not isinstance(space := seat.action_space, Box):
            strategy, is_greedy = seat.scratch(seat.actions), self.head == "greedy"
            mask = seat.action_mask
            return strategy, [_softmax(outputs, mask, is_greedy, seat.scratch(2), strategy)]
        mean, deviation = seat.scratch(*space.shape), seat.scratch(*space.shape)
        steps: list[Step] = [_gaussian(outputs, mean, deviation)]
        if self.head == "gaussian":
            return Normal(mean, deviation), steps
        # The engine has no such distribution, so the point is drawn here.
        seats = np.repeat(seat.seats, seat.lanes // len(seat.seats))
        streams, point = seat.scratch(dtype=np.uint64), seat.scratch(*space.shape)
        steps.append(_private_streams(seat.public_draw, seats, streams))
        low, high = space.low.astype(np.float32), space.high.astype(np.float32)
        steps.append(_draw_squashed(mean, deviation, low, high, streams, point))
        return Interval(point, point), steps


@inline
def _tanh(x: float) -> float:
    return 1 - 2 / (exp(min(2.0 * x, 50.0)) + 1)


@inline
def _sigmoid(x: float) -> float:
    return 1 / (1 + exp(min(-1.0 * x, 50.0)))


@kernel
def _transpose(observations: Floats32, values: Floats32) -> None:
    for feature in range(observations.shape[1]):
        for lane in range(len(observations)):
            values[feature, lane] = observations[lane, feature]


@kernel
def _dense(weight: Floats32, bias: Floats32, inputs: Floats32, outputs: Floats32) -> None:
    size, lanes = inputs.shape
    for row in range(len(outputs)):
        w, total = weight[row], outputs[row]
        total[:] = bias[row]
        for i in range(0, size - 3, 4):  # four at a time, to load and store the total less often
            a, b, c, d = w[i], w[i + 1], w[i + 2], w[i + 3]
            x, y, z, t = inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]
            for lane in range(lanes):
                total[lane] += (a * x[lane] + b * y[lane]) + (c * z[lane] + d * t[lane])
        for i in range(size - size % 4, size):
            a, x = w[i], inputs[i]
            for lane in range(lanes):
                total[lane] += a * x[lane]


@kernel
def _tanh_all(values: Floats32) -> None:
    for index in range(len(values)):
        values[index] = _tanh(values[index])


@kernel
def _relu(values: Floats32) -> None:
    for index in range(len(values)):
        values[index] = max(values[index], np.float32(0))


@kernel
def _open_gates(gates: Floats32, cell: Floats32, next_cell: Floats32, output: Floats32) -> None:
    for i in range(len(cell)):
        kept = _sigmoid(gates[1, i]) * cell[i] + _sigmoid(gates[0, i]) * _tanh(gates[2, i])
        next_cell[i], output[i] = kept, _sigmoid(gates[3, i]) * _tanh(kept)


@kernel
def _softmax(logits: Floats32, mask: Bools, is_greedy: bool, work: Floats, odds: Floats) -> None:
    best, total = work[0], work[1]
    best[:], total[:] = -np.inf, 0.0
    for action in range(len(logits)):
        for lane in range(len(best)):
            best[lane] = max(best[lane], logits[action, lane] if mask[action, lane] else -np.inf)
    for action in range(len(logits)):
        for lane in range(len(best)):
            gap = min(logits[action, lane] - best[lane], 0.0)
            weight = (1.0 if gap == 0 else 0.0) if is_greedy else exp(gap)
            odds[action, lane] = weight if mask[action, lane] else 0.0
            total[lane] += odds[action, lane]
    for action in range(len(logits)):
        for lane in range(len(best)):
            odds[action, lane] /= total[lane]


@kernel
def _gaussian(outputs: Floats32, mean: Floats, deviation: Floats) -> None:
    for axis in range(len(mean)):
        for lane in range(mean.shape[1]):
            mean[axis, lane] = outputs[axis, lane]
            # The bounds of stable-baselines3's SAC.
            deviation[axis, lane] = exp(min(max(outputs[len(mean) + axis, lane], -20.0), 2.0))


@kernel
def _private_streams(public_draw: Floats, seats: Ints, streams: Streams) -> None:
    """Hash the round's public number with the seat, so that seats draw independently."""
    for lane in range(len(streams)):
        shared = np.uint64(public_draw[lane] * 2.0**53)
        streams[lane] = np.uint64(uniform_at(shared, seats[lane]) * 2.0**53)


@kernel
def _draw_squashed(
    mean: Floats, deviation: Floats, low: Floats32, high: Floats32, streams: Streams, point: Floats
) -> None:
    for axis in range(len(mean)):
        for lane in range(len(streams)):
            unit = _tanh(mean[axis, lane] + deviation[axis, lane] * normal(streams, lane))
            point[axis, lane] = low[axis] + (unit + 1) / 2 * (high[axis] - low[axis])
