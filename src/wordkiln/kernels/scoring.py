"""Log-probabilities under hierarchical softmax."""

import functools
import math

import numpy as np
from numba import float32, uint64

from wordkiln.kernels.jit import entry


@functools.partial(entry, reorder=True)
def score_paths(
    inputs: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    path_starts: np.ndarray,
    paths: np.ndarray,
    syn1: np.ndarray,
    scores: np.ndarray,
) -> None:
    """scores[i] = log p(targets[i] | inputs[sources[i]])"""
    for i in range(len(targets)):
        source, shortfall, product = uint64(sources[i]), 0.0, 1.0
        for link in range(path_starts[targets[i]], path_starts[targets[i] + 1]):
            node, dot = uint64(paths[link] >> 1), float32(0)
            for column in range(uint64(syn1.shape[1])):
                dot += inputs[source, column] * syn1[node, column]
            # log σ(z) = min(z, 0) − log(1 + exp(−|z|)), which cannot overflow.
            z = dot * (2 * (paths[link] & 1) - 1)
            shortfall += 0.5 * (z - abs(z))
            product *= 1.0 + math.exp(-abs(dot))
        scores[i] = shortfall - math.log(product)
