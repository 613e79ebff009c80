"""Aligned stand-ins for the frequent rows, for as long as the threads train.

A row of 100 floats seldom starts on a cache line, and training such rows takes a tenth longer. Most of the
work goes to the first rows, so only those are moved, and a small call moves none.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from wordkiln._core.parallel import uninterrupted
from wordkiln.method.weights import CACHE_LINE_FLOATS, NO_ROWS, filled_rows, padded_width
from wordkiln.training.threads.plan import ThreadState

MOST_BYTES = 12 << 20
# A row is worth moving for this many tokens of the text.
TOKENS_PER_ROW = 200
LEAST_TOKENS = 20_000
# What a save or a query from another thread sees is no older than this.
WRITE_BACK_SECONDS = 2


class Staging:
    """The stand-ins that some threads share."""

    def __init__(self, states: Sequence[ThreadState]) -> None:
        self._states = states
        self._stand_ins: dict[str, np.ndarray] = {}
        """The last that were made, since fresh pages cost more than the copying."""

    def release(self) -> None:
        self._stand_ins.clear()

    @contextlib.contextmanager
    def rows_for(self, tokens: int) -> Iterator[Callable[[], None]]:
        """Have the threads train `tokens` tokens on stand-ins, which are written back at the end.

        It gives a function to call often meanwhile, which keeps the weights from falling far behind.
        """
        matrices = {name: matrix.rows for name, matrix in self._states[0].trained.items()}
        stand_ins = self._stand_ins
        for name, matrix in matrices.items():
            stand_ins[name] = stand_in(matrix, tokens, stand_ins.get(name, NO_ROWS))
        pairs = [
            (matrices[name][: len(staged)], staged[:, : matrices[name].shape[1]])
            for name, staged in stand_ins.items()
            if len(staged)
        ]
        due = time.monotonic() + WRITE_BACK_SECONDS

        def write_back() -> None:
            for own, staged in pairs:
                own[:] = staged

        def catch_up() -> None:
            nonlocal due
            if time.monotonic() > due:
                write_back()
                due = time.monotonic() + WRITE_BACK_SECONDS

        try:
            for state in self._states:
                state.stage(stand_ins)
            yield catch_up
        finally:
            if pairs:
                uninterrupted(write_back)
            for state in self._states:
                state.stage({})


def stand_in(matrix: np.ndarray, tokens: int, spare: np.ndarray = NO_ROWS) -> np.ndarray:
    """An aligned copy of as many rows as work on `tokens` tokens repays, in `spare` if that has room."""
    if not (rows := _rows_worth_staging(matrix, tokens)):
        return NO_ROWS
    # The padding is never read.
    staged = spare[:rows] if len(spare) >= rows else filled_rows(rows, padded_width(matrix.shape[1]), None)
    staged[:, : matrix.shape[1]] = matrix[:rows]
    return staged


def _rows_worth_staging(matrix: np.ndarray, tokens: int) -> int:
    line = 4 * CACHE_LINE_FLOATS
    if tokens < LEAST_TOKENS or matrix.ctypes.data % line == matrix.strides[0] % line == 0:
        return 0
    return min(len(matrix), tokens // TOKENS_PER_ROW, MOST_BYTES // (4 * padded_width(matrix.shape[1])))
