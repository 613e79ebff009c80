"""Read word2vec text and binary files, fastText's .vec (word2vec text) and GloVe's (no header)."""

import codecs
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordkiln.errors import FormatError, LimitError, ParameterError
from wordkiln.formats.atomic import StrPath
from wordkiln.formats.compression import open_read
from wordkiln.formats.container import refuse_pickle
from wordkiln.formats.word2vec_writer import check_codec, extends_ascii

logger = logging.getLogger(__name__)

MAX_VECTOR_SIZE = 1 << 20
MAX_RECORD_BYTES = 1 << 25

_BLOCK_BYTES = 1 << 21
_TELLING_DECIMALS = 4
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_DECODING_ADVICE = (
    "Give the file's encoding= (--encoding), or, for words that word2vec.c cut mid-character, "
    'unicode_errors="replace" (--unicode-errors replace).'
)

Batch = tuple[list[str], np.ndarray]


class TruncatedError(FormatError, EOFError):
    """A file ends before its content does."""


class KeyDecodingError(FormatError, UnicodeDecodeError):
    """A key is not text in the given encoding."""

    def __init__(self, message: str) -> None:
        UnicodeDecodeError.__init__(self, "", b"", 0, 0, message)
        self.args = (message,)

    def __str__(self) -> str:
        return self.reason


class _Lines(NamedTuple):
    first_number: int
    lines: list[bytes]


