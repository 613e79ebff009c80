"""`Corpus`, and `encode` for anything that can be trained on."""

import copy
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

from wordkiln._core.checks import StrPath, whole_number
from wordkiln.corpus.encoded import KIND, Encodable, EncodedCorpus, Source, iterates_as_it_encodes
from wordkiln.corpus.encoding.encoder import encode_batches
from wordkiln.corpus.encoding.renumbering import excerpt, lowercased
from wordkiln.corpus.gaps import Gap
from wordkiln.corpus.options import FileFormat, Options, Sentence, UnicodeErrors
from wordkiln.corpus.passes import Passes
from wordkiln.corpus.readers.copies import refuse_copies
from wordkiln.corpus.readers.detection import with_formats
from wordkiln.corpus.readers.files import file_batches
from wordkiln.corpus.readers.objects import is_settled, memory_batches
from wordkiln.corpus.readers.paths import Part, file_on_disk, find_files, is_open_file, names_files
from wordkiln.corpus.readers.splitting import split_parts
from wordkiln.corpus.tokenizers import Tokenization, Tokenizer, splitter
from wordkiln.errors import CorpusError, ParameterError
from wordkiln.progress import SILENT, Progress


class Corpus(Encodable):
    """Text to train on. It is read and encoded once, when first used; iterating it yields token lists.

    Args:
        source: A file, folder, archive or glob, an open file, "-" for standard input, or a list of those. Or
            else a data frame, a column or any iterable of strings to tokenize or token lists.
        column: The column of a table, or the field of a record, that holds the text. In a table without
            a header, its number, counted from 0.
        sentence: What makes one sentence of a text file: a "line", a "paragraph" or the whole "file".
        nrows: Read only so many rows of each file.
        encoding: Of the files.
        lowercase: Turn tokens to lower case.
        tokenize: "whitespace" (the default), "words" (letters and digits, without punctuation), "chinese",
            or a function from a string to its tokens. A trained model that is given this corpus uses its
            own `tokenize` and `lowercase`, unless they are named here.
        format: "text", "csv" (with any separator), "raw-tsv" (in which quotes are text), "json",
            "jsonl", "parquet" or "mediawiki". By default each file's name or its start tells.
        unicode_errors: "replace" or "ignore" reads past bytes that are not in `encoding`.
        checks: False accepts text that looks like a table, unsegmented text or printed lists.
        session: For a table of events, the column of visits, baskets or users. The items in `column` of
            each become a sentence.
        order: The column of times or numbers that orders a session's items.
        gap: A longer pause than this, such as "30min", starts a new session.

    Example:
        >>> list(Corpus(["Ferns like shade.", "So does moss!"], tokenize="words", lowercase=True))
        [['ferns', 'like', 'shade'], ['so', 'does', 'moss']]
    """

    def __init__(
        self,
        source: Source,
        *,
        column: str | int | None = None,
        sentence: Sentence = "line",
        nrows: int | None = None,
        encoding: str = "utf-8",
        lowercase: bool | None = None,
        tokenize: Tokenizer | None = None,
        format: FileFormat | None = None,
        unicode_errors: UnicodeErrors = "strict",
        checks: bool = True,
        session: str | int | None = None,
        order: str | int | None = None,
        gap: Gap | None = None,
    ) -> None:
        self.options = Options(
            column=column,
            sentence=sentence,
            nrows=nrows,
            encoding=encoding,
            lowercase=lowercase,
            tokenize=tokenize,
            format=format,
            unicode_errors=unicode_errors,
            checks=checks,
            session=session,
            order=order,
            gap=gap,
        )
        splitter(tokenize or "whitespace")  # A missing extra is found now, not after reading has begun.
        self._parts: list[Part] | None = None
        self._rows: Any = None
        self._passes = Passes()
        if names_files(source):
            self._parts = with_formats(find_files(source), self.options)
            refuse_copies(self._parts)
            self.options = replace(self.options, fallback=self._natural_tokenization(self._parts))
        elif format is not None or sentence != "line":
            raise ParameterError("format and sentence describe files, but this corpus is in memory.")
        else:
            self._rows = source

    def __repr__(self) -> str:
        return f"<Corpus: {listed(self.paths) or 'in memory'}>"

    def __iter__(self) -> Iterator[list[Any]]:
        return iter(self.encoded())

    def __len__(self) -> int:
        return len(self.encoded())

    def __bool__(self) -> bool:
        return True

    def __getstate__(self) -> dict[str, Any]:
        if self._parts is not None and not (self._has_one_shot_source() or self._passes.is_spent):
            # Files are read again where the copy is used, so that it stays small.
            return vars(self) | {"_passes": Passes()}
        if self._has_one_shot_source() or self._passes.results:
            passes = Passes()
            passes.results, passes.is_spent = [(self.options, self.encoded())], True
            parts = self._parts and [replace(part, stream=None) for part in self._parts]
            return vars(self) | {"_passes": passes, "_rows": None, "_parts": parts}
        return vars(self)

    def __copy__(self) -> Self:
        """A copy shares what has been read, and what will be."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    @property
    def paths(self) -> list[str]:
        """The corpus's files, in the order in which they are read. Text in memory has none."""
        return [file_on_disk(part.path) for part in self._parts or ()]

    @property
    def tokenization(self) -> Tokenization:
        """The tokenizer and the letter case that give this corpus its tokens."""
        options = self.options
        if self._parts is None:
            found = [self._rows.tokenization] if isinstance(self._rows, Encodable) else []
        elif self._is_stored():
            found = list(map(EncodedCorpus.stored_tokenization, self.paths))
        else:
            found = []
        if not found or found.count(found[0]) < len(found):
            return options.tokenization
        return replace(found[0], lowercase=found[0].lowercase or options.tokenization.lowercase)

    def adapted(self, tokenization: Tokenization, keep_empty: bool) -> Self:
        twin = copy.copy(self)
        if tokenization != Tokenization():
            twin.options = replace(twin.options, fallback=tokenization)
        twin.options = replace(twin.options, keep_empty=keep_empty)
        return twin

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
        """The corpus as word ids. The first call reads it, on up to `workers` cores."""
        passes = self._passes
        with passes.lock:
            if (found := passes.find(self.options)) is not None:
                return found
            if passes.is_spent:
                return passes.make_do(self.options.tokenization)
            passes.is_spent = self._has_one_shot_source()
            result = self._read(progress, workers)
            passes.results.append((self.options, result))
            return result

    def split(self, parts: int) -> list[Self]:
        """At most `parts` corpora of about equal size, which together, in order, are this one."""
        parts = whole_number("parts", parts, 1)
        if self._parts is None:
            raise CorpusError(
                "Only a corpus of files can be divided among workers, and this one is in memory. "
                "Save it where they can read it, as with encode(sentences).save(path)."
            )
        if self.options.session is not None:  # A session's rows may lie anywhere in the files.
            return [copy.copy(self)]
        pieces = []
        for piece_parts in split_parts(self._parts, self.options, parts):
            piece = copy.copy(self)
            piece._parts, piece._passes = piece_parts, Passes()
            pieces.append(piece)
        return pieces

    def reads(self, path: StrPath) -> bool:
        """Whether `path` is one of this corpus's files, so that writing to it would destroy the text."""
        paths = filter(os.path.exists, self.paths)
        return os.path.exists(path) and any(os.path.samefile(path, each) for each in paths)

    def _has_one_shot_source(self) -> bool:
        return isinstance(self._rows, Iterator) or any(part.is_one_shot for part in self._parts or ())

    def _natural_tokenization(self, parts: list[Part]) -> Tokenization:
        """How to read the files where neither the user nor a model says."""
        formats = {self.options.format or part.format for part in parts}
        if formats == {"mediawiki"}:  # A dump is never tokenized already.
            return Tokenization("words")
        if KIND in formats and len(formats) > 1:  # Or `Paris,` would stand beside the encoded `paris`.
            stored = {EncodedCorpus.stored_tokenization(part.path) for part in parts if part.format == KIND}
            if len(stored) == 1:
                return stored.pop()
        return Tokenization()

    def _is_stored(self) -> bool:
        return all(part.format == KIND for part in self._parts or ())

    def _read(self, progress: Progress, workers: int | None) -> EncodedCorpus:
        options = self.options
        as_it_is = replace(options, checks=True, fallback=Tokenization(), keep_empty=False) == Options()
        if options.session is not None:
            from wordkiln.corpus.readers.sessions import session_batches

            batches = session_batches(self._parts or self._rows, options, progress)
            keep_empty = False
        elif self._parts is None:
            if as_it_is and options.checks and iterates_as_it_encodes(self._rows):
                if (twin := self._rows.adapted(options.fallback, options.keep_empty)) is not None:
                    return twin.encoded(progress=progress, workers=workers)
                return self._in_case(self._rows.encoded(progress=progress, workers=workers))
            batches = memory_batches(self._rows, options, progress, documents=True)
            keep_empty = True
        else:
            is_stored = self._is_stored()
            if is_stored and as_it_is and len(self._parts) == 1:
                part = self._parts[0]
                return self._in_case(excerpt(EncodedCorpus.load(part.path), part.start, part.stop))
            batches = file_batches(self._parts, options, progress, workers)
            keep_empty = is_stored or options.keep_empty
        corpus = encode_batches(batches, workers, keep_empty=keep_empty, checks=options.checks)
        corpus.tokenization = self.tokenization
        corpus.sources = [part.path for part in self._parts or () if not part.is_one_shot]
        return corpus

    def _in_case(self, corpus: EncodedCorpus) -> EncodedCorpus:
        return lowercased(corpus) if self.options.tokenization.lowercase else corpus


def listed(names: list[str]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def is_paths(source: object) -> bool:
    """Whether a source that is not wrapped in `Corpus` names files. A list of strings never does."""
    first = source[0] if isinstance(source, list | tuple) and source else None
    return isinstance(source, str | os.PathLike) or isinstance(first, os.PathLike) or is_open_file(source)


def encode(source: Source, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
    """Read, count and number the tokens of a corpus, a path, a column or any iterable of token lists."""
    if is_paths(source):
        source = Corpus(source)
    if iterates_as_it_encodes(source):
        return source.encoded(progress=progress, workers=workers)
    batches = memory_batches(source, Options(), progress, documents=False)
    return encode_batches(batches, workers, keep_empty=True, checks=True)


def is_read_once(source: Source) -> bool:
    """False for an iterable that may give other sentences each time, and so is read again each epoch."""
    if isinstance(source, Encodable):
        return iterates_as_it_encodes(source) and source.is_read_once()
    return is_paths(source) or is_settled(source)


def is_one_shot(source: Source) -> bool:
    """Whether a second reading would miss sentences, or disturb a first."""
    return source.is_one_shot() if isinstance(source, Encodable) else isinstance(source, Iterator)
