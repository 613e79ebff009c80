"""How workers send each other their changes: a reduce-scatter, whose replies make an all-gather."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wordkiln.errors import WorkerLostError
from wordkiln.training.cluster.transport import Host

WATCH_SECONDS = 0.1


class Peer(NamedTuple):
    address: str
    key: str
    """Of its lease. A worker that restarts at the same address gets another."""


@dataclass
class Message:
    arrays: list[np.ndarray]
    note: Any = None

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays)


class Exchange:
    """One worker's end of a session's traffic. Its rank is its own place among `peers`."""

    def __init__(self, host: Host, session: str, peers: list[Peer]) -> None:
        self.host, self.session, self.workers = host, session, len(peers)
        self.rank = [peer.key for peer in peers].index(host.key)
        self.bytes_sent = 0
        self.count = 0
        """Of the calls of `all_reduce`. All workers make the same calls, so it names a message's call."""
        self._peers = peers
        self._is_cancelled = False
        self._lock = threading.Lock()
        self._inbox: dict[tuple[int, int], Future[Message]] = defaultdict(Future)
        self._replies: dict[int, Future[Message | None]] = defaultdict(Future)

    def all_reduce(
        self, messages: list[Message], reduce: Callable[[list[Message]], Message]
    ) -> list[Message]:
        """Send each worker its message. Each reduces those that it got to one; returns these, by rank."""
        number = self.count
        self.count += 1
        others = [rank for rank in range(self.workers) if rank != self.rank]
        answers = [self.host.start(self._send(number, rank, messages[rank])) for rank in others]
        try:
            self.receive(number, self.rank, messages[self.rank])
            with self._lock:
                inbox = [self._inbox[number, rank] for rank in range(self.workers)]
            self._wait(inbox, watched=answers)
            reduced = reduce([message.result() for message in inbox])
            with self._lock:
                for rank in range(self.workers):
                    del self._inbox[number, rank]
                if reply := self._replies.pop(number, None):
                    reply.set_result(reduced)
            self._wait(answers)
        finally:
            for answer in answers:
                answer.cancel()
        self.bytes_sent += sum(messages[rank].nbytes + reduced.nbytes for rank in others)
        gathered = [answer.result() for answer in answers]
        gathered.insert(self.rank, reduced)
        return gathered

    def receive(self, number: int, sender: int, message: Message) -> Future[Message | None]:
        """Returns the reply to come, which is None if there will be none."""
        with self._lock:
            self._inbox[number, sender].set_result(message)
            reply = self._replies[number]
        if self._is_cancelled:
            self.cancel()
        return reply

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            while self._replies:
                _, reply = self._replies.popitem()
                reply.set_result(None)

    def check_wanted(self) -> None:
        """Leave the step if the client says so, or has died."""
        if self._is_cancelled or not self.host.is_wanted:
            self.cancel()
            raise WorkerLostError(self.host.address)

    def _wait(self, needed: Sequence[Future[Message]], watched: Sequence[Future[Message]] = ()) -> None:
        """Until all that are needed have come. A failure of any of either is raised."""
        while True:
            missing = wait(needed, WATCH_SECONDS, FIRST_EXCEPTION).not_done
            for future in (*needed, *watched):
                if future.done():
                    future.result()
            if not missing:
                return
            self.check_wanted()

    async def _send(self, number: int, rank: int, message: Message) -> Message:
        address, key = self._peers[rank]
        try:
            reply: Message | None = await self.host.send(
                address, key, self.session, number, self.rank, message
            )
        except OSError as error:
            raise WorkerLostError(address) from error
        if reply is None:
            raise WorkerLostError(address)
        return reply
