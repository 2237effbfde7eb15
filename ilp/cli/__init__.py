"""The `sortal` command. Each subcommand is one module that calls one public function."""

import os
from importlib import import_module

import typer

from ilp.cli.reporting import run
from ilp.cli.startup import collect_seldom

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


def application() -> typer.Typer:
    app = typer.Typer(
        help="Turn documents into sorted case frames, and learn readable Prolog rules from them.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"ilp.cli.{name}"), name))
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and help nothing.
    collect_seldom()
    run(application())
