"""`sortal check`: every problem of DIAL rules, of sorts, of a task or of Prolog files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ilp.cli.options import Plugins, load_plugins
from ilp.cli.reporting import FAILED
from ilp.cli.tables import escaped, printable
from prolog.errors import counted

MOST_SHOWN_OF_A_LINE = 160


def check(
    files: Annotated[
        list[Path],
        Argument(help="DIAL rules or a model; or a task or hierarchies, with any Prolog files."),
    ],
    wordnet: Annotated[bool, Option("--wordnet", help="Extend the sorts with WordNet.")] = False,
    plugin: Plugins = None,
) -> None:
    """Report every problem of DIAL rules, and every ill-sorted fact, example and clause."""
    from ilp import checks
    from sorts.clashes import SortClash

    load_plugins(plugin)
    problems = checks.problems(files, wordnet)
    for problem in problems:
        first, *chain = (
            str(problem).split("\n") if isinstance(problem, SortClash) else [str(problem)]
        )
        print(printable(first), *map(escaped, chain), sep="\n")
        column, source = checks.column_and_source(problem)
        if column and source and len(source) <= MOST_SHOWN_OF_A_LINE:
            print("    " + "".join(c if c.isprintable() else " " for c in source))
            print("    " + "^".rjust(column))
    count = len(problems)
    print(f"{', '.join(map(str, files))}: {counted(count, 'problem') if count else 'no problems'}.")
    if count:
        raise Exit(FAILED)
