"""What a learner conditions on: the last few rounds, numbered so that they can index a table."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, cast

import numpy as np
from pydantic import Field

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import kernel
from netgames.core.program import Step
from netgames.core.seat import Seat
from netgames.errors import LimitError

Depth = Annotated[int, Field(ge=0, le=64)]
Whose = Literal["own", "others", "joint"]

MAX_SITUATIONS = 2**22


@dataclass(frozen=True)
class _ByParameters:
    method: Callable[[Any], Any]

    def __get__(self, instance: object, owner: type) -> Any:
        return self.method(owner() if instance is None else instance)


def by_parameters[T](method: Callable[[Any], T]) -> T:
    """Declare `needs` or `chang_class` by a method. The class shows the value for its defaults."""
    return cast(T, _ByParameters(method))


class Rows(NamedTuple):
    """A table with a row for each situation, and a working copy of each lane's current row."""

    current: Floats
    load: list[Step]
    store: list[Step]
    table: Floats


class Situations:
    """Histories of up to `depth` rounds. The shorter ones, which open an episode, come first."""

    def __init__(self, seat: Seat, depth: int, whose: Whose) -> None:
        self._seat = seat
        self._parts: list[tuple[Ints, tuple[int, ...]]] = []
        if depth and whose != "others":
            self._parts.append((seat.action.reshape(1, -1), (seat.actions,)))
        if depth and whose != "own":
            self._parts.append((seat.others_actions, seat.others_counts))
        outcomes = math.prod(count for _, counts in self._parts for count in counts)
        self.openings = sum(outcomes**length for length in range(depth))
        self.count: int = self.openings + outcomes**depth
        if self.count > MAX_SITUATIONS:
            raise LimitError(
                f"A memory of {depth} rounds has more than {MAX_SITUATIONS:,} situations in this "
                "game. Use a shorter memory."
            )
        self.now: Ints = seat.state(dtype=np.int64, episodic=True)
        self.remember = self._advance(self.now)

    def rows(self, size: int, initial: float) -> Rows:
        table = self._seat.state(self.count, size, initial=initial)
        if self.count == 1:
            return Rows(table[0], [], [], table)
        row = self._seat.scratch(size)
        return Rows(row, [_load(table, self.now, row)], [_store(row, self.now, table)], table)

    def look_ahead(self, rows: Rows) -> tuple[Floats, list[Step]]:
        """The row of the situation that the last round led to, and the steps that fetch it."""
        if self.count == 1:
            return rows.current, []
        then, row = self._seat.scratch(dtype=np.int64), self._seat.scratch(len(rows.current))
        return row, [*self._advance(then), _load(rows.table, then, row)]

    def _advance(self, target: Ints) -> list[Step]:
        if self.count == 1:
            return []
        steps: list[Step] = []
        source = self.now
        for actions, counts in self._parts:
            steps.append(_append_digits(source, actions, np.array(counts, np.int64), target))
            source = target
        return [*steps, _drop_oldest(self.openings, self.count, target)]


@kernel
def _append_digits(number: Ints, digits: Ints, bases: Ints, longer: Ints) -> None:
    for lane in range(len(number)):
        longer[lane] = number[lane]
    for place in range(len(bases)):
        base = bases[place]
        for lane in range(len(number)):
            longer[lane] = longer[lane] * base + digits[place, lane]


@kernel
def _drop_oldest(openings: int, count: int, situation: Ints) -> None:
    full = count - openings
    for lane in range(len(situation)):
        # In floats, which are exact at these sizes, since integer division does not vectorise.
        longer = situation[lane] + 1
        situation[lane] = longer - full * int(max(longer - openings, 0) / full)


@kernel
def _load(table: Floats, situation: Ints, row: Floats) -> None:
    for column in range(len(row)):
        for lane in range(len(situation)):
            row[column, lane] = table[np.uint64(situation[lane]), column, lane]


@kernel
def _store(row: Floats, situation: Ints, table: Floats) -> None:
    for column in range(len(row)):
        for lane in range(len(situation)):
            table[np.uint64(situation[lane]), column, lane] = row[column, lane]
