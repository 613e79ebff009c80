"""Find a column by name, in a list of names or in the first lines of a delimited file."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wordkiln.errors import CorpusError

DELIMITERS = ",\t;|"
HEAD_BYTES = 2**16
"""How much of a file's start is searched for its header."""

_TITLE_LINES = 50
_NAME = re.compile(r"[^\W\d][\w.-]{0,40}|Unnamed: \d+")


class ColumnError(CorpusError, KeyError):
    """A table's column is not named, or not there."""

    def __str__(self) -> str:
        return Exception.__str__(self)


@dataclass
class Header:
    line: int
    """Counted from 0; -1 for a table without one."""
    delimiter: str
    names: list[str]


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip()[:500].strip('"').casefold())


def no_such_column(origin: str, column: str | None, names: Iterable[object]) -> ColumnError:
    listed = [f"{str(name).strip()!r:.40}" for name in names if str(name).strip()]
    shown = (", ".join(listed[:30]) or "none") + ", ..." * (len(listed) > 30)
    problem = "is a table" if column is None else f"has no column {column!r}"
    return ColumnError(
        f"{origin} {problem}. Its columns are: {shown}. "
        "Name the one that holds the text with column= (--column)."
    )


def find_column(origin: str, column: str | None, names: Sequence[object]) -> int:
    """The exact name wins; failing that, case and spacing do not count."""
    exact = [index for index, name in enumerate(names) if name == column]
    found = exact or [index for index, name in enumerate(names) if _plain(name) == _plain(column)]
    if column is None or not found:
        raise no_such_column(origin, column, names)
    if len(found) > 1:
        raise ColumnError(f"{origin} has {len(found)} columns named {column!r}. Rename all but one.")
    return found[0]


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.replace("\0", "")], delimiter=delimiter), [])


def _head_lines(text: bytes) -> list[str]:
    return text[:HEAD_BYTES].decode(errors="ignore").split("\n")[:_TITLE_LINES]


def find_header(origin: str, column: str | None, text: bytes) -> Header:
    """The first line that names `column`. Lines above it are a title."""
    lines = _head_lines(text)
    readings = [
        max(found, key=lambda header: len(header.names))
        for number, line in enumerate(lines)
        if (found := _readings(number, line, column))
    ]
    if column is not None and readings and not _lies_under_a_header(readings[0], lines):
        # A title may be the column's name alone; a real header then follows before any data.
        alone, *later = readings
        titled = len(alone.names) == 1 and later and later[0].line <= alone.line + 3
        return later[0] if titled and all(map(_is_name, later[0].names)) else alone
    raise no_such_column(origin, column, _likeliest_names(text))


def _readings(number: int, line: str, column: str | None) -> list[Header]:
    headers = [Header(number, delimiter, _cells(line, delimiter)) for delimiter in DELIMITERS]
    return [header for header in headers if _plain(column) in map(_plain, header.names)]


def _lies_under_a_header(found: Header, lines: list[str]) -> bool:
    """Whether the name is only a value in a row of data."""
    above = (_cells(line, found.delimiter) for line in lines[: found.line])
    width = len(found.names)
    return (
        width > 1
        and any(len(row) == width and all(row[1:]) and all(map(_is_name, row)) for row in above)
        and not all(map(_is_name, found.names))
    )


def _is_name(cell: str) -> bool:
    return not cell.strip() or bool(_NAME.fullmatch(cell.strip()))


def _likeliest_names(text: bytes) -> list[str]:
    rows = [max((_cells(line, each) for each in DELIMITERS), key=len) for line in _head_lines(text)]
    rows = [[cell for cell in row if cell.strip()] for row in rows]
    wide = [row for row in rows if len(row) > 1]
    return next(iter([row for row in wide[:5] if all(map(_is_name, row))] or wide or filter(None, rows)), [])


def refuse_table(origin: str, text: bytes) -> None:
    """Raise if what is about to be read as plain text starts with column names and rows to match."""
    lines = _head_lines(text)
    for delimiter in DELIMITERS:
        names = _cells(lines[0], delimiter)
        if sum(map(bool, names)) < 2 or len(set(names)) < len(names) or not all(map(_is_name, names)):
            continue
        if any(name.startswith(" ") for name in names):  # Prose: "Yes, sir".
            continue
        rows = list(filter(None, csv.reader((f"{line}\n" for line in lines[1:]), delimiter=delimiter)))
        # The last row may be cut short. Without a cell of several words, these are tokens between tabs.
        if rows and all(len(row) == len(names) for row in rows[:-1] or rows) and _holds_text(rows):
            advice = no_such_column(origin, None, names)
            raise ColumnError(f"{advice} If it is plain text, say format='text' (--format text).")


def _holds_text(rows: list[list[str]]) -> bool:
    return any(" " in cell.strip() for row in rows for cell in row)
