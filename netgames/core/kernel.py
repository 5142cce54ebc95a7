"""Kernels: compiled functions that are bound to their arrays once and then run many times.

Calling a `@kernel` function does not run it. It returns a `Call`, a step that runs it on those
arguments each time the step is called. A `Call` is a machine address and a frame of arguments, so
a `Program` can chain any kernels in compiled code, without compiling anything for the chain.
"""

import ctypes
import hashlib
import struct
from collections.abc import Callable, Iterator
from functools import cache, update_wrapper
from importlib.resources import files
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, is_jitted
from numba.np.arrayobj import populate_array

# Division by zero gives inf or NaN, as in NumPy: a check for it would stop loops from vectorising.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {bool: types.boolean, int: types.int64, float: types.float64}
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)  # ctypes releases the GIL for the call


def inline[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that kernels call. From Python it is an ordinary compiled function.

    It cannot make an array or return one. In exchange it counts no references to those it is given.
    """
    return cast(F, numba.njit(function, forceinline=True, _nrt=False, **_OPTIONS))


def allocating[F: Callable[..., Any]](function: F) -> F:
    """As `inline`, but it may make arrays, or call what does, such as `ndarray.max`."""
    return cast(F, numba.njit(function, forceinline=True, _nrt=True, **_OPTIONS))


class Call:
    """A kernel bound to its arguments."""

    __slots__ = ("_entry", "_frame", "address", "explanations", "frame_address", "keeps_alive")

    def __init__(self, entry: Any, arguments: tuple[Any, ...]) -> None:
        self.keeps_alive = arguments  # the frame holds bare pointers into these
        words = [word for argument in arguments for word in _words(argument)]
        self._frame = (ctypes.c_int64 * len(words))(*words)
        self._entry = _ENTRY(entry.address)
        self.address: int = entry.address
        self.frame_address = ctypes.addressof(self._frame)
        self.explanations: tuple[Callable[[], object], ...] = ()
        """Called if the kernel halts, to raise an error that says why."""

    def __call__(self) -> None:
        if not self._entry(self.frame_address):
            for explain in self.explanations:
                explain()
            raise RuntimeError("A kernel halted, or raised an exception that Numba has printed.")


class Kernel[**P]:
    """A function of C-contiguous arrays and numbers that writes its results into its arrays.

    It may return `True` to halt the program that it is in.
    """

    def __init__(self, function: Callable[P, bool | None]) -> None:
        self._body = numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)
        update_wrapper(self, function)

    def __call__(self, *arguments: P.args, **named: P.kwargs) -> Call:
        if named:
            raise TypeError("A kernel takes its arguments by position.")
        values = tuple(x.item() if isinstance(x, np.generic) else x for x in arguments)
        return Call(_compile(self._body, tuple(map(_type_of, values))), values)


def kernel[**P](function: Callable[P, bool | None]) -> Kernel[P]:
    """Make `function` a kernel. It is compiled, or read from the cache, when first bound."""
    return Kernel(function)


def _type_of(argument: Any) -> Any:
    if type(argument) in _SCALARS:
        return _SCALARS[type(argument)]
    if isinstance(argument, np.ndarray) and argument.flags.c_contiguous:
        return _array_type(argument.dtype, argument.ndim)
    raise TypeError(f"A kernel takes numbers and C-contiguous arrays, not {argument!r}.")


@cache
def _array_type(dtype: np.dtype[Any], dimensions: int) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C")


def _words(argument: Any) -> tuple[int, ...]:
    """An argument as 64-bit words: an array's address and shape, or a number's bits."""
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data, *argument.shape
    if isinstance(argument, float):
        return struct.unpack("q", struct.pack("d", argument))
    return (int(argument),)


def _unpacker(argument_types: tuple[Any, ...]) -> Any:
    """The inverse of `_words`, as a function that compiled code calls on a frame."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        positions = iter(range(2**16))

        def word() -> Any:
            offset = context.get_constant(types.intp, next(positions))
            return builder.load(builder.gep(values[0], [offset]))

        def read(kind: Any) -> Any:
            if kind == types.float64:
                return builder.bitcast(word(), context.get_value_type(kind))
            if not isinstance(kind, types.Array):
                return context.cast(builder, word(), types.int64, kind)
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(word(), array.data.type)
            shape = [word() for _ in range(kind.ndim)]
            item_size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
            strides = [context.get_constant(types.intp, item_size)]
            for length in shape[:0:-1]:
                strides.insert(0, builder.mul(strides[0], length))
            populate_array(array, data, shape, strides[: kind.ndim], item_size, meminfo=None)
            return array._getvalue()

        return context.make_tuple(builder, signature.return_type, list(map(read, argument_types)))

    return intrinsic(lambda _, frame: (types.Tuple(argument_types)(frame), generate))


def _entry(frame: Any) -> int:
    # Each kernel's copy of this function has its own two globals. An exception gives 0 too.
    return 0 if body(*unpack(frame)) else 1  # type: ignore[name-defined]  # noqa: F821


@cache
def _compile(body: Any, argument_types: tuple[Any, ...]) -> Any:
    names = {"__name__": __name__, "body": body, "unpack": _unpacker(argument_types)}
    entry = FunctionType(_entry.__code__, names)
    # Numba names its cache file after the function, and would not notice an edit to a callee in
    # another file, or that bounds checks were switched on. A name that digests them all does.
    identity = [*_fingerprint(body.py_func, set()), argument_types, numba.config.BOUNDSCHECK]
    # The code of vector operations is generated, so it is their generators that count.
    identity.append(files("netgames.core").joinpath("vectors.py").read_bytes())
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    entry.__qualname__ = f"{body.py_func.__name__}_{digest}"
    signature = types.int64(types.CPointer(types.int64))
    try:
        return numba.cfunc(signature, cache=True)(entry)
    except RuntimeError:  # there is no directory that the cache can be written to
        return numba.cfunc(signature)(entry)


def code_parts(code: CodeType) -> Iterator[tuple[bytes, tuple[str, ...], list[object]]]:
    """The bytecode, names and constants of a function and of those nested in it."""
    yield code.co_code, code.co_names, [x for x in code.co_consts if not isinstance(x, CodeType)]
    for nested in code.co_consts:
        if isinstance(nested, CodeType):
            yield from code_parts(nested)


def _fingerprint(function: Any, seen: set[Any]) -> Iterator[object]:
    """All that decides what `function` compiles to: its code, its constants and its callees'."""
    seen.add(function)
    parts = list(code_parts(function.__code__))
    yield from parts
    used = [name for _, names, _ in parts for name in names]
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    values += [function.__globals__.get(name) for name in used]
    modules = [vars(value) for value in values if isinstance(value, ModuleType)]
    values += [module.get(name) for module in modules for name in used]
    for value in [*values, function.__defaults__]:
        if is_jitted(value) and value.py_func not in seen:
            yield from _fingerprint(value.py_func, seen)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, value.tobytes()
        elif isinstance(value, int | float | str | tuple | np.generic | np.dtype):
            yield value


@intrinsic  # type: ignore[untyped-decorator]
def run_call(_: Any, address: Any, frame_address: Any) -> Any:
    """From compiled code, run the `Call` that has these addresses. Returns 0 if it failed."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(64)
        entry = builder.inttoptr(values[0], ir.FunctionType(word, [word.as_pointer()]).as_pointer())
        return builder.call(entry, [builder.inttoptr(values[1], word.as_pointer())])

    return types.int64(types.int64, types.int64), generate
