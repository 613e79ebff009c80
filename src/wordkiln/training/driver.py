"""The one loop over epochs, whatever the back end."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wordkiln.errors import ParameterError
from wordkiln.method.weights import (
    INPUTS,
    MATRICES,
    RUNAWAY,
    Weights,
    check_bounded,
    is_trainable,
    magnitude,
)
from wordkiln.progress import SILENT, Progress
from wordkiln.training.backend import Backend, Session
from wordkiln.training.checkpoint import Checkpoint, Position
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import CountedCorpus, Tally, Task

logger = logging.getLogger(__name__)

# Where a corpus has under this share of the vocabulary, its own rows are watched, not whole matrices.
FEW_WORDS = 1 / 8


def train(corpus: CountedCorpus, task: Task, weights: Weights) -> list[Tally]:
    """Train `weights` in place on this machine's threads; returns the tally of each epoch."""
    from wordkiln.training.threads.backend import ThreadBackend

    run = Run(task.config.epochs, ThreadBackend())
    run.train(corpus, task, weights)
    return run.epochs


class Run:
    """A number of epochs under one falling learning rate.

    `train` may be called for a few epochs at a time, and given another corpus, task or weights each time.
    """

    def __init__(
        self,
        total_epochs: int,
        backend: Backend,
        *,
        number: int = 0,
        checkpoint: Checkpoint | None = None,
        progress: Progress = SILENT,
    ) -> None:
        """`number` counts the weights' earlier runs, so that each makes draws of its own."""
        self.total_epochs = total_epochs
        self.resumed_tokens = 0
        """Of the tokens in the tallies, those that an earlier try has trained."""
        self._backend = backend
        self._number = number
        self._checkpoint, self._progress = checkpoint, progress
        self._position = Position([], Tally(), 0)
        self._bound: float | None = None

    @property
    def epochs(self) -> list[Tally]:
        """Of each finished epoch."""
        return self._position.epochs

    @property
    def is_finished(self) -> bool:
        return len(self.epochs) >= self.total_epochs

    def train(self, corpus: CountedCorpus, task: Task, weights: Weights, epochs: int | None = None) -> None:
        """Train `epochs` more epochs, or all that are left. The first call goes on from the checkpoint."""
        _check_trainable(corpus, task, weights)
        if self._bound is None:
            self._bound = self._start(corpus, task, weights)
        task = replace(task, bound=self._bound)
        stop = self.total_epochs if epochs is None else min(len(self.epochs) + epochs, self.total_epochs)
        if len(self.epochs) >= stop:
            return
        with self._backend.open(corpus, task, weights, self._progress) as session:
            while len(self.epochs) < stop:
                self._train_epoch(session, task, weights)
        _check_divergence(task, weights)

    def _start(self, corpus: CountedCorpus, task: Task, weights: Weights) -> float:
        """Returns the bound of the weights."""
        largest = magnitude(dict(_watched_rows(task, weights))[INPUTS])
        if not np.isfinite(largest):
            raise ParameterError("wv.vectors holds NaN or infinite values, and cannot be trained on.")
        if self._checkpoint:
            self._position = self._checkpoint.resume(corpus, task, weights) or self._position
        self.resumed_tokens = sum(tally.tokens for tally in [*self.epochs, self._position.partial])
        remaining = int(corpus.counts.sum()) * self.total_epochs - self.resumed_tokens
        self._progress.start("Training", max(remaining, 0), "words")
        return RUNAWAY * max(1.0, largest)

    def _train_epoch(self, session: Session, task: Task, weights: Weights) -> None:
        epochs, tally, steps = self._position
        if tally.steps and session.steps != steps:
            # Another back end, or a resampled corpus, cuts the epoch differently: keep the share.
            tally = tally._replace(steps=tally.steps * session.steps // steps)
        epoch, steps = Epoch.numbered(len(epochs), task.config, self._number), session.steps
        start, tokens_before = time.monotonic(), tally.tokens
        while tally.steps < steps:
            deadline = self._checkpoint.next_due() if self._checkpoint else math.inf
            tally = tally.plus(session.train(epoch, range(tally.steps, steps), deadline))
            if tally.steps >= steps:
                weights.passes[task.known_rows] += 1
            if self._checkpoint:
                session.update_weights()
                _check_divergence(task, weights)
                self._checkpoint.save(Position(epochs, tally, steps))
        self._position = Position([*epochs, tally], Tally(), steps)
        logger.info(
            "epoch %d of %d: %d words, %d kept, %.0f words a second%s",
            len(self.epochs),
            self.total_epochs,
            tally.tokens,
            tally.kept,
            (tally.tokens - tokens_before) / max(time.monotonic() - start, 1e-9),
            f", loss {tally.loss:.0f}" if task.config.compute_loss else "",
        )


def _check_trainable(corpus: CountedCorpus, task: Task, weights: Weights) -> None:
    if len(task.rows) != len(corpus.counts) or task.rows.max(initial=-1) >= len(task.vocabulary):
        raise ParameterError("This task was made for another corpus or vocabulary.")
    if task.config.hs and not task.vocabulary.tree:
        raise ParameterError("Hierarchical softmax needs a vocabulary with a tree.")
    weights.check_shapes(task.config, task.vocabulary)
    for name, matrix in weights.trained(task.config).items():
        if not is_trainable(matrix):
            raise ParameterError(f"The matrix {name} must be float32, C-contiguous and writable.")


def _check_divergence(task: Task, weights: Weights) -> None:
    for _, rows in _watched_rows(task, weights):
        check_bounded(rows, task.bound, task.config.alpha)


def _watched_rows(task: Task, weights: Weights) -> Iterator[tuple[str, np.ndarray]]:
    """Where a divergence shows. A small call must not cost a pass over a large model.

    The other rows that it trains, negatives and deep nodes, move only by multiples of these.
    """
    is_small = len(task.rows) < FEW_WORDS * len(task.vocabulary)
    for name, matrix in weights.trained(task.config).items():
        if not is_small:
            yield name, matrix
        elif MATRICES[name].is_per_word:
            yield name, matrix[task.known_rows]
        else:
            yield name, matrix[: MATRICES[name].hot_rows]
