"""The float64 reference climbs the log-likelihood: its steps match finite differences."""

import numpy as np
import pytest
import reference


@pytest.mark.parametrize("size", [1, 17, 100, 300])
@pytest.mark.parametrize("labels", [[1, 0, 0, 0], [0, 1, 1, 0]], ids=["negatives", "path"])
@pytest.mark.parametrize("architecture", ["cbow-mean", "cbow-sum", "skip-gram"])
def test_step_is_the_gradient(architecture, labels, size):
    rng = np.random.default_rng(size)
    weights = rng.normal(size=(7, size)) / size**0.25 / 2
    context, labels = [0, 1, 2], np.array(labels)

    def objective(weights):
        xs = {"cbow-mean": [weights[:3].mean(0)], "cbow-sum": [weights[:3].sum(0)], "skip-gram": weights[:3]}
        return sum(reference.log_likelihood(x, weights[3:], labels) for x in xs[architecture])

    stepped, rate = weights.copy(), 1e-7
    outputs = [(stepped, 3 + k, label, 1) for k, label in enumerate(labels)]
    if architecture == "skip-gram":
        loss = reference.skip_gram(stepped, context, outputs, rate)
    else:
        # The exact gradient of a mean divides the error, and that of a sum does not.
        is_mean = architecture == "cbow-mean"
        loss = reference.cbow(stepped, context, outputs, rate, mean=is_mean, average_error=is_mean)
    assert loss == pytest.approx(-objective(weights))
    for row in range(7):
        for column in {0, size // 2, size - 1}:
            nudge = np.zeros_like(weights)
            nudge[row, column] = 1e-6
            slope = (objective(weights + nudge) - objective(weights - nudge)) / 2e-6
            assert (stepped - weights)[row, column] / rate == pytest.approx(slope, abs=1e-6)


def test_position_weights_climb_the_gradient():
    rng = np.random.default_rng(0)
    weights, labels, rate = rng.normal(size=(8, 5)), np.array([1, 0]), 1e-7

    def objective(weights):
        return reference.log_likelihood((weights[:3] * weights[3:6]).sum(0), weights[6:], labels)

    stepped = weights.copy()
    outputs = [(stepped, 6, 1, 1), (stepped, 7, 0, 1)]
    reference.cbow(stepped, [0, 1, 2], outputs, rate, mean=False, weights=stepped[3:6])
    for nudge in np.eye(weights.size).reshape(-1, *weights.shape):
        slope = (objective(weights + 1e-6 * nudge) - objective(weights - 1e-6 * nudge)) / 2e-6
        assert ((stepped - weights) * nudge).sum() / rate == pytest.approx(slope, abs=1e-5)
