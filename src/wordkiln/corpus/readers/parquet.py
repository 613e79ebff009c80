"""One column of a Parquet file."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Batch
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.arrow import column_batches, longest_entry
from wordkiln.corpus.readers.header import find_column
from wordkiln.errors import FormatError

_DECODED_BYTES = 2**23
_MOST_ROWS = 8192
_ROWS_OF_UNKNOWN_SIZE = 64


@contextlib.contextmanager
def opened(path: str, name: str | None = None, **settings: Any) -> Iterator[Any]:
    """A `ParquetFile`. `name` is what messages call it."""
    try:
        with pa.OSFile(path) as file:
            yield pa.parquet.ParquetFile(file, buffer_size=batches.BATCH_BYTES, pre_buffer=False, **settings)
    except (pa.ArrowException, OSError) as error:
        raise FormatError(f"{name or path} cannot be read as Parquet: {error}") from error


def row_group_sizes(path: str) -> list[int]:
    with opened(path) as file:
        return [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]


def read_column(path: str, origin: str, options: Options, start: int, stop: int | None) -> Iterator[Batch]:
    """Read the row groups from `start` to `stop`."""
    with opened(path, origin) as file:
        names = file.schema_arrow.names
        name = names[find_column(origin, options.column, names)]
        leaves = [
            leaf
            for leaf in range(len(file.schema))
            if f"{file.schema.column(leaf).path}.".startswith(f"{name}.")
        ]
        with opened(path, origin, metadata=file.metadata, read_dictionary=leaves) as undecoded:
            # pyarrow takes "meta.text" for a field of "meta" too, so a batch may have two columns.
            chunks = (
                batch[name]
                for group in range(file.num_row_groups)[start:stop]
                for batch in file.iter_batches(
                    _rows_in_a_batch(undecoded, group, name, leaves), [group], [name], use_threads=False
                )
            )
            yield from column_batches(_gathered(chunks), options, origin)


def _gathered(chunks: Iterator[Any]) -> Iterator[Any]:
    """One long cell makes every batch of its row group small, and each array costs time later on."""
    small, size = [], 0
    for chunk in chunks:
        small.append(chunk)
        size += chunk.get_total_buffer_size()
        if size >= batches.BATCH_BYTES // 4:
            yield pa.concat_arrays(small) if len(small) > 1 else chunk
            small, size = [], 0
    if small:
        yield pa.concat_arrays(small)


def _rows_in_a_batch(undecoded: Any, group: int, name: str, leaves: list[int]) -> int:
    """The file gives only encoded sizes, and a few encoded bytes can stand for a long text many times."""
    rows = undecoded.metadata.row_group(group)
    columns = [rows.column(leaf) for leaf in leaves]
    if not rows.num_rows or any("DELTA_BYTE_ARRAY" in column.encodings for column in columns):
        return _ROWS_OF_UNKNOWN_SIZE
    size = sum(column.total_uncompressed_size for column in columns)
    if any(column.has_dictionary_page for column in columns):
        cells = next(undecoded.iter_batches(1, [group], [name], use_threads=False))[name]
        entry = longest_entry(getattr(cells, "values", cells))
        size = max(size, (entry + 8) * sum(column.num_values for column in columns))
    return min(max(_DECODED_BYTES * rows.num_rows // max(size, 1), 1), _MOST_ROWS)
