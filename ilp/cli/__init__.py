"""The `sortal` command. Each subcommand is one module that calls one public function."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from ilp.cli.startup import collect_seldom, exit_on_interrupt

if TYPE_CHECKING:
    from typer import Typer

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
_WITHOUT_PIPELINE = "sorts", "convert", "map", "induce", "check", "take"


def application(commands: Sequence[str] = COMMANDS) -> "Typer":
    from typer import Typer

    from ilp.cli.options import with_encoding_option, with_pipeline_option

    app = Typer(
        help="Turn documents into sorted case frames, and learn readable Prolog rules from them.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)  # Without one, Typer takes a lone command for the whole program.
    for name in commands:
        command = getattr(import_module(f"ilp.cli.{name}"), name)
        command = command if name in _WITHOUT_PIPELINE else with_pipeline_option(command)
        app.command(name)(command if name in _WITHOUT_ENCODING else with_encoding_option(command))
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and help nothing.
    with exit_on_interrupt():  # Libraries are imported within, since that takes a while.
        from ilp.cli.reporting import run

        collect_seldom()
        # Importing and describing the other commands would take a tenth of a short run.
        run(application([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS))
