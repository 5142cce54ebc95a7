"""The records that the explorer's kernels share, and the hash set that numbers states.

A state's *outline* is what is left when unbounded memories, such as beliefs, are replaced by the
actions that they favour. States with one outline make the same *moves*. A *node* is a state that
has been reached, and it has an *edge* for each move of its outline.
"""

import numpy as np

from netgames.core.arrays import Floats, Ints
from netgames.core.kernel import inline

RARE = 1e-12
"""A move less likely than this is not expected even in the longest run that `play` allows."""

UNKNOWN = -1
"""An index that has not been found yet."""

ENDLESS = -2
"""An edge to `ENDLESS - i` enters outline i, and stays among outlines for ever."""


def record(integers: str, reals: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in integers.split()] + [(name, "f8") for name in reals.split()]
    return np.dtype(fields, align=True)


OUTLINE = record("first_move moves common_moves place")
MOVE = record("outline joint next due", "probability")
"""`next` is the outline that follows if no learner changes what it favours. From the depth
at which a move is `due`, it is followed however little mass it carries, to find that out."""
NODE = record("outline parent depth", "mass")
EDGE = record("source move target")
LANE = record("edge outline target")
PROGRESS = record(
    "outlines moves nodes edges followed cursor lanes risked rounded", "threshold rarest"
)


@inline
def same(first: Floats, second: Floats) -> bool:
    for column in range(len(first)):  # noqa: SIM110 (Numba has no generator expressions)
        if first[column] != second[column]:
            return False
    return True


@inline
def intern(key: Floats, keys: Floats, count: int, slots: Ints) -> int:
    """The index of `key` among the first `count` keys; if it is new, it becomes number `count`."""
    digest = np.uint64(0)
    for column in range(len(key)):
        bits = np.float64(key[column] + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
        digest = (digest ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    slot = np.int64(digest >> np.uint64(1)) & (len(slots) - 1)
    while slots[slot]:
        if same(key, keys[slots[slot] - 1]):
            return int(slots[slot] - 1)
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = count + 1
    for column in range(len(key)):
        keys[count, column] = key[column]
    return count
