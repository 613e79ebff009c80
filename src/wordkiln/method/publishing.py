"""The vectors that users get from the weights, where those are not simply the inputs."""

from dataclasses import dataclass

import numpy as np

from wordkiln.method.config import Config
from wordkiln.method.vocabulary import NEW, taken
from wordkiln.method.weights import INPUTS, Weights

# Position weights turn the inputs towards grammar, so the outputs get more of a say.
POSITIONAL_OUTPUT_LENGTH = 1.5
# A shorter output has learnt nothing yet, and is not blown up to its input's length.
LEAST_OUTPUT_LENGTH = 1e-3


def publishes_inputs(config: Config) -> bool:
    """Whether the vectors are the input matrix itself, which is then shared and not copied."""
    return not config.add_outputs


def derived_vectors(weights: Weights, config: Config) -> np.ndarray:
    """A new matrix with a vector for each word."""
    if publishes_inputs(config):
        return weights[INPUTS].copy()
    inputs, outputs = weights[INPUTS], weights["syn1neg"]
    if not config.balance_outputs:
        return inputs + outputs
    wanted, present = (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] for rows in (inputs, outputs))
    if config.position_weights:
        wanted *= POSITIONAL_OUTPUT_LENGTH
    vectors = outputs * (wanted / np.maximum(present, LEAST_OUTPUT_LENGTH))
    vectors += inputs
    return vectors


@dataclass(frozen=True, eq=False)
class Publication:
    """What is known of vectors that stand apart from the inputs, and that the user may write to."""

    checksums: np.ndarray
    """Of each vector as it was left. NumPy reports no writes, so this is how an edit shows."""
    is_as_set: np.ndarray
    """The words whose vectors the user has set. Each is its own input, and nothing is added to it."""

    @classmethod
    def begin(cls, vectors: np.ndarray, is_locked: np.ndarray) -> "Publication":
        """For vectors that still equal the inputs."""
        return cls(row_checksums(vectors), np.array(is_locked))

    def rearranged(self, sources: np.ndarray, vectors: np.ndarray, is_locked: np.ndarray) -> "Publication":
        checksums, is_as_set, is_new = (
            taken(self.checksums, sources, 0),
            taken(self.is_as_set, sources, 0),
            sources == NEW,
        )
        checksums[is_new], is_as_set[is_new] = row_checksums(vectors[is_new]), is_locked[is_new]
        return Publication(checksums, is_as_set)


def row_checksums(vectors: np.ndarray) -> np.ndarray:
    bits = np.ascontiguousarray(vectors, np.float32).view(np.uint32)
    # Odd factors, so that a change of any one value changes the sum.
    factors = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64) | np.uint64(1)
    return np.einsum("ij,j->i", bits, factors)
