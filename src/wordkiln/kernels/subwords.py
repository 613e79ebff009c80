"""The step between rounds of the word kernel: pass words' changes to their n-grams, and back to the words.

A word's vector is the mean of its n-grams and a row of its own. fastText adds each gradient to all of those
rows, which moves the word by that gradient, and its relatives by a share of it. Here the word kernel has
moved the word alone, and `spread` and `compose` make up for the rest. The own row is never needed: it is
whatever the n-grams leave unexplained.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import float32, uint64

from wordkiln._core.jit import entry
from wordkiln.kernels.intrinsics import Array, Fields, row_intrinsic
from wordkiln.kernels.rows import MOST_PREFETCHED_FLOATS
from wordkiln.kernels.simd import I64, Simd
from wordkiln.method.curvature import Curvature

# Links between the prefetch of a row and its use.
AHEAD = 8
# Threads take blocks of words in turn, and so keep roughly to the words' order.
BLOCK = 64


class Words(NamedTuple):
    """The words of a run. Word w has the rows ngram_rows[starts[w]:starts[w + 1]] of `ngrams`."""

    inputs: np.ndarray
    input_rows: np.ndarray
    ngrams: np.ndarray
    starts: np.ndarray
    ngram_rows: np.ndarray
    shares: np.ndarray
    """The weight of each of `ngram_rows` in its word's vector."""
    updates: np.ndarray
    """How often each word is trained between two of its turns, times its rate."""
    last_vectors: np.ndarray
    """Each word's vector when it was last composed."""
    last_parts: np.ndarray
    """The part of that vector which came from its n-grams."""


class Kernels(NamedTuple):
    spread: Callable[..., None]
    compose: Callable[..., None]


@row_intrinsic
def sum_ngrams(simd: Simd, words: Fields, start: ir.Value, stop: ir.Value, total: Array) -> None:
    """Set `total` to the weighted sum of the links start..stop."""
    builder = simd.builder
    for strip in simd.strips(simd.registers - 2):
        sums = [simd.total() for _ in strip]
        with simd.loop(start, stop) as link:
            ahead = builder.add(link, I64(AHEAD))
            ahead = builder.select(builder.icmp_signed("<", ahead, words.ngram_rows.length), ahead, link)
            simd.prefetch(words.ngrams.row(words.ngram_rows[ahead]), min(simd.size, MOST_PREFETCHED_FLOATS))
            row, share = words.ngrams.row(words.ngram_rows[link]), simd.zero.like(words.shares[link])
            for piece, running in zip(strip, sums, strict=True):
                running.add(simd.load(row, piece) * share)
        for piece, running in zip(strip, sums, strict=True):
            simd.store(total.address, piece, running.value)


@row_intrinsic
def add_to_ngrams(simd: Simd, words: Fields, start: ir.Value, stop: ir.Value, addend: Array) -> None:
    for strip in simd.strips(simd.registers - 2):
        parts = [simd.load(addend.address, piece) for piece in strip]
        with simd.loop(start, stop) as link:
            row = words.ngrams.row(words.ngram_rows[link])
            for piece, part in zip(strip, parts, strict=True):
                simd.store(row, piece, simd.load(row, piece) + part)


@functools.cache
def subword_kernels(size: int) -> Kernels:
    """Each works on its thread's blocks of the words from `first` on, and uses one row of `scratch`."""

    def spread(
        words: Words, curvature: Curvature, passed_on: float, scratch: np.ndarray, first: int, threads: int
    ) -> None:
        """Add the share `passed_on` of each word's change to its n-grams.

        Meanwhile other words have pushed those n-grams. Had the word felt that while it was trained, its
        gradients would have worked against the push, so that much is taken off its change. Without this the
        thousand words in "-ing" would each make the same correction in full.
        """
        inputs, last_vectors, last_parts = words.inputs, words.last_vectors, words.last_parts
        direction = curvature.steep_direction
        for block in range(first, len(words.input_rows), threads * BLOCK):
            for word in range(uint64(block), uint64(min(block + BLOCK, len(words.input_rows)))):
                row = uint64(words.input_rows[word])
                if inputs[row, 0] == last_vectors[word, 0]:
                    continue  # It was not in the text.
                start, stop = words.starts[word], words.starts[word + uint64(1)]
                sum_ngrams(size, words, start, stop, scratch)
                steep_push = float32(0)
                for k in range(size):
                    scratch[k] -= last_parts[word, k]
                    steep_push += scratch[k] * direction[k]
                undone = float32(1 - np.exp(-words.updates[word] * curvature.usual))
                steep_undone = float32(1 - np.exp(-words.updates[word] * curvature.steep))
                steep_excess = steep_push * (steep_undone - undone)
                for k in range(size):
                    inputs[row, k] -= undone * scratch[k] + steep_excess * direction[k]
                own_share = float32(0)
                for link in range(uint64(start), uint64(stop)):
                    own_share += words.shares[link]
                for k in range(size):
                    scratch[k] = (inputs[row, k] - last_vectors[word, k]) * float32(passed_on)
                add_to_ngrams(size, words, start, stop, scratch)
                # The word has this change already, and must not get it again from its n-grams.
                for k in range(size):
                    last_parts[word, k] += own_share * scratch[k]

    def compose(words: Words, is_start: bool, scratch: np.ndarray, first: int, threads: int) -> None:
        """Move each word by as much as other words have moved its n-grams; at the start, only take note."""
        inputs, last_vectors, last_parts = words.inputs, words.last_vectors, words.last_parts
        for block in range(first, len(words.input_rows), threads * BLOCK):
            for word in range(uint64(block), uint64(min(block + BLOCK, len(words.input_rows)))):
                row = uint64(words.input_rows[word])
                sum_ngrams(size, words, words.starts[word], words.starts[word + uint64(1)], scratch)
                if not is_start:
                    for k in range(size):
                        inputs[row, k] += scratch[k] - last_parts[word, k]
                for k in range(size):
                    last_vectors[word, k] = inputs[row, k]
                for k in range(size):
                    last_parts[word, k] = scratch[k]

    return Kernels(entry(spread, size, reorder=True), entry(compose, size, reorder=True))
