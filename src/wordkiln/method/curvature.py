"""How sharply the loss bends around a word's input vector, which says how fast training takes back a push.

The second derivative for one prediction is the sum of σ′·θθᵀ over its outputs θ. The outputs all lean one
way, so it is about ten times as large along that direction as along any other.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.method.config import Config
from wordkiln.method.subword_rates import for_text

SAMPLE_SIZE = 256
# The sum of σ′ over one prediction's outputs, roughly.
SLOPES = {"syn1neg": 1.2, "syn1": 2.2}
# The curvature that is assumed in all other directions, as a multiple of the second steepest's. Lower values
# let shared n-grams learn faster, until they overshoot. In CBOW the pushes on a window's words add up.
OTHER_DIRECTIONS = {"cbow": (0.25, 0.25), "skip-gram": (0.03, 0.05)}  # In a small text, and a large one.


class Curvature(NamedTuple):
    """For each time that a word occurs, and times the learning rate."""

    usual: float
    steep: float
    steep_direction: np.ndarray
    """A unit vector."""
    rate: float
    """The learning rate itself."""


class CurvatureGauge:
    def __init__(
        self,
        config: Config,
        outputs: dict[str, np.ndarray],
        rows: np.ndarray,
        counts: np.ndarray,
        reach: int,
        tokens: int,
    ) -> None:
        """The text has the words `rows`, each `counts` times. `outputs` is read anew for each measurement.

        `tokens` is the size of all the text that the vocabulary was counted in.
        """
        name = "syn1neg" if config.negative else "syn1"
        self._outputs = outputs[name]
        if config.negative:
            drawn = np.cumsum(counts**0.75)
            self._sample = rows[drawn.searchsorted(np.linspace(0, drawn[-1], SAMPLE_SIZE))]
        else:  # Each level of the tree is passed about equally often.
            self._sample = np.geomspace(1, max(len(self._outputs) - 1, 1), SAMPLE_SIZE).astype(np.intp) - 1
        context = config.mean_context(reach)
        weight_in_input = 1 if config.sg or not config.cbow_mean else 1 / context
        share_of_error = 1 / context if config.average_error and not config.sg else 1
        slopes = SLOPES["syn1neg"] * bool(config.negative) + SLOPES["syn1"] * config.hs
        self._factor = context * weight_in_input * share_of_error * slopes
        self._other_directions = for_text(tokens, OTHER_DIRECTIONS[config.architecture])

    def measure(self, rate: float) -> Curvature:
        sample = self._outputs[self._sample]
        direction, along = _principal_axis(sample)
        _, across = _principal_axis(sample - along[:, None] * direction)
        steep, second = (rate * self._factor * float(np.square(each).mean()) for each in (along, across))
        usual = second * self._other_directions
        return Curvature(usual, max(steep, usual), direction, rate)


def _principal_axis(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By power iteration; and each row's part along it. `einsum` wakes no BLAS threads, which would spin."""
    along = np.linspace(0, 1, len(rows), dtype=np.float32)
    for _ in range(3):
        direction = np.einsum("i,ij->j", along, rows)
        direction /= np.sqrt(np.square(direction).sum()) + np.float32(1e-30)
        along = np.einsum("ij,j->i", rows, direction)
    return direction, along
