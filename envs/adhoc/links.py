"""Find which nodes of one run are in range of each other, in time linear in nodes and links."""

import math
from typing import Any, TypeAlias

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic
from numpy.typing import NDArray

from netgames.core.arrays import Floats
from netgames.core.kernel import inline

Indices: TypeAlias = NDArray[np.uint32]

_WINDOW, _BURST = 32, 8
_NODE, _START, _NEAR = range(3)  # the columns of a window


@inline
def unsigned(index: int) -> int:
    """Indexing with this spares Numba the check for a negative index."""
    return np.uint32(index)  # type: ignore[return-value]


@inline
def squared_distance(places: Floats, a: int, b: int) -> float:
    return float((places[a, 0] - places[b, 0]) ** 2 + (places[a, 1] - places[b, 1]) ** 2)


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, values: builder.ctpop(values[0])


@inline
def find_links(places: Floats, radius: float) -> tuple[Indices, Indices]:
    """`starts` and `ends`: the nodes within 1 of node i are `ends[starts[i] : starts[i + 1]]`.

    The nodes are sorted by cell, and each is tested against a few windows of that order. The
    windows are listed, tested and read in three passes, so that no branch waits for a distance.
    """
    nodes = len(places)
    # The cells are square, over 1 wide, and have a border of empty ones.
    across = max(1, min(int(1.999 * radius), 2 * int(math.sqrt(nodes))))
    side, scale = across + 2, across / (2 * radius)
    # One allocation, with room at its end, since a burst may read a window past `by_cell`.
    indices = np.zeros(4 * nodes + side * side + _WINDOW, np.uint32)
    cells, ranks, by_cell = indices[:nodes], indices[nodes:], indices[2 * nodes :]
    starts, bounds = indices[3 * nodes : 4 * nodes + 1], indices[4 * nodes + 1 :]
    for node in range(nodes):
        column = min(int((places[node, 0] + radius) * scale), across - 1)
        row = min(int((places[node, 1] + radius) * scale), across - 1)
        cells[node] = (row + 1) * side + column + 1
        bounds[cells[node]] += 1
    total = fullest = 0
    for cell in range(side * side + 2):
        total, fullest = total + bounds[cell], max(fullest, bounds[cell])
        bounds[cell] = total
    in_order = np.full((2, nodes + _WINDOW), np.inf)
    for node in range(nodes):
        bounds[cells[node]] -= 1
        rank = ranks[node] = bounds[cells[node]]
        by_cell[rank] = node
        in_order[0, rank], in_order[1, rank] = places[node, 0], places[node, 1]
    windows = np.empty((nodes * (3 + 9 * fullest // _WINDOW) + 1, 3), np.uint32)
    listed = _list_windows(cells, side, bounds, windows)
    ends = np.empty(_test_windows(places, in_order, ranks, listed, windows) + _BURST, np.uint32)
    _read_windows(windows, listed, by_cell, starts, ends)
    return starts, ends


@inline
def _list_windows(cells: Indices, side: int, bounds: Indices, windows: Indices) -> int:
    """Cover the nine cells around each node. A window may well reach into the next rows."""
    listed = 0
    for node in range(len(cells)):
        first = 0
        for row in range(-1, 2):
            left = unsigned(cells[node] + row * side - 1)
            first, stop = max(first, int(bounds[left])), int(bounds[left + 3])
            while True:
                windows[unsigned(listed), _NODE], windows[unsigned(listed), _START] = node, first
                is_needed = first < stop
                listed, first = listed + is_needed, first + is_needed * _WINDOW
                if first >= stop:
                    break
    return listed


@inline
def _test_windows(
    places: Floats, in_order: Floats, ranks: Indices, listed: int, windows: Indices
) -> int:
    """Set a bit for each other node that is in range, and count them all. This runs in vectors."""
    links = 0
    for window in range(listed):
        node, first = windows[window, _NODE], windows[window, _START]
        x, y, near = places[node, 0], places[node, 1], 0
        for bit in range(_WINDOW):
            at = np.uint64(first) + np.uint64(bit)
            near |= ((in_order[0, at] - x) ** 2 + (in_order[1, at] - y) ** 2 <= 1) << bit
        near &= ~(1 << min(unsigned(ranks[node] - first), _WINDOW))
        windows[window, _NEAR] = near
        links += _count_bits(near)
    return links


@inline
def _read_windows(
    windows: Indices, listed: int, by_cell: Indices, starts: Indices, ends: Indices
) -> None:
    """Links are written in bursts of one length, and the next window overwrites any excess."""
    links = 0
    for window in range(listed):
        first, near = windows[window, _START], np.int64(windows[window, _NEAR])
        at, links = np.uint64(links), links + _count_bits(near)
        starts[windows[window, _NODE] + 1] = links
        while True:
            for _ in range(_BURST):
                ends[at] = by_cell[unsigned(first + trailing_zeros(near | 1 << _WINDOW))]
                at, near = at + np.uint64(1), near & (near - 1)
            if not near:
                break
