"""Join phrases throughout an encoded corpus."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln._core.jit import entry
from wordkiln._core.parallel import map_in_order
from wordkiln.corpus import EncodedCorpus, limits
from wordkiln.corpus.encoding.builder import CorpusBuilder
from wordkiln.corpus.encoding.word_table import WordTable, search
from wordkiln.formats.words import PackedWords
from wordkiln.phrases.candidates import Stretch, Stretches
from wordkiln.progress import Progress

Judge = Callable[[Stretch], np.ndarray]
"""Says which candidates of a stretch are phrases."""


def join(stretches: Stretches, judge: Judge, progress: Progress, workers: int | None) -> EncodedCorpus:
    def find(start: int, stop: int) -> tuple[Stretch, np.ndarray]:
        stretch = stretches.spell(start, stop)
        return stretch, np.flatnonzero(judge(stretch))

    corpus = stretches.corpus
    if not len(corpus.ids):
        return corpus
    progress.start("Joining phrases", len(corpus.ids), "words")
    joiner = _Joiner(corpus)
    with CorpusBuilder() as builder, map_in_order(find, stretches, workers) as results:
        for stretch, phrases in results:
            builder.add(*joiner.join(stretch, phrases))
            progress.advance(stretch.stop - stretch.start)
        builder.empty_rows = corpus.empty_rows
        return builder.finish(*joiner.words_and_counts())


@entry
def _renumber(ids: Any, skips: Any, new_ids: Any, known: int, counts: Any) -> Any:
    """Drop the ranges `skips` from `ids`, and number and count the rest in order of first appearance.

    `new_ids` holds each word's new id plus 1. Returns how many ids are left, and how many words are known.
    """
    kept = 0
    start = 0
    for skip in range(len(skips)):
        for token in range(start, skips[skip, 0]):
            word = np.uint64(ids[np.uint64(token)])
            if new_ids[word] == 0:
                known += 1
                new_ids[word] = known
            counts[word] += 1
            ids[np.uint64(kept)] = new_ids[word] - 1
            kept += 1
        start = skips[skip, 1]
    return kept, known


class _Joiner:
    """Takes the stretches of a corpus in order."""

    def __init__(self, corpus: EncodedCorpus) -> None:
        # Phrases go into one table with the words, since the text may have `new_york` as a token already.
        self._table = WordTable(len(corpus.counts) * 9 // 8)
        self._table.add_words(corpus.packed_words, corpus.counts)
        self._new_ids = np.zeros(0, np.int32)
        self._counts = np.zeros(0, np.int64)
        self._known = 0
        self._sentence_ends = corpus.offsets[1:]
        self._first_is_used = False

    def join(self, stretch: Stretch, phrases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stretch's new ids, and the positions in them at which sentences end."""
        size, used = stretch.stop - stretch.start, int(self._first_is_used)
        phrases = _leftmost(stretch, phrases[stretch.firsts[phrases] >= used])
        firsts, lasts = stretch.firsts[phrases], stretch.lasts[phrases]
        self._first_is_used = size in lasts[-1:]

        ids = stretch.ids[:size].copy()
        ids[firsts] = self._ids_of(stretch, phrases)
        skips = np.vstack(
            [[0, used], np.column_stack([firsts + 1, np.minimum(lasts + 1, size)]), [size, size]]
        )
        kept, self._known = _renumber(ids, skips, self._new_ids, self._known, self._counts)

        ends, self._sentence_ends = np.split(
            self._sentence_ends, [np.searchsorted(self._sentence_ends, stretch.stop, "right")]
        )
        ends = ends - stretch.start
        skipped = np.diff(skips).cumsum()
        return ids[:kept], ends - skipped[np.searchsorted(skips[:, 1], ends, "right") - 1]

    def words_and_counts(self) -> tuple[PackedWords, np.ndarray]:
        order = np.argsort(self._new_ids)[-self._known :]
        return self._table.words().reordered(order), self._counts[order]

    def _ids_of(self, stretch: Stretch, phrases: np.ndarray) -> np.ndarray:
        edges = stretch.candidates.edges.reshape(-1, 2).take(phrases, axis=0).ravel()
        searched = search(replace(stretch.candidates, edges=edges), self._table.snapshot())
        self._table.add(searched)
        limits.check_distinct_words(len(self._table))
        if len(self._table) > len(self._counts):
            room = 0, len(self._table) * 5 // 4 - len(self._counts)
            self._new_ids, self._counts = np.pad(self._new_ids, room), np.pad(self._counts, room)
        return searched.ids


def _leftmost(stretch: Stretch, phrases: np.ndarray) -> np.ndarray:
    """Of phrases that overlap in a chain, the first, third and so on are joined."""
    places = np.arange(len(phrases))
    overlaps = stretch.firsts[phrases] == np.roll(stretch.lasts[phrases], 1)
    chain_starts = np.maximum.accumulate(np.where(overlaps, 0, places))
    return phrases[(places - chain_starts) % 2 == 0]
