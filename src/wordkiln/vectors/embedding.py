"""A word index and the matrix that goes with it, for the embedding layer of a neural network."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wordkiln._core.checks import check_choice
from wordkiln.errors import ParameterError
from wordkiln.formats.stored_reading import AnyReading
from wordkiln.vectors.store import VectorStore


class WordIndex(dict[Any, int]):
    """A dict that knows how its model read text, for `id_matrix`. It is pickled as a plain one."""

    reading: AnyReading | None = None

    def copy(self) -> "WordIndex":
        twin = WordIndex(self)
        twin.reading = self.reading
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> "WordIndex":
        return self.copy()

    def __reduce__(self) -> tuple[type, tuple[dict[Any, int]]]:
        return dict, (dict(self),)


def embedding_matrix(
    wv: VectorStore, word_index: Mapping[Any, int] | None, padding: bool, unknown: str
) -> tuple[dict[Any, int], np.ndarray]:
    check_choice("unknown", unknown, ("zeros", "mean"))
    filler = wv.read_only_vectors.mean(axis=0, dtype=np.float64) if unknown == "mean" and len(wv) else 0
    index = {} if wv.reading is None else WordIndex()
    if word_index is None:
        first = 2 if padding else 1
        index.update(zip(wv.index_to_key, range(first, first + len(wv)), strict=True))
        matrix = np.zeros((first + len(wv), wv.vector_size), np.float32)
        matrix[first - 1], matrix[first:] = filler, wv.read_only_vectors
    else:
        index.update(word_index)
        rows, vectors = _rows_with_vectors(wv, index, padding)
        matrix = np.zeros((max(index.values()) + 1, wv.vector_size), np.float32)
        matrix[1 if padding else 0 :] = filler
        matrix[rows] = vectors
    if isinstance(index, WordIndex):
        index.reading = wv.reading
    return index, matrix


def _rows_with_vectors(wv: VectorStore, index: dict[Any, int], padding: bool) -> tuple[list[int], np.ndarray]:
    owners: dict[int, Any] = {}
    for word, row in index.items():
        if not isinstance(row, int | np.integer) or row < 0:
            raise ParameterError(f"word_index maps words to rows from 0, but has {word!r}: {row!r}.")
        if word in wv.key_to_index and owners.setdefault(row, word) != word:
            raise ParameterError(f"word_index gives row {row} to both {owners[row]!r} and {word!r}.")
    if padding and 0 in owners:
        raise ParameterError(f"Row 0 is for padding, but word_index gives it to {owners[0]!r}.")
    # A row that several unknown words share, or that is for padding, belongs to no one word.
    uses = np.bincount(list(index.values()), minlength=1)
    unseen = {row: word for word, row in index.items() if row not in owners and uses[row] == 1}
    if padding:
        unseen.pop(0, None)
    composed, found = wv.compose(list(unseen.values()))
    rows = [*owners, *np.array(list(unseen), np.intp)[found].tolist()]
    if not rows:
        raise ParameterError(f"No word of word_index has a vector. It starts with {list(index)[:3]}.")
    return rows, np.concatenate([wv[owners.values()], composed[found]])
