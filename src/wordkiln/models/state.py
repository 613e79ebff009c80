"""The one place where `wv`, which users change at will, meets the plain values that training works on."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from wordkiln._core.parallel import uninterrupted
from wordkiln.errors import DivergenceError, ParameterError, TrainingError, VocabularyError
from wordkiln.method.config import Config
from wordkiln.method.publishing import Publication, derived_vectors, publishes_inputs, row_checksums
from wordkiln.method.vocabulary import NEW, Vocabulary, Word
from wordkiln.method.weights import (
    INPUTS,
    RUNAWAY,
    Weights,
    aligned_copy,
    check_fits,
    magnitude,
    random_vectors,
)
from wordkiln.training.task import checked_locks
from wordkiln.vectors import KeyedVectors


class Values(NamedTuple):
    vocabulary: Vocabulary
    weights: Weights
    publication: Publication | None = None
    """None while `wv.vectors` is the input matrix itself."""


class ModelState:
    """Every method starts by reading the user's changes out of `wv`, and replaces the values all at once."""

    _values: Values

    def __init__(self, wv: KeyedVectors, values: Values | None = None) -> None:
        self.wv = wv
        self.has_diverged = False
        self._training: Config | None = None
        """Set while kernels are at work on the weights. Between epochs, in a callback, they are not."""
        self._lock = threading.RLock()
        self._keep(values or Values(Vocabulary.empty(), Weights({}, np.zeros(0, np.float32))))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_training": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
        # Ray and joblib hand over read-only arrays. The matrices are copied only once they are trained.
        weights = self._values.weights
        passes = np.require(weights.passes, requirements="W")
        self._values = self._values._replace(weights=replace(weights, passes=passes))

    def __copy__(self) -> Self:
        """It shares `wv` and the outputs. Each state takes the other's changes to `wv` for the user's."""
        twin = object.__new__(type(self))
        vocabulary, weights, publication = self._values
        weights = replace(weights, extras=dict(weights.extras))
        if publication:
            weights = weights.with_matrix(INPUTS, weights[INPUTS].copy())
        twin.__setstate__(self.__getstate__() | {"_values": Values(vocabulary, weights, publication)})
        return twin

    @property
    def locks(self) -> np.ndarray:
        return checked_locks(self.wv.vectors_lockf, len(self.wv))

    def current(self) -> Values:
        """The values, after whatever the user has done to `wv`: added, reordered, removed or edited words."""
        with self._lock:
            return self._keep(self._with_edited_vectors(self._with_edited_words()))

    def fitted(self, config: Config) -> Values:
        """The current values, with all that `config` needs: parameters may have changed since last time."""
        with self._lock:
            vocabulary, weights, publication = self.current()
            if not len(vocabulary):
                raise VocabularyError("The model has no vocabulary yet. Call build_vocab() first.")
            if config.sample != vocabulary.sample:
                vocabulary = vocabulary.with_sample(config.sample)
                self.wv.expandos["sample_int"] = vocabulary.keep_parts.copy()
            vocabulary = vocabulary.with_tree() if config.hs else vocabulary
            return self._keep(Values(vocabulary, weights.completed(config, vocabulary), publication))

    def matrix(self, name: str) -> np.ndarray | None:
        """Scripts ask for this in loops over the words, so a full look at `wv` is taken only on a sign.

        After words were removed, it stays as it was until the model is used, for the script to cut it too.
        """
        keys, known = self.wv.index_to_key, len(self._values.vocabulary)
        if len(keys) > known or (len(keys) == known and keys is not self._keys_seen):
            with contextlib.suppress(ParameterError):  # Half-way through an edit.
                self.current()
        return self._values.weights.matrices.get(name)

    def set_matrix(self, name: str, matrix: np.ndarray | None) -> None:
        with self._changing():
            self.matrix(name)
            array = None if matrix is None else np.asarray(matrix)
            self._values = self._values._replace(weights=self._values.weights.with_matrix(name, array))

    def start(self, vocabulary: Vocabulary, config: Config, keep_attributes: bool = False) -> None:
        """Begin afresh, with untrained weights."""
        vocabulary = vocabulary.with_tree() if config.hs else vocabulary
        with self._changing():
            weights = Weights.start(config, vocabulary)
            if keep_attributes:
                self.wv.vectors, self.wv.vector_size = weights[INPUTS], config.vector_size
            else:
                self.wv.replace(list(vocabulary.keys), weights[INPUTS], vocabulary.counts.copy())
            self.wv.expandos["sample_int"] = vocabulary.keep_parts.copy()
            self._keep(Values(vocabulary, weights))
            self.has_diverged = False

    def restart(self, config: Config) -> None:
        """`start` with the words that `wv` has now."""
        if not len(self.wv):
            raise VocabularyError("The model has no vocabulary yet. Call build_vocab() first.")
        counts, keep_parts = (np.array(column) for column in self._columns())
        vocabulary = Vocabulary(
            list(self.wv.index_to_key), counts, keep_parts, self._values.vocabulary.sample
        )
        self.start(vocabulary, config, keep_attributes=True)

    def grow(self, addition: Vocabulary, more_counts: np.ndarray, config: Config) -> None:
        """Add the new words of `addition`, and take its chances of being kept for all of its words.

        `more_counts` is added to the counts of the words that are known already.
        """
        with self._changing():
            known = self.fitted(config).vocabulary
            rows = known.rows_of(addition.keys)
            new = np.flatnonzero(rows == NEW)
            check_fits(config, len(known) + len(new))
            rows[new] = len(known) + np.arange(len(new))
            words = [addition.keys[i] for i in new]
            self.wv.add_vectors(words, self._first_vectors(config, words, known))
            self.wv.allocate_vecattrs(["count", "sample_int"], [np.int64, np.uint32])
            self.wv.expandos["count"] = np.concatenate((known.counts + more_counts, addition.counts[new]))
            self.wv.expandos["sample_int"][rows] = addition.keep_parts
            self.fitted(config).weights.passes[len(known) :] = 0

    def import_vectors(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        with self._changing():
            self.wv.vectors = np.require(self.wv.vectors, requirements="W")
            self.wv.vectors[rows] = vectors
            self.current().weights.passes[rows] = np.inf

    @contextlib.contextmanager
    def training(self, config: Config) -> Iterator[Values]:
        """Values that can be trained in place. However the block ends, `wv` then shows what was trained."""
        with self._lock:
            vocabulary, weights, publication = self.fitted(config)
            self._refuse_if_diverged(weights)
            weights = weights.writable(config)
            if publication is None:
                self.wv.vectors = weights[INPUTS]
            if publication is None and not publishes_inputs(config):
                inputs = aligned_copy(weights[INPUTS])
                weights = weights.with_matrix(INPUTS, inputs)
                publication = Publication.begin(inputs, self._is_locked())
            values = self._keep(Values(vocabulary, weights, publication))
        try:
            with self._lock:
                self._training = config
            yield values
        except DivergenceError:
            self.has_diverged = True
            raise
        finally:
            self._training = None
            if publication is None and self.wv.vectors is not weights[INPUTS]:
                self._recover_inputs(values)
            self._publish(config)

    def for_saving(self) -> Values:
        """The current values. In the middle of training, `wv` is first brought up to date."""
        if not (config := self._training):
            return self.current()

        def published() -> Values:
            self._publish(config)
            return self.current()

        # Not on the main thread: a signal handler that saved while that held the lock would wait for ever.
        return uninterrupted(published)

    def _refuse_if_diverged(self, weights: Weights) -> None:
        """Unless the user has put sound matrices back, the work could be neither published nor saved."""
        if self.has_diverged and not all(magnitude(rows) <= RUNAWAY for rows in weights.matrices.values()):
            raise DivergenceError(
                "This model's training has diverged. Load a saved model, or start afresh with init_weights()."
            )
        self.has_diverged = False

    def _first_vectors(self, config: Config, words: list[Word], known: Vocabulary) -> np.ndarray:
        return random_vectors(config, known, len(words))

    def _publish(self, config: Config) -> None:
        """Bring `wv` up to date, where it stands apart from the inputs."""
        if self._values.publication and not self.has_diverged:
            # Cut short, it would leave new vectors beside old checksums, which look like the user's edits.
            uninterrupted(lambda: self._write_vectors(config))

    def _write_vectors(self, config: Config) -> None:
        with self._lock:
            vocabulary, weights, publication = self.current()
            if not publication:
                return
            vectors = derived_vectors(weights, config)
            vectors[publication.is_as_set] = weights[INPUTS][publication.is_as_set]
            published = self.wv.vectors = np.require(self.wv.vectors, np.float32, ["C", "W"])
            np.copyto(published, vectors, where=~self._is_locked()[:, None])
            publication = replace(publication, checksums=row_checksums(published))
            is_shared_again = publishes_inputs(config) and not self._training
            self._keep(Values(vocabulary, weights, None if is_shared_again else publication))

    def _recover_inputs(self, trained: Values) -> None:
        """Another thread has given `wv` a new matrix during training, as adding a vector does."""
        rows = trained.vocabulary.rows_of(self.wv.index_to_key)
        self.wv.vectors[rows != NEW] = trained.weights[INPUTS][rows[rows != NEW]]

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._lock:
            self._refuse_during_training()
            yield

    def _refuse_during_training(self) -> None:
        if self._training:
            raise TrainingError(
                "The model's words and matrices cannot change during an epoch. Wait for train() to return, "
                "or change them in a callback."
            )

    def _keep(self, values: Values) -> Values:
        """Store `values`, and return them whole.

        A shared input matrix is left to `wv`, which keeps the vectors' lengths only while it alone holds it.
        """
        self._keys_seen = self.wv.index_to_key
        if values.publication:
            self._values = values
            return values
        self._values = values._replace(weights=values.weights.with_matrix(INPUTS, None))
        return values._replace(weights=values.weights.with_matrix(INPUTS, self.wv.vectors))

    def _is_locked(self) -> np.ndarray:
        return np.broadcast_to(self.locks == 0, len(self.wv))

    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's count, and its chance of being kept."""
        for name, dtype in ("count", np.int64), ("sample_int", np.uint32):
            if len(self.wv.expandos.get(name, ())) != len(self.wv) or name not in self.wv.expandos:
                self.wv.allocate_vecattrs([name], [dtype])
        return np.asarray(self.wv.expandos["count"], np.int64), np.asarray(
            self.wv.expandos["sample_int"], np.uint32
        )

    def _with_edited_words(self) -> Values:
        vocabulary, weights, publication = self._values
        keys, vectors = self.wv.index_to_key, self.wv.read_only_vectors
        if vectors.ndim != 2 or len(vectors) != len(keys):
            raise ParameterError(f"wv has {len(keys):,} keys, but its vectors have shape {vectors.shape}.")
        counts, keep_parts = self._columns()
        if keys == vocabulary.keys:
            if not (
                np.array_equal(counts, vocabulary.counts)
                and np.array_equal(keep_parts, vocabulary.keep_parts)
            ):
                vocabulary = replace(vocabulary, counts=counts.copy(), keep_parts=keep_parts.copy())
            return Values(vocabulary, weights, publication)

        self._refuse_during_training()
        sources = vocabulary.trace(keys, counts)
        if not len(keys):
            return Values(Vocabulary.empty(), Weights({}, np.zeros(0, np.float32)))
        weights = weights.rearranged(sources)
        if publication and weights[INPUTS].shape == vectors.shape:
            weights[INPUTS][sources == NEW] = vectors[sources == NEW]
            publication = publication.rearranged(sources, vectors, self._is_locked())
        else:
            publication = None
        return Values(vocabulary.rearranged(keys, sources, counts, keep_parts), weights, publication)

    def _with_edited_vectors(self, values: Values) -> Values:
        """A vector that the user has set becomes its word's input."""
        vocabulary, weights, publication = values
        vectors = self.wv.read_only_vectors
        if publication is None or weights[INPUTS].shape != vectors.shape:
            return Values(vocabulary, weights)
        checksums = row_checksums(vectors)
        is_edited = checksums != publication.checksums
        if not is_edited.any():
            return values
        inputs = np.require(weights[INPUTS], requirements="W")
        inputs[is_edited], weights.passes[is_edited] = vectors[is_edited], np.inf
        return Values(
            vocabulary,
            weights.with_matrix(INPUTS, inputs),
            Publication(checksums, publication.is_as_set | is_edited),
        )
