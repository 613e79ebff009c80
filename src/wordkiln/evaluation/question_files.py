"""Read files of analogies and of scored word pairs."""

import csv
import io
import re
import statistics
import unicodedata
import warnings
from typing import NamedTuple

from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats.atomic import StrPath
from wordkiln.formats.compression import open_read

_DELIMITERS = ("\t", ";", ",", "|", None)
_TOP = 30  # Lines that decide the delimiter and may hold the header.
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_DAMAGED_SCORE = re.compile(r"|.*\d\.?\W*|\d.*|#.*|[-+]?(nan|inf|infinity)|n/?a|null|none|\W+", re.IGNORECASE)
_ANSWER_COLUMNS = ("target", "word4", "answer")
_SECTION_COLUMNS = ("type", "section", "category")
_SCORE_COLUMNS = ("similarity", "score", "sim", "humanmean", "simlex999")
_ANALOGY = "an analogy of four words"
_PAIR = "two words and a score"


class Section(NamedTuple):
    name: str
    questions: list[tuple[str, ...]]


class Pair(NamedTuple):
    first: str
    second: str
    score: float


class _Row(NamedTuple):
    line: int
    text: str
    cells: list[str]


def read_analogies(path: StrPath) -> list[Section]:
    """Like gensim, this skips damaged lines, but with a warning."""
    lines = _lines(path, "utf8")
    return _analogies(path, _table(path, lines, _find_delimiter(lines)), strict=False)


def read_pairs(path: StrPath, delimiter: str | None, encoding: str) -> list[Pair]:
    """Like gensim, this skips damaged lines, but with a warning."""
    if delimiter == "":
        raise ParameterError("delimiter cannot be empty; None splits at any white space.")
    lines = _lines(path, encoding)
    if not any(len(_split(text, delimiter)) >= 3 for _, text in lines):
        delimiter = _find_delimiter(lines)
    return _pairs(path, _table(path, lines, delimiter), strict=False)


def read_either(path: StrPath, encoding: str) -> tuple[list[Section], list[Pair]]:
    """The file's analogies or its pairs; the other list is empty. A damaged line is an error."""
    lines = _lines(path, encoding)
    rows = _table(path, lines, _find_delimiter(lines))
    pairs, analogies = sum(_is_pair(row.cells) for row in rows), sum(_is_analogy(row.cells) for row in rows)
    if not pairs and not analogies:
        raise FormatError(f"{path} has no line with {_ANALOGY}, nor with {_PAIR}.")
    if pairs >= analogies:
        return [], _pairs(path, rows, strict=True)
    return _analogies(path, rows, strict=True), []


def _lines(path: StrPath, encoding: str) -> list[tuple[int, str]]:
    try:
        with io.TextIOWrapper(open_read(path), encoding) as file:
            text = file.read().removeprefix("\ufeff")
    except LookupError:
        raise ParameterError(f"{encoding!r} is not a known encoding.") from None
    except UnicodeError as error:
        raise FormatError(
            f"{path} is not {encoding} text ({error}). Give its encoding, or save it as UTF-8."
        ) from None
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _split(text: str, delimiter: str | None) -> list[str]:
    cells = text.split(delimiter)
    if delimiter and len(delimiter) == 1 and text.count('"') > 1 and len(text) < csv.field_size_limit():
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_delimiter(lines: list[tuple[int, str]]) -> str | None:
    top = [text for _, text in lines if not text.startswith("#")][:_TOP]
    return max(_DELIMITERS, key=lambda delimiter: sum(len(_split(text, delimiter)) >= 3 for text in top))


def _table(path: StrPath, lines: list[tuple[int, str]], delimiter: str | None) -> list[_Row]:
    """Split the lines. Under a header, they become the plain rows and ": section" lines they stand for."""
    rows = [_Row(number, text, cells) for number, text in lines if (cells := _split(text, delimiter))]
    for place, header in enumerate(rows[:_TOP]):
        names = [re.sub(r"[\W_]", "", cell).lower() for cell in header.cells]
        if "word1" in names and "word2" in names:
            columns, section = _columns(path, header, names)
            return _select(rows[place + 1 :], header, columns, section)
    return rows


