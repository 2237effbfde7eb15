"""A Prolog session that survives the death of its worker process.

Every change that succeeds goes into a journal, with the text of the files that it read. A new
worker is given the journal first. So killing the worker ends a runaway goal, and also undoes a
change that failed half-way.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from prolog.errors import Place, SortalError, suggestion, warn
from prolog.printing import format_indicator
from prolog.sandbox import check_inside
from prolog.support.files import read_text
from prolog.swi.process import LimitExceeded, Process, PrologError
from prolog.swi.wire import MAX_DEPTH, encode
from prolog.terms import Compound, String, Term

Listener = Callable[[Term], str]  # From what Prolog asks to an encoded term.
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


@dataclass
class _Change:
    request: Request
    files: dict[str, str] = field(default_factory=dict)
    warnings: list[SortalError] = field(default_factory=list)

    def apply(self, process: Process, patience: float = 1) -> Any:
        self.warnings = []
        seconds = self.request.allowance
        process.send(self.request.text)
        while (reply := self._next_reply(process, seconds * patience)).name in ("need", "warning"):
            if reply.name == "warning":
                message, file, line = reply.args
                self.warnings.append(SortalError(message, *_place(file, line, self.request)))
                continue
            file, named_in, line = reply.args
            check_inside(file, *_place(named_in, line, self.request))
            if file not in self.files:
                self.files[file] = encode(String(read_text(file)))
            seconds += len(self.files[file]) // _CHARACTERS_A_SECOND
            process.send(self.files[file])
        return _result(reply, self.request)

    def _next_reply(self, process: Process, seconds: float) -> Any:
        try:
            return receive(process, seconds)
        except PrologError as error:
            # SWI-Prolog's reader overflows the C stack before a term's depth can be checked.
            remedy = error.remedy or f"Look for a term nested more than {MAX_DEPTH:,} deep."
            raise type(error)(error.cause, self.request.file, remedy=remedy) from None


class Session:
    def __init__(self, memory: int = DEFAULT_MEMORY) -> None:
        self._memory = memory
        self._process: Process | None = None
        self._journal: list[_Change] = []
        self._locks: dict[int, threading.Lock] = {}
        self._closed = False

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._journal = []
            if self._process:
                self._process.kill()

    @property
    def _lock(self) -> threading.Lock:
        """One for each process, because a fork would inherit a held lock."""
        return self._locks.setdefault(os.getpid(), threading.Lock())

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

    def ask(self, request: Request, listener: Listener | None = None) -> Any:
        """The result of a request that changes nothing. `listener` answers its call/1 replies."""
        with self.worker() as process:
            process.send(request.text)
            start = time.monotonic()
            reply = receive(process, request.allowance)
            while listener and reply.name == "call":
                process.send(listener(reply.args[0]))
                reply = receive(process, request.allowance, start)
        return _result(reply, request)

    def change(self, requests: Iterable[Request]) -> Any:
        """Carry out all of the requests or none, and give the result of the last."""
        changes = [_Change(request) for request in requests]
        results: list[Any] = [None]
        with self.worker() as process:
            results += [change.apply(process) for change in changes]
            self._journal += changes
        for change in changes:
            for note in change.warnings:
                warn(note.cause, note.file, note.line)
        return results[-1]


def receive(process: Process, seconds: float, since: float | None = None) -> Compound:
    reply: Compound = process.receive(seconds, since)
    if reply.name == "problem" and reply.args[0] == "halt":
        process.kill()
    return reply


def _replay(process: Process, journal: Iterable[_Change]) -> None:
    try:
        for change in journal:
            change.apply(process, patience=10)
    except SortalError as error:
        cause = f"the knowledge base could not be restored: {error.cause}"
        raise PrologError(cause, error.file, error.line, "Open a new one.") from error


def _result(reply: Compound, request: Request) -> Any:
    if reply.name == "problem":
        raise as_error(reply, request)
    return reply.args[0]


def _place(file: Any, line: Any, request: Request | None) -> tuple[Place, int | None]:
    if request is None:
        return None, None
    if file and file != request.source:
        return file, line or None
    return request.file, (line or None) if request.file else None


def as_error(problem: Any, request: Request | None = None) -> PrologError:
    """The exception for a `problem/4` of problems.pl."""
    kind, message, *place = problem.args
    file, line = _place(place[0], place[1], request)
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
