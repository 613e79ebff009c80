"""Which rows of the n-gram table each word of a run is made of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordkiln.method.subwords import NgramTable


class Links(NamedTuple):
    """Word w is linked to rows[starts[w]:starts[w + 1]]."""

    starts: np.ndarray
    rows: np.ndarray
    scales: np.ndarray
    """The weight of one bucket, or of its own row, in each word's vector."""
    gains: np.ndarray
    """How far each word moves if 1 is added along all of its links. Only repeats take this past 1."""


def link(table: NgramTable, spellings: Sequence[bytes | None]) -> tuple[NgramTable, Links]:
    """A table with the same vectors that these words can train, and their links to it.

    It is `table` itself, unless that lacks a bucket, or has a row whose buckets the words tell apart.
    """
    buckets, counts = table.hashing.ngrams(spellings)
    buckets, owners = _sorted_pairs(buckets, np.repeat(np.arange(len(counts), dtype=np.uint32), counts))
    firsts = _run_starts(buckets)
    buckets, users = buckets[firsts], np.diff(firsts, append=len(owners))

    # Buckets of the same words have the same sum of those words' random marks; others all but never do.
    marks = np.random.default_rng(0).integers(2**64, size=len(counts), dtype=np.uint64)
    signatures = np.add.reduceat(marks[owners], firsts)
    old_rows = table.rows_of(buckets)
    # New rows follow the order of their first words, so that training reads them one after another.
    order = np.lexsort((signatures, owners[firsts], old_rows))
    group_starts = np.union1d(_run_starts(signatures[order]), _run_starts(old_rows[order]))
    sizes = np.diff(group_starts, append=len(order))
    table, rows = _with_row_for_each_group(table, buckets[order], old_rows[order[group_starts]], sizes)

    # One bucket stands for all in its row.
    row_of_bucket = np.full(len(buckets), -1, np.int32)
    row_of_bucket[order[group_starts]] = rows
    rows = np.repeat(row_of_bucket, users)
    owners, rows = _sorted_pairs(owners[rows >= 0], rows[rows >= 0])
    scales = 1 / (counts + 1)
    starts = owners.searchsorted(np.arange(len(counts) + 1, dtype=np.uint32))
    gains = scales * (counts + _extra_of_repeats(owners, rows, table.buckets_in_row, len(counts)))
    return table, Links(starts, rows.astype(np.int32), scales.astype(np.float32), gains.astype(np.float32))


def _extra_of_repeats(
    owners: np.ndarray, rows: np.ndarray, buckets_in_row: np.ndarray, words: int
) -> np.ndarray:
    """A row that a word has m times, as "-----" does, is added to m times and then counted m times."""
    repeats = np.flatnonzero((rows[1:] == rows[:-1]) & (owners[1:] == owners[:-1]))
    runs = _run_starts(repeats - np.arange(len(repeats)))
    firsts, times = repeats[runs], np.diff(runs, append=len(repeats)) + 1
    return np.bincount(owners[firsts], times * (times - 1) * buckets_in_row[rows[firsts]], words)


def _with_row_for_each_group(
    table: NgramTable, buckets: np.ndarray, old_rows: np.ndarray, sizes: np.ndarray
) -> tuple[NgramTable, np.ndarray]:
    """The table, and each group's row. `buckets` lists the groups one after another, by rising old row."""
    rows = old_rows.astype(np.int32)
    if table.buckets is None or table.rows is None:
        return table, rows
    # A row that serves no other bucket stays with its first group. The other groups get copies.
    firsts = _run_starts(old_rows)
    is_new = np.ones(len(rows), bool)
    is_new[firsts] = np.add.reduceat(sizes, firsts) != table.buckets_in_row[old_rows[firsts]]
    if not is_new.any():
        return table, rows
    kept = len(table.vectors)
    rows[is_new] = np.arange(kept, kept + is_new.sum())
    vectors = np.zeros((kept + is_new.sum(), table.vectors.shape[1]), np.float32)
    vectors[:kept] = table.vectors
    copies = is_new & (old_rows > 0)
    vectors[rows[copies]] = table.vectors[old_rows[copies]]
    listed, places = np.unique(np.concatenate((buckets, table.buckets)), return_index=True)
    listed_rows = np.concatenate((np.repeat(rows, sizes), table.rows))[places]
    return NgramTable(table.hashing, vectors, listed, listed_rows), rows


def _sorted_pairs(major: np.ndarray, minor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort pairs of 32-bit numbers as one 64-bit number each, ten times as fast as `np.lexsort`."""
    pairs = np.empty((len(major), 2), "<u4")
    pairs[:, 1], pairs[:, 0] = major, minor
    pairs.view("<u8").sort(axis=0)
    return pairs[:, 1], pairs[:, 0]


def _run_starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts."""
    is_start = np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_start)
