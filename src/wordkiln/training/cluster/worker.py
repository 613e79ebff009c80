"""What a worker does for one client: read its partitions of the corpus, and train on them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wordkiln._core.pages import release_pages
from wordkiln.corpus import EncodedCorpus
from wordkiln.corpus.fingerprint import PositionSums, position_sums
from wordkiln.errors import LimitError, WorkerLostError
from wordkiln.method.weights import INPUTS, MATRICES, Weights, check_bounded, check_fits, filled_rows
from wordkiln.progress import Progress
from wordkiln.training.cluster.damping import Damping
from wordkiln.training.cluster.exchange import Exchange, Message, Peer
from wordkiln.training.cluster.partitions import Partition, Summary
from wordkiln.training.cluster.replica import Replica
from wordkiln.training.cluster.rounds import Rounds, reseeded
from wordkiln.training.cluster.transport import Host
from wordkiln.training.schedule import Epoch, Job
from wordkiln.training.task import Tally, Task
from wordkiln.training.threads.plan import Plan, ThreadState
from wordkiln.training.threads.runner import train_jobs
from wordkiln.training.threads.staging import Staging


class Block(NamedTuple):
    """Some rows of a matrix, on their way to or from the client."""

    matrix: str
    rows: slice


@dataclass(frozen=True)
class Setup:
    """What all workers of a session are told alike."""

    session: str
    peers: list[Peer]
    task: Task
    """Without rows, which each partition has of its own."""
    shapes: dict[str, tuple[int, ...]]
    rounds: Rounds
    frequencies: np.ndarray
    """Each word's share of the corpus's tokens."""
    reach: int


class Worker:
    """The coordinator calls these methods by name."""

    def __init__(self, host: Host) -> None:
        self.exchange: Exchange | None = None
        self._host = host
        self._partitions: dict[int, EncodedCorpus] = {}
        self._session: WorkerSession | None = None

    def read(self, partitions: list[Partition]) -> dict[int, Summary]:
        for each in partitions:
            each.check_files(self._host.address)
        for each in partitions:
            if each.number not in self._partitions:
                self._partitions[each.number] = each.read(self._host.threads, _WhileWanted(self._host))
        return {each.number: Summary.of(self._partitions[each.number]) for each in partitions}

    def position_sums(self, places: dict[int, tuple[np.ndarray, int]]) -> list[PositionSums]:
        """`places` has each partition's words in the whole corpus's numbering, and where it starts."""
        return [
            position_sums(self._partitions[number].ids, self._partitions[number].offsets, whole_ids, first)
            for number, (whole_ids, first) in places.items()
        ]

    def open(self, setup: Setup, rows: dict[int, np.ndarray]) -> None:
        """`rows` has, for each partition to train on, the rows of its words."""
        self.close()
        self._check_memory(setup)
        plans = {
            number: Plan(self._partitions[number], replace(setup.task, rows=its_rows))
            for number, its_rows in rows.items()
        }
        self.exchange = Exchange(self._host, setup.session, setup.peers)
        self._session = WorkerSession(setup, plans, self.exchange)

    def load(self, session: str, block: Block | None, values: np.ndarray | None) -> None:
        self._session_named(session).load(block, values)

    def begin(self, session: str) -> None:
        self._session_named(session).begin()

    def train(self, session: str, epoch: Epoch, step: int) -> tuple[Tally, int]:
        return self._session_named(session).train(epoch, step)

    def roll_back(self, session: str) -> tuple[int, Tally]:
        return self._session_named(session).roll_back()

    def fetch(self, session: str, block: Block) -> np.ndarray:
        return self._session_named(session).matrices[block.matrix][block.rows]

    def cancel_step(self) -> None:
        """Called from the event loop, while another method may be running."""
        if exchange := self.exchange:
            exchange.cancel()

    def close(self) -> None:
        self.cancel_step()
        self._session = self.exchange = None

    def _session_named(self, name: str) -> "WorkerSession":
        if self._session is None or self.exchange is None or self.exchange.session != name:
            raise WorkerLostError(self._host.address)
        return self._session

    def _check_memory(self, setup: Setup) -> None:
        check_fits(setup.task.config, len(setup.task.vocabulary))
        # The least that it can take: merging keeps a second copy of every row.
        copies = 2 if len(setup.peers) > 1 else 1
        needed = copies * sum(4 * math.prod(shape) for shape in setup.shapes.values())
        if self._host.memory_limit and needed > self._host.memory_limit:
            raise LimitError(
                f"The model needs over {needed / 1e9:,.2f} GB on each worker, and {self._host.address} has a "
                f"memory limit of {self._host.memory_limit / 1e9:,.2f} GB. Raise that limit or "
                "min_count, or lower max_final_vocab or vector_size."
            )


class WorkerSession:
    """One worker's copy of the weights, and the threads that train it."""

    def __init__(self, setup: Setup, plans: dict[int, Plan], exchange: Exchange) -> None:
        self._setup, self._plans, self._exchange = setup, plans, exchange
        self.matrices = {name: filled_rows(rows, size, 0) for name, (rows, size) in setup.shapes.items()}
        weights = Weights(self.matrices, np.zeros(0))
        for plan in plans.values():
            setup.rounds.fit(plan.jobs)
        threads = min(setup.rounds.threads, exchange.host.threads)
        states = [
            {number: ThreadState(plan, weights, threads) for number, plan in plans.items()}
            for _ in range(threads)
        ]
        self._staging = Staging([state for its_states in states for state in its_states.values()])
        self._trainers = [functools.partial(_train_job, exchange, its_states) for its_states in states]
        self._replica: Replica | None = None
        self._steps_done, self._last_tally = 0, Tally()
        self._pending_decay = 0.0
        """The rate of the decay that the unfinished step began with."""

    def load(self, block: Block | None, values: np.ndarray | None) -> None:
        """Pass on the block that the client gave this worker, and take in the others'."""
        own = Message([] if values is None else [values], note=block)
        nothing = [Message([])] * self._exchange.workers
        for message in self._exchange.all_reduce(nothing, lambda _: own):
            if message.note:
                self.matrices[message.note.matrix][message.note.rows] = message.arrays[0]

    def begin(self) -> None:
        """Take the weights that were loaded as the start of the first step."""
        setup = self._setup
        if self._exchange.workers > 1:
            damping = Damping(setup.task, setup.frequencies, setup.reach, self.matrices)
            self._replica = Replica(self.matrices, setup.task.config.vector_size, damping, self._exchange)

    def train(self, epoch: Epoch, step: int) -> tuple[Tally, int]:
        """Returns all workers' tally of the step, and the bytes that this one sent."""
        rounds, task, sent_before = self._setup.rounds, self._setup.task, self._exchange.bytes_sent
        own_tally, all_tallies = Tally(), []
        if step == 0:
            self._pending_decay = epoch.mean_rate
            self._decay(power=1)
        for number in rounds.of_step(step):
            own_tally = own_tally.plus(self._train_round(epoch, number))
            all_tallies = [own_tally]
            if self._replica:
                bands, exposure = rounds.bands_due(number), rounds.exposure(epoch, number)
                all_tallies = self._replica.merge(bands, exposure, [epoch.seed, number], own_tally)
        if self._replica:
            self._replica.commit()
        self._steps_done, self._pending_decay = self._steps_done + 1, 0.0
        self._last_tally = functools.reduce(Tally.plus, all_tallies)._replace(steps=1)
        busiest = self.matrices[INPUTS][: MATRICES[INPUTS].hot_rows]
        check_bounded(busiest, task.bound, task.config.alpha)
        return self._last_tally, self._exchange.bytes_sent - sent_before

    def roll_back(self) -> tuple[int, Tally]:
        """Drop an unfinished step; returns the number of finished ones, and the tally of the last."""
        if self._replica:
            self._replica.roll_back()
        if self._pending_decay:
            self._decay(power=-1)
            self._pending_decay = 0.0
        return self._steps_done, self._last_tally

    def _decay(self, power: int) -> None:
        """Every worker shrinks its own copy alike. A power of -1 undoes that."""
        decay = self._setup.task.decay
        for name in decay.pulls:
            factors = decay.factors(name, len(self.matrices[name]), self._pending_decay) ** power
            self.matrices[name] *= factors
            if self._replica:
                self._replica.scale(name, factors)

    def _train_round(self, epoch: Epoch, number: int) -> Tally:
        jobs = self._jobs(epoch, number)
        with self._staging.rows_for(tokens=sum(job.stop - job.start for _, job in jobs)):
            return train_jobs(self._trainers, jobs)

    def _jobs(self, epoch: Epoch, round_number: int) -> Sequence[tuple[int, Job]]:
        """A round's jobs with their partitions, by falling rate, which takes the partitions in turn."""
        jobs = [
            (partition, job)
            for partition, plan in self._plans.items()
            for job in self._setup.rounds.jobs(plan.jobs, reseeded(epoch, partition), round_number)
        ]
        return sorted(jobs, key=lambda entry: -entry[1].first_rate)


def _train_job(exchange: Exchange, states: dict[int, ThreadState], entry: tuple[int, Job]) -> Tally:
    exchange.check_wanted()
    partition, job = entry
    tally = states[partition].train(job)
    # Dask takes the mapped pages of the tokens for the worker's own memory.
    tables = states[partition].plan.tables
    first, last = tables.offsets.searchsorted((job.start, job.stop))
    release_pages(tables.offsets[first : last + 1])
    release_pages(tables.ids[job.start : job.stop])
    return tally


class _WhileWanted(Progress):
    """Ends a reading that the client no longer waits for."""

    def __init__(self, host: Host) -> None:
        self._host = host

    def advance(self, amount: int) -> None:
        if not self._host.is_wanted:
            raise WorkerLostError(self._host.address)
