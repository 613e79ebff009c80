"""Tell from its content what kind of file something is."""

import os
import re
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from wordkiln._core.checks import StrPath
from wordkiln.errors import WordkilnError
from wordkiln.formats import container, fasttext
from wordkiln.formats.arrays import PARQUET_COLUMNS
from wordkiln.formats.compression import is_archive, members
from wordkiln.formats.neighbours import NEIGHBOUR_COLUMNS
from wordkiln.formats.word2vec.parts import HEADER, NUMBER, TELLING_ROWS

_HEAD_BYTES = 1 << 20


class Kind(NamedTuple):
    description: str
    test: Callable[[StrPath, bytes], object]
    """Given a file's path and its first decompressed bytes."""


def _starts(pattern: bytes) -> Callable[[StrPath, bytes], object]:
    return lambda _path, head: re.match(pattern, head, re.DOTALL)


def _is_ours(kind: str) -> Callable[[StrPath, bytes], object]:
    return lambda path, _head: container.kind_of(path) == kind


def _first_lines(head: bytes) -> list[bytes]:
    lines = head.split(b"\n", TELLING_ROWS)
    return lines[:-1] or lines


def _is_word2vec(_path: StrPath, head: bytes) -> bool:
    """Lines of item ids and lists of edges are not vectors, though they too are rows of numbers."""
    header = HEADER.match(head)
    body = head[header.end() :] if header else head
    if header and re.search(rb"[\x00-\x08\x0e-\x1f]", body[:4096]):
        return True
    keys, rows = zip(*(line.partition(b" ")[::2] for line in _first_lines(body)), strict=True)
    numbers = [row.split() for row in rows]
    size = int(header[2]) if header else len(numbers[0])
    if not size or not all(len(row) == size and all(map(NUMBER.fullmatch, row)) for row in numbers):
        return False
    if not header and all(key.isdigit() for key in keys):
        return any(b"." in row[0] for row in numbers)
    return any(b"." in row for row in rows) or bool(header and not any(key.isdigit() for key in keys))


def _is_parquet_with(columns: list[str]) -> Callable[[StrPath, bytes], object]:
    def test(path: StrPath, head: bytes) -> bool:
        if not head.startswith(b"PAR1"):
            return False
        import pyarrow.parquet

        return pyarrow.parquet.read_schema(path).names == columns

    return test


def _is_numbers(_path: StrPath, head: bytes) -> bool:
    return all(NUMBER.fullmatch(cell) for line in _first_lines(head) for cell in line.split(b"\t"))


def _is_labels(_path: StrPath, head: bytes) -> bool:
    """Text with no sentence and no table among its first lines."""
    lines = _first_lines(head)
    return b"\0" not in head[:100] and 2 * sum(len(line.split()) > 1 for line in lines) <= len(lines)


KINDS = {
    "model": Kind("a wordkiln model", _is_ours("model")),
    "vectors": Kind("a wordkiln file of vectors alone", _is_ours("vectors")),
    "corpus": Kind("an encoded corpus", _is_ours("corpus")),
    "word2vec": Kind("a word2vec or GloVe file", _is_word2vec),
    "fasttext": Kind("a fastText model", _starts(fasttext.START)),
    "npy": Kind("a NumPy array", _starts(rb"\x93NUMPY")),
    "parquet": Kind("a Parquet table of words and vectors", _is_parquet_with(PARQUET_COLUMNS)),
    "neighbours": Kind("a Parquet table of neighbours", _is_parquet_with(NEIGHBOUR_COLUMNS)),
    "pickle": Kind("a pickle", _starts(rb"\x80[\x02-\x05]")),
    "numbers": Kind("a table of numbers", _is_numbers),
    "labels": Kind("a list of keys", _is_labels),
    "png": Kind("a PNG picture", _starts(rb"\x89PNG")),
    "svg": Kind("an SVG picture", _starts(rb"\s*<.{0,500}?(?<=<)svg\b")),
    "html": Kind("a web page", _starts(rb"(?i)\s*<!doctype html")),
}


def is_of_kind(path: StrPath, kind: str) -> bool:
    """Whether the regular file at `path` is of that kind. One that cannot be read is not."""
    if is_archive(path):
        return False
    try:
        with closing(members(os.fspath(path))) as files:
            head = next(files)[1].read(_HEAD_BYTES)
        return bool(KINDS[kind].test(path, head))
    except (WordkilnError, OSError, ValueError):
        return False
