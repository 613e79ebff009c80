"""The public class, with gensim's signatures over the modules that do each job."""

import itertools
import logging
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from wordkiln._core.checks import optional_whole_number
from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import container
from wordkiln.formats.compression import Source, name_of
from wordkiln.formats.stored_reading import StoredReading
from wordkiln.vectors import embedding, files
from wordkiln.vectors.alignment import aligned_vectors
from wordkiln.vectors.editing import EditableVectors
from wordkiln.vectors.key_index import Key, as_list
from wordkiln.vectors.matching import matching_rows
from wordkiln.vectors.queries import VectorQueries

if TYPE_CHECKING:
    from wordkiln.evaluation import Correlation

logger = logging.getLogger(__name__)


class KeyedVectors(VectorQueries, EditableVectors):
    """Vectors looked up by key, with gensim's API. A trained model has one as `model.wv`.

    A key is a string or an integer. Any number of threads may query one object at once.

    Example:
        wv = KeyedVectors.load("model.kiln")
        wv["king"]                                   # its vector
        wv.most_similar(["king", "woman"], ["man"])  # [("queen", 0.71), ...]
        wv.save_word2vec_format("vectors.txt")       # for other programs

    Args:
        vector_size: The length of each vector.
        count: Rows to reserve, which `add_vector` fills in turn.
        dtype: The type of the numbers.
    """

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

        Args:
            word_index: Your own rows for the words. Those that have no vector count as unknown.
            padding: Row 0 is zeros for padding, and row 1 is for unknown words. Otherwise row 0 is.
            unknown: The vector of unknown words: zeros, or the mean of all vectors.
        """
        return embedding.embedding_matrix(self, word_index, padding, unknown)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """A copy with those of `keys` that have a vector, in their order.

        With `allow_inference`, subword vectors compose one for a word that they have not seen.
        """
        keys = as_list(keys, "vectors_for_all")
        wanted = [key for key in dict.fromkeys(keys) if allow_inference or key in self]
        vectors, found = self.lookup(wanted)
        known = list(itertools.compress(wanted, found))
        subset = KeyedVectors(self.vector_size)
        subset._take_over(known, vectors if found.all() else vectors[found], files.rank_counts(len(known)))
        subset.reading = self.reading
        if copy_vecattrs:
            rows = self._keys.find_all(known)
            for name in list(self.expandos):
                subset.expandos[name] = self._column(name)[rows]
                subset.expandos[name][rows < 0] = 0
        return subset

    def aligned_to(self, other: "KeyedVectors") -> "KeyedVectors":
        """A copy that is rotated into the space of `other`, so that the vectors of both can be compared.

        The rotation is fitted on the words that both have (orthogonal Procrustes), and changes no length
        and no similarity. Subword vectors give plain vectors of their vocabulary.
        """
        vectors = aligned_vectors(self, other)
        aligned = self.vectors_for_all(self.index_to_key, copy_vecattrs=True)
        aligned.vectors = vectors
        return aligned

    def evaluate_word_analogies(
        self,
        analogies: Source,
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        """The accuracy on a file of analogies, and each section's right and wrong questions.

        Questions with a word outside the first `restrict_vocab` are left out, or wrong with `dummy4unknown`.
        """
        from wordkiln.evaluation import evaluate_word_analogies

        options = (restrict_vocab, case_insensitive, dummy4unknown, similarity_function)
        return evaluate_word_analogies(self.index_to_key, self.read_only_vectors, analogies, *options)

    def evaluate_word_pairs(
        self,
        pairs: Source,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple["Correlation", "Correlation", float]:
        """Pearson's and Spearman's correlation with a file's scores, and the percentage of unknown pairs.

        Pairs with a word that has no vector are left out, or have similarity 0 with `dummy4unknown`.
        """
        from wordkiln.evaluation import evaluate_word_pairs

        options = (delimiter, encoding, restrict_vocab, case_insensitive, dummy4unknown)
        keys, vectors = self.index_to_key, self.read_only_vectors
        return evaluate_word_pairs(keys, vectors, pairs, *options, compose=self.compose)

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
        return files.to_tensors(self)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        """Vectors that share the arrays of `to_tensors`."""
        wv = cls(0)
        files.fill_from_tensors(wv, tensors)
        return wv

    def save(
        self,
        fname_or_handle: Source,
        separately: object = None,
        sep_limit: object = None,
        ignore: Iterable[str] = (),
        pickle_protocol: object = None,
    ) -> None:
        """Write one file in wordkiln's format. The options that lay out gensim's pickles change nothing."""
        if unsupported := set(ignore or ()) - {"norms", "vectors_norm"}:
            raise ParameterError(f"save() cannot leave out {sorted(unsupported)}.")
        reading = self.reading.stored() if self.reading is not None else StoredReading({}, {})
        tensors = self.to_tensors() | reading.tensors
        metadata = {"lifecycle_events": self.lifecycle_events} | reading.metadata
        container.write(fname_or_handle, "vectors", container.VECTORS_VERSION, tensors, metadata)

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None) -> Self:
        """Read saved vectors, or a saved model's: ours, gensim's or fastText's. No code from the file runs.

        With `mmap="r"` the vectors stay in the file, and processes share them.
        """
        is_mapped = container.is_mapped(mmap)
        kinds = {"vectors": container.VECTORS_VERSION, "model": container.MODEL_VERSION}
        with files.with_head(fname) as (source, head):
            if opener := files.foreign_opener(head):
                return opener(cls, source, is_mapped, "utf-8")
            stored = container.read(
                source, kinds, mmap=is_mapped, only=lambda name: name.startswith(("wv.", "phrases."))
            )
        subclass = files.subclass_for(stored.tensors)
        wv = (subclass if subclass and issubclass(subclass, cls) else cls).from_tensors(stored.tensors)
        wv.lifecycle_events = stored.metadata.get("lifecycle_events", [])
        reading = StoredReading.find(stored.metadata, stored.tensors)
        wv.reading = reading if reading.metadata or reading.tensors else None
        return wv

    def save_word2vec_format(
        self,
        fname: Source,
        fvocab: Source | None = None,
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
        """Write word2vec text or binary, which most programs read. Text without the header is GloVe's.

        Args:
            fname: A path, compressed as its suffix asks, or an open binary file.
            fvocab: Where to write a "key count" line for each key.
            total_vec: The header's count. If there are more vectors, only so many are written.
            prefix: A text to put before each key.
            append: Add to the end of the files.
            sort_attr: Keys are written by this attribute, falling, if they have it.
        """
        files.write_word2vec(
            self,
            fname,
            fvocab,
            binary=binary,
            total_vec=total_vec,
            write_header=write_header,
            prefix=prefix,
            append=append,
            sort_attr=sort_attr,
            encoding=encoding,
            unicode_errors=unicode_errors,
        )

    @classmethod
    def load_word2vec_format(
        cls,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool | None = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool | None = False,
    ) -> Self:
        """Read word2vec text or binary, fastText's .vec, or GloVe's text.

        Args:
            fname: A path, which may be compressed or lead into an archive, or an open binary file.
            fvocab: A file of "key count" lines.
            binary: Whether the file is binary. None lets its content tell.
            unicode_errors: "replace" or "ignore" accepts words that word2vec.c cut mid-character.
            limit: Read only so many vectors, from the first.
            no_header: True for GloVe. None lets the content tell.
        """
        from wordkiln.formats.word2vec.reader import Reader

        reader = Reader(fname, encoding, unicode_errors)
        keys, vectors = reader.read_vectors(binary, no_header, limit, np.dtype(datatype))
        wv = cls(vectors.shape[1], 0, dtype=datatype)
        wv._take_over(keys, vectors, files.read_counts(keys, fvocab, encoding, unicode_errors))
        return wv

    def intersect_word2vec_format(
        self,
        fname: Source,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take a file's vectors for the keys that both have. With `lockf=0` training leaves them be."""
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors)
        name = name_of(fname)
        if other.vector_size != self.vector_size:
            raise ParameterError(f"{name} has vectors of size {other.vector_size}, not {self.vector_size}.")
        sources = matching_rows(self.index_to_key, other)
        shared = sources >= 0
        if not shared.any():
            raise ParameterError(f"{name} has none of the {len(self):,} keys. Is the vocabulary built?")
        self.allocate_vecattrs()
        self._writable_vectors()[shared] = other.read_only_vectors[sources[shared]]
        self.vectors_lockf = np.where(shared, lockf, self.vectors_lockf).astype(np.float32)


