"""One column of a CSV or TSV file, parsed by pyarrow a block at a time."""

import itertools
import secrets
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.csv

from wordkiln.corpus import limits
from wordkiln.corpus.batches import Documents
from wordkiln.corpus.columns import documents_of
from wordkiln.corpus.header import Header, find_column, find_header
from wordkiln.corpus.text import Block, TextStream
from wordkiln.errors import CorpusError

# A block ends at a line end, but that may lie inside a quoted cell. So this row is added to each block:
# pyarrow returns it as a row exactly when the block ends with a whole row.
_END_CELL = secrets.token_hex(16).encode()
_UNIT_SEPARATOR = "\x1f"


def read_column(source: TextStream) -> Iterator[Documents]:
    blocks = source.blocks()
    if (first := next(blocks, None)) is None:
        return
    header = find_header(source.name, source.options.column, first.text)
    parser = _Parser(source, header)
    body = Block(first.text[first.line_ends[header.line] :], header.line + 2, first.line_ends)
    left = source.options.nrows
    pending: list[Block] = []
    retry_at = 0
    for block in itertools.chain([body], blocks, [None]):
        pending += [block] if block else []
        size = sum(len(each.text) for each in pending)
        if not pending or (block and size < retry_at):
            continue
        text = b"".join(each.text for each in pending)
        cells = parser.parse(text, pending[0].first_line, left)
        if cells is None:
            if block is None or size > limits.ROW_BYTES:
                raise parser.unclosed_quote(text, pending[0].first_line)
            retry_at = min(size * 3 // 2, limits.ROW_BYTES)
            continue
        yield documents_of(cells, source.name)
        pending, retry_at, left = [], 0, left and left - len(cells)
        if left == 0:
            return


class _Parser:
    def __init__(self, source: TextStream, header: Header) -> None:
        self._name = source.name
        self._width = len(header.names)
        self._index = find_column(source.name, source.options.column, header.names)
        # With one column, commas are text.
        self._delimiter = header.delimiter if self._width > 1 else _UNIT_SEPARATOR
        self._end_row = self._delimiter.encode().join([_END_CELL] * self._width) + b"\n"
        # As in pandas, blank lines are not rows to `nrows`.
        self._skip_blank = source.options.nrows is not None

    def parse(self, text: bytes, first_line: int, most: int | None) -> Any:
        """The column's first `most` cells, or None if `text` ends inside one of their rows."""
        cells, ragged = self._cells_and_ragged_rows(text)
        whole = len(cells) and cells[-1].as_py() == _END_CELL
        wanted = len(cells) - 1 if most is None else min(most, len(cells) - 1)
        if not whole and wanted != most:
            return None
        for skipped, row in enumerate(ragged):
            if row.text.strip(f' \t"{self._delimiter}') and (most is None or row.number - skipped <= most):
                raise self._ragged_row(row, text, first_line)
        return cells[:wanted]

    def _cells_and_ragged_rows(self, text: bytes) -> tuple[Any, list[Any]]:
        ragged: list[Any] = []

        def note(row: Any) -> str:
            ragged.append(row)
            return "skip"

        # Arrow's own memory, because its threads may let go of the buffer while Python is exiting.
        pool = pa.system_memory_pool()
        buffer = pa.allocate_buffer(len(text) + len(self._end_row), pool)
        view = memoryview(buffer).cast("B")
        view[: len(text)], view[len(text) :] = text, self._end_row
        names = [str(index) for index in range(self._width)]
        column = names[self._index]
        table = pa.csv.read_csv(
            buffer,
            pa.csv.ReadOptions(use_threads=False, block_size=len(buffer) + 1, column_names=names),
            pa.csv.ParseOptions(
                delimiter=self._delimiter,
                newlines_in_values=True,
                ignore_empty_lines=self._skip_blank,
                invalid_row_handler=note,
            ),
            pa.csv.ConvertOptions(include_columns=[column], column_types={column: pa.binary()}),
            pool,
        )
        cells = table.column(0)
        return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks(), ragged

    def _ragged_row(self, row: Any, text: bytes, first_line: int) -> CorpusError:
        line = first_line + text.count(b"\n", 0, (b"\n" + text).find(f"\n{row.text}\n".encode()))
        return CorpusError(
            f"{self._name}, line {line:,}, has {row.actual_columns} cells, but the header has {self._width}: "
            f"{row.text[:60]!r}. A cell that holds {self._delimiter!r}, a quote or a line break must be in quotes."
        )

    def unclosed_quote(self, text: bytes, first_line: int) -> CorpusError:
        opening = text.replace(b'""', b"  ").rfind(b'"')
        line = first_line + text.count(b"\n", 0, opening)
        return CorpusError(
            f"{self._name}, line {line:,}, opens a quote that is not closed by the end of the file or within "
            f'{limits.ROW_BYTES:,} bytes. The file is cut short, or a quote inside a cell is not doubled ("").'
        )
