"""Keys, their vectors and their attributes: looking them up and changing them."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from wordkiln.errors import ParameterError, UnknownWordError, UsageError
from wordkiln.method.search import row_norms, unit
from wordkiln.vectors.norms import NormedMatrix

Key = str | int | np.integer
KEY_TYPES = (str, int, np.integer)

# Building the index of a million keys takes as long as some twenty scans, and a script may need just one.
_SCANS_BEFORE_INDEXING = 8


class VectorStore:
    _keys: Sequence[Any]

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: None = None
    ) -> None:
        """Make room for `count` vectors, which `add_vector` fills in turn."""
        for name, value in (("vector_size", vector_size), ("count", count)):
            if not isinstance(value, int | np.integer) or value < 0:
                raise ParameterError(f"{name} must be a whole number, 0 or more, not {value!r}.")
        self.vector_size = vector_size
        self.mapfile_path = mapfile_path  # Without effect, as in gensim.
        self.vectors = np.zeros((count, vector_size), dtype)
        self.index_to_key = [None] * count
        self.lifecycle_events: list[dict[str, Any]] | None = []
        self.next_index = 0
        self.expandos: dict[str, np.ndarray] = {}
        self.vectors_lockf = np.ones(1, np.float32)

    def replace(self, keys: Sequence[Any], vectors: np.ndarray, counts: np.ndarray | None = None) -> None:
        """Take over a whole vocabulary, without copying. Other attributes and locks are dropped."""
        if (
            vectors.ndim != 2
            or len(vectors) != len(keys)
            or (counts is not None and len(counts) != len(keys))
        ):
            raise ParameterError(
                f"{len(keys):,} keys need as many counts and rows, not shape {vectors.shape}."
            )
        self.index_to_key, self.vectors, self.vector_size = keys, vectors, vectors.shape[1]
        self.next_index = len(keys)
        self.expandos = {} if counts is None else {"count": counts}
        self.vectors_lockf = np.ones(1, np.float32)

    @property
    def vectors(self) -> np.ndarray:
        return self._matrix.lend()

    @vectors.setter
    def vectors(self, array: ArrayLike) -> None:
        self._matrix = NormedMatrix(np.asarray(array))

    @property
    def index_to_key(self) -> list[Any]:
        keys = self._keys
        if not isinstance(keys, list):
            keys = self._keys = list(keys)
        return keys

    @index_to_key.setter
    def index_to_key(self, keys: Sequence[Any]) -> None:
        self._keys = keys if isinstance(keys, Sequence) else list(keys)
        self._index: dict[Any, int] | None = None
        self._scans = 0
        self._integer_check = (-1, False)

    @property
    def key_to_index(self) -> dict[Any, int]:
        if self._index is None:
            index = dict(zip(self.index_to_key, range(len(self)), strict=True))
            index.pop(None, None)  # Rows that are reserved and not yet filled.
            self._index = index
        return self._index

    @key_to_index.setter
    def key_to_index(self, index: dict[Any, int]) -> None:
        self._index, self._integer_check = index, (-1, False)

    @property
    def index2word(self) -> list[Any]:
        """The name that `index_to_key` had in gensim 3."""
        if not self.__dict__.get("_warned_of_index2word"):
            self._warned_of_index2word = True
            warnings.warn(
                "index2word is now called index_to_key. For a word index and a matrix with a row for unknown "
                "words, use embedding_matrix(): putting a row on top of wv.vectors by hand gives every word "
                "its neighbour's vector.",
                FutureWarning,
                stacklevel=2,
            )
        return self.index_to_key

    @index2word.setter
    def index2word(self, keys: list[Any]) -> None:
        self.index_to_key = keys

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __iter__(self) -> Iterator[np.ndarray]:
        """The vectors in order, which is what looping over gensim's class gives."""
        return (row.copy() for row in self._matrix.array)

    def _unfilled_rows(self) -> int:
        return self._keys.count(None) if self._keys and self._keys[-1] is None else 0

    def _has_integer_keys(self) -> bool:
        if self._integer_check[0] != len(self):
            kinds = set(map(type, self._keys))
            self._integer_check = (len(self), any(issubclass(kind, int | np.integer) for kind in kinds))
        return self._integer_check[1]

    def _find(self, key: Any) -> int:
        """The key's row, or -1."""
        if self._index is None and self._scans < _SCANS_BEFORE_INDEXING and isinstance(key, str):
            self._scans += 1
            try:
                return self._keys.index(key)
            except ValueError:
                return -1
        row = self.key_to_index.get(key, -1)
        if row < 0 and isinstance(key, int | np.integer) and 0 <= key < len(self):
            return -1 if self._has_integer_keys() else int(key)
        return row

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row. An integer is a row number only where no key is an integer."""
        if (row := self._find(key)) >= 0:
            return row
        if default is None:
            raise UnknownWordError(f"Key {key!r} not present in the vocabulary.")
        return default

    def _rows(self, keys: Iterable[Key]) -> np.ndarray:
        return np.fromiter(map(self.get_index, keys), np.intp)

    def has_index_for(self, key: Key) -> bool:
        return self._find(key) >= 0

    def __contains__(self, key: Key) -> bool:
        return self._find(key) >= 0

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """A read-only copy of the key's vector; with `norm`, of length 1."""
        row = self._matrix.array[self.get_index(key)]
        vector = unit(row) if norm else row.copy()
        vector.setflags(write=False)
        return vector

    word_vec = get_vector

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> np.ndarray:
        if isinstance(key_or_keys, KEY_TYPES) or not isinstance(key_or_keys, Iterable):
            return self.get_vector(key_or_keys)
        return self._matrix.array[self._rows(key_or_keys)]

    def __setitem__(self, keys: Key | list[Key], weights: ArrayLike) -> None:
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
        self.index_to_key[row], self.key_to_index[key] = key, row
        self.next_index, self._integer_check = row + 1, (-1, False)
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
            old = self._matrix.array
            grown = np.zeros((len(self) + len(new_keys), self.vector_size), old.dtype)
            grown[: len(old)] = old
            self.vectors = grown
            index.update(zip(new_keys, range(len(self), len(grown)), strict=True))
            if self.next_index >= len(self):
                self.next_index = len(grown)
            self.index_to_key.extend(new_keys)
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
        if attrs is None:
            attrs, types = list(self.expandos), [column.dtype for column in self.expandos.values()]
        for name, dtype in zip(attrs, types or (), strict=True):
            self._attribute(name, dtype)
        if 1 < len(self.vectors_lockf) < len(self):
            missing = len(self) - len(self.vectors_lockf)
            self.vectors_lockf = np.pad(self.vectors_lockf, (0, missing), constant_values=1)

    def _attribute(self, name: str, dtype: DTypeLike) -> np.ndarray:
        """The attribute's writable column, of full length and able to hold `dtype`."""
        wanted = np.dtype(dtype) if np.dtype(dtype).kind in "biuf" else np.dtype(object)
        column = self.expandos.setdefault(name, np.zeros(0, wanted))
        if not np.can_cast(wanted, column.dtype, "same_kind"):
            if wanted.kind == "O":
                raise UsageError(f"The attribute {name!r} holds {column.dtype}, not {np.dtype(dtype).name}.")
            column = column.astype(np.promote_types(wanted, column.dtype))
        if len(column) != len(self) or not column.flags.writeable:
            kept = column[: len(self)]
            column = np.concatenate([kept, np.zeros(len(self) - len(kept), column.dtype)])
        self.expandos[name] = column
        return column

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        row = self.get_index(key)
        self._attribute(attr, type(val))[row] = val

    def get_vecattr(self, key: Key, attr: str) -> Any:
        return self._column(attr)[self.get_index(key)]

    def _column(self, attr: str) -> np.ndarray:
        if attr not in self.expandos:
            raise UnknownWordError(f"The keys have no attribute {attr!r}, only {sorted(self.expandos)}.")
        return self.expandos[attr]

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

    @property
    def norms(self) -> np.ndarray | None:
        """Each vector's present length; None until a query or `fill_norms` has needed them."""
        return row_norms(self._matrix.array) if self._matrix.measured else None

    @norms.setter
    def norms(self, _: object) -> None:
        self.vectors = self.vectors

    def fill_norms(self, force: bool = False) -> None:
        """Measure the vectors now rather than in the next query."""
        if force:
            self.norms = None
        self._matrix.divisors()

    def get_normed_vectors(self) -> np.ndarray:
        return self._matrix.array / self._matrix.divisors()[:, None]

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
