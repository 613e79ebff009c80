"""Find the edges in a table: its separator, its header if it has one, and the columns of their two ends."""

import collections
import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln.corpus.readers.cells import NUMBER
from wordkiln.corpus.readers.header import HEAD_BYTES, Header, find_column
from wordkiln.corpus.readers.tables import Columns
from wordkiln.corpus.readers.text import Block
from wordkiln.errors import CorpusError

_END_NAMES = {
    "source": "target",
    "src": "dst",
    "from": "to",
    "start": "end",
    "head": "tail",
    "u": "v",
    "1": "2",
}
_ID_WORDS = re.compile(r"node|vertex|id|[\W_]")
_NO_END = re.compile(r"|weight|unnamed: \d+|__index_level_\d+__")
# Without a space after it, the sign starts a hashtag.
_COMMENT = re.compile(rb"^[#%]([#% \t\r].*)?$", re.MULTILINE)
# NetworkX writes "a b {'weight': 3}".
_ATTRIBUTES = re.compile(rb" \{(?:.*'weight': (?:np\.\w+\()?([^,})]+))?.*\}(?=\r?$)", re.MULTILINE)
# Tabs that only lay the line out: before its first cell, two after it, or after two numbers.
_ALIGNED = re.compile(r"\t|[^\t]+\t\t| *\d+ +\d+\s")
_WIDEST_PLAIN_ROW = 4


@dataclass
class EdgeColumns(Columns):
    """The arguments of `Walks` that say where the edges are."""

    source: str | int | None
    target: str | int | None
    weight: str | int | bool | None
    header: bool | None
    doubtful_row: tuple[str, list[str]] | None = None
    """A file, and its first row, which was taken for an edge though it reads like a header."""

    def indices(self, origin: str, names: Sequence[Any]) -> list[int]:
        """The two ends, and then the weight if one is wanted."""
        weight = self._weight_index(origin, names)
        if self.source is not None:
            return [_index(origin, end, names) for end in (self.source, self.target)] + weight
        others = [
            index
            for index, name in enumerate(names)
            if index not in weight and not _NO_END.fullmatch(str(name).strip().lower())
        ]
        ends = _named_ends(names) or others
        is_plain = list(names) == list(range(len(names))) and len(names) <= _WIDEST_PLAIN_ROW
        if len(ends) < 2 or (len(ends) > 2 and not is_plain):
            raise CorpusError(
                f"{origin} has the columns {', '.join(map(repr, names[:12]))}, and each row must be one "
                "edge. Name the columns of its two ends with source= and target= (--source, --target)."
            )
        return ends[:2] + weight

    def _weight_index(self, origin: str, names: Sequence[Any]) -> list[int]:
        if self.weight is None or self.weight is False:
            return []
        is_unnamed = all(isinstance(name, int) for name in names)
        if self.weight is True or (is_unnamed and self.weight == "weight"):
            is_named = "weight" in (str(name).strip().lower() for name in names)
            return [_index(origin, "weight" if is_named else 2, names)]
        return [_index(origin, self.weight, names)]

    def layout(self, origin: str, blocks: Iterator[Block]) -> tuple[Header, Iterator[Block]] | None:
        leading = []
        for block in blocks:
            leading.append(block)
            if _COMMENT.sub(b"", block.text[:HEAD_BYTES]).strip() or len(block.text) > HEAD_BYTES:
                break
        is_matrix = bool(leading) and leading[0].text.startswith(b"%%MatrixMarket")
        first = _block(_COMMENT.sub(b"", b"".join(block.text for block in leading)), 1)
        if not first.text.strip():
            return None
        delimiter = _delimiter(_head(first))
        first = _tidied(first, delimiter)
        header = self._header(origin, _head(first), delimiter, is_matrix)
        return header, itertools.chain([first], (_tidied(block, delimiter) for block in blocks))

    def _header(self, origin: str, lines: dict[int, str], delimiter: str, is_matrix: bool) -> Header:
        rows = {number: _cells(line, delimiter) for number, line in lines.items()}
        width = collections.Counter(map(len, reversed(rows.values()))).most_common(1)[0][0]
        numbered: list[Any] = list(range(width))
        if is_matrix:  # Its first row is its size.
            return Header(min(rows), delimiter, numbered)
        full = [number for number, row in rows.items() if len(row) == width and sum(map(bool, row)) > 1]
        if not full:
            raise CorpusError(
                f"{origin} is not a list of edges, two nodes a line: it has {lines[min(lines)]!r:.60}."
            )
        first, *later = (rows[number] for number in full)
        if self.header or (self.header is None and self._is_header(first, later)):
            return Header(full[0], delimiter, first)
        if self.header is None and all(re.search(r"[^\W\d]{3}|[^\x00-\x7f]", cell) for cell in first[:2]):
            self.doubtful_row = self.doubtful_row or (origin, first[:2])
        return Header(min(rows) - 1, delimiter, numbered)

    def _is_header(self, row: list[str], later: list[list[str]]) -> bool:
        asked = {str(name).lower() for name in (self.source, self.target, self.weight) if _is_name(name)}
        if asked & {cell.lower() for cell in row}:
            return True
        if row == ["", *map(str, range(len(row) - 1))]:  # pandas writes so a frame without names.
            return True
        if any(re.fullmatch(NUMBER, cell) for cell in row) or set(filter(None, row)) & set(
            itertools.chain(*later)
        ):
            return False
        tops_numbers = (
            all(re.fullmatch(NUMBER, cell) for cell in filter(None, column))
            for column in zip(*later, strict=True)
        )
        return bool(_named_ends(row)) or any(tops_numbers)


