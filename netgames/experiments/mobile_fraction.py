"""Chang's slide 48: the share of a network's nodes that must be mobile for it to connect itself."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.checks import checked_count
from netgames.core.kernel import kernel
from netgames.core.learner import Learner
from netgames.core.plane import spanning_tree
from netgames.core.program import Program
from netgames.core.streams import seed_key
from netgames.engine.lineup import LearnerLike, as_learner, rules_of
from netgames.engine.match import Match
from netgames.engine.shards import available_cores
from netgames.envs.adhoc import AdhocConnectivity, mobility_bound, spanning_tree_relays
from netgames.envs.adhoc.rules import MAX_NODES
from netgames.errors import InputError, unknown_name

if TYPE_CHECKING:
    from pandas import DataFrame

SLIDE_48 = {
    25: (1.0, 0.21),
    50: (0.85, 0.25),
    100: (0.85, 0.19),
    200: (0.8, 0.17),
    400: (0.8, 0.14),
}
"""By static nodes: the halved range in units of r_n, and the slide's mobile fraction."""

DEADLINE, HOLD = 300, 50
"""A layout counts as connected if it is so within `DEADLINE` steps and stays so for `HOLD` more."""

MOST_MOBILE = 0.8
"""The mobile fraction at which the search gives up."""

_MAX_LAYOUTS = 100_000
_CHUNK = 10  # steps between looks at the outcome


def smallest_mobile_fraction(
    env: Any,
    mover: LearnerLike = "plug_and_explore",
    *,
    layouts: int = 1,
    seed: int = 0,
    threads: int | None = None,
) -> Floats:
    """For each layout, the least mobile / (static + mobile) with which `mover` connects it.

    Each number of movers gets one try, from the fewest upward; the result is NaN if none up to
    `MOST_MOBILE` succeeds. Layout i is run i of `play` with this seed. `env` is an
    `adhoc_connectivity`, whose `mobile_nodes` is ignored.
    """
    rules, learner, key = rules_of(env), as_learner(mover), seed_key(seed)
    if not isinstance(rules, AdhocConnectivity):
        raise InputError(f"This needs adhoc_connectivity, not {rules.name()}.")
    threads = available_cores() if threads is None else checked_count("threads", threads, 1024)
    static = rules.static_nodes
    # A relay is within range of at most five components, so it removes at most four.
    fewest = -(-(np.array(_count_components(rules, layouts, key)) - 1) // 4)
    needed = np.where(fewest == 0, 0.0, np.nan)
    most = min(round(static * MOST_MOBILE / (1 - MOST_MOBILE)), MAX_NODES)
    stopped: list[bool] = []
    with ThreadPoolExecutor(threads) as pool:
        try:
            for movers in range(max(1, min(fewest)), most + 1):
                pending = np.flatnonzero(np.isnan(needed) & (fewest <= movers)).tolist()
                shares = [pending[i::threads] for i in range(min(threads, len(pending)))]
                tries = (
                    pool.submit(_Trial(rules, movers, learner).connected, key, share, stopped)
                    for share in shares
                )
                for attempt in list(tries):
                    needed[attempt.result()] = movers
                if not np.isnan(needed).any():
                    break
        finally:
            stopped.append(True)
    return np.asarray(needed / (static + needed))


def slide_48(
    layouts: int = 100,
    *,
    sizes: Iterable[int] = tuple(SLIDE_48),
    movers: Iterable[LearnerLike] = ("plug_and_explore", "relay_planner"),
    actions: str = "velocity",
    seed: int = 0,
    threads: int | None = None,
    progress: Callable[[float], object] | None = None,
) -> "DataFrame":
    """A row for each size and method, all on the same layouts.

    The columns are static_nodes, radio_range, method ("spanning_tree" or a mover), fraction (the
    mean), error (its standard error), unconnected (layouts that were given up, which count as
    `MOST_MOBILE`), slide (the slide's fraction) and bound (slide 41's).
    """
    import pandas as pd

    sizes, learners = list(sizes), [as_learner(mover) for mover in movers]
    if unknown := [size for size in sizes if size not in SLIDE_48]:
        raise unknown_name("size", unknown[0], map(str, SLIDE_48))
    rows, done = [], 0
    for size in sizes:
        reach, slide = SLIDE_48[size]
        # Flows do not bear on connectivity, and take time to route.
        rules = AdhocConnectivity(static_nodes=size, radio_range=reach, actions=actions, flows=0)
        relays = np.array([*map(spanning_tree_relays, _layouts(rules, layouts, seed_key(seed)))])
        fractions = {"spanning_tree": relays / (size + relays)}
        for learner in learners:
            fractions[str(learner)] = smallest_mobile_fraction(
                rules, learner, layouts=layouts, seed=seed, threads=threads
            )
            done += size
            if progress is not None:
                progress(done / (sum(sizes) * len(learners)))
        for method, values in fractions.items():
            counted = pd.Series(values).fillna(MOST_MOBILE)
            rows.append(
                {
                    "static_nodes": size,
                    "radio_range": reach,
                    "method": method,
                    "fraction": counted.mean(),
                    "error": counted.sem(),
                    "unconnected": int(np.isnan(values).sum()),
                    "slide": slide,
                    "bound": mobility_bound(1 / 2),
                }
            )
    return pd.DataFrame(rows)


def _layouts(rules: AdhocConnectivity, layouts: int, key: np.uint64) -> Iterable[Floats]:
    world = rules.world(1)
    for layout in range(checked_count("layouts", layouts, _MAX_LAYOUTS)):
        world.reset(key, layout)
        yield world.places[0, : rules.static_nodes].copy()


def _count_components(rules: AdhocConnectivity, layouts: int, key: np.uint64) -> list[int]:
    edges = (points[spanning_tree(points)] for points in _layouts(rules, layouts, key))
    return [1 + int((np.linalg.norm(x[:, 0] - x[:, 1], axis=1) > 1).sum()) for x in edges]


class _Trial:
    """Plays single layouts with one number of movers, each only until its outcome is known."""

    def __init__(self, rules: AdhocConnectivity, movers: int, learner: Learner) -> None:
        seated = dict.fromkeys(range(movers), learner)
        self._match = Match(rules.replace(mobile_nodes=movers), seated, 1)
        world = self._match.world
        self._streak = world.memory.state(1, dtype=np.int64)
        watch = _watch(world.rewards[0], world.round, self._streak)
        self._play = Program([*self._match.round(), watch], _CHUNK)

    def connected(self, key: np.uint64, layouts: Sequence[int], stopped: list[bool]) -> list[int]:
        return [x for x in layouts if not stopped and self._connects(key, x, stopped)]

    def _connects(self, key: np.uint64, layout: int, stopped: list[bool]) -> bool:
        self._match.reset(key, layout)
        rounds, streak = self._match.world.round, self._streak
        while streak[0] <= HOLD and (rounds[0] < DEADLINE or streak[0]) and not stopped:
            self._play()
        return bool(streak[0] > HOLD)


@kernel
def _watch(connectivity: Floats, rounds: Ints, streak: Ints) -> None:
    """Count the connected steps in a row. A streak cannot begin late, nor be lost once complete."""
    if streak[0] <= HOLD:
        goes_on = connectivity[0] == 1 and (streak[0] > 0 or rounds[0] <= DEADLINE)
        streak[0] = streak[0] + 1 if goes_on else 0
