"""Join phrases throughout an encoded corpus."""

from collections.abc import Callable, Generator

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.corpus.batches import Batch
from wordkiln.corpus.encoder import encode_batches
from wordkiln.corpus.threads import map_in_order
from wordkiln.phrases.candidates import Stretch, Stretches
from wordkiln.progress import Progress

Judge = Callable[[Stretch], np.ndarray]
"""Says which candidates of a stretch are phrases."""


def join(stretches: Stretches, judge: Judge, progress: Progress, workers: int | None) -> EncodedCorpus:
    corpus = stretches.corpus
    if not len(corpus.ids):
        return corpus
    progress.start("Joining phrases", len(corpus.ids), "words")
    joined = encode_batches(
        _batches(stretches, judge, progress, workers), workers, keep_empty=True, checks=False
    )
    joined.empty_rows = corpus.empty_rows
    return joined


def _batches(
    stretches: Stretches, judge: Judge, progress: Progress, workers: int | None
) -> Generator[Batch, None, None]:
    def find(start: int, stop: int) -> tuple[Stretch, np.ndarray]:
        stretch = stretches.spell(start, stop)
        return stretch, np.flatnonzero(judge(stretch))

    ends = stretches.corpus.offsets[1:]
    sentences_done = 0
    first_is_used = False
    with map_in_order(find, stretches, workers) as results:
        for stretch, phrases in results:
            size = stretch.stop - stretch.start
            firsts, lasts = _leftmost(stretch.firsts[phrases], stretch.lasts[phrases], first_is_used)
            # Each token of the result runs from one kept position up to the next.
            inside = np.zeros(size + 2, np.int8)
            inside[firsts + 1] = 1
            inside[lasts + 1] -= 1
            begins = inside.cumsum(dtype=np.int8) == 0
            begins[0] = not first_is_used
            kept = np.flatnonzero(begins)
            tokens = int(np.searchsorted(kept, size))
            first_is_used = not begins[size]

            sentences = int(np.searchsorted(ends, stretch.stop, "right"))
            sentence_ends = np.searchsorted(kept[:tokens], ends[sentences_done:sentences] - stretch.start)
            sentences_done = sentences
            progress.advance(size)
            yield stretch.spans(kept[:tokens], kept[1 : tokens + 1] - 1, sentence_ends)


def _leftmost(firsts: np.ndarray, lasts: np.ndarray, first_is_used: bool) -> tuple[np.ndarray, np.ndarray]:
    """Of phrases that overlap in a chain, the first, third and so on are joined."""
    if first_is_used:
        firsts, lasts = firsts[firsts > 0], lasts[firsts > 0]
    places = np.arange(len(firsts))
    chain_starts = np.maximum.accumulate(np.where(firsts == np.roll(lasts, 1), 0, places))
    chosen = (places - chain_starts) % 2 == 0
    return firsts[chosen], lasts[chosen]
