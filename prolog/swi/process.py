"""A worker process seen from its parent: send a request, wait for a reply, kill it."""

import os
import select
import signal
import subprocess
import sys
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from prolog.errors import SortalError
from prolog.printing import quote_atom
from prolog.sandbox import sandbox_folder
from prolog.swi.wire import END_OF_REPLY, decode
from prolog.swipl import REMEDY, installation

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
                unsent = unsent[os.write(self._requests, unsent) :]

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
            if self._readable.poll(min(left, 3600) * 1000):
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
