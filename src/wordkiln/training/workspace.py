"""The weights as the kernels need them: one aligned matrix of padded rows."""

import contextlib
import mmap
import weakref

import numpy as np

from wordkiln.kernels.architectures import HIDDEN_ROWS
from wordkiln.method.weights import Weights, padded_width

MATRICES = ("vectors", "syn1", "syn1neg")
# The rows of each matrix that every thread trains a copy of. Each word trains many of the tree's nodes.
HOT_ROWS = {"vectors": 256, "syn1": 1024, "syn1neg": 256}
HUGE_PAGE = 2 << 20
# A large matrix gives its memory back in pieces of this size while it is copied out.
RELEASE_BYTES = 4 << 20


class Workspace:
    """Holds each matrix of `weights`, then for each thread: its hidden rows, and its hot rows twice.

    Until `close`, the entries of `weights` are views of it, so that no matrix is in memory twice.
    """

    def __init__(self, weights: Weights, threads: int) -> None:
        self._weights, self.threads = weights, threads
        self._size = weights["vectors"].shape[1]
        lengths = [len(weights.get(name, ())) for name in MATRICES]
        self._starts = np.cumsum([0, *lengths]).tolist()
        self._hot = [min(len(weights.get(name, ())), HOT_ROWS[name]) * (threads > 1) for name in MATRICES]
        self._thread_rows = 2 * sum(self._hot) + HIDDEN_ROWS
        shape = self._starts[-1] + threads * self._thread_rows, padded_width(self._size)
        pages = -(-4 * shape[0] * shape[1] // HUGE_PAGE)
        self._memory = mmap.mmap(-1, pages * HUGE_PAGE, access=mmap.ACCESS_COPY)
        self._advise("MADV_HUGEPAGE", 0, len(self._memory))
        self.matrix: np.ndarray = np.ndarray(shape, np.float32, self._memory)
        self._originals = {name: weakref.ref(matrix) for name, matrix in weights.items()}
        for name in self._originals:
            view = self.rows_of(name)[:, : self._size]
            view[:] = weights[name]
            weights[name] = view

    def rows_of(self, name: str) -> np.ndarray:
        index = MATRICES.index(name)
        return self.matrix[self._starts[index] : self._starts[index + 1]]

    def sections(self, thread: int) -> tuple[tuple[int, int, int], ...]:
        """For each matrix: its first row, the first of the thread's copies, and how many rows it copies."""
        private = self.hidden_row(thread) + HIDDEN_ROWS + 2 * np.cumsum([0, *self._hot])
        return tuple(zip(self._starts, private.tolist(), self._hot, strict=False))

    def hidden_row(self, thread: int) -> int:
        return int(self._starts[-1] + thread * self._thread_rows)

    def close(self) -> None:
        """Make the entries of `weights` plain arrays again: the same ones, if someone still holds them."""
        row_bytes = self.matrix.strides[0]
        for name, reference in self._originals.items():
            trained, plain = self._weights[name], reference()
            if plain is None or plain.dtype != np.float32 or not plain.flags.carray:
                plain = np.empty(trained.shape, np.float32)
            piece = max(1, RELEASE_BYTES // row_bytes)
            for first in range(0, len(trained), piece):
                plain[first : first + piece] = trained[first : first + piece]
                if first + piece < len(trained):
                    start = (self._starts[MATRICES.index(name)] + first) * row_bytes
                    self._advise("MADV_DONTNEED", start, start + piece * row_bytes)
            self._weights[name] = plain

    def _advise(self, advice: str, start: int, stop: int) -> None:
        """Advise on the whole pages within start..stop, where the system takes such advice."""
        start, stop = -(-start // mmap.PAGESIZE) * mmap.PAGESIZE, stop // mmap.PAGESIZE * mmap.PAGESIZE
        with contextlib.suppress(AttributeError, OSError):
            self._memory.madvise(getattr(mmap, advice), start, stop - start)
