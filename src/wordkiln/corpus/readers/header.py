"""Find a column, in a list of names or in the first lines of a delimited file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from wordkiln.errors import ColumnError

HEAD_BYTES = 2**16
"""How much of a file's start is searched for its header."""

_DELIMITERS = "\t,;|"
_TITLE_LINES = 50
_NAME = re.compile(r"([^\W\d][\w.-]{0,40}|Unnamed: \d+)?")


@dataclass
class Header:
    line: int
    """Counted from 0. In a table without a header it is -1, and the names are the columns' numbers."""
    delimiter: str
    names: list[Any]


def _plain(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip()[:500].strip('"').casefold())


def _number_of(column: object) -> int | None:
    """A command line gives a column's number as a string."""
    return int(str(column)) if re.fullmatch(r"\d{1,9}", str(column), re.ASCII) else None


def no_such_column(origin: str, column: object, names: Iterable[object], hint: str = "") -> ColumnError:
    listed = [f"{str(name).strip()!r:.40}" for name in names if str(name).strip()]
    shown = ", ".join([*listed[:30], "..."] if len(listed) > 30 else listed) or "none"
    problem = "is a table" if column is None else f"has no column {column!r}"
    return ColumnError(
        f"{origin} {problem}. Its columns are: {shown}. "
        f"Name the one that holds the text with column= (--column).{hint}"
    )


def find_column(origin: str, column: str | int | None, names: Sequence[object]) -> int:
    """The exact name wins; failing that, case and spacing do not count."""
    exact = [index for index, name in enumerate(names) if name == column]
    found = exact or [index for index, name in enumerate(names) if _plain(name) == _plain(column)]
    if column is None or not found:
        raise no_such_column(origin, column, names)
    if len(found) > 1:
        raise ColumnError(f"{origin} has {len(found)} columns named {column!r}. Rename all but one.")
    return found[0]


def find_header(origin: str, column: str | int | None, text: bytes, *, checks: bool = True) -> Header:
    """The first line that names `column`; lines above it are a title. A number asks for no header."""
    lines = _head_lines(text)
    readings = [
        Header(number, delimiter, _cells(line, delimiter))
        for number, line in enumerate(lines)
        for delimiter in _DELIMITERS
    ]
    readings.sort(key=lambda reading: (reading.line, -len(reading.names)))
    named = [each for each in readings if column is not None and _plain(column) in map(_plain, each.names)]

    number = _number_of(column)
    is_name = isinstance(column, str) and named and named[0].line == 0 and not _holds_text([named[0].names])
    if number is not None and not is_name and number < len((bare := _without_header(origin, lines)).names):
        if checks and (names := _names_above_text(lines)):
            hint = " A number is for a table without a header. For one, say checks=False (--no-checks)."
            raise no_such_column(origin, column, names, hint)
        return bare

    if number is not None:  # Many a row of data has such a cell.
        named = [each for each in named if each.line == 0 or not _holds_text([each.names])]
        named = named if isinstance(column, str) else []

    # A line of several plain names is surely a header: a title above it or a value below it is not.
    sure = next((each for each in readings if _is_row_of_names(each.names)), None)
    if named and sure in named and len(named[0].names) == 1 and sure.line <= named[0].line + 3:
        return sure
    if named and not (sure and _is_value_under(named[0], sure)):
        return named[0]
    wide = (each for each in readings if sum(map(bool, each.names)) > 1)
    likeliest = sure if sure and sure.line < 5 else next(wide, readings[0])
    hint = " If the table has no header, give the column's number, counted from 0."
    raise no_such_column(origin, column, likeliest.names, hint)


def refuse_table(origin: str, text: bytes) -> None:
    """Raise if what is about to be read as plain text starts with column names and rows to match."""
    if names := _names_above_text(_head_lines(text)):
        raise no_such_column(origin, None, names, " If it is plain text, say format='text' (--format text).")


def has_escaped_quotes(text: bytes, delimiter: str) -> bool:
    """Whether a quoted cell holds a backslash and a quote, and does not end as standard CSV requires."""
    if b"\\" not in text or b'\\"' not in text:  # One byte is found much faster than two.
        return False
    mark = re.escape(delimiter)
    cells = re.finditer(rf'(?<![^\n{mark}])"(?:[^"]++|"")*+"?([^\r\n{mark}])?'.encode(), text)
    return any(cell[1] and b'\\"' in cell[0] for cell in cells)


def _head_lines(text: bytes) -> list[str]:
    return (
        text[:HEAD_BYTES].decode(errors="ignore").replace("\0", "").split("\n", _TITLE_LINES)[:_TITLE_LINES]
    )


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter), [])


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    """Without blank lines, nor a last row that may be cut short."""
    escape = "\\" if has_escaped_quotes("\n".join(lines).encode(), delimiter) else None
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, escapechar=escape)
    rows = list(filter(None, reader))
    return rows if lines[-1:] == [""] else rows[:-1] or rows


def _is_row_of_names(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1 and all(_NAME.fullmatch(cell.strip()) for cell in cells)


def _is_value_under(found: Header, header: Header) -> bool:
    same_shape = (found.delimiter, len(found.names)) == (header.delimiter, len(header.names))
    is_below = found.line > header.line and all(header.names[1:])
    return same_shape and is_below and not _is_row_of_names(found.names)


def _holds_text(rows: list[list[str]]) -> bool:
    return any(" " in cell.strip() for row in rows for cell in row)


def _without_header(origin: str, lines: list[str]) -> Header:
    """The delimiter and the width that most rows share."""
    shapes = Counter(
        (delimiter, len(row)) for delimiter in _DELIMITERS for row in _rows(lines, delimiter) if len(row) > 1
    )
    delimiter, width = max(shapes, key=shapes.__getitem__, default=(",", 1))
    rivals = [other for (other, _), count in shapes.items() if count == shapes[delimiter, width]]
    # A tab is never part of the text. Quotes show the delimiter too, by standing beside it.
    if delimiter != "\t" and len(set(rivals)) > 1:
        quoted = {each for each in rivals for line in lines if f'{each}"' in line or f'"{each}' in line}
        if len(quoted) != 1:
            raise ColumnError(
                f"{origin} can be split at {' or '.join(map(repr, dict.fromkeys(rivals)))} equally well. "
                "Put a line of column names above it, and give the column's name."
            )
        delimiter, width = max((shape for shape in shapes if shape[0] in quoted), key=shapes.__getitem__)
    return Header(-1, delimiter, list(range(width)))


def _names_above_text(lines: list[str]) -> list[str] | None:
    """The first line's cells, if they are names and the rows below match them."""
    for delimiter in _DELIMITERS:
        names = _cells(lines[0], delimiter) if delimiter in lines[0] else []
        is_prose = any(name.startswith(" ") for name in names)  # "Yes, sir".
        if _is_row_of_names(names) and len(set(names)) == len(names) and not is_prose:
            rows = _rows(lines[1:], delimiter)
            # Without a cell of several words, these are tokens between tabs.
            if _holds_text(rows) and all(len(row) == len(names) for row in rows):
                return names
    return None
