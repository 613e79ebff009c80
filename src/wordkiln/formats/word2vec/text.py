"""Read the rows of a text file: a key and its numbers on each line."""

import io
import itertools
import logging
import re
import statistics
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wordkiln._core.parallel import map_in_order
from wordkiln.errors import FormatError, LimitError, TruncatedError
from wordkiln.formats.text import utf8_chunks
from wordkiln.formats.word2vec.parts import (
    MAX_RECORD_BYTES,
    NUMBER,
    TELLING_ROWS,
    UNCOUNTED_KEY,
    Batch,
    too_many,
    undecodable,
)

logger = logging.getLogger(__name__)

_TELLING_NUMBERS = 100
_TELLING_DECIMALS = 4


class _Rows(NamedTuple):
    line_numbers: list[int]
    lines: list[bytes]
    separator: bytes
    size: int


def separator_of(first_lines: list[bytes]) -> bytes:
    """What ends a key: a tab if it does so on most of these lines, or else a space."""

    def is_tabbed(line: bytes) -> bool:
        key, tab, _ = line.rstrip().partition(b"\t")
        return bool(tab) and not (b" " in key and NUMBER.fullmatch(key.rpartition(b" ")[2]))

    return b"\t" if 2 * sum(map(is_tabbed, first_lines)) > len(first_lines) else b" "


class TextRows:
    """The rows in `chunks`, which start at line `first_line` of the file `name`."""

    def __init__(self, name: str, chunks: Iterable[bytes], first_line: int, encoding: str, errors: str):
        self._name, self._first_line, self._encoding = name, first_line, encoding
        self._chunks = utf8_chunks(chunks, encoding, errors)
        self._may_be_cut = False

    def batches(
        self, size: int | None, promised: int | None, stop: int | None, dtype: np.dtype
    ) -> Iterator[Batch]:
        """The first `stop` rows, or all. Without a header's `size`, the first row gives it."""
        calls = ((rows, promised, dtype) for rows in self._rows(size, promised, stop))
        with map_in_order(self._parse, calls) as batches:
            yield from batches
        if self._may_be_cut:
            logger.warning(
                "%s has no final line break. If it was cut short, so is its last number.", self._name
            )

    def counts(self) -> dict[str, int]:
        """The "key count" lines that word2vec.c's -save-vocab writes."""
        counts: dict[str, int] = {}
        for first, lines in self._lines():
            for number, line in enumerate(lines, first):
                if match := re.fullmatch(rb"(.*)[ \t](\d{1,18})\s*", line):
                    counts.setdefault(_decoded(match[1].rstrip(b" ") or match[1]), int(match[2]))
                elif line.strip():
                    raise FormatError(f"{self._name}, line {number}: expected a key and its count.")
        return counts

    def _lines(self) -> Iterator[tuple[int, list[bytes]]]:
        """Blocks of lines, each with the number of its first. A key may hold a carriage return."""
        number, rest = self._first_line, b""
        recent: list[bytes] = []
        try:
            for chunk in self._chunks:
                lines = io.BytesIO(rest + chunk).readlines()  # Several times as fast as split().
                rest = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
                if len(rest) > MAX_RECORD_BYTES:
                    raise LimitError(
                        f"{self._name}, line {number}: it is longer than {MAX_RECORD_BYTES:,} bytes."
                    )
                yield number, lines
                number, recent = number + len(lines), recent[-1:] + lines[-_TELLING_NUMBERS:]
        except UnicodeError:
            word = rest[:240].decode(errors="ignore") + "\ufffd"
            raise undecodable(f"{self._name}, line {number}", word, self._encoding) from None
        if rest.strip():
            if re.search(rb"\d\s*\r\s*\S", rest):
                raise FormatError(f"{self._name} ends its lines with CR alone. Save it with LF or CRLF.")
            self._may_be_cut = not rest[-1:].isspace()
            if self._may_be_cut and _ends_too_soon([*recent, rest]):
                raise TruncatedError(
                    f"{self._name}, line {number}: the file is cut short. It ends without a line break, in a "
                    "number that is shorter than the others. If it is whole, add a line break at its end."
                )
            yield number, [rest]

    def _rows(self, size: int | None, promised: int | None, stop: int | None) -> Iterator[_Rows]:
        seen, separator = 0, b""
        for first, block in self._lines():
            numbers = [number for number, line in enumerate(block, first) if not line.isspace()]
            if not numbers:
                continue
            lines = [block[number - first] for number in numbers]
            separator = separator or separator_of(lines[:TELLING_ROWS])
            size = size or _size_of(lines[0], separator)
            del lines[(stop or sys.maxsize) - seen :]
            room = len(lines) if promised is None else _room_for(lines, promised - seen)
            if room:
                yield _Rows(numbers, lines[:room], separator, size)
            if room < len(lines):
                raise too_many(f"{self._name}, line {numbers[room]}", promised or 0)
            seen += len(lines)
            if seen == stop:
                return

    def _parse(self, rows: _Rows, promised: int | None, dtype: np.dtype) -> Batch:
        from wordkiln.formats.float_text import parse_rows

        parts = [line.partition(rows.separator) for line in rows.lines]
        names, values = [part[0] for part in parts], [part[2] for part in parts]
        matrix = None if b"" in names else parse_rows(values, rows.size, dtype)
        if matrix is None:
            for row, line in enumerate(rows.lines):
                if not names[row] or len(values[row].split()) != rows.size:
                    names[row], values[row] = _split_from_the_end(line, rows.size) or (
                        names[row],
                        values[row],
                    )
            matrix = parse_rows(values, rows.size, dtype)
        if matrix is None:
            row = next(i for i, text in enumerate(values) if parse_rows([text], rows.size, dtype) is None)
            fault = _fault(values[row], rows.size, promised)
            raise FormatError(f"{self._name}, line {rows.line_numbers[row]}: {fault}")
        return _decoded(b"\n".join(names)).split("\n"), matrix


