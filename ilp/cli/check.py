"""`sortal check`: every problem of a DIAL file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import ilp
from ilp.cli.options import Plugins, load_plugins
from ilp.cli.reporting import FAILED
from ilp.cli.tables import printable
from prolog.errors import counted

MOST_SHOWN_OF_A_LINE = 160


def check(
    rules: Annotated[Path, Argument(help="A DIAL file. Its imports are checked too.")],
    plugin: Plugins = None,
) -> None:
    """Report every problem of a DIAL rule file, with its line, its column and a remedy."""
    load_plugins(plugin)
    problems = ilp.check(rules)
    for message, source, column in problems[["message", "source", "column"]].values:
        print(printable(message))
        if source and len(source) <= MOST_SHOWN_OF_A_LINE:
            print("    " + "".join(c if c.isprintable() else " " for c in source))
            print("    " + "^".rjust(column))
    count = len(problems)
    print(f"{rules}: {counted(count, 'problem') if count else 'no problems'}.")
    if count:
        raise Exit(FAILED)