def open_vectors(
    path: Source,
    *,
    encoding: str = "utf-8",
    unicode_errors: str = "strict",
    limit: int | None = None,
    mmap: str | None = "r",
) -> KeyedVectors:
    """Open a file of any format that holds vectors, which its content tells.

    Args:
        path: A path, which may be compressed or lead into an archive, or an open binary file.
        encoding: That of the keys in a word2vec, GloVe or fastText file.
        unicode_errors: "replace" or "ignore" accepts words that word2vec.c cut mid-character.
        limit: Only so many vectors, from the first.
        mmap: With "r" the vectors stay in the file where its format allows, and nothing may write into it
            while they are in use. With None they do not depend on it.
    """
    limit = optional_whole_number("limit", limit)
    try:
        with files.with_head(path) as (source, head):
            if container.starts_like_ours(head):
                wv = KeyedVectors.load(source, mmap)
            elif opener := files.foreign_opener(head):
                wv = opener(KeyedVectors, source, container.is_mapped(mmap), encoding)
            else:
                return KeyedVectors.load_word2vec_format(
                    source, None, None, encoding, unicode_errors, limit, no_header=None
                )
    except EOFError as error:
        # Click takes any EOFError for Ctrl-D, and would print "Aborted!" in place of the message.
        raise FormatError(str(error)) from error
    return wv.vectors_for_all(wv.index_to_key[:limit], copy_vecattrs=True) if limit else wv
