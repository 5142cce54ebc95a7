"""Short vectors that kernels hold in registers.

Numba vectorises plain loops, but not well those that turn comparisons into the bits of an integer,
or back. Here `a <= b` is such an integer, and `where` takes one. Vectors of floats also have `+`,
`-` and `*`, with a vector or a number on the right. LLVM fits them to any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INDEX, _BITS = ir.IntType(32), ir.IntType(64)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


register_model(_Vector)(_Model)


def _operation(describe: Callable[..., Any]) -> Any:
    """`describe` takes the types of the arguments, and returns a signature and a code generator."""
    return intrinsic(prefer_literal=True)(describe)


@_operation
def full(_: Any, width: Any, number: Any) -> Any:
    """`width` must be a constant."""
    kind = _Vector(types.unliteral(number), width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_vector(context, builder, values[1], number, kind)

    return kind(width, number), generate


@_operation
def load(_: Any, row: Any) -> Any:
    """`row` must be an array in a record, since then its type gives its length."""
    kind = _Vector(row.dtype, row.nitems)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(row)(context, builder, values[0]).data
        address = builder.bitcast(data, context.get_value_type(kind).as_pointer())
        return builder.load(address, align=1)

    return kind(row), generate


@_operation
def store(_: Any, row: Any, first: Any, vector: Any) -> Any:
    """Write into a contiguous `row`, from index `first` on. Floats are rounded to fit it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array, start = context.make_array(row)(context, builder, values[0]), values[1]
        if context.enable_boundscheck:
            for index in start, builder.add(start, start.type(vector.width - 1)):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        stored = context.get_value_type(_Vector(row.dtype, vector.width))
        value = values[2] if row.dtype == vector.dtype else builder.fptrunc(values[2], stored)
        address = builder.bitcast(builder.gep(array.data, [start]), stored.as_pointer())
        builder.store(value, address, align=1)

    return types.none(row, types.intp, vector), generate


@_operation
def where(_: Any, bits: Any, chosen: Any, otherwise: Any) -> Any:
    """Element i is `chosen`'s if bit i is set, and else the number `otherwise`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = builder.trunc(values[0], ir.IntType(chosen.width))
        flags = builder.bitcast(word, ir.VectorType(ir.IntType(1), chosen.width))
        filler = _as_vector(context, builder, values[2], otherwise, chosen)
        return builder.select(flags, values[1], filler)

    return chosen(types.int64, chosen, otherwise), generate


@_operation
def least(_: Any, vector: Any) -> Any:
    """The smallest element, in a vector of integers whose width is a power of two."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = values[0]
        while half := rest.type.count // 2:
            a, b = (_pick(builder, rest, rest, [*range(at, at + half)]) for at in (0, half))
            rest = _keep(builder, vector, a, "<", b)
        return builder.extract_element(rest, _INDEX(0))

    return vector.dtype(vector), generate


@_operation
def insert(_: Any, ascending: Any, number: Any) -> Any:
    """Put `number` in its place in a sorted vector of integers, and drop the largest of all."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        old, new = values[0], _as_vector(context, builder, values[1], number, ascending)
        shifted = _pick(builder, old, new, [ascending.width, *range(ascending.width - 1)])
        return _keep(builder, ascending, old, "<", _keep(builder, ascending, shifted, ">", new))

    return ascending(ascending, number), generate


def _pick(builder: Any, first: Any, second: Any, indices: list[int]) -> Any:
    """The indices count through `first` and on through `second`."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(indices))(indices))


def _keep(builder: Any, kind: _Vector, a: Any, relation: str, b: Any) -> Any:
    compare = builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned
    return builder.select(compare(relation, a, b), a, b)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: _Vector) -> Any:
    """A number stands for a vector that is full of it."""
    if given == wanted:
        return value
    number = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(context.get_value_type(wanted)(ir.Undefined), number, _INDEX(0))
    return _pick(builder, first, first, [0] * wanted.width)


def _define(operation: Any, emit: Callable[[Any, Any, Any], Any], result: Any = None) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return (result or left) if isinstance(left, _Vector) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        return emit(builder, values[0], _as_vector(context, builder, values[1], right, left))

    type_callable(operation)(lambda _: result_type)
    lower_builtin(operation, _Vector, types.Any)(generate)


def _is_at_most(builder: Any, a: Any, b: Any) -> Any:
    flags = builder.fcmp_ordered("<=", a, b)
    return builder.zext(builder.bitcast(flags, ir.IntType(a.type.count)), _BITS)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.le, _is_at_most, types.int64)
