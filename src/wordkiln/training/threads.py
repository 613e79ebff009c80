"""The back end for one machine: threads that share the weights without locks."""

import contextlib
import functools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

from wordkiln._core import machine
from wordkiln.corpus import EncodedCorpus, encode
from wordkiln.method.weights import Weights, check_bounded
from wordkiln.progress import Progress
from wordkiln.training.backend import Tally, Task
from wordkiln.training.schedule import Epoch
from wordkiln.training.trainer import Plan, Trainer
from wordkiln.training.workspace import HOT_ROWS, Workspace

# With fewer jobs for each thread, the merges cost more quality than the threads save time.
LEAST_JOBS_PER_THREAD = 8
WATCH_SECONDS = 0.1


class ThreadBackend:
    def read(self, source: Any, workers: int, progress: Progress) -> EncodedCorpus:
        return encode(source, progress=progress, workers=workers)

    @contextlib.contextmanager
    def open(
        self, text: EncodedCorpus, task: Task, weights: Weights, progress: Progress
    ) -> Iterator["ThreadSession"]:
        plan = Plan(text, task)
        # More threads than cores would only make each other's copies stale.
        useful = max(1, len(plan.jobs) // LEAST_JOBS_PER_THREAD)
        threads = min(task.config.workers, machine.available_cores(), useful)
        workspace = Workspace(weights, threads)
        with ThreadPoolExecutor(threads, "wordkiln") as pool:
            try:
                yield ThreadSession(plan, workspace, threads, pool, task.bound, progress)
            finally:
                # On a thread, where Ctrl-C cannot leave a matrix half moved.
                pool.submit(workspace.close).result()


class ThreadSession:
    def __init__(
        self,
        plan: Plan,
        workspace: Workspace,
        threads: int,
        pool: ThreadPoolExecutor,
        bound: float,
        progress: Progress,
    ) -> None:
        self.steps = len(plan.jobs)
        self._plan, self._pool, self._bound, self._progress = plan, pool, bound, progress
        self._busiest = workspace.rows_of("vectors")[: HOT_ROWS["vectors"]]
        self._trainers = [Trainer(plan, workspace, thread) for thread in range(threads)]
        self._trainers[0].compile()

    def train(self, epoch: Epoch, first_step: int, deadline: float) -> Tally:
        steps = iter(range(first_step, self.steps))
        taking, go, stop = threading.Lock(), threading.Event(), threading.Event()

        def work(trainer: Trainer) -> Tally:
            # Ctrl-C inside submit() must not leave a job running that nobody waits for.
            go.wait()
            tally = Tally()
            while not stop.is_set():
                with taking:
                    step = next(steps, None)
                if step is None:
                    break
                done = trainer.train(self._plan.jobs.job(epoch, step))
                self._progress.advance(done.tokens)
                tally = tally.plus(done)
                if time.monotonic() > deadline:
                    break
            return tally

        futures = []
        try:
            for trainer in self._trainers:
                futures.append(self._pool.submit(work, trainer))
            go.set()
            while running := wait(futures, WATCH_SECONDS, FIRST_EXCEPTION).not_done:
                for future in set(futures) - running:
                    future.result()
                check_bounded(self._busiest, self._bound, self._plan.config.alpha)
        finally:
            stop.set()
            go.set()
            wait(futures)
        return functools.reduce(Tally.plus, (future.result() for future in futures))

    def publish(self) -> None:
        """The weights are views of the workspace, and so always current."""
