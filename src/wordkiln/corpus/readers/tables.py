"""Several columns of a table, be it in files, a data frame or a list of rows."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wordkiln.corpus.encoded import KIND
from wordkiln.corpus.encoding import batches
from wordkiln.corpus.encoding.batches import IN_MEMORY
from wordkiln.corpus.options import Options
from wordkiln.corpus.readers.cells import Cells, from_python
from wordkiln.corpus.readers.delimited import read_rows
from wordkiln.corpus.readers.files import open_files, seekable_path
from wordkiln.corpus.readers.header import Header, find_column, find_header
from wordkiln.corpus.readers.json_files import json_rows
from wordkiln.corpus.readers.objects import column_names, library_of
from wordkiln.corpus.readers.paths import Part
from wordkiln.corpus.readers.text import Block, TextStream
from wordkiln.errors import CorpusError
from wordkiln.progress import Progress

Source = list[Part] | Iterable[Any]
_Stretch = list[tuple[Any, pa.Array]]
"""Some rows, as the name and the cells of each chosen column."""


class Columns:
    """Which columns to read, by name or by number."""

    def __init__(self, wanted: Sequence[Any]) -> None:
        self.wanted = wanted

    def indices(self, origin: str, names: Sequence[Any]) -> list[int]:
        return [find_column(origin, column, names) for column in self.wanted]

    def layout(self, origin: str, blocks: Iterator[Block]) -> tuple[Header, Iterator[Block]] | None:
        """The header of a text file and all its blocks, unless it is empty."""
        if (first := next(blocks, None)) is None:
            return None
        return find_header(origin, self.wanted[0], first.text), itertools.chain([first], blocks)


def read_columns(
    source: Source, columns: Columns, options: Options, progress: Progress
) -> Iterator[list[Cells]]:
    """The chosen columns, some thousands of rows at a time."""
    for origin, stretches in _tables(source, columns, options, progress):
        rows = 0
        for stretch in stretches:
            left = None if options.nrows is None else options.nrows - rows
            cells = [Cells(values[:left], origin, name, rows + 1) for name, values in stretch]
            rows += len(cells[0].values)
            if len(cells[0].values):
                yield cells
            if rows == options.nrows:
                break


def _tables(
    source: Any, columns: Columns, options: Options, progress: Progress
) -> Iterator[tuple[str, Iterator[_Stretch]]]:
    if not (isinstance(source, list) and source and isinstance(source[0], Part)):
        progress.start("Reading", None, "bytes")
        is_frame = library_of(source) and column_names(source) is not None
        yield IN_MEMORY, _from_frame(source, columns) if is_frame else _from_rows(source, columns, IN_MEMORY)
        return
    for part, format, stream in open_files(source, options, progress):
        if format in (KIND, "mediawiki"):
            raise CorpusError(f"{stream.name} is an encoded corpus or a dump, not a table.")
        if format == "parquet":
            with seekable_path(part, stream) as path:
                yield stream.name, _from_parquet(path, columns, progress)
        elif format in ("json", "jsonl"):
            yield stream.name, _from_rows(json_rows(stream, format), columns, stream.name)
        else:
            yield stream.name, _from_text(stream, columns)


def _from_text(stream: TextStream, columns: Columns) -> Iterator[_Stretch]:
    if (layout := columns.layout(stream.name, stream.blocks())) is None:
        return
    header, blocks = layout
    indices = columns.indices(stream.name, header.names)
    for arrays in read_rows(stream, blocks, header, indices):
        texts = (pc.utf8_trim_whitespace(cells.view(pa.string())) for cells in arrays)
        yield [(header.names[index], text) for index, text in zip(indices, texts, strict=True)]


def _from_parquet(path: str, columns: Columns, progress: Progress) -> Iterator[_Stretch]:
    from wordkiln.corpus.readers.parquet import opened

    with opened(path) as file:
        names = _chosen(columns, path, file.schema_arrow.names)
        for rows in file.iter_batches(batches.BATCH_TOKENS, columns=list(set(names)), use_threads=False):
            progress.advance(rows.nbytes)
            yield [(name, rows[name]) for name in names]


def _from_frame(frame: Any, columns: Columns) -> Iterator[_Stretch]:
    names = _chosen(columns, IN_MEMORY, column_names(frame) or [])
    if hasattr(type(frame), "collect"):
        frame = frame.select(list(set(names))).collect()
    for rows in frame if hasattr(type(frame), "read_next_batch") else [frame]:
        series = [rows[name].array if library_of(rows) == "pandas" else rows[name] for name in names]
        for start in range(0, len(rows), batches.BATCH_TOKENS):
            parts = (_as_arrow(column[start : start + batches.BATCH_TOKENS]) for column in series)
            yield list(zip(names, parts, strict=True))


def _as_arrow(column: Any) -> pa.Array:
    if library_of(column) == "polars":
        column = column.to_list() if str(column.dtype) == "Object" else pa.chunked_array(column)
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        column = from_python(column)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _from_rows(source: Any, columns: Columns, origin: str) -> Iterator[_Stretch]:
    """Each row is a record with named fields, or a sequence."""
    if isinstance(source, np.ndarray) and source.ndim == 2:
        indices = columns.indices(origin, range(source.shape[1]))
        for start in range(0, len(source), batches.BATCH_TOKENS):
            yield [
                (index, from_python(source[start : start + batches.BATCH_TOKENS, index])) for index in indices
            ]
        return
    if not isinstance(source, Iterable):
        raise CorpusError(f"A table is a path, a data frame or a list of rows, not {source!r:.60}.")
    rows, names = iter(source), None
    while some := list(itertools.islice(rows, batches.BATCH_TOKENS)):
        if all(isinstance(row, Mapping) for row in some):
            names = names or _chosen(columns, origin, list(dict.fromkeys(itertools.chain(*some))))
            yield [(name, from_python([row.get(name) for row in some])) for name in names]
        else:
            indices = columns.indices(origin, range(_width(some, origin)))
            yield [(index, from_python([row[index] for row in some])) for index in indices]


def _width(rows: list[Any], origin: str) -> int:
    for row in rows:
        if not isinstance(row, tuple | list | np.ndarray) or len(row) != len(rows[0]):
            raise CorpusError(
                f"{origin} has the row {row!r:.60}. Rows are all records, or all tuples of one length."
            )
    return len(rows[0])


def _chosen(columns: Columns, origin: str, names: Sequence[Any]) -> list[Any]:
    return [names[index] for index in columns.indices(origin, names)]
