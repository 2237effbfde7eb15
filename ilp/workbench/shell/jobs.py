"""Work that must not hold up the pages: in a thread, or in a process that can be killed."""

import asyncio
import pickle
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from functools import partial
from threading import Event, Thread
from typing import Any, TypeVar

from ilp.workbench.shell.worker import reporting
from prolog.errors import SortalError, SortalWarning
from prolog.parallel.children import Pool, WorkerDied, outcome
from prolog.progress import Listener

Result = TypeVar("Result")

_warnings: ContextVar[list[str]] = ContextVar("warnings")
_pool = Pool(idle_seconds=24 * 3600, most_idle=2)  # One that has loaded spaCy is worth keeping.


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
    ended, request = Event(), pickle.dumps((reporting, (job,), {}))

    def deliver(note: str | tuple[str, int, int]) -> None:
        if isinstance(note, str):
            said.append(note)
        elif not ended.is_set():
            progress(*note)

    loop, context = asyncio.get_running_loop(), copy_context()

    def hear(note: str | tuple[str, int, int]) -> None:
        loop.call_soon_threadsafe(deliver, note, context=context)

    try:
        call = partial(_pool.call, request, None, lambda: not ended.is_set(), hear)
        result: Result = outcome(await in_thread(call, said))
    except WorkerDied as error:
        raise SortalError("the work stopped: it crashed or ran out of memory") from error
    finally:
        ended.set()
    return result


async def stop_workers() -> None:
    _pool.close()
