"""Copies of an environment in which the caller plays some seats, and learners play the rest.

This is what Gymnasium, stable-baselines3 and the native trainers all step.
"""

import copy
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from gymnasium.spaces import Box

from netgames.core.arrays import Array, Bools, Floats, Floats32, Ints
from netgames.core.checks import checked_count
from netgames.core.kernel import kernel
from netgames.core.learner import Learner
from netgames.core.limits import MAX_ROUNDS
from netgames.core.memory import Memory
from netgames.core.program import Program, Step
from netgames.core.rules import Rules, stretches
from netgames.core.streams import seed_key
from netgames.core.world import lanes_of
from netgames.engine.agent import Agent
from netgames.engine.lineup import LearnerLike, as_learners, assign_seats
from netgames.engine.match import Match
from netgames.errors import InputError, StateError, unknown_name

type OpponentMode = Literal["forget", "persist", "frozen"]
"""Between episodes, opponents start afresh; keep learning; or never learn at all."""

type Opponent = LearnerLike | Agent
type Opponents = Opponent | Sequence[Opponent] | Mapping[str, Opponent]


def split_seats(
    rules: Rules, agents: str | Sequence[str] | None, opponents: Opponents | None
) -> tuple[list[int], dict[int, Learner | Agent]]:
    """The caller's seats, and an opponent for each of the others.

    Without `agents`, the caller has the seats that `opponents` leaves, or else the first.
    """
    everyone = range(len(rules.agents))
    named: dict[int, Any] = {}
    if isinstance(opponents, Mapping):
        named = assign_seats(rules, opponents)
    if agents is not None:
        names = agents if isinstance(agents, list | tuple) else [agents]
        chosen: dict[int, bool] = assign_seats(rules, dict.fromkeys(map(str, names), True))
        held = list(chosen)
        if not held:
            raise InputError("agents must name at least one agent or role.")
    elif opponents is None or isinstance(opponents, Mapping):
        held = [seat for seat in everyone if seat not in named] or [0]
    else:
        held = [0]
    others = [seat for seat in everyone if seat not in held]
    if opponents is not None and not isinstance(opponents, Mapping):
        entries = opponents if isinstance(opponents, list | tuple) else [opponents]
        if len(entries) not in (1, len(others)):
            raise InputError(
                f"{len(entries)} opponents are given for {len(others)} other seats. "
                "Give one for all, or one for each."
            )
        named = {seat: entries[index % len(entries)] for index, seat in enumerate(others)}
    if empty := [rules.agents[seat] for seat in others if seat not in named]:
        raise InputError(f"No opponent is given for {', '.join(empty[:5])}.")
    veterans = {seat: copy.deepcopy(x) for seat in others if isinstance(x := named[seat], Agent)}
    return held, {**as_learners({x: named[x] for x in others if x not in veterans}), **veterans}


