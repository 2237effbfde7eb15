"""Work that must not hold up the pages: in a thread, or in a process that can be killed."""

import asyncio
import os
import pickle
import signal
import sys
import warnings
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar, copy_context
from threading import Thread
from typing import Any, TypeVar

from ilp.workbench.worker import LENGTH_BYTES, packed
from prolog.errors import SortalError, SortalWarning
from prolog.progress import Listener

Result = TypeVar("Result")

MOST_IDLE = 2

_warnings: ContextVar[list[str]] = ContextVar("warnings")
_idle: list[Process] = []  # A worker that has loaded spaCy and WordNet is worth keeping.


def collect_warnings() -> None:
    """From now on, a warning goes to the list of the work that gave it."""
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any) -> None:
        if issubclass(category, SortalWarning) and (said := _warnings.get(None)) is not None:
            said.append(str(message))
        else:
            usual(message, category, *rest)

    warnings.simplefilter("always", SortalWarning)
    warnings.showwarning = show  # type: ignore[assignment]


async def in_thread(job: Callable[[], Result], said: list[str]) -> Result:
    """The thread is a daemon, so that Ctrl-C need not wait for it."""
    future = Future[Result]()

    def run() -> None:
        _warnings.set(said)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return await asyncio.wrap_future(future)


async def in_process(job: Callable[[], Result], said: list[str], progress: Listener) -> Result:
    """The job and its result are pickled. Cancelling the caller kills the process."""
    worker = await _worker()
    try:
        assert worker.stdin is not None
        worker.stdin.write(packed(job))
        kind, value = await _outcome(worker, said, progress)
    except BaseException:
        _kill(worker)
        raise
    if len(_idle) >= MOST_IDLE:
        _kill(worker)
    else:
        _idle.append(worker)
    if kind == "error":
        raise value
    return value  # type: ignore[no-any-return]


async def stop_workers() -> None:
    while _idle:
        _kill(worker := _idle.pop())
        await worker.wait()


async def _worker() -> Process:
    if _idle and (worker := _idle.pop()).returncode is None:
        return worker
    arguments = sys.executable, "-P", "-m", "ilp.workbench.worker"
    return await asyncio.create_subprocess_exec(
        *arguments, stdin=PIPE, stdout=PIPE, start_new_session=True
    )


async def _outcome(worker: Process, said: list[str], progress: Listener) -> tuple[str, Any]:
    assert worker.stdout is not None
    while True:
        try:
            length = int.from_bytes(await worker.stdout.readexactly(LENGTH_BYTES))
            kind, value = pickle.loads(await worker.stdout.readexactly(length))
        except asyncio.IncompleteReadError as error:
            raise SortalError("the work stopped: it crashed or ran out of memory") from error
        if kind == "progress":
            progress(*value)
        elif kind == "warning":
            said.append(value)
        else:
            return kind, value


def _kill(worker: Process) -> None:
    if worker.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker.pid, signal.SIGKILL)
