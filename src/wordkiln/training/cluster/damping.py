"""The merge rule: how much of the workers' summed changes a row takes.

Near its optimum, along a direction of curvature λ, training closes the share 1 − exp(−x) of a row's distance,
where x is λ times the rate summed over the row's updates. N workers that share those updates each close
1 − exp(−x/N), from the same start. So their sum is scaled by

    f(x) = (1 − exp(−x)) / (N (1 − exp(−x/N)))

which is 1 for a row far from settling (the sum) and 1/N for one that each worker settles alone (the mean).

That also averages away the noise of training, which is what keeps skip-gram's vectors from growing along the
direction that they share. One machine would leave f(2x) of the variance, and the scaled sum leaves f(x)².
The difference is put back with the contrast: the changes of half the workers minus those of the other half.

A row's curvature is the second moment of the rows that it meets, times σ′. A few directions stand out in it,
above all the one that all words have in common, so these get factors of their own.

So x = curvature × heat × exposure. A row's heat is its number of updates for each token of the corpus, and
the exposure is the learning rate summed over the tokens since the row was last merged.
"""

from typing import NamedTuple

import numpy as np

from wordkiln.method.weights import INPUTS, check_bounded
from wordkiln.training.cluster.changes import blend_changes
from wordkiln.training.task import Task

# Typical values of σ′.
TARGET_SLOPE = 0.2
NEGATIVE_SLOPE = 0.05
# Workers learn from each other late, which costs about a point of accuracy. So a row that is far from
# settling goes up to this share beyond the sum. At 1, CBOW behaves as if its rate were raised.
CATCH_UP = 0.4
SAMPLES = 512
DIRECTIONS = 8
POWER_STEPS = 3

Samples = dict[str, np.ndarray]
"""Some rows for each matrix, by its name."""


class Curvature(NamedTuple):
    directions: np.ndarray
    """Orthonormal columns."""
    values: np.ndarray
    """Along each direction, and last the mean along all others."""

    @classmethod
    def of(cls, rows: np.ndarray) -> "Curvature":
        """The leading directions of rowsᵀ·rows, by subspace iteration."""
        size = rows.shape[1]
        basis = np.random.default_rng(0).standard_normal((size, min(DIRECTIONS, size)), np.float32)
        for _ in range(POWER_STEPS):
            basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
        projected = rows @ basis
        values, turn = np.linalg.eigh(projected.T @ projected)
        rest = (np.vdot(rows, rows) - values.sum()) / max(1, size - len(values))
        return cls(basis @ turn, np.maximum(np.append(values, rest), 0).astype(np.float32))

    def merge(self, totals: np.ndarray, lengths: np.ndarray, exposures: np.ndarray, out: np.ndarray) -> None:
        """Write each row's merged change to `out`, from what `add_changes` made. totals[2] is scratch."""
        plain, signed, squares = lengths + np.float32(1e-30)
        # Changes of equal length count as a worker each; a word that only one worker met counts as one.
        workers = np.maximum(plain**2 / squares, 1)
        x = np.maximum(self.values[:, None] * exposures, np.float32(1e-6))
        together, alone = np.expm1(-x), np.expm1(-x / workers)
        damping = together / (workers * alone)
        noise = np.sqrt(np.maximum(damping * ((2 + together) / (2 + alone) - damping), 0))
        damping *= 1 + CATCH_UP * (damping - 1 / workers)
        # Where the signs do not balance, the contrast holds a part of the sum.
        factors = np.stack((damping - noise * (signed / plain), noise))
        along = (totals[:2] @ self.directions) * (factors[:, :-1] - factors[:, -1:]).transpose(0, 2, 1)
        np.matmul(along.sum(axis=0), self.directions.T, out=totals[2])
        blend_changes(totals, factors[:, -1].copy(), out)


