"""Orthogonal Procrustes: turn one set of vectors to lie on another."""

import numpy as np


def best_rotation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The orthogonal matrix `R` that brings the rows of `source @ R` nearest to those of `target`.

    `source` may have fewer columns than `target`. Either way `R` keeps every length and angle.
    """
    left, _, right = np.linalg.svd((source.T @ target).astype(np.float64), full_matrices=False)
    return (left @ right).astype(source.dtype)
