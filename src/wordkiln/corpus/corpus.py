"""`Corpus`, and `encode` for anything that can be trained on."""

import copy
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

from wordkiln.corpus.encoded import KIND, Encodable, EncodedCorpus
from wordkiln.corpus.encoding.encoder import encode_batches
from wordkiln.corpus.options import FileFormat, Options, UnicodeErrors, check_count
from wordkiln.corpus.readers.files import (
    AnyPath,
    Part,
    file_batches,
    find_files,
    format_of,
    is_pipe,
    names_files,
)
from wordkiln.corpus.readers.objects import is_settled, memory_batches
from wordkiln.corpus.readers.splitting import split_parts
from wordkiln.corpus.tokenizers import Tokenizer, splitter
from wordkiln.errors import CorpusError, ParameterError
from wordkiln.progress import SILENT, Progress


class Corpus(Encodable):
    """Text to train on. It is read and encoded once, when first used; iterating it yields token lists.

    Args:
        source: A file, folder or glob, "-" for standard input, or a list of those. Or else a data frame, a
            column or any iterable, whose rows are strings to tokenize or token lists.
        column: The column of a table, or the field of a record, that holds the text.
        nrows: Read only so many rows of each file.
        encoding: Of the files.
        lowercase: Turn tokens to lower case.
        tokenize: "whitespace", "words" (letters and digits, without punctuation), "chinese", or a function
            from a string to its tokens.
        format: "text", "csv" (with any separator), "raw-tsv" (in which quotes are text), "jsonl" or
            "parquet". By default each file's name tells.
        unicode_errors: "replace" or "ignore" reads past bytes that are not in `encoding`.
        checks: False accepts text that looks like a table, unsegmented Chinese or printed lists.
    """

    def __init__(
        self,
        source: Any,
        *,
        column: str | None = None,
        nrows: int | None = None,
        encoding: str = "utf-8",
        lowercase: bool = False,
        tokenize: Tokenizer = "whitespace",
        format: FileFormat | None = None,
        unicode_errors: UnicodeErrors = "strict",
        checks: bool = True,
    ) -> None:
        self.options = Options(column, nrows, encoding, lowercase, tokenize, format, unicode_errors, checks)
        splitter(tokenize)  # A missing extra is found now, not after reading has begun.
        self._parts: list[Part] | None = None
        self._rows = None
        self._encoded: EncodedCorpus | None = None
        self._spent = False
        if names_files(source):
            self._parts = find_files(source if isinstance(source, list | tuple) else [source])
        elif format is not None:
            raise ParameterError(f"format={format!r} describes files, but this corpus is in memory.")
        else:
            self._rows = source

    def __repr__(self) -> str:
        paths = [part.path for part in self._parts or ()]
        more = f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
        return f"<Corpus: {', '.join(paths[:3]) or 'in memory'}{more}>"

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.encoded())

    def __len__(self) -> int:
        return len(self.encoded())

    def __getstate__(self) -> dict[str, Any]:
        if self._has_one_shot_source():
            self.encoded()
        # Files are read again where the copy is used, so that it stays small.
        return self.__dict__ | ({"_encoded": None} if self._parts and not self._has_one_shot_source() else {})

    def __bool__(self) -> bool:
        return True

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
        if self._encoded is None:
            if self._spent:
                raise CorpusError(
                    "This corpus can be read only once, and that reading failed. Make a new one."
                )
            self._spent = self._has_one_shot_source()
            self._encoded = self._read(progress, workers)
            self._rows = None
        return self._encoded

    def split(self, parts: int) -> list[Self]:
        """At most `parts` corpora of about equal size, which together, in order, are this one."""
        check_count("parts", parts, 1)
        if self._parts is None:
            raise CorpusError(
                "Only a corpus of files can be divided among workers, and this one is in memory. "
                "Save it where they can read it, as with encode(sentences).save(path)."
            )
        pieces = []
        for piece_parts in split_parts(self._parts, self.options, parts):
            pieces.append(copy.copy(self))
            pieces[-1]._parts = piece_parts
        return pieces

    def reads(self, path: AnyPath) -> bool:
        """Whether `path` is one of this corpus's files, so that writing to it would destroy the text."""
        paths = [part.path for part in self._parts or () if os.path.exists(part.path)]
        return os.path.exists(path) and any(os.path.samefile(path, each) for each in paths)

    def _has_one_shot_source(self) -> bool:
        return isinstance(self._rows, Iterator) or any(is_pipe(part.path) for part in self._parts or ())

    def _read(self, progress: Progress, workers: int | None) -> EncodedCorpus:
        options = self.options
        unchanged = replace(options, checks=True) == Options()
        if unchanged and options.checks and _iterates_as_it_encodes(self._rows):
            return encode(self._rows, progress=progress, workers=workers)
        if self._parts is None:
            return _encode_rows(self._rows, options, progress, workers, documents=True)
        stored = all(format_of(part.path, options) == KIND for part in self._parts)
        if stored and unchanged and self._parts == [Part(self._parts[0].path)]:
            return EncodedCorpus.load(self._parts[0].path)
        batches = file_batches(self._parts, options, progress)
        return encode_batches(batches, workers, keep_empty=stored, checks=options.checks)


def _encode_rows(
    rows: Any, options: Options, progress: Progress, workers: int | None, *, documents: bool
) -> EncodedCorpus:
    batches = memory_batches(rows, options, progress, documents=documents)
    return encode_batches(batches, workers, keep_empty=True, checks=options.checks)


def _is_paths(source: object) -> bool:
    first = source[0] if isinstance(source, list | tuple) and source else None
    return isinstance(source, str | os.PathLike) or isinstance(first, os.PathLike)


def _iterates_as_it_encodes(source: object) -> bool:
    """False for a user's subclass that changes the sentences in `__iter__`."""
    if not isinstance(source, Encodable):
        return False
    owner = next(kind for kind in type(source).__mro__ if {"__iter__", "encoded"} & vars(kind).keys())
    return "encoded" in vars(owner)


def encode(source: Any, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
    """Read, count and number the tokens of a corpus, a path, a column or any iterable of token lists."""
    if _iterates_as_it_encodes(source):
        return source.encoded(progress=progress, workers=workers)
    if _is_paths(source):
        return Corpus(source).encoded(progress=progress, workers=workers)
    return _encode_rows(source, Options(), progress, workers, documents=False)


def is_read_once(source: Any) -> bool:
    """False for an iterable that may give other sentences each time, and so is read again each epoch."""
    if isinstance(source, Encodable):
        return _iterates_as_it_encodes(source) and source.is_read_once()
    return _is_paths(source) or is_settled(source)
