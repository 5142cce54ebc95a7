"""A policy in training, and its view of the arena that it shares with others."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from netgames.baselines.policy import FrozenPolicy
from netgames.baselines.scaling import Scaling
from netgames.baselines.trainers import DeepTrainer
from netgames.core.arrays import Floats, Floats32
from netgames.core.information import Information
from netgames.engine.arena import Arena, Side


class Post:
    """Where one policy trains: a side of an arena, with the feedback of the last round."""

    def __init__(self, arena: Arena, side: Side, trainer: DeepTrainer, seed: int) -> None:
        self.arena, self.side, self.seed = arena, side, seed
        self.scaling: Scaling | None = None
        self.steps = 0
        self.curve: list[tuple[int, float]] = []
        self.saved: dict[str, Any] | None = None
        """The `Trainee.state` to resume from."""
        self.rewards: Floats32 = np.zeros(side.lanes, np.float32)
        self.last_view: Floats32 | None = None
        """If the last round ended an episode, the `view` after it."""
        self._sees_state = Information.GLOBAL_STATE in trainer.needs
        ranges = [role.reward_range if trainer.is_scaled else (-1, 1) for role in side.roles]
        low, high = np.repeat(ranges, arena.copies, axis=0).T
        self._centre, self._scale = (low + high) / 2, 2 / np.where(high > low, high - low, 2)
        self._trainer, self._earned = trainer, 0.0

    def entropy(self) -> np.random.SeedSequence:
        """Its own source of seeds, which no other seat's draws can change."""
        return np.random.SeedSequence(self.seed, spawn_key=(self.side.seats[0], self.steps))

    def view(self) -> Floats32:
        """Each lane's observation, followed by the global state for a trainer that needs it."""
        views = self.side.observations()
        if self._sees_state:
            states = np.tile(self.arena.world.state(), (len(self.side.seats), 1))
            views = np.concatenate([views, states], axis=1)
        return views if self.scaling is None else self.scaling.apply(views)

    def record(self, is_over: bool) -> None:
        """Take in the round just played, before the arena is reset."""
        rewards = self.side.rewards()
        self.rewards = self._shaped(rewards).astype(np.float32)
        self.last_view = self.view() if is_over else None
        self.steps += self.side.lanes
        self._earned += rewards.sum()
        if is_over:
            mean = self._earned / (self.side.lanes * self.arena.rounds)
            self.curve.append((self.steps, float(mean)))
            self._earned = 0.0

    def _shaped(self, rewards: Floats) -> Floats:
        if team := self._trainer.team:
            by_seat = rewards.reshape(len(self.side.seats), -1)
            rewards = (by_seat + team * (by_seat.mean(axis=0) - by_seat)).ravel()
        return np.asarray((rewards - self._centre) * self._scale)


class Trainee(ABC):
    """Trains a policy for each of its posts a round at a time, so that several can take turns."""

    def __init__(self, trainer: DeepTrainer, posts: Sequence[Post]) -> None:
        self.trainer, self.posts = trainer, posts

    @abstractmethod
    def advance(self) -> bool:
        """Learn from the last round and place the next actions. False if the budget is spent."""

    @abstractmethod
    def policy(self, index: int) -> FrozenPolicy:
        """A frozen copy of the policy of `posts[index]`."""

    @abstractmethod
    def state(self, index: int) -> dict[str, Any]:
        """The tensors and plain data from which that post's training can resume."""

    @abstractmethod
    def statistics(self, index: int) -> dict[str, float]:
        """Figures about the last update, such as its losses."""

    @abstractmethod
    def close(self) -> None:
        """Abandon any training that is left."""
