"""The one loop of threads that take jobs."""

import functools
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from wordkiln._core.parallel import run_on_threads
from wordkiln.training.task import Tally

Item = TypeVar("Item")


def train_jobs(
    trainers: Sequence[Callable[[Item], Tally]],
    jobs: Iterable[Item],
    deadline: float = math.inf,
    watch: Callable[[], object] | None = None,
) -> Tally:
    """Give each trainer a thread, on which it takes the next of `jobs` until they end or `deadline` passes.

    Every job that was taken is finished, so those that are left follow on without a gap.
    """
    waiting, taking = iter(jobs), threading.Lock()

    def work(train: Callable[[Item], Tally], stop: threading.Event) -> Tally:
        tally = Tally()
        while not stop.is_set():
            with taking:
                job = next(waiting, None)
            if job is None:
                break
            tally = tally.plus(train(job))
            if time.monotonic() > deadline:
                break
        return tally

    tallies = run_on_threads([functools.partial(work, train) for train in trainers], watch)
    return functools.reduce(Tally.plus, tallies)
