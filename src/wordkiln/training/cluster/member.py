"""What a worker does for one client: read its pieces of the corpus, and train on them."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from wordkiln.corpus import EncodedCorpus
from wordkiln.errors import CorpusError, MissingFileError
from wordkiln.method.weights import INPUTS, MATRICES, Weights, check_bounded, check_fits, filled_rows
from wordkiln.training.cluster.damping import Damping
from wordkiln.training.cluster.errors import HaltedError
from wordkiln.training.cluster.pieces import Piece, Summary, position_sum
from wordkiln.training.cluster.post import Parcel, Post
from wordkiln.training.cluster.replica import Replica
from wordkiln.training.cluster.rounds import Rounds, reseeded
from wordkiln.training.schedule import Epoch, Job
from wordkiln.training.task import Tally, Task
from wordkiln.training.threads.plan import Plan, ThreadState
from wordkiln.training.threads.runner import train_jobs

Block = tuple[str, int, int]
"""A matrix's name, and a range of its rows."""


class Member:
    """The client calls these methods by name."""

    def __init__(self, worker: Any, key: str) -> None:
        self.thread = ThreadPoolExecutor(1, "wordkiln")
        self.post: Post | None = None
        self._worker, self._key = worker, key
        self._pieces: dict[int, EncodedCorpus] = {}
        self._share: Share | None = None

    def read(self, pieces: list[Piece]) -> dict[int, Summary]:
        for piece in pieces:
            for path, size in piece.file_sizes.items():
                self._check_file(path, size)
        for piece in pieces:
            if piece.number not in self._pieces:
                self._pieces[piece.number] = piece.corpus.encoded(workers=self._worker.state.nthreads)
        return {piece.number: Summary.of(self._pieces[piece.number]) for piece in pieces}

    def _check_file(self, path: str, size: int) -> None:
        advice = "Workers read the corpus themselves, so it must be on shared storage, under the same path."
        if not os.access(path, os.R_OK):
            raise MissingFileError(f"Worker {self._worker.address} cannot see {path}. {advice}")
        if (found := os.path.getsize(path)) != size:
            raise CorpusError(
                f"{path} has {size:,} bytes on the client and {found:,} on {self._worker.address}. {advice}"
            )

    def checksums(self, places: dict[int, tuple[np.ndarray, int]]) -> list[tuple[int, int]]:
        """`places` has each piece's ids in the whole corpus's numbering, and its first token's position."""
        return [position_sum(self._pieces[number], *place) for number, place in places.items()]

    def open(
        self,
        session: str,
        peers: list[tuple[str, str]],
        task: Task,
        rows: dict[int, np.ndarray],
        shapes: dict[str, tuple[int, int]],
        rounds: Rounds,
    ) -> None:
        self.close()
        check_fits(task.config, len(task.vocabulary))
        plans = {number: Plan(self._pieces[number], replace(task, rows=rows[number])) for number in rows}
        self.post = Post(self._worker, self._key, session, peers)
        threads = min(rounds.threads, self._worker.state.nthreads)
        self._share = Share(plans, task, shapes, rounds, threads, self.post)

    def load(self, session: str, block: Block | None, values: np.ndarray | None) -> None:
        self._share_of(session).load(block, values)

    def begin(self, session: str, frequencies: np.ndarray, reach: int) -> None:
        self._share_of(session).begin(frequencies, reach)

    def train(self, session: str, epoch: Epoch, step: int) -> tuple[Tally, int]:
        return self._share_of(session).train(epoch, step)

    def settle(self, session: str) -> tuple[int, Tally]:
        return self._share_of(session).settle()

    def fetch(self, session: str, block: Block) -> np.ndarray:
        name, start, stop = block
        return np.ascontiguousarray(self._share_of(session).weights[name][start:stop])

    def halt(self) -> None:
        """Called from the event loop, to end a step early."""
        if post := self.post:
            post.halt()

    def close(self) -> None:
        self.halt()
        self._share = self.post = None

    def _share_of(self, session: str) -> "Share":
        if self._share is None or self.post is None or self.post.session != session:
            raise HaltedError("That session is over.")
        return self._share


class Share:
    """A worker's share of a session."""

    def __init__(
        self,
        plans: dict[int, Plan],
        task: Task,
        shapes: dict[str, tuple[int, int]],
        rounds: Rounds,
        threads: int,
        post: Post,
    ) -> None:
        self._plans, self._task, self._rounds, self._post = plans, task, rounds, post
        self.weights = {name: filled_rows(*shape, 0) for name, shape in shapes.items()}
        weights = Weights(self.weights, np.zeros(0))
        for plan in plans.values():
            rounds.fit(plan.jobs)
        self._states = [
            {number: ThreadState(plan, weights, threads) for number, plan in plans.items()}
            for _ in range(threads)
        ]
        self._replica: Replica | None = None
        self._steps_done, self._last_tally = 0, Tally()

    def load(self, block: Block | None, values: np.ndarray | None) -> None:
        """Pass on a block of the weights that the client gave this worker, and take in the others' blocks."""
        mine = Parcel([] if values is None else [values], block)
        for parcel in self._post.exchange([Parcel([])] * self._post.workers, lambda _: mine):
            if parcel.note:
                name, start, stop = parcel.note
                self.weights[name][start:stop] = parcel.arrays[0]

    def begin(self, frequencies: np.ndarray, reach: int) -> None:
        if self._post.workers > 1:
            damping = Damping(self._task, frequencies, reach, self.weights)
            self._replica = Replica(self.weights, self._task.config.vector_size, damping, self._post)

    def train(self, epoch: Epoch, step: int) -> tuple[Tally, int]:
        """Returns all workers' tally of the step, and the bytes that this one sent."""
        rounds, sent_before = self._rounds, self._post.bytes_sent
        epochs = {number: reseeded(epoch, number) for number in self._plans}
        tally, tallies = Tally(), []
        for number in rounds.of_step(step):
            lots = [
                [(piece, job) for job in rounds.jobs(plan.jobs, epochs[piece], number)]
                for piece, plan in self._plans.items()
            ]
            # By falling rate, which takes the pieces in turn.
            jobs = sorted((entry for lot in lots for entry in lot), key=lambda entry: -entry[1].first_rate)
            tally = tally.plus(self._train_jobs(jobs))
            tallies = [tally]
            if self._replica:
                bands, exposure = rounds.bands_due(number), rounds.exposure(epoch, number)
                tallies = self._replica.merge(bands, exposure, [epoch.seed, number], tally)
        if self._replica:
            self._replica.commit()
        self._steps_done += 1
        self._last_tally = functools.reduce(Tally.plus, tallies)._replace(steps=1)
        busiest = self.weights[INPUTS][: MATRICES[INPUTS].hot_rows]
        check_bounded(busiest, self._task.bound, self._task.config.alpha)
        return self._last_tally, self._post.bytes_sent - sent_before

    def _train_jobs(self, jobs: list[tuple[int, Job]]) -> Tally:
        def train(states: dict[int, ThreadState], entry: tuple[int, Job]) -> Tally:
            self._post.check()
            piece, job = entry
            return states[piece].train(job)

        return train_jobs([functools.partial(train, states) for states in self._states], jobs)

    def settle(self) -> tuple[int, Tally]:
        """Drop an unfinished step; returns the number of finished ones, and the tally of the last."""
        if self._replica:
            self._replica.roll_back()
        return self._steps_done, self._last_tally
