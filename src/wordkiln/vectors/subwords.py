"""Vectors that give any word a vector, from its character n-grams, and their way to and from .bin files."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from wordkiln._core.checks import check_codec
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import fasttext
from wordkiln.formats.compression import Source, name_of, open_read, open_write
from wordkiln.method.subwords import Hashing, NgramTable
from wordkiln.vectors.files import checked_matrix, rank_counts
from wordkiln.vectors.key_index import Key
from wordkiln.vectors.keyed import KeyedVectors
from wordkiln.vectors.norms import NormedMatrix

TENSOR_PREFIX = "wv.ngrams"
_FLOATS_AT_ONCE = 1 << 22


class FastTextKeyedVectors(KeyedVectors):
    """Word vectors, and the n-gram vectors from which any other word's is composed.

    `word in wv` says whether the word is in the vocabulary, and so was trained itself. `wv[word]` and the
    queries work for every string. A word with no trained n-gram gets zeros, and `lookup` reports it.

    Example:
        wv = load_facebook_vectors("cc.en.300.bin")
        "kingdomless" in wv              # False
        wv.most_similar("kingdomless")   # among the vocabulary

    Args:
        vector_size: The length of each vector.
        min_n: The fewest characters in an n-gram.
        max_n: The most; 0 for no n-grams.
        bucket: How many buckets the n-grams are hashed into.
    """

    compatible_hash = True
    """The hash is fastText's own. gensim's scripts ask."""
    _file: fasttext.Contents

    def __init__(
        self,
        vector_size: int,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 2_000_000,
        count: int = 0,
        dtype: DTypeLike = np.float32,
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.ngrams = NgramTable.empty(Hashing(min_n, max_n, bucket), self.vector_size)

    @property
    def min_n(self) -> int:
        return self.ngrams.hashing.min_n

    @property
    def max_n(self) -> int:
        return self.ngrams.hashing.max_n

    @property
    def bucket(self) -> int:
        return self.ngrams.hashing.bucket

    @property
    def vectors_ngrams(self) -> np.ndarray:
        """A read-only matrix with a row for each bucket, made anew on each use."""
        return _read_only(self.ngrams.with_row_for_each_bucket().vectors)

    @property
    def vectors_vocab(self) -> np.ndarray:
        """Each word's own row, which fastText averages with its n-grams. Read-only, and made on each use."""
        return _read_only(self.ngrams.own_rows(self._spell(self.index_to_key), self.read_only_vectors))

    @property
    def vectors_vocab_lockf(self) -> np.ndarray:
        """gensim's name for `vectors_lockf` in this class. A locked word keeps its whole vector."""
        return self.vectors_lockf

    @vectors_vocab_lockf.setter
    def vectors_vocab_lockf(self, locks: np.ndarray) -> None:
        self.vectors_lockf = locks

    @property
    def vectors_ngrams_lockf(self) -> np.ndarray:
        """Always 1, and read-only: words can be locked, and n-grams cannot."""
        return _read_only(np.ones(1, np.float32))

    def compose(self, keys: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The mean of each key's n-grams, and whether any of them is known."""
        if self.ngrams.vectors.shape[1] != self.vector_size:
            return super().compose(keys)  # `vectors` was replaced by a matrix of another space.
        vectors = self.ngrams.compose(self._spell(keys))
        return vectors, np.count_nonzero(vectors, axis=1) > 0

    def get_sentence_vector(self, sentence: str | Iterable[Key]) -> np.ndarray:
        """The mean of the words' vectors, each scaled to length 1. A string is split at white space."""
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    def adjust_vectors(self) -> None:
        """gensim's step that composes the vocabulary's vectors. Here they always are."""

    def _spell(self, keys: Iterable[Any]) -> list[bytes | None]:
        return list(map(self.ngrams.hashing.spell, keys))

    def _vectors_of(self, keys: Iterable[Key]) -> np.ndarray:
        keys = list(keys)
        vectors, found = self.lookup(keys)
        can_compose = self.ngrams.hashing.has_ngrams and self.ngrams.vectors.shape[1] == self.vector_size
        for key in itertools.compress(keys, ~found):
            if not can_compose or not isinstance(key, str) or self._keys.other_spelling(key) is not None:
                raise self._unknown(key)
        return vectors

    # A .bin file holds no word's vector, only its parts. All are composed when a query first needs them all.

    @cached_property
    def _matrix(self) -> NormedMatrix:  # type: ignore[override]
        spellings = self._file.spellings_of(np.arange(len(self._file.keys)))
        return NormedMatrix(self.ngrams.compose(spellings, self._file.word_rows))

    def _stored(self, rows: np.ndarray) -> np.ndarray:
        if "_matrix" in vars(self):
            return super()._stored(rows)
        return self.ngrams.compose(self._file.spellings_of(rows), self._file.word_rows[rows])

    def _stored_row(self, row: int) -> np.ndarray:
        return super()._stored_row(row) if "_matrix" in vars(self) else self._stored(np.array([row]))[0]

    def to_tensors(self) -> dict[str, np.ndarray]:
        """Everything that `from_tensors` needs, under names that start with "wv."."""
        return super().to_tensors() | self.ngrams.to_tensors(TENSOR_PREFIX)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        """Vectors that share the arrays of `to_tensors`."""
        if f"{TENSOR_PREFIX}.vectors" not in tensors:
            raise FormatError(
                "These vectors were trained without subwords. Open them with KeyedVectors.load()."
            )
        wv = super().from_tensors(tensors)
        wv.ngrams = NgramTable.from_tensors(tensors, TENSOR_PREFIX)
        return wv

    @classmethod
    def from_file(cls, file: fasttext.Contents) -> Self:
        """Vectors that stay in a mapped .bin file."""
        arguments = file.arguments
        wv = cls(arguments.vector_size)
        wv._take_over(file.keys, file.word_rows, file.counts)
        del wv._matrix
        hashing = Hashing(arguments.min_n, arguments.max_n, arguments.bucket, file.encoding)
        wv._file, wv.ngrams = file, NgramTable(hashing, file.bucket_rows)
        return wv


def load_facebook_vectors(path: Source, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """Open the vectors of a fastText .bin file. The file is mapped, and must stay as it is while in use.

    Looking words up reads only their rows. The first search for neighbours composes the whole vocabulary.

    Args:
        path: The file. A compressed one is first unpacked into the folder for temporary files.
        encoding: That of the text on which the model was trained.
    """
    return FastTextKeyedVectors.from_file(fasttext.read(path, encoding))


def load(cls: type, path: Source, mmap: bool, encoding: str = "utf-8") -> FastTextKeyedVectors:
    """What `KeyedVectors.load` does with a .bin file. Without `mmap`, a private copy of it is mapped."""
    if mmap:
        return load_facebook_vectors(path, encoding)
    with open_read(path) as stream:
        return load_facebook_vectors(stream, encoding)


def write_fasttext(
    wv: KeyedVectors,
    target: Source,
    arguments: fasttext.Arguments | None = None,
    *,
    encoding: str | None = None,
    tokens: int = 0,
    outputs: np.ndarray | None = None,
) -> None:
    """Write a .bin file from which fastText gets `wv`'s vectors. Plain vectors get no n-grams."""
    vectors = checked_matrix(wv)
    words, size = vectors.shape
    if not words:
        raise ParameterError("There are no vectors to write.")
    table = wv.ngrams if isinstance(wv, FastTextKeyedVectors) else None
    if table is None or table.vectors.shape[1] != size:
        table = NgramTable.empty(Hashing(0, 0, 0, check_codec(encoding or "utf-8")), size)
    hashing = table.hashing
    if encoding is not None and check_codec(encoding) != hashing.encoding:
        raise ParameterError(
            f"The n-grams were cut from {hashing.encoding} text, and would not be found in {encoding}. "
            f'Write {name_of(target)} with encoding="{hashing.encoding}".'
        )
    spellings = fasttext.spell_keys(wv.index_to_key, hashing.encoding)
    counts = wv._column("count") if "count" in wv.expandos else rank_counts(words)
    counts = np.maximum(counts, 1).astype(np.int64)
    arguments = (arguments or fasttext.Arguments())._replace(
        vector_size=size,
        bucket=hashing.bucket,
        min_n=hashing.min_n,
        max_n=hashing.max_n if hashing.bucket else 0,  # fastText would divide by zero.
    )
    inputs = itertools.chain(
        (table.own_rows(spellings[piece], vectors[piece]) for piece in _pieces(words, size)),
        (table.vectors_of(np.arange(piece.start, piece.stop)) for piece in _pieces(hashing.bucket, size)),
    )
    outputs = np.broadcast_to(np.float32(0), vectors.shape) if outputs is None else outputs
    with open_write(target) as file:
        total = max(tokens, int(counts.sum()))
        fasttext.write(
            file, arguments, spellings, counts, total, inputs, (outputs[p] for p in _pieces(words, size))
        )


def _pieces(rows: int, size: int) -> Iterator[slice]:
    step = max(1, _FLOATS_AT_ONCE // size)
    return (slice(first, min(first + step, rows)) for first in range(0, rows, step))


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
