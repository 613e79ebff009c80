"""On many threads a job is trained in parts, with a merge after each."""

from itertools import pairwise

import numpy as np
import pytest
from kernel_rig import Rig

TEXT = [[f"w{(line * place) % 23}" for place in range(30)] for line in range(1, 11)]


@pytest.mark.parametrize(("threads", "cuts"), [(16, [0, 300]), (32, [0, 150, 300]), (33, [0, 100, 200, 300])])
def test_a_job_on_many_threads_equals_its_parts_on_few(threads, cuts):
    many, few = (Rig(TEXT, threads=count, vector_size=17, compute_loss=True) for count in (threads, 2))
    whole = many.train(rates=(0.04, 0.01))
    parts = [
        few.train(start, stop, rates=(0.04 - start / 10_000, 0.04 - stop / 10_000))
        for start, stop in pairwise(cuts)
    ]
    assert whole[:3] == (1, 300, 300)
    assert whole[3] == pytest.approx(sum(part[3] for part in parts))
    for name, matrix in many.weights.items():
        np.testing.assert_allclose(matrix, few.weights[name], atol=1e-6)
