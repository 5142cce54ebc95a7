"""A learner's view of a world: all that it is told, and nothing that it did not declare."""

from collections.abc import Mapping

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike, DTypeLike

from netgames.core.arrays import Array, Bools, Floats, Floats32, Ints
from netgames.core.learner import Learner
from netgames.core.memory import Memory, read_only
from netgames.core.program import Step
from netgames.core.world import Feed, World, lanes_of
from netgames.errors import InputError

_ROUNDING = 1e-12


class Seat:
    """A batch of independent learners, one in each lane: neighbouring seats in many runs.

    Signals are read-only arrays that the engine keeps up to date, so take them once, in `bind`.
    Those about the round just played are valid only in `update` and `remember`.
    """

    def __init__(
        self, world: World, seats: range, learner: Learner, supplied: Mapping[str, Array] = {}
    ) -> None:
        rules, role = world.rules, world.rules.seat_roles[seats.start]
        self.seats = seats
        self.lanes = len(seats) * world.runs
        self.players = len(rules.agents)
        self.action_space, self.observation_space = role.action_space, role.observation_space
        self.actions = rules.action_counts[seats.start]
        """The number of actions, or 0 if they are continuous."""
        self.others_counts = (
            rules.action_counts[: seats.start] + rules.action_counts[seats.start + 1 :]
        )
        """The numbers of actions of the other seats, in seat order."""
        self.low, high = map(float, role.reward_range)
        self.span = high - self.low or 1.0
        """The width of the nominal reward range, which starts at `low`. Scale defaults by it."""
        self.tolerance = min(_ROUNDING * max(abs(self.low), abs(high)), role.resolution / 1e6)
        """Payoffs that differ by no more than this are tied."""
        self.game_changes = bool(getattr(world, "game_changes", False))
        played = world.controls if isinstance(role.action_space, Box) else world.actions
        self.action: Array = read_only(lanes_of(played, seats))
        """The action last played in each lane. A discrete one is -1 before the first round."""
        self.learned = Memory(f"The state of {learner.name()}")
        self.episodic = Memory(f"The state of {learner.name()}")
        self.feeds: dict[str, Feed] = {}
        self.posts: list[Step] = []
        self._world, self._learner, self._supplied = world, learner, supplied

    def state(
        self,
        *shape: int,
        initial: ArrayLike = 0,
        dtype: DTypeLike = np.float64,
        episodic: bool = False,
    ) -> Array:
        """An array of shape (*shape, lanes) that is reset, copied and saved with the learner.

        `initial` is broadcast to `shape`. Episodic state is also reset when an episode begins.
        """
        memory = self.episodic if episodic else self.learned
        return memory.state(*shape, self.lanes, initial=np.expand_dims(initial, -1), dtype=dtype)

    def scratch(self, *shape: int, dtype: DTypeLike = np.float64) -> Array:
        """An array of shape (*shape, lanes) for values that follow from the state."""
        return self.learned.scratch(*shape, self.lanes, dtype=dtype)

    def refuse(self, reason: str) -> InputError:
        """The error to raise when the learner cannot take this seat."""
        rules = self._world.rules
        return InputError(
            f"{self._learner.name()} cannot play {rules.agents[self.seats.start]} "
            f"in {rules.name()}: {reason}."
        )

    def post(self, name: str, values: Floats) -> None:
        """Offer (rows, lanes) `values` to the neighbours, each time that the learner acts."""
        self.posts.append(self._world.post(name, len(values), self.seats, values))

    def signal(self, name: str) -> Array:
        """A signal by name, such as one that only some environments have."""
        needs = self._world.needs(name)
        if needs is None:
            raise self.refuse(f"it reads {name}, which this environment does not have")
        if undeclared := needs & ~self._learner.needs:
            raise self.refuse(f"it reads {name}, so its `needs` must include {undeclared}")
        if name in self._supplied:
            self.feeds[name] = Feed(self._supplied[name])
        else:
            self.feeds[name] = self._world.feed(name, self.seats)
        return read_only(self.feeds[name].values)

    @property
    def reward(self) -> Floats:
        """(lanes,): the payoff of the last round."""
        return self.signal("reward")

    @property
    def observation(self) -> Floats32:
        """(lanes, features): the latest observation."""
        return self.signal("observation")

    @property
    def others_actions(self) -> Ints:
        """(players - 1, lanes): the others' actions in the last round, in seat order."""
        return self.signal("others_actions")

    @property
    def others_rewards(self) -> Floats:
        """(players - 1, lanes): the others' payoffs in the last round, in seat order."""
        return self.signal("others_rewards")

    @property
    def others_strategies(self) -> Floats:
        """(most actions, players - 1, lanes): the others' strategies in the last round. The rows
        past a seat's own number of actions are NaN."""
        return self.signal("others_strategies")

    @property
    def deviation_payoffs(self) -> Floats:
        """(actions, lanes): what each action would have paid in the last round."""
        return self.signal("deviation_payoffs")

    @property
    def payoff_table(self) -> Floats:
        """(actions, others' profiles, lanes): the own payoff function."""
        return self.signal("payoff_table")

    @property
    def others_payoff_tables(self) -> Floats:
        """(players - 1, actions, others' profiles, lanes): indexed like the own `payoff_table`."""
        return self.signal("others_payoff_tables")

    @property
    def action_mask(self) -> Bools:
        """(actions, lanes): the actions that make sense in the coming round."""
        return self.signal("action_mask")

    @property
    def public_draw(self) -> Floats:
        """(lanes,): a random number for the coming round that all seats of a run share."""
        return self.signal("public_draw")