def _index(origin: str, column: Any, names: Sequence[Any]) -> int:
    if _is_name(column) or (isinstance(column, str) and column in names):
        return find_column(origin, column, names)
    if not 0 <= int(column) < len(names):
        raise CorpusError(
            f"{origin} has {len(names)} columns, counted from 0, so there is no column {column}."
        )
    return int(column)


def _is_name(column: object) -> bool:
    """A command line gives a column's number as a string."""
    return isinstance(column, str) and not column.isdecimal()


def _named_ends(names: Sequence[Any]) -> list[int]:
    """The columns that are called "Source" and "Target", "node_1" and "node_2", or the like."""
    stems = [
        _ID_WORDS.sub("", name.lower()) if isinstance(name, str) and not name.isdigit() else ""
        for name in names
    ]
    for ends in _END_NAMES.items():
        if all(stems.count(end) == 1 for end in ends):
            return [stems.index(end) for end in ends]
    return []


def _head(block: Block) -> dict[int, str]:
    """The first whole lines that are not blank, by their numbers."""
    ends = block.line_ends[: max(1, np.searchsorted(block.line_ends, HEAD_BYTES))]
    start = len(block.text) - len(block.text.lstrip())
    text = block.text[: max(ends[-1], block.text.find(b"\n", start) + 1)].decode(errors="replace")
    lines = ((number, line[:HEAD_BYTES]) for number, line in enumerate(text.split("\n")) if line.strip())
    return dict(itertools.islice(lines, 500))


def _delimiter(lines: dict[int, str]) -> str:
    """That of the later lines, which no title is among. A space stands for any run of blanks."""
    later = list(lines.values())[len(lines) // 2 :]
    if all(_ATTRIBUTES.search(line.encode()) for line in later):
        return " "
    tabs = {line.count("\t") for line in later}
    is_aligned = all(map(_ALIGNED.match, later))
    if len(tabs) == 1 and tabs != {0} and not is_aligned:
        return "\t"
    return next((each for each in ";|," if 2 * sum(each in line for line in later) > len(later)), " ")


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line.replace("\0", "")], delimiter=delimiter))]


def _tidied(block: Block, delimiter: str) -> Block:
    """With its comments blank and, where blanks separate the cells, one space between them."""
    text = block.text
    if b"#" in text or b"%" in text:
        text = _COMMENT.sub(b"", text)
    if delimiter == " ":
        if b"{" in text:
            text = _ATTRIBUTES.sub(lambda found: b" " + (found[1] or b"1"), text)
        text = text.replace(b"\t", b" ").replace(b"\r", b"")
        while b"  " in text:
            text = text.replace(b"  ", b" ")
        text = text.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")
    return block if text is block.text else _block(text, block.first_line)


def _block(text: bytes, first_line: int) -> Block:
    return Block(text, first_line, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)
