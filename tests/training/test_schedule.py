import itertools

import pytest

from wordkiln.method.config import Config
from wordkiln.training.schedule import Epoch, Jobs


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("tokens", [1, 10_000, 123_457, 2**32 + 5])
def test_jobs_cover_the_corpus_once_at_a_linear_rate(tokens, shuffle):
    config = Config(epochs=4, alpha=0.05, min_alpha=0.01, shuffle=shuffle)
    jobs, epoch = Jobs(tokens, config, 5), Epoch.numbered(1, config, 0)
    listed = [jobs.job(epoch, step) for step in range(len(jobs))]
    assert (listed[0].first_rate, listed[-1].last_rate) == pytest.approx((0.04, 0.03))
    assert listed[-1].first_rate == pytest.approx(0.04 - 0.01 * (len(jobs) - 1) * jobs.size / tokens)
    assert all(a.last_rate == b.first_rate for a, b in itertools.pairwise(listed))
    stretches = sorted((job.start, job.stop) for job in listed)
    assert [0] + [stop for _, stop in stretches] == [start for start, _ in stretches] + [tokens]


def test_each_epoch_of_each_run_has_its_own_seed():
    assert (
        len({Epoch.numbered(n, Config(seed=s), r).seed for n in (0, 1) for s in (0, 1) for r in (0, 1)}) == 8
    )
