"""Hierarchical softmax and negative sampling: which outputs a target word is trained against.

Both append to a list of outputs, and prefetch the rows that are unlikely to be in the cache.
"""

import numpy as np
from llvmlite import ir
from numba import uint64

from wordkiln._core.jit import helper
from wordkiln.kernels.simd import I32, I64, Array, Lanes, Simd, prefetch_row, row_intrinsic

# Links of a path that are copied at once. Paths and lists of outputs need this much room past their end.
LINKS = 16
# The nodes above this depth are used so often that they stay in the cache.
WARM_DEPTH = 10


@helper
def place(row: int, section: tuple[int, int, int]) -> int:
    """Where this thread trains a row of a matrix: in its own copy if the row is hot."""
    shared, private, hot = section
    return row + shared + (row < hot) * (private - shared)


@row_intrinsic
def prefetch_path(simd: Simd, paths: Array, start: ir.Value) -> None:
    simd.prefetch(paths.address(start), LINKS + 1)


@row_intrinsic
def _copy_path(
    simd: Simd,
    paths: Array,
    start: ir.Value,
    depth: ir.Value,
    outputs: Array,
    at: ir.Value,
    shared: ir.Value,
    private: ir.Value,
    hot: ir.Value,
) -> None:
    """`place` for a whole path at once. A link is 2 * node + t, so one addition makes it an output."""
    builder = simd.builder
    like = Lanes(builder, ir.VectorType(I32, LINKS)(None)).like
    shared, private, hot = (like(builder.trunc(builder.add(x, x), I32)).value for x in (shared, private, hot))
    with simd.loop(I64(0), depth, LINKS) as done:
        links = builder.load(paths.vector_address(builder.add(start, done), LINKS), align=4)
        placed = builder.add(links, builder.select(builder.icmp_signed("<", links, hot), private, shared))
        builder.store(placed, outputs.vector_address(builder.add(at, done), LINKS), align=4)


@helper
def list_path(
    size: int,
    weights: np.ndarray,
    section: tuple[int, int, int],
    paths: np.ndarray,
    start: int,
    stop: int,
    outputs: np.ndarray,
    at: int,
) -> int:
    """Append the inner nodes of a Huffman path; returns the list's new end."""
    _copy_path(size, paths, start, stop - start, outputs, at, section)
    for link in range(start + WARM_DEPTH, stop):
        prefetch_row(size, weights, section[0] + (paths[uint64(link)] >> 1))
    return at + stop - start


@helper
def list_negatives(
    size: int,
    negative: int,
    weights: np.ndarray,
    target: int,
    noise: np.ndarray,
    position: int,
    lag: int,
    outputs: np.ndarray,
    at: int,
) -> int:
    """Append the target and its negatives; returns the list's new end.

    Fetching a random row costs more than training it, so each draw serves `negative` positions while it is in
    the cache. Those lie `lag` apart, more than a window, so a context word still meets a draw only once.
    """
    prefetch_row(size, weights, target)
    prefetch_row(size, weights, noise[uint64(position + (negative - 1) * lag)])
    outputs[uint64(at)] = 2 * target + 1
    at += 1
    for k in range(negative):
        row = noise[uint64(position + k * lag)]
        outputs[uint64(at)] = 2 * row
        at += row != target
    return at
