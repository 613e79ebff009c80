"""Work on threads that are gone when it ends.

These are plain threads: a `ThreadPoolExecutor` refuses work once the main thread has ended, which is when
`atexit` functions run. Where no thread can be started at all, the calling thread does the work.
"""

import contextlib
import functools
import itertools
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from wordkiln._core.machine import allowed_cores, available_cores

MOST_THREADS = 8
"""Of an ordered map. One thread feeds it and takes its results, so more would only hold more memory."""
WATCH_SECONDS = 0.1

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_order(
    function: Callable[..., Result],
    calls: Iterable[tuple[Any, ...]],
    workers: int | None = None,
    *,
    is_brief: bool = False,
) -> contextlib.closing[Generator[Result, None, None]]:
    """A context manager over `function(*call)` for each of `calls`, in their order.

    `calls` is read lazily, on the calling thread, and its errors too come in their order. A single call
    starts no thread, and no thread outlives the block. Work that `is_brief` and holds no memory ignores a
    container's CPU quota, which is slow to read.
    """
    return contextlib.closing(
        _map(function, iter(calls), workers, allowed_cores if is_brief else available_cores)
    )


def call_each(
    function: Callable[..., object], calls: Iterable[tuple[Any, ...]], workers: int | None = None
) -> None:
    """`map_in_order`, for a function that has no result."""
    with map_in_order(function, calls, workers) as results:
        deque(results, maxlen=0)


def run_on_threads(
    functions: Sequence[Callable[[threading.Event], Result]], watch: Callable[[], object] | None = None
) -> list[Result]:
    """Call each function once, all at the same time, and return their results when all have ended.

    Each is passed an event, and should return soon after it is set. That happens on the first error, be it a
    function's, `watch`'s or Ctrl-C, and the error is raised when all have returned. Meanwhile this thread
    calls `watch` ten times a second.
    """
    stop = threading.Event()
    errors: list[BaseException] = []

    def fail(error: BaseException) -> None:
        errors.append(error)
        stop.set()

    calls = [_Call(functools.partial(function, stop), fail) for function in functions]
    threads = _Threads()
    try:
        unstarted = [call for call in calls if not threads.start(call.run)]
        for call in unstarted:
            call.run()
        for call in calls:
            while not call.wait(WATCH_SECONDS):
                if watch and not stop.is_set():
                    watch()
    except BaseException as error:
        fail(error)
    finally:
        _persist([*(call.run for call in calls), threads.join])
    if errors:
        raise errors[0]
    return [call.result() for call in calls]


def uninterrupted(function: Callable[[], Result]) -> Result:
    """Call `function` where no signal handler can cut it short. Ctrl-C is raised once it has ended."""
    if threading.current_thread() is not threading.main_thread():
        return function()
    return run_on_threads([lambda _stop: function()])[0]


def _map(
    function: Callable[..., Result],
    calls: Iterator[tuple[Any, ...]],
    workers: int | None,
    cores: Callable[[], int],
) -> Generator[Result, None, None]:
    threads = min(workers if workers and workers > 0 else MOST_THREADS, MOST_THREADS)
    with _error_held_back(calls) as calls:
        if threads > 1:
            first = list(itertools.islice(calls, 2))
            threads = min(threads, cores()) if len(first) > 1 else 1
            calls = itertools.chain(iter(first), calls)
            del first  # Calls can be large.
        if threads > 1:
            yield from _map_on_threads(function, calls, threads)
        else:
            yield from (function(*call) for call in calls)


@contextlib.contextmanager
def _error_held_back(items: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """`items` up to their error, which waits for the block's end, so as not to overtake an earlier fault."""
    errors: list[Exception] = []

    def read() -> Iterator[Item]:
        try:
            yield from itertools.chain(items)  # A chain does not close them.
        except Exception as error:
            errors.append(error)

    try:
        yield read()
        if errors:
            raise errors[0]
    finally:
        errors.clear()  # Its traceback leads back here, and such a cycle would keep the caller's arrays.


def _map_on_threads(
    function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], count: int
) -> Generator[Result, None, None]:
    pending: deque[_Call[Result]] = deque()
    untaken: queue.SimpleQueue[_Call[Result] | None] = queue.SimpleQueue()
    threads, stop = _Threads(), threading.Event()

    def serve() -> None:
        while (call := untaken.get()) and not stop.is_set():
            call.run()
            del call  # It holds a result, which would be kept for as long as this thread waits.
        untaken.put(None)

    try:
        for arguments in calls:
            pending.append(_Call(functools.partial(function, *arguments)))
            untaken.put(pending[-1])
            if len(threads) < count:
                threads.start(serve)
            while pending and (len(pending) > count + 1 or pending[0].ended):
                if not threads:
                    untaken.get()  # No thread could start, and `result` makes the call.
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        _persist([stop.set, lambda: untaken.put(None), threads.join])


class _Call(Generic[Result]):
    """A call that is made once, by whichever thread comes to it first."""

    _result: Result

    def __init__(
        self, function: Callable[[], Result], on_error: Callable[[BaseException], None] | None = None
    ) -> None:
        self._unmade, self._on_error = [function], on_error
        self._error: BaseException | None = None
        self._running, self._ended = threading.Lock(), threading.Lock()
        self._ended.acquire()
        self.ended = False

    def run(self) -> None:
        """Make the call, or wait for the thread that is making it."""
        with self._running:
            if not self._unmade:
                return
            try:
                self._result = self._unmade.pop()()
            except BaseException as error:
                self._error = error
                if self._on_error:
                    self._on_error(error)
            finally:
                self.ended = True
                self._ended.release()

    def wait(self, seconds: float) -> bool:
        # A bare lock, since Ctrl-C can leave an Event's inner lock taken.
        return self.ended or self._ended.acquire(timeout=seconds)

    def result(self) -> Result:
        """To be asked once."""
        self.run()
        try:
            if self._error:
                raise self._error
            return self._result
        finally:
            self._error = None  # Or it and its traceback would be a cycle.


class _Threads:
    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []

    def __len__(self) -> int:
        return len(self._threads)

    def start(self, function: Callable[[], None]) -> bool:
        """False at the system's limit of threads, and in an `atexit` function of some Pythons."""
        # A daemon, so that a generator that was dropped inside a map cannot keep the process alive.
        self._threads.append(threading.Thread(target=function, name=f"wordkiln_{len(self)}", daemon=True))
        try:
            self._threads[-1].start()
        except RuntimeError:
            self._threads.pop()
            return False
        return True

    def join(self) -> None:
        for thread in self._threads:
            if thread.is_alive():
                thread.join()


def _persist(steps: Iterable[Callable[[], object]]) -> None:
    """Take each step to its end, through any further Ctrl-C, which is then raised."""
    interruption = None
    for step in steps:
        while True:
            try:
                step()
                break
            except BaseException as error:  # The steps raise nothing themselves: this is a signal handler's.
                interruption = error
    if interruption:
        raise interruption
