"""Each key's best neighbours as a Parquet table, to serve from or to join with."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.formats.arrays import key_column
from wordkiln.formats.atomic import atomic_path

NEIGHBOUR_COLUMNS = ["key", "neighbour", "score", "rank"]
_ROW_GROUP_KEYS = 2**14


def write_neighbours(
    path: StrPath, keys: Sequence[Any], found: Iterable[tuple[np.ndarray, np.ndarray]]
) -> None:
    """`found` has, for each key in turn, the rows of its neighbours and their scores. Ranks start at 1."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    names, found = key_column(keys), iter(found)
    schema = pa.schema(
        zip(NEIGHBOUR_COLUMNS, [names.type, names.type, pa.float32(), pa.int32()], strict=True)
    )
    with atomic_path(path) as partial, pq.ParquetWriter(partial, schema) as writer:
        for first in range(0, len(keys), _ROW_GROUP_KEYS):
            rows, scores = zip(*itertools.islice(found, _ROW_GROUP_KEYS), strict=True)
            sizes = np.fromiter(map(len, rows), np.int64)
            owners = np.repeat(np.arange(len(sizes)), sizes)
            ranks = 1 + np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
            pairs = names.take(first + owners), names.take(np.concatenate(rows))
            writer.write_table(pa.table([*pairs, np.concatenate(scores), ranks], schema=schema))
