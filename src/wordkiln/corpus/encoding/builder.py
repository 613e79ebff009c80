"""Collect word ids and sentence ends, a batch at a time."""

from typing import Self

import numpy as np

from wordkiln.corpus.encoded import EncodedCorpus
from wordkiln.corpus.encoding.growing import GrowingArray
from wordkiln.formats.words import PackedWords

IDS_IN_MEMORY = 10_000_000
OFFSETS_IN_MEMORY = 2_000_000


class CorpusBuilder:
    """A context manager. Sentences over `longest` tokens are divided."""

    def __init__(self, *, keep_empty: bool = True, longest: int | None = None) -> None:
        self.empty_rows = 0
        self._keep_empty = keep_empty
        self._longest = longest
        self._ids = GrowingArray(np.int32, IDS_IN_MEMORY)
        self._offsets = GrowingArray(np.int64, OFFSETS_IN_MEMORY)
        self._offsets.extend(np.zeros(1, np.int64))
        self._last_end = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ids.close()
        self._offsets.close()

    def add(self, ids: np.ndarray, ends: np.ndarray) -> None:
        """`ends` are the positions in `ids` at which sentences end. Later ids go on into the next call."""
        if len(ends):
            ends = ends + self._ids.size
            lengths = np.diff(ends, prepend=self._last_end)
            self._last_end = int(ends[-1])
            self.empty_rows += len(lengths) - int(np.count_nonzero(lengths))
            if not self._keep_empty:
                ends, lengths = ends[lengths > 0], lengths[lengths > 0]
            if self._longest is not None and (long := np.flatnonzero(lengths > self._longest)).size:
                step = self._longest
                cuts = [np.arange(ends[row] - lengths[row] + step, ends[row], step) for row in long]
                ends = np.sort(np.concatenate([ends, *cuts]))
            self._offsets.extend(ends)
        self._ids.extend(ids)

    def finish(self, words: PackedWords, counts: np.ndarray) -> EncodedCorpus:
        return EncodedCorpus(self._ids.finish(), self._offsets.finish(), counts, words, self.empty_rows)
