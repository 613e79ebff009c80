"""The pairs of an encoded corpus that might be phrases.

A stretch of the corpus is spelt out with the delimiter after each word. Every candidate, such as
`bank_of_america`, is then a span of that one text, which the encoder's hash table takes as it does a token.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln._core.jit import entry
from wordkiln.corpus import EncodedCorpus, limits
from wordkiln.corpus.encoding.batches import IN_MEMORY, Tokens
from wordkiln.corpus.encoding.word_table import eights_of, padded_copy
from wordkiln.errors import UsageError
from wordkiln.formats.words import INTEGER_MARK, to_bytes

STRETCH_TOKENS = 2**16
_STRETCH_BYTES = 2**26
_MOST_CONNECTORS = 1000
_LONGEST_PHRASE = limits.TOKEN_BYTES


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


@entry
def _pair(
    ids: Any, is_connector: Any, sentence_starts: Any, starts: Any, gap: int, pairs: Any, edges: Any
) -> int:
    """Fill `pairs` with each candidate's first and last token, and `edges` with its span of bytes."""
    found = 0
    start = 0
    for stop in sentence_starts:
        previous = -1
        for token in range(start, stop):
            if not is_connector[np.uint64(ids[np.uint64(token)])]:
                first, end = starts[np.uint64(max(previous, 0))], starts[np.uint64(token + 1)] - gap
                at = np.uint64(2 * found)
                pairs[at], pairs[at + np.uint64(1)] = previous, token
                edges[at], edges[at + np.uint64(1)] = first, end
                found += (previous >= 0) & (end - first <= _LONGEST_PHRASE)
                previous = token
        start = stop
    return found


@dataclass
class Stretch:
    """The tokens from `start` to `stop`, and the one at `stop` too, since a phrase may end on it.

    Candidate `c` runs from token `firsts[c]` to token `lasts[c]`, counted from `start`.
    """

    start: int
    stop: int
    ids: np.ndarray
    firsts: np.ndarray
    lasts: np.ndarray
    candidates: Tokens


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
        size = len(ids) * self._widest if self._widest < 256 else self._size(start, stop + 1)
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

        inner = offsets[slice(*np.searchsorted(offsets, [start + 1, stop + 1]))] - start
        pairs, edges = np.empty((2, 2 * len(ids)), np.int32)
        end = 2 * _pair(ids, self.is_connector, np.append(inner, len(ids)), starts, self._gap, pairs, edges)
        candidates = Tokens(text[: starts[-1]].tobytes(), edges[:end], inner[:0], IN_MEMORY)
        return Stretch(start, stop, ids, pairs[0:end:2], pairs[1:end:2], candidates)
