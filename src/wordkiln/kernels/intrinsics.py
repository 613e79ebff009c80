"""The door from Numba's code into code that `Simd` writes."""

import inspect
import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wordkiln.kernels.simd import I32, I64, Simd

Fields = SimpleNamespace
"""A named tuple inside an intrinsic. Its arrays are `Array`s, and its numbers int64 or float32 values."""


class Array:
    """A C-contiguous NumPy array inside an intrinsic. Obeys NUMBA_BOUNDSCHECK, as Numba's own code does."""

    def __init__(self, simd: Simd, kind: types.Array, value: ir.Value) -> None:
        self._simd = simd
        self._array = simd.context.make_array(kind)(simd.context, simd.builder, value)
        self.length = simd.builder.extract_value(self._array.shape, 0)
        self.row_bytes = simd.builder.extract_value(self._array.strides, 0)
        self.address = simd.builder.ptrtoint(self._array.data, I64)

    def __getitem__(self, index: ir.Value) -> ir.Value:
        item = self._simd.builder.load(self.pointer(index))
        return self._simd.builder.zext(item, I64) if item.type == I32 else item

    def __setitem__(self, index: ir.Value, item: ir.Value) -> None:
        self._simd.builder.store(item, self.pointer(index))

    def pointer(self, index: ir.Value, count: int = 1) -> ir.Value:
        """To the `count` items from `index` on, in the flattened array."""
        for end in index, self._simd.builder.add(index, I64(count - 1)):
            self._check(end, self._array.nitems)
        return self._simd.builder.gep(self._array.data, [index])

    def load(self, index: ir.Value, count: int) -> ir.Value:
        """The `count` items from `index` on, as one vector."""
        return self._simd.builder.load(self._vector_pointer(index, count), align=4)

    def store(self, index: ir.Value, vector: ir.Value) -> None:
        self._simd.builder.store(vector, self._vector_pointer(index, vector.type.count), align=4)

    def row(self, number: ir.Value) -> ir.Value:
        """The address of a row."""
        self.check_row(number)
        return self._simd.builder.add(self.address, self._simd.builder.mul(number, self.row_bytes))

    def check_row(self, number: ir.Value) -> None:
        self._check(number, self.length)

    def _vector_pointer(self, index: ir.Value, count: int) -> ir.Value:
        vector = ir.VectorType(self._array.data.type.pointee, count)
        return self._simd.builder.bitcast(self.pointer(index, count), vector.as_pointer())

    def _check(self, index: ir.Value, length: ir.Value) -> None:
        if self._simd.context.enable_boundscheck:
            cgutils.do_boundscheck(self._simd.context, self._simd.builder, index, length)


def unpredictable_select(
    builder: ir.IRBuilder, is_first: ir.Value, first: ir.Value, second: ir.Value
) -> ir.Value:
    """LLVM would make a branch of a plain select, which the processor cannot guess."""
    chosen = builder.select(is_first, first, second)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@intrinsic
def either(_: Any, is_first: types.Type, first: types.Type, second: types.Type) -> Any:
    """One of two int64s, by a coin toss and with no branch."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        return unpredictable_select(builder, *arguments)

    return types.int64(types.boolean, types.int64, types.int64), generate


def constant(settings: NamedTuple) -> str:
    """`settings` in a form that compiled code can pass to an intrinsic, which gets a dict while compiling."""
    return json.dumps(settings._asdict())


def row_intrinsic(emit: Callable[..., ir.Value | None]) -> Any:
    """Make `emit(simd, ...)` callable from Numba as `emit(size, ...)`, where `size` is a constant.

    An `emit` that is annotated to return an `ir.Value` gives an int64.
    """
    has_result = inspect.signature(emit).return_annotation is ir.Value

    def convert(simd: Simd, kind: Any, value: ir.Value) -> Any:
        if isinstance(kind, types.StringLiteral):
            return json.loads(kind.literal_value)
        if isinstance(kind, types.IntegerLiteral):
            return I64(kind.literal_value)
        if kind is types.none:
            return None
        if isinstance(kind, types.Array):
            return Array(simd, kind, value)
        if isinstance(kind, types.BaseNamedTuple):
            items = zip(kind.fields, kind, cgutils.unpack_tuple(simd.builder, value), strict=True)
            return Fields(**{name: convert(simd, *item) for name, *item in items})
        target = types.float32 if isinstance(kind, types.Float) else types.int64
        return simd.context.cast(simd.builder, value, kind, target)

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: list[ir.Value]) -> ir.Value:
        (size, _), *given = zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
        simd = Simd(context, builder, size.literal_value)
        result = emit(simd, *(convert(simd, *argument) for argument in given))
        return result if has_result else context.get_dummy_value()

    def typer(_: Any, *arguments: types.Type) -> Any:
        result = types.int64 if has_result else types.void
        return result(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(prefer_literal=True)(typer)
