"""Young's adaptive play."""

import math
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from netgames.agents.responses import column_max, explore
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
    """How many rounds it remembers. With a large sample, only those of the current episode."""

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
        if _has_too_many_samples(kinds, sample):
            raise LimitError(
                f"{self} would sum over more than {MAX_SAMPLES:,} distinct samples a round in this "
                "game. Use a smaller sample."
            )
        # Each episode may bring a new game, whose rounds could take a long memory past the limit.
        episodic = _has_too_many_samples(memory, sample)
        # A round is remembered as what each action would have paid in it, the latest first.
        history = seat.state(memory, seat.actions, episodic=episodic)
        length = seat.state(dtype=np.int64, episodic=episodic)
        examples, counts = seat.scratch(memory, seat.actions), seat.scratch(memory, dtype=np.int64)
        values, replies, strategy = (seat.scratch(seat.actions) for _ in range(3))
        most, taken = np.zeros((2, memory), np.int64)
        sorting = seat.scratch(2, dtype=np.int64), examples, counts, most
        sampling = (
            _binomials(memory, sample),
            seat.tolerance * sample,
            taken,
            seat.scratch(4),
            values,
        )
        return Rule(
            strategy,
            decide=[
                _sort_into_kinds(history, length, sample, *sorting),
                _reply_to_samples(examples, counts, most, *sampling, replies),
                explore(replies, self.exploration, strategy),
            ],
            update=[_push(seat.deviation_payoffs, length, history)],
        )


def _has_too_many_samples(kinds: int, sample: int) -> bool:
    return math.comb(sample + kinds - 1, sample) > MAX_SAMPLES


def _binomials(most: int, chosen: int) -> Floats:
    """[k, n]: the ways of choosing k among n."""
    table = np.zeros((most + 1, chosen + 1))
    table[:, 0] = 1
    for row in range(most):
        table[row + 1, 1:] = table[row, 1:] + table[row, :-1]
    return table.T.copy()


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
def _sort_into_kinds(
    history: Floats,
    length: Ints,
    sample: int,
    rows: Ints,
    examples: Floats,
    counts: Ints,
    most: Ints,
) -> None:
    """Rounds that paid alike are of one kind. `most` gets each kind's highest count in any lane.

    Rounds from before the first, in which nothing paid, fill up a history shorter than a sample.
    """
    unsorted, fits = rows[0], rows[1]
    memory, actions, lanes = history.shape
    counts[:] = 0
    for age in range(memory):
        for lane in range(lanes):
            unsorted[lane] = age < max(length[lane], sample)
        for kind in range(age + 1):
            count = counts[kind]
            for lane in range(lanes):
                fits[lane] = unsorted[lane]
            for action in range(actions):
                paid, example = history[age, action], examples[kind, action]
                for lane in range(lanes):
                    new, old = paid[lane], example[lane]
                    example[lane] = old if count[lane] else new
                    fits[lane] &= (count[lane] == 0) | (new == old)
            left = 0
            for lane in range(lanes):
                count[lane] += fits[lane]
                unsorted[lane] -= fits[lane]
                left += unsorted[lane]
            if not left:
                break
    for kind in range(memory):
        highest = 0
        for lane in range(lanes):
            highest = max(highest, counts[kind, lane])
        most[kind] = highest


@kernel
def _reply_to_samples(
    examples: Floats,
    counts: Ints,
    most: Ints,
    ways: Floats,
    tolerance: float,
    taken: Ints,
    rows: Floats,
    values: Floats,
    replies: Floats,
) -> None:
    """A sample is how many rounds it takes of each kind, and weighs the ways of drawing those."""
    weight, total, top, ties = rows[0], rows[1], rows[2], rows[3]
    actions, lanes = replies.shape
    replies[:] = 0
    total[:] = 0
    _take_first(len(ways) - 1, len(most), most, taken)
    is_sample = True
    while is_sample:
        weight[:] = 1
        values[:] = 0
        for kind in range(len(most)):
            times = taken[kind]
            if times:
                for lane in range(lanes):
                    weight[lane] *= ways[times, np.uint64(counts[kind, lane])]
                for action in range(actions):
                    for lane in range(lanes):
                        values[action, lane] += times * examples[kind, action, lane]
        column_max(values, top)
        ties[:] = 0
        for action in range(actions):
            for lane in range(lanes):
                ties[lane] += values[action, lane] >= top[lane] - tolerance
        for lane in range(lanes):
            total[lane] += weight[lane]
            weight[lane] /= ties[lane]
        for action in range(actions):
            for lane in range(lanes):
                is_best = values[action, lane] >= top[lane] - tolerance
                replies[action, lane] += weight[lane] * is_best
        is_sample = _take_next(most, taken)
    for action in range(actions):
        for lane in range(lanes):
            replies[action, lane] /= total[lane]


@inline
def _take_first(size: int, kinds: int, counts: Ints, taken: Ints) -> None:
    for kind in range(kinds):
        taken[kind] = min(size, counts[kind])
        size -= taken[kind]


@inline
def _take_next(counts: Ints, taken: Ints) -> bool:
    """Advance like an odometer whose digits keep their sum. False after the last sample."""
    before = 0
    for kind in range(len(counts)):
        if before and taken[kind] < counts[kind]:
            taken[kind] += 1
            _take_first(before - 1, kind, counts, taken)
            return True
        before += taken[kind]
    return False
