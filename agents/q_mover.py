"""A mover that learns to choose macro actions from a few local features (Chang's slides 44-47)."""

import math
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError, model_validator

from netgames.agents.movers import mover_chart
from netgames.agents.responses import best_reply, explore
from netgames.core import adhoc
from netgames.core.arrays import Floats, Floats32, Ints, Streams
from netgames.core.atomic import write_atomically
from netgames.core.checks import checked_count
from netgames.core.information import Information
from netgames.core.kernel import inline, kernel
from netgames.core.learner import Learner, Rule
from netgames.core.piloting import longest_hop
from netgames.core.program import Program
from netgames.core.rules import Rules
from netgames.core.seat import Seat
from netgames.core.spec import Probability
from netgames.core.streams import TRAINING_RUNS, seed_key, uniform
from netgames.core.world import lanes_of
from netgames.errors import InputError

SITUATIONS = (3, 3, 2, 2, 3)
"""The features: free, needed or spare at its post; no gap, one that it can close or a wider one;
whether it carries a flow; whether it overhears a long hop; and 0, 1 to 2, or more neighbours."""

_STATES, _MACROS = math.prod(SITUATIONS), len(adhoc.MACROS)
_LONG_HOP = 0.6
_TRAINING_LANES = 256  # played side by side, so that successive updates come from different layouts
_STAGES, _BATCHES_PER_TRIAL_BATCH = 8, 24
_MAX_FILE_BYTES = 2**20

Row = Annotated[tuple[FiniteFloat, ...], Field(min_length=_MACROS, max_length=_MACROS)]
Table = Annotated[tuple[Row, ...], Field(min_length=_STATES, max_length=_STATES)]


class _Saved(BaseModel):
    format: Literal["netgames q_mover"]
    version: Literal[1]
    values: Table
    trained_steps: NonNegativeInt


