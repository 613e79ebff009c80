"""The model as a language model: the probability of a word, given an input."""

import numpy as np

from wordkiln._core.parallel import map_in_order
from wordkiln.kernels.likelihood import path_scorer, sum_contexts
from wordkiln.method.config import Config
from wordkiln.method.huffman import Tree
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import INPUTS, Weights
from wordkiln.models.recommend import Predictor

# Bounds the memory that one pass over a stretch of text takes.
PIECE_VALUES = 2**22


def predictor(config: Config, vocabulary: Vocabulary, weights: Weights) -> Predictor:
    """For contexts in no order, in which every word gets the mean of the position weights."""
    scale = weights["positions"].mean(axis=0) if config.position_weights else 1
    return Predictor(
        keys=vocabulary.keys,
        rows=vocabulary.index,
        inputs=lambda rows: weights[INPUTS][rows] * scale,
        outputs=weights["syn1neg" if config.negative else "syn1"],
        tree=None if config.negative else vocabulary.tree,
        counts=vocabulary.counts,
        ns_exponent=config.ns_exponent,
        is_mean=bool(config.cbow_mean),
    )


def score_sentences(
    words: np.ndarray,
    offsets: np.ndarray,
    config: Config,
    vocabulary: Vocabulary,
    weights: Weights,
    workers: int | None,
) -> np.ndarray:
    """Each sentence's log-probability: the sum over all that training predicts, with full windows."""
    vectors = np.asarray(weights[INPUTS], np.float32)
    outputs, tree = (weights["syn1"], vocabulary.tree) if config.hs else (weights["syn1neg"], None)
    positions = np.array(weights["positions"] if config.position_weights else np.zeros((0, 0)), np.float32)
    reach = config.reach(int(np.diff(offsets).max(initial=0)))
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
            sum_contexts(vectors, positions, words, centres, firsts, ends, inputs)
            if config.cbow_mean:
                inputs /= np.maximum(sizes, 1).astype(np.float32)[:, None]
            owners = sources = np.arange(len(centres))
        scores = _score_pairs(inputs, sources, words[centres][owners], outputs, tree)
        return sentences[0], np.bincount(sentences[owners] - sentences[0], scores)

    totals = np.zeros(len(offsets) - 1)
    starts = ((start,) for start in range(0, len(words), piece))
    # The flat softmax is a matrix product, which uses every core by itself.
    with map_in_order(score_piece, starts, workers if tree else 1) as pieces:
        for first, sums in pieces:
            totals[first : first + len(sums)] += sums
    return totals.astype(np.float32)


def _score_pairs(
    inputs: np.ndarray, sources: np.ndarray, targets: np.ndarray, outputs: np.ndarray, tree: Tree | None
) -> np.ndarray:
    """log p(targets[i] | inputs[sources[i]])"""
    scores = np.empty(len(targets))
    if tree:
        path_scorer(outputs.shape[1])(inputs, sources, targets, *tree.paths, outputs, scores)
        return scores
    batch = max(1, PIECE_VALUES // len(outputs))
    for first in range(0, len(inputs), batch):
        chosen = np.flatnonzero((sources >= first) & (sources < first + batch))
        table = _log_softmax(inputs[first : first + batch] @ outputs.T)
        scores[chosen] = table[sources[chosen] - first, targets[chosen]]
    return scores


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    scores -= scores.max(axis=-1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=-1, keepdims=True))
    return scores
