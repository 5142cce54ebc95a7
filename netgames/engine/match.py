"""Learners seated in one world."""

from collections.abc import Container, Iterable, Mapping

import numpy as np

from netgames.core.information import Information
from netgames.core.learner import Learner
from netgames.core.program import Step
from netgames.core.rules import Rules, stretches
from netgames.core.world import Feed
from netgames.engine.player import Player
from netgames.errors import InputError


class Match:
    """A batch of runs. Seats without a learner are played by whoever holds the match."""

    def __init__(
        self, rules: Rules, learners: Mapping[int, Learner], runs: int, apart: Container[int] = ()
    ) -> None:
        """Seats that are `apart` share no batch with those that are not."""
        self._apart = apart
        self.world = rules.world(runs)
        readers = [x for x in learners.values() if Information.OTHERS_STRATEGIES in x.needs]
        if readers and len(learners) < len(rules.agents):
            raise InputError(
                f"{readers[0].name()} needs the others' strategies, which only learners can show."
            )
        self.players: list[Player] = []
        self._posts_strategies = bool(readers)
        self._watched: list[Feed] = []
        self.add(learners)

    def add(self, learners: Mapping[int, Learner]) -> list[Player]:
        """Seat learners in empty seats, and return their players. Take `round` again afterwards."""
        roles = self.world.rules.seat_roles
        occupants = (
            (learners.get(seat), role.seats, seat in self._apart) for seat, role in enumerate(roles)
        )
        players = [
            Player(self.world, seats, learner, posts_strategy=self._posts_strategies)
            for (learner, *_), seats in stretches(occupants)
            if learner is not None
        ]
        self.players += players
        return players

    @property
    def bytes(self) -> int:
        seats = (player.seat for player in self.players)
        return self.world.memory.bytes + sum(x.learned.bytes + x.episodic.bytes for x in seats)

    def watch(self, signal: str, seats: range) -> Feed:
        """Keep a signal up to date for the holder of the match. Ask before taking `round`."""
        self._watched.append(self.world.feed(signal, seats))
        return self._watched[-1]

    def round(self, *, frozen: Container[int] = (), recording: Iterable[Step] = ()) -> list[Step]:
        """The steps of one round. Learners in the `frozen` seats react, but do not learn.

        `recording` comes before learning, which may change a strategy in place.
        """
        feedback = [step for player in self.players for step in player.after_round]
        feedback += [step for feed in self._watched for step in feed.after_round]
        steps = [step for player in self.players for step in player.choose]
        # Feeds are shared, and once is enough.
        steps += [self.world.advance, *dict.fromkeys(feedback), *recording]
        for player in self.players:
            steps += () if player.seats.start in frozen else player.rule.update
            steps += player.rule.remember
        return steps

    def reset(self, key: np.uint64, first_run: int, *, forget: bool = True) -> None:
        """Begin runs `first_run` onwards of a seed, with new learners if they `forget`."""
        self.world.reset(key, first_run)
        for player in self.players:
            if forget:
                player.forget(key, first_run)
            player.begin_episode()
        self._refresh_watched()

    def refresh(self) -> None:
        """Bring signals and scratch arrays up to date with states that have been overwritten."""
        for player in self.players:
            player.prepare()
        self._refresh_watched()

    def _refresh_watched(self) -> None:
        for feed in self._watched:
            for step in feed.after_reset:
                step()
