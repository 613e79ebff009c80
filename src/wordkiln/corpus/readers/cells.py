"""A stretch of one column of a table, as ids or as numbers."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordkiln.corpus.encoding.batches import Tokens
from wordkiln.corpus.readers.arrow import documents_of
from wordkiln.corpus.readers.values import is_missing
from wordkiln.errors import CorpusError
from wordkiln.formats.words import INTEGER_MARK, to_bytes

NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"

_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_NO_VALUE = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "\\N"]
_TEXT_TYPES = pa.string(), pa.large_string(), pa.string_view()


@dataclass(frozen=True)
class Cells:
    values: pa.Array
    origin: str
    column: str | int
    first_row: int
    """Counted from 1, below the header."""

    def __str__(self) -> str:
        return f"{self.origin}, column {self.column!r},"

    def refusal(self, is_wrong: Any, wanted: str) -> CorpusError:
        """An error about the first cell at which the mask `is_wrong` is true."""
        place = pc.index(pa.array(is_wrong), True).as_py()
        value = self.values[place].as_py()
        return CorpusError(
            f"{self} has {value!r:.60} in row {self.first_row + place:,}, where it needs {wanted}"
        )

    def keys(self, *, lowercase: bool = False) -> pa.Array:
        """Each id in the bytes that the encoder knows it by, or null. Text stays text, and 7.0 is 7."""
        values = _plain(self.values)
        if values.type == pa.large_string():
            values = pc.utf8_lower(values) if lowercase else values
            values = _null_where(values, pc.equal(pc.utf8_trim_whitespace(values), ""))
        elif pa.types.is_floating(values.type):  # As pandas keeps whole numbers among which one is missing.
            exact = 2.0 ** (np.finfo(f"float{values.type.bit_width}").nmant + 1)
            is_wrong = pc.or_(pc.not_equal(pc.floor(values), values), pc.greater_equal(pc.abs(values), exact))
            if pc.any(is_wrong).as_py():
                raise self.refusal(
                    is_wrong, "an id. Floats lose digits: read the column as text or integers."
                )
            return _integer_keys(values)
        elif pa.types.is_integer(values.type) or getattr(values.type, "scale", None) == 0:
            return _integer_keys(values)
        elif values.type not in (pa.null(), pa.large_binary()):
            raise CorpusError(f"{self} holds {values.type}, but an id is one string or one integer.")
        return values.cast(pa.large_binary())

    def labels(self) -> pa.Array:
        """Bytes that are equal where the cells are, or null. A number has the bytes of its digits."""
        values = _plain(self.values)
        if pa.types.is_floating(values.type):
            self.keys()  # Refuses floats that have lost digits.
            values = values.cast(pa.int64())
        if pa.types.is_nested(values.type):
            raise CorpusError(f"{self} holds {values.type}, but a session has one id.")
        if values.type in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(values.type):
            values = values.cast(pa.large_binary())
            return _null_where(values, pc.equal(pc.binary_length(values), 0))
        return replace(self, values=values.cast(pa.large_string())).keys()

    def decoded(self) -> Self:
        """With null for each way of writing that a number or a time is missing."""
        values = _plain(self.values)
        if values.type == pa.large_string():
            values = pc.utf8_trim_whitespace(values)
            values = _null_where(values, pc.is_in(values, pa.array(_NO_VALUE, values.type)))
        return replace(self, values=values)

    def numbers(self) -> pa.Array:
        """Decoded cells as 64-bit integers or, where they are not all such, as floats."""
        values = self.values
        if values.type == pa.large_string():
            if pc.all(pc.ascii_is_decimal(values)).as_py() is not True:
                return self._with_decimal_points().cast(pa.float64())
        elif pa.types.is_floating(values.type) or pa.types.is_decimal(values.type):
            return values.cast(pa.float64())
        elif not (pa.types.is_integer(values.type) or pa.types.is_null(values.type)):
            raise CorpusError(f"{self} must hold numbers, or text that spells them, and nothing else.")
        with contextlib.suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
        return values.cast(pa.float64(), safe=False)

    def _with_decimal_points(self) -> pa.Array:
        is_wrong = pc.invert(pc.match_substring_regex(self.values, NUMBER))
        if pc.any(is_wrong).as_py():
            raise self.refusal(is_wrong, "a number.")
        commas = pc.sum(pc.match_substring(self.values, ",")).as_py()
        if not commas:
            return self.values
        is_doubtful = pc.match_substring_regex(self.values, _THOUSANDS)
        if pc.sum(is_doubtful).as_py() == commas:
            raise self.refusal(is_doubtful, "a number without a comma, which may mark thousands or decimals.")
        return pc.replace_substring(self.values, ",", ".")


def from_python(values: Sequence[Any] | np.ndarray) -> pa.Array:
    """Values of mixed kinds, such as the ids 71053 and "85123A" of a spreadsheet, become keys at once."""
    with contextlib.suppress(pa.ArrowException, OverflowError, UnicodeError):
        return pa.array(values, from_pandas=True)
    return pa.array(map(_key_of, values), pa.large_binary())


def _key_of(value: object) -> bytes | None:
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return to_bytes(int(value))
    return to_bytes(value)


def tokens_of(keys: pa.Array, ends: np.ndarray, origin: str) -> Tokens:
    """`keys` has no nulls, and sentences end at `ends`."""
    packed = documents_of(keys.view(pa.large_string()), origin)
    return Tokens.between(packed.text, np.append(0, packed.ends), ends, origin)


def _plain(values: pa.Array) -> pa.Array:
    """Without categories or NaN, and with one type for all text."""
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    if pa.types.is_dictionary(values.type):
        return _plain(values.dictionary).take(values.indices)
    if pa.types.is_floating(values.type):
        return _null_where(values, pc.is_nan(values))
    return values.cast(pa.large_string()) if values.type in _TEXT_TYPES else values


def _null_where(values: pa.Array, mask: pa.Array) -> pa.Array:
    return pc.if_else(mask, pa.scalar(None, values.type), values) if pc.any(mask).as_py() else values


def _integer_keys(values: pa.Array) -> pa.Array:
    try:
        values = values.cast(pa.int64())
    except pa.ArrowInvalid:
        return pa.array(
            [None if each is None else to_bytes(int(each)) for each in values.to_pylist()], pa.large_binary()
        )
    records = np.empty(len(values), [("mark", "u1"), ("number", "<i8")])
    records["mark"], records["number"] = INTEGER_MARK[0], values.fill_null(0).to_numpy()
    keys = pa.Array.from_buffers(
        pa.binary(records.itemsize), len(records), [None, pa.py_buffer(records.view("u1"))]
    )
    return _null_where(keys.cast(pa.large_binary()), values.is_null())
