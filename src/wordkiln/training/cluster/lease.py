"""A client's hold on one worker: a long-running Dask task that carries out its calls, one at a time.

While the task runs, the scheduler does not count the cluster as idle, and an adaptive cluster keeps the
worker. When the client drops the task or dies, the task ends, and with it goes all that it held.
"""

import asyncio
import contextlib
import queue
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, Literal

from wordkiln._core.version import VERSION
from wordkiln.errors import ClusterError, WordkilnError, WorkerLostError
from wordkiln.training.cluster.exchange import WATCH_SECONDS, Message
from wordkiln.training.cluster.transport import Host

if TYPE_CHECKING:
    from wordkiln.training.cluster.worker import Worker

# A forgotten corpus, as in a notebook's last traceback, must not keep a rented cluster running for ever.
EXPIRY_SECONDS = 3600.0

_leases: dict[str, "Lease"] = {}


class Lease:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.is_claimed = False
        """Dask runs the task anew on a worker that has restarted. That one is empty, and unclaimed."""
        self._worker: Worker | None = None
        self._calls: queue.SimpleQueue[tuple[Future[Any], str, tuple[Any, ...]]] = queue.SimpleQueue()

    def serve(self) -> None:
        _leases[self.host.key] = self
        try:
            last_call = time.monotonic()
            while self.host.is_wanted and time.monotonic() - last_call < EXPIRY_SECONDS:
                with contextlib.suppress(queue.Empty):
                    self._carry_out(*self._calls.get(timeout=WATCH_SECONDS))
                    last_call = time.monotonic()
        finally:
            del _leases[self.host.key]
            if self._worker:
                self._worker.close()
            self._worker = None

    async def call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        """Call a method of the `Worker`, on the task's thread."""
        if method in ("roll_back", "close") and self._worker:
            self._worker.cancel_step()  # They would wait behind it, and it may be waiting for a dead worker.
        result: Future[Any] = Future()
        self._calls.put((result, method, arguments))
        waiting = asyncio.wrap_future(result)
        while not waiting.done():
            if self.host.key not in _leases:
                raise WorkerLostError(self.host.address)
            await asyncio.wait([waiting], timeout=WATCH_SECONDS)
        return waiting.result()

    async def receive(self, session: str, number: int, sender: int, message: Message) -> Message | None:
        exchange = self._worker.exchange if self._worker else None
        if exchange is None or exchange.session != session:
            return None
        # Shielded, since all senders wait for the one reply.
        return await asyncio.shield(asyncio.wrap_future(exchange.receive(number, sender, message)))

    def _carry_out(self, result: Future[Any], method: str, arguments: tuple[Any, ...]) -> None:
        try:
            # Imported here, since Numba takes too long for the event loop.
            from wordkiln.training.cluster.worker import Worker

            self._worker = self._worker or Worker(self.host)
            result.set_result(getattr(self._worker, method)(*arguments))
        except Exception as error:
            result.set_exception(error)


def hold() -> None:
    """The task."""
    from distributed import get_worker, secede

    worker = get_worker()
    host = Host(worker, str(worker.get_current_task()))
    host.listen(_receive)
    secede()  # Leaves the worker's slot to other tasks, such as another client's lease.
    Lease(host).serve()


async def dispatch(version: str, key: str, method: str, arguments: tuple[Any, ...], dask_worker: Any) -> Any:
    """Answer a client's call. Foreseen errors return as values, which keeps tracebacks out of the log."""
    if version != VERSION:
        return ClusterError(
            f"Worker {dask_worker.address} has wordkiln {VERSION}, and the client {version}. "
            "Install the same version on both."
        )
    if method == "claim":
        return await _claim(Host(dask_worker, key))
    lease = _leases.get(key)
    if lease is None or not lease.is_claimed:
        return WorkerLostError(dask_worker.address)
    if method == "unreachable":
        return await _unreachable(lease.host, *arguments)
    try:
        return await lease.call(method, arguments)
    except (WordkilnError, OSError) as error:  # A raised OSError would be taken for a broken connection.
        return error


async def _claim(host: Host) -> Literal["claimed", "paused", "busy"]:
    """A task takes a moment to come from the scheduler, and starts only if the worker has a free slot."""
    deadline = time.monotonic() + 5 * WATCH_SECONDS
    while host.key not in _leases:
        if host.is_paused:
            return "paused"
        if time.monotonic() > deadline:
            return "busy"
        await asyncio.sleep(WATCH_SECONDS / 20)
    _leases[host.key].is_claimed = True
    return "claimed"


async def _unreachable(host: Host, addresses: list[str], seconds: float) -> list[str]:
    others = [address for address in addresses if address != host.address]
    reached = await asyncio.gather(*(host.can_reach(address, seconds) for address in others))
    return [address for address, is_reached in zip(others, reached, strict=True) if not is_reached]


async def _receive(key: str, session: str, number: int, sender: int, message: Message) -> Message | None:
    lease = _leases.get(key)
    return await lease.receive(session, number, sender, message) if lease else None
