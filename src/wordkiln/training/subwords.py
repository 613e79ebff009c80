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

from wordkiln._core.arithmetic import ceil_div
from wordkiln._core.machine import cores_for
from wordkiln._core.parallel import run_on_threads
from wordkiln.corpus.encoding.encoder import release_freed_memory
from wordkiln.errors import ParameterError
from wordkiln.kernels.subwords import BLOCK, Words, subword_kernels
from wordkiln.method.curvature import CurvatureGauge
from wordkiln.method.ngram_links import link
from wordkiln.method.subword_config import SubwordConfig
from wordkiln.method.subwords import NgramTable
from wordkiln.method.vocabulary import NEW
from wordkiln.method.weights import INPUTS, Weights, filled_rows
from wordkiln.progress import Progress
from wordkiln.training.backend import Backend, Session
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import CountedCorpus, Tally, Task
from wordkiln.training.threads.backend import ThreadBackend

# A word takes its turn after every round, or every 2nd, 4th and so on. At a cycle's end all have had one.
ROUNDS_PER_CYCLE = 32
# A rare word waits until it has been trained about this often, so the turns cost no more than the text does.
UPDATES_PER_TURN = {"cbow": 2, "skip-gram": 1}
# Checkpoints fall between cycles.
MOST_CYCLE_TOKENS = 200_000_000
# Threads wait for each other after each round, and small jobs keep that wait short.
JOB_TOKENS = 20_000
LEAST_WORDS_PER_THREAD = 1000

_EXTRAS = "ngrams"


def table_of(weights: Weights) -> NgramTable | None:
    return NgramTable.from_tensors(weights.extras, _EXTRAS) if weights.extras else None


def keep_table(weights: Weights, table: NgramTable) -> None:
    tensors = table.to_tensors(_EXTRAS)
    weights.extras.update(tensors)
    for name in weights.extras.keys() - tensors.keys():
        del weights.extras[name]


@dataclasses.dataclass(frozen=True)
class SubwordBackend:
    """Trains under a `SubwordConfig`, on a back end that trains the inputs where they lie."""

    words: Backend = dataclasses.field(default_factory=lambda: ThreadBackend(JOB_TOKENS))

    def read(self, source: Any, workers: int | None, progress: Progress) -> CountedCorpus:
        return self.words.read(source, workers, progress)

    @contextlib.contextmanager
    def open(self, corpus: Any, task: Task, weights: Weights, progress: Progress) -> Iterator[Session]:
        assert isinstance(task.config, SubwordConfig)
        table = table_of(weights) or NgramTable.empty(task.config.hashing, task.config.vector_size)
        _check_table(table, task.config)
        rows, counts = _trained_words(corpus, task)
        with self.words.open(corpus, task, weights, progress) as session:
            if task.config.has_ngrams and len(rows):
                session = SubwordSession(session, corpus, task, weights, table, rows, counts)
            yield session


