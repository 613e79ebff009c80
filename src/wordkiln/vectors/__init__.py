"""Trained vectors and the questions that they answer. Nothing here imports Numba."""

from wordkiln._core.lazy import lazy_names
from wordkiln.vectors.keyed import KeyedVectors, open_vectors

__all__ = ["KeyedVectors", "open_vectors"]

__getattr__ = lazy_names(__name__, {})
