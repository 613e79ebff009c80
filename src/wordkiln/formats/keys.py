"""A list of keys as tensors: the lines of one text, which splits far faster than keys decode one by one."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from wordkiln.errors import FormatError


def pack_keys(keys: Sequence[Any], prefix: str = "keys") -> dict[str, np.ndarray]:
    """Pack any strings and integers."""
    tensors = {}
    try:
        text = "\n".join([*keys, ""])
    except TypeError:
        for kind in set(map(type, keys)):
            if not issubclass(kind, (str, int, np.integer)) or kind is bool:
                key = next(key for key in keys if type(key) is kind)
                raise FormatError(
                    f"Cannot store the key {key!r}, of type {kind.__name__}: keys are strings or integers."
                ) from None
        tensors[f"{prefix}.is_integer"] = np.array([not isinstance(key, str) for key in keys], np.uint8)
        keys = [key if isinstance(key, str) else str(int(key)) for key in keys]
        text = "\n".join([*keys, ""])
    if text.count("\n") != len(keys):
        tensors[f"{prefix}.lengths"] = np.fromiter(map(len, keys), np.int64, len(keys))
    return tensors | {f"{prefix}.text": np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)}


def unpack_keys(tensors: Mapping[str, np.ndarray], prefix: str = "keys") -> list[Any]:
    text = str(tensors[f"{prefix}.text"].data, "utf-8", "surrogatepass")
    keys: list[Any]
    if f"{prefix}.lengths" in tensors:
        lengths = tensors[f"{prefix}.lengths"].tolist()
        starts = accumulate((length + 1 for length in lengths), initial=0)
        keys = [text[start : start + length] for start, length in zip(starts, lengths, strict=False)]
    else:
        keys = text.split("\n")
        keys.pop()
    if f"{prefix}.is_integer" in tensors:
        flags = tensors[f"{prefix}.is_integer"].tolist()
        keys = [int(key) if is_integer else key for key, is_integer in zip(keys, flags, strict=True)]
    return keys


def view_keys(tensors: Mapping[str, np.ndarray], prefix: str = "keys") -> Sequence[Any]:
    """Like `unpack_keys`, but plain words stay packed: making a million strings takes longer than a query."""
    if f"{prefix}.lengths" in tensors or f"{prefix}.is_integer" in tensors:
        return unpack_keys(tensors, prefix)
    return _PackedWords(tensors[f"{prefix}.text"])


class _PackedWords(Sequence[Any]):
    def __init__(self, text: np.ndarray) -> None:
        self._text = b"".join([b"\n", text.data])
        self._breaks = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))

    def __len__(self) -> int:
        return len(self._breaks) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(unpack_keys({"keys.text": np.frombuffer(self._text, np.uint8)[1:]}))

    def __getitem__(self, row: Any) -> str:
        row = range(len(self))[row]
        return self._text[self._breaks[row] + 1 : self._breaks[row + 1]].decode("utf-8", "surrogatepass")

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        line = f"\n{value}\n".encode("utf-8", "surrogatepass")
        if line.count(b"\n") > 2 or start or stop is not None:
            return list(self).index(value, start, len(self) if stop is None else stop)
        return int(np.searchsorted(self._breaks, self._text.index(line)))
