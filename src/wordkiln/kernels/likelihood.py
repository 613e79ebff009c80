"""The inner loops of `score`."""

import functools
import math
from typing import Any

import numpy as np
from numba import float32, uint64

from wordkiln._core.jit import entry


@entry
def sum_contexts(
    vectors: np.ndarray,
    positions: np.ndarray,
    words: np.ndarray,
    centres: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to sums[i] the vectors of words[firsts[i]:ends[i]], leaving out position centres[i].

    Each is multiplied by its row of `positions`, unless that is empty.
    """
    for i in range(uint64(len(centres))):
        for position in range(firsts[i], ends[i]):
            word, distance = uint64(words[position]), position - centres[i]
            if distance and len(positions):
                place = uint64(len(positions) // 2 + distance - (distance > 0))
                for column in range(uint64(vectors.shape[1])):
                    sums[i, column] += vectors[word, column] * positions[place, column]
            elif distance:
                for column in range(uint64(vectors.shape[1])):
                    sums[i, column] += vectors[word, column]


@functools.cache
def path_scorer(size: int) -> Any:
    def score_paths(
        inputs: np.ndarray,
        sources: np.ndarray,
        targets: np.ndarray,
        path_starts: np.ndarray,
        paths: np.ndarray,
        syn1: np.ndarray,
        scores: np.ndarray,
    ) -> None:
        """scores[i] = log p(targets[i] | inputs[sources[i]]) under hierarchical softmax."""
        for i in range(len(targets)):
            source, shortfall, product = uint64(sources[i]), 0.0, 1.0
            for link in range(uint64(path_starts[targets[i]]), uint64(path_starts[targets[i] + 1])):
                node, dot = uint64(paths[link] >> 1), float32(0)
                for column in range(uint64(size)):
                    dot += inputs[source, column] * syn1[node, column]
                # log σ(z) = min(z, 0) − log(1 + exp(−|z|)), which cannot overflow.
                z = dot * (2 * (paths[link] & 1) - 1)
                shortfall += 0.5 * (z - abs(z))
                product *= 1.0 + math.exp(-abs(dot))
            scores[i] = shortfall - math.log(product)

    return entry(score_paths, reorder=True)
