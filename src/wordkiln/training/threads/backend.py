"""The driver's view of this machine's threads."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from wordkiln._core import machine
from wordkiln._core.pages import release_freed_memory, release_pages
from wordkiln.corpus import EncodedCorpus, encode
from wordkiln.method.weights import INPUTS, MATRICES, Weights, check_bounded
from wordkiln.progress import Progress
from wordkiln.training.schedule import Epoch, Job
from wordkiln.training.task import Tally, Task
from wordkiln.training.threads.plan import Plan, ThreadState
from wordkiln.training.threads.runner import train_jobs
from wordkiln.training.threads.staging import LEAST_TOKENS, Staging

# With fewer jobs for each thread, the merges cost more quality than the threads save time.
LEAST_JOBS_PER_THREAD = 8
# A text of this size has stand-ins that are worth giving back to the system.
LARGE_TEXT_TOKENS = 1_000_000
# A corpus that is mapped from a file stays in memory for about this long.
MAPPED_TOKENS = 1 << 19


class ThreadBackend:
    def __init__(self, most_job_tokens: int | None = None, *, stages: bool = True) -> None:
        """With `stages`, the frequent rows move to aligned memory for each stretch of steps."""
        self._most_job_tokens, self._stages = most_job_tokens, stages

    def read(self, source: Any, workers: int | None, progress: Progress) -> EncodedCorpus:
        return encode(source, progress=progress, workers=workers)

    @contextlib.contextmanager
    def open(
        self, corpus: EncodedCorpus, task: Task, weights: Weights, progress: Progress
    ) -> Iterator["ThreadSession"]:
        plan = Plan(corpus, task, self._most_job_tokens)
        with contextlib.closing(ThreadSession(plan, task, weights, progress, self._stages)) as session:
            yield session


class ThreadSession:
    """A step is one job."""

    def __init__(self, plan: Plan, task: Task, weights: Weights, progress: Progress, stages: bool) -> None:
        self.steps = len(plan.jobs)
        useful = max(1, self.steps // LEAST_JOBS_PER_THREAD)
        # More threads than cores would only make each other's copies stale.
        self.threads = machine.cores_for(min(task.workers or useful, useful))
        self._plan, self._progress, self._stages = plan, progress, stages
        self._shrink = functools.partial(task.decay.apply, weights.matrices, workers=task.workers)
        busiest = weights[INPUTS][: MATRICES[INPUTS].hot_rows]
        self._check_divergence = functools.partial(check_bounded, busiest, task.bound, task.config.alpha)
        self._states = [ThreadState(plan, weights, self.threads) for _ in range(self.threads)]
        self._staging = Staging(self._states)
        if self.steps:
            self._states[0].compile()

    def train(self, epoch: Epoch, steps: range, deadline: float) -> Tally:
        if steps.start == 0:
            self._shrink(epoch.mean_rate)
        if len(steps) == 1 and self._plan.jobs.tokens < LEAST_TOKENS:  # Done before a thread has started.
            return self._train_job(self._states[0], self._plan.jobs.job(epoch, steps.start))
        jobs = (self._plan.jobs.job(epoch, step) for step in steps)
        trainers = [functools.partial(self._train_job, state) for state in self._states]
        with self._staging.rows_for(len(steps) * self._plan.jobs.size if self._stages else 0) as catch_up:

            def watch() -> None:
                catch_up()
                self._check_divergence()

            tally = train_jobs(trainers, jobs, deadline, watch)
        release_pages(self._plan.tables.ids)
        return tally

    def ids_of(self, epoch: Epoch, steps: range) -> Iterator[np.ndarray]:
        """The tokens that these steps predict. A few beyond each part's ends serve as context too."""
        for job in (self._plan.jobs.job(epoch, step) for step in steps):
            yield self._plan.tables.ids[job.start : job.stop]
            self._release_behind(job)

    def update_weights(self) -> None:
        """The threads train them where they lie."""

    def close(self) -> None:
        self._states.clear()
        self._staging.release()
        if self._plan.jobs.tokens > LARGE_TEXT_TOKENS:
            release_freed_memory()

    def _train_job(self, state: ThreadState, job: Job) -> Tally:
        tally = state.train(job)
        self._release_behind(job)
        self._progress.advance(tally.tokens)
        return tally

    def _release_behind(self, job: Job) -> None:
        if job.start // MAPPED_TOKENS != job.stop // MAPPED_TOKENS:
            release_pages(self._plan.tables.ids)
