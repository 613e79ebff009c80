"""A list of keys as tensors: the lines of one text, which splits far faster than keys decode one by one."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, cast

import numpy as np

from wordkiln.errors import FormatError
from wordkiln.formats.words import PackedWords, to_bytes


def pack_keys(keys: Sequence[Any] | PackedWords, prefix: str = "keys") -> dict[str, np.ndarray]:
    """Pack any strings and integers."""
    if isinstance(keys, PackedWords):
        if (lines := keys.to_lines()) is not None:
            return {f"{prefix}.text": np.frombuffer(lines, np.uint8)}
        keys = cast(list[Any], keys.to_list())
    tensors: dict[str, np.ndarray] = {}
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


def unpack_words(tensors: Mapping[str, np.ndarray], prefix: str = "keys") -> PackedWords:
    """Like `unpack_keys`, but still packed: making a million strings takes longer than a query."""
    if are_plain_words(tensors, prefix):
        return PackedWords.from_lines(tensors[f"{prefix}.text"].tobytes())
    return PackedWords.of(list(map(to_bytes, unpack_keys(tensors, prefix))))


def are_plain_words(tensors: Mapping[str, np.ndarray], prefix: str = "keys") -> bool:
    """Whether every key is a string without a line feed."""
    return f"{prefix}.lengths" not in tensors and f"{prefix}.is_integer" not in tensors