class Reader:
    def __init__(self, path: StrPath, encoding: str, unicode_errors: str) -> None:
        self.path, self.errors = path, unicode_errors
        self.file_encoding = check_codec(encoding, unicode_errors)
        # Text in UTF-16 and its like is first turned into UTF-8.
        self.encoding = self.file_encoding if extends_ascii(self.file_encoding) else "utf-8"

    def read_vectors(
        self, binary: bool | None, no_header: bool | None, limit: int | None, dtype: np.dtype
    ) -> Batch:
        """The first `limit` keys and their matrix. Where an option is None, the content decides."""
        if limit is not None and (not isinstance(limit, int | np.integer) or limit < 0):
            raise ParameterError(f"limit must be a number of keys, not {limit!r}.")
        if binary and no_header:
            raise ParameterError("A binary file cannot be read without its header: drop no_header or binary.")
        with self._blocks() as (head, rest):
            header = None if no_header else _HEADER.match(head)
            if header is None and (binary or no_header is False):
                raise FormatError(
                    f"{self.path} does not start with a word2vec header such as '71290 100' (keys and vector "
                    f"size), but with {head[:30]!r}. A GloVe file needs no_header=True, and a file from "
                    "save() opens with load()."
                )
            skipped = header[0] if header else b""
            body = head[len(skipped) :]
            promised, size = (int(header[1]), int(header[2])) if header else (None, None)
            if size is not None and not 0 < size <= MAX_VECTOR_SIZE:
                raise LimitError(
                    f"{self.path}, line 1: a vector size is 1 to {MAX_VECTOR_SIZE:,}, not {size:,}."
                )
            if size is not None:
                binary = self._is_binary(body, size, binary)
            # With a limit that the header reaches, whatever follows is of no concern.
            stop = limit if limit and (promised is None or limit < promised) else None
            blocks = chain([body], rest)
            if binary and size and promised is not None:
                batches = self._binary_batches(blocks, size, stop or promised, stop is None, len(skipped))
            else:
                batches = self._text_batches(blocks, size, stop, promised, 1 + skipped.count(b"\n"), dtype)
            keys, vectors = self._collect(batches, stop or promised, size, dtype)
        if promised is not None and len(keys) < (stop or promised):
            raise TruncatedError(
                f"{self.path} ends after {len(keys):,} vectors, but line 1 promises {promised:,}. "
                "It is cut short, or its header is wrong."
            )
        return self._without_repeats(keys, vectors)

    def read_counts(self) -> dict[str, int]:
        """The "key count" lines that word2vec.c's -save-vocab writes."""
        counts: dict[str, int] = {}
        with self._blocks() as (head, rest):
            for first_number, lines in self._lines(chain([head], rest), 1):
                for number, line in enumerate(lines, first_number):
                    if match := re.fullmatch(rb"([^ ]*)[ \t]\s*(\d{1,18})\s*", line):
                        counts.setdefault(self._decode(match[1], f"line {number}"), int(match[2]))
                    elif line.strip():
                        raise FormatError(f"{self.path}, line {number}: expected a key and its count.")
        return counts

    @contextmanager
    def _blocks(self) -> Iterator[tuple[bytes, Iterator[bytes]]]:
        """The file's first block, without a byte order mark, and the other blocks."""
        with open_read(self.path) as file:
            blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
            if self.encoding != self.file_encoding:
                blocks = self._transcoded(blocks)
            head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
            refuse_pickle(head, self.path)
            if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise KeyDecodingError(f'{self.path} is UTF-16. Give encoding="utf-16" (--encoding utf-16).')
            yield head, blocks

    def _transcoded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from (text.encode() for text in codecs.iterdecode(blocks, self.file_encoding, self.errors))
        except UnicodeError as error:
            raise KeyDecodingError(f"{self.path} is not {self.file_encoding} text: {error}.") from None

    def _is_binary(self, body: bytes, size: int, told: bool | None) -> bool:
        rows = [line.split()[-size:] for line in body.lstrip(b"\r\n").split(b"\n", 3)[:3] if line.strip()]
        is_text = all(len(row) == size and all(map(_NUMBER.fullmatch, row)) for row in rows)
        if told and is_text and rows and size > 1:
            raise FormatError(f"{self.path} is a text file: read it with binary=False.")
        floats = body.partition(b" ")[2][: max(4 * size, 400)]
        first_row = floats.partition(b"\n")[0]
        is_binary = not is_text and (_CONTROL.search(floats) is not None or not first_row.isascii())
        if told is False and is_binary and _CONTROL.search(floats):
            raise FormatError(f"{self.path}, line 2: this is not text. Read a binary file with binary=True.")
        return is_binary if told is None else told

    def _binary_batches(
        self, blocks: Iterator[bytes], size: int, wanted: int, to_the_end: bool, offset: int
    ) -> Iterator[Batch]:
        width, rest = 4 * size, b""
        for block in blocks:
            data, start, names, starts = rest + block, 0, [], []
            last_space = len(data) - width
            for _ in range(wanted if last_space > 0 else 0):
                if (space := data.find(b" ", start, last_space)) < 0:
                    break
                names.append(data[start:space].lstrip(b"\n"))
                starts.append(space + 1)
                start = space + 1 + width
            if names:
                places = (
                    f"byte {offset + end - 1 - len(name):,}" for end, name in zip(starts, names, strict=True)
                )
                if b"\n" in b"".join(names):
                    place = next(p for p, name in zip(places, names, strict=True) if b"\n" in name)
                    raise FormatError(
                        f"{self.path}, {place}: no key starts here. Is the header's size right?"
                    )
                rows = sliding_window_view(np.frombuffer(data, np.uint8), width)[starts]
                yield self._decode_all(names, places), rows.view("<f4")
            wanted, offset, rest = wanted - len(names), offset + start, data[start:]
            if not wanted and not to_the_end:
                return
            if not wanted and rest.strip():
                raise FormatError(f"{self.path}, byte {offset:,}: there is more than its header promises.")
            if len(rest) > MAX_RECORD_BYTES:
                raise LimitError(
                    f"{self.path}, byte {offset:,}: no key ends within {MAX_RECORD_BYTES:,} bytes."
                )
        if wanted:
            raise TruncatedError(
                f"{self.path} ends at byte {offset + len(rest):,}, {wanted:,} vectors too soon. "
                "It is cut short, or its header is wrong."
            )

    def _lines(self, blocks: Iterable[bytes], number: int, of_floats: bool = False) -> Iterator[_Lines]:
        rest = b""
        recent: list[bytes] = []
        for block in blocks:
            *lines, rest = (rest + block).split(b"\n")
            if len(rest) > MAX_RECORD_BYTES:
                raise LimitError(f"{self.path}, line {number}: it is longer than {MAX_RECORD_BYTES:,} bytes.")
            yield _Lines(number, lines)
            number, recent = number + len(lines), lines[-20:] or recent
        if rest.strip():
            if b"\r" in rest.strip():
                raise FormatError(f"{self.path} ends its lines with CR alone. Save it with LF or CRLF.")
            if of_floats and not _ends_whole([*recent, rest]):
                raise TruncatedError(
                    f"{self.path}, line {number}: the file ends without a line break, so its last number may "
                    "be cut short. If the file is whole, add a line break at its end."
                )
            yield _Lines(number, [rest])

    def _text_batches(
        self,
        blocks: Iterator[bytes],
        size: int | None,
        stop: int | None,
        promised: int | None,
        first_number: int,
        dtype: np.dtype,
    ) -> Iterator[Batch]:
        from wordkiln.formats.float_text import in_order, parse_rows

        def split() -> Iterator[tuple[list[int], list[bytes], list[bytes], int]]:
            nonlocal size
            seen, separator = 0, b""
            for first, lines in self._lines(blocks, first_number, of_floats=True):
                numbers = [number for number, line in enumerate(lines, first) if line and not line.isspace()]
                del numbers[(stop or sys.maxsize) - seen :]
                if not numbers:
                    continue
                separator = separator or _separator(lines[numbers[0] - first], size)
                parts = [lines[number - first].partition(separator) for number in numbers]
                size = size or max(1, len(parts[0][2].split()))
                yield numbers, [part[0] for part in parts], [part[2].strip() for part in parts], size
                seen += len(numbers)
                if promised is not None and seen > promised:
                    raise FormatError(
                        f"{self.path}, line {numbers[promised - seen]}: there are more vectors than the "
                        f"{promised:,} that its header promises."
                    )
                if seen == stop:
                    return

        def parse(job: tuple[list[int], list[bytes], list[bytes], int]) -> Batch:
            numbers, names, rows, size = job
            matrix = parse_rows(rows, size, dtype)
            if matrix is None:
                row = next(i for i in range(len(rows)) if parse_rows(rows[i : i + 1], size, dtype) is None)
                raise FormatError(f"{self.path}, line {numbers[row]}: {_fault(rows[row], size, promised)}")
            return self._decode_all(names, (f"line {number}" for number in numbers)), matrix

        return in_order(parse, split())

    def _collect(
        self, batches: Iterator[Batch], most: int | None, size: int | None, dtype: np.dtype
    ) -> Batch:
        keys: list[str] = []
        vectors = np.empty((0, size or 0), dtype)
        for names, rows in batches:
            start, size = len(keys), rows.shape[1]
            keys += names
            if not start:
                # A header may lie, so the file's length bounds the first guess: a number takes two bytes.
                guess = min(most or 0, os.path.getsize(self.path) // (2 * size))
                vectors = np.empty((max(guess, len(keys)), size), dtype)
            elif len(keys) > len(vectors):
                vectors.resize((max(len(keys), len(vectors) * 5 // 4), size), refcheck=False)
            vectors[start : len(keys)] = rows
        if size is None:
            raise TruncatedError(f"{self.path} is empty.")
        vectors.resize((len(keys), size), refcheck=False)
        return keys, vectors

    def _without_repeats(self, keys: list[str], vectors: np.ndarray) -> Batch:
        if len(set(keys)) == len(keys):
            return keys, vectors
        first_rows: dict[str, int] = {}
        repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
        logger.warning(
            "%s repeats %d keys, such as %r; the first counts.", self.path, len(repeats), repeats[0]
        )
        return list(first_rows), vectors[list(first_rows.values())]

    def _decode_all(self, names: list[bytes], places: Iterable[str]) -> list[str]:
        try:
            keys = b"\n".join(names).decode(self.encoding).split("\n")
        except UnicodeError:
            keys = []
        return keys if len(keys) == len(names) else list(map(self._decode, names, places))

    def _decode(self, name: bytes, place: str) -> str:
        try:
            return name.decode(self.encoding, self.errors)
        except UnicodeError:
            shown = name[:120].decode(self.encoding, "replace")
            message = f"{self.path}, {place}: the word {shown!r} is not {self.encoding}. {_DECODING_ADVICE}"
            raise KeyDecodingError(message) from None


def _separator(first_row: bytes, size: int | None) -> bytes:
    """What ends a key: a space or, as some programs write, a tab."""
    key, _, values = first_row.partition(b" ")
    if len(values.split()) == size and not key.endswith(b"\t"):
        return b" "
    before, tab, after = key.partition(b"\t")
    return tab if before and tab and all(map(_NUMBER.fullmatch, after.split())) else b" "


def _ends_whole(last_lines: list[bytes]) -> bool:
    """Whether a file with no final line break evidently has a fixed number of decimals, to its very end.

    Short numbers prove nothing: among 0.5 and 1.5, a last 0.2 may well have been 0.25.
    """
    if last_lines[-1][-1:].isspace():
        return True
    values = [value for line in last_lines for value in line.split()[1:]]
    decimals = {len(value.partition(b".")[2]) for value in values}
    return len(values) > 2 and len(decimals) == 1 and min(decimals) >= _TELLING_DECIMALS


def _fault(row: bytes, size: int, promised: int | None) -> str:
    values = row.split()
    if odd := next((value for value in values if not _NUMBER.fullmatch(value)), None):
        return (
            f"{odd[:40].decode(errors='replace')!r} is not a number. Expected a key without spaces, then "
            "numbers such as -0.25, as in a word2vec, GloVe or .vec file."
        )
    source = "the first row has" if promised is None else "the header promises"
    advice = " If line 1 is a header, drop no_header." if promised is None and size == 1 and values else ""
    return f"the key is followed by {len(values):,} numbers, but {source} {size:,}.{advice}"
