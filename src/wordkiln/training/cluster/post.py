"""How messages reach a worker's member, from the client and from other workers, over Dask's connections."""

import asyncio
import threading
import types
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import dataclass
from typing import Any

import numpy as np

from wordkiln._core import extras
from wordkiln.training.cluster.errors import HaltedError, WorkerLostError

WATCH_SECONDS = 0.1


@dataclass
class Parcel:
    arrays: list[np.ndarray]
    note: Any = None

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays)


async def obey(worker: Any, key: str, method: str, arguments: tuple[Any, ...]) -> Any:
    """Carry out a client's call. Work runs on the member's own thread, a call at a time."""
    if method == "join":
        return await _join(worker, key)
    if (member := _member(worker, key)) is None:
        raise WorkerLostError(worker.address)
    if method == "is_alive":
        return True
    if method in ("settle", "close"):
        member.halt()
    return await asyncio.wrap_future(member.thread.submit(getattr(member, method), *arguments))


def _member(worker: Any, key: str) -> Any:
    return getattr(worker.state.actors.get(key), "member", None)


async def _join(worker: Any, key: str) -> None:
    def make() -> Any:
        from wordkiln.training.cluster.member import Member

        return Member(worker, key)

    # Importing Numba takes too long for the event loop.
    member = _member(worker, key) or await asyncio.to_thread(make)
    while worker.state.actors.get(key) is None:
        await asyncio.sleep(WATCH_SECONDS / 10)
    worker.state.actors[key].member = member
    worker.handlers["wordkiln_swap"] = types.MethodType(_swap, worker)


async def _swap(worker: Any, key: str, session: str, number: int, sender: int, parcel: Parcel) -> Any:
    post = getattr(_member(worker, key), "post", None)
    if post is None or post.session != session:
        return None
    reply = await asyncio.shield(asyncio.wrap_future(post.receive(number, sender, parcel)))
    return None if reply is None else _for_sending(reply)


def _for_sending(parcel: Parcel) -> Any:
    return extras.require("distributed.protocol", "cluster").to_serialize(parcel)


class Post:
    """One worker's end of a session's exchanges. `peers` has each worker's address and key, its own too."""

    def __init__(self, worker: Any, key: str, session: str, peers: list[tuple[str, str]]) -> None:
        self.session, self.workers = session, len(peers)
        self.rank = [theirs for _, theirs in peers].index(key)
        self.bytes_sent = 0
        self._worker, self._key, self._peers = worker, key, peers
        self._number = 0
        self._is_halted = False
        self._lock = threading.Lock()
        self._inbox: dict[tuple[int, int], Future[Parcel]] = defaultdict(Future)
        self._replies: dict[int, Future[Parcel | None]] = defaultdict(Future)

    def exchange(self, parcels: list[Parcel], combine: Callable[[list[Parcel]], Parcel]) -> list[Parcel]:
        """Give each worker its parcel. Each combines what it got; returns what each of them made."""
        number, loop = self._number, self._worker.loop.asyncio_loop
        self._number += 1
        others = [rank for rank in range(self.workers) if rank != self.rank]
        sent = [asyncio.run_coroutine_threadsafe(self._send(number, to, parcels[to]), loop) for to in others]
        try:
            self.receive(number, self.rank, parcels[self.rank])
            with self._lock:
                inbox = [self._inbox[number, rank] for rank in range(self.workers)]
            self._wait(inbox, sent)
            combined = combine([parcel.result() for parcel in inbox])
            with self._lock:
                for rank in range(self.workers):
                    del self._inbox[number, rank]
                if reply := self._replies.pop(number, None):
                    reply.set_result(combined)
            self._wait(sent, ())
        finally:
            for future in sent:
                future.cancel()
        self.bytes_sent += sum(parcels[rank].size + combined.size for rank in others)
        made = [future.result() for future in sent]
        made.insert(self.rank, combined)
        return made

    def receive(self, number: int, sender: int, parcel: Parcel) -> "Future[Parcel | None]":
        """Returns the reply to come, which is None if there will be none."""
        with self._lock:
            self._inbox[number, sender].set_result(parcel)
            reply = self._replies[number]
        if self._is_halted:
            self.halt()
        return reply

    def halt(self) -> None:
        with self._lock:
            self._is_halted = True
            while self._replies:
                self._replies.popitem()[1].set_result(None)

    def check(self) -> None:
        """Stop if the client says so, or has died."""
        if self._is_halted or self._key not in self._worker.state.actors:
            self.halt()
            raise HaltedError("Training was called off.")

    def _wait(self, needed: list[Future[Parcel]], watched: Iterable[Future[Parcel]]) -> None:
        while True:
            missing = wait(needed, WATCH_SECONDS, FIRST_EXCEPTION).not_done
            for future in (*needed, *watched):
                if future.done():
                    future.result()
            if not missing:
                return
            self.check()

    async def _send(self, number: int, rank: int, parcel: Parcel) -> Parcel:
        address, key = self._peers[rank]
        try:
            reply: Parcel | None = await self._worker.rpc(address).wordkiln_swap(
                key=key, session=self.session, number=number, sender=self.rank, parcel=_for_sending(parcel)
            )
        except OSError as error:
            raise WorkerLostError(address) from error
        if reply is None:
            raise WorkerLostError(address)
        return reply
