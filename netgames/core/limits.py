"""The sizes past which a request is refused, before memory or time is spent on it."""

import math
from collections.abc import Iterable

from netgames.errors import LimitError

MAX_JOINT_ACTIONS = 2**22
"""Joint actions in a payoff table, or in anything else that enumerates them."""

MAX_TABLE_PLAYERS = 24
"""Players in a payoff table, which has an axis for each."""

MAX_PAYOFF = 1e100
"""The magnitude of a payoff, so that sums and squares over any number of rounds stay finite."""

MAX_ROUNDS = 10**12
"""Rounds in a run."""

MAX_BYTES = 4 * 2**30
"""Memory for one run's state, and for the results of one call."""


def count_joint_actions(action_counts: Iterable[int], purpose: str, advice: str = "") -> int:
    """The number of joint actions, or a `LimitError` that says what wanted to enumerate them."""
    count = math.prod(action_counts)
    if count > MAX_JOINT_ACTIONS:
        size = f"{count:,}" if count < 10**12 else f"about 10^{math.log10(count):.0f}"
        raise LimitError(
            f"{purpose} would enumerate {size} joint actions; "
            f"the limit is {MAX_JOINT_ACTIONS:,}. {advice}".strip()
        )
    return count


def check_bytes(size: int, purpose: str, advice: str = "") -> None:
    """Raise a `LimitError` if `size` bytes are more than one call may take."""
    if size > MAX_BYTES:
        raise LimitError(
            f"{purpose} would take {size // 2**20:,} MiB; "
            f"the limit is {MAX_BYTES // 2**20:,} MiB. {advice}".strip()
        )
