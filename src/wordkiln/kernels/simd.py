"""Explicit SIMD for Numba intrinsics, from one source for AVX-512, AVX2 and ARM.

The code here runs while a kernel is compiled and writes LLVM instructions. So a Python loop over a list of
`Lanes` is unrolled into registers, while `Simd.loop` becomes a loop in the machine code.
"""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wordkiln.method.weights import padded_width

F32, I32, I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
CACHE_LINE = 64


@dataclass(frozen=True)
class Lanes:
    """Several float32 values that are computed on together."""

    builder: ir.IRBuilder
    value: ir.Value

    def like(self, other: Lanes | ir.Value | float) -> Lanes:
        """Spread a number over as many lanes as this has."""
        if isinstance(other, Lanes):
            return other
        if isinstance(other, ir.Value):
            first = self.builder.insert_element(self.value.type(ir.Undefined), other, I32(0))
            return Lanes(self.builder, first).shuffle([0] * self.value.type.count)
        return Lanes(self.builder, self.value.type([F32(other)] * self.value.type.count))

    def shuffle(self, picks: Sequence[int], other: Lanes | None = None) -> Lanes:
        """Pick lanes by number; those of `other` are numbered after these."""
        mask = ir.VectorType(I32, len(picks))(list(picks))
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, (other or self).value, mask))

    def _apply(self, instruction: Callable[..., ir.Value], other: Any) -> Lanes:
        return Lanes(self.builder, instruction(self.value, self.like(other).value, flags=("contract", "nsz")))

    def __add__(self, other: Any) -> Lanes:
        return self._apply(self.builder.fadd, other)

    def __sub__(self, other: Any) -> Lanes:
        return self._apply(self.builder.fsub, other)

    def __mul__(self, other: Any) -> Lanes:
        return self._apply(self.builder.fmul, other)

    def __truediv__(self, other: Any) -> Lanes:
        return self._apply(self.builder.fdiv, other)

    def clip(self, low: float, high: float) -> Lanes:
        value = self.value
        for keeps, bound in (">", self.like(low).value), ("<", self.like(high).value):
            value = self.builder.select(self.builder.fcmp_ordered(keeps, value, bound), value, bound)
        return Lanes(self.builder, value)

    def exp2(self) -> Lanes:
        """2 to the power of each lane, to a relative error of 4e-6, for lanes within ±125."""
        rounder = 1.5 * 2**23  # Adding it leaves the nearest integer in the low bits.
        rounded = self + rounder
        rest = self - (rounded - rounder)
        square = rest * rest
        upper = rest * 0.05592204 + 0.24024240 + square * 0.00967077
        power = rest * 0.69312103 + 1.0 + square * upper
        integers = ir.VectorType(I32, self.value.type.count)
        exponent = self.builder.shl(
            self.builder.bitcast(rounded.value, integers), integers([23] * integers.count)
        )
        scaled = self.builder.add(self.builder.bitcast(power.value, integers), exponent)
        return Lanes(self.builder, self.builder.bitcast(scaled, self.value.type))


