"""Read files of analogies and of scored word pairs.

A line is four words, or two words with the first number after them as their score. A header that names
`word1` and `word2` says instead which columns to take. What stands above the first question is a title.
"""

import csv
import re
import statistics
import unicodedata
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats.compression import Source, name_of
from wordkiln.formats.text import read_lines

MAX_BYTES = 1 << 24
MAX_LINES = 500_000

_DELIMITERS = ("\t", ";", ",", "|", None)
_TOP = 30  # Lines that decide the delimiter and the kind, and may hold the header.
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_COLUMN_NAME = re.compile(r"(?!(nan|inf|n/?a|null|none|.* [\d.,]+)$)[^\W\d].*", re.IGNORECASE)
_ANSWER_COLUMNS = ("target", "word4", "answer")
_SCORE_COLUMNS = ("similarity", "score", "sim", "mean", "humanmean", "simlex999")
_SECTION_COLUMNS = ("type", "section", "category")
_ANALOGY = "an analogy of four words"
_PAIR = "two words and a score"


class Section(NamedTuple):
    name: str
    questions: list[tuple[str, ...]]


class Pair(NamedTuple):
    first: str
    second: str
    score: float


def read_analogies(path: Source) -> list[Section]:
    """Like gensim, this skips damaged lines, but with a warning."""
    return _Table(path, "utf8").analogies(strict=False)


def read_pairs(path: Source, delimiter: str | None, encoding: str) -> list[Pair]:
    """Like gensim, this skips damaged lines, but with a warning."""
    if delimiter == "":
        raise ParameterError("delimiter cannot be empty; None splits at any white space.")
    return _Table(path, encoding, delimiter).pairs(strict=False)


def read_either(path: Source, encoding: str) -> tuple[list[Section], list[Pair]]:
    """The file's analogies or its pairs; the other list is empty. A damaged line is an error."""
    table = _Table(path, encoding)
    return ([], table.pairs(strict=True)) if table.holds_pairs() else (table.analogies(strict=True), [])


