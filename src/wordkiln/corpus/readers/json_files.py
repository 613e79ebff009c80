"""The rows of a JSON file: one on each line, or the elements of one array."""

import codecs
import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from wordkiln.corpus import limits
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.text import TextStream
from wordkiln.errors import CorpusError

_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_SEVERAL_WORDS = re.compile(r"\S\s+\S|\w[，。、！？]")


def json_rows(source: TextStream, format: str) -> Iterator[Any]:
    return _array_rows(source) if format == "json" else _line_rows(source)


def is_one_array(head: str, options: Options) -> bool:
    """Whether the file that starts so is one array of rows, and not a row on each line."""
    first_line, _, rest = head.strip().partition("\n")
    if not first_line.startswith("["):
        return False
    with contextlib.suppress(ValueError, RecursionError):
        _DECODER.decode(first_line)
        if rest:
            return False
    elements: list[Any] = []
    with contextlib.suppress(ValueError, RecursionError):
        elements += itertools.islice(_Array(iter([head])), 100)
    # A list of single words is one sentence's tokens.
    is_tokens = not rest and options.tokenize is None and elements and all(map(_is_token, elements))
    return not is_tokens


def _is_token(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, str) and not _SEVERAL_WORDS.search(value))


def _line_rows(source: TextStream) -> Iterator[Any]:
    for block in source.blocks():
        for number, line in enumerate(block.text.split(b"\n"), block.first_line):
            if line.strip():
                try:
                    yield _DECODER.decode(line.decode("utf-8", "surrogatepass"))
                except (ValueError, RecursionError) as error:
                    raise _not_json(source, number, error) from error


def _array_rows(source: TextStream) -> Iterator[Any]:
    decoder = codecs.getincrementaldecoder("utf-8")("surrogatepass")
    array = _Array(map(decoder.decode, source.chunks()))
    try:
        yield from array
    except UnicodeError as error:
        raise source.undecodable(array.line_at(None)) from error
    except (json.JSONDecodeError, RecursionError) as error:
        raise _not_json(source, array.line_at(getattr(error, "pos", None)), error) from error


def _not_json(source: TextStream, line: int, error: Exception) -> CorpusError:
    return CorpusError(
        f"{source.name}, line {line:,}, is not JSON ({getattr(error, 'msg', error)}). The file must have one "
        "whole row on each line (format='jsonl'), or be one array of rows. If it is plain text, say "
        "format='text' (--format text)."
    )


class _Array:
    """The elements of an array whose text comes in chunks. `json.load` would hold all of them at once."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text, self._at, self._lines_passed = "", 0, 0

    def __iter__(self) -> Iterator[Any]:
        self._take("[")
        mark = self._take("]") if self._peek() == "]" else ","
        while mark == ",":
            yield self._value()
            mark = self._take(",]")
        if self._peek():
            raise json.JSONDecodeError("More follows the array", self._text, self._at)

    def line_at(self, position: int | None) -> int:
        return 1 + self._lines_passed + self._text.count("\n", 0, position)

    def _read_on(self) -> bool:
        """Drop what is parsed, and at least double the rest. False at the end."""
        self._lines_passed += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :], 0
        size = len(self._text)
        for chunk in self._chunks:
            self._text += chunk
            if len(self._text) > 2 * size:
                break
        return len(self._text) > size

    def _peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self, marks: str) -> str:
        if not (mark := self._peek()) or mark not in marks:
            raise json.JSONDecodeError(f"Expecting {' or '.join(map(repr, marks))}", self._text, self._at)
        self._at += 1
        return mark

    def _value(self) -> Any:
        self._peek()
        is_all_read = False
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end < len(self._text) or is_all_read:  # Or else a number may go on.
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                if is_all_read:
                    raise
                if len(self._text) - self._at > limits.ROW_BYTES:
                    error.msg += f", or a row is longer than the limit of {limits.ROW_BYTES:,} characters"
                    raise
            is_all_read = not self._read_on()
