"""Cosine search on plain arrays. A zero vector has similarity 0 with everything."""

from collections.abc import Collection, Sequence

import numpy as np


def as_real(array: np.ndarray) -> np.ndarray:
    """The array in a type that BLAS takes and whose squares do not overflow."""
    return array if array.dtype in (np.float32, np.float64) else array.astype(np.float32)


def row_norms(vectors: np.ndarray) -> np.ndarray:
    vectors = as_real(vectors)
    return np.sqrt(np.vecdot(vectors, vectors))


def divisors(norms: np.ndarray) -> np.ndarray:
    """Norms that are safe to divide by."""
    return np.where(norms == 0, 1, norms)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector, or each row of a matrix, scaled to length 1."""
    return vectors / divisors(row_norms(vectors))[..., None]
