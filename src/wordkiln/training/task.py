"""What is to be trained, and the count of what was."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from wordkiln.errors import ParameterError
from wordkiln.method.config import Config
from wordkiln.method.decay import NO_DECAY, Decay, row_decay
from wordkiln.method.rates import Lesson, row_rates
from wordkiln.method.vocabulary import NEW, Vocabulary, Word
from wordkiln.method.weights import Weights


class CountedCorpus(Protocol):
    """A corpus that a back end has read, wherever it keeps the tokens."""

    counts: np.ndarray
    """Of each distinct word, in order of first appearance."""
    empty_rows: int

    @property
    def longest_sentence(self) -> int: ...

    def __len__(self) -> int:
        """The number of sentences."""

    def words(self, indices: np.ndarray | None = None) -> list[Word]: ...

    def fingerprint(self) -> str: ...


@dataclass(frozen=True)
class Task:
    """All that training needs besides the tokens and the weights."""

    config: Config
    vocabulary: Vocabulary
    rows: np.ndarray
    """The row of each distinct word of the corpus, or NEW."""
    locks: np.ndarray
    """The share of its error that each word takes; one value may stand for all."""
    rates: dict[str, np.ndarray]
    """See `row_rates`."""
    decay: Decay = NO_DECAY
    """A back end applies it before the first step of each epoch."""
    workers: int | None = None
    """Most threads to use; None for all cores."""
    bound: float = math.inf
    """A weight beyond this means that training has diverged. The driver sets it."""

    @classmethod
    def of(
        cls,
        corpus: CountedCorpus,
        config: Config,
        vocabulary: Vocabulary,
        weights: Weights,
        *,
        locks: np.ndarray | None = None,
        workers: int | None = None,
        rows: np.ndarray | None = None,
        epochs_done: int = 0,
    ) -> "Task":
        """`rows` spares looking the corpus's words up, where the caller knows them.

        `epochs_done` are those of this run. Its rates follow the words' history from before it.
        """
        rows = vocabulary.rows_of(corpus.words()) if rows is None else rows
        locks = checked_locks(np.ones(1) if locks is None else locks, len(vocabulary))
        lesson = _lesson(corpus, config, vocabulary, rows, weights.passes, epochs_done)
        rates = row_rates(config, vocabulary, lesson)
        decay = row_decay(config, vocabulary, lesson, rates, locks)
        return cls(config, vocabulary, rows, locks, rates, decay, workers)

    @property
    def known_rows(self) -> np.ndarray:
        """Of the words that both the corpus and the vocabulary have."""
        return self.rows[self.rows != NEW]

    def counts_in(self, corpus: CountedCorpus) -> np.ndarray:
        """How often `corpus` has each word of the vocabulary."""
        return np.bincount(self.known_rows, corpus.counts[self.rows != NEW], len(self.vocabulary))


def _lesson(
    corpus: CountedCorpus,
    config: Config,
    vocabulary: Vocabulary,
    rows: np.ndarray,
    passes: np.ndarray,
    epochs_done: int,
) -> Lesson:
    known, counts = rows[rows != NEW], corpus.counts[rows != NEW]
    sentence = corpus.counts.sum() / max(len(corpus), 1)
    return Lesson(
        rows=known,
        shares=np.minimum(counts / np.maximum(vocabulary.counts[known], 1), 1).astype(np.float32),
        share=min(float(counts.sum() / max(vocabulary.tokens, 1)), 1.0),
        passes=np.maximum(passes[known] - epochs_done, 0),
        context=max(1.0, float(min(config.mean_context(config.window), sentence))),
    )


def checked_locks(locks: np.ndarray, words: int) -> np.ndarray:
    locks = np.array(locks, np.float32)
    if locks.shape not in ((1,), (words,)) or not np.isfinite(locks).all():
        raise ParameterError(f"wv.vectors_lockf needs one number, or one for each of {words:,} words.")
    return locks


class Tally(NamedTuple):
    steps: int = 0
    tokens: int = 0
    kept: int = 0
    """Tokens that were in the vocabulary and survived subsampling."""
    loss: float = 0.0

    def plus(self, other: "Tally") -> "Tally":
        return Tally._make(a + b for a, b in zip(self, other, strict=True))
