"""The pairs of an encoded corpus that might be phrases.

A stretch of the corpus is spelt out with the delimiter after each word. Every candidate, such as
`bank_of_america`, is then a span of that one text, which the encoder's hash table takes as it does a token.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.corpus import EncodedCorpus, limits
from wordkiln.corpus.batches import IN_MEMORY, Tokens
from wordkiln.corpus.table import eights_of, padded_copy
from wordkiln.corpus.words import INTEGER_MARK, to_bytes
from wordkiln.errors import UsageError
from wordkiln.kernels.jit import entry

STRETCH_TOKENS = 2**16
_STRETCH_BYTES = 2**26
_MOST_CONNECTORS = 1000


def integer_tokens() -> UsageError:
    return UsageError("Phrases join strings, but this corpus has other tokens. Convert them with str().")


@entry
def _spell(ids: Any, words: Any, bounds: Any, delimiter: Any, gap: int, text: Any, starts: Any) -> None:
    """Texts are read and written 8 bytes at a time, and each copy overwrites the excess of the last."""
    at = 0
    for token in range(len(ids)):
        word = np.uint64(ids[token])
        first = bounds[word]
        length = bounds[word + np.uint64(1)] - first
        text[np.uint64(at)] = words[np.uint64(first)]
        text[np.uint64(at + 8)] = words[np.uint64(first + 8)]
        offset = 16
        while offset < length:
            text[at + offset] = words[first + offset]
            offset += 8
        starts[token] = at
        at += length
        offset = 0
        while offset < gap:
            text[at + offset] = delimiter[offset]
            offset += 8
        at += gap
    starts[len(ids)] = at


@dataclass
class Stretch:
    """The tokens from `start` to `stop`, and the one at `stop` too, since a phrase may end on it.

    Candidate `c` runs from token `firsts[c]` to token `lasts[c]`, counted from `start`.
    """

    start: int
    stop: int
    ids: np.ndarray
    text: bytes
    starts: np.ndarray
    gap: int
    firsts: np.ndarray
    lasts: np.ndarray

    def spans(self, firsts: np.ndarray, lasts: np.ndarray, ends: np.ndarray | None = None) -> Tokens:
        edges = np.empty(2 * len(firsts), np.int32)
        edges[0::2] = self.starts.take(firsts)
        edges[1::2] = self.starts[1:].take(lasts) - self.gap
        return Tokens(self.text, edges, firsts[:0] if ends is None else ends, IN_MEMORY)

    def candidates(self) -> Tokens:
        return self.spans(self.firsts, self.lasts)


class Stretches:
    """Iterating gives the `(start, stop)` that cover the corpus, and `spell` runs on any thread."""

    def __init__(self, corpus: EncodedCorpus, delimiter: str, connector_words: frozenset[str]) -> None:
        words = corpus.packed_words
        if INTEGER_MARK in words.text:
            raise integer_tokens()
        self.corpus = corpus
        self.is_connector = np.zeros(len(words), np.bool_)
        if connector_words:
            self.is_connector[:] = [word in connector_words for word in corpus.words()]
        self._words = eights_of(padded_copy(words.text))
        self._delimiter = eights_of(padded_copy(to_bytes(delimiter)))
        self._gap = len(to_bytes(delimiter))
        self._widths = np.diff(words.bounds) + self._gap
        self._widest = int(self._widths.max(initial=1))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        ids, start = self.corpus.ids, 0
        while start < len(ids):
            stop = min(start + STRETCH_TOKENS, len(ids))
            while (stop - start) * self._widest > _STRETCH_BYTES and self._size(start, stop) > _STRETCH_BYTES:
                stop = (start + stop) // 2
            # Stop on a word that is no connector, so that no candidate lies in two stretches.
            stop += int(np.append(self.is_connector[ids[stop : stop + _MOST_CONNECTORS]], False).argmin())
            yield start, stop
            start = stop

    def _size(self, start: int, stop: int) -> int:
        return int(self._widths.take(self.corpus.ids[start:stop]).sum())

    def spell(self, start: int, stop: int) -> Stretch:
        ids, offsets = self.corpus.ids[start : stop + 1], self.corpus.offsets
        size = self._size(start, stop + 1)
        text, starts = np.empty(size + 24, np.uint8), np.empty(len(ids) + 1, np.int32)
        _spell(
            ids,
            self._words,
            self.corpus.packed_words.bounds,
            self._delimiter,
            self._gap,
            eights_of(text),
            starts,
        )

        words = np.flatnonzero(~self.is_connector.take(ids))
        follows = np.ones(len(words) + 1, np.bool_)
        sentence_starts = offsets[slice(*np.searchsorted(offsets, [start, stop + 1]))] - start
        follows[np.searchsorted(words, sentence_starts)] = False
        paired = follows[1:-1]
        if size > limits.TOKEN_BYTES:
            paired &= starts[words[1:] + 1] - starts[words[:-1]] <= limits.TOKEN_BYTES
        firsts, lasts = words[:-1][paired], words[1:][paired]
        return Stretch(start, stop, ids, text[:size].tobytes(), starts, self._gap, firsts, lasts)
