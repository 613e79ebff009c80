"""Pair one set of keys with the vectors of another."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from wordkiln.vectors.key_index import respelt


class HasKeys(Protocol):
    """Our `KeyedVectors`, or gensim's."""

    @property
    def key_to_index(self) -> Mapping[Any, int]: ...


def matching_rows(keys: Iterable[Any], pretrained: HasKeys) -> np.ndarray:
    """The row of each key in `pretrained`, or -1.

    Text files spell integer keys as text, so 5 and "5" match each other where there is no exact match.
    """
    rows = pretrained.key_to_index
    return np.fromiter((rows[key] if key in rows else rows.get(respelt(key), -1) for key in keys), np.intp)
