"""The engine's plain values, made of a gensim model. Its arrays are trained where they lie."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any

import numpy as np

from wordkiln.accel.reading import Text
from wordkiln.accel.support import Unsupported
from wordkiln.method.config import Config
from wordkiln.method.gensim_tree import tree_of
from wordkiln.method.huffman import Tree
from wordkiln.method.sampling import noise_probabilities
from wordkiln.method.vocabulary import NEW, SAMPLE_PARTS, Vocabulary
from wordkiln.method.weights import INPUTS, RUNAWAY, Weights, magnitude
from wordkiln.training.backend import Backend
from wordkiln.training.task import Task, checked_locks
from wordkiln.training.threads.backend import ThreadBackend
from wordkiln.training.threads.plan import MAX_REACH

# gensim skips the steps whose scores are beyond ±6, and so outlasts rates at which the engine diverges.
MOST_ALPHA = 0.25


@dataclass(frozen=True)
class Values:
    config: Config
    vocabulary: Vocabulary
    weights: Weights
    """Its "syn1" is gensim's upside down: a view, which `training` replaces by a copy."""
    locks: np.ndarray
    index: dict[Any, int]
    workers: int
    bound: float

    @classmethod
    def of(cls, model: Any, inputs: str, locks: Any) -> "Values":
        """`inputs` names the matrix of `model.wv` that is trained.

        Raises `Unsupported`, or a `WordkilnError` for a parameter beyond the engine's limits.
        """
        config, words = _config(model), len(model.wv)
        matrices = {INPUTS: trainable_matrix(model.wv, inputs, words, config)}
        if config.negative:
            matrices["syn1neg"] = trainable_matrix(model, "syn1neg", words, config)
        if config.hs:
            matrices["syn1"] = trainable_matrix(model, "syn1", words, config)[: words - 1][::-1]
        largest = magnitude(matrices[INPUTS])
        if not np.isfinite(largest):
            raise Unsupported("its vectors are not all finite")
        counts = np.asarray(_column(model, "count"), np.int64)
        if config.negative and not _follows_counts(noise := _noise(model), counts, config):
            counts, config = noise, replace(config, ns_exponent=1)
        tree = _tree(model) if config.hs else None
        vocabulary = Vocabulary(model.wv.index_to_key, counts, _keep_parts(model), tree=tree)
        weights = Weights(matrices, np.zeros(words, np.float32))
        locks = _locks(locks, words)
        bound = RUNAWAY * max(1.0, largest)
        return cls(config, vocabulary, weights, locks, model.wv.key_to_index, model.workers, bound)

    @property
    def backend(self) -> Backend:
        return ThreadBackend()

    def task(self, text: Text) -> Task:
        rows = np.fromiter(map(self.index.get, text.words, repeat(NEW)), np.int32, len(text.words))
        if len(rows) and not NEW <= rows.min() <= rows.max() < len(self.vocabulary):
            raise IndexError("wv.key_to_index has a row that wv.vectors has not.")
        options: dict[str, Any] = {"locks": self.locks, "workers": self.workers, "rows": rows}
        task = Task.of(text.corpus, self.config, self.vocabulary, self.weights, **options)
        return replace(task, bound=self.bound)

    @contextmanager
    def training(self) -> Iterator[Weights]:
        """Weights to train. The engine wants the nodes near the root first, where gensim has them last."""
        weights, nodes = self.weights, self.weights.matrices.get("syn1")
        if nodes is not None:
            weights = weights.with_matrix("syn1", np.pad(nodes, ((0, 1), (0, 0))))
        try:
            yield weights
        finally:
            if nodes is not None:
                nodes[:] = weights["syn1"][:-1]


def _config(model: Any) -> Config:
    if not (0 < model.alpha <= MOST_ALPHA and 0 <= model.min_alpha <= MOST_ALPHA):
        raise Unsupported(f"its learning rate goes from {model.alpha:g} to {model.min_alpha:g}")
    if model.window > MAX_REACH:
        raise Unsupported(f"its window is over {MAX_REACH:,}")
    return Config(
        sg=bool(model.sg),
        hs=bool(model.hs),
        negative=model.negative,
        vector_size=model.wv.vector_size,
        window=model.window,
        alpha=max(model.alpha, model.min_alpha),
        min_alpha=0,
        ns_exponent=model.ns_exponent,
        cbow_mean=bool(model.cbow_mean),
        average_error=not model.cbow_mean,
        shrink_windows=bool(model.shrink_windows),
        adaptive=False,
        compute_loss=bool(model.compute_loss),
    )


def trainable_matrix(owner: Any, name: str, rows: int, config: Config) -> np.ndarray:
    matrix = getattr(owner, name, None)
    shape = rows, config.vector_size
    if not (isinstance(matrix, np.ndarray) and matrix.dtype == np.float32 and matrix.flags.c_contiguous):
        raise Unsupported(f"{name} is not a C-contiguous array of float32")
    if matrix.shape != shape:
        raise Unsupported(f"{name} has the shape {matrix.shape}, not {shape}")
    if not matrix.flags.carray:  # A file that is mapped read-only, on which gensim would crash.
        setattr(owner, name, matrix := np.array(matrix))
    return np.asarray(matrix)


def _column(model: Any, name: str) -> np.ndarray:
    column = model.wv.expandos.get(name, ())
    if len(column) != len(model.wv):
        raise Unsupported(f"some words have no {name!r}")
    return np.asarray(column)


def _keep_parts(model: Any) -> np.ndarray:
    if model.sample == 0:
        return np.full(len(model.wv), SAMPLE_PARTS, np.uint32)
    # To a `Vocabulary`, 0 would mean that the chance follows from the count.
    return np.clip(_column(model, "sample_int"), 1, SAMPLE_PARTS).astype(np.uint32)


def _noise(model: Any) -> np.ndarray:
    if model.cum_table is None or len(model.cum_table) != len(model.wv):
        raise Unsupported("its cum_table does not cover its words")
    return np.diff(np.asarray(model.cum_table, np.int64), prepend=0)


def _follows_counts(noise: np.ndarray, counts: np.ndarray, config: Config) -> bool:
    """Whether the table of negatives is still the one that gensim made of the counts."""
    return bool(np.abs(noise - noise.sum() * noise_probabilities(counts, config.ns_exponent)).max() <= 2)


def _tree(model: Any) -> Tree:
    try:
        return tree_of(_column(model, "code").tolist(), _column(model, "point").tolist())
    except (TypeError, ValueError) as error:
        raise Unsupported(f"its codes and points are not those of one tree ({error})") from None


def _locks(locks: Any, rows: int) -> np.ndarray:
    """gensim repeats a list of locks that is too short."""
    locks = np.ravel(locks)
    return checked_locks(locks if len(locks) <= 1 else locks[np.arange(rows) % len(locks)], rows)
