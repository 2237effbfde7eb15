"""A Prolog session, which survives the death of its worker process.

Every change that succeeds goes into a journal, with the text of the files that it read. A new
worker is given the journal first. So killing the worker ends a runaway goal, and also undoes a
change that failed half-way.
"""

import os
import select
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prolog.deadline import DeadlinePassed, check_deadline, reading, seconds_left
from prolog.errors import Place, SortalError, suggestion, warn
from prolog.sandbox import check_inside, sandbox_folder
from prolog.support.files import read_text
from prolog.swi.wire import END_OF_REPLY, MAX_DEPTH, decode, encode
from prolog.swipl import REMEDY, installation
from prolog.terms import Compound, String, Term, format_indicator, quote_atom

MAX_REPLY_BYTES = 1 << 28
_START_SECONDS = 120
_FOLDER = Path(__file__).resolve().parent


class PrologError(SortalError):
    """A goal or a program raised an error, or brought its worker down."""


class LimitExceeded(PrologError):
    """A limit was reached, so the answers are not known to be complete."""


class Process:
    """It dies with this object, and with the Python process that started it."""

    def __init__(self, memory: int) -> None:
        swipl = installation()
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        goal = (
            f"use_module({quote_atom(str(_FOLDER / 'server.pl'))}, []), "
            f"sortal_server:serve('/dev/fd/{requests}', '/dev/fd/{replies}')"
        )
        arguments = [_FOLDER / "worker.py", requests, replies, goal, memory]
        settings = {"LIBSWIPL_PATH": swipl.library, "SWI_HOME_DIR": swipl.home, "LC_ALL": "C.UTF-8"}
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[requests, replies],
                env=os.environ | settings,
                start_new_session=True,
            )
        finally:
            os.close(requests)
            os.close(replies)
        self._owner, self._sandbox = os.getpid(), sandbox_folder()
        self.kill = weakref.finalize(
            self, _kill, self._child, self._owner, self._requests, self._replies
        )
        self._received = bytearray()
        self._readable = select.poll()
        self._readable.register(self._replies, select.POLLIN)
        try:
            self.receive(_START_SECONDS)
            if self._sandbox:
                self._enter_sandbox()
        except PrologError as error:
            raise SortalError("SWI-Prolog did not start", swipl.path, remedy=REMEDY) from error

    def _enter_sandbox(self) -> None:
        self.send("sandbox")
        if self.receive(_START_SECONDS).name != "ok":
            self.kill()
            raise PrologError("this SWI-Prolog cannot be sandboxed")

    @property
    def usable(self) -> bool:
        """False once it has ended, in a fork of its parent, and if the sandbox has changed."""
        same = (self._owner, self._sandbox) == (os.getpid(), sandbox_folder())
        return self.kill.alive and same and self._child.poll() is None

    def send(self, request: str) -> None:
        unsent = memoryview(f"{request} .\n".encode("ascii"))
        with suppress(BrokenPipeError):  # `receive` reports the death.
            while unsent:
                check_deadline()
                unsent = unsent[os.write(self._requests, unsent[: 1 << 20]) :]

    def receive(self, seconds: float, since: float | None = None) -> Any:
        """The next reply. If it does not come whole and in time, the worker is killed."""
        try:
            end = self._wait_for_reply(seconds, since or time.monotonic())
            reply = decode(self._received[:end])
        except (LookupError, ValueError) as error:
            self.kill()
            raise PrologError("the program wrote into the worker's own pipe") from error
        except BaseException:
            self.kill()
            raise
        del self._received[: end + len(END_OF_REPLY)]
        return reply

    def _wait_for_reply(self, seconds: float, since: float) -> int:
        deadline = since + seconds
        searched = 0
        while (end := self._received.find(END_OF_REPLY, searched)) < 0:
            searched = max(0, len(self._received) - len(END_OF_REPLY))
            if searched > MAX_REPLY_BYTES:
                raise LimitExceeded(
                    f"the answers take more than {MAX_REPLY_BYTES >> 20} MiB",
                    remedy="Ask for them in parts.",
                )
            if (left := deadline - time.monotonic()) <= 0:
                raise LimitExceeded(
                    f"the time limit of {max(seconds, 0):.4g} s was reached",
                    remedy="Look for a loop, or raise `seconds`.",
                )
            check_deadline()
            if self._readable.poll(max(0, min(left, seconds_left(), 3600)) * 1000):
                if not (chunk := os.read(self._replies, 1 << 16)):
                    raise PrologError("SWI-Prolog stopped: it crashed or ran out of memory")
                self._received += chunk
        return end


def _kill(child: "subprocess.Popen[bytes]", owner: int, *pipes: int) -> None:
    if os.getpid() == owner and child.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
    for pipe in pipes:
        os.close(pipe)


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
    rewrite: Callable[[str, str], str] | None = None  # For the text of each file that it loads.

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
                text, rewrite = read_text(file), self.request.rewrite
                self.files[file] = encode(String(rewrite(text, file) if rewrite else text))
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
        check_deadline()  # Before the worker is touched, so that it need not be killed.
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
            for change in changes:
                with reading(change.request.file):
                    results.append(change.apply(process))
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
    except DeadlinePassed:
        raise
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
