"""Work on several cores or several machines, behind one `concurrent.futures` executor."""

import os
import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, ParamSpec, TypeVar

from prolog.errors import SortalError
from prolog.parallel.children import Pool, WorkerDied, outcome
from prolog.parallel.cluster import Cluster
from prolog.parallel.file_bundle import with_original_paths

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

MOST_JOBS = 1024
MOST_FAILURES_AT_FIRST = 10  # If so many items fail before any succeeds, it is not their fault.
_AHEAD = 3  # Calls in flight for each worker, so that one slow call leaves none of them idle.
_REMEMBERED_WARNINGS = 100
_PATIENCE_SECONDS = 5.0
_FATAL = WorkerDied, MemoryError, RecursionError


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers(Executor):
    """`jobs` processes on this machine, or on the Dask cluster whose `scheduler` has that address.

    Each starts when there is work for it. Functions must be importable there, and not from the
    caller's script. A call whose process dies is made once more, and then raises `WorkerDied`.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            remedy = "Leave it out to use every core."
            raise SortalError(f"jobs must be from 1 to {MOST_JOBS}, not {jobs}", remedy=remedy)
        self.jobs, self.remote = jobs, scheduler is not None
        self._most = jobs or (usable_cores() if scheduler is None else MOST_JOBS)
        self._backend = Pool() if scheduler is None else Cluster(scheduler)
        self._threads = ThreadPoolExecutor(self._most)
        self._wanted = True

    @property
    def width(self) -> int:
        """How many calls can run at once."""
        if isinstance(self._backend, Cluster):
            return max(1, min(self._most, self._backend.threads))
        return self._most

    def submit(
        self, fn: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        return self._threads.submit(self._call, (fn, args, kwargs), None)

    def submit_alone(self, seconds: float, fn: Callable[..., Result], *args: Any) -> Future[Result]:
        """Make the call in a new process, and raise `Overran` if it takes longer than this."""
        return self._threads.submit(self._call, (fn, args, {}), seconds)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """`cancel_futures` stops the calls that are running too. It always waits."""
        self._wanted = not cancel_futures
        try:
            if cancel_futures:
                self._backend.close()  # A call may be waiting on a cluster that has no workers.
            self._threads.shutdown(cancel_futures=cancel_futures)
        finally:
            self._wanted = False
            self._backend.close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.shutdown(cancel_futures=kind is not None)

    def finished(
        self, start: Callable[[Item], Future[Result]], items: Iterable[Item], *, in_order: bool
    ) -> Iterator[tuple[Item, Future[Result]]]:
        """Each item with the future that `start` gave it, once that is done. Few are in flight."""
        rest = iter(items)
        pending: dict[Future[Result], Item] = {}
        while True:
            room = max(0, _AHEAD * self.width - len(pending))
            pending.update((start(item), item) for item in islice(rest, room))
            if not pending:
                return
            awaited = list(islice(pending, 1 if in_order else None))
            for future in wait(awaited, _PATIENCE_SECONDS, FIRST_COMPLETED).done:
                yield pending.pop(future), future

    def _call(self, call: object, seconds: float | None) -> Any:
        request = pickle.dumps(call)
        try:
            reply = self._backend.call(request, seconds, lambda: self._wanted)
        except WorkerDied:
            reply = self._backend.call(request, seconds, lambda: self._wanted)
        return outcome(reply)


@dataclass
class Batches(Generic[Item, Result]):
    """A function of batches, on workers. Its warnings are given again in the calling process.

    A batch that keeps killing its worker is tried an item at a time. An item that does so too is
    left out, and `lost` is told of it and of how the worker ended.
    """

    workers: Workers
    function: Callable[[Sequence[Item]], Result]
    lost: Callable[[Item, str], None]

    def __post_init__(self) -> None:
        self._said: deque[str] = deque(maxlen=_REMEMBERED_WARNINGS)
        self._failures: int | None = 0  # None once anything has succeeded.

    def map(self, batches: Iterable[Sequence[Item]]) -> Iterator[tuple[Sequence[Item], Result]]:
        """The results in the order of the batches, whichever is ready first."""
        for batch, future in self.workers.finished(self._start, batches, in_order=True):
            try:
                result, notes = future.result()
            except _FATAL as error:
                if len(batch) > 1:
                    yield from self.map([item] for item in batch)
                else:
                    self._lose(batch[0], error)
                continue
            self._failures = None
            for note, category in notes:
                if note not in self._said:  # Each batch may meet the same trouble.
                    self._said.append(note)
                    warnings.warn(note, category, stacklevel=2)
            yield batch, result

    def _start(self, batch: Sequence[Item]) -> Future[tuple[Result, list[tuple[str, Any]]]]:
        return self.workers.submit(_with_warnings, self.function, batch)

    def _lose(self, item: Item, error: Exception) -> None:
        how = error.args[0] if isinstance(error, WorkerDied) else type(error).__name__
        if self._failures is not None:
            self._failures += 1
            if self._failures >= MOST_FAILURES_AT_FIRST:
                remedy = "Look for a lack of memory, or for a plug-in that crashes."
                raise SortalError(f"the workers die on all that they get ({how})", remedy=remedy)
        self.lost(item, how)


def _with_warnings(
    function: Callable[[Item], Result], argument: Item
) -> tuple[Result, list[tuple[str, Any]]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            result = function(argument)
        except SortalError as error:
            if with_original_paths(str(error)) == str(error):
                raise
            file = None if error.file is None else with_original_paths(str(error.file))
            raise SortalError(
                with_original_paths(error.cause), file, error.line, error.remedy
            ) from None
    return result, [
        (with_original_paths(str(each.message)), _portable(each.category)) for each in caught
    ]


def _portable(category: type[Warning]) -> type[Warning]:
    """The nearest class that the caller is sure to have."""
    return next(c for c in category.__mro__ if c.__module__ in ("builtins", SortalError.__module__))