class QMover(Learner):
    """Q-learning over macro actions, rewarded by the change in the shared reward.

    The change credits a node for what it has just done, where the level mostly reflects the layout.
    In `play` each seat learns alone. `train` pools every seat's experience into one frozen table.
    """

    needs = Information.OWN_PAYOFF | Information.OBSERVATIONS

    values: Table | None = None
    """The table to start from, with a row for each situation and a column for each macro."""

    file: Path | None = None
    """A table that `save` wrote. With it, `rate` and `exploration` default to 0."""

    trained_steps: NonNegativeInt = 0
    """The rounds of `train` behind the table, summed over the seats. Results state it."""

    rate: Probability = 0.05
    """The learning rate. At 0 the table is frozen."""

    exploration: Probability = 0.1
    """The probability of a random macro."""

    discount: Annotated[float, Field(ge=0, lt=1)] = 0.9
    """The weight of the next situation's value."""

    @model_validator(mode="before")
    @classmethod
    def _load(cls, given: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(given.get("file"), str | PathLike):
            return given
        saved = _read(Path(given["file"]))
        if given.get("values") not in (None, saved.values):
            raise ValueError("give values or a file, not both.")
        table = {"values": saved.values, "trained_steps": saved.trained_steps}
        return {"rate": 0.0, "exploration": 0.0} | given | table

    def __str__(self) -> str:
        shown = self.changed_parameters() | {"values": None, "trained_steps": None}
        if self.file is not None:  # which implies these rates
            shown |= {key: getattr(self, key) or None for key in ("rate", "exploration")}
        elif self.values is not None:
            shown["values"] = "<table>"
        settings = ",".join(f"{key}={x}" for key, x in shown.items() if x is not None)
        return f"{self.name()}:{settings}" if settings else self.name()

    def bind(self, seat: Seat) -> Rule:
        chart, seen = mover_chart(seat), seat.observation
        if chart.movement != adhoc.MACRO:
            raise seat.refuse('it needs actions="macro"')
        values = seat.state(_STATES, _MACROS, initial=self.values or 0)
        earned = seat.state(initial=np.nan, episodic=True)
        before, after = seat.scratch(dtype=np.int64), seat.scratch(dtype=np.int64)
        row, strategy = seat.scratch(_MACROS), seat.scratch(_MACROS)
        experience = before, seat.action, seat.reward, after, earned
        return Rule(
            strategy,
            decide=[
                _recognise(seen, chart.slots, before),
                _look_up(before, values, row),
                best_reply(seat, row, strategy),
                explore(strategy, self.exploration, strategy),
            ],
            update=[
                _recognise(seen, chart.slots, after),
                _learn_alone(*experience, self.rate, self.discount, values),
            ],
        )

    def train(self, env: Any, *, episodes: int = 4000, rounds: int = 100, seed: int = 0) -> Self:
        """A frozen copy whose table all seats of `env` have learned together, on new layouts.

        No run of `play` is among them. An entry's learning rate falls with its visits.
        A frozen mover trains at the default rates.

        The others' gains are noise that can make a table prefer to stand still for a while. So it
        is tried on a few of the layouts after each eighth of the training, and the best is kept.
        """
        rules = getattr(getattr(env, "unwrapped", env), "rules", env)
        if not isinstance(rules, Rules) or rules.name() != "adhoc_connectivity":
            raise InputError(f"q_mover trains in adhoc_connectivity, not {rules}.")
        episodes, rounds = checked_count("episodes", episodes), checked_count("rounds", rounds)
        key, seats = seed_key(seed), range(len(rules.agents))
        world = rules.world(min(episodes, max(1, _TRAINING_LANES // len(seats))))
        seat = Seat(world, seats, self)
        self.bind(seat)  # refuses what it cannot play
        pupil = self if self.rate else QMover()
        values, visits = np.zeros((2, _STATES, _MACROS))
        values[:] = self.values or 0
        before, after = np.zeros((2, seat.lanes), np.int64)
        earned, actions = seat.scratch(), lanes_of(world.actions, seats)
        sight = seat.observation, mover_chart(seat).slots
        experience = before, actions, seat.reward, after, earned
        look, streams = _recognise(*sight, before), world.streams()
        trial = Program([look, _act_together(before, values, 0.0, streams, actions), world.advance])
        lesson = Program(
            [
                look,
                _act_together(before, values, pupil.exploration, streams, actions),
                world.advance,
                _recognise(*sight, after),
                _learn_together(*experience, pupil.rate, self.discount, visits, values),
            ]
        )

        def play(one_round: Program, batches: Ints) -> float:
            total, rewards = 0.0, seat.reward[: world.runs]
            for first in batches.tolist():
                world.reset(key, TRAINING_RUNS + first)
                earned[:] = np.nan
                for _ in range(rounds):
                    one_round()
                    total += rewards.sum()
            return total

        batches = np.arange(0, episodes, world.runs)
        stages = np.array_split(batches, min(_STAGES, len(batches)))
        trial_batches, tables = batches[::_BATCHES_PER_TRIAL_BATCH], {}
        for stage in stages:
            play(lesson, stage)
            tables[play(trial, trial_batches)] = values.tolist()
        played = len(batches) + len(stages) * len(trial_batches)
        steps = self.trained_steps + played * rounds * seat.lanes
        return self.replace(
            values=tables[max(tables)], trained_steps=steps, file=None, rate=0.0, exploration=0.0
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as JSON, for `q_mover:file=...`."""
        if self.values is None:
            raise InputError("This q_mover has no table to save: call train first.")
        saved = _Saved(
            format="netgames q_mover",
            version=1,
            values=self.values,
            trained_steps=self.trained_steps,
        )
        write_atomically(Path(path), saved.model_dump_json())


def _read(path: Path) -> _Saved:
    try:
        with path.open("rb") as file:
            return _Saved.model_validate_json(file.read(_MAX_FILE_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError:
        raise InputError(f"{path} is not a q_mover table of version 1.") from None


@kernel
def _recognise(seen: Floats32, slots: int, situations: Ints) -> None:
    for lane in range(len(seen)):
        own = seen[lane]
        post = 1 if own[adhoc.NEEDED] else 2 * (own[adhoc.POSTED] > 0)
        gap = 1 if own[adhoc.GAP_SHARE] == 1 else 2 * (own[adhoc.GAP_SHARE] > 0)
        carries, hears_long = own[adhoc.CARRIES] > 0, longest_hop(own, slots)[0] > _LONG_HOP
        crowd = int(own[adhoc.CROWD] > 0) + int(own[adhoc.CROWD] > 0.4)
        situations[lane] = (((post * 3 + gap) * 2 + carries) * 2 + hears_long) * 3 + crowd


@kernel
def _look_up(situations: Ints, values: Floats, row: Floats) -> None:
    for macro in range(len(row)):
        for lane in range(len(situations)):
            row[macro, lane] = values[situations[lane], macro, lane]


@inline
def _improve(
    values: Floats, before: int, macro: int, gain: float, after: int, rate: float, discount: float
) -> None:
    if not math.isnan(gain):  # an episode's first reward has nothing to be compared with
        ahead = values[after, 0]
        for other in range(1, _MACROS):
            ahead = max(ahead, values[after, other])
        values[before, macro] += rate * (gain + discount * ahead - values[before, macro])


@kernel
def _learn_alone(
    before: Ints,
    macros: Ints,
    rewards: Floats,
    after: Ints,
    earned: Floats,
    rate: float,
    discount: float,
    values: Floats,
) -> None:
    for lane in range(len(macros)):
        gain, earned[lane] = rewards[lane] - earned[lane], rewards[lane]
        _improve(values[:, :, lane], before[lane], macros[lane], gain, after[lane], rate, discount)


@kernel
def _learn_together(
    before: Ints,
    macros: Ints,
    rewards: Floats,
    after: Ints,
    earned: Floats,
    rate: float,
    discount: float,
    visits: Floats,
    values: Floats,
) -> None:
    for lane in range(len(macros)):
        gain, earned[lane] = rewards[lane] - earned[lane], rewards[lane]
        visits[before[lane], macros[lane]] += 1
        slowed = rate / (1 + rate * (1 - discount) * visits[before[lane], macros[lane]])
        _improve(values, before[lane], macros[lane], gain, after[lane], slowed, discount)


@kernel
def _act_together(
    situations: Ints, values: Floats, exploration: float, streams: Streams, macros: Ints
) -> None:
    for lane in range(len(macros)):
        draw = uniform(streams, lane % len(streams))
        is_random = draw < exploration
        greedy = values[situations[lane]].argmax()
        macros[lane] = min(int(draw / exploration * _MACROS), _MACROS - 1) if is_random else greedy
