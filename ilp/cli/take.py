"""`sortal take`: learned rules into the user's own rule file."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import Model, Plugins, load_plugins
from ilp.cli.tables import escaped
from prolog.errors import counted


def take(
    model: Model,
    rules: Annotated[list[str], Argument(help="Labels of rules, or whole slots or templates.")],
    into: Annotated[Path, Option(help="Your rule file, which may be new. It is only added to.")],
    plugin: Plugins = None,
) -> None:
    """Add chosen rules of a model, and all that they need, to your own rule file."""
    load_plugins(plugin)
    added = ilp.take(model, rules, into).drop_duplicates("rule")
    for clause in added["clause"]:
        print(*map(escaped, clause.split("\n")), sep="\n", end="\n\n")
    count = counted(len(added), "rule")
    said = f"Added {count} to {into}" if len(added) else f"{into} has these rules"
    print(said, file=sys.stderr)
