"""Columns of a CSV or TSV file, parsed by pyarrow a block at a time.

pyarrow's own streaming reader holds dozens of blocks ahead, fails on a row longer than a block, and takes
a file that ends inside quotes for whole.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.csv

from wordkiln.corpus import limits
from wordkiln.corpus.encoding.batches import Documents
from wordkiln.corpus.readers.arrow import documents_of
from wordkiln.corpus.readers.header import Header, find_column, find_header, has_escaped_quotes
from wordkiln.corpus.readers.text import Block, TextStream
from wordkiln.errors import CorpusError

_UNIT_SEPARATOR = "\x1f"
_RAW_ADVICE = "If tabs separate the cells and quotes are only text, say format='raw-tsv' (--format raw-tsv)."
_BACKSLASH = re.compile(rb'\\([\\"])?')


def read_column(source: TextStream) -> Iterator[Documents]:
    blocks = source.blocks()
    if (first := next(blocks, None)) is None:
        return
    header = find_header(source.name, source.options.column, first.text, checks=source.options.checks)
    index = find_column(source.name, source.options.column, header.names)
    for (cells,) in read_rows(source, itertools.chain([first], blocks), header, [index]):
        yield documents_of(cells, source.name)


def read_rows(
    source: TextStream, blocks: Iterator[Block], header: Header, indices: Sequence[int]
) -> Iterator[list[pa.Array]]:
    """The cells below `header`, as an array of bytes for each of `indices`. `blocks` are all of `source`."""
    first = next(blocks)
    parser = _Parser(source, header, indices)
    line, left = header.line + 2, source.options.nrows
    pending = [first.text[first.line_ends[header.line] if header.line >= 0 else 0 :]]
    next_line = 1 + len(first.line_ends)
    retry_at = 0
    for block in itertools.chain([first], blocks, [None]):
        if block is not None and block is not first:
            pending.append(block.text)
            next_line += len(block.line_ends)
        if block is not None and sum(map(len, pending)) < retry_at:
            continue
        columns, rest = parser.parse(b"".join(filter(None, pending)), line, left)
        yield columns
        if left is not None and (left := left - len(columns[0])) == 0:
            return
        pending, line = [rest], next_line - rest.count(b"\n")
        if rest and (block is None or len(rest) > limits.ROW_BYTES):
            raise CorpusError(
                f"{source.name}, line {line:,}, opens a quote that is not closed by the end of the file or "
                f"within {limits.ROW_BYTES:,} bytes. The file is cut short, or a quote inside a cell is not "
                f'doubled (""). {_RAW_ADVICE}'
            )
        retry_at = min(2 * len(rest), limits.ROW_BYTES)


class _Parser:
    def __init__(self, source: TextStream, header: Header, indices: Sequence[int]) -> None:
        self._name = source.name
        self._width = len(header.names)
        self._indices = indices
        # With one column, commas are text.
        self._delimiter = header.delimiter if self._width > 1 else _UNIT_SEPARATOR
        self._quoted = source.options.format != "raw-tsv"
        self._has_escapes = False
        # As in pandas, blank lines are not rows to `nrows`, nor rows that results must line up with.
        self._skip_blank = source.options.nrows is not None or (source.options.keep_empty and self._width > 1)
        # A block ends at a line end, which may lie inside a quoted cell. This line is added to each block.
        # It has too many cells, so pyarrow hands it back: alone, or behind the row whose quote it closed.
        self._probe = f'x"{self._delimiter * self._width}x'.encode()

    def parse(self, text: bytes, first_line: int, most: int | None) -> tuple[list[pa.Array], bytes]:
        """Each column's first `most` cells, and the start of a row that `text` does not finish."""
        if self._quoted and not self._has_escapes:
            self._has_escapes = has_escaped_quotes(text, self._delimiter)
        if self._has_escapes:  # pyarrow would drop a backslash that escapes nothing.
            text = _BACKSLASH.sub(lambda found: found[0] if found[1] else b"\\\\", text)
        try:
            columns, (*ragged, last) = self._cells_and_ragged_rows(text)
        except ValueError as error:
            raise CorpusError(
                f"{self._name} is not CSV after line {first_line:,}: {str(error)[:200]}"
            ) from error
        rest = last.text.encode()[: -len(self._probe)]
        if self._delimiter == "\t" and self._quoted and b'"' in text:
            self._refuse_swallowed_rows(text[: len(text) - len(rest)], first_line, len(columns[0]))
        for skipped, row in enumerate(ragged):
            if row.text.strip(f' \t"{self._delimiter}') and (most is None or row.number - skipped <= most):
                raise self._ragged_row(row, text, first_line)
        return [cells[:most] for cells in columns], rest

    def _cells_and_ragged_rows(self, text: bytes) -> tuple[list[pa.Array], list[Any]]:
        ragged: list[Any] = []

        def note(row: Any) -> str:
            ragged.append(row)
            return "skip"

        # Arrow's own memory, because its threads may let go of the buffer while Python is exiting.
        pool = pa.system_memory_pool()
        buffer = pa.allocate_buffer(len(text) + len(self._probe) + 1, pool)
        view = memoryview(buffer).cast("B")
        view[: len(text)], view[len(text) :] = text, self._probe + b"\n"
        names = [str(index) for index in range(self._width)]
        wanted = {names[index]: pa.binary() for index in self._indices}
        table = pa.csv.read_csv(
            buffer,
            pa.csv.ReadOptions(use_threads=False, block_size=len(buffer) + 1, column_names=names),
            pa.csv.ParseOptions(
                delimiter=self._delimiter,
                quote_char='"' if self._quoted else False,
                escape_char="\\" if self._has_escapes else False,
                newlines_in_values=True,
                ignore_empty_lines=self._skip_blank,
                invalid_row_handler=note,
            ),
            pa.csv.ConvertOptions(include_columns=list(wanted), column_types=wanted),
            pool,
        )
        columns = [table[names[index]].chunks for index in self._indices]
        return [
            chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks, pool) for chunks in columns
        ], ragged

    def _ragged_row(self, row: Any, text: bytes, first_line: int) -> CorpusError:
        lines, wanted = (b"\n" + each.replace(b"\r", b"") + b"\n" for each in (text, row.text.encode()))
        line = first_line + lines.count(b"\n", 0, max(lines.find(wanted), 0))
        return CorpusError(
            f"{self._name}, line {line:,}, has {row.actual_columns} cells, but the table has {self._width}: "
            f"{row.text[:60]!r}. A cell that holds {self._delimiter!r}, a quote or a line break must be in "
            "quotes."
        )

    def _refuse_swallowed_rows(self, text: bytes, first_line: int, rows: int) -> None:
        """Many TSV files know no quoting. There, a cell that starts with a quote would take in whole rows."""
        lines = {number: line for number, line in enumerate(text.split(b"\n"), first_line) if line.strip()}
        if rows < len(lines) and all(line.count(b"\t") == self._width - 1 for line in lines.values()):
            odd = (
                number for number, line in lines.items() if line.count(b'"') % 2 and b'\t"' in b"\t" + line
            )
            raise CorpusError(
                f"{self._name}, line {next(odd, first_line):,}, opens a quote that would take in the rows "
                f"after it. {_RAW_ADVICE}"
            )
