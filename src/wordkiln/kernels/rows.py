"""Where a thread trains each row of a matrix.

Threads that write the same few rows run slower than one. So each trains its own copy of the hot rows, which
come first in a matrix, and merges it after a job. The other rows are shared: the frequent ones in
aligned memory, if the caller has staged them there, and the rest where they lie.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import ir

from wordkiln.kernels.intrinsics import Array, Fields, row_intrinsic, unpredictable_select
from wordkiln.kernels.simd import I64, Lanes, Simd

# The processor follows a longer row by itself.
MOST_PREFETCHED_FLOATS = 512
# Addresses that `locate` finds at once.
AT_ONCE = 4


class Matrix(NamedTuple):
    """One thread's view of a matrix."""

    rows: np.ndarray
    staged: np.ndarray
    """Stands in for the first of `rows`, on all threads."""
    copies: np.ndarray
    """The hot rows, to be trained."""
    originals: np.ndarray
    """The hot rows as they were when the job began."""
    rates: np.ndarray
    """Each row's learning rate, as a multiple of the schedule's. The last holds for all further rows."""


def address_of(simd: Simd, matrix: Fields, row: ir.Value) -> ir.Value:
    return _first_choice(simd, matrix.copies, row, _shared_address(simd, matrix, row))


def _shared_address(simd: Simd, matrix: Fields, row: ir.Value) -> ir.Value:
    return _first_choice(simd, matrix.staged, row, matrix.rows.row(row))


def _first_choice(simd: Simd, rows: Array, row: ir.Value, otherwise: ir.Value) -> ir.Value:
    """The address of `row` in `rows`, if that has so many."""
    builder = simd.builder
    address = builder.add(rows.address, builder.mul(row, rows.row_bytes))
    return builder.select(builder.icmp_signed("<", row, rows.length), address, otherwise)


def addresses_of(simd: Simd, matrix: Fields, rows: ir.Value) -> ir.Value:
    """`address_of` for a vector of int32 rows."""
    builder, wide = simd.builder, ir.VectorType(I64, rows.type.count)
    spread, rows = Lanes(builder, wide(None)).like, builder.zext(rows, wide)

    def within(array: Array) -> ir.Value:
        # Told that both factors have 32 bits, the processor needs one instruction for four products.
        row_bytes = builder.and_(spread(array.row_bytes).value, wide([2**32 - 1] * wide.count))
        return builder.add(spread(array.address).value, builder.mul(rows, row_bytes))

    addresses = within(matrix.rows)
    for nearer in matrix.staged, matrix.copies:
        is_there = builder.icmp_signed("<", rows, spread(nearer.length).value)
        addresses = builder.select(is_there, within(nearer), addresses)
    return addresses


def rate_of(simd: Simd, matrix: Fields, row: ir.Value) -> ir.Value:
    builder = simd.builder
    last = builder.sub(matrix.rates.length, I64(1))
    return matrix.rates[unpredictable_select(builder, builder.icmp_signed("<", row, last), row, last)]


class Located(NamedTuple):
    """A list of rows."""

    rows: np.ndarray
    """Their addresses."""
    rates: np.ndarray

    @classmethod
    def allocate(cls, length: int) -> "Located":
        return cls(np.zeros(length, np.int64), np.zeros(length, np.float32))


@row_intrinsic
def locate(simd: Simd, matrix: Fields, words: Array, count: ir.Value, located: Fields) -> None:
    """List the rows of the first `count` words. The arrays need room for AT_ONCE more.

    The rates have a loop to themselves, so short that the processor can wait for many at once.
    """
    with simd.loop(I64(0), count, AT_ONCE) as done:
        located.rows.store(done, addresses_of(simd, matrix, words.load(done, AT_ONCE)))
    with simd.loop(I64(0), count) as index:
        located.rates[index] = rate_of(simd, matrix, words[index])


def prefetch(simd: Simd, address: ir.Value) -> None:
    simd.prefetch(address, min(simd.size, MOST_PREFETCHED_FLOATS), to_write=True)


prefetch_row = row_intrinsic(prefetch)


@row_intrinsic
def copy_hot_rows(simd: Simd, matrices: Fields) -> None:
    for matrix in filter(None, vars(matrices).values()):
        _copy_hot_rows(simd, matrix)


@row_intrinsic
def merge_hot_rows(simd: Simd, matrices: Fields) -> None:
    for matrix in filter(None, vars(matrices).values()):
        _merge_hot_rows(simd, matrix)


def _copy_hot_rows(simd: Simd, matrix: Fields) -> None:
    with simd.loop(I64(0), matrix.copies.length) as row:
        simd.copy(_shared_address(simd, matrix, row), matrix.originals.row(row))
        simd.copy(matrix.originals.row(row), matrix.copies.row(row))


def _merge_hot_rows(simd: Simd, matrix: Fields) -> None:
    """Add this thread's change to each shared row, less the part of it that other threads already made.

    A plain sum of the changes overshoots, and ends in NaN at 8 threads.
    """
    with simd.loop(I64(0), matrix.copies.length) as row:
        theirs = _shared_address(simd, matrix, row)
        mine, before = matrix.copies.row(row), matrix.originals.row(row)
        overlap, squares = simd.total(), simd.total()
        for piece in simd.pieces():
            old = simd.load(before, piece)
            their_change = simd.load(theirs, piece) - old
            overlap.add((simd.load(mine, piece) - old) * their_change)
            squares.add(their_change * their_change)
        sums = simd.sum_each([overlap.value, squares.value])
        done = (sums.shuffle([0] * simd.lanes) / (sums.shuffle([1] * simd.lanes) + 1e-20)).clip(0, 1)
        for piece in simd.pieces():
            old, now = simd.load(before, piece), simd.load(theirs, piece)
            simd.store(theirs, piece, now + (simd.load(mine, piece) - old) - done * (now - old))
