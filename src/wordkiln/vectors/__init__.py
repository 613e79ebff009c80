"""Trained vectors and the questions that they answer. Nothing here imports Numba."""

from wordkiln.vectors.keyed import KeyedVectors

__all__ = ["KeyedVectors"]
