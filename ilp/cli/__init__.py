"""The `sortal` command. Each subcommand is one module that calls one public function."""

import os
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
    with exit_on_interrupt():  # Libraries are imported within, since that takes a while.
        from ilp.cli.reporting import run

        collect_seldom()
        run(application())
