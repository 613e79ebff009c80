"""Turn batches into an encoded corpus: on all threads if they are many, in plain Python if few."""

import itertools
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import closing

import numpy as np

from wordkiln._core.pages import release_freed_memory
from wordkiln._core.parallel import map_in_order
from wordkiln.corpus import limits
from wordkiln.corpus.checks import refuse_unsplit_text
from wordkiln.corpus.encoded import EncodedCorpus
from wordkiln.corpus.encoding.batches import Batch, Documents, gathered
from wordkiln.corpus.encoding.builder import CorpusBuilder
from wordkiln.formats.words import PackedWords

SMALL_BYTES = 1_500_000
"""Below this, plain Python is done before compiled code has loaded, let alone compiled."""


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
        rest = gathered(batches)
        first = _first_batches(rest)
        if _size(first) > SMALL_BYTES:
            corpus = builder.finish(*_number_compiled(itertools.chain(first, rest), builder, workers))
        else:
            corpus = builder.finish(*_number_in_python(first, builder))
    if _size(first) > SMALL_BYTES:
        release_freed_memory()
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
    batches: Iterable[Batch], builder: CorpusBuilder, workers: int | None
) -> tuple[PackedWords, np.ndarray]:
    from wordkiln.corpus.encoding.word_table import WordTable, search

    table = WordTable()
    with map_in_order(search, ((batch, table.snapshot()) for batch in batches), workers) as results:
        for searched in results:
            table.add(searched)
            limits.check_distinct_words(len(table))
            builder.add(searched.ids, searched.tokens.ends)
    return table.words(), table.counts.copy()
