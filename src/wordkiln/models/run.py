"""The model's side of one call of `train`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from wordkiln.corpus import is_read_once
from wordkiln.errors import CorpusError, ParameterError, UsageError
from wordkiln.method.config import Config
from wordkiln.method.sampling import keep_probabilities
from wordkiln.method.weights import RUNAWAY, Weights, magnitude
from wordkiln.models.building import SAMPLE_PARTS, VocabularyBuilder
from wordkiln.training.backend import Tally, Task, Text
from wordkiln.training.checkpoint import digest

EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


def checked_callbacks(callbacks: Iterable[Any] | None) -> tuple[Any, ...]:
    if not isinstance(callbacks or (), Iterable):
        raise UsageError("callbacks must be a list. Write callbacks=[callback].")
    checked = tuple(callbacks or ())
    for callback in checked:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in EVENTS):
            raise UsageError(f"A callback is an object with one of {', '.join(EVENTS)}, not {callback!r}.")
    return checked


class _LiveWeights(Weights):
    """A model's matrices. Replacing one here replaces it in the model, which lets the old one be freed."""

    def __init__(self, model: VocabularyBuilder, config: Config) -> None:
        names = ["syn1"] * config.hs + ["syn1neg"] * bool(config.negative)
        super().__init__({"vectors": model.wv.vectors} | {name: getattr(model, name) for name in names})
        self._model = model

    def __setitem__(self, name: str, matrix: np.ndarray) -> None:
        super().__setitem__(name, matrix)
        setattr(self._model.wv if name == "vectors" else self._model, name, matrix)


class ModelRun:
    def __init__(
        self,
        model: VocabularyBuilder,
        source: Any,
        overrides: dict[str, Any],
        callbacks: tuple[Any, ...],
        read: tuple[Text, np.ndarray] | None = None,
    ) -> None:
        """`read` is the source's text and its rows, if the vocabulary has just been built from it."""
        self._model, self._source, self._overrides, self._callbacks = model, source, overrides, callbacks
        self._rereads = not is_read_once(source)
        self._text: Text | None = None
        self._rows: np.ndarray | None = None
        if read and not self._rereads:
            self._text, self._rows = read
        self._is_text_used = False
        self._bound = 0.0
        self.number = model.train_count
        self.is_steady = not callbacks and not self._rereads

    @property
    def config(self) -> Config:
        return self._model._config_with(**self._overrides)

    def text(self) -> Text:
        if self._text is None:
            self._text, self._rows = self._model._read(self._source, self.config), None
            if not len(self._text.counts):
                raise CorpusError(
                    "The corpus has no words to train on. An iterator is used up by one pass, such as "
                    "build_vocab()'s: wrap it in Corpus(...) to read it once and use it often."
                )
        if self._text.longest_sentence < 2:
            raise CorpusError(
                "Every sentence has just one token, so no word has a context to learn from. A sentence is a "
                "line, a row or a list with several tokens."
            )
        return self._text

    def prepare(self) -> tuple[Text, Task, Weights]:
        model, config, text = self._model, self.config, self.text()
        model._fit_outputs(config)
        # A callback may have changed the vocabulary.
        if self._rows is None or self._callbacks:
            self._rows = model._rows_of(text.words())
        counts, locks = model._counts(), np.asarray(model.wv.vectors_lockf, np.float32)
        if locks.shape not in ((1,), counts.shape) or not np.isfinite(locks).all():
            raise ParameterError(
                f"wv.vectors_lockf needs one number, or one for each of {len(counts):,} words."
            )
        # The stored chances hold for the words that build_vocab() saw, while `sample` stays as it was.
        model.wv.allocate_vecattrs(["sample_int"], [np.uint32])
        stored = model.wv.expandos["sample_int"] / SAMPLE_PARTS * (model.sample == model.built_with_sample)
        keep = np.where(stored > 0, stored, keep_probabilities(counts, config.sample) if counts.any() else 1)
        weights = _LiveWeights(model, config)
        if not self._bound:
            largest = magnitude(weights["vectors"])
            if not np.isfinite(largest):
                raise ParameterError("wv.vectors holds NaN or infinite values, and cannot be trained on.")
            self._bound = RUNAWAY * max(1.0, largest)
        tree = model.tree if config.hs else None
        return text, Task(config, self._rows, counts, keep, locks, tree, self._bound), weights

    def identity(self, text: Text, task: Task, weights: Weights) -> tuple[str, str]:
        # An iterable that is read again may shuffle or resample, so it is known by its set of words.
        corpus = digest(np.sort(task.rows[task.rows >= 0])) if self._rereads else text.fingerprint()
        # A model whose run broke off holds weights from its middle, and remembers where it started.
        start = self._model._unfinished_run or digest(task.counts, task.locks, *weights.values())
        self._model._unfinished_run = start
        return corpus, start

    def notify(self, event: str) -> None:
        for callback in self._callbacks:
            if hasattr(callback, event):
                getattr(callback, event)(self._model)

    def epoch_begins(self) -> None:
        self.notify("on_epoch_begin")
        if self._rereads and (self._is_text_used or self._callbacks):
            self._text = None
        self._is_text_used = True

    def epoch_ended(self, epochs: list[Tally]) -> None:
        self.record_losses(epochs)
        self.notify("on_epoch_end")

    def record_losses(self, epochs: list[Tally]) -> None:
        if self.config.compute_loss:
            # Added to the attribute, which callbacks written for gensim set to zero each epoch.
            self._model.running_training_loss += sum(
                tally.loss for tally in epochs[len(self._model.losses) :]
            )
            self._model.losses = tuple(tally.loss for tally in epochs)
