"""Another program under a deadline, in a process group that does not outlive the call."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

OUTPUT_BYTES = 1 << 20  # Only the end of a longer output is kept.
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Finished:
    output: str  # Both streams.
    status: int  # The exit status, or minus the signal.
    overran: bool
    cpu_seconds: float  # Of the process, and of the children that it waited for.


def run_process(command: Sequence[object], seconds: float) -> Finished:
    """Run until the command ends or `seconds` pass. Then kill what is left.

    Its stdin is a pipe that stays silent and closes when this process dies.
    """
    deadline = time.monotonic() + seconds
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                if time.monotonic() > deadline:
                    break
                time.sleep(POLL_SECONDS)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        overran = not ended[0]
        _, status, usage = os.wait4(process.pid, 0) if overran else ended
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.seek(0, os.SEEK_END) - OUTPUT_BYTES))
        text = output.read().decode(errors="replace")
    return Finished(text, process.returncode, overran, usage.ru_utime + usage.ru_stime)
