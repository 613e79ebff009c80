"""Subwords on top of a back end: it trains whole words, and between rounds they share what they learnt.

The n-gram table is kept in `Weights.extras`. The input matrix holds the words' composed vectors.
"""

import contextlib
import dataclasses
import functools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from wordkiln._core.arithmetic import ceil_div, round_up
from wordkiln._core.machine import cores_for
from wordkiln._core.pages import release_freed_memory, unshared_zeros
from wordkiln._core.parallel import run_on_threads
from wordkiln.errors import ParameterError
from wordkiln.kernels.subwords import Round, count_ids, subword_kernels
from wordkiln.method.curvature import CurvatureGauge
from wordkiln.method.ngram_links import link
from wordkiln.method.subword_config import SubwordConfig
from wordkiln.method.subword_weights import keep_table, table_of
from wordkiln.method.subwords import NgramTable
from wordkiln.method.vocabulary import NEW
from wordkiln.method.weights import INPUTS, Weights
from wordkiln.progress import Progress
from wordkiln.training.backend import Session
from wordkiln.training.own_rows import OwnRows
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import CountedCorpus, Tally, Task
from wordkiln.training.threads.backend import ThreadBackend, ThreadSession
from wordkiln.training.threads.plan import LEAST_RATE

# A round's words are composed before it, and spread after it. At a cycle's end all words are composed.
ROUNDS_PER_CYCLE = 12
# Checkpoints fall between cycles.
MOST_CYCLE_TOKENS = 100_000_000
# Threads wait for each other after each round, and small jobs keep that wait short.
JOB_TOKENS = 20_000
LEAST_WORDS_PER_THREAD = 1000


class SubwordBackend:
    """Trains under a `SubwordConfig`, on the threads, which train the inputs where they lie."""

    # A round is too short to repay moving rows.
    words = ThreadBackend(JOB_TOKENS, stages=False)

    def read(self, source: Any, workers: int | None, progress: Progress) -> CountedCorpus:
        return self.words.read(source, workers, progress)

    @contextlib.contextmanager
    def open(self, corpus: Any, task: Task, weights: Weights, progress: Progress) -> Iterator[Session]:
        assert isinstance(task.config, SubwordConfig)
        table = table_of(weights) or NgramTable.empty(task.config.hashing, task.config.vector_size)
        _check_table(table, task.config)
        ids = _trained_ids(corpus, task)
        with self.words.open(corpus, task, weights, progress) as session:
            has_work = task.config.has_ngrams and len(ids)
            yield SubwordSession(session, corpus, task, weights, table, ids) if has_work else session


