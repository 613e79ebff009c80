"""One of gensim's epochs on the engine, with gensim's learning rates, books and log lines."""

import functools
import queue
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from wordkiln._core.parallel import run_on_threads
from wordkiln.accel.reading import Text
from wordkiln.accel.values import Values
from wordkiln.method.weights import INPUTS, Weights, check_bounded
from wordkiln.progress import SILENT
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import Tally


@dataclass
class GensimEpoch:
    model: Any
    values: Values
    number: int
    total_examples: int
    total_words: int
    """Either may be 0, where the program did not give it."""
    report_delay: float
    is_corpus_file: bool
    started: float
    sentences: int = field(default=0, init=False)
    tally: Tally = field(default=Tally(), init=False)

    def train(self, corpus: Text | Iterator[Text]) -> tuple[int, int, int]:
        """Returns the numbers of words that were trained, of words that were read, and of jobs."""
        with self.values.training() as weights:
            if isinstance(corpus, Text):
                self._train(corpus, weights, threading.Event())
            else:
                self._train_while_reading(corpus, weights)
        check_bounded(weights[INPUTS], self.values.bound, self.model.alpha)
        model, tally = self.model, self.tally
        model.running_training_loss += tally.loss
        seconds = self._seconds()
        model._log_epoch_end(*self._counts(self.sentences), seconds, self.is_corpus_file)
        model.total_train_time += seconds
        return tally.kept, tally.tokens, tally.steps

    def _train_while_reading(self, texts: Iterator[Text], weights: Weights) -> None:
        """The program's iterator stays on this thread, as a database's cursor must."""
        text = next(texts, None)
        while text:
            following = functools.cache(functools.partial(next, texts, None))
            run_on_threads([functools.partial(self._train, text, weights)], watch=following)
            text = following()

    def _train(self, text: Text, weights: Weights, stop: threading.Event) -> None:
        corpus, tokens_before = text.corpus, self.tally.tokens
        with self.values.backend.open(corpus, self.values.task(text), weights, SILENT) as session:
            for rates, steps in self._schedule(text, session.steps):
                while steps and not stop.is_set():
                    done = session.train(rates, steps, time.monotonic() + max(self.report_delay, 1))
                    self.tally, steps = self.tally.plus(done), steps[done.steps :]
                    sentences = int(corpus.offsets.searchsorted(self.tally.tokens - tokens_before))
                    if self._seconds() >= 1:
                        counts = self._counts(self.sentences + sentences)
                        self.model._log_progress(None, queue.SimpleQueue(), *counts, self._seconds())
        self.sentences += len(corpus)

    def _schedule(self, text: Text, steps: int) -> list[tuple[Epoch, range]]:
        """The rate falls by the totals that the program gave, right or wrong, and stops at `min_alpha`."""
        model, tokens, floor = self.model, len(text.corpus.ids), self.model.min_alpha
        if self.total_examples:
            done, length = self.sentences / self.total_examples, len(text.corpus) / self.total_examples
        else:
            done, length = self.tally.tokens / self.total_words, tokens / self.total_words
        # gensim trains each batch at the rate of its first word, which matters in a small corpus.
        length *= 1 - min(1, model.batch_words / max(tokens, 1))
        if self.is_corpus_file:  # There each thread's rate falls only by the part that it has read itself.
            length /= model.workers
        fall = (model.alpha - floor) / model.epochs
        first, last = (model.alpha - fall * (self.number + share) for share in (done, done + length))
        if not self.is_corpus_file:
            model.min_alpha_yet_reached = max(last, floor)

        seed = int.from_bytes(model.random.bytes(7), "little")
        falling = steps if first > floor else 0
        if falling and last < floor:
            falling = max(1, round(steps * (first - floor) / (first - last)))
            last = first - (first - floor) * steps / falling
        return [
            (Epoch(seed, first, last), range(falling)),
            (Epoch(seed, floor, floor), range(falling, steps)),
        ]

    def _counts(self, sentences: int) -> tuple[Any, ...]:
        """In the order of gensim's methods that log."""
        return (
            self.number,
            sentences,
            self.total_examples,
            self.tally.tokens,
            self.total_words,
            self.tally.kept,
        )

    def _seconds(self) -> float:
        return max(time.monotonic() - self.started, 1e-5)
