"""One text for speed and for exactness: compiled for floats, and plain Python on `Fraction`s.

A solver's whole job, from preparation to check, is one compiled call, since on a small game a few
NumPy calls would cost more than the walk. Unlike a kernel it runs at once, and may allocate.
"""

import hashlib
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from types import FunctionType
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from netgames.core.arrays import Array

as_fractions = cast(Callable[[Array], Array], np.frompyfunc(Fraction, 1, 1))

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_DIGEST = hashlib.sha256(_SOURCES + repr(numba.config.BOUNDSCHECK).encode()).hexdigest()[:16]


def compilable[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call `function`. From Python it is still interpreted."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def borrowing[F: Callable[..., Any]](function: F) -> F:
    """`compilable`, for an inner loop that makes no array and so need not count references."""
    return cast(F, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))


def compiled[F: Callable[..., Any]](function: F) -> F:
    """The compiled twin of `function`, which must write into arrays and not return them.

    Numba runs Python code to return an array, and a Ctrl-C there would become a SystemError.
    """
    twin = FunctionType(function.__code__, function.__globals__)
    # Numba names its cache file after the function, and would miss an edit to another file.
    twin.__qualname__ = f"{function.__name__}_{_DIGEST}"
    try:
        return cast(F, numba.njit(twin, cache=True, nogil=True, **_OPTIONS))
    except RuntimeError:  # there is no directory that the cache can be written to
        return cast(F, numba.njit(twin, nogil=True, **_OPTIONS))


@compilable
def hear_ctrl_c(turn: int, cost: int) -> None:
    """For each `turn` of a loop that touches about `cost` numbers a turn. Acts every few ms."""
    if (turn * cost) >> 24 != (turn * cost + cost) >> 24:
        _handle_signals()


def _handle_signals() -> None:
    """Run Python's signal handlers, and raise what they raise. The interpreter does so unasked."""


@intrinsic  # type: ignore[untyped-decorator]
def _check_signals(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")
        python = context.get_python_api(builder)
        lock = python.gil_ensure()
        raised = builder.call(check, [])
        python.gil_release(lock)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, raised)):
            context.call_conv.return_exc(builder)

    return numba.void(), generate


overload(_handle_signals)(lambda: lambda: _check_signals())