class SubwordSession:
    """Trains the back end's steps a round at a time, and pauses only at the end of a cycle.

    There the inputs and the table are the whole state, and so a checkpoint resumes to the same bits.
    """

    def __init__(
        self,
        session: ThreadSession,
        corpus: CountedCorpus,
        task: Task,
        weights: Weights,
        table: NgramTable,
        ids: np.ndarray,
    ) -> None:
        """`ids` are those of `_trained_ids`."""
        assert isinstance(task.config, SubwordConfig)
        self.steps, self._session = session.steps, session
        self._config, self._workers = task.config, task.workers
        self._rounds = ROUNDS_PER_CYCLE * max(1, ceil_div(int(corpus.counts.sum()), MOST_CYCLE_TOKENS))

        rows = task.rows[ids]
        kept = task.vocabulary.keep[rows]
        self._ids, self._keep = ids, kept.astype(np.float32)
        self._counts = np.zeros(len(corpus.counts), np.int32)

        keys, size = task.vocabulary.keys, task.config.vector_size
        is_new = table.rows is not None and not len(table.rows)
        table, links = link(table, [table.hashing.spell(keys[row]) for row in rows.tolist()])
        table = dataclasses.replace(table, vectors=np.require(table.vectors, np.float32, ["C", "A", "W"]))
        keep_table(weights, table)
        release_freed_memory()
        self._own_rows = OwnRows(weights[INPUTS], rows, table, links, task.config.ngram_share, is_new)
        self._words = self._own_rows.words
        release_freed_memory()
        # Pages that no round reaches cost nothing.
        self._starting_vectors = np.empty((len(rows), size), np.uint16)
        reach = task.config.reach(corpus.longest_sentence)
        self._gauge = CurvatureGauge(
            task.config, weights.matrices, rows, corpus.counts[ids] * kept, reach, task.vocabulary.tokens
        )
        self._kernels = subword_kernels(size)
        self._all_words = Round.of(np.arange(len(rows)))

    def train(self, epoch: Epoch, steps: range, deadline: float) -> Tally:
        tally = Tally()
        for number in range(1, self._rounds + 1):
            start, stop = steps.start + tally.steps, min(self._end_of(number), steps.stop)
            if start >= stop:
                continue
            round = self._round_of(epoch, range(start, stop))
            self._compose(round)
            tally = tally.plus(self._session.train(epoch, range(start, stop), math.inf))
            self._spread(round, epoch.part(start / self.steps, 1).first_rate)
            if stop == steps.stop or number % ROUNDS_PER_CYCLE == 0:
                self._compose(self._all_words)
                self._own_rows.settle()
                if time.monotonic() > deadline:
                    break
        return tally

    def update_weights(self) -> None:
        """They are current after each cycle."""

    def _end_of(self, round_number: int) -> int:
        """If it has enough steps, each thread gets equally many, so that none waits for another's last."""
        threads = max(1, min(self._session.threads, self.steps // self._rounds))
        return round_up(self.steps * round_number // self._rounds, threads)

    def _round_of(self, epoch: Epoch, steps: range) -> Round:
        self._counts.fill(0)
        for ids in self._session.ids_of(epoch, steps):
            count_ids(ids, self._counts)
        counts = self._counts[self._ids]
        words = np.flatnonzero(counts)
        updates = np.maximum(counts[words] * self._keep[words], 1, dtype=np.float32)
        return Round(words, updates, self._starting_vectors)

    def _compose(self, round: Round) -> None:
        self._on_threads(functools.partial(self._kernels.compose, self._words, round), round)

    def _spread(self, round: Round, rate: float) -> None:
        curvature = self._gauge.measure(max(rate, LEAST_RATE))

        def spread(thread: int, threads: int) -> None:
            scratch = unshared_zeros((1, self._config.vector_size), np.float32)
            self._kernels.spread(self._words, round, curvature, scratch, thread, threads)

        self._on_threads(spread, round)

    def _on_threads(self, kernel: Callable[[int, int], None], round: Round) -> None:
        useful = max(1, len(round.words) // LEAST_WORDS_PER_THREAD)
        threads = cores_for(min(self._workers or useful, useful))

        def work(thread: int, _stop: object) -> None:
            kernel(thread, threads)

        if threads == 1:
            kernel(0, 1)
        else:
            run_on_threads([functools.partial(work, thread) for thread in range(threads)])


def _trained_ids(corpus: CountedCorpus, task: Task) -> np.ndarray:
    """Of the corpus's words that the vocabulary has and that are not locked.

    They come rarest first: the frequent words know best, and so have the last say on shared n-grams. Words
    that the corpus lacks keep their vectors, and a small call costs only what its words do.
    """
    ids = np.flatnonzero(task.rows != NEW)
    rows = task.rows[ids]
    counts = corpus.counts[ids] * task.vocabulary.keep[rows]
    is_trained = (counts > 0) & (np.broadcast_to(task.locks, len(task.vocabulary))[rows] != 0)
    return ids[is_trained][np.lexsort((-rows[is_trained], counts[is_trained]))]


def _check_table(table: NgramTable, config: SubwordConfig) -> None:
    hashing = table.hashing
    trained = {"min_n": hashing.min_n, "max_n": hashing.max_n, "bucket": hashing.bucket}
    for name, value in (trained | {"vector_size": table.vectors.shape[1]}).items():
        if getattr(config, name) != value:
            raise ParameterError(
                f"The n-grams were trained with {name}={value}, which is now {getattr(config, name)}. "
                "Set it back, or call build_vocab() to start afresh."
            )
