"""A conversation with Prolog that outlives any one worker.

Every change that succeeds goes into a journal, with the text of the files that it read. A new
worker is given the journal first. So killing the worker ends a runaway goal, and also undoes a
change that failed half-way.
"""

import math
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prolog.errors import Place, SortalError, suggestion, warn
from prolog.files import read_text
from prolog.printing import format_indicator
from prolog.process import LimitExceeded, Process, PrologError
from prolog.terms import Compound, String
from prolog.wire import encode

DEFAULT_MEMORY = 8 << 30
_CHARACTERS_A_SECOND = 50_000  # Far slower than any load, so that size alone never times one out.


@dataclass(frozen=True)
class Request:
    """`source` is the name under which Prolog knows the text, and `file` the name to report."""

    text: str
    seconds: float
    source: str | None = None
    file: Place = None

    @property
    def allowance(self) -> float:
        return self.seconds + len(self.text) // _CHARACTERS_A_SECOND


class Session:
    def __init__(self, memory: int = DEFAULT_MEMORY) -> None:
        self._memory = memory
        self._process: Process | None = None
        self._journal: list[Request] = []
        self._locks: dict[int, threading.RLock] = {}
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._journal = []
            if self._process:
                self._process.kill()

    @property
    def _lock(self) -> threading.RLock:
        """One for each process, because a fork would inherit a held lock."""
        return self._locks.setdefault(os.getpid(), threading.RLock())

    @contextmanager
    def worker(self) -> Iterator[Process]:
        """Sole use of an up-to-date worker. An exception in the block kills it."""
        with self._lock:
            if self._closed:
                raise SortalError("this knowledge base is closed")
            try:
                if not (self._process and self._process.usable):
                    self._process = Process(self._memory)
                    _replay(self._process, self._journal)
                yield self._process
            except BaseException:
                if self._process:
                    self._process.kill()
                raise

    def ask(self, request: Request) -> Any:
        """The result of a request that changes nothing."""
        with self.worker() as process:
            process.send(request.text)
            reply = receive(process, request.allowance)
        return _result(reply, request)

    def change(self, requests: Iterable[Request]) -> Any:
        """Carry out all of the requests or none, and give the result of the last."""
        done: list[Request] = []
        notes: list[SortalError] = []
        with self.worker() as process:
            result = None
            pending = iter(requests)
            request = next(pending, None)
            while request:
                process.send(request.text)
                following = next(pending, None)  # Python prepares it while Prolog works.
                result = _finish(process, request, done, notes)
                request = following
            self._journal += done
        for note in notes:
            warn(note.cause, note.file, note.line)
        return result


def receive(process: Process, seconds: float) -> Compound:
    reply: Compound = process.receive(seconds)
    if reply.name == "problem" and reply.args[0] == "halt":
        process.kill()
    return reply


def _finish(
    process: Process, request: Request, done: list[Request], notes: list[SortalError]
) -> Any:
    done.append(request)
    while True:
        try:
            reply: Any = receive(process, done[-1].allowance)
        except PrologError as error:
            raise type(error)(error.cause, request.file, remedy=error.remedy) from None
        if reply.name == "need":
            done.append(Request(encode(String(read_text(reply.args[0]))), request.seconds))
            process.send(done[-1].text)
        elif reply.name == "warning":
            notes.append(SortalError(reply.args[0], *_place(*reply.args[1:], request)))
        else:
            return _result(reply, request)


def _replay(process: Process, journal: Iterable[Request]) -> None:
    for request in journal:
        process.send(request.text)
        while (reply := receive(process, 10 * request.allowance)).name == "warning":
            pass
        if reply.name == "problem":
            raise PrologError(
                f"the knowledge base could not be restored: {reply.args[1]}",
                request.file,
                remedy="Open a new one.",
            )


def _result(reply: Compound, request: Request) -> Any:
    if reply.name == "problem":
        raise as_error(reply, request)
    return reply.args[0]


def _place(file: Any, line: Any, request: Request) -> tuple[Place, int | None]:
    if file and file != request.source:
        return file, line or None
    return request.file, (line or None) if request.file else None


def as_error(problem: Any, request: Request | None = None) -> PrologError:
    """The exception for a `problem/4` of problems.pl."""
    kind, message, *place = problem.args
    file, line = _place(place[0], place[1], request or Request("", math.inf))
    message = message.removesuffix(".")
    if kind == "stack":
        return LimitExceeded(message, file, line, "Look for endless recursion, or raise `stack`.")
    remedy = _instead_of(*kind.args) if isinstance(kind, Compound) else None
    return PrologError(message, file, line, remedy)


def _instead_of(name: Any, arity: Any, known: Any) -> str:
    namesakes = sorted(format_indicator(*other) for other in known if other[0] == name)
    if namesakes:
        return f"Did you mean {' or '.join(dict.fromkeys(namesakes))}?"
    close = suggestion(format_indicator(name, arity), (format_indicator(*other) for other in known))
    return close or "Define it, or declare it dynamic if it may have no clauses."
