"""The matrices that training changes."""

import numpy as np

from wordkiln._core.machine import memory_bytes
from wordkiln.errors import DivergenceError, LimitError

Weights = dict[str, np.ndarray]
"""By name: "vectors", and "syn1" and "syn1neg" for the objectives in use."""
OUTPUTS = ("syn1", "syn1neg")

# Rows in training start on a cache line, and hold whole SIMD registers.
ROW_FLOATS = 16
MAX_VOCABULARY = 100_000_000
# Trained weights stay under 100 or so.
RUNAWAY = 1e3


def padded_width(size: int) -> int:
    return -(-size // ROW_FLOATS) * ROW_FLOATS


def check_fits(words: int, size: int, matrices: int) -> None:
    advice = "Raise min_count, or lower max_final_vocab or vector_size."
    if words > MAX_VOCABULARY:
        raise LimitError(f"The vocabulary has {words:,} words, and the limit is {MAX_VOCABULARY:,}. {advice}")
    needed = 4 * matrices * words * padded_width(size)
    if needed > memory_bytes():
        raise LimitError(
            f"{words:,} words with vector_size={size} need {needed / 1e9:,.1f} GB of memory; this machine "
            f"has {memory_bytes() / 1e9:,.1f} GB. {advice}"
        )


def fill_at_random(vectors: np.ndarray, seed: int | list[int]) -> None:
    """Uniform in ±1/size."""
    np.random.default_rng(seed).random(dtype=np.float32, out=vectors)
    vectors *= 2
    vectors -= 1
    vectors /= vectors.shape[1]


def with_rows(matrix: np.ndarray | None, rows: int, size: int) -> np.ndarray:
    """The matrix, with rows of zeros added to make it `rows` long."""
    if matrix is not None and len(matrix) == rows:
        return matrix
    grown = np.zeros((rows, size), np.float32)
    if matrix is not None:
        grown[: len(matrix)] = matrix
    return grown


def magnitude(matrix: np.ndarray) -> float:
    """The largest absolute value, or NaN if there is one."""
    return float(np.maximum(matrix.max(initial=0), -matrix.min(initial=0)))


def check_bounded(matrix: np.ndarray, bound: float, alpha: float) -> None:
    largest = magnitude(matrix)
    if not largest <= bound:
        raise DivergenceError(
            f"Training diverged: a weight reached {largest:.3g}. Start again with an alpha below {alpha:g}."
        )
