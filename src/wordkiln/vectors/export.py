"""The formats that vectors are exported in, one line each."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wordkiln.errors import FormatError, ParameterError
from wordkiln.formats import arrays, contest, projector
from wordkiln.vectors.files import checked_matrix, first_row_not_finite
from wordkiln.vectors.keyed import KeyedVectors
from wordkiln.vectors.subwords import write_fasttext


class Export(NamedTuple):
    write: Callable[[KeyedVectors, Path], None]
    kinds: tuple[str, ...]
    """Of each file that it writes, from `formats.kinds.KINDS`."""
    paths: Callable[[Path], Sequence[Path]] = lambda path: (path,)
    takes_dtype: bool = False


def _word2vec(binary: bool = False, header: bool = True) -> Export:
    return Export(
        lambda wv, path: wv.save_word2vec_format(path, binary=binary, write_header=header), ("word2vec",)
    )


def _of_matrix(write: Callable[[Path, list, np.ndarray], None]) -> Callable[[KeyedVectors, Path], None]:
    return lambda wv, path: write(path, wv.index_to_key, checked_matrix(wv))


def _write_contest(wv: KeyedVectors, prefix: Path) -> None:
    checked_matrix(wv)
    index, matrix = wv.embedding_matrix()
    contest.write(prefix, dict(index), matrix)


EXPORTS = {
    "word2vec": _word2vec(),
    "word2vec-binary": _word2vec(binary=True),
    "glove": _word2vec(header=False),
    "fasttext": Export(write_fasttext, ("fasttext",)),
    "kiln": Export(lambda wv, path: wv.save(path), ("vectors",), takes_dtype=True),
    "npy": Export(_of_matrix(arrays.write_npy), ("npy", "labels"), arrays.npy_paths, takes_dtype=True),
    "parquet": Export(_of_matrix(arrays.write_parquet), ("parquet",), arrays.parquet_paths, takes_dtype=True),
    "contest": Export(_write_contest, ("pickle", "pickle"), contest.paths),
    "projector": Export(_of_matrix(projector.write), ("numbers", "labels"), projector.paths),
}


def check_dtype(format: str, dtype: str | None) -> None:
    able = [name for name, export in EXPORTS.items() if export.takes_dtype]
    if dtype not in (None, "float32") and format not in able:
        raise ParameterError(f"The {format} format cannot hold {dtype}. These can: {', '.join(able)}.")


def converted(wv: KeyedVectors, dtype: str | None) -> KeyedVectors:
    """The same keys with numbers of another type. `wv` stays as it is."""
    if dtype is None or wv.read_only_vectors.dtype == dtype:
        return wv
    result = copy.copy(wv)
    with np.errstate(over="ignore"):
        result.vectors = checked_matrix(wv).astype(dtype)
    if (row := first_row_not_finite(result.read_only_vectors)) is not None:
        raise FormatError(
            f"The vector of {wv.index_to_key[row]!r} has a number that is too large for {dtype}, whose "
            f"limit is {np.finfo(dtype).max:,.0f}."
        )
    return result
