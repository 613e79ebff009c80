"""Threads that write the same few rows run slower than one, so each trains its own copy of the hottest."""

from llvmlite import ir

from wordkiln.kernels.simd import I64, Array, Simd, row_intrinsic


@row_intrinsic
def borrow(simd: Simd, weights: Array, shared: ir.Value, private: ir.Value, count: ir.Value) -> None:
    """Copy `count` shared rows twice: at `private` to be trained, and behind those to remember."""
    with simd.loop(I64(0), count) as index:
        theirs, mine, before = _rows(simd, weights, shared, private, count, index)
        simd.copy(theirs, before)
        simd.copy(before, mine)


@row_intrinsic
def give_back(simd: Simd, weights: Array, shared: ir.Value, private: ir.Value, count: ir.Value) -> None:
    """Add this thread's change to each shared row, less the part of it that other threads already made.

    A plain sum of the changes overshoots, and ends in NaN at 8 threads.
    """
    with simd.loop(I64(0), count) as index:
        theirs, mine, before = _rows(simd, weights, shared, private, count, index)
        overlap, squares = simd.total(), simd.total()
        with simd.loop(I64(0), I64(simd.pieces)) as piece:
            old = simd.load(before, piece)
            their_change = simd.load(theirs, piece) - old
            overlap.add((simd.load(mine, piece) - old) * their_change)
            squares.add(their_change * their_change)
        sums = simd.sum_each([overlap.value, squares.value])
        done = (sums.shuffle([0] * simd.lanes) / (sums.shuffle([1] * simd.lanes) + 1e-20)).clip(0, 1)
        with simd.loop(I64(0), I64(simd.pieces)) as piece:
            old, now = simd.load(before, piece), simd.load(theirs, piece)
            simd.store(theirs, piece, now + (simd.load(mine, piece) - old) - done * (now - old))


def _rows(
    simd: Simd, weights: Array, shared: ir.Value, private: ir.Value, count: ir.Value, index: ir.Value
) -> list[ir.Value]:
    starts = shared, private, simd.builder.add(private, count)
    return [weights.row(simd.builder.add(start, index)) for start in starts]
