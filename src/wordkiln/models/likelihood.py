"""The model as a language model: the probability of a word, given an input."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from wordkiln._core.machine import available_cores
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree

# Bounds the memory that one pass over a stretch of text takes.
PIECE_VALUES = 2**22


def flat_log_probabilities(inputs: np.ndarray, syn1neg: np.ndarray) -> np.ndarray:
    """log p(word | input) for every word, by a softmax over the outputs of negative sampling."""
    scores = inputs @ syn1neg.T
    scores -= scores.max(axis=-1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=-1, keepdims=True))
    return scores


def tree_log_probabilities(x: np.ndarray, syn1: np.ndarray, tree: Tree) -> np.ndarray:
    """log p(word | x) for every word, under hierarchical softmax."""
    starts, paths = tree.paths
    scores = (syn1 @ x).astype(np.float64)
    by_link = -np.logaddexp(0, np.stack((scores, -scores), axis=1)).ravel()
    return np.add.reduceat(by_link[paths], starts[:-1]) if len(paths) else np.zeros(1)


def score_sentences(
    words: np.ndarray,
    offsets: np.ndarray,
    vectors: np.ndarray,
    outputs: np.ndarray,
    tree: Tree | None,
    config: Config,
) -> np.ndarray:
    """Each sentence's log-probability: the sum over all that training predicts, with full windows."""
    from wordkiln.kernels.likelihood import sum_contexts

    reach = min(config.window, int(np.diff(offsets).max(initial=0)))
    piece = max(1, PIECE_VALUES // (8 * (config.vector_size + 8 * reach)))

    def score_piece(start: int) -> tuple[int, np.ndarray]:
        centres = np.arange(start, min(start + piece, len(words)))
        sentences = np.searchsorted(offsets, centres, side="right") - 1
        firsts = np.maximum(offsets[sentences], centres - reach)
        ends = np.minimum(offsets[sentences + 1], centres + reach + 1)
        sizes = ends - firsts - 1
        if config.sg:
            # Pairs are symmetric, so they are grouped by target, whose path then stays in the cache.
            owners = np.repeat(np.arange(len(centres)), sizes)
            others = np.arange(len(owners)) + (firsts + sizes - np.cumsum(sizes))[owners]
            others += others >= centres[owners]
            distinct, places = np.unique(words[firsts[0] : ends[-1]], return_inverse=True)
            inputs, sources = vectors[distinct], places[others - firsts[0]]
        else:
            inputs = np.zeros((len(centres), config.vector_size), np.float32)
            sum_contexts(vectors, words, centres, firsts, ends, inputs)
            if config.cbow_mean:
                inputs /= np.maximum(sizes, 1).astype(np.float32)[:, None]
            owners = sources = np.arange(len(centres))
        scores = _score_pairs(inputs, sources, words[centres][owners], outputs, tree)
        return sentences[0], np.bincount(sentences[owners] - sentences[0], scores)

    totals = np.zeros(len(offsets) - 1)
    with ThreadPoolExecutor(min(config.workers, available_cores())) as pool:
        # The flat softmax is a matrix product, which uses every core by itself.
        mapper = pool.map if tree and len(words) > piece else map
        for first, sums in mapper(score_piece, range(0, len(words), piece)):
            totals[first : first + len(sums)] += sums
    return totals


def _score_pairs(
    inputs: np.ndarray, sources: np.ndarray, targets: np.ndarray, outputs: np.ndarray, tree: Tree | None
) -> np.ndarray:
    """log p(targets[i] | inputs[sources[i]])"""
    scores = np.empty(len(targets))
    if tree:
        from wordkiln.kernels.likelihood import path_scorer

        path_scorer(outputs.shape[1])(inputs, sources, targets, *tree.paths, outputs, scores)
        return scores
    batch = max(1, PIECE_VALUES // len(outputs))
    for first in range(0, len(inputs), batch):
        chosen = np.flatnonzero((sources >= first) & (sources < first + batch))
        table = flat_log_probabilities(inputs[first : first + batch], outputs)
        scores[chosen] = table[sources[chosen] - first, targets[chosen]]
    return scores
