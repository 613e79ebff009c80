"""The kernel's random choices follow their distributions."""

import itertools

import numpy as np
import pytest
from kernel_rig import Rig

from wordkiln.method import sampling

SMALL = {"vector_size": 17, "compute_loss": True}


def assert_follows(observed, expected):
    """Within 5 standard deviations in every cell."""
    assert (np.abs(observed - expected) <= 5 * np.sqrt(expected) + 1e-9).all()


def test_subsampling_keeps_each_word_at_its_rate():
    keep = np.array([1, 0.5, 0.1, 0.01, 0])
    rig = Rig([[0, 1, 2, 3, 4] * 2000], keep=keep, **SMALL)
    kept = [rig.trainer.scratch.words[: rig.train(seed=seed).kept].copy() for seed in range(20)]
    observed = np.bincount(np.concatenate(kept), minlength=5)
    assert observed[0] == 40_000
    assert_follows(observed, 40_000 * keep)


@pytest.mark.parametrize(("shrink", "shares"), [(True, [0, 0.2, 0.2, 0.2, 0.2, 0.2]), (False, [0] * 5 + [1])])
def test_radius(shrink, shares):
    rig = Rig([list(range(100)) * 100], shrink_windows=shrink, **SMALL)
    rig.train()
    positions = np.arange(10, 9990)
    first, end = rig.trainer.scratch.spans[positions].T
    assert np.array_equal(positions - first, end - 1 - positions)
    assert_follows(np.bincount(positions - first), len(positions) * np.array(shares))


@pytest.mark.parametrize("exponent", [0.75, 0, -1])
def test_negatives_follow_the_powered_counts(exponent):
    counts = np.array([5000, 900, 900, 70, 20, 3, 1])
    rig = Rig([list(range(7)) * 1400], counts=counts, ns_exponent=exponent, **SMALL)
    observed = np.zeros(7)
    for seed in range(5):
        rig.train(seed=seed)
        observed += np.bincount([rig.negatives(position)[seed] for position in range(9800)], minlength=7)
    assert_follows(observed, observed.sum() * counts ** float(exponent) / (counts ** float(exponent)).sum())


@pytest.mark.parametrize("cut", [1, 7, 64])
def test_jobs_that_cut_sentences_give_the_same_windows(cut):
    bounds = [0, 90, 91, 91, 95, 200]
    rig = Rig([list(range(a, b)) for a, b in itertools.pairwise(bounds)], keep=0.6, **SMALL)
    whole = [rig.window(position) for position in range(rig.train().kept)]
    pieces = []
    for start in range(0, 200, cut):
        kept = rig.train(start, min(start + cut, 200)).kept
        first = int((rig.trainer.scratch.words >= start).argmax())
        pieces += [rig.window(position) for position in range(first, first + kept)]
    assert pieces == whole
    for centre, context in whole:
        assert len(set(np.searchsorted(bounds, [centre, *context], side="right"))) == 1


@pytest.mark.parametrize("seed", range(20))
def test_alias_table_is_exact(seed):
    rng = np.random.default_rng(seed)
    weights = [np.ones(seed + 1), rng.integers(0, 3, 50) + 0.0, rng.zipf(1.2, 5000) ** 0.75][seed % 3]
    wanted = weights / weights.sum()
    thresholds, aliases = sampling.alias_table(wanted).T
    own = thresholds / sampling.CERTAIN
    np.testing.assert_allclose((own + np.bincount(aliases, 1 - own, len(own))) / len(own), wanted, atol=1e-9)


def test_keep_probabilities():
    counts = np.array([900, 90, 10])
    np.testing.assert_allclose(sampling.keep_probabilities(counts, 0.009), [0.11, 0.1**0.5 + 0.1, 1])
    np.testing.assert_allclose(sampling.keep_probabilities(counts, 3.5), [0.11, 0.1**0.5 + 0.1, 1])
    assert (sampling.keep_probabilities(counts, 0) == 1).all()
