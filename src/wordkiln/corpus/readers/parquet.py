"""One column of a Parquet file."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import Batch
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.arrow import column_batches
from wordkiln.corpus.readers.header import find_column
from wordkiln.errors import FormatError


@contextlib.contextmanager
def opened(path: str) -> Iterator[Any]:
    try:
        with pa.OSFile(path) as file:
            yield pa.parquet.ParquetFile(file, buffer_size=batches.BATCH_BYTES, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise FormatError(f"{path} cannot be read as Parquet: {error}") from error


def row_group_sizes(path: str) -> list[int]:
    with opened(path) as file:
        return [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]


def read_column(path: str, options: Options, start: int, stop: int | None) -> Iterator[Batch]:
    """Read the row groups from `start` to `stop`."""
    with opened(path) as file:
        names = file.schema_arrow.names
        name = names[find_column(path, options.column, names)]

        def chunks() -> Iterator[Any]:
            for group in range(file.num_row_groups)[start:stop]:
                sizes = file.metadata.row_group(group)
                rows = 4 * batches.BATCH_BYTES * sizes.num_rows // max(sizes.total_byte_size, 1)
                for batch in file.iter_batches(min(max(rows, 1), 8192), [group], [name], use_threads=False):
                    yield batch.column(0)

        yield from column_batches(chunks(), options, path)
