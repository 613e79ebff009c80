"""Look many keys up in a dict, with no Python for each."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def rows_of(keys: Sequence[Any], index: Mapping[Any, int]) -> np.ndarray:
    """What `index` gives each key, or -1."""
    return np.fromiter(map(index.get, keys, itertools.repeat(-1)), np.int32, len(keys))