class SubwordSession:
    """Trains the back end's steps a round at a time, and pauses only at the end of a cycle.

    There the inputs and the table are the whole state, and so a checkpoint resumes to the same bits.
    """

    def __init__(
        self,
        session: Session,
        corpus: CountedCorpus,
        task: Task,
        weights: Weights,
        table: NgramTable,
        rows: np.ndarray,
        counts: np.ndarray,
    ) -> None:
        """`rows` and `counts` are those of `_trained_words`."""
        assert isinstance(task.config, SubwordConfig)
        self.steps, self._session = session.steps, session
        self._config, self._workers = task.config, task.workers
        self._cycle = min(ROUNDS_PER_CYCLE, 2 ** int(math.log2(max(self.steps, 1))))
        self._rounds = self._cycle * max(1, ceil_div(int(corpus.counts.sum()), MOST_CYCLE_TOKENS))

        per_round = counts / self._rounds
        wait = UPDATES_PER_TURN[task.config.architecture] / per_round
        periods = np.clip(2 ** np.ceil(np.log2(wait)), 1, self._cycle)
        self._falling_periods = -periods
        rates = np.broadcast_to(task.rates.get(INPUTS, 1), len(task.vocabulary))[rows]
        updates = (np.maximum(per_round * periods, 1) * rates).astype(np.float32)

        keys, size = task.vocabulary.keys, task.config.vector_size
        table, links = link(table, [table.hashing.spell(keys[row]) for row in rows.tolist()])
        table = dataclasses.replace(table, vectors=np.require(table.vectors, np.float32, ["C", "A", "W"]))
        keep_table(weights, table)
        release_freed_memory()
        last_vectors, last_parts = (filled_rows(len(rows), size, 0) for _ in range(2))
        self._words = Words(weights[INPUTS], rows, table.vectors, *links, updates, last_vectors, last_parts)
        reach = task.config.reach(corpus.longest_sentence)
        self._gauge = CurvatureGauge(task.config, weights.matrices, rows, counts, reach)
        self._kernels = subword_kernels(size)
        self._on_threads(functools.partial(self._kernels.compose, self._words, 0.0), 0)

    def train(self, epoch: Epoch, steps: range, deadline: float) -> Tally:
        tally = Tally()
        for number in range(1, self._rounds + 1):
            start, stop = steps.start + tally.steps, min(self.steps * number // self._rounds, steps.stop)
            if start >= stop:
                continue
            tally = tally.plus(self._session.train(epoch, range(start, stop), math.inf))
            self._session.update_weights()
            # The turn comes for each period that divides the round's number.
            longest = self._cycle if stop == steps.stop else math.gcd(number, self._cycle)
            self._share(longest, epoch.part(start / self.steps, 1).first_rate)
            if longest == self._cycle and time.monotonic() > deadline:
                break
        return tally

    def update_weights(self) -> None:
        """They are current after each round."""

    def _share(self, longest_period: int, rate: float) -> None:
        first = int(self._falling_periods.searchsorted(-longest_period))
        curvature, share = self._gauge.measure(rate), self._config.ngram_share

        def spread(first: int, threads: int) -> None:
            scratch = filled_rows(1, self._config.vector_size, None)
            self._kernels.spread(self._words, curvature, share, scratch, first, threads)

        self._on_threads(spread, first)
        self._on_threads(functools.partial(self._kernels.compose, self._words, 1.0), first)

    def _on_threads(self, kernel: Callable[[int, int], None], first: int) -> None:
        useful = max(1, (len(self._words.input_rows) - first) // LEAST_WORDS_PER_THREAD)
        threads = cores_for(min(self._workers or useful, useful)) if useful > 1 else 1

        def work(thread: int, _stop: object) -> None:
            kernel(first + thread * BLOCK, threads)

        if threads == 1:
            kernel(first, 1)
        else:
            run_on_threads([functools.partial(work, thread) for thread in range(threads)])


def _trained_words(corpus: CountedCorpus, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the corpus's words that are not locked, and how often an epoch trains each.

    They come rarest first: the frequent words know best, and so have the last say on shared n-grams. Words
    that the corpus lacks keep their vectors, and a small call costs only what its words do.
    """
    rows, counts = task.known_rows, corpus.counts[task.rows != NEW]
    counts = counts * task.vocabulary.keep[rows]
    is_trained = (counts > 0) & (np.broadcast_to(task.locks, len(task.vocabulary))[rows] != 0)
    rows, counts = rows[is_trained], counts[is_trained]
    order = np.lexsort((-rows, counts))
    return rows[order], counts[order]


def _check_table(table: NgramTable, config: SubwordConfig) -> None:
    hashing = table.hashing
    trained = {"min_n": hashing.min_n, "max_n": hashing.max_n, "bucket": hashing.bucket}
    for name, value in (trained | {"vector_size": table.vectors.shape[1]}).items():
        if getattr(config, name) != value:
            raise ParameterError(
                f"The n-grams were trained with {name}={value}, which is now {getattr(config, name)}. "
                "Set it back, or call build_vocab() to start afresh."
            )
