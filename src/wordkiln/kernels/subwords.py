"""The step between rounds of the word kernel: pass words' changes to their n-grams, and back to the words.

A word's vector is the mean of its n-grams and a row of its own. fastText adds each gradient to all of those
rows, which moves the word by that gradient, and its relatives by a share of it. Here the word kernel has
moved the word alone, and `spread` and `compose` make up for the rest. The own row is never needed: it is
whatever the n-grams leave unexplained.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import uint64

from wordkiln._core.jit import entry
from wordkiln.kernels.intrinsics import Array, Fields, row_intrinsic
from wordkiln.kernels.rows import prefetch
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
    gains: np.ndarray
    """How far each word moves if 1 is added along all of its links."""
    last_parts: np.ndarray
    """What each word's vector had from its n-grams when it was last composed."""


class Round(NamedTuple):
    """The words of one round's text."""

    words: np.ndarray
    updates: np.ndarray
    """How often the round trains each."""
    starting_vectors: np.ndarray
    """Each one's vector before the round. It may have more rows, or none if it is not to be filled."""


class Kernels(NamedTuple):
    spread: Callable[..., None]
    compose: Callable[..., None]


@dataclass(frozen=True)
class Word:
    """Writes the code for the word at `place` in a round."""

    simd: Simd
    words: Fields
    round: Fields
    place: ir.Value

    @property
    def number(self) -> ir.Value:
        return self.round.words[self.place]

    @property
    def rows(self) -> tuple[ir.Value, ir.Value]:
        """Its input vector and its last part."""
        words = self.words
        return words.inputs.row(words.input_rows[self.number]), words.last_parts.row(self.number)

    @property
    def span(self) -> tuple[ir.Value, ir.Value]:
        """Of its links."""
        starts, number = self.words.starts, self.number
        return starts[number], starts[self.simd.builder.add(number, I64(1))]

    def following(self) -> "Word":
        return replace(self, place=self._below(self.simd.builder.add(self.place, I64(1)), self.round.words))

    def _below(self, index: ir.Value, array: Array) -> ir.Value:
        builder = self.simd.builder
        return builder.select(builder.icmp_signed("<", index, array.length), index, I64(0))

    def part(self, strip: Strip) -> list[Lanes]:
        """What its n-grams add to its vector now."""
        simd, builder, words = self.simd, self.simd.builder, self.words
        (start, stop), (next_start, _) = self.span, self.following().span
        gap = builder.sub(next_start, stop)
        totals = [simd.total() for _ in strip]
        with simd.loop(start, stop) as link:
            ahead = builder.add(link, I64(AHEAD))
            ahead = builder.add(ahead, builder.select(builder.icmp_signed("<", ahead, stop), I64(0), gap))
            prefetch(simd, words.ngrams.row(words.ngram_rows[self._below(ahead, words.ngram_rows)]))
            row, share = words.ngrams.row(words.ngram_rows[link]), simd.zero.like(words.shares[link])
            for piece, total in zip(strip, totals, strict=True):
                total.add(simd.load(row, piece) * share)
        return [total.value for total in totals]

    def add_to_ngrams(self, strip: Strip, addends: list[Lanes]) -> None:
        with self.simd.loop(*self.span) as link:
            row = self.words.ngrams.row(self.words.ngram_rows[link])
            for piece, addend in zip(strip, addends, strict=True):
                self.simd.store(row, piece, self.simd.load(row, piece) + addend)

    def share_undone(self, curvature: ir.Value) -> Lanes:
        """Of a push on the word, how much its training takes back: 1 − exp(−updates · curvature)."""
        exponent = self.simd.zero.like(self.round.updates[self.place]) * curvature * -math.log2(math.e)
        return self.simd.zero.like(1.0) - exponent.clip(-100, 0).exp2()


