"""Errors, warnings and progress on stderr, and the exit status that follows from them."""

import errno
import io
import os
import signal
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ilp.cli.startup import INTERRUPTED
from ilp.cli.tables import escaped
from prolog.errors import SkippedDocument, SortalError, SortalWarning
from prolog.progress import listening

if TYPE_CHECKING:
    from rich.progress import Progress

FAILED = 1
SKIPPED = 3  # Typer exits with 2 on a wrong command line.
SECONDS_BETWEEN_LINES = 5
_CANNOT_WRITE = errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF


def run(command: Callable[[], object]) -> None:
    seen: Counter[type[Warning]] = Counter()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        seen[category] += 1
        label = "skipped" if category is SkippedDocument else "warning"
        report(label, message)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(), ProgressDisplay() as display, listening(display.update):
        warnings.simplefilter("always", SortalWarning)
        warnings.showwarning = show
        status = _status_of(command)
    if seen[SkippedDocument] and not status:
        print(f"Finished, with {seen[SkippedDocument]} skipped.", file=sys.stderr)
        status = SKIPPED
    sys.exit(status)


@contextmanager
def tidy_on_termination() -> Iterator[None]:
    """A plain `kill` unwinds as Ctrl-C does, and so leaves no half-written file behind."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def report(label: str, message: object) -> None:
    """A message may quote a file's name or text, which must not steer the terminal."""
    print("\n".join(map(escaped, f"{label}: {message}".split("\n"))), file=sys.stderr)


def report_written(what: str, out: object, unchanged: int) -> None:
    kept = f", which had {unchanged} of the documents already" if unchanged else ""
    print(escaped(f"Wrote {what} to {out}{kept}"), file=sys.stderr)


def _status_of(command: Callable[[], object]) -> int | str | None:
    try:
        try:
            command()
        finally:
            sys.stdout.flush()
    except SortalError as error:
        report("error", error)
        return FAILED
    except SystemExit as stop:
        return stop.code
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            report("error", f"{error.filename!s:.60}...: this is too long to be a file's name")
            return FAILED
        if error.errno not in _CANNOT_WRITE or error.filename:
            raise
        # Python flushes once more on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno != errno.EPIPE:
            report("error", f"the output cannot be written: {error.strerror}")
        return FAILED
    return 0


class ProgressDisplay:
    """A bar on a terminal while a stage runs; elsewhere, a line every few seconds."""

    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._last_line = time.monotonic()

    def __enter__(self) -> "ProgressDisplay":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None

    def update(self, stage: str, done: int, total: int) -> None:
        if sys.stderr.isatty():
            self._draw(stage, done, total)
        elif time.monotonic() - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(f"{stage}: {done}/{total}", file=sys.stderr)

    def _draw(self, stage: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import (
            BarColumn,
            MofNCompleteColumn,
            Progress,
            TextColumn,
            TimeElapsedColumn,
            TimeRemainingColumn,
        )

        if self._bar is None:
            if done == total:
                return
            columns = TextColumn("{task.description}", markup=False), BarColumn()
            self._bar = Progress(
                *columns,
                MofNCompleteColumn(),
                TimeElapsedColumn(),
                TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task(stage)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=stage, completed=done, total=total)
        if done == total:
            self.__exit__()
