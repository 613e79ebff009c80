"""Hierarchical softmax and negative sampling: which outputs a target word is trained against.

Both append to a list of outputs, and prefetch the rows that are unlikely to be in the cache.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from wordkiln.kernels.intrinsics import Fields, row_intrinsic
from wordkiln.kernels.rows import Located, addresses_of, prefetch, rate_of
from wordkiln.kernels.simd import F32, I32, I64, Lanes, Simd
from wordkiln.method.huffman import PATH_PADDING

# Links of a path that are copied at once. A list of outputs needs this much room past its end.
LINKS = PATH_PADDING
# The nodes above this depth are used so often that they stay in the cache.
WARM_DEPTH = 10


class Outputs(NamedTuple):
    """Lists of output vectors. Entries past a list's end are read and rewritten, so each must be a row."""

    rows: np.ndarray
    labels: np.ndarray
    rates: np.ndarray


class Paths(NamedTuple):
    """The tree. Word w's links, from the root down, are links[starts[w]:starts[w + 1]]."""

    starts: np.ndarray
    links: np.ndarray
    """Each is 2 * node + label."""
    plain_depth: int = WARM_DEPTH
    """The nodes above this need no prefetch, and all have the rate of the first row."""


class Negatives(NamedTuple):
    """The outputs of a job's negative sampling."""

    words: np.ndarray
    """Those that it has drawn."""
    drawn: Located
    targets: Located
    lag: int
    """Positions between two uses of one draw."""


@row_intrinsic
def prefetch_path(simd: Simd, paths: Fields, start: ir.Value) -> None:
    simd.prefetch(simd.builder.ptrtoint(paths.links.pointer(start), I64), LINKS + 1, to_write=False)


@row_intrinsic
def list_path(
    simd: Simd, syn1: Fields, paths: Fields, start: ir.Value, stop: ir.Value, outputs: Fields, at: ir.Value
) -> ir.Value:
    """Append the inner nodes of a Huffman path, many at once; returns the list's new end."""
    builder, ones = simd.builder, ir.VectorType(I32, LINKS)([1] * LINKS)
    length = builder.sub(stop, start)
    with simd.loop(I64(0), length, LINKS) as depth:
        links, output = paths.links.load(builder.add(start, depth), LINKS), builder.add(at, depth)
        labels = builder.sitofp(builder.and_(links, ones), ir.VectorType(F32, LINKS))
        outputs.rows.store(output, addresses_of(simd, syn1, builder.lshr(links, ones)))
        outputs.labels.store(output, labels)
        outputs.rates.store(output, Lanes(builder, labels).like(syn1.rates[I64(0)]).value)
    with simd.loop(paths.plain_depth, length) as depth:
        link, output = paths.links[builder.add(start, depth)], builder.add(at, depth)
        prefetch(simd, outputs.rows[output])
        outputs.rates[output] = rate_of(simd, syn1, builder.lshr(link, I64(1)))
    return builder.add(at, length)


@row_intrinsic
def list_negatives(
    simd: Simd, count: ir.Value, negatives: Fields, position: ir.Value, outputs: Fields, at: ir.Value
) -> ir.Value:
    """Append the target at `position` and `count` negatives; returns the list's new end.

    Fetching a random row costs more than training it, so each draw serves `count` positions while it is in
    the cache. Those lie more than a window apart, so a context word still meets a draw only once.
    """
    builder, target = simd.builder, negatives.targets.rows[position]
    end = cgutils.alloca_once_value(builder, at)

    def draw(use: ir.Value) -> ir.Value:
        return builder.add(position, builder.mul(use, negatives.lag))

    def append(located: Fields, index: ir.Value, label: int) -> None:
        output, row = builder.load(end), located.rows[index]
        outputs.rows[output], outputs.labels[output] = row, F32(label)
        outputs.rates[output] = located.rates[index]
        # A draw of the target itself is left out.
        is_kept = I64(1) if label else builder.zext(builder.icmp_signed("!=", row, target), I64)
        builder.store(builder.add(output, is_kept), end)

    prefetch(simd, target)
    prefetch(simd, negatives.drawn.rows[draw(builder.sub(count, I64(1)))])
    append(negatives.targets, position, 1)
    with simd.loop(I64(0), count) as use:
        append(negatives.drawn, draw(use), 0)
    return builder.load(end)
