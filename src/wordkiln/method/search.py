"""Cosine search on plain arrays. A zero vector has similarity 0 with everything."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from wordkiln._core.parallel import map_in_order

_ROWS_ON_ONE_THREAD = 100_000

_SAMPLE_ROWS = 4096
_TILE_ROWS = 1024
_TILE_SCORES = 1 << 20


def as_real(array: np.ndarray) -> np.ndarray:
    """The array in a type that BLAS takes and whose squares do not overflow."""
    return array if array.dtype in (np.float32, np.float64) else array.astype(np.float32)


def row_norms(vectors: np.ndarray) -> np.ndarray:
    vectors = as_real(vectors)
    if vectors.ndim == 2 and len(vectors) > _ROWS_ON_ONE_THREAD:
        starts = range(0, len(vectors), _ROWS_ON_ONE_THREAD)
        calls = ((vectors[start : start + _ROWS_ON_ONE_THREAD],) for start in starts)
        with map_in_order(row_norms, calls, is_brief=True) as parts:
            return np.concatenate(list(parts))
    return np.sqrt((vectors[..., None, :] @ vectors[..., :, None])[..., 0, 0])  # NumPy 1 has no vecdot.


def divisors(norms: np.ndarray) -> np.ndarray:
    """Norms that are safe to divide by."""
    return norms + (norms == 0)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, scaled to length 1."""
    return vectors / divisors(row_norms(vectors))[..., None]


def cosines(vectors: np.ndarray, lengths: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Each row's similarity to a unit `query`; `lengths` are the rows' `divisors`."""
    vectors = as_real(vectors)
    scores = vectors @ query.astype(vectors.dtype, copy=False)
    scores /= lengths
    return scores


def best(scores: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` highest scores are, best first. The earlier wins a tie, and NaN never wins."""
    # The best of a sample set a bar that few others pass, which is cheaper than partitioning them all.
    bar = _bar(scores[: max(_SAMPLE_ROWS, 8 * count)], count)
    passed = np.flatnonzero(scores >= bar)
    if len(passed) > _SAMPLE_ROWS:
        passed = passed[scores[passed] >= _bar(scores[passed], count)]
    return passed[np.argsort(-scores[passed], kind="stable")[:count]]


def best_of_each(
    vectors: np.ndarray, lengths: np.ndarray, queries: np.ndarray, count: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each unit query, the rows that `best` would choose and their scores, in bounded memory."""
    tile_rows = max(_TILE_ROWS, 2 * count)
    at_once = max(1, _TILE_SCORES // tile_rows)
    for first in range(0, len(queries), at_once):
        yield from _scan(vectors, lengths, queries[first : first + at_once], count, tile_rows)


def _scan(
    vectors: np.ndarray, lengths: np.ndarray, queries: np.ndarray, count: int, tile_rows: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Score a cache-sized tile at a time, keeping only what beats each query's worst leader so far."""
    found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))]
    unranked = 0
    for start in range(0, len(vectors), tile_rows):
        tile = as_real(vectors[start : start + tile_rows]) / lengths[start : start + tile_rows, None]
        scores = queries.astype(tile.dtype, copy=False) @ tile.T
        if start == 0:
            bars = _bar(scores, count)
            hits = np.flatnonzero(scores >= bars[:, None])
        else:
            hits = np.flatnonzero(scores > bars[:, None])
        owners, rows = np.divmod(hits, len(tile))
        found.append((owners, rows + start, scores.ravel()[hits]))
        unranked += len(hits)
        if unranked > 2 * count * len(queries):
            owners, rows, kept, places = _leaders(found, count)
            bars[owners[places == count - 1]] = kept[places == count - 1]
            found, unranked = [(owners, rows, kept)], 0
    owners, rows, kept, _ = _leaders(found, count)
    for start, stop in pairwise(np.searchsorted(owners, np.arange(len(queries) + 1)).tolist()):
        yield rows[start:stop], kept[start:stop]


def _leaders(found: list[tuple[np.ndarray, np.ndarray, np.ndarray]], count: int) -> list[np.ndarray]:
    """The query, row, score and place of each query's `count` best finds, in order."""
    owners, rows, scores = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((-scores, owners.astype(np.uint16)))
    owners, rows, scores = owners[order], rows[order], scores[order]
    sizes = np.bincount(owners)
    places = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    return [column[places < count] for column in (owners, rows, scores, places)]


def _bar(scores: np.ndarray, count: int) -> np.ndarray:
    """The `count`th highest score along the last axis, or minus infinity where there are fewer."""
    if scores.shape[-1] < count:
        return np.full(scores.shape[:-1], -np.inf, scores.dtype)
    return np.fmax(-np.partition(-scores, count - 1)[..., count - 1], -np.inf)
