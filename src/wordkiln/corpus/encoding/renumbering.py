"""Make an encoded corpus from another by numbering its words anew, with no pass over their text."""

import itertools
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np

from wordkiln._core.pages import in_slices
from wordkiln.corpus.encoded import SLICE, EncodedCorpus
from wordkiln.corpus.encoding import builder
from wordkiln.corpus.encoding.batches import lowered
from wordkiln.corpus.encoding.growing import GrowingArray
from wordkiln.formats.words import PackedWords, Word, to_bytes


def lowercased(corpus: EncodedCorpus) -> EncodedCorpus:
    """The same as if the tokens had been lowered before they were encoded."""
    if corpus.tokenization.lowercase:
        return corpus
    numbers: dict[Word, int] = defaultdict(itertools.count().__next__)
    new_ids = np.fromiter(map(numbers.__getitem__, lowered(corpus.words())), np.int32)
    ids, counts = corpus.ids, corpus.counts
    if len(numbers) < len(new_ids):
        ids = _mapped(ids, new_ids)
        counts = np.bincount(new_ids, counts).astype(np.int64)
    words = PackedWords.of(list(map(to_bytes, numbers)))
    tokenization = replace(corpus.tokenization, lowercase=True)
    return EncodedCorpus(ids, corpus.offsets, counts, words, corpus.empty_rows, tokenization)


def excerpt(corpus: EncodedCorpus, start: int, stop: int | None) -> EncodedCorpus:
    """The same as if only the sentences from `start` to `stop` had been encoded."""
    if (start, stop) == (0, None):
        return corpus
    offsets = corpus.offsets[start : None if stop is None else stop + 1]
    ids = corpus.ids[offsets[0] : offsets[-1]]
    counts = np.zeros(len(corpus.counts), np.int64)
    newcomers = [np.empty(0, np.int32)]
    for some in in_slices(ids, SLICE):
        unseen, places = np.unique(some[counts[some] == 0], return_index=True)
        newcomers.append(unseen[places.argsort()])
        np.add.at(counts, some, 1)
    old_ids = np.concatenate(newcomers)
    new_ids = np.zeros(len(counts), np.int32)
    new_ids[old_ids] = np.arange(len(old_ids))
    return EncodedCorpus(
        _mapped(ids, new_ids),
        offsets - offsets[0],
        counts[old_ids],
        corpus.packed_words.reordered(old_ids),
        int(np.count_nonzero(np.diff(offsets) == 0)),
        corpus.tokenization,
    )


def _mapped(ids: np.ndarray, new_ids: np.ndarray) -> np.ndarray:
    with closing(GrowingArray(np.int32, builder.IDS_IN_MEMORY)) as result:
        for some in in_slices(ids, SLICE):
            result.extend(new_ids[some])
        return result.finish()
