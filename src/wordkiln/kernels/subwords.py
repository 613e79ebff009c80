"""The step between rounds of the word kernel: pass words' changes to their n-grams, and back to the words.

A word's vector is the mean of its n-grams and a row of its own. fastText adds each gradient to all of those
rows, which moves the word by that gradient, and its relatives by a share of it. Here the word kernel has
moved the word alone, and `spread` and `compose` make up for the rest.
"""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import uint64

from wordkiln._core.jit import entry
from wordkiln.kernels.intrinsics import Array, Fields, row_intrinsic
from wordkiln.kernels.rows import prefetch
from wordkiln.kernels.simd import I64, Lanes, Piece, Simd, Strip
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
    buckets_in_row: np.ndarray
    """One value may stand for all."""
    starts: np.ndarray
    ngram_rows: np.ndarray
    scales: np.ndarray
    """The weight of one bucket, or of its own row, in each word's vector."""
    ngram_rates: np.ndarray
    """What a word adds along each link, as a multiple of its change."""
    spares: np.ndarray
    own_rows: np.ndarray
    """In `ngrams` or, numbered on from its end, in `spares`."""
    own_rates: np.ndarray
    """As `ngram_rates`. With both, a word moves by just its change."""


class Round(NamedTuple):
    """The words of one round's text."""

    words: np.ndarray
    updates: np.ndarray
    """How often the round trains each."""
    starting_vectors: np.ndarray
    """Each one's vector before the round, in bfloat16. It may have more rows; with none, none is kept."""

    @classmethod
    def of(cls, words: np.ndarray) -> "Round":
        """For words that are not about to be trained."""
        return cls(words, np.zeros(0, np.float32), np.zeros((0, 0), np.uint16))


class Kernels(NamedTuple):
    spread: Callable[..., None]
    compose: Callable[..., None]
    explain: Callable[..., None]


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
    def vector(self) -> ir.Value:
        return self.words.inputs.row(self.words.input_rows[self.number])

    @property
    def own_row(self) -> ir.Value:
        builder, words, row = self.simd.builder, self.words, self.words.own_rows[self.number]
        is_spare = builder.icmp_signed(">=", row, words.ngrams.length)
        spare = builder.sub(words.spares.address, builder.mul(words.ngrams.length, words.ngrams.row_bytes))
        origin = builder.select(is_spare, spare, words.ngrams.address)
        return builder.add(origin, builder.mul(row, words.ngrams.row_bytes))

    def own(self, values: Array) -> Lanes:
        return self.simd.zero.like(values[self.number])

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

    def sum_of_ngrams(self, strip: Strip) -> list[Lanes]:
        simd, builder, words = self.simd, self.simd.builder, self.words
        (start, stop), (next_start, _) = self.span, self.following().span
        gap = builder.sub(next_start, stop)
        totals = [simd.total() for _ in strip]
        with simd.loop(start, stop) as link:
            ahead = builder.add(link, I64(AHEAD))
            ahead = builder.add(ahead, builder.select(builder.icmp_signed("<", ahead, stop), I64(0), gap))
            prefetch(simd, words.ngrams.row(words.ngram_rows[self._below(ahead, words.ngram_rows)]))
            number = words.ngram_rows[link]
            row = words.ngrams.row(number)
            buckets = simd.zero.like(words.buckets_in_row[self._below(number, words.buckets_in_row)])
            for piece, total in zip(strip, totals, strict=True):
                total.add(simd.load(row, piece) * buckets)
        return [total.value for total in totals]

    def composed(self) -> Iterator[tuple[Piece, Lanes]]:
        """The vector that its rows give it now."""
        simd, own_row, scale = self.simd, self.own_row, self.own(self.words.scales)
        for row in self.following().vector, self.following().own_row:
            prefetch(simd, row)
        for strip in simd.strips(simd.registers - 2):
            for piece, total in zip(strip, self.sum_of_ngrams(strip), strict=True):
                yield piece, (total + simd.load(own_row, piece)) * scale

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
    pushes: Array,
) -> None:
    """Add a word's change to its n-grams and its own row.

    Meanwhile other words have pushed those n-grams. Had the word felt that while it was trained, its
    gradients would have worked against the push, so that much is taken off its change. Without this the
    thousand words in "-ing" would each make the same correction in full.

    How much depends on the loss's curvature. Besides that of all words, the word's change c is a sample of
    its own: a sum of gradients, whose outer product c·cᵀ/η estimates the curvature of its updates.
    """
    word, direction = Word(simd, words, round, place), curvature.steep_direction.address
    vector, starting_vector = word.vector, round.starting_vectors.row(place)
    for piece, composed in word.composed():
        simd.store(pushes.address, piece, composed - simd.load_halves(starting_vector, piece))
    products = [simd.total() for _ in range(4)]
    for piece in simd.pieces():
        push, steep = simd.load(pushes.address, piece), simd.load(direction, piece)
        own = simd.load(vector, piece) - simd.load_halves(starting_vector, piece)
        for total, product in zip(products, (push * steep, push * own, own * steep, own * own), strict=True):
            total.add(product)
    sums = simd.sum_each([total.value for total in products])
    steep_push, own_push, own_steep, own_square = (sums.shuffle([k] * simd.lanes) for k in range(4))

    undone = word.share_undone(curvature.usual)
    steep_excess = steep_push * (word.share_undone(curvature.steep) - undone)
    own_excess = (own_push - own_push * undone - own_steep * steep_excess) / (own_square + curvature.rate)

    own_row, own_rate, ngram_rate = word.own_row, word.own(words.own_rates), word.own(words.ngram_rates)
    for strip in simd.strips(simd.registers - 2):
        changes = []
        for piece in strip:
            trained, start = simd.load(vector, piece), simd.load_halves(starting_vector, piece)
            moved = trained - undone * simd.load(pushes.address, piece)
            moved -= steep_excess * simd.load(direction, piece) + own_excess * (trained - start)
            changes.append((moved - start) * ngram_rate)
            simd.store(own_row, piece, simd.load(own_row, piece) + (moved - start) * own_rate)
        word.add_to_ngrams(strip, changes)


