"""The arrays of a batch: allocated under a limit, and reset, saved and restored together."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from netgames.core.arrays import Array
from netgames.core.limits import check_bytes

_CACHE_LINE = 64


class Memory:
    """Hands out arrays whose addresses never change, since bound kernels point into them."""

    def __init__(self, owner: str) -> None:
        self.bytes = 0
        self._owner = owner
        self._states: list[tuple[Array, ArrayLike]] = []

    def scratch(self, *shape: int, dtype: DTypeLike = np.float64) -> Array:
        """An array of zeros for values that are recomputed before they are read."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        check_bytes(self.bytes + size, self._owner)
        self.bytes += size
        # Vector loads are slower when they straddle cache lines.
        block = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
        start = -block.ctypes.data % _CACHE_LINE
        return block[start : start + size].view(dtype).reshape(shape)

    def state(self, *shape: int, initial: ArrayLike = 0, dtype: DTypeLike = np.float64) -> Array:
        """An array that carries over from round to round. `initial` is broadcast to its shape."""
        array = self.scratch(*shape, dtype=dtype)
        array[...] = initial
        self._states.append((array, initial))
        return array

    @property
    def states(self) -> list[Array]:
        return [array for array, _ in self._states]

    def reset(self) -> None:
        for array, initial in self._states:
            array[...] = initial

    def save(self) -> list[Array]:
        return [array.copy() for array in self.states]

    def restore(self, saved: Sequence[Any]) -> None:
        for array, values in zip(self.states, saved, strict=True):
            array[...] = values


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def record_type(**fields: DTypeLike) -> np.dtype[np.void]:
    """Padded so that in an array of them no field straddles more cache lines than it must."""
    packed = np.dtype(list(fields.items()), align=True)
    unit = min(1 << (packed.itemsize - 1).bit_length(), _CACHE_LINE)
    size = -(-packed.itemsize // unit) * unit
    return np.dtype(
        {"names": [*fields], "formats": [*fields.values()], "itemsize": size}, align=True
    )
