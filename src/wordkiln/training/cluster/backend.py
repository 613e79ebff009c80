"""The driver's view of a cluster: steps that survive the loss of a worker."""

import contextlib
import functools
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from wordkiln._core import extras
from wordkiln.errors import ClusterError, UsageError, WorkerLostError
from wordkiln.method.weights import Weights
from wordkiln.progress import Progress
from wordkiln.training.cluster.coordinator import Calls, Coordinator
from wordkiln.training.cluster.corpus import ClusterCorpus
from wordkiln.training.cluster.exchange import Peer
from wordkiln.training.cluster.rounds import Rounds
from wordkiln.training.cluster.worker import Block, Setup
from wordkiln.training.schedule import Epoch
from wordkiln.training.task import Tally, Task

if TYPE_CHECKING:
    import distributed

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

# The weights go to and from the workers in blocks of up to this size, which bounds the scheduler's memory.
BLOCK_BYTES = 8 << 20


class ClusterBackend:
    def __init__(self, client: "distributed.Client") -> None:
        if not isinstance(client, extras.require("distributed", "cluster").Client):
            raise UsageError(f"client must be a distributed.Client, as in Client(address), not {client!r}.")
        if client.asynchronous:
            raise UsageError("client must be a blocking Client: leave out asynchronous=True.")
        self._client = client

    def read(self, source: object, workers: int | None, progress: Progress) -> ClusterCorpus:
        """`workers` counts this machine's threads. A Dask worker uses as many as it was started with."""
        progress.start("Reading", None, "words")
        with _released_on_error(Coordinator(self._client)) as coordinator:
            corpus = ClusterCorpus(coordinator, source)
        progress.advance(sum(corpus.tokens))
        return corpus

    @contextlib.contextmanager
    def open(
        self, corpus: ClusterCorpus, task: Task, weights: Weights, progress: Progress
    ) -> Iterator["ClusterSession"]:
        with (
            _released_on_error(corpus.coordinator),
            contextlib.closing(ClusterSession(corpus, task, weights, progress)) as session,
        ):
            try:
                yield session
            except KeyboardInterrupt:
                with contextlib.suppress(ClusterError):
                    session.recover()
                raise
            session.update_weights()


