"""The process in which jobs run, one after another. It ends when its parent does.

Both pipes carry pickles, each after its length. Only the workbench is at their other end.
"""

import os
import pickle
import select
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from threading import Thread
from typing import BinaryIO

from prolog.errors import SortalError, SortalWarning
from prolog.progress import listening

LENGTH_BYTES = 8
SECONDS_BETWEEN_REPORTS = 0.1


def packed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(LENGTH_BYTES) + data


def _die_with_parent() -> None:
    hang_up = select.poll()
    hang_up.register(sys.stdin, 0)
    hang_up.poll()
    os.killpg(0, signal.SIGKILL)


def _run(job: Callable[[], object], replies: BinaryIO) -> None:
    last = 0.0

    def send(kind: str, value: object) -> None:
        replies.write(packed((kind, value)))
        replies.flush()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if done in (0, total) or time.monotonic() - last > SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            send("progress", (stage, done, total))

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, SortalWarning):
            send("warning", str(message))

    with warnings.catch_warnings(), listening(report):
        warnings.simplefilter("always", SortalWarning)
        warnings.showwarning = show
        try:
            send("result", job())
        except SortalError as error:
            send("error", SortalError(error.cause, error.file, error.line, error.remedy))
        except Exception as error:
            traceback.print_exc()
            send("error", SortalError(f"Sortal failed with {error!r}"))


def main() -> None:
    Thread(target=_die_with_parent, daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while length := int.from_bytes(sys.stdin.buffer.read(LENGTH_BYTES)):
        _run(pickle.loads(sys.stdin.buffer.read(length)), replies)


if __name__ == "__main__":
    main()
