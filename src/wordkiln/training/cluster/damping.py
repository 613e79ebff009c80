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
"""

from typing import NamedTuple

import numpy as np

from wordkiln.method.weights import check_bounded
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
# The heat of a matrix that every position trains, and that is therefore averaged.
ALWAYS_SETTLED = 1e6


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
            starts, steps = task.vocabulary.tree.paths
            visits = np.bincount(steps >> 1, np.repeat(kept, np.diff(starts)), len(weights["syn1"]))
            outputs["syn1"] = TARGET_SLOPE * visits
        if config.negative:
            draws = config.negative * kept.sum() * task.vocabulary.noise(config.ns_exponent).probabilities
            outputs["syn1neg"] = TARGET_SLOPE * kept + NEGATIVE_SLOPE * draws
        known = {"vectors": kept} | outputs
        moved = {name: updates * task.rates.get(name, 1) for name, updates in known.items()}
        self.heat = {
            name: moved.get(name, np.full(len(weights[name]), ALWAYS_SETTLED)).astype(np.float32)
            for name in weights
        }
        """For each row: its updates for each token, times its rate, and times σ′ if it is an output."""
        self._samples = {name: _typical_rows(heat) for name, heat in known.items() if heat.any()}
        self._slopes = {name: float(heat.sum() / kept.sum()) for name, heat in outputs.items() if heat.any()}

    def curvatures(self) -> dict[str, Curvature]:
        """Of each matrix's rows as the weights stand, for each unit of heat."""
        config, context = self._task.config, self._context
        samples = {name: self._weights[name][rows] for name, rows in self._samples.items()}
        for sample in samples.values():
            check_bounded(sample, self._task.bound, config.alpha)
        if not self._slopes:  # No row can change.
            nothing = Curvature.of(np.zeros((1, config.vector_size), np.float32))
            return dict.fromkeys(self._weights, nothing)
        spread = {name: sample / SAMPLES**0.5 for name, sample in samples.items()}
        common = {name: sample.mean(axis=0, keepdims=True) for name, sample in samples.items()}
        if config.sg:
            # Each side is held back along its own common direction too. The other side settles there at once
            # and is averaged, so a plain sum on this side would make that direction grow.
            to_inputs = to_outputs = float(context)
            met = {name: [spread["vectors"], common[name]] for name in self._slopes}
            outputs = {name: np.vstack((spread[name], common["vectors"])) for name in self._slopes}
        else:
            # The words of a context overlap in meaning: they act like half as many independent ones.
            apart, summed = context / 2, 1 if config.cbow_mean else context
            to_inputs, to_outputs = apart * summed / (context if config.average_error else 1), summed**2
            scatter = (samples["vectors"] - common["vectors"]) / (SAMPLES * apart) ** 0.5
            met, outputs = {name: [scatter, common["vectors"]] for name in self._slopes}, spread
        found = {name: Curvature.of(np.vstack(rows) * to_outputs**0.5) for name, rows in met.items()}
        weighted = [outputs[name] * (to_inputs * slope) ** 0.5 for name, slope in self._slopes.items()]
        return dict.fromkeys(self._weights, Curvature.of(np.vstack(weighted))) | found


def _typical_rows(heat: np.ndarray) -> np.ndarray:
    """Rows spread evenly over all updates."""
    running = np.cumsum(heat, dtype=np.float64)
    return np.searchsorted(running, (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
