"""Gather the rows of a table by key, through a temporary file once they are many."""

import contextlib
import tempfile
from collections.abc import Iterator
from typing import IO, NamedTuple, Self

import numpy as np
import pyarrow as pa

from wordkiln.corpus.readers.arrow import documents_of
from wordkiln.errors import StorageError

ROWS_IN_MEMORY = 1_000_000
PARTITIONS = 256
"""As many as a byte has values: a key's partition is the sum of its scrambled bytes."""

_SCRAMBLED = (np.arange(256) ** 3 * 2654435761 % 65521).astype(np.uint8)


class _Stored(NamedTuple):
    position: int
    size: int
    schema: pa.Schema


class Partitions:
    """A context manager. Each partition has all the rows of its keys, in the order in which they were added.

    The file has no name, so the system removes it however the process ends.
    """

    def __init__(self, key: str) -> None:
        self._key = key
        self._waiting: list[pa.Table] = []
        self._waiting_rows = 0
        self._file: IO[bytes] | None = None
        self._stored: list[list[_Stored]] = [[] for _ in range(PARTITIONS)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            with contextlib.suppress(OSError):  # Closing retries a failed write, which has been reported.
                self._file.close()

    def add(self, rows: pa.Table) -> None:
        """The key column holds bytes, never none. Other columns may come and go, or widen to floats."""
        self._waiting.append(rows)
        self._waiting_rows += len(rows)
        if self._waiting_rows > ROWS_IN_MEMORY:
            self._store_waiting()

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self._file is None:
            yield from _joined(self._waiting).to_batches() if self._waiting_rows else ()
            return
        self._store_waiting()
        for pieces in filter(None, self._stored):
            yield from _joined([self._load(self._file, piece) for piece in pieces]).to_batches()

    def _store_waiting(self) -> None:
        if not self._waiting_rows:
            return
        (rows,) = _joined(self._waiting).to_batches()
        self._waiting, self._waiting_rows = [], 0
        keys = documents_of(rows[self._key].view(pa.large_string()), "")
        scrambled = np.frombuffer(keys.text.translate(_SCRAMBLED.tobytes()), np.uint8)
        partitions = np.add.reduceat(scrambled, np.append(0, keys.ends[:-1]), dtype=np.uint8)
        rows, sizes = rows.take(np.argsort(partitions, kind="stable")), np.bincount(partitions)
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="wordkiln-")  # noqa: SIM115
            for partition, end in zip(np.flatnonzero(sizes), np.cumsum(sizes[sizes > 0]), strict=True):
                piece = rows[end - sizes[partition] : end].serialize()
                self._stored[partition].append(_Stored(self._file.tell(), len(piece), rows.schema))
                self._file.write(piece)
            self._file.flush()
        except OSError as error:
            raise StorageError(
                f"Cannot sort the events in the temporary folder {tempfile.tempdir}: {error.strerror}. "
                "Set TMPDIR to a folder with room for twice the columns that are read."
            ) from error

    @staticmethod
    def _load(file: IO[bytes], piece: _Stored) -> pa.Table:
        file.seek(piece.position)
        return pa.table(pa.ipc.read_record_batch(pa.py_buffer(file.read(piece.size)), piece.schema))


def _joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="permissive").combine_chunks()
