"""The public class: stored vectors, their queries, and their ways into files and other programs."""

import logging
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, BinaryIO, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import container
from wordkiln.formats.atomic import StrPath
from wordkiln.formats.keys import pack_keys, unpack_keys, view_keys
from wordkiln.vectors.queries import VectorQueries
from wordkiln.vectors.store import Key

logger = logging.getLogger(__name__)

_NATIVE_KINDS = {"vectors": container.VECTORS_VERSION, "model": container.MODEL_VERSION}


class KeyedVectors(VectorQueries):
    """Vectors looked up by key, with gensim's API."""

    @property
    def wv(self) -> Self:
        """gensim's `KeyedVectors.load` gives a whole model from a model's file, so scripts ask for `.wv`."""
        return self

    def embedding_matrix(
        self,
        word_index: Mapping[Any, int] | None = None,
        *,
        padding: bool = False,
        unknown: Literal["zeros", "mean"] = "zeros",
    ) -> tuple[dict[Any, int], np.ndarray]:
        """A word index and a new float32 matrix, such that `matrix[index[word]]` is the word's vector.

        Row 0 is for unknown words; with `padding`, row 0 is zeros for padding and row 1 is for unknown words.
        Given a `word_index`, the matrix follows it, and its words that have no vector count as unknown.
        """
        if unknown not in ("zeros", "mean"):
            raise ParameterError(f'unknown must be "zeros" or "mean", not {unknown!r}.')
        vectors = self._matrix.array
        filler = vectors.mean(axis=0, dtype=np.float64) if unknown == "mean" and len(self) else 0
        if word_index is None:
            first = 2 if padding else 1
            matrix = np.zeros((first + len(self), self.vector_size), np.float32)
            matrix[first - 1], matrix[first:] = filler, vectors
            return dict(zip(self.index_to_key, range(first, len(matrix)), strict=True)), matrix

        index = dict(word_index)
        owners: dict[Any, Any] = {}
        for word, row in index.items():
            if not isinstance(row, int | np.integer) or row < 0:
                raise ParameterError(f"word_index maps words to rows from 0, but has {word!r}: {row!r}.")
            if word in self.key_to_index and owners.setdefault(row, word) != word:
                raise ParameterError(f"word_index gives row {row} to both {owners[row]!r} and {word!r}.")
        if not owners:
            raise ParameterError(f"No word of word_index has a vector. It starts with {list(index)[:3]}.")
        if padding and 0 in owners:
            raise ParameterError(f"Row 0 is for padding, but word_index gives it to {owners[0]!r}.")
        matrix = np.zeros((max(index.values()) + 1, self.vector_size), np.float32)
        matrix[1 if padding else 0 :] = filler
        matrix[list(owners)] = self[owners.values()]
        return index, matrix

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A copy with those of `keys` that have a vector, in their order."""
        known = [key for key in dict.fromkeys(keys) if key in self]
        rows = self._rows(known)
        subset = KeyedVectors(self.vector_size)
        subset.replace(known, self._matrix.array[rows], _rank_counts(len(known)))
        if copy_vecattrs:
            subset.expandos |= {name: column[rows] for name, column in self.expandos.items()}
        return subset

    def evaluate_word_analogies(
        self,
        analogies: StrPath,
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> Any:
        """The accuracy on a file of analogies, and each section's right and wrong questions."""
        from wordkiln.evaluation import evaluate_word_analogies

        options = (restrict_vocab, case_insensitive, dummy4unknown, similarity_function)
        return evaluate_word_analogies(self.index_to_key, self._matrix.array, analogies, *options)

    def evaluate_word_pairs(
        self,
        pairs: StrPath,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> Any:
        """Pearson's and Spearman's correlation with a file's scores, and the percentage of unknown pairs."""
        from wordkiln.evaluation import evaluate_word_pairs

        options = (delimiter, encoding, restrict_vocab, case_insensitive, dummy4unknown)
        return evaluate_word_pairs(self.index_to_key, self._matrix.array, pairs, *options)

    def add_lifecycle_event(
        self, event_name: str, log_level: int | None = logging.INFO, **event: Any
    ) -> None:
        """Append a note to `lifecycle_events`, which `save` keeps."""
        event |= {"datetime": datetime.now().isoformat(), "event": event_name}
        if log_level:
            logger.log(log_level, "%s: %s", self, event)
        if self.lifecycle_events is not None:
            self.lifecycle_events.append(event)

    def to_tensors(self) -> dict[str, np.ndarray]:
        """Everything that `from_tensors` needs, under names that start with "wv."."""
        self._check_rows()
        tensors = pack_keys(self.index_to_key, "wv.keys")
        tensors["wv.vectors"] = self._matrix.array
        tensors["wv.lockf"] = np.asarray(self.vectors_lockf, np.float32)
        for name, column in self.expandos.items():
            if column.dtype.kind in "biuf":
                tensors[f"wv.numbers.{name}"] = column
            else:
                tensors |= pack_keys(column.tolist(), f"wv.labels.{name}")
        return tensors

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        wv = cls(0)
        wv.replace(view_keys(tensors, "wv.keys"), tensors["wv.vectors"])
        wv.vectors_lockf = np.array(tensors["wv.lockf"])
        for name, tensor in tensors.items():
            if name.startswith("wv.numbers."):
                wv.expandos[name.removeprefix("wv.numbers.")] = tensor
            elif name.startswith("wv.labels.") and name.endswith(".text"):
                prefix = name.removesuffix(".text")
                wv.expandos[prefix.removeprefix("wv.labels.")] = np.array(
                    unpack_keys(tensors, prefix), object
                )
        return wv

    def _check_rows(self) -> None:
        if len(self._matrix.array) != len(self) or self._matrix.array.ndim != 2:
            raise ParameterError(f"There are {len(self):,} keys, but vectors has shape {self.vectors.shape}.")
        if self._unfilled_rows():
            raise ParameterError(
                f"Only {self.next_index:,} of the {len(self):,} reserved rows have a key yet."
            )

    def save(
        self,
        fname_or_handle: StrPath | BinaryIO,
        separately: object = None,
        sep_limit: object = None,
        ignore: Iterable[str] = (),
        pickle_protocol: object = None,
    ) -> None:
        """Write one file in wordkiln's format. The options that lay out gensim's pickles change nothing."""
        if unsupported := set(ignore or ()) - {"norms", "vectors_norm"}:
            raise ParameterError(f"save() cannot leave out {sorted(unsupported)}.")
        metadata = {"lifecycle_events": self.lifecycle_events}
        container.write(fname_or_handle, "vectors", container.VECTORS_VERSION, self.to_tensors(), metadata)

    @classmethod
    def load(cls, fname: StrPath, mmap: str | None = None) -> Self:
        """Read saved vectors, or a saved model's. With `mmap="r"` processes share one read-only copy."""
        stored = container.read(
            fname, _NATIVE_KINDS, mmap=container.is_mapped(mmap), only=lambda name: name.startswith("wv.")
        )
        wv = cls.from_tensors(stored.tensors)
        wv.lifecycle_events = stored.metadata.get("lifecycle_events", [])
        return wv

    def save_word2vec_format(
        self,
        fname: StrPath,
        fvocab: StrPath | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
        *,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Write word2vec text or binary, by falling `sort_attr`. Text without the header is GloVe's."""
        from wordkiln.formats import word2vec_writer
        from wordkiln.formats.compression import open_write

        self._check_rows()
        order = np.arange(len(self))
        if sort_attr in self.expandos:
            # Reversed twice, so that ties keep their order.
            order = order[::-1][np.argsort(self.expandos[sort_attr][::-1], kind="stable")][::-1]
        elif fvocab is not None:
            raise ParameterError(f"fvocab needs the attribute {sort_attr!r}, which the keys do not have.")
        names = word2vec_writer.encode_keys(self.index_to_key, prefix, encoding, unicode_errors)
        count = (len(self) if total_vec is None else total_vec) if write_header else None
        with open_write(fname, append=append) as file:
            word2vec_writer.write_vectors(file, names, self._matrix.array, order, count, binary)
            if fvocab is not None:
                file.flush()
                with open_write(fvocab, append=append) as counts_file:
                    word2vec_writer.write_counts(counts_file, names, self.expandos[sort_attr], order)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: StrPath,
        fvocab: StrPath | None = None,
        binary: bool | None = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = False,
    ) -> Self:
        """Read word2vec text or binary, .vec, or GloVe (`no_header`). None lets the file's content tell."""
        from wordkiln.formats import word2vec_reader

        reader = word2vec_reader.Reader(fname, encoding, unicode_errors)
        keys, vectors = reader.read_vectors(binary, no_header, limit, np.dtype(datatype))
        counts = _rank_counts(len(keys))
        if fvocab is not None:
            known = word2vec_reader.Reader(fvocab, encoding, unicode_errors).read_counts()
            if missing := [key for key in keys if key not in known]:
                logger.warning("%s has no count for %d keys, such as %r.", fvocab, len(missing), missing[0])
            counts = np.array([known.get(key, 0) for key in keys], np.int64)
        wv = cls(vectors.shape[1], 0, dtype=datatype)
        wv.replace(keys, vectors, counts)
        return wv

    def intersect_word2vec_format(
        self,
        fname: StrPath,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take a file's vectors for the keys that both have. With `lockf=0` training leaves them be."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        if other.vector_size != self.vector_size:
            raise ParameterError(f"{fname} has vectors of size {other.vector_size}, not {self.vector_size}.")
        # These files spell integer keys as text.
        sources = np.array([other.get_index(str(key), -1) for key in self.index_to_key], np.intp)
        shared = sources >= 0
        if not shared.any():
            raise ParameterError(f"{fname} has none of the {len(self):,} keys. Is the vocabulary built?")
        self.allocate_vecattrs()
        self._writable_vectors()[shared] = other.vectors[sources[shared]]
        self.vectors_lockf = np.where(shared, lockf, self.vectors_lockf).astype(np.float32)


def open_vectors(
    path: StrPath, *, encoding: str = "utf-8", unicode_errors: str = "strict", limit: int | None = None
) -> KeyedVectors:
    """Open a file of any format that holds vectors, which its content tells. Our own is mapped read-only."""
    if container.kind_of(path) is None:
        try:
            return KeyedVectors.load_word2vec_format(
                path, None, None, encoding, unicode_errors, limit, no_header=None
            )
        except EOFError as error:
            # Typer takes any EOFError for Ctrl-D, and would print "Aborted." in place of the message.
            raise FormatError(str(error)) from error
    wv = KeyedVectors.load(path, mmap="r")
    if limit is not None and limit < 0:
        raise ParameterError(f"limit must be a number of keys, not {limit}.")
    return wv.vectors_for_all(wv.index_to_key[:limit], copy_vecattrs=True) if limit else wv


def _rank_counts(size: int) -> np.ndarray:
    """Stand-ins for unknown counts, which keep the keys' order."""
    return np.arange(size, 0, -1, dtype=np.int64)
