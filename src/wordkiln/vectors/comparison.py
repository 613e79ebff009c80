"""How two models differ: in their words, in their neighbourhoods, and word by word."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wordkiln._core.checks import whole_number
from wordkiln.errors import ParameterError
from wordkiln.evaluation.change import DOUBTFUL, NOISE_LIMIT, aligned_distances, change_scores, most_changed
from wordkiln.method.search import best, best_of_each, divisors, row_norms, unit
from wordkiln.vectors.alignment import finite_rows, shared_rows
from wordkiln.vectors.keyed import KeyedVectors

NEIGHBOURS = 10
FEWEST_WORDS = 20
_BAND_EDGES = (0, 100, 1000, 10_000, 100_000)
_BAND_SAMPLE = 200
_MOST_SUSPECTS = 500


@dataclass(frozen=True)
class Band:
    """The shared words from the `first` most frequent to the `last`, counted from 1."""

    first: int
    last: int
    overlap: float
    """The share of a word's ten nearest shared words on which both models agree, over a sample."""
    similarity: float
    """The median cosine between a word's two vectors, after alignment."""


@dataclass(frozen=True)
class Change:
    word: str | int
    score: float
    """In spreads above the usual distance at this word's frequency."""
    beyond_noise: bool
    similarity: float
    neighbours_a: list[str | int]
    neighbours_b: list[str | int]


@dataclass(frozen=True)
class Comparison:
    words_a: int
    words_b: int
    shared: int
    bands: list[Band]
    beyond_noise: int
    """How many words changed by more than chance explains."""
    changed: list[Change]
    """Most changed first. Empty if no word is beyond noise."""


def compare(a: KeyedVectors, b: KeyedVectors, topn: int = 20) -> Comparison:
    """Compare two models, or their vectors, which may differ in size. `topn` changes are listed at most.

    Example:
        >>> [change.word for change in compare(last_year, this_year).changed]
    """
    a, b, topn = a.wv, b.wv, whole_number("topn", topn)
    rows_a, rows_b = shared_rows(a, b)
    if len(rows_a) < FEWEST_WORDS:
        raise ParameterError(
            f"The two share {len(rows_a)} words, and it takes {FEWEST_WORDS} to tell change from chance."
        )
    # A comparison is as noisy as the side on which the word is rarer.
    order = np.argsort(np.maximum(_ranks(a)[rows_a], _ranks(b)[rows_b]), kind="stable")
    rows_a, rows_b = rows_a[order], rows_b[order]
    vectors_a, vectors_b = finite_rows(a, rows_a), finite_rows(b, rows_b)
    distances = aligned_distances(vectors_a, vectors_b)
    scores = change_scores(distances)
    # Little pins down a word of a fixed phrase, such as "sri", so it drifts; but it keeps its neighbours.
    suspects = best(scores, _MOST_SUSPECTS)
    suspects = suspects[scores[suspects] > DOUBTFUL]
    scores[suspects[_overlaps(vectors_a, vectors_b, suspects) >= 0.5]] = 0

    listed = most_changed(scores)[:topn]
    near_a, near_b = (
        [[wv.index_to_key[row] for row in near] for near in _neighbours(wv.read_only_vectors, rows[listed])]
        for wv, rows in ((a, rows_a), (b, rows_b))
    )
    changed = [
        Change(
            word=a.index_to_key[rows_a[word]],
            score=float(scores[word]),
            beyond_noise=bool(scores[word] > NOISE_LIMIT),
            similarity=float(1 - distances[word]),
            neighbours_a=near_a[place],
            neighbours_b=near_b[place],
        )
        for place, word in enumerate(listed)
    ]
    bands = _bands(vectors_a, vectors_b, distances)
    return Comparison(len(a), len(b), len(order), bands, int((scores > NOISE_LIMIT).sum()), changed)


def _ranks(wv: KeyedVectors) -> np.ndarray:
    """Each row's place from the most frequent. Without counts, the rows are taken to be in that order."""
    counts = wv.expandos.get("count", np.zeros(len(wv)))
    return np.argsort(np.argsort(-counts.astype(np.float64), kind="stable"))


def _bands(first: np.ndarray, second: np.ndarray, distances: np.ndarray) -> list[Band]:
    limits = list(pairwise([*(edge for edge in _BAND_EDGES if edge < len(first)), len(first)]))
    samples = [
        np.linspace(start, stop - 1, min(_BAND_SAMPLE, stop - start), dtype=np.intp) for start, stop in limits
    ]
    words = np.concatenate(samples)
    overlaps = _overlaps(first, second, words)
    return [
        Band(
            first=start + 1,
            last=stop,
            overlap=float(overlaps[(start <= words) & (words < stop)].mean()),
            similarity=float(1 - np.median(distances[start:stop])),
        )
        for start, stop in limits
    ]


def _overlaps(first: np.ndarray, second: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each of `words`, the share of its neighbours that both models give it."""
    pairs = zip(_neighbours(first, words), _neighbours(second, words), strict=True)
    return np.array([len(set(one) & set(other)) / NEIGHBOURS for one, other in pairs])


def _neighbours(vectors: np.ndarray, rows: np.ndarray) -> list[list[int]]:
    found = best_of_each(vectors, divisors(row_norms(vectors)), unit(vectors[rows]), NEIGHBOURS + 1)
    return [near[near != row][:NEIGHBOURS].tolist() for row, (near, _) in zip(rows, found, strict=True)]