class Damping:
    def __init__(
        self, task: Task, frequencies: np.ndarray, reach: int, weights: dict[str, np.ndarray]
    ) -> None:
        """`frequencies` has each word's share of the corpus's tokens."""
        self._task, self._weights = task, weights
        config, kept = task.config, frequencies * task.vocabulary.keep
        self._context = config.mean_context(reach)
        outputs = {}
        if config.hs and task.vocabulary.tree:
            starts, links = task.vocabulary.tree.paths
            visits = np.bincount(links >> 1, np.repeat(kept, np.diff(starts)), len(weights["syn1"]))
            outputs["syn1"] = TARGET_SLOPE * visits
        if config.negative:
            draws = config.negative * kept.sum() * task.vocabulary.noise(config.ns_exponent).probabilities
            outputs["syn1neg"] = TARGET_SLOPE * kept + NEGATIVE_SLOPE * draws
        updates = {INPUTS: kept} | outputs
        self._samples = {name: _typical_rows(each) for name, each in updates.items() if each.any()}
        self._slopes = {name: float(each.sum() / kept.sum()) for name, each in outputs.items() if each.any()}
        if "positions" in weights:
            updates["positions"] = np.full(len(weights["positions"]), kept.sum())
        self.heat = {name: (updates[name] * task.rates.get(name, 1)).astype(np.float32) for name in weights}
        """For each row: its updates for each token, times its rate, and times σ′ if it is an output."""

    def curvatures(self) -> dict[str, Curvature]:
        """Of each matrix's rows as the weights stand, for each unit of heat."""
        config = self._task.config
        samples = {name: self._weights[name][rows] for name, rows in self._samples.items()}
        for sample in samples.values():
            check_bounded(sample, self._task.bound, config.alpha)
        if not self._slopes:  # No row can change.
            return dict.fromkeys(self._weights, Curvature.of(np.zeros((1, config.vector_size), np.float32)))
        inputs = samples.pop(INPUTS)
        met = self._met_in_skip_gram(inputs, samples) if config.sg else self._met_in_cbow(inputs, samples)
        curvatures = {name: Curvature.of(rows) for name, rows in met.items()}
        # A matrix without heat, such as the tree of a single word, is never changed.
        return dict.fromkeys(self._weights, curvatures[INPUTS]) | curvatures

    def _met_in_skip_gram(self, inputs: np.ndarray, outputs: Samples) -> Samples:
        """For each matrix, rows R such that RᵀR is the curvature of its own rows.

        Each side is held back along its own common direction too. The other side settles there at once and is
        averaged, so a plain sum on this side would make that direction grow.
        """
        pairs = float(self._context)
        met = {
            name: np.vstack((_spread(inputs), _common(rows))) * pairs**0.5 for name, rows in outputs.items()
        }
        met[INPUTS] = np.vstack(
            [
                np.vstack((_spread(rows), _common(inputs))) * (pairs * self._slopes[name]) ** 0.5
                for name, rows in outputs.items()
            ]
        )
        return met

    def _met_in_cbow(self, inputs: np.ndarray, outputs: Samples) -> Samples:
        """The same for CBOW, whose outputs meet the mean or the sum of a context."""
        config, context = self._task.config, self._context
        # The words of a context overlap in meaning: they act like half as many independent ones.
        independent = context / 2
        length = 1 if config.cbow_mean else context
        error_share = length / (context if config.average_error else 1)
        # Position weights multiply each column of the inputs, and of their errors.
        positions = self._weights.get("positions")
        gain = 1 if positions is None else np.sqrt(np.mean(positions**2, axis=0))

        scatter = (inputs - _common(inputs)) / independent**0.5
        contexts = np.vstack((_spread(scatter), _common(inputs))) * gain * length
        errors = [_spread(rows) * (error_share * self._slopes[name]) ** 0.5 for name, rows in outputs.items()]
        met = dict.fromkeys(outputs, contexts) | {INPUTS: np.vstack(errors) * gain * independent**0.5}
        if positions is not None:
            # The samples are in order of frequency, and any input can meet any output.
            mixed = np.random.default_rng(0).permutation(scatter) + _common(inputs)
            met["positions"] = np.vstack([rows * mixed for rows in errors])
        return met


def _common(sample: np.ndarray) -> np.ndarray:
    return sample.mean(axis=0, keepdims=True)


def _spread(sample: np.ndarray) -> np.ndarray:
    """Scaled so that the product of its transpose with it is the sample's second moment."""
    return sample / len(sample) ** 0.5


def _typical_rows(updates: np.ndarray) -> np.ndarray:
    """Rows spread evenly over all updates."""
    running = np.cumsum(updates, dtype=np.float64)
    return np.searchsorted(running, (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
