"""Vectors to and from our own files and word2vec's, and the tables of the other formats that open."""

import logging
import os
import pkgutil
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from wordkiln._core.checks import optional_whole_number
from wordkiln.errors import DivergenceError, FormatError, ParameterError
from wordkiln.formats import container, fasttext
from wordkiln.formats.compression import Source, is_archive, members, name_of, open_read, open_write, peeked
from wordkiln.formats.keys import are_plain_words, pack_keys, unpack_keys, unpack_words
from wordkiln.formats.word2vec.parts import HEADER
from wordkiln.vectors.editing import EditableVectors
from wordkiln.vectors.store import VectorStore

logger = logging.getLogger(__name__)

# These modules build on `KeyedVectors`, and are imported only for a file of theirs.
FOREIGN = {
    rb"\x80[\x02-\x05]|c[\w.]+\n[\w.]+\n": "wordkiln.vectors.files:open_gensim",
    fasttext.START: "wordkiln.vectors.subwords:load",
}
"""A pattern for a file's first bytes, and the "module:function" that opens it, as `open_gensim` does."""
SUBCLASSES = {"wv.ngrams.": "wordkiln.vectors.subwords:FastTextKeyedVectors"}
"""How the name of a tensor starts, and the "module:class" of the vectors in a file of ours that has one."""

_CHECKED_FLOATS = 1 << 18


@contextmanager
def with_head(source: Source) -> Iterator[tuple[Source, bytes]]:
    """Something to read `source` from, though it may be a pipe, and its first decompressed bytes."""
    if isinstance(source, str | os.PathLike) and os.path.isfile(source) and not is_archive(source):
        with closing(members(source)) as files:
            head, _ = peeked(next(files)[1], name_of(source))
        yield source, head
    else:
        with open_read(source) as stream:
            head, stream = peeked(stream, name_of(stream))
            yield stream, head


def foreign_opener(head: bytes) -> Callable[..., Any] | None:
    # The length that starts our files, and the floats of word2vec's, can look like any mark.
    if container.starts_like_ours(head) or HEADER.match(head):
        return None
    return next((pkgutil.resolve_name(name) for mark, name in FOREIGN.items() if re.match(mark, head)), None)


def open_gensim(cls: type, source: Source, mmap: bool, encoding: str) -> Any:
    from wordkiln.vectors import from_gensim

    if not isinstance(source, str | os.PathLike):
        raise FormatError(
            f"{name_of(source)} is a pickle, as gensim's save() writes, and its arrays may be in files "
            "beside it. Save or unpack them all first, and give its path."
        )
    return from_gensim.load(cls, source, mmap=mmap)


def subclass_for(tensors: Mapping[str, np.ndarray]) -> type | None:
    for start, name in SUBCLASSES.items():
        if any(tensor.startswith(start) for tensor in tensors):
            return pkgutil.resolve_name(name)
    return None


def checked_matrix(wv: VectorStore) -> np.ndarray:
    """The matrix, if it is fit to be written in any format."""
    vectors = wv.read_only_vectors
    if len(vectors) != len(wv) or vectors.ndim != 2:
        raise ParameterError(f"There are {len(wv):,} keys, but vectors has shape {vectors.shape}.")
    if unfilled := wv._keys.unfilled_rows():
        raise ParameterError(f"Only {len(wv) - unfilled:,} of the {len(wv):,} reserved rows have a key yet.")
    if (row := first_row_not_finite(vectors)) is not None:
        raise DivergenceError(
            f"The vector of {wv._keys[row]!r} holds NaN or infinity, so nothing was written. If training "
            "diverged, train again with a lower alpha. To write zeros in their place, call "
            "np.nan_to_num(wv.vectors, copy=False, posinf=0, neginf=0) first."
        )
    return vectors


def first_row_not_finite(vectors: np.ndarray) -> int | None:
    step = max(1, _CHECKED_FLOATS // max(1, vectors.shape[1]))
    for start in range(0, len(vectors), step):
        finite = np.isfinite(vectors[start : start + step])
        if not finite.all():
            return start + int(np.argmin(finite.all(axis=1)))
    return None


def to_tensors(wv: VectorStore) -> dict[str, np.ndarray]:
    vectors = checked_matrix(wv)
    wv._fit_attributes()
    tensors = pack_keys(wv._keys.as_stored, "wv.keys")
    tensors |= {"wv.vectors": vectors, "wv.lockf": np.asarray(wv.vectors_lockf, np.float32)}
    for name, column in wv.expandos.items():
        if column.dtype.kind in "biuf":
            tensors[f"wv.numbers.{name}"] = column
        else:
            tensors |= pack_keys(column.tolist(), f"wv.labels.{name}")
    return tensors


def fill_from_tensors(wv: EditableVectors, tensors: Mapping[str, np.ndarray]) -> None:
    unpack = unpack_words if are_plain_words(tensors, "wv.keys") else unpack_keys
    wv._take_over(unpack(tensors, "wv.keys"), tensors["wv.vectors"])
    wv.vectors_lockf = np.array(tensors["wv.lockf"])
    for name, tensor in tensors.items():
        if name.startswith("wv.numbers."):
            wv.expandos[name.removeprefix("wv.numbers.")] = tensor
        elif name.startswith("wv.labels.") and name.endswith(".text"):
            prefix = name.removesuffix(".text")
            wv.expandos[prefix.removeprefix("wv.labels.")] = np.array(unpack_keys(tensors, prefix), object)


def write_word2vec(
    wv: VectorStore,
    target: Source,
    counts_target: Source | None,
    *,
    binary: bool,
    total_vec: int | None,
    write_header: bool,
    prefix: str,
    append: bool,
    sort_attr: str,
    encoding: str,
    unicode_errors: str,
) -> None:
    from wordkiln.formats.word2vec import writer

    vectors, order = checked_matrix(wv), np.arange(len(wv))
    if sort_attr in wv.expandos:
        # Reversed twice, so that ties keep their order.
        order = order[::-1][np.argsort(wv._column(sort_attr)[::-1], kind="stable")][::-1]
    elif counts_target is not None:
        raise ParameterError(f"fvocab needs the attribute {sort_attr!r}, which the keys do not have.")
    names = writer.encode_keys(wv.index_to_key, prefix, encoding, unicode_errors)
    count = None
    if write_header:
        count = len(wv) if total_vec is None else optional_whole_number("total_vec", total_vec)
        order = order[:count]  # No reader would look past the header's count.
    with open_write(target, append=append) as file:
        writer.write_vectors(file, names, vectors, order, count, binary)
        if counts_target is not None:
            file.flush()
            with open_write(counts_target, append=append) as counts_file:
                writer.write_counts(counts_file, names, wv._column(sort_attr), order)


def read_counts(keys: list[str], source: Source | None, encoding: str, unicode_errors: str) -> np.ndarray:
    """Each key's count from a file of them, or stand-ins if there is none."""
    from wordkiln.formats.word2vec.reader import Reader

    if source is None:
        return rank_counts(len(keys))
    known = Reader(source, encoding, unicode_errors).read_counts()
    if missing := [key for key in keys if key not in known]:
        logger.warning("%s has no count for %d keys, such as %r.", name_of(source), len(missing), missing[0])
    return np.array([known.get(key, 0) for key in keys], np.int64)


def rank_counts(size: int) -> np.ndarray:
    """Stand-ins for unknown counts, which keep the keys' order."""
    return np.arange(size, 0, -1, dtype=np.int64)
