"""Adding, replacing and reordering vectors and their attributes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from wordkiln.errors import ParameterError, UsageError
from wordkiln.formats.words import PackedWords
from wordkiln.vectors.key_index import KEY_TYPES, Key, KeyIndex
from wordkiln.vectors.store import VectorStore


class EditableVectors(VectorStore):
    def replace(self, keys: Sequence[Any], vectors: np.ndarray, counts: np.ndarray | None = None) -> None:
        """Take over a whole vocabulary, without copying. Other attributes and locks are dropped."""
        if len(set(keys)) < len(keys):
            key, times = Counter(keys).most_common(1)[0]
            raise ParameterError(f"The key {key!r} is given {times} times, and can have only one row.")
        self._take_over(keys, vectors, counts)

    def _take_over(
        self, keys: Sequence[Any] | PackedWords, vectors: np.ndarray, counts: np.ndarray | None = None
    ) -> None:
        """`replace`, for keys that are known to differ."""
        if (
            vectors.ndim != 2
            or len(vectors) != len(keys)
            or (counts is not None and len(counts) != len(keys))
        ):
            raise ParameterError(
                f"{len(keys):,} keys need as many counts and rows, not shape {vectors.shape}."
            )
        self._keys, self._former_keys = KeyIndex(keys), None
        self.vectors, self.vector_size = vectors, vectors.shape[1]
        self.next_index = len(keys)
        self.expandos = {} if counts is None else {"count": counts}
        self.vectors_lockf = np.ones(1, np.float32)

    def __setitem__(self, keys: Key | list[Key], weights: ArrayLike) -> None:
        """Add or replace the vector of a key, or those of several keys."""
        self.add_vectors(keys, weights, replace=True)

    def _writable_vectors(self) -> np.ndarray:
        """The matrix, copied first if it is a view of a file."""
        if not self.vectors.flags.writeable:
            self.vectors = np.array(self._matrix.array)
        return self.vectors

    def _as_rows(self, weights: ArrayLike, count: int) -> np.ndarray:
        try:
            rows = np.asarray(weights, self._matrix.array.dtype)
        except (ValueError, TypeError) as error:
            raise ParameterError(f"Vectors must be rows of {self.vector_size} numbers: {error}") from error
        if rows.ndim == 1 and count <= 1 and rows.size == count * self.vector_size:
            rows = rows.reshape(count, self.vector_size)
        if rows.shape != (count, self.vector_size):
            raise ParameterError(f"Expected {count:,} vectors of size {self.vector_size}, not {rows.shape}.")
        return rows

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Store a vector, in the next reserved row if there is one, and return its row."""
        row = self.next_index
        if key in self.key_to_index or row >= len(self) or self._keys[row] is not None:
            self.add_vectors([key], vector)
            return self.key_to_index[key]
        self._writable_vectors()[row] = self._as_rows(vector, 1)[0]
        self._keys.fill(row, key)
        self.next_index = row + 1
        return row

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Append vectors, with attributes in `extras`. Keys that exist change only with `replace`."""
        keys = [keys] if isinstance(keys, KEY_TYPES) else _as_list(keys)
        weights = self._as_rows(weights, len(keys))
        columns = {name: np.atleast_1d(values) for name, values in (extras or {}).items()}
        if any(column.shape != (len(keys),) for column in columns.values()):
            raise ParameterError(f"Each of extras needs one value for each of the {len(keys):,} keys.")

        index = self.key_to_index
        sources: dict[Any, int] = {}
        for position, key in enumerate(keys):
            if replace or (key not in index and key not in sources):
                sources[key] = position
        new_keys = [key for key in sources if key not in index]
        if new_keys:
            self._fit_attributes()
            old = self._matrix.array
            grown = np.zeros((len(self) + len(new_keys), self.vector_size), old.dtype)
            grown[: len(old)] = old
            self.vectors = grown
            if self.next_index >= len(self):
                self.next_index = len(grown)
            self._keys.extend(new_keys)
            self.allocate_vecattrs()
        rows, positions = [index[key] for key in sources], list(sources.values())
        self._writable_vectors()[rows] = (
            weights if positions == list(range(len(keys))) else weights[positions]
        )
        for name, column in columns.items():
            self._attribute(name, column.dtype)[rows] = column[positions]

    def resize_vectors(self, seed: int = 0) -> None:
        """Fit the matrix to `index_to_key`; new rows are small and random."""
        old, shape = self._matrix.array, (len(self), self.vector_size)
        if old.shape != shape:
            resized = (np.random.default_rng(seed).random(shape, np.float32) * 2 - 1) / self.vector_size
            kept = old[: shape[0], : shape[1]]
            resized[: kept.shape[0], : kept.shape[1]] = kept
            self.vectors = resized
        self.allocate_vecattrs()

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[DTypeLike] | None = None
    ) -> None:
        """Give the named attributes, or all, one value for each key."""
        self._fit_attributes()
        if attrs is None:
            attrs, types = list(self.expandos), [column.dtype for column in self.expandos.values()]
        for name, dtype in zip(attrs, types or (), strict=True):
            self._attribute(name, dtype)

    def _attribute(self, name: str, dtype: DTypeLike) -> np.ndarray:
        """The attribute's writable column, of full length and able to hold `dtype`."""
        wanted = np.dtype(dtype) if np.dtype(dtype).kind in "biuf" else np.dtype(object)
        column = self.expandos.setdefault(name, np.zeros(0, wanted))
        if not np.can_cast(wanted, column.dtype, "same_kind"):
            if wanted.kind == "O":
                raise UsageError(f"The attribute {name!r} holds {column.dtype}, not {np.dtype(dtype).name}.")
            column = column.astype(np.promote_types(wanted, column.dtype))
        column = self._fitted(column, 0)
        self.expandos[name] = column = column if column.flags.writeable else column.copy()
        return column

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set the key's value of an attribute, which is created if need be."""
        row = self.get_index(key)
        self._attribute(attr, type(val))[row] = val

    def sort_by_descending_frequency(self) -> None:
        """Order the keys by falling count; ties end up in reverse order."""
        if not len(self):
            return
        self.allocate_vecattrs()
        order = np.argsort(self._column("count"), kind="stable")[::-1]
        self.index_to_key = list(map(self.index_to_key.__getitem__, order.tolist()))
        self.expandos = {name: column[order] for name, column in self.expandos.items()}
        if len(self._matrix.array):
            self.vectors = self._matrix.array[order]
        if len(self.vectors_lockf) > 1:
            self.vectors_lockf = self.vectors_lockf[order]

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, for good."""
        lengths = self._matrix.divisors()
        self._writable_vectors()[...] /= lengths[:, None]

    def init_sims(self, replace: bool = False) -> None:
        """gensim 3's name for `fill_norms` and, with `replace`, `unit_normalize_all`."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()


def _as_list(items: Iterable[Any]) -> Sequence[Any]:
    return items.tolist() if isinstance(items, np.ndarray) else list(items)