def _decoded(text: bytes) -> str:
    return text.decode("utf-8", "surrogatepass")


def _room_for(lines: list[bytes], still_promised: int) -> int:
    """How many of these lines the header allows. GloVe's leaves out a last key for unknown words."""
    has_uncounted = 0 <= still_promised < len(lines) and lines[still_promised].split()[0] == UNCOUNTED_KEY
    return max(still_promised, 0) + has_uncounted


def _ends_too_soon(last_lines: list[bytes]) -> bool:
    """Whether the last number is shorter than those before it, and by more than chance explains."""
    fields = (field for line in reversed(last_lines) for field in reversed(line.split()[1:]))
    numbers = itertools.islice(filter(NUMBER.fullmatch, fields), _TELLING_NUMBERS)
    last, *others = [len(number.partition(b".")[2]) for number in numbers] or [0]
    if len(others) < 2 or last >= min(others):
        return False
    # A few short numbers prove no fixed width: after 0.25 and 0.75, a last 0.5 may well be whole.
    is_fixed = len(set(others)) == 1 and (others[0] >= _TELLING_DECIMALS or len(others) >= 20)
    return is_fixed or statistics.median_low(others) - last >= _TELLING_DECIMALS


def _size_of(line: bytes, separator: bytes) -> int:
    """How many numbers end the line."""
    fields = line.partition(separator)[2].split()
    return sum(1 for _ in itertools.takewhile(NUMBER.fullmatch, reversed(fields))) or len(fields) or 1


def _split_from_the_end(line: bytes, size: int) -> tuple[bytes, bytes] | None:
    """A key that holds spaces, and its numbers. None where the row may as well be too long."""
    fields = line.rsplit(None, size)
    if len(fields) == size and line[:1].isspace():
        values = line.lstrip()
        return line[: len(line) - len(values) - 1], values.rstrip()
    if len(fields) <= size:
        return None
    key, values_are_whole = fields[0], fields[1].lstrip(b"-").isdigit()
    # "windows 7 0.25 0.5" has a key of two words, but "a 0.1 0.25 0.5" and "a 1 2 3" have a number too many.
    for word in key.split()[1:]:
        if NUMBER.fullmatch(word) and (values_are_whole or not word.isalnum()):
            return None
    return key, b" ".join(fields[1:])


def _fault(row: bytes, size: int, promised: int | None) -> str:
    values = row.split()
    if odd := next((value for value in values if not NUMBER.fullmatch(value)), None):
        return (
            f"{odd[:40].decode(errors='replace')!r} is not a number. Expected a key and then {size:,} "
            "numbers such as -0.25, as in a word2vec, GloVe or .vec file."
        )
    source = "the first row has" if promised is None else "the header promises"
    advice = " If line 1 is a header, drop no_header." if promised is None and size == 1 and values else ""
    return f"the key is followed by {len(values):,} numbers, but {source} {size:,}.{advice}"
