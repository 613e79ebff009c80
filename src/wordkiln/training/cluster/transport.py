"""Every use of Dask's private interfaces. pyproject.toml caps Dask's version for this file's sake."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

from wordkiln._core import extras
from wordkiln.errors import ClusterError, ParameterError

if TYPE_CHECKING:
    import distributed

Result = TypeVar("Result")

CONNECT_SECONDS = 4
_OPERATION = "wordkiln_exchange"


@contextlib.contextmanager
def connect(address: str) -> Iterator["distributed.Client"]:
    """A client of the Dask scheduler at `address`."""
    client_class = extras.require("distributed", "cluster").Client
    misspelt = f"{address!r} is not a scheduler's address, which looks like tcp://host:8786."
    if not address.strip():  # Dask would start a cluster of its own.
        raise ParameterError(misspelt)
    # A client that fails to connect must be closed too: left to the garbage collector, it can deadlock Dask.
    client = client_class.__new__(client_class)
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


def expects_workers(client: "distributed.Client") -> bool:
    """Whether workers have been ordered, or something asks the scheduler how many it wants."""

    def is_adaptive(dask_scheduler: Any) -> bool:  # Nested, so that the scheduler need not import wordkiln.
        return any("adaptive_target" in counts for counts in dask_scheduler.counters["op"].components)

    # A cluster manager of another make may start workers without showing a plan.
    if client.cluster is not None and getattr(client.cluster, "plan", True):
        return True
    try:
        return bool(client.run_on_scheduler(is_adaptive))
    except Exception:  # Some schedulers run no code of their clients.
        return False


class Host:
    """A Dask worker, as seen by one of the tasks that it runs."""

    def __init__(self, worker: "distributed.Worker", key: str) -> None:
        self._worker, self.key = worker, key
        self.address: str = worker.address
        self.threads: int = worker.state.nthreads
        self.memory_limit: int | None = worker.memory_manager.memory_limit

    @property
    def is_paused(self) -> bool:
        """Whether Dask starts no tasks here, as when the worker is short of memory or about to retire."""
        return self._worker.status.name in ("paused", "closing_gracefully")

    @property
    def is_wanted(self) -> bool:
        """False once the client has dropped the task or died, or the worker is closing."""
        task = self._worker.state.tasks.get(self.key)
        is_open = self._worker.status.name not in ("closing", "closed", "failed")
        return is_open and task is not None and task.state in ("executing", "long-running")

    def listen(self, handler: Callable[..., Awaitable[object]]) -> None:
        """Have `handler` answer what other workers `send` here."""
        from distributed.protocol import to_serialize

        async def answer(arguments: Any) -> Any:
            return to_serialize(await handler(*arguments.values))

        self._worker.handlers[_OPERATION] = answer

    async def send(self, address: str, *arguments: object) -> Any:
        """Straight to another worker, over Dask's own connections, and so with its TLS if it has any."""
        from distributed.protocol import to_serialize

        operation = getattr(self._worker.rpc(address), _OPERATION)
        return await operation(arguments=to_serialize(_Arguments(arguments)))

    async def can_reach(self, address: str, seconds: float) -> bool:
        from distributed.comm import connect

        try:
            # A new connection, since one from the pool may have died unnoticed.
            connection = await connect(address, timeout=seconds, **self._worker.connection_args)
        except OSError:
            return False
        connection.abort()
        return True

    def start(self, coroutine: Coroutine[Any, Any, Result]) -> Future[Result]:
        """Run a coroutine on the worker's event loop, from another thread."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._worker.loop.asyncio_loop)  # type: ignore[attr-defined]


class _Arguments:
    """Dask takes a plain tuple apart, and sends its items one by one. This it pickles whole, with no copy."""

    def __init__(self, values: tuple[object, ...]) -> None:
        self.values = values
