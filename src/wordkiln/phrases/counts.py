"""How often each word and each candidate phrase was seen."""

import itertools
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import Any

import numpy as np

from wordkiln._core.parallel import map_in_order
from wordkiln.corpus.encoding.batches import IN_MEMORY, Tokens
from wordkiln.corpus.encoding.word_table import Searched, Snapshot, WordTable, search
from wordkiln.formats.words import PackedWords
from wordkiln.phrases.candidates import Stretches
from wordkiln.progress import Progress

_STRETCHES_BETWEEN_PRUNINGS = 64


class PhraseCounts(Mapping[str, int]):
    """Keyed by text, so the token `new_york` and the pair `new`, `york` share a count."""

    def __init__(self, words: PackedWords | None = None, counts: np.ndarray | None = None) -> None:
        self._table = WordTable(1)
        if words is not None and counts is not None:
            self._refill(words, counts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._table.words(), self._table.counts)

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._table.words().to_list())

    def __getitem__(self, key: str) -> int:
        if isinstance(key, str) and (count := self.of_words([key])[0]):
            return int(count)
        raise KeyError(key)

    def items(self) -> ItemsView[str, int]:
        return self.at_least(1).items()

    def values(self) -> ValuesView[int]:
        return dict(enumerate(self._table.counts.tolist())).values()

    def at_least(self, count: float) -> dict[Any, int]:
        chosen = np.flatnonzero(self._table.counts >= count)
        return dict(zip(self._table.words().take(chosen), self._table.counts[chosen].tolist(), strict=True))

    def of(self, tokens: Tokens) -> np.ndarray:
        """The count of each token, 0 if it was not seen."""
        ids = self._table.find(tokens)
        return (
            np.where(ids < 0, 0, self._table.counts.take(ids)) if len(self) else np.zeros(len(ids), np.int64)
        )

    def of_words(self, words: list[Any]) -> np.ndarray:
        return self.of(Tokens.of(words, [], IN_MEMORY))

    def add(self, stretches: Stretches, most: int, progress: Progress, workers: int | None) -> None:
        """Count a corpus. Whenever there are over `most` keys, the rarest are dropped."""

        def find(start: int, stop: int, snapshot: Snapshot) -> tuple[int, Searched]:
            return stop - start, search(stretches.spell(start, stop).candidates, snapshot)

        corpus, counted = stretches.corpus, ~stretches.is_connector
        if not len(self):
            # Growing is slow, and a large text has up to one distinct pair for every three words.
            self._table = WordTable(min(len(corpus.ids) // 3, most, 2**23 - 1))
        self._table.add_words(corpus.packed_words.select(counted), corpus.counts[counted])
        ranges = iter(stretches)
        while some := list(itertools.islice(ranges, _STRETCHES_BETWEEN_PRUNINGS)):
            with map_in_order(find, ((*each, self._table.snapshot()) for each in some), workers) as results:
                for words, searched in results:
                    self._table.add(searched)
                    progress.advance(words)
            if len(self) > most:
                kept = self._table.counts > np.partition(self._table.counts, -most - 1)[-most - 1]
                self._refill(self._table.words().select(kept), self._table.counts[kept])

    def _refill(self, words: PackedWords, counts: np.ndarray) -> None:
        self._table = WordTable(len(words))
        self._table.add_words(words, counts)
