"""The parameters and the simulation of the rate-allocation game."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from gymnasium.spaces import Box, Discrete
from pydantic import Field, model_validator

from netgames.core.arrays import Floats, Floats32, Ints, Streams
from netgames.core.information import STAGE_GAME, Information
from netgames.core.kernel import kernel
from netgames.core.rules import Role, Rules
from netgames.core.spec import Probability
from netgames.core.streams import uniform
from netgames.core.world import Feed, lanes_of
from netgames.envs.rate_allocation import rendering
from netgames.envs.tabular import TabularWorld
from netgames.games import Game

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LOW, HIGH = 0, 1
"""Bids, and channel states."""

_DataRate = Annotated[float, Field(ge=1e-30, le=1e30)]
_Penalty = Annotated[float, Field(ge=0, le=1e60)]


class RateAllocation(Rules):
    """Two receivers bid low or high on their channels, for a share of a transmitter's rate."""

    reports = ("throughput",)

    p_high: tuple[Probability, Probability] = (6 / 9, 7.9 / 9)
    """The probability that each receiver's channel is in its high state."""

    rates: tuple[_DataRate, _DataRate, _DataRate] = (40.0, 45.0, 60.0)
    """R1 for each if both bid low, R2 for each if both bid high, R3 for a lone high bidder."""

    penalties: tuple[_Penalty, _Penalty] | None = None
    """C and D: fines for a failed high bid, alone and beside another. By default Theorem 2's."""

    correlation: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Between a channel's states in successive rounds. Above 0, it is a two-state Markov chain."""

    @model_validator(mode="after")
    def _rates_are_ordered(self) -> Self:
        r1, r2, r3 = self.rates
        if not r1 < r2 < r3 < 2 * r2:
            raise ValueError(f"rates must satisfy R1 < R2 < R3 < 2·R2, but are {self.rates}.")
        return self

    @property
    def fines(self) -> tuple[float, float]:
        """The penalties in force."""
        r1, r2, r3 = self.rates
        return self.penalties or (r1 * (r3 - r2) / (r2 - r1), r1 * r2 / (r2 - r1))

    @property
    def payments(self) -> Floats:
        """The paper's Table 1, by own channel state, own bid and the other's bid."""
        (r1, r2, r3), (c, d) = self.rates, self.fines
        return np.array([[[r1, 0], [-c, -d]], [[r1, 0], [r3, r2]]])

    @property
    def deliveries(self) -> Floats:
        """The data that a receiver forwards and is paid for, indexed like `payments`."""
        return np.maximum(self.payments, 0)

    def expectation(self, outcomes: Floats) -> Floats:
        """A table like `payments` as (receiver, first bid, second bid), averaged over channels."""
        first, second = ((1 - p) * outcomes[LOW] + p * outcomes[HIGH] for p in self.p_high)
        return np.array([first, second.T])

    @cached_property
    def expected_game(self) -> Game:
        return Game(
            self.expectation(self.payments),
            title="Rate allocation",
            player_names=self.agents,
            action_names=[("low", "high")] * 2,
        )

    @cached_property
    def roles(self) -> list[Role]:
        rewards = (-max(self.fines), self.rates[2])
        return [Role("receiver", range(2), Discrete(2), Box(0, 1, (6,), np.float32), rewards)]

    @property
    def state_space(self) -> Box:
        return Box(0, 1, (6,), np.float32)

    @property
    def offers(self) -> Information:
        return STAGE_GAME

    def world(self, runs: int) -> BiddingWorld:
        return BiddingWorld(self, runs)

    def action_label(self, seat: int, action: int) -> str:
        return self.expected_game.action_names[seat][action]

    def text(self, world: BiddingWorld) -> str:
        return rendering.text(world, world.channels)

    def draw(self, world: BiddingWorld, figure: "Figure") -> None:
        rendering.draw(world, world.channels, figure)


class BiddingWorld(TabularWorld):
    """Rewards depend on the channels. The stage game is their expectation."""

    def __init__(self, rules: RateAllocation, runs: int) -> None:
        super().__init__(rules, runs, rules.expected_game)
        self.channels = self.memory.state(2, runs, dtype=np.int64)
        p_high, streams = np.array(rules.p_high), self.streams()
        self.start.append(_change_channels(p_high, 0.0, streams, self.channels))
        self.step += [
            _change_channels(p_high, rules.correlation, streams, self.channels),
            _settle(
                rules.payments,
                rules.deliveries,
                self.channels,
                self.actions,
                self.rewards,
                self.reports,
            ),
        ]

    def observation(self, seats: range) -> Feed:
        """One-hot: the own last bid, the other's, and the own channel if a high bid revealed it."""
        seen = self.memory.scratch(len(seats), self.runs, 6, dtype=np.float32)
        steps = [_observe(self.channels, self.actions, seats.start, seen)]
        return Feed(lanes_of(seen, range(len(seats))), steps, steps)

    def state(self) -> Floats32:
        """Which channels are high, who bid low, and who bid high."""
        flags = np.concatenate([self.channels, self.actions == LOW, self.actions == HIGH])
        return np.ascontiguousarray(flags.T, dtype=np.float32)


@kernel
def _change_channels(p_high: Floats, correlation: float, streams: Streams, channels: Ints) -> None:
    for receiver in range(2):
        afresh = (1 - correlation) * p_high[receiver]
        for run in range(len(streams)):
            chance = afresh + correlation * channels[receiver, run]
            channels[receiver, run] = uniform(streams, run) < chance


@kernel
def _settle(
    payments: Floats,
    deliveries: Floats,
    channels: Ints,
    bids: Ints,
    rewards: Floats,
    reports: Floats,
) -> None:
    for run in range(bids.shape[1]):
        first = channels[0, run], bids[0, run], bids[1, run]
        second = channels[1, run], bids[1, run], bids[0, run]
        rewards[0, run], rewards[1, run] = payments[first], payments[second]
        reports[0, run] = deliveries[first] + deliveries[second]


@kernel
def _observe(channels: Ints, bids: Ints, first_seat: int, seen: Floats32) -> None:
    for index in range(len(seen)):
        seat = first_seat + index
        for run in range(bids.shape[1]):
            for level in range(2):
                seen[index, run, level] = bids[seat, run] == level
                seen[index, run, 2 + level] = bids[1 - seat, run] == level
                seen[index, run, 4 + level] = (bids[seat, run] == HIGH) & (
                    channels[seat, run] == level
                )
