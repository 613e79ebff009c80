"""The step between rounds of the word kernel: pass words' changes to their n-grams, and back to the words.

A word's vector is the mean of its n-grams and a row of its own. fastText adds each gradient to all of those
rows, which moves the word by that gradient, and its relatives by a share of it. Here the word kernel has
moved the word alone, and `spread` and `compose` make up for the rest. The own row is never needed: it is
whatever the n-grams leave unexplained.
"""

import functools
import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from llvmlite import ir

from wordkiln._core.jit import entry
from wordkiln.kernels.intrinsics import Array, Fields, row_intrinsic
from wordkiln.kernels.rows import MOST_PREFETCHED_FLOATS
from wordkiln.kernels.simd import I64, Lanes, Simd, Strip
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
    coverage: np.ndarray
    """The sum of each word's shares."""
    updates: np.ndarray
    """How often each word is trained between two of its turns, times its rate."""
    last_vectors: np.ndarray
    """Each word's vector when it was last composed."""
    last_parts: np.ndarray
    """The part of that vector which came from its n-grams."""


class Kernels(NamedTuple):
    spread: Callable[..., None]
    compose: Callable[..., None]


@dataclass(frozen=True)
class Word:
    """Writes the code for one of `words`."""

    simd: Simd
    words: Fields
    number: ir.Value

    @property
    def rows(self) -> tuple[ir.Value, ir.Value, ir.Value]:
        """Its input vector, its last vector and its last part."""
        words, number = self.words, self.number
        vector = words.inputs.row(words.input_rows[number])
        return vector, words.last_vectors.row(number), words.last_parts.row(number)

    def links(self) -> AbstractContextManager[ir.Value]:
        starts = self.words.starts
        return self.simd.loop(starts[self.number], starts[self.simd.builder.add(self.number, I64(1))])

    def part(self, strip: Strip) -> list[Lanes]:
        """What its n-grams add to its vector now."""
        simd, builder, words = self.simd, self.simd.builder, self.words
        totals = [simd.total() for _ in strip]
        with self.links() as link:
            ahead = builder.add(link, I64(AHEAD))
            ahead = builder.select(builder.icmp_signed("<", ahead, words.ngram_rows.length), ahead, link)
            simd.prefetch(words.ngrams.row(words.ngram_rows[ahead]), min(simd.size, MOST_PREFETCHED_FLOATS))
            row, share = words.ngrams.row(words.ngram_rows[link]), simd.zero.like(words.shares[link])
            for piece, total in zip(strip, totals, strict=True):
                total.add(simd.load(row, piece) * share)
        return [total.value for total in totals]

    def add_to_ngrams(self, strip: Strip, addends: list[Lanes]) -> None:
        with self.links() as link:
            row = self.words.ngrams.row(self.words.ngram_rows[link])
            for piece, addend in zip(strip, addends, strict=True):
                self.simd.store(row, piece, self.simd.load(row, piece) + addend)

    def share_undone(self, curvature: ir.Value) -> Lanes:
        """Of a push on the word, how much its training takes back: 1 − exp(−updates · curvature)."""
        exponent = self.simd.zero.like(self.words.updates[self.number]) * curvature * -math.log2(math.e)
        return self.simd.zero.like(1.0) - exponent.clip(-100, 0).exp2()


@row_intrinsic
def spread_word(
    simd: Simd, words: Fields, number: ir.Value, curvature: Fields, passed_on: ir.Value, pushes: Array
) -> None:
    """Add the share `passed_on` of a word's change to its n-grams.

    Meanwhile other words have pushed those n-grams. Had the word felt that while it was trained, its
    gradients would have worked against the push, so that much is taken off its change. Without this the
    thousand words in "-ing" would each make the same correction in full.
    """
    word, direction = Word(simd, words, number), curvature.steep_direction.address
    vector, last_vector, last_part = word.rows
    products = simd.total()
    for strip in simd.strips(simd.registers - 2):
        for piece, part in zip(strip, word.part(strip), strict=True):
            push = part - simd.load(last_part, piece)
            simd.store(pushes.address, piece, push)
            products.add(push * simd.load(direction, piece))
    steep_push = simd.sum_each([products.value]).shuffle([0] * simd.lanes)
    undone = word.share_undone(curvature.usual)
    steep_excess = steep_push * (word.share_undone(curvature.steep) - undone)

    for strip in simd.strips(simd.registers - 2):
        changes = []
        for piece in strip:
            taken_back = undone * simd.load(pushes.address, piece) + steep_excess * simd.load(
                direction, piece
            )
            moved = simd.load(vector, piece) - taken_back
            changes.append((moved - simd.load(last_vector, piece)) * passed_on)
            simd.store(vector, piece, moved)
            # The word has this change already, and must not get it again from its n-grams.
            simd.store(last_part, piece, simd.load(last_part, piece) + changes[-1] * words.coverage[number])
        word.add_to_ngrams(strip, changes)


@row_intrinsic
def compose_word(simd: Simd, words: Fields, number: ir.Value, moves: ir.Value) -> None:
    """If `moves` is 1, move a word by as much as other words have moved its n-grams. 0 only takes note."""
    word = Word(simd, words, number)
    vector, last_vector, last_part = word.rows
    for strip in simd.strips(simd.registers - 2):
        for piece, part in zip(strip, word.part(strip), strict=True):
            moved = simd.load(vector, piece) + (part - simd.load(last_part, piece)) * moves
            simd.store(vector, piece, moved)
            simd.store(last_vector, piece, moved)
            simd.store(last_part, piece, part)


@functools.cache
def subword_kernels(size: int) -> Kernels:
    """Each works on its thread's blocks of the words from `first` on."""

    def spread(
        words: Words, curvature: Curvature, passed_on: float, pushes: np.ndarray, first: int, threads: int
    ) -> None:
        for block in range(first, len(words.input_rows), threads * BLOCK):
            for word in range(block, min(block + BLOCK, len(words.input_rows))):
                was_trained = words.inputs[words.input_rows[word], 0] != words.last_vectors[word, 0]
                if was_trained:
                    spread_word(size, words, word, curvature, passed_on, pushes)

    def compose(words: Words, moves: float, first: int, threads: int) -> None:
        for block in range(first, len(words.input_rows), threads * BLOCK):
            for word in range(block, min(block + BLOCK, len(words.input_rows))):
                compose_word(size, words, word, moves)

    return Kernels(entry(spread), entry(compose))
