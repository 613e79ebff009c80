"""Open a corpus's files, and hand each to the reader for its format."""

import contextlib
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterator
from typing import IO, Any, cast

from wordkiln.corpus.encoded import KIND, EncodedCorpus
from wordkiln.corpus.encoding.batches import Batch, Documents
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.detection import format_of, with_formats
from wordkiln.corpus.readers.header import HEAD_BYTES, refuse_table
from wordkiln.corpus.readers.json_files import json_rows
from wordkiln.corpus.readers.paragraphs import regrouped
from wordkiln.corpus.readers.paths import STDIN, Part
from wordkiln.corpus.readers.text import TextStream
from wordkiln.corpus.readers.values import record_batches
from wordkiln.errors import ParameterError
from wordkiln.formats.compression import members, open_plain
from wordkiln.progress import Progress

_WITHOUT_BYTE_COUNT = (KIND, "parquet")


def file_batches(
    parts: list[Part], options: Options, progress: Progress, workers: int | None = None
) -> Generator[Batch, None, None]:
    with contextlib.closing(open_files(parts, options, progress, workers)) as files:
        for part, format, source in files:
            _check_options_apply(source, format)
            if format in _WITHOUT_BYTE_COUNT:
                for batch in _stored_batches(part, format, source):
                    progress.advance(len(batch.text))
                    yield batch
            elif format in ("json", "jsonl"):
                yield from record_batches(json_rows(source, format), options, source.name)
            else:
                yield from (each.prepared(options) for each in _documents(part, format, source, workers))


def open_files(
    parts: list[Part], options: Options, progress: Progress, workers: int | None = None
) -> Generator[tuple[Part, str, TextStream], None, None]:
    """Each file with its part and its format, open until the next is asked for. An archive gives several."""
    parts = with_formats(parts, options)
    progress.start("Reading", _bytes_to_read(parts, options), "bytes")
    for part in parts:
        with contextlib.closing(_streams(part, workers)) as streams:
            for name, stream in streams:
                head = b"" if part.format else stream.read(HEAD_BYTES)
                format = part.format or format_of(name, head, options)
                length = None
                if format not in _WITHOUT_BYTE_COUNT:
                    length = None if part.stop is None else part.stop - part.start
                    if part.start:
                        stream.seek(part.start)
                        name += f" from byte {part.start:,}"
                yield part, format, TextStream(stream, name, options, progress, length, head)


@contextlib.contextmanager
def seekable_path(part: Part, source: TextStream) -> Iterator[str]:
    """The file's own path or, if it is in a pipe or an archive, that of a temporary copy."""
    if part.is_plain_file:
        yield part.path
        return
    with tempfile.TemporaryDirectory(prefix="wordkiln-") as folder:
        with open(os.path.join(folder, "copy"), "wb") as copy:
            copy.write(source.head)
            shutil.copyfileobj(source.stream, copy)
        yield copy.name


def _bytes_to_read(parts: list[Part], options: Options) -> int | None:
    if options.nrows is None and all(p.is_plain_file and p.format not in _WITHOUT_BYTE_COUNT for p in parts):
        return sum((part.stop or os.path.getsize(part.path)) - part.start for part in parts)
    return None


def _streams(part: Part, workers: int | None) -> Generator[tuple[str, IO[Any]], None, None]:
    if part.is_plain_file:
        with open_plain(part.path) as stream:
            yield part.path, stream
        return
    if part.format == "mediawiki" and part.path.lower().endswith(".bz2"):
        from wordkiln.corpus.readers.mediawiki import open_bz2

        with open_bz2(part.path, workers) as stream:
            yield part.path, stream
        return
    file: Any = getattr(sys.stdin, "buffer", sys.stdin) if part.path == STDIN else part.stream
    if file is not None and (isinstance(file, io.TextIOBase) or isinstance(file.read(0), str)):
        yield "Standard input" if part.path == STDIN else part.path, cast(IO[str], file)
        return
    with contextlib.closing(members(part.path if file is None else file)) as files:
        for name, stream in files:
            yield name.replace("<stdin>", "Standard input"), stream


def _check_options_apply(source: TextStream, format: str) -> None:
    if source.options.sentence != "line" and format != "text":
        raise ParameterError(
            f"sentence={source.options.sentence!r} is for plain text, but {source.name} is read as {format}. "
            "Leave that file out, or say format='text' (--format text)."
        )
    if source.options.column is not None and format == "mediawiki":
        raise ParameterError(f"{source.name} is a MediaWiki dump, which has no columns. Leave column out.")


def _documents(part: Part, format: str, source: TextStream, workers: int | None) -> Iterator[Documents]:
    if format == "mediawiki":
        from wordkiln.corpus.readers.mediawiki import read_articles

        return read_articles(source, workers)
    if format in ("csv", "raw-tsv"):
        from wordkiln.corpus.readers.delimited import read_column

        return read_column(source)
    return regrouped(_plain_lines(part, source), source.options, source.name)


def _plain_lines(part: Part, source: TextStream) -> Iterator[Documents]:
    may_be_table = part.start == 0 and source.options.checks and source.options.format is None
    for number, lines in enumerate(source.lines()):
        if number == 0 and may_be_table:
            refuse_table(source.name, lines.text)
        yield lines


def _stored_batches(part: Part, format: str, source: TextStream) -> Iterator[Batch]:
    if format == KIND:
        corpus = EncodedCorpus.load(part.path)
        sentences = corpus.sentences(part.start, part.stop or len(corpus))
        yield from record_batches(sentences, source.options, part.path)
        return
    from wordkiln.corpus.readers.parquet import read_column

    with seekable_path(part, source) as path:
        yield from read_column(path, source.name, source.options, part.start, part.stop)
