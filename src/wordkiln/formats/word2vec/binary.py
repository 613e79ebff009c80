"""Read the records of a binary file: a key, a space, and the floats with nothing between them.

gensim writes keys that hold spaces, and nothing marks which space ends such a key. But floats that are read
from the wrong byte have wild exponents. So a key ends at the first space after which the floats look like
a vector's, or at its first space if there is no such place. In a file whose vectors are often wild
themselves that proves nothing, and every key ends at its first space.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wordkiln.errors import FormatError, LimitError, TruncatedError
from wordkiln.formats.word2vec.parts import MAX_RECORD_BYTES, Batch, too_many, undecodable

# A tame float is zero, or from 1e-12 to 3e7 in size, which its top byte tells, less the sign.
_LEAST_TOP, _MOST_TOP, _SIGN = 0x2B, 0x4B, 0x80
_TAME_TOP = rb"[\x%x-\x%x\x%x-\x%x]" % (_LEAST_TOP, _MOST_TOP, _SIGN + _LEAST_TOP, _SIGN + _MOST_TOP)
_TAME_FLOAT = rb"(?:...%b|\0\0\0[\0\x80])" % _TAME_TOP
_TELLING_FLOATS = 12  # Random bytes pass for one float a time in four.
_UTF8_LETTER = rb"[!-~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}"
_ANY_LETTER = rb"[^\x00-\x20]"
_FURTHER_WORDS = rb"(?: (?:%b){0,100}+){0,20}?"
_FURTHER_BYTES = 401 * 20 + 1


class _Splitter:
    """Finds each record's key, after the line feed that word2vec.c writes. What is left gives b""."""

    def __init__(self, size: int, encoding: str) -> None:
        self._width, self._telling = 4 * size, min(size, _TELLING_FLOATS)
        tame = _TAME_FLOAT * self._telling
        further = _FURTHER_WORDS % (_UTF8_LETTER if encoding == "utf-8" else _ANY_LETTER)
        plain_key = rb"[^ ]*+"
        spaced_key = rb"\n*+(?:[^ ]++| ?)%b(?= %b)|%b" % (further, tame, plain_key)
        self._plain, self._spaced = (
            re.compile(rb"(%b) .{%d}|.+" % (key, self._width), re.DOTALL) for key in (plain_key, spaced_key)
        )
        self._floats_tell = size > 1  # One float is too little to go by.

    def names(self, data: bytes) -> list[bytes]:
        plain = self._plain.findall(data)
        if self._floats_tell and self._wild_rows(data, plain):
            names = self._spaced.findall(data)
            spaced = sum(b" " in name for name in names)
            if not spaced or self._wild_rows(data, names[:-1]) <= spaced:
                return names
            self._floats_tell = False
        return plain

    def _wild_rows(self, data: bytes, names: list[bytes]) -> int:
        ends = _ends(names, self._width)
        if not len(ends := ends[ends <= len(data)]):
            return 0
        sizes = _bytes_at(data, ends - self._width, 4 * self._telling).view("<u4") << 1
        is_tame = (sizes == 0) | ((sizes >> 25 >= _LEAST_TOP) & (sizes >> 25 <= _MOST_TOP))
        return 0 if is_tame.all() else int(np.count_nonzero(~is_tame.all(axis=1)))


def _ends(names: list[bytes], width: int) -> np.ndarray:
    """Of the records with these keys."""
    return np.cumsum(np.fromiter(map(len, names), np.int64, len(names)) + 1 + width)


def _bytes_at(data: bytes, starts: np.ndarray, count: int) -> np.ndarray:
    return sliding_window_view(np.frombuffer(data, np.uint8), count)[starts]


class BinaryRecords:
    """The records in `chunks`, which start at byte `offset` of the file `name`."""

    def __init__(self, name: str, chunks: Iterable[bytes], offset: int, encoding: str, errors: str) -> None:
        self._name, self._chunks, self._offset = name, chunks, offset
        self._encoding, self._errors = encoding, errors

    def batches(self, size: int, promised: int, stop: int | None) -> Iterator[Batch]:
        """The first `stop` records, or else the `promised` ones, after which the file must end."""
        splitter, width = _Splitter(size, self._encoding), 4 * size
        wanted, rest = stop or promised, b""
        for chunk in itertools.chain(filter(None, self._chunks), [b""]):
            data = rest + chunk
            names = splitter.names(data)[:wanted]
            ends = _ends(names, width)
            # Until the file ends, a record near the end of the data may yet turn out to have a longer key.
            count = int(np.searchsorted(ends, len(data) - (_FURTHER_BYTES if chunk else 0), "right"))
            if count and data[ends[count - 1] - width - 1] != ord(" "):
                count -= 1  # That was no record, but what is left after them.
            if count:
                rows = _bytes_at(data, ends[:count] - width, width)
                yield self._keys(names[:count], width), rows.view("<f4")
            used = int(ends[count - 1]) if count else 0
            wanted, rest = wanted - count, data[used:]
            self._offset += used
            if not wanted and stop:
                return
            if not wanted and rest.strip():
                raise too_many(self._place(0), promised)
            if len(rest) > MAX_RECORD_BYTES:
                raise LimitError(f"{self._place(0)}: no key ends within {MAX_RECORD_BYTES:,} bytes.")
        if wanted:
            raise TruncatedError(
                f"{self._name} ends at byte {self._offset + len(rest):,}, {wanted:,} vectors too soon. "
                "It is cut short, or its header is wrong."
            )

    def _place(self, start: int) -> str:
        return f"{self._name}, byte {self._offset + start:,}"

    def _keys(self, names: list[bytes], width: int) -> list[str]:
        try:
            keys = b"\n".join([name.lstrip(b"\n") for name in names]).decode(self._encoding).split("\n")
        except UnicodeError:
            keys = []
        if len(keys) == len(names):
            return keys
        starts = itertools.accumulate((len(name) + 1 + width for name in names), initial=0)
        return list(map(self._key, names, starts))

    def _key(self, raw: bytes, start: int) -> str:
        name = raw.lstrip(b"\n")
        place = self._place(start + len(raw) - len(name))
        if b"\n" in name and not name.isspace():
            raise FormatError(f"{place}: no key starts here. Is the header's size right?")
        try:
            return name.decode(self._encoding, self._errors)
        except UnicodeError:
            raise undecodable(place, name[:240].decode(self._encoding, "replace"), self._encoding) from None
