"""The learners' own code as a function from states and joint actions to the next states.

A state is a row of numbers. The runs of a `Match` are loaded with many rows at once, and joint
actions are forced where `play` would draw them.
"""

from collections.abc import Sequence

import numpy as np

from netgames.agents.responses import copy
from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import kernel
from netgames.core.learner import Learner
from netgames.core.program import Step
from netgames.engine.match import Match
from netgames.envs.matrix_game import MatrixGame
from netgames.errors import InputError

LANES = 64


class Machine:
    """A row holds the last joint action, whose turn it is, and each seat's state and strategy."""

    def __init__(self, rules: MatrixGame, learners: Sequence[Learner]) -> None:
        match = Match(rules, dict(enumerate(learners)), LANES)
        match.reset(np.uint64(0), 0)
        self.learners, self.game, world = learners, rules.game, match.world
        self.round = world.round
        self.tolerances = [x.seat.tolerance for x in match.players for _ in x.seats]
        self.spans = [x.seat.span for x in match.players for _ in x.seats]
        self.state_columns: list[list[range]] = [[] for _ in learners]
        """For each seat, the columns of each of its state arrays, in the order of allocation."""
        self.width = len(learners) + 1
        states = [(0, world.actions[np.newaxis])]
        strategies = []
        self.strategy_columns: list[range] = []
        for player in match.players:
            *learned, _origin, _streams = player.seat.learned.states
            arrays = [*learned, *player.seat.episodic.states]
            if "public_draw" in player.seat.feeds or any(x.dtype == np.uint64 for x in arrays):
                raise InputError(
                    f"{player.learner.name()} cannot be verified: it reads random numbers, "
                    "so its strategy does not follow from the actions played."
                )
            for array in arrays:
                states.append((self.width, _by_seat(array, player.seats)))
                for seat in player.seats:
                    self.state_columns[seat].append(self._claim(array.size // player.seat.lanes))
            strategies.append((self.width, _by_seat(np.asarray(player.strategy), player.seats)))
            self.strategy_columns += [self._claim(player.seat.actions) for _ in player.seats]

        self.rows: Floats = np.zeros((LANES, self.width))
        """They begin as the initial state, without its strategies."""
        self.forced: Ints = np.zeros((1, len(learners), LANES), dtype=np.int64)
        save = [_gather(array, first, self.rows) for first, array in states + strategies]
        for step in save[: len(states)]:
            step()

        feeds = [(name, x) for player in match.players for name, x in player.seat.feeds.items()]
        decide = [step for player in match.players for step in (*player.decide, *player.seat.posts)]
        load: list[Step] = [
            *(_scatter(self.rows, first, array) for first, array in states),
            *(step for name, x in feeds if name == "observation" for step in x.after_reset),
            *(step for player in match.players for step in player.rule.prepare),
            *decide,
        ]
        self.look: list[Step] = [*load, *save]
        """Fill in the strategies of `rows`."""
        self.advance: list[Step] = [
            *load,
            copy(self.forced[0], world.actions),
            world.advance,
            *dict.fromkeys(step for player in match.players for step in player.after_round),
            *(step for x in match.players for step in (*x.rule.update, *x.rule.remember)),
            *decide,
            *save,
        ]
        """Replace `rows` by what follows them after the `forced` actions."""

    def _claim(self, size: int) -> range:
        self.width += size
        return range(self.width - size, self.width)


def _by_seat(array: Array, seats: range) -> Array:
    return array.reshape(-1, len(seats), LANES)


@kernel
def _scatter(rows: Floats, first: int, array: Array) -> None:
    for item in range(array.shape[0]):
        for seat in range(array.shape[1]):
            for lane in range(len(rows)):
                array[item, seat, lane] = rows[lane, first + seat * len(array) + item]


@kernel
def _gather(array: Array, first: int, rows: Floats) -> None:
    for item in range(array.shape[0]):
        for seat in range(array.shape[1]):
            for lane in range(len(rows)):
                rows[lane, first + seat * len(array) + item] = array[item, seat, lane]
