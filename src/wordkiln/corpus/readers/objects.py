"""Sources that are Python objects: data frames, columns and iterables."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, KeysView, ValuesView
from typing import Any

import numpy as np

from wordkiln.corpus.encoding.batches import IN_MEMORY, Batch
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.header import find_column
from wordkiln.corpus.readers.values import record_batches, value_batches
from wordkiln.errors import ParameterError, SentenceError
from wordkiln.progress import Progress

_CONTAINERS = (list, tuple, deque, set, frozenset, np.ndarray)


def library_of(source: object) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    return next((package for package in packages if package in ("pandas", "pyarrow", "polars")), None)


def is_settled(source: object) -> bool:
    """Whether a second reading would give the same sentences, or none."""
    own_order = any(
        isinstance(source, kind) and type(source).__iter__ is kind.__iter__ for kind in _CONTAINERS
    )
    return own_order or isinstance(source, Iterator | KeysView | ValuesView) or library_of(source) is not None


def column_names(source: Any) -> list[Any] | None:
    kind = type(source)
    if library_of(source) == "pyarrow":
        return source.schema.names if hasattr(kind, "schema") else None
    if hasattr(kind, "collect_schema"):
        return source.collect_schema().names()
    return list(source.columns) if hasattr(kind, "columns") else None


def single_column(source: Any) -> Any:
    """The column of a frame or a matrix of strings that has only one, or else `source` itself."""
    if isinstance(source, np.ndarray) and source.shape[1:] == (1,) and source.dtype.kind in "OUST":
        return source[:, 0]
    names = column_names(source) if library_of(source) and hasattr(source, "shape") else None
    return source[names[0]] if names is not None and len(names) == 1 else source


def memory_batches(
    source: Any, options: Options, progress: Progress, *, documents: bool
) -> Generator[Batch, None, None]:
    """Strings in a data frame's column are always documents; elsewhere, only if `documents`."""
    progress.start("Reading", None, "bytes")
    for batch in _batches(source, options, documents):
        progress.advance(len(batch.text))
        yield batch


def _batches(source: Any, options: Options, documents: bool) -> Iterator[Batch]:
    if library_of(source):
        return _column_batches(source, options)
    if not isinstance(source, Iterable) and not hasattr(source, "__getitem__"):
        raise SentenceError(f"A corpus is a path or an iterable of token lists, not {source!r:.60}.")
    if documents:
        return record_batches(source, options, IN_MEMORY)
    return value_batches(source, options, IN_MEMORY, documents=False)


def _column_batches(source: Any, options: Options) -> Iterator[Batch]:
    if (names := column_names(source)) is not None:
        name = names[find_column("The corpus", options.column, names)]
        if hasattr(type(source), "read_next_batch"):
            from wordkiln.corpus.readers.arrow import column_batches

            return column_batches((batch[name] for batch in source), options, IN_MEMORY)
        source = source.select(name).collect()[name] if hasattr(type(source), "collect") else source[name]
    elif options.column is not None:
        raise ParameterError(
            f"The corpus is a single column already, so column={options.column!r} cannot apply."
        )
    if library_of(source) == "pandas":
        source = getattr(source, "array", source)
        if getattr(source.dtype, "storage", None) != "pyarrow":
            return value_batches(np.asarray(source[: options.nrows], object), options, IN_MEMORY)
        source = source.__arrow_array__()
    elif str(getattr(source, "dtype", "")) == "Object":
        return value_batches(source[: options.nrows], options, IN_MEMORY)
    from wordkiln.corpus.readers.arrow import chunks_of, column_batches

    return column_batches(chunks_of(source), options, IN_MEMORY)
