"""The merge rule against the cases whose answers are known."""

import numpy as np
import pytest

from wordkiln.method.config import Config
from wordkiln.training.cluster import damping
from wordkiln.training.cluster.damping import Curvature
from wordkiln.training.cluster.replica import Shard
from wordkiln.training.cluster.rounds import BANDS, Rounds, bands_of
from wordkiln.training.threads.plan import read_only

ROWS, SIZE, WORKERS = 2000, 12, 8
RNG = np.random.default_rng(0)
# One steep direction, and a flat rest.
VALUES = np.array([50] + [1] * (SIZE - 1))
CURVATURE = Curvature.of(np.diag(VALUES**0.5).astype(np.float32))


def merge(changes, exposure, signs=(1.0, -1.0) * (WORKERS // 2)):
    """Returns the merged change, and how many rows travelled."""
    live = np.zeros((ROWS, SIZE), np.float32)
    shard = Shard("vectors", 0, live, np.arange(ROWS, dtype=np.int32), np.empty((3, 300, SIZE), np.float32))
    received = []
    for change in changes:
        live[:] = change
        received.append([read_only(array.copy()) for array in shard.changes()])
    merged = shard.merged(received, signs, CURVATURE, np.full(ROWS, exposure, np.float32))
    live[:] = 0
    shard.apply(*map(read_only, merged))
    return live, len(merged[0])


@pytest.fixture
def no_catching_up(monkeypatch):
    monkeypatch.setattr(damping, "CATCH_UP", 0.0)


@pytest.mark.usefixtures("no_catching_up")
@pytest.mark.parametrize("exposure", [1e-4, 0.03, 1, 1000])
@pytest.mark.parametrize("busy", [1, 3, WORKERS])
def test_rows_get_as_near_their_optimum_as_on_one_machine(exposure, busy):
    optimum = RNG.uniform(0.5, 2, (ROWS, SIZE)) * RNG.choice([-1, 1], (ROWS, SIZE))
    alone = optimum * -np.expm1(-exposure * VALUES / busy)
    merged, _ = merge([alone] * busy + [0] * (WORKERS - busy), exposure)
    assert np.allclose(merged, optimum * -np.expm1(-exposure * VALUES), rtol=0.01, atol=0)


@pytest.mark.parametrize(
    ("exposure", "busy", "beyond"), [(1e-5, WORKERS, 1.35), (1e-5, 2, 1.2), (1e-5, 1, 1), (1000, WORKERS, 1)]
)
def test_only_unsettled_rows_that_several_workers_met_catch_up(exposure, busy, beyond):
    alone = np.ones((ROWS, SIZE)) * -np.expm1(-exposure * VALUES / busy)
    merged, _ = merge([alone] * busy + [0] * (WORKERS - busy), exposure)
    assert np.allclose(merged, beyond * -np.expm1(-exposure * VALUES), rtol=0.01, atol=0)


def test_catching_up_passes_the_optimum_by_under_a_tenth():
    for exposure in np.geomspace(0.01, 100, 17):
        alone = np.ones((ROWS, SIZE)) * -np.expm1(-exposure * VALUES / WORKERS)
        assert merge([alone] * WORKERS, exposure)[0].max() < 1.1


@pytest.mark.usefixtures("no_catching_up")
@pytest.mark.parametrize("exposure", [1e-3, 1, 1000])
def test_rows_keep_the_noise_that_one_machine_leaves(exposure):
    noise = RNG.standard_normal((WORKERS, ROWS, SIZE)) * np.sqrt(-np.expm1(-2 * exposure * VALUES / WORKERS))
    merged, _ = merge(noise, exposure)
    assert np.allclose(merged.var(axis=0), -np.expm1(-2 * exposure * VALUES), rtol=0.2)


def test_only_changed_rows_travel():
    changes = np.zeros((WORKERS, ROWS, SIZE))
    changes[0, 5, 11], changes[3, 1700, 0] = 1e-12, -2
    merged, travelled = merge(changes, 1)
    assert travelled == 2 and np.flatnonzero(merged.any(axis=1)).tolist() == [5, 1700]


def test_hotter_rows_are_merged_more_often_and_all_at_the_end_of_a_step():
    heat = RNG.random(100_000)
    bands = bands_of(heat)
    assert np.array_equal(np.sort(np.concatenate(bands)), np.arange(len(heat)))
    assert all(heat[bands[band]].min() >= heat[bands[band + 1]].max() for band in range(BANDS - 1))
    rounds = Rounds.of(10**7, len(heat), Config(), workers=8, threads=1)
    due = [rounds.bands_due(number) for number in rounds.of_step(1)]
    assert [sum(count > band for count in due) for band in range(BANDS)] == [16, 8, 4, 2, 1]
    assert due[-1] == BANDS
