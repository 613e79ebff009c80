"""gensim's streaming readers of plain text."""

import copy
import os
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import IO, Any, Self

import numpy as np

from wordkiln._core.checks import StrPath, optional_whole_number, whole_number
from wordkiln.corpus.corpus import Corpus
from wordkiln.corpus.encoded import Encodable, EncodedCorpus
from wordkiln.corpus.encoding.batches import Batch, Documents
from wordkiln.corpus.encoding.encoder import encode_batches
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.files import file_batches
from wordkiln.corpus.readers.paths import find_files, visible_names
from wordkiln.corpus.readers.text import TextStream
from wordkiln.corpus.tokenizers import Tokenization
from wordkiln.errors import CorpusError, NoSuchSourceError
from wordkiln.progress import SILENT, Progress

MAX_SENTENCE_LENGTH = 10_000


class LineSentence(Encodable):
    """One sentence on each line of a file, compressed or not, or of an open file object.

    Longer lines than `max_sentence_length` tokens are divided, and `limit` is the number of lines to read.
    """

    _lowercase = False

    def __init__(
        self,
        source: StrPath | IO[Any],
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        self.source: Any = source
        self.max_sentence_length = whole_number("max_sentence_length", max_sentence_length, 1)
        self.limit = optional_whole_number("limit", limit)
        self.encoding = encoding

    def __iter__(self) -> Iterator[list[str]]:
        size = self.max_sentence_length
        tokens: list[str] = []
        for batch in self._batches(SILENT):
            assert isinstance(batch, Documents)
            for number, line in enumerate(batch.strings(), 1):
                tokens += line.split()
                goes_on = batch.unfinished and number == len(batch.ends)
                ready = len(tokens) - len(tokens) % size if goes_on else len(tokens)
                for start in range(0, ready, size):
                    yield tokens[start : start + size]
                tokens = tokens[ready:]

    def encoded(self, *, progress: Progress = SILENT, workers: int | None = None) -> EncodedCorpus:
        batches = self._batches(progress)
        return encode_batches(
            batches, workers, keep_empty=False, checks=True, longest=self.max_sentence_length
        )

    def is_one_shot(self) -> bool:
        return hasattr(self.source, "read") or any(part.is_one_shot for part in find_files(self._paths()))

    @property
    def paths(self) -> list[str]:
        return [] if hasattr(self.source, "read") else [part.path for part in find_files(self._paths())]

    def adapted(self, tokenization: Tokenization, keep_empty: bool) -> Self:
        twin = copy.copy(self)
        twin._lowercase = tokenization.lowercase
        return twin

    def as_corpus(self) -> Corpus:
        """The same files as a `Corpus`, which can be split, and which keeps long lines whole."""
        if hasattr(self.source, "read"):
            raise CorpusError("This LineSentence reads an open file. Give it the file's path.")
        parts = find_files(self._paths())
        return Corpus(
            parts, nrows=self.limit, encoding=self.encoding, lowercase=self._lowercase, format="text"
        )

    def _paths(self) -> list[StrPath]:
        return [self.source]

    def _batches(self, progress: Progress) -> Generator[Batch, None, None]:
        options = Options(nrows=self.limit, encoding=self.encoding, lowercase=self._lowercase, format="text")
        if not hasattr(self.source, "read"):
            yield from file_batches(find_files(self._paths()), options, progress)
            return
        if hasattr(self.source, "seekable") and self.source.seekable():
            self.source.seek(0)
        progress.start("Reading", None, "bytes")
        stream = TextStream(self.source, str(getattr(self.source, "name", "The file")), options, progress)
        yield from (lines.prepared(options) for lines in stream.lines())


class PathLineSentences(LineSentence):
    """`LineSentence` over every file of a folder, in order of name. `limit` holds for each file."""

    def __init__(
        self,
        source: StrPath,
        max_sentence_length: int = MAX_SENTENCE_LENGTH,
        limit: int | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        super().__init__(source, max_sentence_length, limit, encoding=encoding)
        if not os.path.exists(source):
            raise NoSuchSourceError(f"The corpus {os.fspath(source)!r} does not exist.")
        self.input_files: list[StrPath] = [source]
        if os.path.isdir(source):
            self.input_files = [os.path.join(source, name) for name in visible_names(source)]

    def _paths(self) -> list[StrPath]:
        return self.input_files


class Text8Corpus(LineSentence):
    """A file as one run of tokens, whatever its lines, cut into sentences of `max_sentence_length`."""

    def __init__(
        self, fname: StrPath, max_sentence_length: int = MAX_SENTENCE_LENGTH, *, encoding: str = "utf-8"
    ) -> None:
        super().__init__(fname, max_sentence_length, encoding=encoding)
        self.fname = fname

    def _batches(self, progress: Progress) -> Generator[Batch, None, None]:
        for batch in super()._batches(progress):
            assert isinstance(batch, Documents)
            yield replace(batch, ends=np.array([len(batch.text)]), unfinished=True)
        yield Documents.of([""], os.fspath(self.fname))
