"""Pages of memory: keep threads off each other's, and read a mapped file without keeping its own.

The system takes a file's pages back whenever it needs them. But until then they count as the process's
resident memory, and supervisors such as Dask's kill a process for that.
"""

import ctypes
import math
import mmap
import sys
from collections.abc import Iterator

import numpy as np

from wordkiln._core.arithmetic import round_up

CACHE_LINE = 64
# A processor does not prefetch past the end of a page of this size.
_PREFETCH_REACH = 4096
# Reading one byte can bring in the whole of a huge page around it.
_NEIGHBOURHOOD = 2 * 2**20


def unshared_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """For one thread to write to all the time. It starts on a cache line, and has its pages to itself.

    Small arrays otherwise lie side by side, and two cores then fight over a line, or prefetch each other's.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + 2 * _PREFETCH_REACH + CACHE_LINE, np.uint8)
    start = _PREFETCH_REACH + -buffer.ctypes.data % CACHE_LINE
    return buffer[start : start + size].view(dtype).reshape(shape)


def release_freed_memory() -> None:
    """glibc keeps what has been freed, tens of megabytes, unless it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def mapping_of(array: np.ndarray) -> mmap.mmap | None:
    """The read-only map of a file that `array` is a view of, if it is one."""
    owner: object = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return owner if isinstance(owner, mmap.mmap) and memoryview(owner).readonly else None


def release_pages(array: np.ndarray) -> None:
    """Unmap the pages in and around a contiguous view of a file. They come back when they are next read."""
    mapping = mapping_of(array)
    if mapping is None or not array.size or not hasattr(mmap, "MADV_DONTNEED"):
        return
    origin = np.frombuffer(mapping, np.uint8).ctypes.data
    start = max(array.ctypes.data // _NEIGHBOURHOOD * _NEIGHBOURHOOD - origin, 0)
    stop = min(round_up(array.ctypes.data + array.nbytes, _NEIGHBOURHOOD) - origin, len(mapping))
    try:
        mapping.madvise(mmap.MADV_DONTNEED, start, stop - start)
    except OSError:  # The pages are locked, and so meant to stay.
        return


def in_slices(array: np.ndarray, size: int, overlap: int = 0) -> Iterator[np.ndarray]:
    """One pass over an array, `size` items at a time. If it is mapped, each slice's pages go after it."""
    for start in range(0, len(array), size):
        part = array[start : start + size + overlap]
        yield part
        release_pages(part)
