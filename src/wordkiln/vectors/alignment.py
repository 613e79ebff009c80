"""Bring two sets of vectors into one space."""

from typing import TYPE_CHECKING

import numpy as np

from wordkiln.errors import ParameterError, UsageError
from wordkiln.method.procrustes import best_rotation
from wordkiln.method.search import as_real, unit
from wordkiln.vectors.matching import matching_rows

if TYPE_CHECKING:
    from wordkiln.vectors.keyed import KeyedVectors


def aligned_vectors(wv: "KeyedVectors", other: "KeyedVectors") -> np.ndarray:
    """The matrix of `wv`, turned so that its words lie as near as they can to the same words in `other`."""
    other = getattr(other, "wv", other)
    if not hasattr(other, "key_to_index"):
        raise UsageError(f"Expected a model or its vectors to align to, not {type(other).__name__}.")
    if other.vector_size != wv.vector_size:
        raise ParameterError(
            f"Vectors of size {wv.vector_size} cannot be aligned to vectors of size {other.vector_size}."
        )
    rows, other_rows = shared_rows(wv, other)
    if len(rows) < min(wv.vector_size, len(wv)):
        raise ParameterError(
            f"The two share {len(rows):,} words, and it takes {wv.vector_size} to fix a rotation of vectors "
            "of that size. The other words would land anywhere."
        )
    # At length 1, every word has the same say.
    source, target = unit(finite_rows(wv, rows)), unit(finite_rows(other, other_rows))
    vectors = wv.read_only_vectors
    return (as_real(vectors) @ best_rotation(source, target)).astype(vectors.dtype, copy=False)


def shared_rows(first: "KeyedVectors", second: "KeyedVectors") -> tuple[np.ndarray, np.ndarray]:
    """The rows, in each, of the words that both have."""
    matches = matching_rows(first.index_to_key, second)
    rows = np.flatnonzero(matches >= 0)
    if not len(rows):
        raise ParameterError(
            f"The two share no word. One starts with {first.index_to_key[:3]}, "
            f"and the other with {second.index_to_key[:3]}."
        )
    return rows, matches[rows]


def finite_rows(wv: "KeyedVectors", rows: np.ndarray) -> np.ndarray:
    """A copy of these vectors. One NaN among them would spoil the whole rotation."""
    vectors = as_real(wv.vectors[rows])
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise ParameterError(f"The vector of {wv.index_to_key[rows[np.argmin(finite)]]!r} is not finite.")
    return vectors
