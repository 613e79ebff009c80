"""Where a thread trains each row of a matrix.

Threads that write the same few rows run slower than one. So each trains its own copy of the hot rows, which
come first in a matrix, and merges it after a job. All other rows are trained where they lie.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import uint64

from wordkiln._core.jit import helper
from wordkiln.kernels.intrinsics import Fields, row_intrinsic
from wordkiln.kernels.simd import I64, Simd

# The processor follows a longer row by itself.
MOST_PREFETCHED_FLOATS = 512


class Matrix(NamedTuple):
    """One thread's view of a matrix."""

    shared: np.ndarray
    copies: np.ndarray
    """The hot rows, to be trained."""
    originals: np.ndarray
    """The hot rows as they were when the job began."""
    rates: np.ndarray
    """Each row's learning rate, as a multiple of the schedule's. One value may stand for all."""


@helper
def of_row(values: np.ndarray, row: int) -> float:
    """The value for `row`, where a single value stands for every row."""
    return values[uint64(row * (len(values) > 1))]


def address_of(simd: Simd, matrix: Fields, row: ir.Value) -> ir.Value:
    builder = simd.builder
    copy = builder.add(matrix.copies.address, builder.mul(row, matrix.copies.row_bytes))
    return builder.select(builder.icmp_signed("<", row, matrix.copies.length), copy, matrix.shared.row(row))


row_address = row_intrinsic(address_of)


@row_intrinsic
def prefetch_row(simd: Simd, address: ir.Value) -> None:
    simd.prefetch(address, min(simd.size, MOST_PREFETCHED_FLOATS))


@row_intrinsic
def copy_hot_rows(simd: Simd, matrix: Fields) -> None:
    with simd.loop(I64(0), matrix.copies.length) as row:
        simd.copy(matrix.shared.row(row), matrix.originals.row(row))
        simd.copy(matrix.originals.row(row), matrix.copies.row(row))


@row_intrinsic
def merge_hot_rows(simd: Simd, matrix: Fields) -> None:
    """Add this thread's change to each shared row, less the part of it that other threads already made.

    A plain sum of the changes overshoots, and ends in NaN at 8 threads.
    """
    with simd.loop(I64(0), matrix.copies.length) as row:
        theirs, mine, before = (rows.row(row) for rows in (matrix.shared, matrix.copies, matrix.originals))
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
