"""Trained vectors and the questions that they answer. Nothing here imports Numba."""

from wordkiln.vectors.keyed import KeyedVectors, open_vectors

__all__ = ["KeyedVectors", "open_vectors"]
