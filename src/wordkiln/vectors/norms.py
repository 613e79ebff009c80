"""A matrix that remembers its rows' lengths for as long as nobody can have changed it.

Users write into `wv.vectors`, NumPy reports no writes, and measuring the rows again costs more than a query.
So the lengths are dropped whenever the array is lent, and kept again only once reference counts show that no
name or view outside still reaches its memory. Any doubt means measuring again, never a wrong answer.

Python does not promise such counts. They are trusted only on CPython with the GIL, and only if a probe at
import sees both a name and a view.
"""

import mmap
import sys
import threading
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from wordkiln.method.search import divisors, row_norms


class NormedMatrix:
    def __init__(self, array: np.ndarray) -> None:
        self._lent = array
        # Queries slice this read-only twin, whose views do not count as references to the array itself.
        self.array = as_strided(array, writeable=False)
        self.measured = False
        self._kept: np.ndarray | None = None
        self._lock = threading.RLock()  # A signal handler may save in the middle of a query.

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return NormedMatrix, (self._lent,)

    def lend(self) -> np.ndarray:
        """The array itself, for a caller who may write to it at any time."""
        with self._lock:
            if self._kept is not None and not self._is_read_only_file():
                self._kept = None
            return self._lent

    def divisors(self) -> np.ndarray:
        """Each row's present length, with 1 in place of 0."""
        with self._lock:
            self.measured = True
            if self._kept is not None:
                return self._kept
            if self._is_read_only_file() or self._is_private():
                self._kept = divisors(row_norms(self.array))
                return self._kept
        return divisors(row_norms(self.array))

    def _owner(self) -> Any:
        link = self._lent
        while (base := _base(link)) is not None:
            link = base
        return link

    def _is_read_only_file(self) -> bool:
        owner = self._owner()
        return isinstance(owner, mmap.mmap) and memoryview(owner).readonly

    def _is_private(self) -> bool:
        if _UNSHARED is None:
            return False
        own, *bases = self._reference_counts()
        unshared = own == _UNSHARED[0] and all(count == _UNSHARED[1] for count in bases)
        return unshared and isinstance(self._owner(), np.ndarray | bytes | bytearray)

    def _reference_counts(self) -> list[int]:
        """Those of the array and of everything that it is a view of."""
        counts, link = [], self._lent
        while link is not None:
            counts.append(sys.getrefcount(link))
            link = _base(link)
        return counts


def _base(link: Any) -> Any:
    return link.obj if isinstance(link, memoryview) else getattr(link, "base", None)


def _unshared_counts() -> list[int] | None:
    """The counts of an array and of its base that nobody else holds; None where they prove nothing."""
    if sys.implementation.name != "cpython" or "free-threading" in sys.version:
        return None
    probe = NormedMatrix(np.zeros(2)[:1])
    alone = probe._reference_counts()
    holders = [probe.lend(), probe.lend()[:1]]
    held = probe._reference_counts()
    return alone if sum(held) == sum(alone) + len(holders) else None


_UNSHARED = _unshared_counts()
