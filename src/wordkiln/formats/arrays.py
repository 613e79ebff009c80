"""Vectors for NumPy and for data frames: an .npy matrix beside a list of its keys, or one Parquet table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.errors import FormatError
from wordkiln.formats.atomic import atomic_path
from wordkiln.formats.compression import inner_name, is_compressed, open_write
from wordkiln.formats.word2vec.writer import blocks_of, encode_keys

if TYPE_CHECKING:
    import pyarrow as pa

PARQUET_COLUMNS = ["word", "vector"]
_ROW_GROUP_FLOATS = 1 << 23


def npy_paths(path: StrPath) -> tuple[Path, Path]:
    return Path(path), Path(inner_name(path).removesuffix(".npy") + ".keys.txt")


def write_npy(path: StrPath, keys: Sequence[Any], vectors: np.ndarray) -> None:
    """Line `i` of the second file is the key of row `i`."""
    names = encode_keys(keys, separator="\r")
    matrix_path, keys_path = npy_paths(path)
    header = {"descr": vectors.dtype.str, "fortran_order": False, "shape": vectors.shape}
    # Both are written before either replaces an old file: new keys with an old matrix would be wrong.
    with open_write(keys_path) as keys_file, open_write(matrix_path) as matrix_file:
        keys_file.write(b"\n".join([*names, b""]))
        keys_file.flush()
        np.lib.format.write_array_header_1_0(matrix_file, header)
        for rows in blocks_of(np.arange(len(keys)), vectors):
            matrix_file.write(vectors[rows].tobytes())


def parquet_paths(path: StrPath) -> tuple[Path]:
    if is_compressed(path):
        raise FormatError(f"Cannot write {path}: no program reads Parquet that is packed once more.")
    return (Path(path),)


def key_column(keys: Sequence[Any]) -> "pa.Array":
    """Integer keys stay so if all keys are."""
    import pyarrow as pa

    are_integers = len(keys) and all(isinstance(key, int | np.integer) for key in keys)
    names: list[Any] = list(map(int if are_integers else str, keys))
    if len(set(names)) < len(names):
        raise FormatError("Cannot write Parquet: an integer key and a string key are spelt the same.")
    try:
        word_type = (pa.uint64() if max(names) >= 2**63 else pa.int64()) if are_integers else pa.string()
        return pa.array(names, word_type)
    except (UnicodeError, OverflowError) as error:
        raise FormatError(f"Parquet cannot hold one of the keys ({error}). The kiln format can.") from None


def write_parquet(path: StrPath, keys: Sequence[Any], vectors: np.ndarray) -> None:
    """A row for each key, with the columns `word` and `vector`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    words = key_column(keys)
    size = vectors.shape[1]
    vector_type = pa.list_(pa.from_numpy_dtype(vectors.dtype), size)
    schema = pa.schema(zip(PARQUET_COLUMNS, [words.type, vector_type], strict=True))
    step = max(1, _ROW_GROUP_FLOATS // size)
    with atomic_path(path) as partial, pq.ParquetWriter(partial, schema, use_dictionary=False) as writer:
        for start in range(0, len(words), step):
            values = pa.FixedSizeListArray.from_arrays(pa.array(vectors[start : start + step].ravel()), size)
            writer.write_table(pa.table([words[start : start + step], values], schema=schema))
