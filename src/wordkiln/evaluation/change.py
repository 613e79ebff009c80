"""Tell the words whose vectors changed between two models from those that differ by chance.

Two runs never agree, and agree least on rare words. So a word's distance between the models is set against
the distances of words of about its frequency, most of which are taken to be unchanged.

Both matrices hold the same words in the same order, from frequent to rare.
"""

from itertools import pairwise

import numpy as np

from wordkiln.method.procrustes import best_rotation
from wordkiln.method.search import unit

NOISE_LIMIT = 5.0
"""A word has changed if its distance is so many spreads above the usual one."""
DOUBTFUL = 3.5
"""Between this and `NOISE_LIMIT` lie weaker changes, and also the few words that chance moved most."""
_LEAST_SPREAD = 0.03
"""Added to each spread, so that a slight move among very steady words does not count as a change."""
_ANCHORS = 5000
"""The models are aligned on so many frequent words, whose vectors are the most reliable."""
_SMALLEST_GROUP = 100
_MANY_WORDS, _WIDENING = 2000, 0.25
"""Among more words, chance finds greater extremes: past this rank, spreads widen so much for each tenfold."""
_NORMAL_90TH_PERCENTILE = 1.28


def aligned_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each word's cosine distance from itself, once both models are centred and turned to fit."""
    narrow, wide = sorted((_centred(first), _centred(second)), key=lambda vectors: vectors.shape[1])
    rotation = best_rotation(narrow[:_ANCHORS], wide[:_ANCHORS])
    # For vectors of length 1 this is 1 - cosine, and two zero vectors come out as equal.
    gaps = narrow @ rotation - wide
    return np.square(gaps).sum(axis=-1) / 2


def change_scores(distances: np.ndarray) -> np.ndarray:
    """How many spreads each distance lies above the median of words of about the same frequency."""
    groups = list(pairwise(_group_edges(len(distances))))
    quantiles = np.array([np.quantile(distances[start:stop], [0.5, 0.9]) for start, stop in groups])
    # Words that were hardly trained all lie in one spot, and look steadier than they are.
    quantiles = np.maximum.accumulate(quantiles)
    places, middles = np.arange(len(distances)), np.mean(groups, axis=1)
    usual, high = (np.interp(places, middles, column) for column in quantiles.T)
    spreads = (high - usual) / _NORMAL_90TH_PERCENTILE + _LEAST_SPREAD
    spreads *= 1 + _WIDENING * np.log10(np.maximum(1, places / _MANY_WORDS))
    return (distances - usual) / spreads


def most_changed(scores: np.ndarray) -> np.ndarray:
    """The words to report, highest score first. Doubtful ones count only if some word surely changed."""
    words = np.flatnonzero(scores > (DOUBTFUL if scores.max() > NOISE_LIMIT else NOISE_LIMIT))
    return words[np.argsort(-scores[words], kind="stable")]


def _centred(vectors: np.ndarray) -> np.ndarray:
    """Directions without the one that all words share, which would make any two words look alike."""
    directions = unit(vectors.astype(np.float32, copy=False))
    directions -= directions[:_ANCHORS].mean(axis=0)
    return unit(directions)


def _group_edges(words: int) -> list[int]:
    """Groups grow with the rank, because frequencies fall ever more slowly."""
    edges = [0]
    while edges[-1] + 2 * (size := max(_SMALLEST_GROUP, edges[-1] // 5)) <= words:
        edges.append(edges[-1] + size)
    return [*edges, words]
