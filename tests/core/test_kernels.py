import gc
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from netgames.core import fastmath, streams
from netgames.core.kernel import kernel
from netgames.core.program import Program


@kernel
def fill(target, count, scale, negate):
    for i in range(target.shape[0]):
        for j in range(target.shape[1]):
            for k in range(target.shape[2]):
                target[i, j, k] = (100 * i + 10 * j + k + count) * (-scale if negate else scale)


@kernel
def step(value, factor, increment):
    value[0] = value[0] * factor + increment


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_kernel_gets_its_arguments_and_waits_to_be_run(dtype):
    target = np.zeros((2, 3, 4), dtype)
    call = fill(target, -7, 0.5, True)
    assert not target.any()
    call()
    expected = np.fromfunction(lambda i, j, k: (100 * i + 10 * j + k - 7) * -0.5, (2, 3, 4))
    np.testing.assert_array_equal(target, expected)


@pytest.mark.parametrize("argument", [np.zeros((4, 4))[:, 0], [1.0], None, "text"])
def test_a_kernel_refuses_what_it_cannot_address(argument):
    with pytest.raises(TypeError, match="C-contiguous"):
        step(argument, 1, 1)


def test_programs_nest_and_mix_with_python_in_order():
    value = np.zeros(1, np.int64)
    inner = Program([step(value, 2, 0), step(value, 1, 1)], repeats=3)
    mixed = Program([inner, lambda: np.negative(value, out=value), step(value, 1, 5)])
    del inner
    gc.collect()
    mixed.run(2)
    assert value[0] == -((-7 + 5) * 8 + 7) + 5
    assert not mixed.is_compiled


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_exception_in_a_kernel_stops_the_program():
    @kernel
    def fail(value):
        if value[0] == 2:
            raise ValueError("two")

    value = np.zeros(1, np.int64)
    with pytest.raises(RuntimeError, match="exception"):
        Program([step(value, 1, 1), fail(value)], repeats=10)()
    assert value[0] == 2


def test_the_cache_notices_a_callee_in_another_file_and_bounds_checks(tmp_path):
    (tmp_path / "caller.py").write_text(
        "import numpy as np, netgames as ng\nfrom callee import read\n"
        "@ng.kernel\ndef first(x):\n    x[0] = read(x)\n"
        "x = np.arange(4.0)\nfirst(x[:2])()\nprint(x[0])"
    )

    def run(expression, **settings):
        (tmp_path / "callee.py").write_text(
            f"from netgames.core.kernel import inline\n@inline\ndef read(x):\n    return {expression}"
        )
        settings = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "0"} | settings
        command = [sys.executable, "-B", "caller.py"]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True)

    assert run("x[1]").stdout == b"1.0\n"
    assert run("x[3]").stdout == b"3.0\n"
    assert b"IndexError" in run("x[3]", NUMBA_BOUNDSCHECK="1").stderr


@given(st.floats(-708, 709))
def test_exp(x):
    assert fastmath.exp(x) == pytest.approx(np.exp(x), rel=1e-15, abs=0)


def test_exp_underflows_to_zero():
    assert [fastmath.exp(x) for x in (-709.0, -1e300, -np.inf, 0.0)] == [0, 0, 0, 1]


def test_logarithms_over_the_whole_range():
    values = np.concatenate([np.geomspace(1e-300, 1e300, 4001), np.linspace(1e-9, 3, 4001)])
    np.testing.assert_allclose([fastmath.log(x) for x in values], np.log(values), rtol=1e-15)
    np.testing.assert_allclose([fastmath.log1p(x) for x in values], np.log1p(values), rtol=1e-15)


def test_uniform_is_splitmix64():
    # The generator's published first outputs from the state 1234567.
    state = np.array([1234567], np.uint64)
    for output in (6457827717110365317, 3203168211198807973, 9817491932198370423):
        assert streams.uniform(state, 0) == (output >> 11) / 2**53


def opened(seed, purposes, runs):
    states = np.zeros((purposes, runs), np.uint64)
    streams.open_streams(np.array([streams.seed_key(seed), 0], np.uint64), -2, states)()
    return states


@pytest.mark.parametrize(
    ("draw", "law"),
    [(streams.uniform, "uniform"), (streams.exponential, "expon"), (streams.normal, "norm")],
)
def test_distributions(draw, law):
    states = opened(0, 1, 100)[0]
    sample = [draw(states, run) for run in range(100) for _ in range(200)]
    assert stats.kstest(sample, law).pvalue > 0.01


def test_neighbouring_seeds_runs_and_seats_share_no_stream():
    states = np.array([opened(seed, 4, 2000) for seed in range(4)])
    assert len(np.unique(states)) == states.size
    flat = states.ravel()
    draws = np.reshape([streams.uniform(flat, i) for i in range(flat.size)], (16, 2000))
    correlations = np.corrcoef([*draws[:, 1:], *draws[:, :-1]]) - np.eye(32)
    assert np.abs(correlations).max() < 4.5 / np.sqrt(2000)