@row_intrinsic
def compose_word(simd: Simd, words: Fields, round: Fields, place: ir.Value) -> None:
    word, builder = Word(simd, words, round, place), simd.builder
    vector = word.vector
    for piece, composed in word.composed():
        simd.store(vector, piece, composed)
    with builder.if_then(builder.icmp_signed("<", place, round.starting_vectors.length)):
        # The word trains from the rounded vector, so its change is exact. Composing undoes the rounding.
        starting_vector = round.starting_vectors.row(place)
        for piece in simd.pieces():
            simd.store_halves(starting_vector, piece, simd.load(vector, piece))
            simd.store(vector, piece, simd.load_halves(starting_vector, piece))


@row_intrinsic
def explain_word(simd: Simd, words: Fields, round: Fields, place: ir.Value) -> None:
    """Set the own row with which the word's present vector is composed."""
    word = Word(simd, words, round, place)
    vector, own_row, scale = word.vector, word.own_row, word.own(words.scales)
    for strip in simd.strips(simd.registers - 2):
        for piece, total in zip(strip, word.sum_of_ngrams(strip), strict=True):
            simd.store(own_row, piece, simd.load(vector, piece) / scale - total)


@functools.cache
def subword_kernels(size: int) -> Kernels:
    """`spread` and `compose` work on their thread's blocks of a round's words."""

    def spread(
        words: Words,
        round: Round,
        curvature: Curvature,
        pushes: np.ndarray,
        thread: int,
        threads: int,
    ) -> None:
        for block in range(thread * BLOCK, len(round.words), threads * BLOCK):
            for place in range(block, min(block + BLOCK, len(round.words))):
                row = words.input_rows[round.words[place]]
                bits = np.float32(words.inputs[row, 0]).view(np.uint32)
                was_trained = bits != np.uint32(round.starting_vectors[place, 0]) << 16
                if was_trained:
                    spread_word(size, words, round, place, curvature, pushes)

    def compose(words: Words, round: Round, thread: int, threads: int) -> None:
        for block in range(thread * BLOCK, len(round.words), threads * BLOCK):
            for place in range(block, min(block + BLOCK, len(round.words))):
                compose_word(size, words, round, place)

    def explain(words: Words, round: Round) -> None:
        for place in range(len(round.words)):
            explain_word(size, words, round, place)

    return Kernels(entry(spread), entry(compose), entry(explain))


@entry
def count_ids(ids: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts`, several times as fast as `np.bincount`."""
    for token in ids:
        counts[uint64(token)] += 1
