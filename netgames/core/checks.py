"""Checks on the plain arguments of public functions."""

import operator
from typing import Any

from netgames.errors import InputError, LimitError


def checked_count(name: str, value: Any, limit: int | None = None) -> int:
    """`value` as a positive `int`."""
    try:
        count = operator.index(value)
    except TypeError:
        count = 0
    if count < 1 or isinstance(value, bool):
        raise InputError(f"{name} must be a positive integer, not {value!r}.")
    if limit is not None and count > limit:
        raise LimitError(f"{name} is {count:,}; the limit is {limit:,}.")
    return count
