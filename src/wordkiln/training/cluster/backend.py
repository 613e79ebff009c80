"""The driver's view of a cluster: steps that survive the death of a worker."""

import contextlib
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.method.weights import Weights
from wordkiln.progress import Progress
from wordkiln.training.cluster.crew import Crew, check_client
from wordkiln.training.cluster.errors import ClusterError, WorkerLostError
from wordkiln.training.cluster.rounds import Rounds
from wordkiln.training.cluster.text import ClusterText
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import Tally, Task

logger = logging.getLogger(__name__)

# The weights go to and from the workers in blocks of up to this size, which bounds the scheduler's memory.
BLOCK_BYTES = 8 << 20


class ClusterBackend:
    def __init__(self, client: Any) -> None:
        check_client(client)
        self._client = client

    def read(self, source: Any, workers: int | None, progress: Progress) -> ClusterText:
        """`workers` counts this machine's threads. A Dask worker uses as many as it was started with."""
        progress.start("Reading", None, "words")
        text = ClusterText(Crew(self._client), source)
        progress.advance(sum(text.tokens))
        return text

    @contextlib.contextmanager
    def open(
        self, text: ClusterText, task: Task, weights: Weights, progress: Progress
    ) -> Iterator["ClusterSession"]:
        with contextlib.closing(ClusterSession(text, task, weights, progress)) as session:
            try:
                yield session
            except KeyboardInterrupt:
                with contextlib.suppress(ClusterError):
                    session.rescue()
                raise
            session.update_weights()


class ClusterSession:
    """After a loss, the client takes the last whole step from a survivor and starts the workers anew."""

    def __init__(self, text: ClusterText, task: Task, weights: Weights, progress: Progress) -> None:
        self._text, self._crew = text, text.crew
        self._task, self._weights, self._progress = task, weights.trained(task.config), progress
        threads = [self._crew.threads.get(address, 1) for address in text.holdings()]
        self._rounds = Rounds.of(
            sum(text.tokens), len(task.vocabulary), task.config, len(threads), max(threads)
        )
        self.steps = self._rounds.steps
        self._name = ""
        self._peers: list[tuple[str, str]] = []
        self._is_running = False
        self._steps_done = 0
        """Since the workers were last started."""
        self._is_published = True
        self._rescued: Tally | None = None
        """Of a step that a survivor had finished, though not all workers reported it."""

    def train(self, epoch: Epoch, steps: range, deadline: float) -> Tally:
        tally = Tally()
        for step in steps:
            done = self._persist(self._train_step, epoch, step)
            self._progress.advance(done.tokens)
            tally = tally.plus(done)
            if time.monotonic() > deadline:
                break
        return tally

    def update_weights(self) -> None:
        self._persist(self._publish)

    def rescue(self) -> None:
        """Stop the workers, and publish the last step that any of them finished."""
        self._is_running = False
        survivors = self._survivors()
        if not self._is_published and not survivors:
            raise ClusterError(
                "Every worker that had the model is gone. If the run has a checkpoint, repeat it to go on."
            )
        if not self._is_published or (self._steps_done and survivors):
            states = self._call("settle", dict.fromkeys(survivors, ()))
            latest, tally = max(states.values())
            self._is_published = False
            self._download([address for address, (steps, _) in states.items() if steps == latest])
            self._rescued = tally if latest > self._steps_done else None
        self._steps_done = 0

    def close(self) -> None:
        with contextlib.suppress(ClusterError):
            self._crew.persist(lambda: self._crew.call("close", dict.fromkeys(self._survivors(), ())))

    def _persist(self, action: Callable[..., Any], *arguments: Any) -> Any:
        def attempt() -> Any:
            try:
                if self._peers and not self._is_running:
                    self.rescue()
                return action(*arguments)
            except WorkerLostError:
                self._is_running = False
                raise

        return self._crew.persist(attempt)

    def _train_step(self, epoch: Epoch, step: int) -> Tally:
        if tally := self._rescued:
            self._rescued = None
            return tally
        if not self._is_running:
            self._start()
        answers = self._call("train", {address: (epoch, step) for address, _ in self._peers})
        self._steps_done += 1
        self._is_published = False
        tallies, sent = zip(*answers.values(), strict=True)
        logger.debug("%d workers sent %d bytes for %d words", len(sent), sum(sent), tallies[0].tokens)
        return Tally(*tallies[0])

    def _publish(self) -> None:
        if not self._is_published:
            self._download([address for address, _ in self._peers])

    def _start(self) -> None:
        text, task = self._text, self._task
        if self._peers:
            self.close()
        text.deal()
        holdings = text.holdings()
        self._name = uuid.uuid4().hex
        self._peers = [(address, self._crew.key(address)) for address in holdings]
        shapes = {name: matrix.shape for name, matrix in self._weights.items()}
        bare = replace(task, rows=task.rows[:0], vocabulary=replace(task.vocabulary, keys=[]))
        rows = {
            address: {n: task.rows[text.ids[n]] for n in numbers} for address, numbers in holdings.items()
        }
        self._call(
            "open", {address: (self._peers, bare, rows[address], shapes, self._rounds) for address in rows}
        )
        # The workers' matrices start as zeros.
        blocks = [(block, values) for block, values in self._blocks() if values.any()]
        for wave in _waves(blocks, len(holdings)):
            self._call(
                "load", dict.fromkeys(holdings, (None, None)) | dict(zip(holdings, wave, strict=False))
            )
        frequencies = task.counts_in(text) / self._rounds.tokens
        reach = task.config.reach(text.longest_sentence)
        self._call("begin", dict.fromkeys(holdings, (frequencies, reach)))
        self._is_running = True

    def _download(self, addresses: list[str]) -> None:
        for wave in _waves(list(self._blocks()), len(addresses)):
            asked = dict(zip(addresses, wave, strict=False))
            answers = self._call("fetch", {address: (block,) for address, (block, _) in asked.items()})
            for address, (_, values) in asked.items():
                values[:] = answers[address]
        self._is_published = True

    def _blocks(self) -> Iterator[tuple[tuple[str, int, int], np.ndarray]]:
        for name, matrix in self._weights.items():
            rows = max(1, BLOCK_BYTES // (4 * matrix.shape[1]))
            for start in range(0, len(matrix), rows):
                yield (name, start, start + rows), matrix[start : start + rows]

    def _survivors(self) -> list[str]:
        return [address for address, key in self._peers if self._crew.has(address, key)]

    def _call(self, method: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return self._crew.call(
            method, {address: (self._name, *given) for address, given in arguments.items()}
        )


def _waves(items: list[Any], size: int) -> Iterator[list[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
