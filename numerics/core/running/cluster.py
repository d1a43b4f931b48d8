"""Running tasks on a Dask cluster, which the optional `cluster` extra provides."""

import contextlib
import itertools
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextvars import ContextVar
from typing import Any, TypeVar

from ..arguments import shown

T = TypeVar("T")
CONNECT_SECONDS = 10
_AHEAD = 3  # tasks in flight for each worker thread
client: ContextVar[Any] = ContextVar("client", default=None)


@contextlib.contextmanager
def cluster(scheduler: object) -> Iterator[None]:
    """Inside `with cluster(scheduler):` every simulation runs its trials on Dask, whatever its `jobs`.

    `scheduler` is an address such as "tcp://10.0.0.1:8786", a Dask cluster or a Dask client. None changes nothing.
    """
    with contextlib.ExitStack() as stack:
        if scheduler is not None:
            stack.callback(client.reset, client.set(_connected(scheduler, stack)))
        yield


def _connected(scheduler: Any, stack: contextlib.ExitStack) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install quenched with its cluster extra") from None
    if isinstance(scheduler, Client):
        return scheduler
    # Given no address, Dask would start a cluster of its own, with a dashboard open to the network.
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not (isinstance(address, str) and address.rpartition(":")[2].isdigit() and ":" in address):
        raise ValueError(f"scheduler={shown(scheduler)}: it must be an address such as tcp://10.0.0.1:8786")
    try:
        own = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise ConnectionError(f"no Dask scheduler answers at {shown(address)}") from None
    stack.callback(_close, own)
    return own


def _close(own: Any) -> None:
    """If the scheduler has gone, Dask logs a long traceback here, which would bury our own error."""
    log = logging.getLogger("distributed.client")
    log.disabled, before = True, log.disabled
    try:
        own.close()
    finally:
        log.disabled = before


def threads() -> int:
    """How many tasks the cluster can run at once; at least 1, since its workers may still be in a queue."""
    return max(sum(client.get().nthreads().values()), 1)


def memory_of_a_thread() -> float:
    """The least that any worker can give one task, as far as the scheduler knows."""
    workers = client.get().scheduler_info(n_workers=-1)["workers"].values()
    return min((w["memory_limit"] / w["nthreads"] for w in workers if w["memory_limit"]), default=float("inf"))


def completed(tasks: Iterator[Callable[[], T]]) -> Iterator[T]:
    """Results as they finish. Dask itself runs a task again if its worker dies."""
    from distributed import KilledWorker, as_completed

    dask, flying = client.get(), set[Any]()
    finished = as_completed(loop=dask.loop)

    def top_up() -> None:
        for task in itertools.islice(tasks, max(_AHEAD * threads() - len(flying), 0)):
            flying.add(future := dask.submit(task, pure=False))
            finished.add(future)

    try:
        top_up()
        for batch in finished.batches():
            yield from dask.gather(batch)
            flying.difference_update(batch)
            top_up()
    except KilledWorker:
        raise ChildProcessError("one task killed several Dask workers in a row; they may be short of memory") from None
    except CancelledError:
        raise ConnectionAbortedError("the Dask scheduler cancelled the run, or went away") from None
    finally:
        for future in flying:
            future.release()
