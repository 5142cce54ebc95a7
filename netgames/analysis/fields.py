"""The vector fields of the continuous dynamics, and their linearisations.

A point is every player's strategy, one after another, and with foresight then the running
averages that trail them.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg import block_diag, helmert

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import allocating, inline, kernel
from netgames.games import Game

RULES = ("replicator", "smooth_fictitious_play", "gradient_ascent")
REPLICATOR, SMOOTH, GRADIENT = range(len(RULES))


class Field:
    """`scale` is the temperature of smooth fictitious play, or the gradient's look-ahead time."""

    def __init__(
        self, game: Game, rule: int, scale: float, foresight: float, tracking: float
    ) -> None:
        counts = game.action_counts
        self.firsts = np.cumsum([0, *counts])
        self.basis: Floats = block_diag(*[helmert(n).T for n in counts] * (2 if foresight else 1))
        """Orthonormal columns that span the directions in which a point can move."""
        size, free = self.basis.shape
        self.basis = np.ascontiguousarray(self.basis)
        sharpness = float(np.ptp(game.payoffs)) / scale if rule == SMOOTH else 1.0
        nudge = 1e-5 / max(sharpness / 10, 1) / (1 + foresight * tracking / 10)
        self._state, self._change = np.zeros((2, size + free + free**2))
        self._jacobian = np.zeros((free, free))
        model = (
            game.payoffs.reshape(game.players, -1),
            np.ascontiguousarray(np.argwhere(np.ones(counts)) + self.firsts[:-1]),
            self.firsts,
            np.array([rule, scale, foresight * tracking, tracking, nudge]),
            np.zeros((5, size)),
        )
        arrays = self._state, self.basis, self._jacobian, self._change
        self._steps = [_evaluate(*model, mode, *arrays) for mode in range(4)]
        self._size = size

    def velocity(self, point: Floats) -> Floats:
        return self._run(_VELOCITY, point).copy()

    def jacobian(self, point: Floats) -> Floats:
        """In the coordinates of `basis`."""
        self._run(_JACOBIAN, point)
        return self._jacobian.copy()

    def flow(self, state: Floats, _time: float) -> Floats:
        """For an integrator. The replicator's state holds the logarithms of the strategies.

        A longer state goes on with the logarithms of how far an orthonormal frame has been
        stretched, and the frame.
        """
        return self._run(_FLOW if len(state) == self._size else _STRETCH, state)

    def _run(self, mode: int, state: Floats) -> Floats:
        self._state[: len(state)] = state
        self._steps[mode]()
        return self._change[: len(state)]


_VELOCITY, _JACOBIAN, _FLOW, _STRETCH = range(4)


@inline
def _softmax(values: Floats, first: int, last: int, scale: float, shares: Floats) -> None:
    top, total = -math.inf, 0.0
    for action in range(first, last):
        top = max(top, values[action])
    for action in range(first, last):
        shares[action] = math.exp((values[action] - top) / scale)
        total += shares[action]
    for action in range(first, last):
        shares[action] /= total


@inline
def _project(values: Floats, first: int, last: int, shares: Floats) -> None:
    """The nearest probability vector: raise a cut until what lies above it sums to 1."""
    cut = -math.inf
    for _ in range(first, last):
        total, count = 0.0, 0
        for action in range(first, last):
            if values[action] > cut:
                total, count = total + values[action], count + 1
        cut = max(cut, (total - 1) / count)
    for action in range(first, last):
        shares[action] = max(values[action] - cut, 0.0)


@inline
def _velocity(model: Any, point: Floats, per_capita: bool, change: Floats) -> None:
    payoffs, spelled, firsts, settings, work = model
    rule, scale, lead, tracking = settings[0], settings[1], settings[2], settings[3]
    beliefs, values, actions = work[0], work[1], firsts[-1]
    for action in range(actions):
        beliefs[action], values[action] = point[action], 0.0
        if lead:
            gap = point[action] - point[actions + action]
            beliefs[action] += lead * gap
            change[actions + action] = tracking * gap
    for joint in range(len(spelled)):
        for me in range(len(payoffs)):
            term = payoffs[me, joint]
            for other in range(len(payoffs)):
                term *= beliefs[spelled[joint, other]] if other != me else 1.0
            values[spelled[joint, me]] += term
    for me in range(len(payoffs)):
        first, last, mean = firsts[me], firsts[me + 1], 0.0
        for action in range(first, last):
            mean += point[action] * values[action]
        for action in range(first, last):
            values[action] -= mean
        if rule == REPLICATOR:
            for action in range(first, last):
                change[action] = values[action] * (1.0 if per_capita else point[action])
        elif rule == SMOOTH:
            _softmax(values, first, last, scale, change)
            for action in range(first, last):
                change[action] -= point[action]
        else:
            for action in range(first, last):
                values[action] = point[action] + scale * values[action]
            _project(values, first, last, change)
            for action in range(first, last):
                change[action] = (change[action] - point[action]) / scale


@allocating
def _turn_frame(jacobian: Floats, frame: Floats, stretch: Floats, turn: Floats) -> None:
    """The QR method in continuous time: Q' = Q S, with S skew, and stretches diag(Qᵀ J Q)."""
    free = len(jacobian)
    image, spin = np.zeros((free, free)), np.zeros((free, free))
    for i in range(free):
        for j in range(free):
            for k in range(free):
                image[i, j] += jacobian[i, k] * frame[k * free + j]
    for i in range(free):
        for j in range(i + 1):
            along, overlap = 0.0, 0.0
            for k in range(free):
                along += frame[k * free + i] * image[k, j]
                overlap += frame[k * free + i] * frame[k * free + j]
            # The overlaps pull the frame back to orthonormal, against the integrator's errors.
            spin[i, j], spin[j, i] = along - overlap / 2, -along - overlap / 2
            if i == j:
                stretch[i], spin[i, i] = along, (1 - overlap) / 2
    for i in range(free):
        for j in range(free):
            turn[i * free + j] = 0.0
            for k in range(free):
                turn[i * free + j] += frame[i * free + k] * spin[k, j]


@kernel
def _evaluate(
    payoffs: Floats,
    spelled: Ints,
    firsts: Ints,
    settings: Floats,
    work: Floats,
    mode: int,
    state: Floats,
    basis: Floats,
    jacobian: Floats,
    change: Floats,
) -> None:
    model, nudge = (payoffs, spelled, firsts, settings, work), settings[4]
    point, nudged, there = work[2], work[3], work[4]
    size, free = basis.shape
    is_logarithmic = mode >= _FLOW and settings[0] == REPLICATOR
    for index in range(size):
        point[index] = state[index]
    for me in range(len(payoffs) if is_logarithmic else 0):
        _softmax(state, firsts[me], firsts[me + 1], 1.0, point)
    _velocity(model, point, is_logarithmic, change)
    if mode in (_VELOCITY, _FLOW):
        return
    jacobian[:] = 0
    for column in range(free):
        for step in (nudge, -nudge):
            for index in range(size):
                nudged[index] = point[index] + step * basis[index, column]
            _velocity(model, nudged, False, there)
            for row in range(free):
                for index in range(size):
                    jacobian[row, column] += basis[index, row] * there[index] * (0.5 / step)
    if mode == _STRETCH:
        _turn_frame(jacobian, state[size + free :], change[size:], change[size + free :])
