"""Explicit SIMD for Numba intrinsics, from one source for AVX-512, AVX2 and ARM.

The code here runs while a kernel is compiled and writes LLVM instructions. So a Python loop over a list of
`Lanes` is unrolled into registers, while `Simd.loop` becomes a loop in the machine code.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba.core import cgutils

from wordkiln._core.arithmetic import ceil_div
from wordkiln._core.jit import cpu_features
from wordkiln._core.pages import CACHE_LINE

F32, I16, I32, I64 = ir.FloatType(), ir.IntType(16), ir.IntType(32), ir.IntType(64)


@dataclass(frozen=True)
class Lanes:
    """Several float32 values that are computed on together."""

    builder: ir.IRBuilder
    value: ir.Value

    @property
    def count(self) -> int:
        return self.value.type.count

    def like(self, other: Lanes | ir.Value | float) -> Lanes:
        """Spread a number over as many lanes as this has."""
        if isinstance(other, Lanes):
            return other
        if isinstance(other, ir.Value):
            first = self.builder.insert_element(self.value.type(ir.Undefined), other, I32(0))
            return Lanes(self.builder, first).shuffle([0] * self.count)
        return Lanes(self.builder, self.value.type([F32(other)] * self.count))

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

    def plus_product(self, a: Lanes, b: Lanes) -> Lanes:
        """self + a·b, fused also where LLVM keeps just one lane, and would then round twice."""
        vector = self.value.type
        name, signature = f"llvm.fmuladd.v{vector.count}f32", ir.FunctionType(vector, [vector] * 3)
        fused = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return Lanes(self.builder, self.builder.call(fused, [a.value, b.value, self.value]))

    def clip(self, low: float, high: float) -> Lanes:
        value = self.value
        for keeps, bound in (">", self.like(low).value), ("<", self.like(high).value):
            value = self.builder.select(self.builder.fcmp_ordered(keeps, value, bound), value, bound)
        return Lanes(self.builder, value)

    def where_less(self, left: Lanes, right: Lanes | ir.Value | float) -> Lanes:
        """These lanes where left < right, and 0 in the others."""
        is_less = self.builder.fcmp_ordered("<", left.value, left.like(right).value)
        return Lanes(self.builder, self.builder.select(is_less, self.value, self.like(0.0).value))

    def exp2(self) -> Lanes:
        """2 to the power of each lane, to a relative error of 4e-6, for lanes within ±125."""
        rounder = 1.5 * 2**23  # Adding it leaves the nearest integer in the low bits.
        rounded = self + rounder
        rest = self - (rounded - rounder)
        square = rest * rest
        upper = rest * 0.05592204 + 0.24024240 + square * 0.00967077
        power = rest * 0.69312103 + 1.0 + square * upper
        integers = ir.VectorType(I32, self.count)
        exponent = self.builder.shl(
            self.builder.bitcast(rounded.value, integers), integers([23] * integers.count)
        )
        scaled = self.builder.add(self.builder.bitcast(power.value, integers), exponent)
        return Lanes(self.builder, self.builder.bitcast(scaled, self.value.type))


class Piece(NamedTuple):
    """One register's worth of a row. Only a row's last piece can have fewer floats than there are lanes."""

    number: ir.Value
    floats: int


Strip = list[Piece]


class Simd:
    """Writes code for rows of `size` floats on the processor that Numba compiles for.

    A row is given by its address, an int64, so rows of several matrices can stand in one list. Nothing past
    a row's end is read or written, and so any C-contiguous float32 matrix can be trained where it lies.
    """

    def __init__(self, context: Any, builder: ir.IRBuilder, size: int) -> None:
        self.context, self.builder = context, builder
        triple, flags = binding.get_process_triple(), cpu_features(context).split(",")
        self.lanes = 16 if "+avx512f" in flags else 8 if "+avx" in flags else 4
        self.registers = 32 if self.lanes == 16 or triple.startswith(("aarch64", "arm64")) else 16
        self.size = size
        self.zero = Lanes(builder, ir.VectorType(F32, self.lanes)(None))

    def load(self, row: ir.Value, piece: Piece) -> Lanes:
        """Lanes past the row's end are zero."""
        return self._filled(self.builder.load(self._pointer(row, piece), align=4))

    def _filled(self, floats: ir.Value) -> Lanes:
        loaded, zeros = Lanes(self.builder, floats), Lanes(self.builder, floats.type(None))
        if loaded.count == self.lanes:
            return loaded
        return loaded.shuffle([min(lane, loaded.count) for lane in range(self.lanes)], zeros)

    def store(self, row: ir.Value, piece: Piece, lanes: Lanes) -> None:
        stored = lanes if piece.floats == self.lanes else lanes.shuffle(range(piece.floats))
        self.builder.store(stored.value, self._pointer(row, piece), align=4)

    def load_halves(self, row: ir.Value, piece: Piece) -> Lanes:
        """`load` from a row of bfloat16s, which are the upper halves of floats."""
        builder, wide = self.builder, ir.VectorType(I32, piece.floats)
        halves = builder.load(self._pointer(row, piece, I16), align=2)
        bits = builder.shl(builder.zext(halves, wide), wide([16] * wide.count))
        return self._filled(builder.bitcast(bits, ir.VectorType(F32, piece.floats)))

    def store_halves(self, row: ir.Value, piece: Piece, lanes: Lanes) -> None:
        """Rounded to the nearest."""
        builder, wide = self.builder, ir.VectorType(I32, piece.floats)
        bits = builder.bitcast(lanes.shuffle(range(piece.floats)).value, wide)
        upper = builder.lshr(builder.add(bits, wide([0x8000] * wide.count)), wide([16] * wide.count))
        builder.store(
            builder.trunc(upper, ir.VectorType(I16, wide.count)), self._pointer(row, piece, I16), align=2
        )

    def copy(self, source: ir.Value, target: ir.Value) -> None:
        for strip in self.strips(8):
            for piece, lanes in [(piece, self.load(source, piece)) for piece in strip]:
                self.store(target, piece, lanes)

    def _pointer(self, row: ir.Value, piece: Piece, item: ir.Type = F32) -> ir.Value:
        pieces = self.builder.inttoptr(row, ir.VectorType(item, self.lanes).as_pointer())
        start = self.builder.gep(pieces, [piece.number])
        return self.builder.bitcast(start, ir.VectorType(item, piece.floats).as_pointer())

    def prefetch(self, address: ir.Value, floats: int, *, to_write: bool) -> None:
        """A line that is fetched `to_write` is taken from the other cores' caches."""
        byte = ir.IntType(8).as_pointer()
        signature = ir.FunctionType(ir.VoidType(), [byte, I32, I32, I32])
        fetch = cgutils.get_or_insert_function(self.builder.module, signature, "llvm.prefetch.p0")
        start = self.builder.inttoptr(address, byte)
        # A row that starts late in a cache line reaches into one more.
        latest_start = CACHE_LINE - math.gcd(4 * floats, CACHE_LINE)
        for offset in range(0, latest_start + 4 * floats, CACHE_LINE):
            line = self.builder.gep(start, [I32(offset)])
            self.builder.call(fetch, [line, I32(int(to_write)), I32(3), I32(1)])

    @contextlib.contextmanager
    def loop(self, start: ir.Value, stop: ir.Value, step: ir.Value | int = 1) -> Iterator[ir.Value]:
        step = I64(step) if isinstance(step, int) else step
        with cgutils.for_range_slice(self.builder, start, stop, step) as (index, _):
            yield index
            body = self.builder.block
        if not isinstance(stop, ir.Constant):
            body.terminator.set_metadata("llvm.loop", self._no_unrolling())

    def _no_unrolling(self) -> ir.MDValue:
        """These loops are short and fill the registers, so LLVM's unrolling only adds branches and spills."""
        module = self.builder.module
        hint = module.add_metadata(["llvm.loop.unroll.disable"])
        node = ir.MDValue(module, [], str(len(module.metadata)))
        node.operands = (node, hint)  # A loop's metadata starts with a reference to itself.
        return node

    def strips(self, most: int) -> Iterator[Strip]:
        """Walk along a row in strips of at most `most` pieces, all about equally long."""
        whole_pieces, pieces = self.size // self.lanes, ceil_div(self.size, self.lanes)
        length = ceil_div(pieces, ceil_div(pieces, most))
        looped = whole_pieces // length * length
        if looped:
            with self.loop(I64(0), I64(looped), length) as first:
                yield [Piece(self.builder.add(first, I64(piece)), self.lanes) for piece in range(length)]
        if looped < pieces:
            yield [
                Piece(I64(piece), min(self.lanes, self.size - piece * self.lanes))
                for piece in range(looped, pieces)
            ]

    def pieces(self) -> Iterator[Piece]:
        return (piece for (piece,) in self.strips(1))

    def total(self) -> Total:
        return Total(self.zero)

    def sum_each(self, addends: Sequence[Lanes | None]) -> Lanes:
        """Lane k of the result is the sum of the lanes of `addends[k]`, whose count is a power of two.

        Each level halves the number of vectors. With 2 lanes, (a0, a1) and (b0, b1) become
        (a0, b1) + (a1, b0), which is (Σa, Σb).
        """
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
        both = range(2 * parts[0].count)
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

    def add_product(self, a: Lanes, b: Lanes) -> None:
        """Add a·b with one rounding. Left to itself, LLVM may fuse the other of two products."""
        self._builder.store(self.value.plus_product(a, b).value, self._slot)

    @property
    def value(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._slot))