def _columns(path: StrPath, header: _Row, names: list[str]) -> tuple[list[int], int | None]:
    def find(choices: tuple[str, ...]) -> int | None:
        return next((names.index(choice) for choice in choices if choice in names), None)

    words = [names.index(name) for name in ("word1", "word2", "word3") if name in names]
    choices = _ANSWER_COLUMNS if len(words) == 3 else _SCORE_COLUMNS
    last = find(choices)
    if last is None:
        spare = [column for column, name in enumerate(names) if name and column not in words]
        if len(spare) != 1:
            raise FormatError(
                f"{path}, line {header.line}: among the columns {header.cells}, one must be named "
                f"{' or '.join(choices[:2])}."
            )
        last = spare[0]
    return [*words, last], find(_SECTION_COLUMNS) if len(words) == 3 else None


def _select(rows: list[_Row], header: _Row, columns: list[int], section: int | None) -> list[_Row]:
    # A last column may have no name, so the header alone does not give the width.
    width = max(len(header.cells), statistics.mode(len(row.cells) for row in rows or [header]))
    groups: dict[str, list[_Row]] = {}
    for row in rows:
        is_comment = row.cells[0].startswith("#") and (row.cells[0][1:2] in ("", " ") or len(row.cells) == 1)
        if row.cells == header.cells or is_comment:
            continue
        cells = row.cells + [""] * width
        if _is_heading(row.cells):
            chosen = row.cells
        else:  # A row wider than the rest has slipped, and none of its cells can be trusted.
            chosen = [cells[column] if len(row.cells) <= width else "" for column in columns]
        groups.setdefault("" if section is None else cells[section], []).append(row._replace(cells=chosen))
    return [
        row
        for name, group in groups.items()
        for row in ([] if section is None else [_Row(0, "", [":", name])]) + group
    ]


def _score(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell)
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _is_pair(cells: list[str]) -> bool:
    return len(cells) == 3 and all(cells) and _score(cells[2]) is not None and cells[0][0] != "#"


def _is_title(cells: list[str]) -> bool:
    """Whether a line above the first pair is a title or header, not a pair whose score is damaged."""
    return len(cells) != 2 and not (len(cells) == 3 and _DAMAGED_SCORE.fullmatch(cells[2]))


def _is_heading(cells: list[str]) -> bool:
    return cells[0] == ":" or cells[0].startswith(": ")


def _is_analogy(cells: list[str]) -> bool:
    return len(cells) == 4 and all(cells) and not _is_heading(cells) and cells[0].split()[0] != "#"


def _pairs(path: StrPath, rows: list[_Row], strict: bool) -> list[Pair]:
    pairs: list[Pair] = []
    damaged = []
    for row in rows:
        if _is_pair(row.cells):
            pairs.append(Pair(row.cells[0], row.cells[1], _score(row.cells[2]) or 0.0))
        elif not row.cells[0].startswith("#") and (pairs or not _is_title(row.cells)):
            damaged.append(row)
    _check(path, bool(pairs), damaged, _PAIR, strict)
    return pairs


def _analogies(path: StrPath, rows: list[_Row], strict: bool) -> list[Section]:
    sections = [Section("questions", [])]
    damaged = []
    for row in rows:
        if _is_heading(row.cells):
            sections.append(Section(" ".join(row.cells).lstrip(": "), []))
        elif _is_analogy(row.cells):
            sections[-1].questions.append(tuple(row.cells))
        elif (len(sections) > 1 or sections[0].questions) and not row.cells[0].startswith("#"):
            damaged.append(row)
    # Where there are sections, what stands above the first is a title, whatever its length.
    if len(sections) > 1 and len(sections[0].questions) > 1:
        raise FormatError(f"{path} has questions above its first ': section' line.")
    sections = sections[1:] or sections
    _check(path, any(section.questions for section in sections), damaged, _ANALOGY, strict)
    return sections


def _check(path: StrPath, found: bool, damaged: list[_Row], expected: str, strict: bool) -> None:
    if not found:
        raise FormatError(f"{path} has no line with {expected}.")
    if damaged:
        message = f"{path}, line {damaged[0].line}: expected {expected}, found {damaged[0].text!r:.200}."
        if strict:
            raise FormatError(f"{message} Mend it, or start it with '# '.")
        warnings.warn(f"{message} Lines skipped: {len(damaged)}.", stacklevel=5)
