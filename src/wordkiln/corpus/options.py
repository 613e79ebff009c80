"""How a corpus is to be read. Each option is an argument of `Corpus`, and a flag of the same name."""

# ruff: noqa: RUF009 (`_option` returns a field)

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from wordkiln._core.checks import check_choice, check_codec, optional_whole_number
from wordkiln.corpus.tokenizers import Tokenization, Tokenizer, TokenizerName
from wordkiln.errors import ParameterError

FileFormat = Literal["text", "csv", "raw-tsv", "jsonl", "parquet"]
UnicodeErrors = Literal["strict", "replace", "ignore"]


def _option(default: Any, kind: Any, help: str) -> Any:
    """`kind` is what the flag takes: a type, or a `Literal` of the choices."""
    return field(default=default, metadata={"kind": kind, "help": help})


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `Corpus`, checked, and what the corpus's user has asked of it."""

    column: str | None = _option(None, str, "The column of a table that holds the text.")
    nrows: int | None = _option(None, int, "Read only so many rows of each file.")
    encoding: str = _option("utf-8", str, "Of the files, such as gb18030 or utf-16.")
    lowercase: bool | None = _option(None, bool, "Turn tokens to lower case.")
    tokenize: Tokenizer | None = _option(
        None, TokenizerName, "Cut at whitespace (the default), keep runs of letters and digits, or segment."
    )
    format: FileFormat | None = _option(None, FileFormat, "Of the files, where their names do not tell.")
    unicode_errors: UnicodeErrors = _option(
        "strict", UnicodeErrors, "What to do with bytes that are not in the encoding."
    )
    checks: bool = _option(True, bool, "Refuse text that looks like a table, unsegmented or printed lists.")

    fallback: Tokenization = field(default_factory=Tokenization)
    """Stands in for `tokenize` and `lowercase` where they are None. A model puts its own here."""
    keep_empty: bool = False
    """Whether the empty rows of files stay as sentences."""

    def __post_init__(self) -> None:
        if not isinstance(self.column, str | None):
            raise ParameterError(f"column must be the name of one column, not {self.column!r}.")
        if self.tokenize is not None and not callable(self.tokenize):
            check_choice("tokenize", self.tokenize, get_args(TokenizerName))
        check_choice("format", self.format, (*get_args(FileFormat), None))
        check_choice("unicode_errors", self.unicode_errors, get_args(UnicodeErrors))
        check_choice("lowercase", self.lowercase, (True, False, None))
        check_choice("checks", self.checks, (True, False))
        if self.format == "text" and self.column is not None:
            raise ParameterError("Plain text has no columns: give column or format='text', not both.")
        object.__setattr__(self, "nrows", optional_whole_number("nrows", self.nrows))
        object.__setattr__(self, "encoding", check_codec(self.encoding))

    @property
    def tokenization(self) -> Tokenization:
        return self.fallback.overridden(self.tokenize, self.lowercase)
