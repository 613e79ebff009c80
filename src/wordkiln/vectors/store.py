"""Keys, their vectors and their attributes, and looking them up."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from wordkiln._core.checks import whole_number
from wordkiln.errors import UnknownWordError
from wordkiln.formats.stored_reading import AnyReading
from wordkiln.method.search import row_norms, unit
from wordkiln.vectors.key_index import KEY_TYPES, Key, KeyIndex, as_list
from wordkiln.vectors.norms import NormedMatrix
from wordkiln.vectors.old_names import explain_old_names


@explain_old_names
class VectorStore:
    reading: AnyReading | None = None
    """How the text was read on which these vectors were trained, if that is known."""
    _former_keys: KeyIndex | None = None
    """The keys before `index_to_key` was cut down by hand, which the attributes may still follow."""

    def __init__(
        self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32, mapfile_path: None = None
    ) -> None:
        """Make room for `count` vectors, which `add_vector` fills in turn."""
        self.vector_size, count = whole_number("vector_size", vector_size), whole_number("count", count)
        self.mapfile_path = mapfile_path  # Without effect, as in gensim.
        self.vectors = np.zeros((count, self.vector_size), dtype)
        self._keys = KeyIndex([None] * count)
        self.lifecycle_events: list[dict[str, Any]] | None = []
        self.next_index = 0
        self.expandos: dict[str, np.ndarray] = {}
        self.vectors_lockf = np.ones(1, np.float32)

    @property
    def vectors(self) -> np.ndarray:
        """The matrix, with a row for each key. You may edit or replace it, and queries will follow."""
        return self._matrix.lend()

    @vectors.setter
    def vectors(self, array: ArrayLike) -> None:
        array = np.asarray(array)
        self._matrix = NormedMatrix(array)
        if array.ndim == 2 and array.size:
            self.vector_size = array.shape[1]

    @property
    def read_only_vectors(self) -> np.ndarray:
        """A view of the matrix. Unlike holding `vectors`, holding this does not slow queries down."""
        return self._matrix.array

    @property
    def index_to_key(self) -> list[Any]:
        """The key of each row. After training, the most frequent comes first."""
        return self._keys.keys

    @index_to_key.setter
    def index_to_key(self, keys: Sequence[Any]) -> None:
        if self._former_keys is not None:
            self._fit_attributes()
        former, self._keys = self._keys, KeyIndex(keys)
        if len(self) < len(former):
            self._former_keys = former

    @property
    def key_to_index(self) -> dict[Any, int]:
        """The row of each key."""
        return self._keys.rows

    @key_to_index.setter
    def key_to_index(self, index: dict[Any, int]) -> None:
        self._keys.rows = index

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

    def __contains__(self, key: Key) -> bool:
        """Whether the key is in the vocabulary."""
        return self._keys.find(key) >= 0

    def has_index_for(self, key: Key) -> bool:
        """Whether the key has a row."""
        return self._keys.find(key) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        """The key's row. An integer is a row number, unless the keys are numbers themselves."""
        if (row := self._keys.find(key)) >= 0:
            return row
        if default is None:
            raise self._unknown(key)
        return default

    def _unknown(self, key: object) -> UnknownWordError:
        other = self._keys.other_spelling(key)
        if other is None:
            return UnknownWordError(f"Key {key!r} not present in the vocabulary.")
        kind, convert = ("text", "str") if isinstance(other, str) else ("integers", "int")
        return UnknownWordError(
            f"Key {key!r} not present in the vocabulary, but {other!r} is: the keys are {kind}. "
            f"Write wv[{other!r}], or wv[{convert}(key)]."
        )

    def compose(self, keys: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """Vectors for keys that have no row, and whether each got one. Only subword vectors give any.

        Every look-up and query gets such vectors here, so this is all that a subclass needs to override.
        The row of a key that gets none must be zeros.
        """
        return np.zeros((len(keys), self.vector_size), np.float32), np.zeros(len(keys), bool)

    def _stored(self, rows: np.ndarray) -> np.ndarray:
        """A copy of these rows of the matrix."""
        return self._matrix.array[rows]

    def lookup(self, keys: Iterable[Key]) -> tuple[np.ndarray, np.ndarray]:
        """A new matrix with a row for each key, and whether each has a vector. The other rows are zeros.

        Example: `vectors, found = wv.lookup(tokens)`, and then `vectors[found].mean(axis=0)`.
        """
        keys = as_list(keys, "lookup")
        rows = self._keys.find_all(keys)
        missing = rows < 0
        absent = [keys[place] for place in missing.nonzero()[0].tolist()]
        if not absent:
            return self._stored(rows), ~missing
        for key in absent:
            # Skipping every id because of its type would give zeros with no error.
            if not isinstance(key, str) and self._keys.other_spelling(key) is not None:
                raise self._unknown(key)
        if len(self):  # Row 0 stands in for a moment, which spares a second copy of the others.
            vectors = self._stored(np.maximum(rows, 0))
        else:
            vectors = np.empty((len(keys), self.vector_size), self._matrix.array.dtype)
        found = ~missing
        vectors[missing], found[missing] = self.compose(absent)
        return vectors, found

    def _vectors_of(self, keys: Iterable[Key]) -> np.ndarray:
        keys = list(keys)
        vectors, found = self.lookup(keys)
        if not found.all():
            raise self._unknown(keys[int(np.argmin(found))])
        return vectors

    def get_vector(self, key: Key, norm: bool = False) -> np.ndarray:
        """A read-only copy of the key's vector; with `norm`, of length 1."""
        row = self._keys.find(key)
        vector = self._stored_row(row) if row >= 0 else self._vectors_of([key])[0]
        vector = unit(vector) if norm else vector
        vector.setflags(write=False)
        return vector

    word_vec = get_vector

    def _stored_row(self, row: int) -> np.ndarray:
        """`_stored` for one row, in a third of the time. A subclass overrides both."""
        return self._matrix.array[row].copy()

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> np.ndarray:
        """A key's vector, or a matrix for several keys."""
        if isinstance(key_or_keys, KEY_TYPES) or not isinstance(key_or_keys, Iterable):
            return self.get_vector(key_or_keys)
        return self._vectors_of(key_or_keys)

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """The key's value of an attribute, such as "count"."""
        return self._column(attr)[self.get_index(key)]

    def _column(self, attr: str) -> np.ndarray:
        if attr not in self.expandos:
            raise UnknownWordError(f"The keys have no attribute {attr!r}, only {sorted(self.expandos)}.")
        if len(self.expandos[attr]) != len(self):
            self._fit_attributes()
        return self.expandos[attr]

    def _fit_attributes(self) -> None:
        self.expandos.update({name: self._fitted(column, 0) for name, column in self.expandos.items()})
        if np.size(self.vectors_lockf) > 1:
            self.vectors_lockf = self._fitted(np.asarray(self.vectors_lockf), 1)
        self._former_keys = None

    def _fitted(self, column: np.ndarray, filler: int) -> np.ndarray:
        """The column with one value for each of the present keys, which a user may have changed by hand."""
        if len(column) == len(self):
            return column
        fitted, former = np.full(len(self), filler, column.dtype), self._former_keys
        if former is not None and len(former) == len(column):
            rows = np.array([former.rows.get(key, -1) for key in self.index_to_key], np.intp)
            fitted[rows >= 0] = column[rows[rows >= 0]]
        else:
            fitted[: len(column)] = column[: len(self)]
        return fitted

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
        """A new matrix whose rows have length 1. A zero vector stays zero."""
        return self._matrix.array / self._matrix.divisors()[:, None]
