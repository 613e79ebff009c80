"""Turn batches into an encoded corpus: on all threads if they are many, in plain Python if few."""

import itertools
from collections import defaultdict, deque
from collections.abc import Generator, Iterable
from contextlib import closing

import numpy as np

from wordkiln.corpus.batches import Batch, Documents
from wordkiln.corpus.builder import CorpusBuilder
from wordkiln.corpus.checks import refuse_unsplit_text
from wordkiln.corpus.encoded import EncodedCorpus
from wordkiln.corpus.words import PackedWords
from wordkiln.machine import available_cores

SMALL_BYTES = 1_500_000
"""Below this, plain Python is done before compiled code has loaded, let alone compiled."""

MOST_THREADS = 8
"""One thread reads and one batch at a time is counted, so more would only hold more memory."""


def thread_count(workers: int | None) -> int:
    return min(workers if workers and workers > 0 else MOST_THREADS, MOST_THREADS, available_cores())


def encode_batches(
    batches: Generator[Batch, None, None],
    workers: int | None,
    *,
    keep_empty: bool,
    checks: bool,
    longest: int | None = None,
) -> EncodedCorpus:
    """`keep_empty` keeps empty rows as sentences, and sentences over `longest` tokens are divided."""
    with closing(batches), CorpusBuilder(keep_empty=keep_empty, longest=longest) as builder:
        first = _first_batches(batches)
        if _size(first) > SMALL_BYTES:
            corpus = builder.finish(
                *_number_compiled(itertools.chain(first, batches), builder, thread_count(workers))
            )
        else:
            corpus = builder.finish(*_number_in_python(first, builder))
    # Tokens that the user's own code made are taken on trust.
    if checks and any(isinstance(batch, Documents) for batch in first):
        refuse_unsplit_text(corpus)
    return corpus


def _size(batches: list[Batch]) -> int:
    return sum(len(batch.text) + len(batch.ends) for batch in batches)


def _first_batches(batches: Iterable[Batch]) -> list[Batch]:
    """All of a small corpus, or enough of another to know that it is not small."""
    first = []
    size = 0
    for batch in batches:
        first.append(batch)
        size += _size([batch])
        if size > SMALL_BYTES:
            break
    return first


def _number_in_python(batches: list[Batch], builder: CorpusBuilder) -> tuple[PackedWords, np.ndarray]:
    numbers: dict[bytes, int] = defaultdict(itertools.count().__next__)
    all_ids = [np.empty(0, np.int32)]
    for batch in batches:
        tokens = batch.split_in_python() if isinstance(batch, Documents) else batch
        all_ids.append(np.fromiter(map(numbers.__getitem__, tokens.pieces()), np.int32))
        builder.add(all_ids[-1], tokens.ends)
    return PackedWords.of(list(numbers)), np.bincount(np.concatenate(all_ids)).astype(np.int64)


def _number_compiled(
    batches: Iterable[Batch], builder: CorpusBuilder, threads: int
) -> tuple[PackedWords, np.ndarray]:
    from concurrent.futures import Future, ThreadPoolExecutor

    from wordkiln.corpus.table import Searched, WordTable, search

    table = WordTable()
    waiting: deque[Future[Searched]] = deque()

    def finish_oldest() -> None:
        searched = waiting.popleft().result()
        table.add(searched)
        builder.add(searched.ids, searched.tokens.ends)

    pool = ThreadPoolExecutor(threads, "wordkiln-read")
    try:
        for batch in batches:
            waiting.append(pool.submit(search, batch, *table.snapshot()))
            while waiting and (len(waiting) > threads + 1 or waiting[0].done()):
                finish_oldest()
        while waiting:
            finish_oldest()
    finally:
        pool.shutdown(cancel_futures=True)
    return table.finish()
