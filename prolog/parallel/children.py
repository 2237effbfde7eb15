"""Python processes that call functions for their parent, and never outlive it.

They are plain subprocesses. `multiprocessing` would run the caller's script again, and cannot
start inside a Dask worker. A request is a pickled function with its arguments, and a reply says
whether it returned or raised. Before that, the function may `tell` its caller how it is going.
"""

import gc
import os
import pickle
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from prolog.errors import SortalError

IDLE_SECONDS = 60.0  # A child with nothing to do ends, and gives its memory back.
_POLL_SECONDS = 0.1
_OUTPUT_BYTES = 4000
_START = (
    "import sys; sys.path[:] = sys.argv[3:]; from prolog.parallel.children import serve; serve()"
)
# There is a process for each core, so the threads of a numerical library would only compete.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

Wanted = Callable[[], bool]  # Whether anyone still waits for the reply.
Hearer = Callable[[Any], None]
_NOTE = b"note:"  # No pickle starts so.
_parent: list[Connection] = []  # In a child.


class WorkerDied(Exception):
    """A process ended in the middle of a call. The arguments are how, and its last output."""


class Overran(Exception):
    """A call was killed at its deadline."""


class Pool:
    """As many children as there are calls at once. One that dies is replaced by the next call."""

    def __init__(self, idle_seconds: float = IDLE_SECONDS, most_idle: int | None = None) -> None:
        self._idle_seconds, self._most_idle = idle_seconds, most_idle
        self._idle: list[_Child] = []
        self._lock = threading.Lock()

    def call(
        self, request: bytes, seconds: float | None, wanted: Wanted, hear: Hearer | None = None
    ) -> bytes:
        """A call with a deadline has a new process to itself, whose output is kept quiet."""
        child = self._take() if seconds is None else _Child(self._idle_seconds, quiet=True)
        try:
            reply = child.call(request, seconds, wanted, hear)
        except BaseException:
            child.close()
            raise
        with self._lock:
            if kept := seconds is None and len(self._idle) != self._most_idle:
                self._idle.append(child)
        if not kept:
            child.close()
        return reply

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _take(self) -> "_Child":
        with self._lock:
            while self._idle:
                if (child := self._idle.pop()).alive:
                    return child
                child.close()
        return _Child(self._idle_seconds, quiet=False)


class _Child:
    """It has a process group and a temporary folder of its own, and `close` removes both."""

    def __init__(self, idle_seconds: float, quiet: bool) -> None:
        try:
            self._folder = tempfile.mkdtemp(prefix="sortal-")
            self._output = tempfile.TemporaryFile() if quiet else None  # noqa: SIM115
            ours, theirs = socket.socketpair()
            with theirs:
                self._process = self._start(theirs.fileno(), idle_seconds)
        except OSError as error:
            raise SortalError(f"a worker process cannot be started: {error}") from error
        self._connection = Connection(ours.detach())

    def _start(self, descriptor: int, idle_seconds: float) -> "subprocess.Popen[bytes]":
        path = [str(Path(entry).absolute()) for entry in sys.path]
        return subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(descriptor), str(idle_seconds), *path],
            stdin=subprocess.PIPE,  # It stays silent, and closes when this process dies.
            stdout=self._output or 2,
            stderr=self._output,
            pass_fds=[descriptor],
            env=_ONE_THREAD | os.environ | {"TMPDIR": self._folder},
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self, request: bytes, seconds: float | None, wanted: Wanted, hear: Hearer | None
    ) -> bytes:
        started = time.monotonic()
        with suppress(EOFError, OSError):
            self._connection.send_bytes(request)
            while True:
                if self._connection.poll(min(_POLL_SECONDS, seconds or _POLL_SECONDS)):
                    if not (message := self._connection.recv_bytes()).startswith(_NOTE):
                        return message
                    if hear is not None:
                        hear(pickle.loads(message.removeprefix(_NOTE)))
                elif not self.alive:
                    raise EOFError
                if seconds is not None and time.monotonic() - started > seconds:
                    raise Overran
                if not wanted():
                    raise CancelledError
        raise WorkerDied(self._ending(), self._last_output())

    def close(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._connection.close()
        if self._output is not None:
            self._output.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _ending(self) -> str:
        try:
            status = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return "it hung up"
        return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"

    def _last_output(self) -> str:
        if self._output is None:
            return ""
        self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
        return self._output.read().decode(errors="replace")


def outcome(reply: bytes) -> Any:
    """Return or raise what the call did."""
    returned, value = pickle.loads(reply)
    if not returned:
        raise value
    return value


def tell(note: object) -> None:
    """In a child, pass a note to whoever made the call."""
    for connection in _parent:
        connection.send_bytes(_NOTE + pickle.dumps(note))


def serve() -> None:
    """The main loop of a child process."""
    connection, folder = Connection(int(sys.argv[1])), os.environ["TMPDIR"]
    idle_seconds = float(sys.argv[2])
    del sys.argv[1:]
    _parent.append(connection)
    os.set_inheritable(connection.fileno(), False)
    threading.Thread(target=_end_with_parent, args=[os.dup(0), folder], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    gc.set_threshold(200_000)  # Terms have no cycles, so collecting them often finds nothing.
    with suppress(EOFError, OSError):
        while connection.poll(idle_seconds):
            reply = _answer(connection.recv_bytes())
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            connection.send_bytes(reply)
            gc.collect(1)  # The few cycles of a call may hold large arrays.
    _end(folder)


def _answer(request: bytes) -> bytes:
    try:
        function, arguments, keywords = pickle.loads(request)
        return pickle.dumps((True, function(*arguments, **keywords)))
    except Exception as error:
        trace = traceback.format_exc()
        error.add_note(f"In a worker process:\n{trace}")
        try:
            pickle.loads(reply := pickle.dumps((False, error)))
        except Exception:
            return pickle.dumps((False, RuntimeError(trace)))
        return reply


def _end_with_parent(lifeline: int, folder: str) -> None:
    select.select([lifeline], [], [])
    _end(folder)


def _end(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
