"""The hash table that numbers words in order of first appearance, while many threads search it."""

import functools
import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.corpus import limits
from wordkiln.corpus.encoding import scanner
from wordkiln.corpus.encoding.batches import BATCH_BYTES, IN_MEMORY, Batch, Documents, Tokens
from wordkiln.corpus.tokenizers import separator_table
from wordkiln.errors import LimitError
from wordkiln.formats.words import PackedWords

Snapshot = tuple[tuple[Any, ...], int]
"""A table's arrays, and how many words they held."""


@dataclass
class Searched:
    """A batch whose known words have their ids."""

    tokens: Tokens
    eights: np.ndarray
    ids: np.ndarray
    missing: int
    missing_bytes: int


def padded_copy(text: bytes) -> np.ndarray:
    padded = np.empty(len(text) + scanner.PADDING, np.uint8)
    padded[: len(text)] = np.frombuffer(text, np.uint8)
    return padded


def eights_of(padded: np.ndarray) -> np.ndarray:
    """The 8 bytes from each position on, as one number."""
    return np.ndarray(len(padded) - 7, np.uint64, padded.data, strides=(1,))


@functools.cache
def _rules(tokenizer: str) -> tuple[np.ndarray, np.ndarray]:
    separators = separator_table(tokenizer)
    return scanner.byte_kinds(separators), separators


def _scan(documents: Documents, padded: np.ndarray) -> Tokens:
    edges = np.empty(len(documents.text) + len(documents.ends) + 2, np.int32)
    ends = np.zeros(len(documents.ends), np.int64)
    scanner.find_tokens(padded, documents.ends, *_rules(documents.tokenizer), edges, ends)
    edges = edges[: 2 * ends.max(initial=0)]
    return Tokens(documents.text, edges, ends[: len(ends) - documents.unfinished], documents.origin)


def search(batch: Batch, snapshot: Snapshot) -> Searched:
    """Runs on any thread."""
    if len(batch.text) > limits.STRING_BYTES:
        raise LimitError(
            f"{batch.origin} has a row of over {limits.STRING_BYTES:,} bytes. Read it from a file."
        )
    padded = padded_copy(batch.text)
    tokens = _scan(batch, padded) if isinstance(batch, Documents) else batch
    eights, ids = eights_of(padded), np.empty(len(tokens.edges) // 2, np.int32)
    scratch = np.empty((3, scanner.TILE), np.uint64)
    missing, missing_bytes = scanner.look_up(eights, tokens.edges, *snapshot, ids, scratch)
    if missing_bytes > limits.TOKEN_BYTES:
        lengths = tokens.edges[1::2] - tokens.edges[0::2]
        if lengths.max() > limits.TOKEN_BYTES:
            raise limits.token_too_long(tokens.origin, tokens.text[tokens.edges[2 * lengths.argmax()] :])
    return Searched(tokens, eights, ids, missing, missing_bytes)


class WordTable:
    """Growth replaces the arrays and never moves them, so an earlier snapshot stays valid."""

    _known: int
    _text: np.ndarray
    _bounds: np.ndarray
    _counts: np.ndarray

    def __init__(self, capacity: int = 200_000) -> None:
        # Ids do not depend on the seed; it keeps any one corpus from always colliding.
        self._seed = secrets.randbits(62)
        self._allocate(capacity, 16 * capacity)

    def __len__(self) -> int:
        return self._known

    @property
    def counts(self) -> np.ndarray:
        return self._counts[: self._known]

    def words(self) -> PackedWords:
        bounds = self._bounds[: self._known + 1].copy()
        return PackedWords(self._text[: bounds[-1]].tobytes(), bounds)

    def snapshot(self) -> Snapshot:
        return (self._slots, self._heads, self._bounds, eights_of(self._text), self._seed), self._known

    def find(self, tokens: Tokens) -> np.ndarray:
        """The id of each token, or -1."""
        return search(tokens, self.snapshot()).ids

    def add(self, searched: Searched) -> None:
        """Complete `searched.ids` and count them. Batches come here in the corpus's order, on one thread."""
        if self._known + searched.missing > len(self._counts):
            words, counts = self.words(), self.counts
            self._allocate(self._known + searched.missing, len(self._text))
            self.add_words(words, counts)
        needed = int(self._bounds[self._known]) + searched.missing_bytes + scanner.PADDING
        if needed > len(self._text):
            text, self._text = self._text, np.zeros(2 * needed, np.uint8)
            self._text[: self._bounds[self._known]] = text[: self._bounds[self._known]]
        self._known = scanner.add_and_count(
            searched.eights, searched.tokens.edges, *self.snapshot(), searched.ids, self._counts
        )

    def add_words(self, words: PackedWords, counts: np.ndarray) -> None:
        """Add distinct words, each with its count."""
        first = 0
        while first < len(words):  # In steps, since edges are 32-bit and Ctrl-C must get through.
            start = words.bounds[first]
            end = max(int(np.searchsorted(words.bounds, start + BATCH_BYTES)) - 1, first + 1)
            bounds = words.bounds[first : end + 1] - start
            tokens = Tokens.between(words.text[start : start + bounds[-1]], bounds, bounds[:0], IN_MEMORY)
            searched = search(tokens, self.snapshot())
            self.add(searched)
            self._counts[searched.ids] += counts[first:end] - 1
            first = end

    def _allocate(self, words: int, text_bytes: int) -> None:
        capacity = 1 << int(words).bit_length()
        self._known = 0
        self._slots = np.zeros(2 * capacity, np.uint32)
        self._heads = np.zeros(2 * capacity, np.uint64)
        self._bounds = np.zeros(capacity + 1, np.int64)
        self._counts = np.zeros(capacity, np.int64)
        self._text = np.zeros(text_bytes + scanner.PADDING, np.uint8)
