"""The client's side of the workers: it finds them, calls them, and notices when one is lost."""

import asyncio
import contextlib
import gc
import importlib
import logging
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from wordkiln._core.version import VERSION
from wordkiln.errors import ClusterError, WorkerLostError
from wordkiln.training.cluster import lease, transport
from wordkiln.training.cluster.exchange import Peer

if TYPE_CHECKING:
    import distributed

logger = logging.getLogger(__name__)
Result = TypeVar("Result")
Calls = Mapping[str, tuple[Any, ...]]
"""The arguments for each worker, by its address."""

WORKERS_SECONDS = 5.0
"""How long to wait for a first worker, or for busy ones when others are ready."""
RESTART_SECONDS = 60.0
"""The same after all have died, since Dask starts them again."""
STARTING_SECONDS = 900.0
"""The same where there is hope: a cloud or a job queue takes minutes to start a worker."""
CLAIM_SECONDS = 120.0
"""How long a worker may take over its first answer, for which it imports wordkiln."""
PROBE_SECONDS = 15.0
"""How long a worker may take over a question that needs no work, or over connecting to another."""
WATCH_SECONDS = 0.25
MOST_TRIES = 4
_CUT_OFF = "The client is closed, or has lost its connection to the scheduler."


class Coordinator:
    """Holds a lease on each worker that it uses. The leases end when this object or its process is gone."""

    def __init__(self, client: "distributed.Client") -> None:
        self._client = client
        self._leases: dict[str, distributed.Future] = {}
        self._threads: dict[str, int] = {}
        self._cut_off: set[str] = set()
        """Workers that the scheduler may still list, but that the network has lost."""
        self._has_lost_workers = False

    @property
    def threads(self) -> dict[str, int]:
        """Of each worker in use."""
        return {address: self._threads[address] for address in sorted(self._leases)}

    def peer(self, address: str) -> Peer:
        return Peer(address, str(self._leases[address].key))

    def has(self, peer: Peer) -> bool:
        task = self._leases.get(peer.address)
        return task is not None and task.key == peer.key and not task.done()

    def release(self) -> None:
        while self._leases:
            _, task = self._leases.popitem()
            task.release()

    def recruit(self) -> None:
        """Take on every worker that can work now. If there is none, wait for one."""
        self._leases = {address: task for address, task in self._leases.items() if not task.done()}
        self._sync(self._present)  # Without a scheduler, `submit` would fail with a message of Dask's.
        offers: dict[str, distributed.Future] = {}
        # An adaptive cluster starts a worker only for a task that waits.
        demand = self._client.submit(int, key=f"wordkiln-demand-{uuid.uuid4().hex}")
        try:
            refusals = self._await_leases(offers)
        finally:
            for task in demand, *offers.values():
                task.release()
        for address, reason in refusals.items():
            logger.warning("Worker %s is %s, and is left out.", address, reason)

    def call(self, method: str, calls: Calls) -> dict[str, Any]:
        """Run a method of several workers at once. The first failure is raised without delay."""
        peers = {self.peer(address): arguments for address, arguments in calls.items()}
        try:
            return self._sync(self._call_all, method, peers)
        except WorkerLostError:
            self._drop_lost_workers()
            raise

    def retry(self, work: Callable[[], Result]) -> Result:
        """Do `work` again whenever it loses a worker or a connection."""
        for failures in range(MOST_TRIES):
            with contextlib.suppress(WorkerLostError):
                result = work()
                if failures:  # Their tracebacks are cycles that would keep this object, and so the workers.
                    gc.collect()
                return result
        raise ClusterError(
            f"Workers were lost {MOST_TRIES} times over the same work. See their logs: they may lack memory."
        )

    def _await_leases(self, offers: dict[str, "distributed.Future"]) -> dict[str, str]:
        """Returns why each of the other workers has not taken a lease."""
        start, is_hopeful = time.monotonic(), False
        while True:
            refusals = self._offer_leases(offers)
            is_busy, waited = "busy" in refusals.values(), time.monotonic() - start
            if self._leases and (waited > WORKERS_SECONDS or not is_busy):
                return refusals
            if waited > (RESTART_SECONDS if self._has_lost_workers else WORKERS_SECONDS) and not is_hopeful:
                is_hopeful = is_busy if refusals else transport.expects_workers(self._client)
                if not is_hopeful:
                    raise ClusterError(_no_workers(refusals))
                logger.warning("Waiting for the cluster to have a free worker.")
            if waited > STARTING_SECONDS:
                raise ClusterError(_no_workers(refusals))
            time.sleep(WATCH_SECONDS)

    def _offer_leases(self, offers: dict[str, "distributed.Future"]) -> dict[str, str]:
        """Keeps the open offers in `offers`; returns why each of those has not been taken up."""

        def hold() -> None:  # Nested, so that the scheduler need not import wordkiln.
            importlib.import_module("wordkiln.training.cluster.lease").hold()

        present = self._sync(self._present)
        self._threads |= present
        wanted = sorted(present.keys() - self._leases.keys() - self._cut_off)
        for address in offers.keys() - wanted:
            del offers[address]
        for address in wanted:
            if address not in offers:
                key = f"wordkiln-{uuid.uuid4().hex}"
                offers[address] = self._client.submit(hold, key=key, workers=[address], priority=1000)
        peers = [Peer(address, str(task.key)) for address, task in offers.items()]
        answers = self._sync(self._poll, "claim", peers, (), CLAIM_SECONDS)
        for address in wanted:
            if answers.get(address) == "claimed":
                self._leases[address] = offers.pop(address)
        return {address: answers.get(address, "not answering") for address in offers}

    def _drop_lost_workers(self) -> None:
        """Find out what broke. A worker that reports another as lost may be the one that is cut off."""
        answers = self._find_unreachable([], PROBE_SECONDS)
        lost = self._leases.keys() - answers.keys()
        self._has_lost_workers |= bool(lost)
        for address in sorted(lost):
            logger.warning("Worker %s is gone. Others take over its work.", address)
            del self._leases[address]
        unreachable = self._find_unreachable(list(self._leases), 2 * PROBE_SECONDS)
        links = {frozenset((one, other)) for one, others in unreachable.items() for other in others}
        isolated = _fewest_to_drop(links)
        if 2 * len(isolated) > len(self._leases):
            one, other = sorted(min(links, key=sorted))
            raise ClusterError(f"Workers must reach each other, and most cannot, such as {one} and {other}.")
        for address in isolated:
            logger.warning("Worker %s is cut off from other workers. They take over its work.", address)
            self._cut_off.add(address)
            del self._leases[address]
        if not lost and not isolated:
            logger.warning("A connection broke, and is back. The unfinished work is done again.")

    def _find_unreachable(self, addresses: list[str], seconds: float) -> dict[str, list[str]]:
        """For each worker that answers, those of `addresses` that it cannot reach."""
        peers = [self.peer(address) for address in self._leases]
        return self._sync(self._poll, "unreachable", peers, (addresses, PROBE_SECONDS), seconds)

    def _sync(self, function: Callable[..., Any], *arguments: object) -> dict[str, Any]:
        if self._client.status != "running":
            raise ClusterError(_CUT_OFF)
        return dict(self._client.sync(function, *arguments))

    async def _present(self) -> dict[str, int]:
        """The threads of each worker that the scheduler knows."""
        if self._client.status == "running":
            asking = asyncio.ensure_future(self._client.nthreads())
            while self._client.status == "running" and not asking.done():
                await asyncio.wait([asking], timeout=WATCH_SECONDS)
            if not asking.cancel() and asking.exception() is None:
                return dict(asking.result())
        raise ClusterError(_CUT_OFF)

    async def _call_all(self, method: str, peers: Mapping[Peer, tuple[Any, ...]]) -> dict[str, Any]:
        calls = {
            peer.address: asyncio.ensure_future(self._call_one(peer, method, arguments))
            for peer, arguments in peers.items()
        }
        waiting = set(calls.values())
        try:
            while waiting:
                done, waiting = await asyncio.wait(
                    waiting, timeout=WATCH_SECONDS, return_when=asyncio.FIRST_EXCEPTION
                )
                errors = [error for call in done if (error := call.exception())]
                if errors:  # A worker that is shutting down fails a moment before the scheduler drops it.
                    await asyncio.sleep(WATCH_SECONDS)
                # Dask would go on trying to reach a dead worker for half a minute.
                if (errors or waiting) and (gone := calls.keys() - await self._present()):
                    raise WorkerLostError(min(gone))
                if errors:
                    raise errors[0]
        finally:
            for call in waiting:
                call.cancel()
        return {address: call.result() for address, call in calls.items()}

    async def _poll(
        self, method: str, peers: Iterable[Peer], arguments: tuple[Any, ...], seconds: float
    ) -> dict[str, Any]:
        """The answers of those workers that give one in time."""

        async def ask(peer: Peer) -> dict[str, Any]:
            try:
                return await asyncio.wait_for(self._call_all(method, {peer: arguments}), seconds)
            except TimeoutError:
                self._cut_off.add(peer.address)
            except WorkerLostError:
                pass
            return {}

        answers = await asyncio.gather(*map(ask, peers))
        return {address: answer for each in answers for address, answer in each.items()}

    async def _call_one(self, peer: Peer, method: str, arguments: tuple[Any, ...]) -> Any:
        message = VERSION, peer.key, method, arguments
        try:
            answer = (await self._client.run(lease.dispatch, *message, workers=[peer.address]))[peer.address]
        except OSError as error:
            raise WorkerLostError(peer.address) from error
        except Exception as error:
            # If a worker cannot even unpack the call, Dask passes on only the text of its error.
            if "ModuleNotFoundError" in repr(error):
                raise ClusterError(
                    f"Worker {peer.address} lacks a package, or the client's version of it: {error}"
                ) from error
            raise
        if isinstance(answer, Exception):
            raise answer
        return answer


def _fewest_to_drop(broken_links: set[frozenset[str]]) -> list[str]:
    """Workers without which the rest all reach each other. Those with the most broken links go first."""
    dropped = []
    while broken_links:
        counts = Counter(address for link in broken_links for address in link)
        dropped.append(max(sorted(counts), key=counts.__getitem__))
        broken_links = {link for link in broken_links if dropped[-1] not in link}
    return dropped


def _no_workers(refusals: Mapping[str, str]) -> str:
    if not refusals:
        return "The cluster has no workers. Start some with `dask worker ADDRESS`."
    reasons = ", ".join(f"{address} is {reason}" for address, reason in refusals.items())
    advice = " Dask pauses a worker that is short of memory." if "paused" in refusals.values() else ""
    return f"No worker can take work: {reasons}.{advice}"
