"""Spread calls over child processes, for Python code that threads cannot run side by side.

`multiprocessing` would import the user's script again in each, and so needs a `__main__` guard there.
"""

import contextlib
import itertools
import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from wordkiln._core.machine import available_cores
from wordkiln._core.parallel import map_in_order

Result = TypeVar("Result")

_FEWEST_CALLS = 4
"""Fewer are made before a child has started."""

# Ctrl-C is for the parent to handle. A child ends when its input does, as it will if the parent is killed.
_PROGRAM = """
import pickle, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
sys.path[:] = pickle.load(requests)
while requests.peek():
    function, arguments = pickle.load(requests)
    pickle.dump(function(*arguments), answers)
    answers.flush()
"""


@contextlib.contextmanager
def map_in_processes(
    function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], workers: int | None
) -> Iterator[Iterator[Result]]:
    """`map_in_order` for a function that a child can import. No child outlives the block.

    If a child fails in any way, its call is made in this process, so an error is raised as usual.
    """
    calls = iter(calls)
    first = list(itertools.islice(calls, _FEWEST_CALLS))
    calls = itertools.chain(first, calls)
    is_frozen = getattr(sys, "frozen", False) or not sys.executable
    if len(first) < _FEWEST_CALLS or 1 in (workers, available_cores()) or is_frozen:
        yield itertools.starmap(function, calls)
        return
    idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()

    def call(*arguments: Any) -> Result:
        try:
            child = idle.get_nowait()
        except queue.Empty:
            child = _Child()
        try:
            return child.call(function, arguments)
        finally:
            idle.put(child)

    try:
        with map_in_order(call, calls, workers) as results:
            yield results
    finally:
        while not idle.empty():
            idle.get().close()


class _Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        try:
            # -P: no file of the working folder is imported in place of `pickle`.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._send(list(map(os.fspath, sys.path)))
        except OSError:
            self.close()

    def call(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        if self._process and self._process.stdout:
            try:
                self._send((function, arguments))
                return pickle.load(self._process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
        return function(*arguments)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()

    def _send(self, message: object) -> None:
        assert self._process and self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()
