import os

import numpy as np
import pytest

from wordkiln import KeyedVectors


@pytest.fixture(scope="session")
def make_vectors():
    def make(words, size=16):
        wv = KeyedVectors(size)
        wv.add_vectors(words, np.random.default_rng(1).normal(size=(len(words), size)))
        return wv

    return make


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of a system package, except in CI, which must install it."""
    return pytest.fail if os.environ.get("CI") == "true" else pytest.skip