class Simd:
    """Writes code for rows of `size` floats on the processor that Numba compiles for."""

    def __init__(self, context: Any, builder: ir.IRBuilder, size: int) -> None:
        self.context, self.builder = context, builder
        triple, _, features = context.codegen().magic_tuple()
        flags = features.split(",")
        self.lanes = 16 if "+avx512f" in flags else 8 if "+avx" in flags else 4
        self.registers = 32 if self.lanes == 16 or triple.startswith(("aarch64", "arm64")) else 16
        self.width = padded_width(size)
        self.pieces = -(-size // self.lanes)
        self.zero = Lanes(builder, ir.VectorType(F32, self.lanes)(None))

    def load(self, row: ir.Value, piece: ir.Value) -> Lanes:
        return Lanes(self.builder, self.builder.load(self._piece(row, piece), align=4))

    def store(self, row: ir.Value, piece: ir.Value, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self._piece(row, piece), align=4)

    def copy(self, source: ir.Value, target: ir.Value) -> None:
        for strip in self.strips(8):
            for piece, lanes in [(piece, self.load(source, piece)) for piece in strip]:
                self.store(target, piece, lanes)

    def _piece(self, row: ir.Value, piece: ir.Value) -> ir.Value:
        return self.builder.gep(self.builder.bitcast(row, self.zero.value.type.as_pointer()), [piece])

    def prefetch(self, address: ir.Value, floats: int) -> None:
        byte = ir.IntType(8).as_pointer()
        signature = ir.FunctionType(ir.VoidType(), [byte, I32, I32, I32])
        fetch = cgutils.get_or_insert_function(self.builder.module, signature, "llvm.prefetch.p0")
        start = self.builder.bitcast(address, byte)
        for offset in range(0, 4 * floats, CACHE_LINE):
            self.builder.call(fetch, [self.builder.gep(start, [I32(offset)]), I32(1), I32(3), I32(1)])

    @contextlib.contextmanager
    def loop(self, start: ir.Value, stop: ir.Value, step: ir.Value | int = 1) -> Iterator[ir.Value]:
        step = I64(step) if isinstance(step, int) else step
        with cgutils.for_range_slice(self.builder, start, stop, step) as (index, _):
            yield index

    def strips(self, most: int) -> Iterator[list[ir.Value]]:
        """Walk along a row in strips of at most `most` pieces; yields each strip's piece numbers."""
        length = -(-self.pieces // -(-self.pieces // most))
        whole = self.pieces // length * length
        with self.loop(I64(0), I64(whole), length) as first:
            yield [self.builder.add(first, I64(piece)) for piece in range(length)]
        if whole < self.pieces:
            yield [I64(piece) for piece in range(whole, self.pieces)]

    def total(self) -> Total:
        return Total(self.zero)

    def sum_each(self, addends: Sequence[Lanes | None]) -> Lanes:
        """Lane k of the result is the sum of the lanes of `addends[k]`, whose count is a power of two."""
        level = list(addends)
        lanes = range(self.lanes)
        for distance in (1 << power for power in range(self.lanes.bit_length() - 1)):
            own = [lane + self.lanes if lane & distance else lane for lane in lanes]
            across = [pick ^ distance for pick in own]
            pairs = zip(level[::2], [*level[1::2], None], strict=False)
            level = [a and a.shuffle(own, b) + a.shuffle(across, b) for a, b in pairs]
        return concatenate([part or self.zero for part in level]).shuffle(range(len(addends)))


def concatenate(parts: list[Lanes]) -> Lanes:
    while len(parts) > 1:
        both = range(2 * parts[0].value.type.count)
        parts = [a.shuffle(both, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


class Total:
    """A running sum that stays in a register through a loop."""

    def __init__(self, zero: Lanes) -> None:
        self._builder = zero.builder
        self._slot = cgutils.alloca_once(self._builder, zero.value.type)
        self._builder.store(zero.value, self._slot)

    def add(self, addend: Lanes) -> None:
        self._builder.store((self.value + addend).value, self._slot)

    @property
    def value(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._slot))


class Array:
    """A C-contiguous NumPy array inside an intrinsic. Obeys NUMBA_BOUNDSCHECK, as Numba's own code does."""

    def __init__(self, simd: Simd, kind: types.Array, value: ir.Value) -> None:
        self._simd = simd
        self._array = simd.context.make_array(kind)(simd.context, simd.builder, value)

    def address(self, index: ir.Value, count: int = 1) -> ir.Value:
        """Where the `count` items from `index` on lie."""
        builder = self._simd.builder
        if self._simd.context.enable_boundscheck:
            for end in index, builder.add(index, I64(count - 1)):
                cgutils.do_boundscheck(self._simd.context, builder, end, self._array.nitems)
        return builder.gep(self._array.data, [index])

    def row(self, number: ir.Value) -> ir.Value:
        return self.address(self._simd.builder.mul(number, I64(self._simd.width)), self._simd.width)

    def __getitem__(self, index: ir.Value) -> ir.Value:
        item = self._simd.builder.load(self.address(index))
        return self._simd.builder.zext(item, I64) if item.type == I32 else item

    def vector_address(self, index: ir.Value, count: int) -> ir.Value:
        vector = ir.VectorType(self._array.data.type.pointee, count)
        return self._simd.builder.bitcast(self.address(index, count), vector.as_pointer())


def row_intrinsic(emit: Callable[..., None]) -> Any:
    """Make `emit(simd, ...)` callable from Numba as `emit(size, ...)`, where `size` is a constant.

    A parameter annotated `int` takes a constant too. Other numbers arrive as int64 or float32 values.
    A tuple fills a parameter with each of its items.
    """
    constants = [p.annotation in (int, "int") for p in inspect.signature(emit).parameters.values()][1:]

    def convert(simd: Simd, is_constant: bool, kind: Any, value: ir.Value) -> Any:
        if is_constant:
            return kind.literal_value
        if isinstance(kind, types.Array):
            return Array(simd, kind, value)
        target = types.float32 if isinstance(kind, types.Float) else types.int64
        return simd.context.cast(simd.builder, value, kind, target)

    def spread(builder: ir.IRBuilder, kind: Any, value: ir.Value) -> list[tuple[Any, ir.Value]]:
        if not isinstance(kind, types.BaseTuple):
            return [(kind, value)]
        items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return [leaf for item in items for leaf in spread(builder, *item)]

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: list[ir.Value]) -> ir.Value:
        (size, _), *given = spread(builder, signature.args[0], packed[0])
        simd = Simd(context, builder, size.literal_value)
        arguments = zip(constants, given, strict=True)
        emit(simd, *(convert(simd, is_constant, *argument) for is_constant, argument in arguments))
        return context.get_dummy_value()

    def typer(_: Any, *arguments: types.Type) -> Any:
        return types.void(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(prefer_literal=True)(typer)


@row_intrinsic
def prefetch_row(simd: Simd, weights: Array, row: ir.Value) -> None:
    # The processor follows a longer row by itself.
    simd.prefetch(weights.row(row), min(simd.width, 512))
