"""A world: the state of many independent runs of an environment, and the steps that advance it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from netgames.core.arrays import Array, Floats, Floats32, Ints, Streams
from netgames.core.information import Information
from netgames.core.kernel import kernel
from netgames.core.memory import Memory
from netgames.core.program import Program, Step
from netgames.core.rules import Rules
from netgames.core.streams import open_streams, uniform_at
from netgames.errors import InputError

NO_ACTION = -1
"""In place of the last action, before an episode's first round."""


class Feed(NamedTuple):
    """An array, with the steps that bring it up to date. They must not change the world's state."""

    values: Array
    after_round: Sequence[Step] = ()
    after_reset: Sequence[Step] = ()


def signal[M: Callable[..., Feed]](needs: Information) -> Callable[[M], M]:
    """Mark a `World` method, from a range of seats to a `Feed`, as open to learners with `needs`.

    Its values have a lane for each seat and run, seat by seat, as their last axis.
    """

    def mark(method: M) -> M:
        method.needs = needs  # type: ignore[attr-defined]
        return method

    return mark


class World(ABC):
    """The run is the last axis of state arrays, so that loops over runs vectorise.

    A subclass allocates its state from `memory` and extends `start` and `step`. After `step` the
    state is still that of the round just played, so that feeds can describe it: whatever changes
    between rounds, such as fading, changes at the beginning of the next.
    """

    def __init__(self, rules: Rules, runs: int) -> None:
        seats = len(rules.agents)
        spaces = [role.action_space for role in rules.roles]
        dimensions = max(space.shape[0] if isinstance(space, Box) else 0 for space in spaces)
        self.rules, self.runs = rules, runs
        self.memory = Memory(f"The state of {rules.name()}")
        self.origin = self.memory.state(2, dtype=np.uint64)
        self.round: Ints = self.memory.state(1, dtype=np.int64)
        """Rounds completed. It is advanced after `step`."""
        self.actions: Ints = self.memory.state(seats, runs, initial=NO_ACTION, dtype=np.int64)
        self.controls: Floats32 = self.memory.state(seats, runs, dimensions, dtype=np.float32)
        """The actions of seats whose actions are continuous."""
        self.rewards: Floats = self.memory.state(seats, runs)
        self.reports: Floats = self.memory.state(len(rules.reports), runs)
        self.start: list[Step] = []
        """Draws each run's initial state, after the arrays have been reset."""
        self.step: list[Step] = []
        """Plays `actions` and `controls`, and sets `rewards` and `reports`."""
        self._purposes = 0
        self._feeds: dict[tuple[str, range], Feed] = {}
        self.boards: dict[str, Floats] = {}
        self._public_streams, self._revision_streams = self.streams(), self.streams()

    def streams(self) -> Streams:
        """A new random stream for each run, independent of the seats' and of earlier ones."""
        self._purposes += 1
        streams = self.memory.state(1, self.runs, dtype=np.uint64)
        self.start.append(open_streams(self.origin, -self._purposes, streams))
        return streams.reshape(self.runs)

    def reset(self, key: np.uint64, first_run: int) -> None:
        """Begin runs `first_run` onwards of the seed whose key is given."""
        self.memory.reset()
        self.origin[0], self.origin[1] = key, first_run
        self._starter()

    @cached_property
    def _starter(self) -> Program:
        return Program(self.start)

    @cached_property
    def advance(self) -> Program:
        """Play one round."""
        return Program([*self.step, _count_round(self.round)])

    def feed(self, name: str, seats: range) -> Feed:
        """A signal's feed, built once however many ask for it."""
        if (name, seats) not in self._feeds:
            self._feeds[name, seats] = getattr(self, name)(seats)
        return self._feeds[name, seats]

    def needs(self, name: str) -> Information | None:
        """What a learner must need in order to get a signal; `None` if there is no such signal."""
        for cls in type(self).__mro__:
            if (needs := getattr(getattr(cls, name, None), "needs", None)) is not None:
                return Information(needs)
        return None

    def board(self, name: str, size: int) -> Floats:
        """(size, seats, runs): where learners post what others may read through a signal.

        The column of a seat that posts nothing is NaN.
        """
        if name not in self.boards:
            self.boards[name] = self.memory.scratch(size, *self.actions.shape)
            self.boards[name][:] = np.nan
        return self.boards[name]

    def post(self, name: str, size: int, seats: range, values: Floats) -> Step:
        """The step that puts (rows, lanes) `values` on a board, for `seats`."""
        board = merge_lanes(self.board(name, size))
        if len(values) > len(board) or values.shape[1:] != (len(seats) * self.runs,):
            raise InputError(f"A {name} must have at most {len(board)} rows, and a column a lane.")
        return _post(values, seats.start * self.runs, board)

    @abstractmethod
    def state(self) -> Floats32:
        """The global state of each run, as a new (runs, features) array."""

    @signal(Information.OBSERVATIONS)
    @abstractmethod
    def observation(self, seats: range) -> Feed:
        """As (lanes, features), the layout of neural networks, in float32."""

    @signal(Information.OWN_PAYOFF)
    def reward(self, seats: range) -> Feed:
        return Feed(lanes_of(self.rewards, seats))

    @signal(Information.OTHERS_PAYOFFS)
    def others_rewards(self, seats: range) -> Feed:
        return self._of_others(self.rewards, seats)

    @signal(Information.OTHERS_ACTIONS)
    def others_actions(self, seats: range) -> Feed:
        return self._of_others(self.actions, seats)

    @signal(Information.OTHERS_STRATEGIES)
    def others_strategies(self, seats: range) -> Feed:
        board = self.board("strategy", max(self.rules.action_counts))
        others = self.memory.scratch(len(board), len(self.actions) - 1, len(seats), self.runs)
        steps = [copy_others(x, seats.start, y) for x, y in zip(board, others, strict=True)]
        return Feed(merge_lanes(others), steps)

    @signal(Information.NOTHING)
    def action_mask(self, seats: range) -> Feed:
        """(actions, lanes) booleans. A world with masked roles overrides this."""
        count = self.rules.action_counts[seats.start]
        return Feed(np.ones((count, len(seats) * self.runs), dtype=np.bool_))

    @signal(Information.NOTHING)
    def public_draw(self, seats: range) -> Feed:
        """A number uniform on [0, 1) for the coming round, the same for every seat of a run."""
        return self._shared_draw(self._public_streams, seats)

    @signal(Information.NOTHING)
    def revision_draw(self, seats: range) -> Feed:
        """Another such number, which picks the seat that revises."""
        return self._shared_draw(self._revision_streams, seats)

    def _shared_draw(self, streams: Streams, seats: range) -> Feed:
        draws = self.memory.scratch(len(seats), self.runs)
        steps = [_draw_in_public(streams, self.round, draws)]
        return Feed(draws.reshape(-1), steps, steps)

    def _of_others(self, by_seat: Array, seats: range) -> Feed:
        others = self.memory.scratch(len(by_seat) - 1, len(seats), self.runs, dtype=by_seat.dtype)
        return Feed(merge_lanes(others), [copy_others(by_seat, seats.start, others)])


