"""How a corpus is to be read. Each option is an argument of `Corpus`, and a flag of the same name."""

# ruff: noqa: RUF009 (`_option` returns a field)

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from wordkiln._core.checks import check_choice, check_codec, is_whole_number, optional_whole_number
from wordkiln.corpus.gaps import Gap, gap_seconds
from wordkiln.corpus.tokenizers import Tokenization, Tokenizer, TokenizerName
from wordkiln.errors import ParameterError

FileFormat = Literal["text", "csv", "raw-tsv", "json", "jsonl", "parquet", "mediawiki"]
Sentence = Literal["line", "paragraph", "file"]
UnicodeErrors = Literal["strict", "replace", "ignore"]


def _option(default: Any, kind: Any, help: str) -> Any:
    """`kind` is what the flag takes: a type, or a `Literal` of the choices."""
    return field(default=default, metadata={"kind": kind, "help": help})


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `Corpus`, checked, and what the corpus's user has asked of it."""

    column: str | int | None = _option(
        None, str, "The column that holds the text: its name or, if there is no header, its number from 0."
    )
    sentence: Sentence = _option("line", Sentence, "What makes one sentence of a text file.")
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
    session: str | int | None = _option(
        None, str, "The column of visits, baskets or users: the rows of each become a sentence."
    )
    order: str | int | None = _option(None, str, "The column of times or numbers that orders a session.")
    gap: Gap | None = _option(None, str, "A longer pause starts a new session, such as 30min.")

    fallback: Tokenization = field(default_factory=Tokenization)
    """Stands in for `tokenize` and `lowercase` where they are None. A model puts its own here."""
    keep_empty: bool = False
    """Whether the empty rows of files stay as sentences."""

    def __post_init__(self) -> None:
        for name in ("column", "session", "order"):
            if not isinstance(column := getattr(self, name), str | None):
                if not is_whole_number(column) or column < 0:
                    raise ParameterError(f"{name} must be one column's name or number, not {column!r}.")
                object.__setattr__(self, name, int(column))
        check_choice("sentence", self.sentence, get_args(Sentence))
        if self.tokenize is not None and not callable(self.tokenize):
            check_choice("tokenize", self.tokenize, get_args(TokenizerName))
        check_choice("format", self.format, (*get_args(FileFormat), None))
        check_choice("unicode_errors", self.unicode_errors, get_args(UnicodeErrors))
        check_choice("lowercase", self.lowercase, (True, False, None))
        check_choice("checks", self.checks, (True, False))
        if self.format == "text" and self.column is not None:
            raise ParameterError("Plain text has no columns: give column or format='text', not both.")
        self._check_sessions()
        object.__setattr__(self, "nrows", optional_whole_number("nrows", self.nrows))
        object.__setattr__(self, "encoding", check_codec(self.encoding))

    @property
    def tokenization(self) -> Tokenization:
        return self.fallback.overridden(self.tokenize, self.lowercase)

    def _check_sessions(self) -> None:
        if self.gap is not None:
            gap_seconds(self.gap)
            if self.order is None:
                raise ParameterError("gap needs order= (--order), the column of the events' times.")
        if self.session is None:
            if self.order is not None:
                raise ParameterError(
                    "order needs session= (--session), the column of visits, baskets or users."
                )
        elif self.column is None:
            raise ParameterError("session needs column= (--column), the column of the items.")
        elif self.tokenize not in (None, "whitespace"):
            raise ParameterError("With session, each cell is one item, so there is nothing to tokenize.")
