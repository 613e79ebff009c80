"""Word vectors as a scikit-learn transformer. Needs the `sklearn` extra."""

import copy
import numbers
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np

import wordkiln
from wordkiln._core.checks import StrPath
from wordkiln._core.extras import require
from wordkiln._core.lookups import rows_of
from wordkiln._core.parallel import call_each
from wordkiln.corpus import EncodedCorpus
from wordkiln.corpus.tokenizers import Tokenizer
from wordkiln.documents import Reading
from wordkiln.documents.reading import encode_documents
from wordkiln.documents.rows import check_key_types
from wordkiln.errors import ParameterError, UsageError, VocabularyError
from wordkiln.phrases import FrozenPhrases, Phrases
from wordkiln.vectors import KeyedVectors, open_vectors

require("sklearn", "sklearn")

from scipy import sparse  # noqa: E402
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

_TRAINING = ("preset", "vector_size", "window", "min_count", "sg", "epochs", "phrases", "workers", "seed")
_BATCH_TOKENS = 2**19


class Word2VecVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn each document, a string or a token list, into a weighted mean of its words' vectors.

    Words without a vector are left out, and a document that has none is all zeros.

    Args:
        vectors: A model, its vectors or a file of either. Without it, `fit` trains on its documents.
        pooling: "mean"; "tfidf", which weights a word by its inverse document frequency; or "sif" (Arora,
            Liang and Ma, 2017), which weights it by a / (a + its frequency) and then removes the direction
            that all documents share. Weights and direction come from the documents given to `fit`.
        sublinear_tf: Count a word that occurs n times in a document as 1 + log(n).
        sif_smoothing: The a of "sif".
        lowercase, tokenize, checks: As in `Corpus`. The first two default to those with which the text of
            the given vectors was read.
        preset, vector_size, window, min_count, sg, epochs, phrases, workers, seed: As in `Word2Vec`, whose
            default stands where these are None.
        subwords: Train a `FastText`, which gives vectors to words that it has not seen.
        training: Any other parameters of the model, as a dict.

    Attributes:
        wv_: The vectors in use.
        reading_: The tokenizer, the letter case and the phrases that turn documents into their words.
        phrases_: Those phrases, or None.
        weights_: The weight of each word of `wv_`.
        common_direction_: What "sif" removes, or None.
    """

    def __init__(
        self,
        vectors: "wordkiln.Word2Vec | KeyedVectors | StrPath | None" = None,
        *,
        pooling: Literal["mean", "tfidf", "sif"] = "mean",
        sublinear_tf: bool = False,
        sif_smoothing: float = 1e-3,
        lowercase: bool | None = None,
        tokenize: Tokenizer | None = None,
        checks: bool = True,
        preset: str | None = None,
        vector_size: int | None = None,
        window: int | None = None,
        min_count: int | None = None,
        sg: int | None = None,
        epochs: int | None = None,
        phrases: bool | dict[str, Any] | FrozenPhrases | Phrases | None = None,
        workers: int | None = None,
        seed: int | None = None,
        subwords: bool = False,
        training: dict[str, Any] | None = None,
    ) -> None:
        self.vectors = vectors
        self.pooling = pooling
        self.sublinear_tf = sublinear_tf
        self.sif_smoothing = sif_smoothing
        self.lowercase = lowercase
        self.tokenize = tokenize
        self.checks = checks
        self.preset = preset
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.sg = sg
        self.epochs = epochs
        self.phrases = phrases
        self.workers = workers
        self.seed = seed
        self.subwords = subwords
        self.training = training

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """Train or open the vectors, and learn the words' weights from the documents `X`."""
        self._fit(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: object = None) -> np.ndarray:
        # Not fit and then transform, which would read the documents twice.
        return self._pool(self._fit(X))

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """A float32 matrix with one row for each document."""
        check_is_fitted(self)
        return self._pool(self._encode(X, self.reading_))

    def __sklearn_clone__(self) -> Self:
        # The vectors are only read, so clones share them; a deep copy for each fold could take gigabytes.
        bare = copy.copy(self)
        bare.vectors = None
        return super(Word2VecVectorizer, bare).__sklearn_clone__().set_params(vectors=self.vectors)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    @property
    def phrases_(self) -> FrozenPhrases | Phrases | None:
        return self.reading_.phrases

    @property
    def _n_features_out(self) -> int:
        return self.wv_.vector_size

    def _training_parameters(self) -> dict[str, Any]:
        if self.pooling not in ("mean", "tfidf", "sif"):
            raise ParameterError(f"pooling must be 'mean', 'tfidf' or 'sif', not {self.pooling!r}.")
        if not (isinstance(self.sif_smoothing, numbers.Real) and 0 < float(self.sif_smoothing) < np.inf):
            raise ParameterError(f"sif_smoothing must be a positive number, not {self.sif_smoothing!r}.")
        named = {name: getattr(self, name) for name in _TRAINING if getattr(self, name) is not None}
        others = dict(self.training or {})
        if twice := sorted(named.keys() & others.keys()):
            raise ParameterError(f"{', '.join(twice)}: given both by name and in training=.")
        unused = sorted((named | others).keys() - {"workers", "seed"})
        if self.subwords:
            unused.append("subwords")
        if self.vectors is not None and unused:
            raise ParameterError(f"The vectors are trained already, so {', '.join(unused)} cannot apply.")
        return named | others

    def _fit(self, documents: Any) -> EncodedCorpus:
        parameters = self._training_parameters()
        self.__dict__.pop("weights_", None)  # A failed fit must not leave old weights with new vectors.
        if self.vectors is None:
            encoded = self._encode(documents, Reading())
            model = (wordkiln.FastText if self.subwords else wordkiln.Word2Vec)(encoded, **parameters)
            self.reading_ = replace(Reading.of(encoded), phrases=model.phrases)
            encoded = self.reading_.join(encoded)
        else:
            model = _opened(self.vectors)
            self.reading_ = Reading.carried_by(model)
            encoded = self._encode(documents, self.reading_)
        self.wv_ = getattr(model, "wv", model)

        words = encoded.words()
        rows = self._rows_of(words)
        has_vector = self._look_up(words, rows)[1]
        if not has_vector.any():
            raise VocabularyError(
                f"No word of the documents has a vector. They start with {words[:3]}, "
                f"and the vectors with {self.wv_.index_to_key[:3]}."
            )
        self.common_direction_ = None
        self._fit_weights(encoded, words, rows, has_vector)
        if self.pooling == "sif":
            pooled = self._pool(encoded).astype(np.float64)
            self.common_direction_ = np.linalg.eigh(pooled.T @ pooled)[1][:, -1].astype(np.float32)
        return encoded

    def _encode(self, documents: Any, reading: Reading) -> EncodedCorpus:
        return encode_documents(documents, reading, self.tokenize, self.lowercase, self.checks)

    def _rows_of(self, words: list[Any]) -> np.ndarray:
        rows = rows_of(words, self.wv_.key_to_index)
        if not (rows >= 0).any():
            check_key_types(words, self.wv_.key_to_index)
        return rows

    def _look_up(self, words: list[Any], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A new vector for each word, or zeros; and whether it has one. Subwords give one with no row."""
        if isinstance(self.wv_, KeyedVectors):
            return self.wv_.lookup(words)
        return np.where(rows[:, None] >= 0, self.wv_.vectors[rows], 0), rows >= 0  # gensim's.

    def _fit_weights(
        self, encoded: EncodedCorpus, words: list[Any], rows: np.ndarray, has_vector: np.ndarray
    ) -> None:
        # The last place is for any word that these documents lack.
        if self.pooling == "tfidf":
            holders = sum(np.diff(_word_counts(encoded, batch).indptr) for batch in _batches(encoded))
            weights = 1 + np.log((1 + len(encoded)) / (1 + np.append(holders, 0)))
        elif self.pooling == "sif":
            frequencies = np.append(encoded.counts, 0) / len(encoded.ids)
            weights = self.sif_smoothing / (self.sif_smoothing + frequencies)
        else:
            weights = np.ones(len(words) + 1)
        composed = np.flatnonzero(has_vector & (rows < 0)).tolist()
        self._composed_weights = {words[place]: float(weights[place]) for place in composed}
        self._unseen_weight = float(weights[-1])
        by_row = np.full(len(self.wv_.index_to_key), self._unseen_weight, np.float32)
        by_row[rows[rows >= 0]] = weights[:-1][rows >= 0]
        self.weights_ = by_row

    def _weights_of(self, words: list[Any], rows: np.ndarray, has_vector: np.ndarray) -> np.ndarray:
        weights = self.weights_.take(rows, mode="clip") * has_vector
        # A model that was trained further since the fit has rows that have no weight.
        for place in np.flatnonzero(has_vector & ((rows < 0) | (rows >= len(self.weights_)))).tolist():
            weights[place] = self._composed_weights.get(words[place], self._unseen_weight)
        return weights

    def _pool(self, encoded: EncodedCorpus) -> np.ndarray:
        words = encoded.words()
        rows = self._rows_of(words)
        vectors, has_vector = self._look_up(words, rows)
        weights = self._weights_of(words, rows, has_vector)
        weighted = np.asarray(vectors, np.float32)
        weighted *= weights[:, None]
        # SIF divides by the number of words, not by their weight.
        shares = has_vector.astype(np.float32) if self.pooling == "sif" else weights
        pooled = np.empty((len(encoded), weighted.shape[1]), np.float32)

        def pool(documents: slice) -> None:
            counts = _word_counts(encoded, documents)
            if self.sublinear_tf:
                counts.data = 1 + np.log(counts.data)
            totals = counts @ shares
            pooled[documents] = (counts @ weighted) / np.where(totals > 0, totals, 1)[:, None]

        call_each(pool, zip(_batches(encoded)), self.workers)
        if self.common_direction_ is not None:
            pooled -= np.outer(pooled @ self.common_direction_, self.common_direction_)
        return pooled


def _opened(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        # Not mapped, or copying another file over it would change the features, or end the process.
        return open_vectors(source, mmap=None)
    if not hasattr(getattr(source, "wv", source), "key_to_index"):
        raise UsageError(f"vectors must be a model, its vectors or a path, not {type(source).__name__}.")
    return source


def _batches(encoded: EncodedCorpus) -> Iterator[slice]:
    offsets, start = encoded.offsets, 0
    while start < len(encoded):
        stop = min(int(np.searchsorted(offsets, offsets[start] + _BATCH_TOKENS)), len(encoded))
        yield slice(start, stop)
        start = stop


def _word_counts(encoded: EncodedCorpus, documents: slice) -> Any:
    """The documents-by-words matrix of counts, stored by column."""
    offsets = encoded.offsets[documents.start : documents.stop + 1]
    ids, bounds = encoded.ids[offsets[0] : offsets[-1]], (offsets - offsets[0]).astype(np.int32)
    shape = (len(offsets) - 1, len(encoded.counts))
    # Going to columns brings a word's repeats together in linear time, with no sort.
    counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, bounds), shape).tocsc()
    counts.sum_duplicates()
    return counts