class ClusterSession:
    """After a loss, the client takes the last whole step from a survivor and starts the workers anew."""

    def __init__(self, corpus: ClusterCorpus, task: Task, weights: Weights, progress: Progress) -> None:
        self._corpus, self._coordinator = corpus, corpus.coordinator
        self._task, self._matrices, self._progress = task, weights.trained(task.config), progress
        self._coordinator.retry(corpus.assign_partitions)
        threads = [self._coordinator.threads[address] for address in corpus.holdings()]
        words = len(task.vocabulary)
        self._rounds = Rounds.of(sum(corpus.tokens), words, task.config, len(threads), max(threads))
        self.steps = self._rounds.steps
        self._name = ""
        self._peers: list[Peer] = []
        self._is_running = False
        self._steps_done = 0
        """Since the workers were last started."""
        self._are_weights_current = True
        """The client's, that is."""
        self._unreported: Tally | None = None
        """Of a step that a survivor had finished, though not all workers reported it."""

    def train(self, epoch: Epoch, steps: range, deadline: float) -> Tally:
        tally = Tally()
        for step in steps:
            done = self._retry(functools.partial(self._train_step, epoch, step))
            self._progress.advance(done.tokens)
            tally = tally.plus(done)
            if time.monotonic() > deadline:
                break
        return tally

    def update_weights(self) -> None:
        def download() -> None:
            if not self._are_weights_current:
                self._download([peer.address for peer in self._peers])

        self._retry(download)

    def recover(self) -> None:
        """Stop the workers, and fetch the last step that any of them finished."""
        self._is_running = False
        survivors = self._survivors()
        if not self._are_weights_current and not survivors:
            raise ClusterError(
                "Every worker that had the model is gone. If the run has a checkpoint, repeat it to go on."
            )
        if not self._are_weights_current or (self._steps_done and survivors):
            states = self._call("roll_back", dict.fromkeys(survivors, ()))
            latest, tally = max(states.values())
            self._are_weights_current = False
            self._download([address for address, (steps, _) in states.items() if steps == latest])
            self._unreported = tally if latest > self._steps_done else None
        self._steps_done = 0

    def close(self) -> None:
        with contextlib.suppress(ClusterError):
            self._coordinator.retry(
                lambda: self._coordinator.call("close", dict.fromkeys(self._survivors(), ()))
            )

    def _retry(self, action: Callable[[], Result]) -> Result:
        def attempt() -> Result:
            try:
                if self._peers and not self._is_running:
                    self.recover()
                return action()
            except WorkerLostError:
                self._is_running = False
                raise

        return self._coordinator.retry(attempt)

    def _train_step(self, epoch: Epoch, step: int) -> Tally:
        if tally := self._unreported:
            self._unreported = None
            return tally
        if not self._is_running:
            self._start_workers()
        answers = self._call("train", {peer.address: (epoch, step) for peer in self._peers})
        self._steps_done += 1
        self._are_weights_current = False
        tallies, sent = zip(*answers.values(), strict=True)
        traffic = {"bytes_sent": sum(sent), "words": tallies[0].tokens}
        logger.debug("The workers sent %(bytes_sent)d bytes for %(words)d words", traffic, extra=traffic)
        return Tally(*tallies[0])

    def _start_workers(self) -> None:
        corpus, task = self._corpus, self._task
        if self._peers:
            self.close()
        corpus.assign_partitions()
        holdings = corpus.holdings()
        self._name, self._peers = uuid.uuid4().hex, list(map(self._coordinator.peer, holdings))
        setup = Setup(
            session=self._name,
            peers=self._peers,
            task=replace(task, rows=task.rows[:0], vocabulary=replace(task.vocabulary, keys=[])),
            shapes={name: matrix.shape for name, matrix in self._matrices.items()},
            rounds=self._rounds,
            frequencies=task.counts_in(corpus) / self._rounds.tokens,
            reach=task.config.reach(corpus.longest_sentence),
        )
        calls = {
            address: (setup, {number: task.rows[corpus.ids[number]] for number in numbers})
            for address, numbers in holdings.items()
        }
        self._coordinator.call("open", calls)
        self._upload(list(holdings))
        self._call("begin", dict.fromkeys(holdings, ()))
        self._is_running = True

    def _upload(self, addresses: list[str]) -> None:
        """Each worker gets one block at a time, and passes it on to the others."""
        # The workers' matrices start as zeros.
        blocks = [block for block in self._blocks() if self._values(block).any()]
        for dealt in _deal(blocks, addresses):
            calls: dict[str, tuple[Any, ...]] = dict.fromkeys(addresses, (None, None))
            calls |= {address: (block, self._values(block)) for address, block in dealt.items()}
            self._call("load", calls)

    def _download(self, addresses: list[str]) -> None:
        for dealt in _deal(list(self._blocks()), addresses):
            answers = self._call("fetch", {address: (block,) for address, block in dealt.items()})
            for address, block in dealt.items():
                self._values(block)[:] = answers[address]
        self._are_weights_current = True

    def _blocks(self) -> Iterator[Block]:
        for name, matrix in self._matrices.items():
            rows = max(1, BLOCK_BYTES // (matrix.itemsize * matrix.shape[1]))
            for start in range(0, len(matrix), rows):
                yield Block(name, slice(start, start + rows))

    def _values(self, block: Block) -> np.ndarray:
        return self._matrices[block.matrix][block.rows]

    def _survivors(self) -> list[str]:
        return [peer.address for peer in self._peers if self._coordinator.has(peer)]

    def _call(self, method: str, calls: Calls) -> dict[str, Any]:
        """Call a method of the workers' side of this session."""
        return self._coordinator.call(
            method, {address: (self._name, *arguments) for address, arguments in calls.items()}
        )


@contextlib.contextmanager
def _released_on_error(coordinator: Coordinator) -> Iterator[Coordinator]:
    """A traceback that is kept would keep the leases too, and the cluster from going idle."""
    try:
        yield coordinator
    except BaseException:
        coordinator.release()
        raise


def _deal(blocks: list[Block], addresses: list[str]) -> Iterator[dict[str, Block]]:
    """One block for each worker, until none is left."""
    for start in range(0, len(blocks), len(addresses)):
        yield dict(zip(addresses, blocks[start : start + len(addresses)], strict=False))
