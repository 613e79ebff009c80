"""Divide an encoded corpus into the text to train on and the text to keep back."""

import math
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from wordkiln._core.pages import in_slices
from wordkiln.corpus.encoded import SLICE, EncodedCorpus
from wordkiln.corpus.encoding.builder import IDS_IN_MEMORY
from wordkiln.corpus.encoding.growing import GrowingArray

_FEWEST_PIECES = 50
"""Very long sentences are cut, so that the held-out text comes from at least about so many places."""
_SHORTEST_CUT = 100
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def hold_out(corpus: EncodedCorpus, share: float) -> tuple[EncodedCorpus, EncodedCorpus]:
    """`corpus` without `share` of its sentences, and those sentences.

    Their content decides, and no seed. So every model of one corpus is scored on the same text, and an
    iterable that shuffles itself for each epoch never lets that text into training.
    """
    longest = max(_SHORTEST_CUT, int(share * len(corpus.ids) / _FEWEST_PIECES))
    bounds, starts_sentence = _pieces(corpus.offsets, longest)
    is_held = _choose(corpus, bounds, share)
    held_ids = np.concatenate([ids[mask] for ids, mask in _masked_slices(corpus.ids, bounds, is_held)])
    held_counts = np.bincount(held_ids, minlength=len(corpus.counts))
    kept_ids = (ids[~mask] for ids, mask in _masked_slices(corpus.ids, bounds, is_held))

    lengths = np.diff(bounds)
    # The pieces of a long sentence are joined again, except across a gap.
    is_start = (starts_sentence | np.roll(is_held, 1))[~is_held]
    kept_offsets = _offsets(lengths[~is_held])[np.append(is_start, True)]
    return (
        _part(corpus, kept_ids, kept_offsets, corpus.counts - held_counts, corpus.empty_rows),
        _part(corpus, iter([held_ids]), _offsets(lengths[is_held]), held_counts, 0),
    )


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.append(0, lengths.cumsum())


def _pieces(offsets: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The offsets with cuts added, and which of the pieces begin a sentence."""
    pieces = np.maximum(1, np.ceil(np.diff(offsets) / longest).astype(np.int64))
    places = np.arange(pieces.sum()) - np.repeat(_offsets(pieces)[:-1], pieces)
    return np.append(np.repeat(offsets[:-1], pieces) + places * longest, offsets[-1]), places == 0


def _choose(corpus: EncodedCorpus, bounds: np.ndarray, share: float) -> np.ndarray:
    """A mask of the pieces that come first by a hash of their content."""
    filled = np.flatnonzero(np.diff(bounds))
    starts, lengths = bounds[filled], np.diff(bounds)[filled]
    hashes = lengths.astype(np.uint64)
    for third in range(4):
        # A word's id depends on the order of the sentences, and its count does not.
        hashes = _mixed(hashes, corpus.counts[corpus.ids[starts + (lengths - 1) * third // 3]])
    # Copies of a sentence are numbered, or else a very common one would be kept back wholesale.
    order = np.argsort(hashes, kind="stable")
    hashes = hashes[order]
    hashes = _mixed(hashes, np.arange(len(hashes)) - np.searchsorted(hashes, hashes))
    count = math.ceil(share * len(filled))
    is_held = np.zeros(len(bounds) - 1, bool)
    is_held[filled[order[np.argpartition(hashes, count - 1)[:count]]]] = True
    return is_held


def _mixed(hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """One step of a multiplicative hash."""
    hashes = (hashes * _GOLDEN_RATIO + values.astype(np.uint64)) * _GOLDEN_RATIO
    return hashes ^ (hashes >> np.uint64(32))


def _masked_slices(
    ids: np.ndarray, bounds: np.ndarray, is_held: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each slice of the ids, and which of its tokens are held out."""
    for number, part in enumerate(in_slices(ids, SLICE)):
        start, stop = number * SLICE, number * SLICE + len(part)
        first, end = np.searchsorted(bounds, start, "right") - 1, np.searchsorted(bounds, stop)
        yield part, np.repeat(is_held[first:end], np.diff(bounds[first : end + 1].clip(start, stop)))


def _part(
    whole: EncodedCorpus, slices: Iterator[np.ndarray], offsets: np.ndarray, counts: np.ndarray, empty: int
) -> EncodedCorpus:
    """A corpus of some of `whole`'s tokens. A word that it lacks must go, or would get a random vector."""
    is_present = counts > 0
    new_ids = is_present.cumsum(dtype=np.int32) - 1
    with closing(GrowingArray(np.int32, IDS_IN_MEMORY)) as ids:
        for part in slices:
            ids.extend(new_ids.take(part))
        words = whole.packed_words.select(is_present)
        return EncodedCorpus(ids.finish(), offsets, counts[is_present], words, empty, whole.tokenization)
