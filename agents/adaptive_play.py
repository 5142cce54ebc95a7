"""Young's adaptive play."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from netgames.agents.responses import explore
from netgames.core.arrays import Floats, Ints
from netgames.core.information import COUNTERFACTUALS
from netgames.core.kernel import inline, kernel
from netgames.core.learner import Learner, Rule
from netgames.core.seat import Seat
from netgames.core.spec import Probability
from netgames.errors import LimitError

MAX_SAMPLES = 2**13
"""Distinct samples that one strategy may have to sum over."""


class AdaptivePlay(Learner):
    """Play a best reply to a random sample, without replacement, of the last rounds.

    The strategy is the exact distribution over all samples, with ties shared evenly. Until enough
    rounds have been played it uses them all. As mistakes become rare, play in a 2×2 coordination
    game stays mostly at the risk-dominant equilibrium (Young, in Shamma's slides).
    """

    needs = COUNTERFACTUALS

    memory: Annotated[int, Field(ge=1, le=1000)] = 8
    """How many rounds it remembers."""

    sample: Annotated[int, Field(ge=1)] = 2
    """How many of them it replies to. At most a quarter ensures that conventions form."""

    exploration: Probability = 0.0
    """The probability of a mistake: a uniform move."""

    @model_validator(mode="after")
    def _sample_fits(self) -> Self:
        if self.sample > self.memory:
            raise ValueError(f"sample ({self.sample}) must not exceed memory ({self.memory}).")
        return self

    def bind(self, seat: Seat) -> Rule:
        memory, sample = self.memory, self.sample
        kinds = memory if seat.game_changes else min(memory, math.prod(seat.others_counts))
        if min(math.comb(memory, sample), math.comb(sample + kinds - 1, sample)) > MAX_SAMPLES:
            raise LimitError(
                f"{self} would sum over more than {MAX_SAMPLES:,} distinct samples a round in this "
                "game. Use a smaller sample."
            )
        # A round is remembered as what each action would have paid in it, the latest first.
        history, length = seat.state(memory, seat.actions), seat.state(dtype=np.int64)
        replies, strategy = seat.scratch(seat.actions), seat.scratch(seat.actions)
        work = np.zeros((3, memory), np.int64), np.zeros(seat.actions)
        ways = _binomials(memory, sample)
        return Rule(
            strategy,
            decide=[
                _reply_to_samples(history, length, ways, seat.tolerance * sample, *work, replies),
                explore(replies, self.exploration, strategy),
            ],
            update=[_push(seat.deviation_payoffs, length, history)],
        )


def _binomials(most: int, chosen: int) -> Floats:
    table = np.zeros((most + 1, chosen + 1))
    table[:, 0] = 1
    for row in range(most):
        table[row + 1, 1:] = table[row, 1:] + table[row, :-1]
    return table


@kernel
def _push(payoffs: Floats, length: Ints, history: Floats) -> None:
    for age in range(len(history) - 1, -1, -1):
        for action in range(len(payoffs)):
            source = history[age - 1, action] if age else payoffs[action]
            target = history[age, action]
            for lane in range(len(length)):
                target[lane] = source[lane]
    for lane in range(len(length)):
        length[lane] = min(length[lane] + 1, len(history))


@kernel
def _reply_to_samples(
    history: Floats,
    length: Ints,
    ways: Floats,
    tolerance: float,
    work: Ints,
    values: Floats,
    replies: Floats,
) -> None:
    """Rounds that paid alike are of one kind, and a sample is how many it takes of each kind."""
    examples, counts, taken = work[0], work[1], work[2]
    replies[:] = 0
    for lane in range(len(length)):
        kinds = _sort_into_kinds(history, lane, length[lane], examples, counts)
        size = min(ways.shape[1] - 1, length[lane])
        _take_first(size, kinds, counts, taken)
        is_sample = True
        while is_sample:
            chance = 1 / ways[length[lane], size]
            for kind in range(kinds):
                chance *= ways[counts[kind], taken[kind]]
            best, ties = -math.inf, 0
            for action in range(len(values)):
                value = 0.0
                for kind in range(kinds):
                    value += taken[kind] * history[examples[kind], action, lane]
                values[action], best = value, max(best, value)
            for action in range(len(values)):
                ties += values[action] >= best - tolerance
            for action in range(len(values)):
                replies[action, lane] += (values[action] >= best - tolerance) * (chance / ties)
            is_sample = _take_next(kinds, counts, taken)


@inline
def _sort_into_kinds(history: Floats, lane: int, length: int, examples: Ints, counts: Ints) -> int:
    kinds = 0
    for age in range(length):
        examples[kinds], counts[kinds] = age, 0  # a new kind, unless an earlier one matches
        for kind in range(kinds + 1):
            differences = 0
            for action in range(history.shape[1]):
                differences += history[age, action, lane] != history[examples[kind], action, lane]
            if not differences:
                counts[kind] += 1
                kinds = max(kinds, kind + 1)
                break
    return kinds


@inline
def _take_first(size: int, kinds: int, counts: Ints, taken: Ints) -> None:
    for kind in range(kinds):
        taken[kind] = min(size, counts[kind])
        size -= taken[kind]


@inline
def _take_next(kinds: int, counts: Ints, taken: Ints) -> bool:
    """Advance like an odometer whose digits keep their sum. False after the last sample."""
    before = 0
    for kind in range(kinds):
        if before and taken[kind] < counts[kind]:
            taken[kind] += 1
            _take_first(before - 1, kind, counts, taken)
            return True
        before += taken[kind]
    return False
