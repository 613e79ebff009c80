"""Weight decay: before each epoch the rows shrink, so that a long run does not learn its text by heart."""

import operator
from typing import NamedTuple

import numpy as np

from wordkiln._core.arithmetic import ceil_div
from wordkiln._core.pages import in_slices
from wordkiln._core.parallel import call_each
from wordkiln.method.config import Config
from wordkiln.method.rates import Lesson, frequencies
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import BLOCK_FLOATS

# The penalty on a row's squared length is this times the root of its count, as the noise in its data is.
STRENGTH = {"cbow": 0.7, "skip-gram": 1.2}
# Each word of CBOW's context takes the whole error, so a wider one needs more, up to this many times as wide.
DEFAULT_CONTEXT, WIDEST = 6, 4
# A word this frequent needs no more.
MOST_COUNT = 1000
# No row shrinks by more than e to this power at once.
MOST_SHRINK = 1.5
# Below this share of a matrix, rows are picked out, and the rest is left untouched.
FEW_ROWS = 1 / 8


class Decay(NamedTuple):
    pulls: dict[str, tuple[np.ndarray, np.ndarray]]
    """By the name of the matrix: some rows, and how hard each is pulled to zero for each unit of the rate."""

    def factors(self, name: str, length: int, rate: float) -> np.ndarray:
        """What an epoch at `rate` multiplies each row by, as a column."""
        factors = np.ones((length, 1), np.float32)
        if name in self.pulls:
            rows, pulls = self.pulls[name]
            factors[rows] = _shrinkage(pulls, rate)
        return factors

    def apply(self, matrices: dict[str, np.ndarray], rate: float, workers: int | None = None) -> None:
        for name, (rows, pulls) in self.pulls.items():
            matrix = matrices[name]
            if len(rows) < FEW_ROWS * len(matrix):
                matrix[rows] *= _shrinkage(pulls, rate)
            else:
                factors, step = self.factors(name, len(matrix), rate), ceil_div(BLOCK_FLOATS, matrix.shape[1])
                blocks = zip(in_slices(matrix, step), in_slices(factors, step), strict=True)
                call_each(operator.imul, blocks, workers)


def _shrinkage(pulls: np.ndarray, rate: float) -> np.ndarray:
    return np.exp(-np.minimum(rate * pulls, MOST_SHRINK)).astype(np.float32)[:, None]


NO_DECAY = Decay({})


def row_decay(
    config: Config,
    vocabulary: Vocabulary,
    lesson: Lesson,
    rates: dict[str, np.ndarray],
    locks: np.ndarray,
) -> Decay:
    """Only what this corpus can teach again may fade: not a vector from outside, or from another text."""
    if not config.adaptive or config.has_ngrams:
        return NO_DECAY
    counted = frequencies(vocabulary)
    # It fades out with the raised rates, where no word is rarer than another.
    strength = STRENGTH[config.architecture] * min(counted.need - 1, 1)
    if not config.sg:
        strength *= min(max(lesson.context / DEFAULT_CONTEXT, 1), WIDEST) ** 0.5

    def penalties(counts: np.ndarray) -> np.ndarray:
        return strength * np.sqrt(np.minimum(counts, MOST_COUNT))

    rows = lesson.rows
    words = penalties(counted.words[rows]) * lesson.shares**2 * np.isfinite(lesson.passes)
    unlocked = np.clip(np.broadcast_to(locks, len(vocabulary))[rows], 0, 1)
    pulls = {"vectors": (rows, words * rates["vectors"][rows] * unlocked)}
    if config.negative:
        pulls["syn1neg"] = rows, words * rates["syn1neg"][rows]
    if config.hs and lesson.share == 1 and np.isfinite(lesson.typical_passes):
        pulls["syn1"] = np.arange(len(counted.nodes)), penalties(counted.nodes) * rates.get("syn1", 1)
    return Decay(pulls)
