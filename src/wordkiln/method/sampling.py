"""The two distributions of training: which tokens are kept, and which words are drawn as negatives."""

from typing import NamedTuple

import numpy as np

# A probability is stored as a whole number of these parts.
CERTAIN = 2**31


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """The chance that subsampling keeps each word: (sqrt(c/t) + 1)·t/c."""
    if sample == 0:
        return np.ones(len(counts))
    # From 1 up, sample is a count, which gensim scales by this factor.
    threshold = int(sample * (3 + 5**0.5) / 2) if sample >= 1 else sample * float(counts.sum())
    share = threshold / np.maximum(counts, 1)
    return np.minimum(1.0, np.sqrt(share) + share)


def noise_probabilities(counts: np.ndarray, exponent: float) -> np.ndarray:
    """The chance of each word as a negative, in proportion to count**exponent."""
    logs = exponent * np.log(np.maximum(counts, 1))
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def thresholds(probabilities: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(probabilities, 0, 1) * CERTAIN).astype(np.uint32)


def alias_table(probabilities: np.ndarray) -> np.ndarray:
    """Walker's table. A uniform draw of row i gives word i under the row's threshold, and else its alias.

    Light words (under the mean) are topped up in turn by heavy ones. A heavy word that has given too much is
    topped up by the next, so running sums settle every row without a loop.

    For (1/4, 3/4), row 0 gives word 0 half of the time and else word 1, and row 1 always gives word 1.
    """
    scaled = probabilities * len(probabilities)
    is_heavy = scaled >= min(1.0, scaled.max())
    light, heavy = np.flatnonzero(~is_heavy), np.flatnonzero(is_heavy)
    taken = np.concatenate(([0.0], np.cumsum(1 - scaled[light])))
    spare = np.cumsum(np.maximum(scaled[heavy] - 1, 0))
    alias = np.arange(len(scaled))
    alias[light] = heavy[np.minimum(np.searchsorted(spare, taken[:-1], side="right"), len(heavy) - 1)]
    alias[heavy[:-1]] = heavy[1:]
    scaled[heavy] = 1 + spare - taken[np.minimum(np.searchsorted(taken, spare), len(light))]
    return np.stack((thresholds(scaled), alias.astype(np.uint32)), axis=1)


class Noise(NamedTuple):
    """The distribution that negative words are drawn from."""

    probabilities: np.ndarray
    aliases: np.ndarray
    likeliest: float

    @classmethod
    def of(cls, counts: np.ndarray, exponent: float) -> "Noise":
        probabilities = noise_probabilities(counts, exponent)
        return cls(probabilities, alias_table(probabilities), float(probabilities.max()))
