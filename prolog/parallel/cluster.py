"""Running the calls of `Workers` on a Dask cluster.

A Dask worker hands each call to a child process, as the local machine does. Its threads then use
a core each, and a call that crashes costs the cluster nothing.
"""

import asyncio
import logging
import platform
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from threading import Event
from typing import Any

from prolog.errors import SortalError, warn
from prolog.parallel.children import Pool, Wanted, WorkerDied
from prolog.support.digests import software
from prolog.support.extras import needing

CONNECT_SECONDS = 10.0
_COUNT_SECONDS = 5.0
_SAME = "Install the same Sortal, spaCy model and Python on every machine, and restart Dask there."
_CHILDREN = Pool()  # Those of this process, if it is a Dask worker.


class Cluster:
    def __init__(self, address: str) -> None:
        with needing("cluster", "--scheduler"):
            import distributed

        self._address = address
        self._dask: Any = distributed
        self._threads, self._counted = -1, float("-inf")
        try:
            if not address.strip():
                raise ValueError  # Dask would start a cluster of its own.
            with warnings.catch_warnings(action="ignore"):  # It lists versions that do not matter.
                self._client = self._dask.Client(
                    address, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            remedy = "Give the address that `dask scheduler` prints, such as tcp://host:8786."
            raise SortalError(f"no Dask scheduler answers at {address}", remedy=remedy) from error
        warnings.filterwarnings("ignore", "Sending large graph")  # The data has no other way.
        logging.getLogger("distributed.client").addFilter(_is_worth_logging)
        try:
            self._check_software()
        except BaseException:
            self.close()
            raise

    @property
    def threads(self) -> int:
        """How many calls the cluster can make at once. Workers may come and go."""
        if time.monotonic() - self._counted > _COUNT_SECONDS:
            with self._connected():
                threads = sum(self._client.nthreads().values())
            if self._threads and not threads:
                warn(f"waiting for workers to join the scheduler at {self._address}")
            self._threads, self._counted = threads, time.monotonic()
        return self._threads

    def call(self, request: bytes, seconds: float | None, wanted: Wanted) -> bytes:
        with self._connected():
            future = self._client.submit(relay, request, seconds, installed(), pure=False)
            # Dask's own `result(timeout)` can fail if time runs out just as the result arrives.
            ended = Event()
            future.add_done_callback(lambda _: ended.set())
            while wanted() and not (ended.wait(0.5) or future.done()):
                pass
            if wanted():
                try:
                    return bytes(future.result())
                except self._dask.KilledWorker:
                    raise WorkerDied("its Dask workers were lost", "") from None
        raise CancelledError

    def close(self) -> None:
        with suppress(OSError):
            self._client.close()

    def _check_software(self) -> None:
        name = f"{__name__}:installed"
        with self._connected():
            try:
                self._client.run_on_scheduler(resolve_name, name)
                self._client.run(resolve_name, name)
            except (ImportError, AttributeError) as error:
                cause = f"the scheduler at {self._address} or one of its workers lacks this Sortal"
                raise SortalError(f"{cause}: {error}", remedy=_SAME) from error
            for worker, theirs in self._client.run(installed).items():
                _compare(worker, theirs, installed())

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (CancelledError, OSError, self._dask.client.ClosedClientError) as error:
            cause = f"lost the connection to the scheduler at {self._address}"
            raise SortalError(cause, remedy="Start it again, and repeat the command.") from error


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """A client that is closed while it tries to reconnect logs a traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def installed() -> dict[str, str]:
    return software() | {"python": ".".join(platform.python_version_tuple()[:2])}


def relay(request: bytes, seconds: float | None, expected: dict[str, str]) -> bytes:
    """What a Dask worker runs. It may have joined since the others were checked."""
    from distributed import get_worker

    worker = get_worker()
    _compare(worker.address, installed(), expected)
    task = worker.state.tasks[worker.get_current_task()]
    return _CHILDREN.call(request, seconds, lambda: task.state != "cancelled")


def _compare(worker: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name in ours | theirs:
        if (there := theirs.get(name, "none")) != (here := ours.get(name, "none")):
            cause = f"the worker {worker} has {name} {there}, and this machine has {here}"
            raise SortalError(cause, remedy=_SAME)
