"""How a corpus is to be read."""

import codecs
import numbers
from dataclasses import dataclass
from typing import Literal, get_args

from wordkiln.corpus.tokenizers import Tokenizer, TokenizerName
from wordkiln.errors import ParameterError

FileFormat = Literal["text", "csv", "raw-tsv", "jsonl", "parquet"]
UnicodeErrors = Literal["strict", "replace", "ignore"]


def check_count(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ParameterError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def _check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise ParameterError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `Corpus`, checked."""

    column: str | None = None
    nrows: int | None = None
    encoding: str = "utf-8"
    lowercase: bool = False
    tokenize: Tokenizer = "whitespace"
    format: FileFormat | None = None
    unicode_errors: UnicodeErrors = "strict"
    checks: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.column, str | None):
            raise ParameterError(f"column must be the name of one column, not {self.column!r}.")
        if self.nrows is not None:
            check_count("nrows", self.nrows, 0)
        if not callable(self.tokenize):
            _check_choice("tokenize", self.tokenize, get_args(TokenizerName))
        _check_choice("format", self.format, (*get_args(FileFormat), None))
        _check_choice("unicode_errors", self.unicode_errors, get_args(UnicodeErrors))
        _check_choice("lowercase", self.lowercase, (True, False))
        _check_choice("checks", self.checks, (True, False))
        if self.format == "text" and self.column is not None:
            raise ParameterError("Plain text has no columns: give column or format='text', not both.")
        try:
            "a".encode(self.encoding)
        except (LookupError, TypeError, ValueError):
            raise ParameterError(
                f"encoding={self.encoding!r} is not a text encoding. Try utf-8, gb18030 or utf-16."
            ) from None
        # The reader drops a byte-order mark itself.
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name.removesuffix("-sig"))
