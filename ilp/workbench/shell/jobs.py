"""Work that must not hold up the pages, run in a thread or in a process that can be killed."""

import asyncio
import pickle
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar, copy_context
from functools import partial
from threading import Event, Thread
from typing import Any, TypeVar

from case_frames.pipelines import Pipeline, chosen_pipeline, using_pipeline
from prolog.errors import SortalError, SortalWarning
from prolog.parallel.children import Pool, WorkerDied, outcome, tell
from prolog.progress import Listener, listening

Result = TypeVar("Result")

_warnings: ContextVar[list[str]] = ContextVar("warnings")
_pool = Pool(idle_seconds=24 * 3600, most_idle=2)  # One that has loaded spaCy is worth keeping.
SECONDS_BETWEEN_REPORTS = 0.1


def collect_warnings() -> None:
    """From now on, each of Sortal's warnings is added to the messages of the job that gave it."""
    usual = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any) -> None:
        if issubclass(category, SortalWarning) and (messages := _warnings.get(None)) is not None:
            messages.append(str(message))
        else:
            usual(message, category, *rest)

    warnings.simplefilter("always", SortalWarning)
    warnings.showwarning = show  # type: ignore[assignment]


async def in_thread(job: Callable[[], Result], messages: list[str]) -> Result:
    """The thread is a daemon, so that Ctrl-C need not wait for it."""
    future = Future[Result]()

    def run() -> None:
        _warnings.set(messages)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

    Thread(target=copy_context().run, args=[run], daemon=True).start()
    return await asyncio.wrap_future(future)


async def in_process(job: Callable[[], Result], messages: list[str], progress: Listener) -> Result:
    """The job and its result are pickled. Cancelling the caller kills the process."""
    ended, request = Event(), pickle.dumps((reporting, (job, chosen_pipeline()), {}))

    def deliver(note: str | tuple[str, int, int]) -> None:
        if isinstance(note, str):
            messages.append(note)
        elif not ended.is_set():
            progress(*note)

    loop, context = asyncio.get_running_loop(), copy_context()

    def receive(note: str | tuple[str, int, int]) -> None:
        loop.call_soon_threadsafe(deliver, note, context=context)

    try:
        call = partial(_pool.call, request, None, lambda: not ended.is_set(), receive)
        result: Result = outcome(await in_thread(call, messages))
    except WorkerDied as error:
        raise SortalError("the work stopped: it crashed or ran out of memory") from error
    finally:
        ended.set()
    return result


async def stop_workers() -> None:
    _pool.close()


def reporting(job: Callable[[], object], pipeline: Pipeline | None) -> object:
    """Run a job in the worker. It sends the page each warning, and (stage, done, total)."""
    last = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if done in (0, total) or time.monotonic() - last > SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            tell((stage, done, total))

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, SortalWarning):
            tell(str(message))

    with warnings.catch_warnings(), listening(report), using_pipeline(pipeline):
        warnings.simplefilter("always", SortalWarning)
        warnings.showwarning = show
        try:
            return job()
        except SortalError as error:
            raise SortalError(error.cause, error.file, error.line, error.remedy) from None
        except Exception as error:
            traceback.print_exc()
            raise SortalError(f"Sortal failed with {error!r}") from None
