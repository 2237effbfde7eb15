"""`sortal evaluate`: score a model against tagged documents."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Exit, Option

import ilp
from ilp.cli.options import Facts, Format, Model, Plugins, load_plugins
from ilp.cli.tables import print_table, printable

BELOW = 4  # The exit status for a score under --fail-below.


def evaluate(
    model: Model,
    examples: Annotated[Path, Argument(help="Tagged documents.")],
    count: Annotated[
        Literal["one", "all", "record", "filler"] | None,
        Option(
            help="One answer for each slot, all occurrences, whole records, or the fillers of "
            "paired records. The default is one, unless the model makes records."
        ),
    ] = None,
    beta: Annotated[float, Option(help="Above 1 favours recall, and below 1 precision.")] = 1.0,
    rules: Annotated[bool, Option("--rules", help="Score each rule too.")] = False,
    errors: Annotated[int, Option(min=0, help="Show this many errors in their context.")] = 0,
    fail_below: Annotated[
        float | None, Option(help="Exit with status 4 if the micro F is below this.")
    ] = None,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
) -> None:
    """Print precision, recall and F-beta for each slot."""
    load_plugins(plugin)
    if fail_below is not None and not 0 <= fail_below <= 1:
        raise BadParameter("give a score from 0 to 1, such as 0.85", param_hint="--fail-below")
    result = ilp.evaluation(model, examples, count=count, beta=beta, facts=facts, format=format)
    print_table(result.scores.rename(columns={"f": f"F{beta:g}"}), decimals=3)
    if rules:
        print()
        print_table(result.rules, decimals=3)
    if errors:
        print()
        for error in result.errors.head(errors).itertuples():
            print(_in_context(error))
        print(f"Showed {min(errors, len(result.errors))} of {len(result.errors)} errors.")
    if fail_below is not None and (micro := result.scores["f"].iloc[-1]) < fail_below - 1e-12:
        print(f"Micro F{beta:g} is {micro:.4f}, which is below {fail_below:g}.", file=sys.stderr)
        raise Exit(BELOW)


def _in_context(error: Any) -> str:
    title = f"{error.document}:{error.line}: {error.error} {error.slot}"
    by = f", from {error.rule}" if error.rule else ""
    return f"{printable(title + by)}\n    {printable(f'{error.before}[{error.text}]{error.after}')}"