class Side:
    """Seats that one policy plays, with a lane for each seat and copy, seat by seat.

    Every array that it hands out is new, and the caller's to keep.
    """

    def __init__(self, match: Match, seats: Sequence[int]) -> None:
        world, rules = match.world, match.world.rules
        self.seats, self.lanes = tuple(seats), len(seats) * world.runs
        self.roles = [rules.seat_roles[seat] for seat in seats]
        first = self.roles[0]
        spaces = first.action_space, first.observation_space
        for seat, role in zip(seats, self.roles, strict=True):
            if (role.action_space, role.observation_space) != spaces:
                raise InputError(
                    f"{rules.agents[seats[0]]} and {rules.agents[seat]} cannot share a policy: "
                    "their spaces differ. Name the agents to play, and opponents for the rest."
                )
        # Copies, since a space carries its own random generator.
        self.action_space, self.observation_space = copy.deepcopy(spaces)
        self.is_masked = any(role.is_masked for role in self.roles)
        self.world = world

        held = set(seats)
        kinds = ((seat in held, role.seats) for seat, role in enumerate(rules.seat_roles))
        batches = [batch for (is_held, _), batch in stretches(kinds) if is_held]
        self._observations = [match.watch("observation", x).values for x in batches]
        discrete = [] if isinstance(self.action_space, Box) else batches
        self._masks = [match.watch("action_mask", x).values.T for x in discrete]
        self._rewards = [lanes_of(world.rewards, x) for x in batches]
        self._shape = (self.lanes, *(self.action_space.shape or ()))
        self._count = rules.action_counts[seats[0]]
        # Actions wait here until the round is played, or a side that acts later could see them.
        played: Array = world.actions[..., np.newaxis] if discrete else world.controls
        self._offered, self._placed = np.zeros((2, *self._shape), played.dtype)
        offered, placed = (x.reshape(self.lanes, -1) for x in (self._offered, self._placed))
        space, self._bad_lane = self.action_space, np.zeros(1, np.int64)
        bounds = [space.low, space.high] if isinstance(space, Box) else [[0], [self._count - 1]]
        self._accept = _accept(offered, np.array(bounds, played.dtype), placed, self._bad_lane)
        self.reveal: Step = _reveal(placed, np.array(seats), played)
        """Passes the placed actions to the world."""

    def observations(self) -> Floats32:
        """(lanes, features)"""
        return _joined(self._observations)

    def rewards(self) -> Floats:
        """(lanes,)"""
        return _joined(self._rewards)

    def masks(self) -> Bools:
        """(lanes, actions): the actions that make sense in the coming round."""
        if not self._masks:
            raise StateError("Continuous actions have no mask.")
        return _joined(self._masks)

    def place(self, actions: Any) -> None:
        """Set each lane's action for the coming round, once all have proved valid."""
        space = self.action_space
        try:
            values = np.asarray(actions)
        except ValueError:  # ragged
            values = np.empty(0)
        kinds = "fiu" if isinstance(space, Box) else "iu"
        if values.shape != self._shape or values.dtype.kind not in kinds:
            raise InputError(
                f"Invalid actions {reprlib.repr(actions)}: expected {self.lanes} in {space}, "
                f"as an array of shape {self._shape}."
            )
        self._offered[...] = values
        self._accept()
        if (lane := self._bad_lane.item()) >= 0:
            agent = self.world.rules.agents[self.seats[lane // self.world.runs]]
            raise InputError(f"Invalid action {values[lane]} for {agent}: it must be in {space}.")

    def place_one(self, action: Any) -> None:
        """`place` for a side of one lane, with a short cut for the common case."""
        if isinstance(action, int | np.integer) and 0 <= action < self._count:
            self._placed[0] = action
        else:
            self.place([action])


class Arena:
    """All copies begin and end their episodes together, and each episode takes the next runs.

    An opponent that is an `Agent` starts from what it knows, frozen if it is, and is left as it is.
    """

    def __init__(
        self,
        rules: Rules,
        sides: Sequence[Sequence[int]],
        opponents: Mapping[int, Learner | Agent],
        copies: int,
        rounds: int,
        mode: OpponentMode = "forget",
        first_run: int = 0,
    ) -> None:
        if mode not in get_args(OpponentMode.__value__):
            raise unknown_name("opponent_mode", mode, get_args(OpponentMode.__value__))
        self.rules, self.mode = rules, mode
        self.copies = checked_count("num_envs", copies)
        self.rounds = checked_count("The episode length", rounds, MAX_ROUNDS)
        self.rounds_left = 0
        self._seats, self._opponents, self._first_run = sides, opponents, first_run
        self._key = seed_key(None)
        self._run: int | None = None
        self._bind()
        self._knowledge = self._gather_knowledge()

    def _bind(self) -> None:
        learners = {
            seat: x.learner if isinstance(x, Agent) else x for seat, x in self._opponents.items()
        }
        self._frozen = {
            seat for seat, x in self._opponents.items() if isinstance(x, Agent) and x.frozen
        }
        self.match = Match(self.rules, learners, self.copies, apart=self._frozen)
        self.world = self.match.world
        self.sides = [Side(self.match, seats) for seats in self._seats]
        self._compile()

    def _compile(self) -> None:
        steps = self.match.round(
            frozen=range(len(self.rules.agents)) if self.mode == "frozen" else self._frozen
        )
        self._round = Program([*(side.reveal for side in self.sides), *steps]).as_step()

    @property
    def has_begun(self) -> bool:
        return self._run is not None

    def reset(self, seed: int | None = None) -> None:
        """Begin an episode. A seed also takes the opponents back to the start, in every mode."""
        if seed is not None:
            self._key, self._run = seed_key(seed), None
        forget = self._run is None or self.mode == "forget"
        self._run = self._first_run if self._run is None else self._run + self.copies
        self.match.reset(self._key, self._run, forget=forget)
        if forget and self._knowledge:
            for state, known in zip(self._learned_states(), self._knowledge, strict=True):
                state[...] = known
            self.match.refresh()
        self.rounds_left = self.rounds

    def check_in_episode(self) -> None:
        if not self.rounds_left:
            moment = "The episode is over" if self.has_begun else "No episode has begun"
            raise StateError(f"{moment}: call reset() first.")

    def step(self) -> bool:
        """Play the actions that the sides have placed. Returns whether the episode is over."""
        self._round()
        self.rounds_left -= 1
        return not self.rounds_left

    def hand_over(self, side: Side, learner: Learner) -> None:
        """Let a learner play a side's seats from now on."""
        for player in self.match.add(dict.fromkeys(side.seats, learner)):
            player.forget(self._key, self._run or 0)
            player.begin_episode()
        self._compile()

    def freeze(self) -> None:
        """Stop the opponents' learning for good. They keep what they know, even past a seed."""
        if self.has_begun:
            self._knowledge = [state.copy() for state in self._learned_states()]
        self.mode = "frozen"
        self._compile()

    def _learned_states(self) -> list[Array]:
        return [x for player in self.match.players for x in _own(player.seat.learned.states)]

    def _gather_knowledge(self) -> list[Array]:
        """The opponents' states at the start, if any of them is an agent."""
        if not any(isinstance(x, Agent) for x in self._opponents.values()):
            return []
        for player in self.match.players:
            states = _own(player.seat.learned.states)
            for index, seat in enumerate(player.seats):
                if isinstance(agent := self._opponents[seat], Agent):
                    known = _own(agent.__getstate__()["arrays"][0])
                    fits = [x.shape[:-1] for x in states] == [x.shape[:-1] for x in known]
                    if not fits or agent.env.rules.action_counts != self.rules.action_counts:
                        raise InputError(
                            f"{agent!r} cannot play {self.rules.agents[seat]}: the spaces differ."
                        )
                    for state, values in zip(states, known, strict=True):
                        state[..., index * self.copies : (index + 1) * self.copies] = values
        return [state.copy() for state in self._learned_states()]

    def _memories(self) -> list[Memory]:
        seats = [player.seat for player in self.match.players]
        return [self.world.memory, *(x.learned for x in seats), *(x.episodic for x in seats)]

    def __getstate__(self) -> dict[str, Any]:
        bound = ("match", "world", "sides", "_round")
        kept = {key: value for key, value in vars(self).items() if key not in bound}
        return kept | {"arrays": [memory.save() for memory in self._memories()]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({key: value for key, value in state.items() if key != "arrays"})
        self._bind()
        for memory, saved in zip(self._memories(), state["arrays"], strict=True):
            memory.restore(saved)
        if self.has_begun:
            self.match.refresh()


def _own(states: Sequence[Array]) -> Sequence[Array]:
    """A learner's state arrays, without the two that its player adds for random numbers."""
    return states[:-2]


def _joined(batches: Sequence[Array]) -> Array:
    return batches[0].copy() if len(batches) == 1 else np.concatenate(batches)


@kernel
def _accept(offered: Array, bounds: Array, placed: Array, bad_lane: Ints) -> None:
    """Place all that is offered, or else nothing, and name the first lane that is out of bounds."""
    for lane in range(len(offered)):
        for axis in range(offered.shape[1]):
            if not bounds[0, axis] <= offered[lane, axis] <= bounds[1, axis]:
                bad_lane[0] = lane
                return
    bad_lane[0] = -1
    for lane in range(len(offered)):
        for axis in range(offered.shape[1]):
            placed[lane, axis] = offered[lane, axis]


@kernel
def _reveal(placed: Array, seats: Ints, played: Array) -> None:
    runs = played.shape[1]
    for index in range(len(seats)):
        for run in range(runs):
            for axis in range(placed.shape[1]):
                played[seats[index], run, axis] = placed[index * runs + run, axis]
