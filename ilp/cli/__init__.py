"""The `sortal` command. Each subcommand is one module that calls one public function."""

import atexit
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

INTERRUPTED = 130
COMMANDS = [
    "demo",
    "doctor",
    "sorts",
    "convert",
    "repair",
    "frames",
    "annotate",
    "learn",
    "extract",
    "evaluate",
    "explain",
    "query",
    "map",
    "induce",
    "revise",
    "bias",
    "check",
    "rewrite",
    "export",
    "experiment",
    "compare",
    "take",
    "workbench",
]
_WITHOUT_ENCODING = "demo", "doctor", "workbench"


def application() -> "Typer":
    from typer import Typer

    from ilp.cli.options import with_encoding_option

    app = Typer(
        help="Turn documents into sorted case frames, and learn readable Prolog rules from them.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in COMMANDS:
        command = getattr(import_module(f"ilp.cli.{name}"), name)
        app.command(name)(command if name in _WITHOUT_ENCODING else with_encoding_option(command))
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and help nothing.
    with _exit_on_interrupt():  # Libraries are imported within, since that takes a while.
        from ilp.cli.reporting import run
        from ilp.cli.startup import collect_seldom

        collect_seldom()
        run(application())


@contextmanager
def _exit_on_interrupt() -> Iterator[None]:
    """After Ctrl-C the status is 130, even if the command kept its work or an import failed."""
    interrupts = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # A background job.
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Only tidying is left.
        if interrupts:
            sys.exit(INTERRUPTED)
