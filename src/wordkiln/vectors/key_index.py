"""The keys in the order of their rows, and the way from a key to its row."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordkiln._core.lookups import rows_of
from wordkiln.errors import UsageError
from wordkiln.formats.words import PackedWords

Key = str | int | np.integer
KEY_TYPES = (str, int, np.integer)

# Building the dict of a million keys takes as long as some twenty scans, and a script may need just one.
_SCANS_BEFORE_INDEXING = 8
_SAMPLE_KEYS = 1000


class KeyIndex:
    """Makes its list and its dict only when they are needed. Of equal keys, the first counts.

    Users may edit both in place, as gensim allows. None marks a row that is reserved and not yet filled.
    """

    def __init__(self, keys: Sequence[Any] | PackedWords) -> None:
        self._keys: list[Any] | PackedWords = keys if isinstance(keys, list | PackedWords) else list(keys)
        self._rows: dict[Any, int] | None = None
        self._scans = 0
        self._numbering: tuple[int, bool] | None = None

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, row: int) -> Any:
        return self._keys[row]

    @property
    def as_stored(self) -> list[Any] | PackedWords:
        return self._keys

    @property
    def keys(self) -> list[Any]:
        keys = self._keys
        if isinstance(keys, PackedWords):
            keys = self._keys = keys.to_list()
        return keys

    @property
    def rows(self) -> dict[Any, int]:
        if self._rows is None:
            keys = self.keys
            rows = dict(zip(keys, range(len(keys)), strict=True))
            if len(rows) < len(keys):
                rows.update(zip(reversed(keys), reversed(range(len(keys))), strict=True))
            rows.pop(None, None)
            self._rows = rows
        return self._rows

    @rows.setter
    def rows(self, rows: dict[Any, int]) -> None:
        self._rows, self._numbering = rows, None

    def fill(self, row: int, key: Key) -> None:
        """Give a reserved row its key."""
        self.rows[key] = row
        self.keys[row], self._numbering = key, None

    def extend(self, new_keys: list[Any]) -> None:
        self.rows.update(zip(new_keys, range(len(self), len(self) + len(new_keys)), strict=True))
        self.keys.extend(new_keys)

    def unfilled_rows(self) -> int:
        return self.keys.count(None) if len(self) and self[-1] is None else 0

    def find(self, key: Any) -> int:
        """The key's row, or -1. An integer is a row number only where it cannot be meant as a key."""
        rows = self._rows
        if rows is None:
            if self._scans < _SCANS_BEFORE_INDEXING and isinstance(key, str):
                self._scans += 1
                return self._scan(key)
            rows = self.rows
        row = rows.get(key, -1)
        if row < 0 and isinstance(key, int | np.integer) and 0 <= key < len(self):
            return -1 if self.are_numbers() else int(key)
        return row

    def find_all(self, keys: list[Any]) -> np.ndarray:
        """`find` for each."""
        if len(keys) <= _SCANS_BEFORE_INDEXING:
            return np.array(list(map(self.find, keys)), np.intp)
        rows = rows_of(keys, self.rows)
        for place in np.flatnonzero(rows < 0).tolist():
            rows[place] = self.find(keys[place])
        return rows

    def are_numbers(self) -> bool:
        """Whether any key is an integer, or at least half of them are numbers written as text."""
        if self._numbering is None or self._numbering[0] != len(self):
            has_integers = any(issubclass(kind, int | np.integer) for kind in set(map(type, self.keys)))
            sample = [str(key) for key in self.keys[:: len(self) // _SAMPLE_KEYS + 1] if key is not None]
            numerals = sum(key.removeprefix("-").isdecimal() for key in sample)
            self._numbering = (len(self), has_integers or 0 < len(sample) <= 2 * numerals)
        return self._numbering[1]

    def other_spelling(self, key: Any) -> Key | None:
        """The key that `key` must have been meant for: "5" for 5, or 5 for "5"."""
        other = respelt(key)
        return other if other is not None and other in self.rows and self.are_numbers() else None

    def _scan(self, key: str) -> int:
        keys = self._keys
        if isinstance(keys, PackedWords):
            return keys.find(key)
        try:
            return keys.index(key)
        except ValueError:
            return -1


def as_list(items: Any, name: str) -> list[Any]:
    """A string is refused, since looping over it gives its characters."""
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        example = items.split()[:5] if isinstance(items, str) and items.split() else [items]
        raise UsageError(f"{name} takes a list, such as {example!r:.200}, not a {type(items).__name__}.")
    return list(items)


def respelt(key: object) -> Key | None:
    """An integer as a text file spells it, or the integer that a string spells in just that way."""
    if isinstance(key, int | np.integer):
        return str(key)
    if isinstance(key, str) and len(key) <= 100 and key.removeprefix("-").isdecimal():
        return int(key) if str(int(key)) == key else None
    return None
