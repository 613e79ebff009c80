"""Spread batches over threads and keep their order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

from wordkiln._core.machine import available_cores

MOST_THREADS = 8
"""One thread reads and one batch at a time is counted, so more would only hold more memory."""

Result = TypeVar("Result")


def map_in_order(
    function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], workers: int | None
) -> closing[Generator[Result, None, None]]:
    """A context manager over the results. `calls` is read lazily, and no thread outlives the block."""
    threads = min(workers if workers and workers > 0 else MOST_THREADS, MOST_THREADS, available_cores())
    return closing(
        _on_threads(function, calls, threads) if threads > 1 else (function(*call) for call in calls)
    )


def _on_threads(
    function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], threads: int
) -> Generator[Result, None, None]:
    waiting: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, "wordkiln-read")
    try:
        for call in calls:
            waiting.append(pool.submit(function, *call))
            while waiting and (len(waiting) > threads + 1 or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
