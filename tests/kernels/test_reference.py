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
    outputs = [(stepped, 3 + k, label) for k, label in enumerate(labels)]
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
