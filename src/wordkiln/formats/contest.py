"""The two pickles that text-classification contest scripts expect. We write them and never read them."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.formats.compression import open_write

_PROTOCOL = 4  # Every Python since 3.4 reads it.


def paths(prefix: StrPath) -> tuple[Path, Path]:
    return Path(f"{prefix}_word_idx_dict.pkl"), Path(f"{prefix}_vectors_arr.pkl")


def write(prefix: StrPath, index: dict[Any, int], matrix: np.ndarray) -> None:
    index_path, matrix_path = paths(prefix)
    # Both are written before either replaces an old file: a new index with an old matrix would be wrong.
    with open_write(index_path) as index_file, open_write(matrix_path) as matrix_file:
        pickle.dump(index, index_file, _PROTOCOL)
        index_file.flush()
        pickle.dump(matrix, matrix_file, _PROTOCOL)
