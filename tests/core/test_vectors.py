import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from netgames.core.memory import record_type
from netgames.core.vectors import full, insert, least, load, store, where

WORDS = st.integers(-(2**63), 2**63 - 1)
FLOATS = arrays(np.float64, 64, elements=st.floats(-1e6, 1e6))


def holding(values):
    records = np.zeros(1, record_type(row=(values.dtype, len(values))))
    records["row"] = values
    return records


def flags(bits):
    return np.array([bits >> bit & 1 for bit in range(64)], bool)


@numba.njit(boundscheck=True)
def mix(a, b, number, bits, target, first):
    left, right = load(a[0].row), load(b[0].row)
    store(target, first, where(bits, (left - number) * right + left, -1))
    return left <= right


@numba.njit
def least_among(bits, records):
    return least(where(bits, load(records[0].row), 2**16 - 1))


@numba.njit
def keep_eight(numbers, target):
    best = full(8, 2**63 - 1)
    for number in numbers:
        best = insert(best, number)
    store(target, 0, best)


@given(FLOATS, FLOATS, st.floats(-9, 9), WORDS, st.sampled_from([np.float32, np.float64]))
def test_arithmetic_is_numpys_to_the_last_bit(a, b, number, bits, dtype):
    target = np.zeros(66, dtype)
    is_at_most = mix(holding(a), holding(b), number, bits, target, 1)
    expected = np.where(flags(bits), (a - number) * b + a, -1).astype(dtype)
    assert target.tolist() == [0, *expected, 0]
    assert flags(is_at_most).tolist() == (a <= b).tolist()


@pytest.mark.parametrize("first", [-1, 3])
def test_bounds_checks_cover_both_ends_of_a_store(first):
    records = holding(np.zeros(64))
    with pytest.raises(IndexError):
        mix(records, records, 0.0, 0, np.zeros(66), first)


@given(arrays(np.uint16, 64), WORDS)
def test_least(values, bits):
    assert least_among(bits, holding(values)) == values[flags(bits)].min(initial=2**16 - 1)


@given(st.lists(WORDS, max_size=30))
def test_insert_keeps_the_smallest_in_order(numbers):
    target = np.zeros(8, np.int64)
    keep_eight(np.array(numbers, np.int64), target)
    assert target.tolist() == sorted(numbers + [2**63 - 1] * 8)[:8]
