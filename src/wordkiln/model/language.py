"""The model as a language model: the probability of a word, given an input."""

from collections.abc import Iterator

import numpy as np

from wordkiln.huffman import Tree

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
    window: int,
    sg: int,
    mean: int,
) -> np.ndarray:
    """Each sentence's log-probability: the sum over all that training predicts, with full windows."""
    totals = np.zeros(len(offsets) - 1)
    piece = max(1, PIECE_VALUES // (8 * vectors.shape[1]))
    for start in range(0, len(words), piece):
        centres = np.arange(start, min(start + piece, len(words)))
        sentences = np.searchsorted(offsets, centres, side="right") - 1
        neighbours = _neighbours(centres, offsets[sentences], offsets[sentences + 1], window)
        if sg:
            pairs = list(neighbours) or [(centres[:0], centres[:0])]
            owners, others = (np.concatenate(side) for side in zip(*pairs, strict=True))
            distinct, sources = np.unique(words[centres], return_inverse=True)
            inputs, sources, targets = vectors[distinct], sources[owners], words[others]
        else:
            inputs, sizes = (
                np.zeros((len(centres), vectors.shape[1]), np.float32),
                np.zeros((len(centres), 1)),
            )
            for owners, others in neighbours:
                inputs[owners] += vectors[words[others]]
                sizes[owners] += 1
            inputs /= np.maximum(sizes, 1) if mean else 1
            owners = sources = np.arange(len(centres))
            targets = words[centres]
        scores = _score_pairs(inputs, sources, targets, outputs, tree)
        sums = np.bincount(sentences[owners] - sentences[0], scores)
        totals[sentences[0] : sentences[0] + len(sums)] += sums
    return totals


def _neighbours(
    centres: np.ndarray, firsts: np.ndarray, ends: np.ndarray, window: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each place in a window: which centres have a word there, and its position."""
    for distance in range(1, min(window + 1, int((ends - firsts).max()))):
        for others in centres - distance, centres + distance:
            owners = np.flatnonzero((others >= firsts) & (others < ends))
            yield owners, others[owners]


def _score_pairs(
    inputs: np.ndarray, sources: np.ndarray, targets: np.ndarray, outputs: np.ndarray, tree: Tree | None
) -> np.ndarray:
    """log p(targets[i] | inputs[sources[i]])"""
    scores = np.empty(len(targets))
    if tree:
        from wordkiln.kernels.scoring import score_paths

        score_paths(inputs, sources, targets, *tree.paths, outputs, scores)
        return scores
    batch = max(1, PIECE_VALUES // len(outputs))
    for first in range(0, len(inputs), batch):
        chosen = np.flatnonzero((sources >= first) & (sources < first + batch))
        table = flat_log_probabilities(inputs[first : first + batch], outputs)
        scores[chosen] = table[sources[chosen] - first, targets[chosen]]
    return scores
