"""How a model reads the corpora that it is to count or train on."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from wordkiln.corpus import is_read_once, name_of
from wordkiln.corpus.encoded import Source
from wordkiln.documents import Reading
from wordkiln.errors import CorpusError
from wordkiln.models.building import on_this_machine
from wordkiln.models.holdout import training_part
from wordkiln.phrases import Phrases
from wordkiln.progress import SILENT, Progress
from wordkiln.training.backend import Backend
from wordkiln.training.task import CountedCorpus

if TYPE_CHECKING:
    from wordkiln.models.base import Model


@dataclass(frozen=True)
class CorpusReader:
    model: "Model"
    backend: Backend
    workers: int | None

    def read_first(self, source: Source) -> CountedCorpus:
        """The corpus that a vocabulary starts from sets how the model reads all later text."""
        model, progress = self.model, self.model.progress
        reading = replace(Reading.of(source), phrases=model.phrases)
        counted = self.backend.read(source, self.workers, progress)
        if reading.phrases is None and model.phrase_settings is not None and len(counted.counts):
            local = on_this_machine(counted, "phrases")
            learnt = Phrases(local, progress=progress, workers=self.workers, **model.phrase_settings)
            reading, model.phrase_settings = replace(reading, phrases=learnt.freeze()), None
        model.reading, model.corpus_name = reading, name_of(source)
        return self._to_train_on(counted, progress)

    @contextlib.contextmanager
    def undone_on_error(self) -> Iterator[None]:
        """A model that keeps its old words must keep its way of reading them."""
        model = self.model
        before = model.reading, model.phrase_settings, model.corpus_name
        try:
            yield
        except BaseException:
            model.reading, model.phrase_settings, model.corpus_name = before
            raise

    def read(self, source: Source, progress: Progress) -> CountedCorpus:
        counted = self.backend.read(self.model.reading.apply(source), self.workers, progress)
        return self._to_train_on(counted, progress)

    def _to_train_on(self, counted: CountedCorpus, progress: Progress) -> CountedCorpus:
        """With the phrases joined, and without the held-out sentences."""
        if self.model.phrases is not None:
            local = on_this_machine(counted, "phrases")
            counted = self.model.reading.join(local, progress=progress, workers=self.workers)
        if self.model.holdout:
            counted = training_part(on_this_machine(counted, "holdout"), self.model.holdout)
        return counted


@dataclass
class TrainingCorpus:
    """The corpus of each epoch. An iterable may give other sentences each time, and so is read again."""

    source: Source
    read: Callable[[Source, Progress], CountedCorpus]
    counted: CountedCorpus | None = None
    rows: np.ndarray | None = None
    """Of its words, if the vocabulary has just been built from it."""

    def __post_init__(self) -> None:
        self.is_reread = not is_read_once(self.source)
        if self.is_reread:
            self.counted = self.rows = None

    def get(self, progress: Progress = SILENT) -> CountedCorpus:
        if self.counted is None:
            self.counted = self.read(self.source, progress)
        if not len(self.counted.counts):
            raise CorpusError(
                "The corpus has no words to train on. An iterator is used up by one pass, such as "
                "build_vocab()'s: wrap it in Corpus(...) to read it once and use it often."
            )
        if self.counted.longest_sentence < 2:
            raise CorpusError(
                "Every sentence has just one token, so no word has a context to learn from. A sentence is a "
                "line, a row or a list with several tokens."
            )
        return self.counted

    def expire(self) -> None:
        if self.is_reread:
            self.counted = None
