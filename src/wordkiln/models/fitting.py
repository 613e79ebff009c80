"""One call of `train`: the model's side of a run, with its callbacks and its record."""

import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wordkiln.evaluation.usability import why_unusable
from wordkiln.method.config import Config
from wordkiln.method.vocabulary import NEW
from wordkiln.models.callbacks import notify
from wordkiln.models.corpora import TrainingCorpus
from wordkiln.models.holdout import TrainingPart
from wordkiln.models.state import ModelState, Values
from wordkiln.progress import SILENT
from wordkiln.training.backend import Backend
from wordkiln.training.checkpoint import Checkpoint, Interruption, weights_digest
from wordkiln.training.driver import Run
from wordkiln.training.task import Task

if TYPE_CHECKING:
    from wordkiln.models.base import Model

logger = logging.getLogger(__name__)


@dataclass
class Fitting:
    model: "Model"
    state: ModelState
    corpus: TrainingCorpus
    config: Callable[[], Config]
    """Asked anew for each epoch, since a callback may change the parameters."""
    workers: int | None
    backend: Backend
    callbacks: tuple[object, ...]
    checkpoint: Checkpoint | None

    def __post_init__(self) -> None:
        self._task: Task | None = None
        self._values: Values | None = None
        if self.checkpoint:
            self.checkpoint.is_corpus_reread = self.corpus.is_reread

    def run(self) -> tuple[int, int]:
        """Returns how many tokens were trained after subsampling, and how many were read."""
        model, start = self.model, time.monotonic()
        model.losses, model.holdout_scores, model.running_training_loss = (), (), 0.0
        notify(self.callbacks, "on_train_begin", model)
        run = Run(
            self.config().epochs,
            self.backend,
            number=model.train_count,
            checkpoint=self.checkpoint,
            progress=model.progress,
        )
        try:
            self._train_epochs(run)
        except BaseException:
            self._note_interruption()
            raise
        model.interruption = None
        model.train_count += 1
        model.total_train_time += time.monotonic() - start
        model.resumed_words = run.resumed_tokens
        notify(self.callbacks, "on_train_end", model)
        kept, tokens = sum(tally.kept for tally in run.epochs), sum(tally.tokens for tally in run.epochs)
        if not kept:
            warnings.warn(
                "Nothing was trained: no word of the corpus is in the vocabulary and survived subsampling.",
                stacklevel=5,
            )
        elif model.train_count == 1:
            self._warn_if_unusable(run)
        return kept, tokens

    def _train_epochs(self, run: Run) -> None:
        if self.callbacks:
            self.corpus.rows = None  # One may change the vocabulary.
        if self.checkpoint:
            self._train(run, 0)  # Finds which epochs are left, and restores what the rates depend on.
        if not self.callbacks and not self.corpus.is_reread and not self.config().holdout:
            self._train(run, None)
            return
        while not run.is_finished:
            notify(self.callbacks, "on_epoch_begin", self.model)
            if self.callbacks:  # One may have changed the corpus.
                self.corpus.expire()
            self._train(run, 1)
            self._score_held_out(run)
            self.corpus.expire()
            notify(self.callbacks, "on_epoch_end", self.model)

    def _train(self, run: Run, epochs: int | None) -> None:
        corpus, config = self.corpus.get(SILENT if self._task else self.model.progress), self.config()
        with self.state.training(config) as self._values:
            vocabulary, weights, _ = self._values
            rows = vocabulary.rows_of(corpus.words()) if self.corpus.rows is None else self.corpus.rows
            if not self._task and config.adaptive and not config.has_ngrams:
                weights.note_imported(rows[rows != NEW])
            self._task = Task.of(
                corpus,
                config,
                vocabulary,
                weights,
                locks=self.state.locks,
                workers=self.workers,
                rows=rows,
                epochs_done=len(run.epochs),
            )
            run.train(corpus, self._task, weights, epochs)
        if config.compute_loss:
            losses = tuple(tally.loss for tally in run.epochs)
            # Added to the attribute, which callbacks written for gensim set to zero each epoch.
            self.model.running_training_loss += sum(losses[len(self.model.losses) :])
            self.model.losses = losses

    def _score_held_out(self, run: Run) -> None:
        if isinstance(corpus := self.corpus.get(), TrainingPart):
            score = corpus.score(self.model.wv)
            unscored = len(run.epochs) - 1 - len(self.model.holdout_scores)
            self.model.holdout_scores += (None,) * unscored + (score,)
            logger.info("epoch %d of %d: held-out score %.3f", len(run.epochs), run.total_epochs, score)

    def _warn_if_unusable(self, run: Run) -> None:
        """Only a whole first training is judged: not one batch of many, nor one from pretrained vectors."""
        if not self._task or not self._values:
            return
        counts, passes = self._values.vocabulary.counts, self._values.weights.passes
        is_whole = run.epochs[-1].tokens >= counts.sum() and np.isfinite(passes).all()
        vectors = self.model.wv.read_only_vectors
        is_whole &= len(vectors) == len(counts)  # A callback may have changed the words since.
        if is_whole and (reason := why_unusable(vectors, counts, self._task.config)):
            logger.warning(reason)

    def _note_interruption(self) -> None:
        """What lets these weights go on with the checkpoint. One that was refused has no `start`."""
        if self.checkpoint and self.checkpoint.start and self._task and self._values:
            task, weights = self._task, self._values.weights
            left = weights_digest(task.vocabulary.counts, task.locks, weights.trained(task.config))
            self.model.interruption = Interruption(self.checkpoint.start, left)
