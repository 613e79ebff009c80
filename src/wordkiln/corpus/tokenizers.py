"""The rules that turn a document into tokens."""

import copy
import functools
import pickle
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn, Self, get_args

import numpy as np

from wordkiln._core.checks import check_choice
from wordkiln._core.extras import require
from wordkiln.errors import ParameterError

TokenizerName = Literal["whitespace", "words", "chinese"]
Tokenizer = TokenizerName | Callable[[str], Iterable[Any]]

SCANNED = ("whitespace", "words")
"""The tokenizers that only cut at separating characters, which the compiled scanner does."""

_LAST_SEPARATOR = {"whitespace": 0x3000, "words": 0x1FFFF}
_SURROGATES = re.compile("([\ud800-\udfff]+)")


@dataclass(frozen=True)
class MissingTokenizer:
    """Stands for a user's function that a file could not hold. To split in another way would be wrong."""

    name: str

    def __call__(self, text: str) -> NoReturn:
        raise ParameterError(
            f"The model's text was split by the function {self.name}, which a file cannot hold. Name it "
            "again with tokenize=, or give token lists. If spaces separate this text's words already, say "
            "tokenize='whitespace'."
        )


@dataclass(frozen=True)
class Tokenization:
    """How strings become tokens."""

    tokenize: Tokenizer = "whitespace"
    lowercase: bool = False

    def __post_init__(self) -> None:
        if not callable(self.tokenize):
            check_choice("tokenize", self.tokenize, get_args(TokenizerName))

    def __getstate__(self) -> dict[str, Any]:
        # A lambda must not keep a whole model from being pickled.
        try:
            pickle.dumps(self.tokenize)
        except Exception:
            return vars(self) | {"tokenize": MissingTokenizer(self.tokenizer_name)}
        return vars(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        others = {name: value for name, value in vars(self).items() if name != "tokenize"}
        return replace(self, **copy.deepcopy(others, memo))

    @property
    def tokenizer_name(self) -> str:
        if isinstance(self.tokenize, str):
            return self.tokenize
        if isinstance(self.tokenize, MissingTokenizer):
            return self.tokenize.name
        return getattr(self.tokenize, "__qualname__", type(self.tokenize).__name__)

    def overridden(self, tokenize: Tokenizer | None, lowercase: bool | None) -> Self:
        """With those of the two that are not None."""
        return replace(
            self,
            tokenize=self.tokenize if tokenize is None else tokenize,
            lowercase=self.lowercase if lowercase is None else bool(lowercase),
        )

    def to_metadata(self) -> dict[str, Any]:
        kind = "function" if callable(self.tokenize) else "tokenize"
        return {kind: self.tokenizer_name, "lowercase": self.lowercase}

    @classmethod
    def from_metadata(cls, stored: dict[str, Any] | None) -> Self:
        if stored is None:
            return cls()
        tokenize = MissingTokenizer(str(stored["function"])) if "function" in stored else stored["tokenize"]
        return cls(tokenize, bool(stored["lowercase"]))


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
    return functools.partial(_segmented, require("rjieba", "chinese").cut)


def _segmented(cut: Callable[[str], list[str]], text: str) -> list[str]:
    try:
        return " ".join(cut(text)).split()
    except UnicodeEncodeError:
        # Half an emoji, as cutting a string leaves it. It stays a token, as under "whitespace".
        pieces = _SURROGATES.split(text)
        pieces[::2] = (" ".join(cut(piece)) for piece in pieces[::2])
        return " ".join(pieces).split()


def last_break(name: str, text: bytes) -> int:
    """The position after a separator near the end of UTF-8 `text`, or 0 if it has none."""
    if (space := max(text.rfind(b" "), text.rfind(b"\t"))) > len(text) - 1000 and space >= 0:
        return space + 1
    decoded = text.decode(errors="surrogateescape")  # The last character may be cut short.
    whole = decoded.rstrip("".join(map(chr, range(0xDC80, 0xDD00))))
    return len(whole[: whole.translate(_TO_SPACES[name]).rfind(" ") + 1].encode(errors="surrogateescape"))
