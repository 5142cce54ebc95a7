"""Worlds whose stage game is one payoff table, the same in every run."""

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import kernel
from netgames.core.program import Step
from netgames.core.rules import Rules
from netgames.core.stage import StageWorld
from netgames.games import Game

_FEW_ACTIONS = 4


class TabularWorld(StageWorld):
    """Its step begins by finding each run's `cell` of the flattened table."""

    def __init__(self, rules: Rules, runs: int, game: Game) -> None:
        super().__init__(rules, runs)
        self.table = game.payoffs.reshape(game.players, -1)
        self.cell = self.memory.state(runs, dtype=np.int64)
        self._strides = np.cumprod([1, *game.action_counts[:0:-1]])[::-1].copy()
        self.step.append(_locate(self.actions, self._strides, self.cell))

    def deviate(self, seats: range, actions: Ints, payoffs: Floats) -> list[Step]:
        counts = self.rules.action_counts
        if len(counts) == 2 and max(counts) <= _FEW_ACTIONS:
            square = np.zeros((2, _FEW_ACTIONS, _FEW_ACTIONS))
            for seat, table in enumerate(self.table.reshape(2, *counts)):
                square[seat, : counts[seat], : counts[1 - seat]] = np.moveaxis(table, seat, 0)
            return [_select(square, actions, seats.start, payoffs)]
        steps: list[Step] = []
        cell = self.cell
        if actions is not self.actions:
            cell = self.memory.scratch(self.runs, dtype=np.int64)
            steps.append(_locate(actions, self._strides, cell))
        return [*steps, _deviate(self.table, self._strides, actions, cell, seats.start, payoffs)]


@kernel
def look_up(table: Floats, cell: Ints, values: Floats) -> None:
    for row in range(values.shape[0]):
        for run in range(values.shape[1]):
            values[row, run] = table[row, np.uint64(cell[run])]  # unsigned skips the wrap-around


@kernel
def _locate(actions: Ints, strides: Ints, cell: Ints) -> None:
    for run in range(len(cell)):
        cell[run] = actions[-1, run]
    for seat in range(len(strides) - 1):
        stride = strides[seat]
        for run in range(len(cell)):
            cell[run] += actions[seat, run] * stride


@kernel
def _select(square: Floats, actions: Ints, first_seat: int, payoffs: Floats) -> None:
    """Against so few actions, choosing among a row's entries vectorises where indexing does not."""
    for index in range(payoffs.shape[1]):
        seat = first_seat + index
        for action in range(len(payoffs)):
            row = square[seat, action]
            first, second, third, fourth = row[0], row[1], row[2], row[3]
            for run in range(payoffs.shape[2]):
                other = actions[1 - seat, run]
                low, high = first if other == 0 else second, third if other == 2 else fourth
                payoffs[action, index, run] = low if other < 2 else high


@kernel
def _deviate(
    table: Floats, strides: Ints, actions: Ints, cell: Ints, first_seat: int, payoffs: Floats
) -> None:
    for index in range(payoffs.shape[1]):
        own, played, stride = (
            table[first_seat + index],
            actions[first_seat + index],
            strides[first_seat + index],
        )
        for action in range(payoffs.shape[0]):
            for run in range(len(cell)):
                payoffs[action, index, run] = own[
                    np.uint64(cell[run] + (action - played[run]) * stride)
                ]
