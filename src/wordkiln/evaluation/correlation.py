"""Pearson's and Spearman's correlation with their p-values, without SciPy."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Correlation(NamedTuple):
    """A coefficient and its two-sided p-value, under SciPy's names. Both are NaN where undefined."""

    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        return self.statistic


def pearson(first: ArrayLike, second: ArrayLike) -> Correlation:
    x, y = np.asarray(first, np.float64), np.asarray(second, np.float64)
    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return Correlation(math.nan, math.nan)
    r = float(np.corrcoef(x, y)[0, 1])
    freedom = len(x) - 2
    # Both tails of Student's t, for t = r·sqrt(freedom / (1 − r²)).
    return Correlation(r, _incomplete_beta(freedom / 2, 0.5, (1 - r) * (1 + r)) if freedom else 1.0)


def spearman(first: ArrayLike, second: ArrayLike) -> Correlation:
    return pearson(_ranks(first), _ranks(second))


def _ranks(values: ArrayLike) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(np.asarray(values), return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function I_x(a, b), by its continued fraction."""
    if x <= 0 or x >= 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):  # The fraction converges quickly only below this point.
        return 1 - _incomplete_beta(b, a, 1 - x)
    fraction = 1.0
    for m in range(100 + int(math.sqrt(a + b)), -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)
