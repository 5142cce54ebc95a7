"""A learner bound to a batch of seats, with what the engine does on its behalf."""

from collections.abc import Mapping, Sequence

import numpy as np

from netgames.core.arrays import Array, Floats, Ints
from netgames.core.kernel import Call, kernel
from netgames.core.learner import Learner, Rule
from netgames.core.program import Program, Step
from netgames.core.seat import Seat
from netgames.core.streams import open_streams
from netgames.core.world import World, lanes_of
from netgames.engine.sampling import check_form, draw, restrict, strategy_check


class Player:
    """Draws a learner's actions, decides when it revises, and brings it its feedback.

    It writes actions straight into the world, unless it is `detached`: then they wait in `action`
    for the caller to pass on. `supplied` arrays replace the world's signals of the same names.
    """

    def __init__(
        self,
        world: World,
        seats: range,
        learner: Learner,
        *,
        detached: bool = False,
        posts_strategy: bool = False,
        supplied: Mapping[str, Array] = {},
    ) -> None:
        self.learner, self.seats = learner, seats
        self.seat = seat = Seat(world, seats, learner, supplied)
        if ("discrete" if seat.actions else "continuous") not in learner.action_kinds:
            raise seat.refuse(f"it needs {learner.action_kinds[0]} actions")
        if missing := learner.needs & ~world.rules.offers:
            raise seat.refuse(f"it needs {missing}, and is offered only {world.rules.offers}")
        self.rule = rule = learner.bind(seat)
        if not isinstance(rule, Rule):
            raise seat.refuse(f"its bind returned {rule!r}, not a Rule")
        for phase in ("decide", "update", "remember", "prepare"):
            steps = getattr(rule, phase)
            if not (isinstance(steps, Sequence) and all(map(callable, steps))):
                raise seat.refuse(f"its {phase} must be a list of functions, not {steps!r}")
        check_form(seat, rule.strategy)

        self._origin = seat.learned.state(2, dtype=np.uint64)
        streams = seat.learned.state(len(seats), world.runs, dtype=np.uint64)
        self._open_streams = open_streams(self._origin, seats.start, streams)
        played = lanes_of(world.actions if seat.actions else world.controls, seats)
        self.action = np.zeros_like(played) if detached else played

        self.strategy = rule.strategy
        """What actions are drawn from, once `decide` has run."""
        self.decide: list[Step] = list(rule.decide)
        is_ours = type(learner).__module__.startswith("netgames.")
        if not (is_ours and all(isinstance(step, Call) for step in rule.decide)):
            self.decide += strategy_check(seat, rule.strategy)
        if world.rules.seat_roles[seats.start].is_masked:
            self.strategy, restriction = restrict(seat, np.asarray(rule.strategy))
            self.decide.append(restriction)
        if posts_strategy and not isinstance(self.strategy, tuple):
            size = max(world.rules.action_counts)
            seat.posts.append(world.post("strategy", size, seats, self.strategy))
        self.choose = [*self.decide, *seat.posts]
        self.drawn_from = self.strategy
        """`strategy`, except where the seat must repeat its action, once `choose` has run."""
        if learner.revision == "simultaneous":
            self.choose.append(draw(seat, self.strategy, streams.reshape(-1), self.action))
        else:
            self.choose += self._choose_in_turns(world, streams.reshape(-1), played)

        self.after_round = [step for feed in seat.feeds.values() for step in feed.after_round]
        after_reset = [step for feed in seat.feeds.values() for step in feed.after_reset]
        self.prepare = Program([*after_reset, *rule.prepare])
        """Brings the learner up to date with a world that has been reset or replaced."""

    def forget(self, key: np.uint64, first_run: int) -> None:
        """Become a new learner, with the random streams of runs `first_run` onwards."""
        self.seat.learned.reset()
        self._origin[0], self._origin[1] = key, first_run
        self._open_streams()

    def begin_episode(self) -> None:
        self.seat.episodic.reset()
        self.prepare()

    def _choose_in_turns(self, world: World, streams: Array, played: Array) -> list[Step]:
        seat = self.seat
        revises = seat.scratch(dtype=np.bool_)
        at_random = self.learner.revision == "random"
        draws = seat.signal("revision_draw") if at_random else seat.scratch()
        by_seat = revises.reshape(len(self.seats), world.runs)
        pick = _pick_revisers(
            world.round, draws, at_random, seat.players, self.seats.start, by_seat
        )
        if isinstance(self.strategy, tuple):
            proposed = np.zeros_like(played)
            keep = _keep_point(revises, proposed, played, self.action)
            return [pick, draw(seat, self.strategy, streams, proposed), keep]
        self.drawn_from = held = seat.scratch(seat.actions)
        keep = _keep_action(revises, self.strategy, played, held)
        return [pick, keep, draw(seat, held, streams, self.action)]


@kernel
def _pick_revisers(
    rounds: Ints, draws: Floats, at_random: bool, players: int, first_seat: int, revises: Array
) -> None:
    is_first, in_turn = rounds[0] == 0, (rounds[0] - 1) % players
    for index in range(revises.shape[0]):
        for run in range(revises.shape[1]):
            chosen = int(draws[run] * players) if at_random else in_turn
            revises[index, run] = is_first | (chosen == first_seat + index)


@kernel
def _keep_action(revises: Array, strategy: Floats, played: Ints, held: Floats) -> None:
    for action in range(len(held)):
        for lane in range(len(played)):
            share, repeat = strategy[action, lane], 1.0 * (played[lane] == action)
            held[action, lane] = share if revises[lane] else repeat


@kernel
def _keep_point(revises: Array, proposed: Array, played: Array, actions: Array) -> None:
    for axis in range(actions.shape[1]):
        for lane in range(len(actions)):
            actions[lane, axis] = proposed[lane, axis] if revises[lane] else played[lane, axis]
