"""Words as bytes, so that a million of them need no million Python objects."""

import itertools
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from wordkiln.errors import LimitError, TokenError

Word = str | int

INTEGER_MARK = b"\xff"
"""Comes before the bytes of an integer token. UTF-8 never has this byte, so 3 and "3" stay apart."""
_LINE_FEED = ord("\n")
# Moving words takes a number for each of their bytes.
_WORDS_AT_ONCE = 1 << 14


def to_bytes(word: object) -> bytes:
    if isinstance(word, str):
        return word.encode("utf-8", "surrogatepass")
    if not isinstance(word, numbers.Integral):
        raise TokenError(
            f"A token must be a string or an integer, but one is {word!r:.60} ({type(word).__name__}). "
            "Convert or remove such tokens."
        )
    if not -(2**63) <= int(word) < 2**64:
        raise LimitError("An integer token does not fit in 64 bits. Give such tokens as strings.")
    return INTEGER_MARK + int(word).to_bytes(8 if int(word) < 2**63 else 9, "little", signed=True)


def from_bytes(raw: bytes) -> Word:
    if raw[:1] == INTEGER_MARK:
        return int.from_bytes(raw[1:], "little", signed=True)
    return raw.decode("utf-8", "surrogatepass")


def bounds_of(pieces: Iterable[bytes]) -> np.ndarray:
    """Where each piece starts once they are joined, and where the last one ends."""
    return np.fromiter(itertools.chain([0], map(len, pieces)), np.int64).cumsum()


@dataclass(frozen=True)
class PackedWords:
    """Word `i` is `text[bounds[i] : bounds[i + 1]]`."""

    text: bytes
    bounds: np.ndarray

    @classmethod
    def of(cls, pieces: list[bytes]) -> Self:
        return cls(b"".join(pieces), bounds_of(pieces))

    @classmethod
    def from_lines(cls, lines: bytes) -> Self:
        """The words of a text in which each ends with a line feed."""
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == _LINE_FEED)
        return cls(lines.replace(b"\n", b""), np.append(0, ends - np.arange(len(ends))))

    def to_lines(self) -> bytes | None:
        """What `from_lines` reads, or None if a word is an integer or holds a line feed."""
        if b"\n" in self.text or INTEGER_MARK in self.text:
            return None
        return np.insert(np.frombuffer(self.text, np.uint8), self.bounds[1:], _LINE_FEED).tobytes()

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Word:
        index = range(len(self))[index]
        return from_bytes(self.text[self.bounds[index] : self.bounds[index + 1]])

    def to_list(self) -> list[Word]:
        """Every word. Splitting one text is several times as fast as decoding words one by one."""
        lines = self.to_lines()
        if lines is None:
            return [
                from_bytes(self.text[start:end]) for start, end in itertools.pairwise(self.bounds.tolist())
            ]
        words: list[Any] = lines.decode("utf-8", "surrogatepass").split("\n")
        words.pop()
        return words

    def find(self, word: Word) -> int:
        """The index of the first word equal to `word`, or -1."""
        wanted, text = to_bytes(word), np.frombuffer(self.text, np.uint8)
        alike = np.flatnonzero(np.diff(self.bounds) == len(wanted))
        for place, byte in enumerate(wanted):
            if not len(alike):
                break
            alike = alike[text[self.bounds[alike] + place] == byte]
        return int(alike[0]) if len(alike) else -1

    def start_of(self, index: int, size: int) -> str:
        start, end = self.bounds[index : index + 2].tolist()
        return self.text[start : min(end, start + size)].decode(errors="ignore")

    def select(self, chosen: np.ndarray) -> Self:
        """The words at which the mask `chosen` is true."""
        lengths = np.diff(self.bounds)
        text = np.frombuffer(self.text, np.uint8)[np.repeat(chosen, lengths)].tobytes()
        return type(self)(text, np.append(0, lengths[chosen].cumsum()))

    def reordered(self, indices: np.ndarray | slice) -> Self:
        starts, text = self.bounds[:-1][indices], np.frombuffer(self.text, np.uint8)
        lengths = self.bounds[1:][indices] - starts
        bounds = np.append(0, lengths.cumsum())
        shifts, pieces = starts - bounds[:-1], []
        for first in range(0, len(starts), _WORDS_AT_ONCE):
            words = slice(first, first + _WORDS_AT_ONCE)
            places = shifts[words].repeat(lengths[words])
            pieces.append(text[places + np.arange(bounds[first], bounds[first] + len(places))].tobytes())
        return type(self)(b"".join(pieces), bounds)

    def take(self, indices: np.ndarray | slice) -> list[Word]:
        return self.reordered(indices).to_list()
