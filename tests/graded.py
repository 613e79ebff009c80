"""A generated language in which the true similarity of every two words is known."""

import functools

import numpy as np
from scipy.stats import spearmanr

WORDS = 1500
MEANINGS = np.random.default_rng(0).standard_normal((WORDS, 8))
MEANINGS /= np.linalg.norm(MEANINGS, axis=1, keepdims=True)


@functools.cache
def graded_sentences(count=8000, length=12, seed=1, words=WORDS):
    """Words have Zipf's frequencies. Each sentence has a subject, and prefers the words that lie near it."""
    rng = np.random.default_rng(seed)
    subjects = MEANINGS[rng.integers(WORDS, size=count)]
    chances = np.cumsum(np.exp(5 * subjects @ MEANINGS[:words].T) / np.arange(3, words + 3), axis=1)
    return [[f"w{word}" for word in row.searchsorted(rng.random(length) * row[-1])] for row in chances]


def graded_score(wv, words=range(WORDS)):
    """Spearman's correlation between the true cosines of pairs of `words` and their vectors' cosines."""
    known = [word for word in words if f"w{word}" in wv]
    vectors = wv[[f"w{word}" for word in known]]
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    pairs = np.random.default_rng(0).integers(len(known), size=(2, 20_000))
    return spearmanr(*(rows[pairs].prod(axis=0).sum(axis=1) for rows in (MEANINGS[known], vectors)))[0]
