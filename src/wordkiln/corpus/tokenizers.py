"""The rules that turn a document into tokens."""

import functools
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np

from wordkiln._core.extras import require

TokenizerName = Literal["whitespace", "words", "chinese"]
Tokenizer = TokenizerName | Callable[[str], Iterable[Any]]

SCANNED = ("whitespace", "words")
"""The tokenizers that only cut at separating characters, which the compiled scanner does."""

_LAST_SEPARATOR = {"whitespace": 0x3000, "words": 0x1FFFF}


def _separates(name: str, char: str) -> bool:
    if name == "whitespace" or ord(char) > _LAST_SEPARATOR[name]:
        return char.isspace()
    # Marks carry Indic vowels, and U+200C stands inside Persian words; U+FE0F only styles emoji.
    return char == "\ufe0f" or not (unicodedata.category(char)[0] in "LMN" or char in "_\u200c")


@functools.cache
def separator_table(name: str) -> np.ndarray:
    """For each number that a UTF-8 sequence can spell, whether that character separates tokens."""
    table = np.zeros(2**21, np.bool_)
    codes = range(_LAST_SEPARATOR[name] + 1)
    table[: len(codes)] = [_separates(name, chr(code)) for code in codes]
    return table


class _SeparatorsToSpaces(dict[int, int]):
    def __init__(self, name: str) -> None:
        self._name = name

    def __missing__(self, code: int) -> int:
        self[code] = ord(" ") if _separates(self._name, chr(code)) else code
        return self[code]


_TO_SPACES = {name: _SeparatorsToSpaces(name) for name in SCANNED}


def splitter(tokenizer: Tokenizer) -> Callable[[str], Iterable[Any]]:
    if callable(tokenizer):
        return tokenizer
    if tokenizer == "whitespace":
        return str.split
    if tokenizer == "words":
        return lambda text: text.translate(_TO_SPACES["words"]).split()
    cut = require("rjieba", "chinese").cut
    return lambda text: " ".join(cut(text)).split()


def last_break(name: str, text: bytes) -> int:
    """The position after a separator near the end of UTF-8 `text`, or 0 if it has none."""
    if (space := max(text.rfind(b" "), text.rfind(b"\t"))) > len(text) - 1000 and space >= 0:
        return space + 1
    decoded = text.decode(errors="surrogateescape")  # The last character may be cut short.
    whole = decoded.rstrip("".join(map(chr, range(0xDC80, 0xDD00))))
    return len(whole[: whole.translate(_TO_SPACES[name]).rfind(" ") + 1].encode(errors="surrogateescape"))