class _Table:
    def __init__(self, source: Source, encoding: str, delimiter: str | None = "\t") -> None:
        self.name, self.lines = name_of(source), read_lines(source, encoding, MAX_BYTES, MAX_LINES)
        top = [line for line in self.lines if line.strip() and not line.startswith("#")][:_TOP]
        self.delimiter = max(
            (delimiter, *_DELIMITERS), key=lambda each: sum(len(_split(line, each)) >= 3 for line in top)
        )
        self.header: list[str] = []
        self.start = 0
        for number, cells in self.top():
            if {"word1", "word2"} <= set(map(_plain, cells)):
                self.header, self.start = list(map(_plain, cells)), number
                break
        widths = [len(cells) for _, cells in self.top()]
        self.width = max(len(self.header), statistics.mode(widths or [0]), 3)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line number and cells of what follows any header, without comments."""
        for number, line in enumerate(self.lines[self.start :], self.start + 1):
            cells = _split(line, self.delimiter)
            is_comment = line.lstrip().startswith("#") and (
                not self.header or line[1:2] == " " or len(cells) == 1
            )
            if cells and not is_comment and not (self.header and list(map(_plain, cells)) == self.header):
                yield number, cells

    def top(self) -> list[tuple[int, list[str]]]:
        return [row for row, _ in zip(self.rows(), range(_TOP), strict=False)]

    def holds_pairs(self) -> bool:
        if self.header:
            return "word3" not in self.header
        rows = [cells for _, cells in self.top()]
        scored = sum(_score_column(cells) is not None for cells in rows)
        return not any(map(_is_heading, rows)) and 2 * scored > sum(len(cells) == 4 for cells in rows)

    def pairs(self, strict: bool) -> list[Pair]:
        columns = self.columns(2, _SCORE_COLUMNS) if self.header else [0, 1, self.score_column()]
        if not self.header:
            self.check_words_are_first(columns[-1])
        pairs, damaged = [], []
        for number, cells in self.rows():
            first, second, last = self.pick(cells, columns)
            if first and second and (score := _score(last)) is not None:
                pairs.append(Pair(first, second, score))
            elif pairs or self.header or (len(cells) > 1 and not _COLUMN_NAME.fullmatch(last)):
                damaged.append(number)
        self.check(bool(pairs), damaged, _PAIR, strict)
        return pairs

    def analogies(self, strict: bool) -> list[Section]:
        columns = self.columns(3, _ANSWER_COLUMNS) if self.header else [0, 1, 2, 3]
        named = [self.header.index(name) for name in _SECTION_COLUMNS if name in self.header][:1]
        untitled = section = Section("questions", [])
        sections: dict[object, Section] = {}
        damaged = []
        for number, cells in self.rows():
            if _is_heading(cells):
                section = sections[number] = Section(" ".join(cells).lstrip(": "), [])
            elif all(words := self.pick(cells, columns)) and (self.header or len(cells) == 4):
                for name in self.pick(cells, named) if named else ():
                    section = sections.setdefault(name, Section(name, []))
                section.questions.append(tuple(words))
            elif sections or untitled.questions or self.header:
                damaged.append(number)
        if sections and len(untitled.questions) > 1:  # One such line is a title of four words.
            raise FormatError(f"{self.name} has questions above its first ': section' line.")
        found = list(sections.values()) or [untitled]
        self.check(any(each.questions for each in found), damaged, _ANALOGY, strict)
        return found

    def score_column(self) -> int:
        """The one that a title line names so, or else where most lines have their first number."""
        rows = [cells for _, cells in self.top()]
        titles = [
            list(map(_plain, cells))
            for cells in rows
            if len(cells) == self.width and not _score_column(cells)
        ]
        named = [title.index(name, 2) for name in _SCORE_COLUMNS for title in titles if name in title[2:]]
        return named[0] if named else statistics.mode([*filter(None, map(_score_column, rows))] or [2])

    def check_words_are_first(self, score: int) -> None:
        """Between the words and the score there may be a tag, such as V or N, but nothing more varied."""
        if score < 3:
            return
        rows = [cells for _, cells in self.rows() if len(cells) > score and _score(cells[score]) is not None]
        first, second, *tags = ({cells[column] for cells in rows} for column in range(score))
        tags = [tag for tag in tags if any(_score(cell) is None for cell in tag)]
        is_numbered = all(map(str.isdigit, first)) and not all(map(str.isdigit, second))
        if any(is_numbered or len(tag) > min(len(first), len(second)) for tag in tags):
            raise FormatError(
                f"{self.name} has {score} columns before its scores, and the first two do not look like the "
                "words. Put a header above them that names word1, word2 and score."
            )

    def columns(self, word_count: int, last_names: tuple[str, ...]) -> list[int]:
        """Those of the words, and then of the score or answer: by its name, or as the only other one."""
        words = [self.header.index(name) for name in ("word1", "word2", "word3") if name in self.header]
        named = [self.header.index(name) for name in last_names if name in self.header]
        spare = [column for column, name in enumerate(self.header) if name and column not in words]
        if len(words) != word_count or not (named or len(spare) == 1):
            raise FormatError(
                f"{self.name}, line {self.start}: among the columns {self.header}, one must be named "
                f"{' or '.join(last_names[:2])}, beside word1 to word{word_count}."
            )
        return [*words, (named or spare)[0]]

    def pick(self, cells: list[str], columns: list[int]) -> list[str]:
        """Those cells, or blanks if the row has cells that neither a header nor the others have."""
        has_slipped = len(cells) > self.width and (self.header or self.width == len(columns))
        return [cells[column] if column < len(cells) and not has_slipped else "" for column in columns]

    def check(self, found: bool, damaged: list[int], expected: str, strict: bool) -> None:
        if not found:
            expected = f"{_ANALOGY}, nor with {_PAIR}" if strict else expected
            raise FormatError(f"{self.name} has no line with {expected}.")
        if damaged:
            line = self.lines[damaged[0] - 1].rstrip("\r")
            message = f"{self.name}, line {damaged[0]}: expected {expected}, found {line!r:.200}."
            if strict:
                raise FormatError(f"{message} Mend it, or start it with '# '.")
            warnings.warn(f"{message} Lines skipped: {len(damaged)}.", stacklevel=5)


def _split(text: str, delimiter: str | None) -> list[str]:
    cells = text.split(delimiter)
    if delimiter and len(delimiter) == 1 and text.count('"') > 1:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _score(cell: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell)
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _score_column(cells: list[str]) -> int | None:
    return next((column for column in range(2, len(cells)) if _score(cells[column]) is not None), None)


def _is_heading(cells: list[str]) -> bool:
    return cells[0] == ":" or cells[0].startswith(": ")
