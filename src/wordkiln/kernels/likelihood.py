"""The inner loop of `score`: training's forward half, on full windows, with nothing changed."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import float32, uint64

from wordkiln._core.jit import entry, helper
from wordkiln.kernels.architectures import Block, Window, find_chances
from wordkiln.kernels.intrinsics import constant
from wordkiln.kernels.job import AHEAD, RING, Matrices, Scratch
from wordkiln.kernels.objectives import list_path
from wordkiln.kernels.rows import locate, prefetch_row
from wordkiln.kernels.variant import Variant


class Passage(NamedTuple):
    """The first `length` scratch words, of which start..stop are to be predicted. The rest are context."""

    length: int
    spans: np.ndarray
    """The window of each word to be predicted: its first position, and the one after its last."""
    start: int
    stop: int
    paths: Any
    """The tree's `Paths`, or None."""


@helper
def _log_product(chances: np.ndarray, inputs: int, outputs: int) -> float:
    total, product = 0.0, 1.0
    for i in range(uint64(inputs)):
        for k in range(uint64(outputs)):
            product *= chances[i, k]
            if product < 1e-280:
                total, product = total + math.log(product), 1.0
    return total + math.log(product)


@functools.cache
def score_kernel(variant: Variant) -> Callable[[Passage, Matrices, Scratch, np.ndarray], None]:
    size, sg, hs, settings = variant.size, variant.sg, variant.hs, constant(variant)

    def score(passage: Passage, matrices: Matrices, scratch: Scratch, results: np.ndarray) -> None:
        """Fill a row of `results` for each word to be predicted.

        With the tree, that is its log-probability. Without, it is CBOW's input, for the caller's softmax.
        """
        words, outputs, stride = scratch.words, scratch.outputs, scratch.gradients.shape[1]
        rows, shares = scratch.inputs
        locate(size, matrices.vectors, words, passage.length, scratch.inputs)
        # As in training, a later word's path is listed and fetched while this one is scored.
        for centre in range(passage.start - AHEAD, passage.stop):
            later = centre + AHEAD
            if hs and later < passage.stop:
                word = uint64(words[uint64(later)])
                first_link, last_link = passage.paths.starts[word], passage.paths.starts[word + uint64(1)]
                scratch.output_ends[uint64(later % RING)] = list_path(
                    size, matrices.syn1, passage.paths, first_link, last_link, outputs, later % RING * stride
                )
                prefetch_row(size, rows[uint64(passage.spans[uint64(later - passage.start), 1] - 1)])
            if centre < passage.start:
                continue
            index = centre - passage.start
            first = passage.spans[uint64(index), 0]
            inputs = passage.spans[uint64(index), 1] - first - 1
            slot = centre % RING * stride
            count = scratch.output_ends[uint64(centre % RING)] - slot if hs else 0
            hidden = scratch.hidden if hs else results[index : index + 1]
            if not inputs:
                # A word on its own is predicted from an input of zeros, or in skip-gram not at all.
                if hs and not sg:
                    results[uint64(index), 0] = count * math.log(0.5)
                continue
            block = Block(
                window=Window(rows=rows, shares=shares, first=first, centre=centre, length=inputs),
                start=0,
                stop=inputs,
                outputs=outputs,
                first_output=slot,
                output_count=count,
                rate=float32(1),
                gradients=scratch.gradients,
                gradient_stride=stride,
                hidden=hidden,
                positions=matrices.positions,
            )
            find_chances(size, settings, block)
            if hs:
                results[uint64(index), 0] = _log_product(scratch.gradients, inputs if sg else 1, count)

    return entry(score)
