"""The analysis of Wu et al., sections 3 and 4, for given parameters."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from netgames.core.arrays import Floats
from netgames.envs.rate_allocation.rules import HIGH, LOW, RateAllocation
from netgames.errors import InputError
from netgames.games import Game

_ON_THRESHOLD = 1e-12


@dataclass(frozen=True)
class Analysis:
    """Bids are `LOW` (0) and `HIGH` (1). Pairs hold the first receiver's entry first."""

    expected_game: Game
    throughput: Floats
    """The transmitter's expected rate for each pair of bids."""
    thresholds: tuple[float, float]
    """b1 ≤ b2. Bidding low is dominant where p_high is below both, and high where above both."""
    dominant_bids: tuple[int | None, ...]
    """Each receiver's strictly dominant bid, if it has one."""
    pure_equilibria: tuple[tuple[int, ...], ...]
    mixed_equilibrium: tuple[float, ...] | None
    """Each receiver's probability of bidding high, if there is one isolated, fully mixed one."""
    optimum: tuple[int, ...]
    """The bids with the highest throughput."""
    price_of_anarchy: float
    """The highest throughput over that of the worst pure equilibrium (equation 16)."""


def analyse(env: Any) -> Analysis:
    """Analyse a `rate_allocation` environment, or its rules."""
    rules = getattr(getattr(env, "unwrapped", None), "rules", env)
    if not isinstance(rules, RateAllocation):
        raise InputError(f"Expected a rate_allocation environment, not {env!r}.")
    (r1, r2, r3), (c, d) = rules.rates, rules.fines
    # A high bid pays more than a low one above these, against a low and against a high bid.
    break_even = np.array([(c + r1) / (c + r3), d / (d + r2)])
    margins = np.subtract.outer(rules.p_high, break_even)
    margins[np.abs(margins) <= _ON_THRESHOLD] = 0
    gains = margins * (c + r3, d + r2)  # of bidding high, by receiver and the other's bid

    def is_best(receiver: int, bid: int, other: int) -> bool:
        return bool(gains[receiver, other] * (1 if bid == HIGH else -1) >= 0)

    pairs = list(product((LOW, HIGH), repeat=2))
    equilibria = tuple((a, b) for a, b in pairs if is_best(0, a, b) and is_best(1, b, a))
    throughput = rules.expectation(rules.deliveries).sum(axis=0)
    worst = min(throughput[bids] for bids in equilibria)
    is_mixed = (np.sign(gains).prod(axis=1) < 0).all()
    return Analysis(
        expected_game=rules.expected_game,
        throughput=throughput,
        thresholds=(float(break_even.min()), float(break_even.max())),
        dominant_bids=tuple(HIGH if min(x) > 0 else LOW if max(x) < 0 else None for x in gains),
        pure_equilibria=equilibria,
        # Each mixes so that the other gains nothing either way (equations 4 and 5).
        mixed_equilibrium=tuple(float(a / (a - b)) for a, b in gains[::-1]) if is_mixed else None,
        optimum=max(pairs, key=lambda bids: throughput[bids]),
        price_of_anarchy=float(throughput.max() / worst) if worst else float("inf"),
    )