@row_intrinsic
def spread_word(
    simd: Simd,
    words: Fields,
    round: Fields,
    place: ir.Value,
    curvature: Fields,
    passed_on: ir.Value,
    pushes: Array,
) -> None:
    """Add the share `passed_on` of a word's change to its n-grams.

    Meanwhile other words have pushed those n-grams. Had the word felt that while it was trained, its
    gradients would have worked against the push, so that much is taken off its change. Without this the
    thousand words in "-ing" would each make the same correction in full.

    How much depends on the loss's curvature. Besides that of all words, the word's change c is a sample of
    its own: a sum of gradients, whose outer product c·cᵀ/η estimates the curvature of its updates.
    """
    word, direction = Word(simd, words, round, place), curvature.steep_direction.address
    (vector, last_part), starting_vector = word.rows, round.starting_vectors.row(place)
    gain = simd.zero.like(words.gains[word.number])
    # In full, a word that repeats an n-gram would move it further than the word itself has moved.
    passed = gain.like(passed_on) / gain.clip(1, math.inf)
    for row in word.following().rows:
        prefetch(simd, row)
    products = [simd.total() for _ in range(4)]
    for strip in simd.strips(simd.registers - 2):
        for piece, part in zip(strip, word.part(strip), strict=True):
            simd.store(pushes.address, piece, part - simd.load(last_part, piece))
    for piece in simd.pieces():
        push, steep = simd.load(pushes.address, piece), simd.load(direction, piece)
        own = simd.load(vector, piece) - simd.load(starting_vector, piece)
        for total, product in zip(products, (push * steep, push * own, own * steep, own * own), strict=True):
            total.add(product)
    sums = simd.sum_each([total.value for total in products])
    steep_push, own_push, own_steep, own_square = (sums.shuffle([k] * simd.lanes) for k in range(4))

    undone = word.share_undone(curvature.usual)
    steep_excess = steep_push * (word.share_undone(curvature.steep) - undone)
    own_excess = (own_push - own_push * undone - own_steep * steep_excess) / (own_square + curvature.rate)

    for strip in simd.strips(simd.registers - 2):
        changes = []
        for piece in strip:
            trained, start = simd.load(vector, piece), simd.load(starting_vector, piece)
            moved = trained - undone * simd.load(pushes.address, piece)
            moved -= steep_excess * simd.load(direction, piece) + own_excess * (trained - start)
            changes.append((moved - start) * passed)
            simd.store(vector, piece, moved)
            # The word has this change already, and must not get it again from its n-grams.
            simd.store(last_part, piece, simd.load(last_part, piece) + changes[-1] * gain)
        word.add_to_ngrams(strip, changes)


@row_intrinsic
def compose_word(simd: Simd, words: Fields, round: Fields, place: ir.Value, moves: ir.Value) -> None:
    """If `moves` is 1, move a word by as much as other words have moved its n-grams. 0 only takes note."""
    word, builder = Word(simd, words, round, place), simd.builder
    vector, last_part = word.rows
    for row in word.following().rows:
        prefetch(simd, row)
    for strip in simd.strips(simd.registers - 2):
        for piece, part in zip(strip, word.part(strip), strict=True):
            simd.store(vector, piece, simd.load(vector, piece) + (part - simd.load(last_part, piece)) * moves)
            simd.store(last_part, piece, part)
    with builder.if_then(builder.icmp_signed("<", place, round.starting_vectors.length)):
        simd.copy(vector, round.starting_vectors.row(place))


@functools.cache
def subword_kernels(size: int) -> Kernels:
    """Each works on its thread's blocks of a round's words."""

    def spread(
        words: Words,
        round: Round,
        curvature: Curvature,
        passed_on: float,
        pushes: np.ndarray,
        thread: int,
        threads: int,
    ) -> None:
        for block in range(thread * BLOCK, len(round.words), threads * BLOCK):
            for place in range(block, min(block + BLOCK, len(round.words))):
                row = words.input_rows[round.words[place]]
                was_trained = words.inputs[row, 0] != round.starting_vectors[place, 0]
                if was_trained:
                    spread_word(size, words, round, place, curvature, passed_on, pushes)

    def compose(words: Words, round: Round, moves: float, thread: int, threads: int) -> None:
        for block in range(thread * BLOCK, len(round.words), threads * BLOCK):
            for place in range(block, min(block + BLOCK, len(round.words))):
                compose_word(size, words, round, place, moves)

    return Kernels(entry(spread), entry(compose))


@entry
def count_ids(ids: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts`, several times as fast as `np.bincount`."""
    for token in ids:
        counts[uint64(token)] += 1
