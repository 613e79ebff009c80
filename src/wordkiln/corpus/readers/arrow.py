"""Arrow columns of strings or token lists, from Parquet files, Arrow, Polars and pandas."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import IN_MEMORY, Batch, Documents, Tokens
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.values import value_batches
from wordkiln.errors import CorpusError


def _bounds(cells: Any, dtype: type) -> np.ndarray:
    # Read from the buffer, since pyarrow's conversions to NumPy import pandas.
    return np.frombuffer(cells.buffers()[1], dtype)[cells.offset : cells.offset + len(cells) + 1].astype(
        np.int64
    )


def documents_of(cells: Any, origin: str) -> Documents:
    """`cells` is an array of strings or bytes without nulls."""
    if not len(cells):
        return Documents.of([], origin)
    bounds = _bounds(cells, np.int64 if pa.types.is_large_string(cells.type) else np.int32)
    text = (cells.buffers()[2] or b"")[bounds[0] : bounds[-1]]
    return Documents(bytes(memoryview(text)), bounds[1:] - bounds[0], origin)


def _holds_strings(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)


def _as_documents(cells: Any, origin: str) -> Documents:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary.cast(pa.large_string()).take(cells.indices)
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        cells = cells.cast(pa.large_string())
    try:
        cells.validate(full=True)
    except pa.ArrowInvalid as error:
        raise CorpusError(f"{origin} has a string that is not UTF-8: {error}") from error
    return documents_of(cells.fill_null("") if cells.null_count else cells, origin)


def longest_entry(cells: Any) -> int:
    """The bytes of the longest string in a dictionary-encoded array, and 0 for any other array."""
    if not (pa.types.is_dictionary(cells.type) and _holds_strings(cells.type)):
        return 0
    return int(np.diff(_as_documents(cells.dictionary, IN_MEMORY).ends, prepend=0).max(initial=0))


def _slices(cells: Any) -> Iterator[Any]:
    size = max(cells.get_total_buffer_size(), len(cells) * longest_entry(cells), 1)
    rows = max(1, batches.BATCH_BYTES * len(cells) // size)
    return (cells[start : start + rows] for start in range(0, len(cells), rows))


def column_batches(chunks: Iterable[Any], options: Options, origin: str) -> Iterator[Batch]:
    """`chunks` are the arrays of one column, in order."""
    left = options.nrows
    for chunk in chunks:
        for cells in _slices(chunk):
            cells = cells[:left]
            yield from _slice_batches(cells, options, origin)
            if left is not None and (left := left - len(cells)) == 0:
                return


def _slice_batches(cells: Any, options: Options, origin: str) -> Iterator[Batch]:
    kind = cells.type
    if _holds_strings(kind):
        yield _as_documents(cells, origin).prepared(options)
        return
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    as_given = options.tokenize in (None, "whitespace") and not options.tokenization.lowercase
    if len(cells) and is_list and as_given and _holds_strings(kind.value_type) and not cells.null_count:
        bounds = _bounds(cells, np.int32 if pa.types.is_list(kind) else np.int64)
        tokens = cells.values[bounds[0] : bounds[-1]]
        if not tokens.null_count:
            packed = _as_documents(tokens, origin)
            yield Tokens.between(packed.text, np.append(0, packed.ends), bounds[1:] - bounds[0], origin)
            return
    yield from value_batches(cells.to_pylist(), options, origin)


def chunks_of(column: Any) -> list[Any]:
    """The arrays of anything that speaks Arrow's interchange protocol."""
    return [column] if isinstance(column, pa.Array) else pa.chunked_array(column).chunks
