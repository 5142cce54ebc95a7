"""A paper's claims, our measurements, and the verdicts that follow from them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from netgames.experiments.statistics import CONFIDENCE
from netgames.experiments.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TAIL = (1 - CONFIDENCE) / 2


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "does not hold"
    OPEN = "cannot be compared"


class Measure(NamedTuple):
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def exact(cls, value: float) -> Self:
        return cls(float(value), float(value), float(value))

    @classmethod
    def mean(cls, samples: ArrayLike) -> Self:
        """Of independent samples, with Student's interval."""
        values = np.asarray(samples, dtype=np.float64)
        return cls.around(values.mean(), values.std(ddof=1) / math.sqrt(len(values)), len(values))

    @classmethod
    def around(cls, mean: float, standard_error: float, samples: int) -> Self:
        reach = standard_error * special.stdtrit(samples - 1, 1 - _TAIL)
        return cls(float(mean), float(mean - reach), float(mean + reach))

    @classmethod
    def share(cls, flags: ArrayLike) -> Self:
        """Of independent trials, with Clopper and Pearson's interval."""
        hits, trials = int(np.count_nonzero(flags)), np.size(flags)
        low = special.betaincinv(hits, trials - hits + 1, _TAIL) if hits else 0
        high = special.betaincinv(hits + 1, trials - hits, 1 - _TAIL) if hits < trials else 1
        return cls(hits / trials, float(low), float(high))

    def __format__(self, style: str) -> str:
        value, low, high = (format(x, style).replace("-", "−") for x in self)
        return value if low == high else f"{value} [{low}, {high}]"


@dataclass(frozen=True)
class Bound:
    """Measurements that must all lie strictly between two limits. With no limit it only informs."""

    what: str
    measured: Measure | float | Mapping[str, Measure | float]
    style: str = ".3g"
    above: float = -math.inf
    below: float = math.inf

    @property
    def verdicts(self) -> set[Verdict]:
        if (self.above, self.below) == (-math.inf, math.inf):
            return set()
        return {self._judge(measure) for measure in self._measures.values()}

    def __str__(self) -> str:
        values = (f"{name} {x:{self.style}}".strip() for name, x in self._measures.items())
        limits = " and ".join(
            f"{sign} {self._show(limit)}"
            for sign, limit in ((">", self.above), ("<", self.below))
            if math.isfinite(limit)
        )
        return f"{self.what}{f' (must be {limits})' if limits else ''}: {', '.join(values)}."

    @property
    def _measures(self) -> dict[str, Measure]:
        named = self.measured if isinstance(self.measured, Mapping) else {"": self.measured}
        return {k: x if isinstance(x, Measure) else Measure.exact(x) for k, x in named.items()}

    def _judge(self, measure: Measure) -> Verdict:
        if self.above < measure.low and measure.high < self.below:
            return Verdict.HOLDS
        is_outside = measure.high <= self.above or measure.low >= self.below
        return Verdict.FAILS if is_outside else Verdict.OPEN

    def _show(self, limit: float) -> str:
        text = f"{100 * limit:g}%" if self.style.endswith("%") and limit else f"{limit:,g}"
        return text.replace("-", "−")


@dataclass(frozen=True)
class Equal:
    """An exact result that must be the one that the paper gives."""

    what: str
    found: object
    expected: object

    @property
    def verdicts(self) -> set[Verdict]:
        return {Verdict.HOLDS if self.found == self.expected else Verdict.FAILS}

    def __str__(self) -> str:
        if self.found == self.expected:
            return f"{self.what}: {self.found}, as claimed."
        return f"{self.what} (must be {self.expected}): {self.found}."


class Claim:
    """What a paper says and where, with the checks that decide it and any remarks as text."""

    def __init__(self, source: str, statement: str, *evidence: Bound | Equal | str) -> None:
        self.source, self.statement, self.evidence = source, statement, evidence

    @property
    def verdict(self) -> Verdict:
        """One failed check refutes it. It holds if it has checks, and every one is decided."""
        found = self._verdicts
        if Verdict.FAILS in found:
            return Verdict.FAILS
        return Verdict.HOLDS if found == {Verdict.HOLDS} else Verdict.OPEN

    @property
    def measurement(self) -> str:
        is_undecided = self.verdict is Verdict.OPEN and self._verdicts
        remark = ["The samples do not decide it."] if is_undecided else []
        return " ".join([*map(str, self.evidence), *remark])

    @property
    def _verdicts(self) -> set[Verdict]:
        return {v for check in self.evidence if not isinstance(check, str) for v in check.verdicts}

    def __repr__(self) -> str:
        return f"Claim({self.source}: {self.statement} {self.verdict})"


class Exhibit(NamedTuple):
    """A figure or a table, and the stem of its files' names."""

    name: str
    content: "Figure | Table"


type Findings = Iterator[Claim | Exhibit]
"""What each part of a paper yields."""


def claims_table(title: str, claims: Sequence[Claim]) -> Table:
    rows = [(f"{x.source}: {x.statement}", x.measurement, x.verdict) for x in claims]
    note = f"Brackets hold {CONFIDENCE:.0%} confidence intervals."
    return Table(title, ("Claim", "Measurement and criterion", "Verdict"), rows, note)
