"""The client's hold on the workers: calls to them, and notice when one has gone."""

import asyncio
import contextlib
import logging
import time
import types
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import wordkiln
from wordkiln._core import extras
from wordkiln.errors import ParameterError, UsageError, WordkilnError
from wordkiln.training.cluster.errors import ClusterError, WorkerLostError

logger = logging.getLogger(__name__)
T = TypeVar("T")

CONNECT_SECONDS = 4
WORKERS_SECONDS = 5
"""How long to wait for a first worker."""
WATCH_SECONDS = 0.25
MOST_TRIES = 4
_CUT_OFF = "The client is closed, or has lost its connection to the scheduler."


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at `address`."""
    distributed = extras.require("distributed", "cluster")
    misspelt = f"{address!r} is not a scheduler's address, which looks like tcp://host:8786."
    if not address.strip():  # Dask would start a cluster of its own.
        raise ParameterError(misspelt)
    # A client that fails to connect must be closed too: left to the garbage collector, it can deadlock Dask.
    client = distributed.Client.__new__(distributed.Client)
    with contextlib.closing(client):
        try:
            client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise ClusterError(
                f"No Dask scheduler answers at {address}. Check that `dask scheduler` runs at that address."
            ) from error
        except (ValueError, OverflowError) as error:
            raise ParameterError(misspelt) from error
        except (RuntimeError, TypeError) as error:
            raise ClusterError(f"Cannot connect to {address}: {error}") from error
        yield client


def check_client(client: Any) -> None:
    if not isinstance(client, extras.require("distributed", "cluster").Client):
        raise UsageError(f"client must be a distributed.Client, as in Client(address), not {client!r}.")
    if client.asynchronous:
        raise UsageError("client must be a blocking Client: leave out asynchronous=True.")


async def _obey(version: str, key: str, method: str, arguments: tuple[Any, ...], dask_worker: Any) -> Any:
    """Runs on a worker. Errors return as values, which keeps tracebacks out of the worker's log."""
    if version != wordkiln.__version__:
        return ClusterError(
            f"Worker {dask_worker.address} has wordkiln {wordkiln.__version__}, and the client {version}. "
            "Install the same version on both."
        )
    from wordkiln.training.cluster.post import obey

    try:
        return await obey(dask_worker, key, method, arguments)
    except WordkilnError as error:
        return error


class Crew:
    """The workers that hold a `Member` for this client.

    A member hangs on a Dask actor, so the scheduler frees it once this object or its process is gone.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._actors: dict[str, Any] = {}
        self.threads: dict[str, int] = {}

    def key(self, address: str) -> str:
        """What a worker knows its member by. A worker that restarts at the same address gets another."""
        return str(self._actors[address].key)

    def has(self, address: str, key: str) -> bool:
        return address in self._actors and self.key(address) == key

    def hire(self) -> None:
        """Take on every worker that the cluster has now."""
        deadline = time.monotonic() + WORKERS_SECONDS
        while not (present := self._sync(self._present)):
            if time.monotonic() > deadline:
                raise ClusterError("The cluster has no workers. Start some with `dask worker ADDRESS`.")
            time.sleep(WATCH_SECONDS)
        for address in sorted(present.keys() - self._actors.keys()):
            self._actors[address] = self._client.submit(
                types.SimpleNamespace, key=f"wordkiln-{uuid.uuid4().hex}", actor=True, workers=[address]
            )
        self.call("join", dict.fromkeys(self._actors, ()))
        self.threads = {address: present.get(address, 1) for address in self._actors}

    def call(self, method: str, arguments: Mapping[str, tuple[Any, ...]]) -> dict[str, Any]:
        """Run a method of several members at once. The first failure is raised without delay."""
        try:
            return self._sync(self._call, method, arguments)
        except WorkerLostError as error:
            self._dismiss(error.args[0])
            raise

    def persist(self, work: Callable[[], T]) -> T:
        """Do `work` again whenever it loses a worker."""
        for _ in range(MOST_TRIES):
            with contextlib.suppress(WorkerLostError):
                return work()
        raise ClusterError(
            f"Workers died {MOST_TRIES} times over the same work. See their logs: they may lack memory."
        )

    def _sync(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        if self._client.status != "running":
            raise ClusterError(_CUT_OFF)
        return dict(self._client.sync(function, *arguments))

    def _dismiss(self, suspect: str) -> None:
        present = self._sync(self._present)
        if suspect in present and suspect in self._actors:
            with contextlib.suppress(WorkerLostError):
                self._sync(self._call, "is_alive", {suspect: ()})
                raise ClusterError(f"Worker {suspect} is running, but other workers cannot reach it.")
        for address in [address for address in self._actors if address == suspect or address not in present]:
            logger.warning("Worker %s is gone. Others take over its work.", address)
            del self._actors[address]
            self.threads.pop(address, None)

    async def _present(self) -> dict[str, int]:
        """The threads of each worker that the scheduler knows."""
        if self._client.status == "running":
            asking = asyncio.ensure_future(self._client.nthreads())
            while self._client.status == "running" and not asking.done():
                await asyncio.wait([asking], timeout=WATCH_SECONDS)
            if not asking.cancel() and asking.exception() is None:
                return dict(asking.result())
        raise ClusterError(_CUT_OFF)

    async def _call(self, method: str, arguments: Mapping[str, tuple[Any, ...]]) -> dict[str, Any]:
        calls = {
            address: asyncio.ensure_future(self._call_one(address, method, given))
            for address, given in arguments.items()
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

    async def _call_one(self, address: str, method: str, arguments: tuple[Any, ...]) -> Any:
        message = wordkiln.__version__, self.key(address), method, arguments
        try:
            answer = (await self._client.run(_obey, *message, workers=[address]))[address]
        except OSError as error:
            raise WorkerLostError(address) from error
        except Exception as error:
            # If a worker cannot even unpack the call, Dask passes on only the text of its error.
            if "ModuleNotFoundError" in repr(error):
                raise ClusterError(f"Worker {address} lacks a package. Install it there: {error}") from error
            raise
        if isinstance(answer, WordkilnError):
            raise answer
        return answer
