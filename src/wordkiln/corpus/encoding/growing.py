"""An array that moves from memory to a temporary file once it is large."""

import mmap
import tempfile
from typing import BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from wordkiln.errors import StorageError


class GrowingArray:
    """The file has no name, so the system removes it however the process ends."""

    def __init__(self, dtype: DTypeLike, items_in_memory: int) -> None:
        self.size = 0
        # Pages that are never written cost nothing, and nothing is copied as the array grows.
        self._memory = np.empty(items_in_memory, dtype)
        self._file: BinaryIO | None = None

    def extend(self, items: np.ndarray) -> None:
        if self._file is None and self.size + len(items) <= len(self._memory):
            self._memory[self.size : self.size + len(items)] = items
        else:
            try:
                self._write(items)
            except OSError as error:
                raise StorageError(
                    f"Cannot write the encoded corpus to the temporary folder {tempfile.tempdir}: "
                    f"{error.strerror}. Set TMPDIR to a folder with 4 free bytes for each word."
                ) from error
        self.size += len(items)

    def _write(self, items: np.ndarray) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile(prefix="wordkiln-")  # noqa: SIM115
            self._file.write(self._memory[: self.size].data)
            self._memory = np.empty(0, self._memory.dtype)
        self._file.write(np.ascontiguousarray(items, self._memory.dtype).data)
        self._file.flush()

    def finish(self) -> np.ndarray:
        if self._file is None:
            self._memory.resize(self.size, refcheck=False)
            return self._memory
        return np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), self._memory.dtype)

    def close(self) -> None:
        if self._file is not None:
            try:  # noqa: SIM105
                self._file.close()
            except OSError:  # Closing retries a failed write, which `extend` has reported.
                pass
