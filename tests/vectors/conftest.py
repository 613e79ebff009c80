import numpy as np
import pytest

from wordkiln import KeyedVectors


@pytest.fixture
def wv():
    vectors = KeyedVectors(3)
    vectors.add_vectors(
        ["king", "queen", "man", "woman", "北京"],
        [[4, 1, 0], [4, 0, 1], [0, 2, 0], [0, 0, 2], [-3, 1, 1.5]],
        extras={"count": np.array([9, 7, 7, 8, 1])},
    )
    return vectors
