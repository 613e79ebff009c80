"""The hash table that numbers words in order of first appearance, while many threads search it."""

import functools
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.corpus import limits, scanner
from wordkiln.corpus.batches import Batch, Documents, Tokens
from wordkiln.corpus.tokenizers import separator_table
from wordkiln.corpus.words import PackedWords


@dataclass
class Searched:
    """A batch whose known words have their ids."""

    tokens: Tokens
    eights: np.ndarray
    ids: np.ndarray
    missing: int


def _eights(padded: np.ndarray) -> np.ndarray:
    return np.ndarray(len(padded) - 7, np.uint64, padded.data, strides=(1,))


def _enlarged(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.zeros(size, array.dtype)
    larger[: len(array)] = array
    return larger


@functools.cache
def _rules(tokenizer: str) -> tuple[np.ndarray, np.ndarray]:
    separators = separator_table(tokenizer)
    return scanner.byte_kinds(separators), separators


def _scan(documents: Documents, padded: np.ndarray) -> Tokens:
    edges = np.empty(len(documents.text) + len(documents.ends) + 2, np.int64)
    ends = np.zeros(len(documents.ends), np.int64)
    scanner.find_tokens(padded, documents.ends, *_rules(documents.tokenizer), edges, ends)
    edges = edges[: 2 * ends.max(initial=0)]
    return Tokens(documents.text, edges, ends[: len(ends) - documents.unfinished], documents.origin)


def search(batch: Batch, arrays: tuple[Any, ...], known: int) -> Searched:
    """Runs on any thread, given `WordTable.snapshot()`."""
    padded = np.empty(len(batch.text) + scanner.PADDING, np.uint8)
    padded[: len(batch.text)] = np.frombuffer(batch.text, np.uint8)
    tokens = _scan(batch, padded) if isinstance(batch, Documents) else batch
    eights, ids = _eights(padded), np.empty(len(tokens.edges) // 2, np.int32)
    missing, longest = scanner.look_up(eights, tokens.edges, arrays, known, ids)
    if longest > limits.TOKEN_BYTES:
        raise limits.token_too_long(tokens.origin, max(tokens.pieces(), key=len))
    return Searched(tokens, eights, ids, missing)


class WordTable:
    """Growth replaces the arrays and never moves them, so an earlier snapshot stays valid."""

    def __init__(self) -> None:
        # Ids do not depend on the seed; it keeps any one corpus from always colliding.
        self._seed = secrets.randbits(62)
        self._known = 0
        self._text = np.zeros(2**20, np.uint8)
        self._bounds = np.zeros(1, np.int64)
        self._counts = np.zeros(0, np.int64)
        self._rebuild(2**18)

    def snapshot(self) -> tuple[tuple[Any, ...], int]:
        return (self._slots, self._heads, self._bounds, _eights(self._text), self._seed), self._known

    def add(self, searched: Searched) -> None:
        """Complete `searched.ids` and count them. Batches come here in the corpus's order, on one thread."""
        needed = int(self._bounds[self._known]) + len(searched.tokens.text) + scanner.PADDING
        if needed > len(self._text):
            self._text = _enlarged(self._text, 2 * needed)
        if self._known + searched.missing > len(self._counts):
            self._rebuild(1 << (self._known + searched.missing).bit_length())
        self._known = scanner.add_and_count(
            searched.eights, searched.tokens.edges, *self.snapshot(), searched.ids, self._counts
        )
        limits.check_distinct_words(self._known)

    def _rebuild(self, capacity: int) -> None:
        words, counts = self._known, self._counts
        edges = np.repeat(self._bounds[: words + 1], 2)[1:-1]
        old_text, self._text = self._text, np.zeros(len(self._text), np.uint8)
        self._slots = np.zeros(2 * capacity, np.uint32)
        self._heads = np.zeros(2 * capacity, np.uint64)
        self._bounds = np.zeros(capacity + 1, np.int64)
        self._counts = np.zeros(capacity, np.int64)
        if words:
            ids = np.full(words, -1, np.int32)
            scanner.add_and_count(_eights(old_text), edges, self.snapshot()[0], 0, ids, self._counts)
            self._counts[:words] = counts[:words]

    def finish(self) -> tuple[PackedWords, np.ndarray]:
        bounds = self._bounds[: self._known + 1].copy()
        return PackedWords(self._text[: bounds[-1]].tobytes(), bounds), self._counts[: self._known].copy()
