"""The parameters and the simulation of a repeated matrix game."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import BeforeValidator, Field

from netgames.core.arrays import Floats, Floats32, Ints
from netgames.core.information import STAGE_GAME, Information
from netgames.core.kernel import kernel
from netgames.core.rules import Role, Rules, stretches
from netgames.core.spec import NonNegative
from netgames.core.world import NO_ACTION, Feed, lanes_of
from netgames.envs.matrix_game import rendering
from netgames.envs.noise import add_noise
from netgames.envs.tabular import TabularWorld, look_up
from netgames.games import Game, load_game

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class MatrixGame(Rules):
    """A normal-form game, repeated, with any number of players."""

    game: Annotated[Game, BeforeValidator(load_game)] = load_game("prisoners_dilemma")
    """A catalogue name, a path, a payoff array or a `Game`."""

    memory: Annotated[int, Field(ge=0, le=10_000)] = 1
    """How many of the last joint actions are observed."""

    noise: NonNegative = 0.0
    """The standard deviation of Gaussian noise on each reward."""

    @cached_property
    def roles(self) -> list[Role]:
        kinds = (
            (table.shape[seat], (float(table.min()), float(table.max())), _resolution(table, seat))
            for seat, table in enumerate(self.game.payoffs)
        )
        return [
            Role("player", seats, Discrete(count), self.state_space, rewards, resolution=least)
            for (count, rewards, least), seats in stretches(kinds)
        ]

    @property
    def state_space(self) -> Box:
        return Box(0, 1, (max(self.memory * sum(self.game.action_counts), 1),), np.float32)

    @property
    def offers(self) -> Information:
        return STAGE_GAME

    def world(self, runs: int) -> MatrixWorld:
        return MatrixWorld(self, runs)

    def seat_label(self, seat: int) -> str:
        return self.game.player_names[seat]

    def action_label(self, seat: int, action: int) -> str:
        return self.game.action_names[seat][action]

    def text(self, world: MatrixWorld) -> str:
        return rendering.text(self.game, world)

    def draw(self, world: MatrixWorld, figure: "Figure") -> None:
        rendering.draw(self.game, world, figure)


def _resolution(table: Floats, seat: int) -> float:
    """So that one huge penalty does not make the ordinary payoffs look tied."""
    ranked = np.sort(np.moveaxis(table, seat, 0), axis=0)
    gaps = np.diff(ranked, axis=0)
    return float(gaps.min(where=gaps > 1e-14 * np.abs(ranked[1:]), initial=np.inf))


class MatrixWorld(TabularWorld):
    def __init__(self, rules: MatrixGame, runs: int) -> None:
        super().__init__(rules, runs, rules.game)
        self._counts = np.array(rules.game.action_counts)
        self._features = rules.state_space.shape[0]
        self.step.append(look_up(self.table, self.cell, self.rewards))
        if rules.noise:
            self.step.append(add_noise(rules.noise, self.streams(), self.rewards))
        # Round t is kept in row t % memory. One round needs no copy.
        self._history = self.actions[np.newaxis][: rules.memory]
        if rules.memory > 1:
            shape = (rules.memory, *self.actions.shape)
            self._history = self.memory.state(*shape, initial=NO_ACTION, dtype=np.int64)
            self.step.append(_keep(self.actions, self.round, self._history))

    def observation(self, seats: range) -> Feed:
        """One-hot actions: the latest round first, and in each round the own action first."""
        seen = self.memory.scratch(len(seats), self.runs, self._features, dtype=np.float32)
        steps = [_observe(self._history, self.round, self._counts, seats.start, seen)]
        return Feed(lanes_of(seen, range(len(seats))), steps, steps)

    def state(self) -> Floats32:
        feed = self.feed("observation", range(1))
        feed.after_reset[0]()
        return feed.values.copy()


@kernel
def _keep(actions: Ints, rounds: Ints, history: Ints) -> None:
    row = rounds[0] % len(history)
    for seat in range(actions.shape[0]):
        for run in range(actions.shape[1]):
            history[row, seat, run] = actions[seat, run]


@kernel
def _observe(history: Ints, rounds: Ints, counts: Ints, first_seat: int, seen: Floats32) -> None:
    memory, players, runs = history.shape
    seen[:] = memory == 0  # with nothing to see, a constant 1
    for index in range(len(seen)):
        start = 0
        for age in range(min(memory, rounds[0])):
            row = (rounds[0] - 1 - age) % memory
            for offset in range(players):
                seat = (first_seat + index + offset) % players
                for run in range(runs):
                    seen[index, run, start + history[row, seat, run]] = 1
                start += counts[seat]