def lanes_of(by_seat: Array, seats: range) -> Array:
    """Some seats of a (seats, runs, ...) array, as a (lanes, ...) view."""
    return by_seat[seats.start : seats.stop].reshape(
        len(seats) * by_seat.shape[1], *by_seat.shape[2:]
    )


def merge_lanes(array: Array) -> Array:
    """A (..., seats, runs) array as a (..., lanes) view."""
    return array.reshape(*array.shape[:-2], array.shape[-2] * array.shape[-1])


@kernel
def copy_others(by_seat: Array, first_seat: int, others: Any) -> None:
    """Give `others[:, i]` the rows of `by_seat` without that of seat `first_seat + i`."""
    for other in range(others.shape[0]):
        for index in range(others.shape[1]):
            source = other + (other >= first_seat + index)
            for run in range(others.shape[2]):
                others[other, index, run] = by_seat[source, run]


@kernel
def _post(values: Floats, first_lane: int, board: Floats) -> None:
    for row in range(values.shape[0]):
        posted = board[row, first_lane:]
        for lane in range(values.shape[1]):
            posted[lane] = values[row, lane]


@kernel
def _count_round(rounds: Ints) -> None:
    rounds[0] += 1


@kernel
def _draw_in_public(streams: Streams, rounds: Ints, draws: Floats) -> None:
    position = rounds[0]
    for index in range(len(draws)):
        for run in range(len(streams)):
            draws[index, run] = uniform_at(streams[run], position)
