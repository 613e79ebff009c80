"""Which files a corpus names, and the reader for each."""

import contextlib
import glob
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from wordkiln._core.checks import StrPath
from wordkiln.corpus.encoded import KIND, EncodedCorpus
from wordkiln.corpus.encoding.batches import Batch
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.header import refuse_table
from wordkiln.corpus.readers.text import TextStream
from wordkiln.corpus.readers.values import json_records, record_batches
from wordkiln.errors import CorpusError, MissingFileError, ParameterError
from wordkiln.formats import container
from wordkiln.formats.compression import is_compressed, open_read
from wordkiln.progress import Progress

STDIN = "-"

_FORMATS: dict[str, str | None] = {
    "csv": "csv",
    "tsv": "csv",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",
}
_FORMATS |= {"parquet": "parquet", "pq": "parquet", "txt": None}
_BARE_PATH = re.compile(r"[\w./\\:*?~\[\]-]+", re.ASCII)
_CLUTTER = re.compile(r"\..*|~\$.*|_SUCCESS|_(common_)?metadata|__MACOSX|Thumbs\.db|desktop\.ini")


@dataclass(frozen=True)
class Part:
    """A file, or a range of it: bytes of text, row groups of Parquet, or sentences of an encoded corpus."""

    path: str
    start: int = 0
    stop: int | None = None


def _suffix(path: str) -> str:
    inner = os.path.splitext(path)[0] if is_compressed(path) else path
    return os.path.splitext(inner)[1][1:].lower()


def names_files(source: object) -> bool:
    """Whether `source` is paths. A list of strings may also be documents."""
    if isinstance(source, str | os.PathLike):
        return True
    if (
        not isinstance(source, list | tuple)
        or not source
        or not isinstance(source[0], str | os.PathLike | Part)
    ):
        return False
    if all(map(_looks_like_path, source)):
        return True
    return all(isinstance(item, str | os.PathLike) for item in source) and any(
        map(_is_surely_path, source[:100])
    )


def _is_surely_path(item: object) -> bool:
    return isinstance(item, os.PathLike | Part) or (isinstance(item, str) and os.path.isfile(item))


def _looks_like_path(item: object) -> bool:
    if not isinstance(item, str) or len(item) > 4096:
        return _is_surely_path(item)
    return bool(_BARE_PATH.fullmatch(item)) or _suffix(item) in _FORMATS or os.path.exists(item)


def find_files(patterns: Iterable[StrPath | Part]) -> list[Part]:
    """Folders and globs give their files in order of name, without hidden ones."""
    parts: list[Part] = []
    for pattern in patterns:
        parts += [pattern] if isinstance(pattern, Part) else map(Part, _expand(os.fspath(pattern)))
    return parts


def _expand(pattern: str) -> list[str]:
    if pattern == STDIN:
        return [STDIN]
    path = pattern if os.path.exists(pattern) else os.path.expanduser(pattern)
    matches = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    files = dict.fromkeys(file for match in matches for file in _files_under(os.path.abspath(match)))
    if not files:
        problem = (
            "holds no files" if matches else "matches no files" if glob.has_magic(path) else "does not exist"
        )
        hint = " To give text itself, put it in a list." if " " in pattern and not _suffix(pattern) else ""
        raise MissingFileError(f"The corpus {pattern!r:.300} {problem}.{hint}")
    return list(files)


def _files_under(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    for name in visible_names(path):
        yield from _files_under(os.path.join(path, name))


def visible_names(folder: StrPath) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not _CLUTTER.fullmatch(name))


def format_of(path: str, options: Options) -> str:
    """One of the `FileFormat`s, or the kind of an encoded corpus."""
    if options.format is not None:
        return options.format
    if path != STDIN and (kind := container.kind_of(path)):
        if kind != KIND:
            raise CorpusError(f"{path} is a wordkiln {kind} file, not a corpus.")
        return KIND
    return _FORMATS.get(_suffix(path)) or ("text" if options.column is None else "csv")


def is_pipe(path: str) -> bool:
    return path == STDIN or (os.path.exists(path) and not os.path.isfile(path))


def is_plain_file(path: str) -> bool:
    """Whether the file's bytes on disk are its content, so that they can be counted and sought."""
    return not is_pipe(path) and not is_compressed(path)


def start_reading(parts: list[Part], options: Options, progress: Progress) -> list[str]:
    """Begin the stage of progress, and return each part's format."""
    formats = [format_of(part.path, options) for part in parts]
    streamed = options.nrows is None and not {KIND, "parquet"} & set(formats)
    sized = streamed and all(is_plain_file(part.path) for part in parts)
    total = sum((part.stop or os.path.getsize(part.path)) - part.start for part in parts) if sized else None
    progress.start("Reading", total, "bytes")
    return formats


def file_batches(parts: list[Part], options: Options, progress: Progress) -> Generator[Batch, None, None]:
    for part, format in zip(parts, start_reading(parts, options, progress), strict=True):
        if format in (KIND, "parquet"):
            for batch in _stored_batches(part, format, options):
                progress.advance(len(batch.text))
                yield batch
            continue
        with text_stream(part, options, progress) as source:
            yield from _stream_batches(source, format, at_start=part.start == 0)


@contextlib.contextmanager
def text_stream(part: Part, options: Options, progress: Progress) -> Iterator[TextStream]:
    with _opened(part) as stream:
        length = None if part.stop is None else part.stop - part.start
        name = "Standard input" if part.path == STDIN else part.path
        name += f" from byte {part.start:,}" if part.start else ""
        yield TextStream(stream, name, options, progress, length)


@contextlib.contextmanager
def _opened(part: Part) -> Iterator[IO[Any]]:
    if part.path == STDIN:
        yield getattr(sys.stdin, "buffer", sys.stdin)
        return
    with open_read(part.path) as stream:
        if part.start:
            stream.seek(part.start)
        yield stream


def _stream_batches(source: TextStream, format: str, at_start: bool) -> Iterator[Batch]:
    options = source.options
    if format == "jsonl":
        yield from record_batches(json_records(source), options, source.name)
    elif format in ("csv", "raw-tsv"):
        from wordkiln.corpus.readers.delimited import read_column

        yield from (documents.prepared(options) for documents in read_column(source))
    else:
        for number, documents in enumerate(source.lines()):
            if number == 0 and at_start and options.checks and options.format is None:
                refuse_table(source.name, documents.text)
            yield documents.prepared(options)


def _stored_batches(part: Part, format: str, options: Options) -> Iterator[Batch]:
    if format == "parquet":
        if part.path == STDIN:
            raise ParameterError("Parquet cannot be read from standard input. Give the file's path.")
        from wordkiln.corpus.readers.parquet import read_column

        return read_column(part.path, options, part.start, part.stop)
    corpus = EncodedCorpus.load(part.path)
    return record_batches(corpus.sentences(part.start, part.stop or len(corpus)), options, part.path)
