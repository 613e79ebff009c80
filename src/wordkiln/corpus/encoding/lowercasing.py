"""Lower the case of a corpus that is encoded already, by merging its words."""

import itertools
from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np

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
        with closing(GrowingArray(np.int32, builder.IDS_IN_MEMORY)) as merged:
            for start in range(0, len(ids), SLICE):
                merged.extend(new_ids[ids[start : start + SLICE]])
            ids = merged.finish()
        counts = np.bincount(new_ids, counts).astype(np.int64)
    words = PackedWords.of(list(map(to_bytes, numbers)))
    tokenization = replace(corpus.tokenization, lowercase=True)
    return EncodedCorpus(ids, corpus.offsets, counts, words, corpus.empty_rows, tokenization)
