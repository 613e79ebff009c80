"""Hierarchical softmax and negative sampling: which outputs a target word is trained against.

Both append to a list of outputs, and prefetch the rows that are unlikely to be in the cache.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import uint64

from wordkiln._core.jit import helper
from wordkiln.kernels.intrinsics import Array, Fields, row_intrinsic
from wordkiln.kernels.rows import Located, Matrix, addresses_of, prefetch_row
from wordkiln.kernels.simd import F32, I32, I64, Lanes, Simd
from wordkiln.method.huffman import PATH_PADDING

# Links of a path that are copied at once. A list of outputs needs this much room past its end.
LINKS = PATH_PADDING
# The nodes above this depth are used so often that they stay in the cache.
WARM_DEPTH = 10


class Outputs(NamedTuple):
    """Lists of output vectors. Entries past a list's end are read too, so each must be some row's address."""

    rows: np.ndarray
    labels: np.ndarray
    rates: np.ndarray


class Negatives(NamedTuple):
    """The outputs of a job's negative sampling."""

    words: np.ndarray
    """Those that it has drawn."""
    drawn: Located
    targets: Located
    lag: int
    """Positions between two uses of one draw."""


@row_intrinsic
def prefetch_path(simd: Simd, paths: Array, start: ir.Value) -> None:
    simd.prefetch(simd.builder.ptrtoint(paths.pointer(start), I64), LINKS + 1)


@row_intrinsic
def _copy_path(
    simd: Simd, syn1: Fields, paths: Array, start: ir.Value, depth: ir.Value, outputs: Fields, at: ir.Value
) -> None:
    """List many links at once, all at the first node's rate. A link is 2 * node + label."""
    builder, ones = simd.builder, ir.VectorType(I32, LINKS)([1] * LINKS)
    with simd.loop(I64(0), depth, LINKS) as done:
        links = paths.load(builder.add(start, done), LINKS)
        rows = addresses_of(simd, syn1, builder.lshr(links, ones))
        labels = builder.sitofp(builder.and_(links, ones), ir.VectorType(F32, LINKS))
        outputs.rows.store(builder.add(at, done), rows)
        outputs.labels.store(builder.add(at, done), labels)
        outputs.rates.store(builder.add(at, done), Lanes(builder, labels).like(syn1.rates[I64(0)]).value)


@helper
def list_path(
    size: int, syn1: Matrix, paths: np.ndarray, start: int, stop: int, outputs: Outputs, at: int
) -> int:
    """Append the inner nodes of a Huffman path; returns the list's new end."""
    _copy_path(size, syn1, paths, start, stop - start, outputs, at)
    end = at + stop - start
    for output in range(at + WARM_DEPTH, end):
        prefetch_row(size, outputs.rows[uint64(output)])
    if len(syn1.rates) > 1:
        for link in range(start, stop):
            outputs.rates[uint64(at + link - start)] = syn1.rates[uint64(paths[uint64(link)] >> 1)]
    return end


@helper
def list_negatives(
    size: int, count: int, negatives: Negatives, position: int, outputs: Outputs, at: int
) -> int:
    """Append the target at `position` and `count` negatives; returns the list's new end.

    Fetching a random row costs more than training it, so each draw serves `count` positions while it is in
    the cache. Those lie more than a window apart, so a context word still meets a draw only once.
    """
    target, drawn = negatives.targets.rows[uint64(position)], negatives.drawn
    prefetch_row(size, target)
    prefetch_row(size, drawn.rows[uint64(position + (count - 1) * negatives.lag)])
    outputs.rows[uint64(at)], outputs.labels[uint64(at)] = target, 1
    outputs.rates[uint64(at)] = negatives.targets.rates[uint64(position)]
    at += 1
    for use in range(count):
        draw = uint64(position + use * negatives.lag)
        row = drawn.rows[draw]
        outputs.rows[uint64(at)], outputs.labels[uint64(at)] = row, 0
        outputs.rates[uint64(at)] = drawn.rates[draw]
        at += row != target
    return at
