"""The random choices of a job: which tokens stay, how far each window reaches, and the negative words.

A choice is a hash of the epoch's seed and the token's place in the corpus. So two jobs that share a sentence
agree on its tokens, and no result depends on which thread or machine takes a job.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, uint64

from wordkiln._core.jit import called_once, helper
from wordkiln._core.random_bits import below, random_bits
from wordkiln.kernels.intrinsics import Array, either, row_intrinsic
from wordkiln.kernels.simd import Simd
from wordkiln.method.sampling import CERTAIN

# Tokens between the prefetch of an id's entry and its use.
TOKENS_AHEAD = 24
ENTRY_SIZE = 2


class Tables(NamedTuple):
    """What every job reads. All are read-only, so that one compiled signature serves mapped files too."""

    ids: np.ndarray
    offsets: np.ndarray
    lookup: np.ndarray
    """For each id: its row, and the threshold that keeps it (0 outside the vocabulary)."""
    aliases: np.ndarray
    paths: Any
    """The tree's `Paths`, or None."""
    window: int
    radii: int
    """How many values a window's radius is drawn from, counting down from `window`."""
    reach: int
    """The most words that a window can have on one side, in this corpus."""


@helper
def chance(bits: int, threshold: int) -> bool:
    """True with probability threshold / CERTAIN, from the lower half of `bits`."""
    return int64(bits & uint64(CERTAIN - 1)) < int64(threshold)


@helper
def widen(
    ids: np.ndarray, lookup: np.ndarray, seed: int, edge: int, limit: int, step: int, window: int
) -> tuple[int, int]:
    """Walk from `edge` towards `limit` past `window` kept tokens; returns where it ended and how many."""
    found = 0
    while edge != limit and found < window:
        found += chance(random_bits(seed, edge), lookup[ids[edge], 1])
        edge += step
    return edge, found


@row_intrinsic
def _prefetch_entry(simd: Simd, table: Array, entry: ir.Value) -> None:
    simd.prefetch(table.row(entry), simd.size, to_write=False)


@called_once
def draw_windows(
    tables: Tables, seed: int, sentence: int, start: int, stop: int, words: np.ndarray, spans: np.ndarray
) -> int:
    """Put the kept tokens of start..stop into `words`, and their windows into `spans`; returns how many."""
    ids, offsets, lookup = tables.ids, tables.offsets, tables.lookup
    filled = int64(0)
    while start < stop:
        sentence += 1
        end = offsets[sentence] if offsets[sentence] < stop else stop
        first = filled
        for token in range(start, end):
            if token + TOKENS_AHEAD < stop:
                _prefetch_entry(ENTRY_SIZE, lookup, ids[uint64(token + TOKENS_AHEAD)])
            bits = random_bits(seed, token)
            entry = uint64(ids[uint64(token)])
            words[uint64(filled)] = lookup[entry, 0]
            spans[uint64(filled), 0] = tables.window - below(bits, tables.radii)
            filled += chance(bits, lookup[entry, 1])
        for position in range(uint64(first), uint64(filled)):
            left, right = int64(position) - spans[position, 0], int64(position) + spans[position, 0] + 1
            spans[position, 0] = left if left > first else first
            spans[position, 1] = right if right < filled else filled
        start = end
    return filled


@called_once
def draw_negatives(
    aliases: np.ndarray, seed: int, counter: int, count: int, bits: np.ndarray, words: np.ndarray
) -> None:
    """Put `count` draws into `words`. `bits` is working room.

    The look-ups have a loop to themselves, so short that the processor can wait for many at once.
    """
    for draw in range(uint64(count)):
        bits[draw] = random_bits(~seed, counter + int64(draw))
        words[draw] = below(uint64(bits[draw]), aliases.shape[0])
    for draw in range(uint64(count)):
        word = words[draw]
        stays = chance(uint64(bits[draw]), aliases[uint64(word), 0])
        words[draw] = either(stays, word, aliases[uint64(word), 1])
