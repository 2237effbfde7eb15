"""One deadline for a block of work. Every wait for SWI-Prolog within the block ends by it."""

import math
import os
import pickle
import signal
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import NoReturn, TypeVar

from prolog.errors import Place, SortalError

Item = TypeVar("Item")

_ITEMS_BETWEEN_CHECKS = 4096
_LONGEST_ALARM = 1e8  # Seconds. The system refuses much more.
_END: ContextVar[float] = ContextVar("deadline", default=math.inf)


class DeadlinePassed(SortalError):
    """The block's deadline passed. Unlike `LimitExceeded`, it says nothing about one goal."""

    def __init__(
        self,
        cause: str = "the time ran out",
        file: Place = None,
        line: int | None = None,
        remedy: str | None = None,
    ) -> None:
        super().__init__(cause, file, line, remedy)


@contextmanager
def deadline(seconds: float | None) -> Iterator[None]:
    """The deadline of a block around this one still holds."""
    end = math.inf if seconds is None else time.monotonic() + seconds
    token = _END.set(min(end, _END.get()))
    try:
        yield
    finally:
        _END.reset(token)


def seconds_left() -> float:
    return _END.get() - time.monotonic()


def check_deadline() -> None:
    if seconds_left() <= 0:
        raise DeadlinePassed


def until_deadline(items: Iterable[Item]) -> Iterator[Item]:
    """The items, for a loop that may be long. The deadline is checked every few thousand."""
    rest = iter(items)

    def batches() -> Iterator[list[Item]]:
        while batch := list(islice(rest, _ITEMS_BETWEEN_CHECKS)):
            yield batch
            if len(batch) == _ITEMS_BETWEEN_CHECKS:
                check_deadline()

    return chain.from_iterable(batches())


@contextmanager
def reading(file: Place) -> Iterator[None]:
    """If the deadline passes within the block, the error names this file, or one read within."""
    try:
        yield
    except DeadlinePassed as error:
        raise DeadlinePassed(error.cause, error.file or file) from None


def call_by_deadline(function: Callable[[], Item]) -> Item:
    """The result of a function that cannot be interrupted, such as one of a library in C.

    Under a deadline it runs in a fork that ends by it. Its errors and warnings come back.
    """
    check_deadline()
    if seconds_left() > _LONGEST_ALARM:
        return function()
    ours, theirs = os.pipe()
    with warnings.catch_warnings(action="ignore"):  # Of threads. A fork that hangs still ends.
        child = os.fork()
    if not child:
        _answer(function, theirs)
    os.close(theirs)
    try:
        with os.fdopen(ours, "rb") as pipe:
            reply = pipe.read()
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    check_deadline()
    if not reply:
        raise SortalError("a process of Sortal's crashed or ran out of memory")
    result: Item
    result, error, notes = pickle.loads(reply)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    if error is not None:
        raise error
    return result


def _answer(function: Callable[[], object], descriptor: int) -> NoReturn:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, max(seconds_left(), 0) + 0.001)
        result = error = None
        with warnings.catch_warnings(record=True, action="always") as notes:
            try:
                result = function()
            except Exception as raised:
                error = raised
        with os.fdopen(descriptor, "wb") as pipe:
            pickle.dump((result, error, [note.message for note in notes or ()]), pipe)
    finally:
        os._exit(0)
