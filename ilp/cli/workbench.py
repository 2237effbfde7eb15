"""`sortal workbench`: see, revise and explore in a browser."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp


def workbench(
    folder: Annotated[
        Path, Argument(help="Documents, rules and stores, as `sortal demo` writes them.")
    ] = Path(),
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open a browser, when run from a terminal.")] = True,
) -> None:
    """Annotate, learn, revise and explore a folder in your browser."""
    ilp.serve(folder, port=port, browser=browser and sys.stdout.isatty())
