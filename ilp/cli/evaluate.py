"""`sortal evaluate`: score a model against tagged documents."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import ilp
from ilp.cli.options import Format, Model
from ilp.cli.tables import print_table


def evaluate(
    model: Model,
    examples: Annotated[Path, Argument(help="Tagged documents.")],
    count: Annotated[
        Literal["one", "all"], Option(help="One answer for each slot, or all occurrences.")
    ] = "one",
    beta: Annotated[float, Option(help="Above 1 favours recall, and below 1 precision.")] = 1.0,
    format: Format = None,
) -> None:
    """Print precision, recall and F-beta for each slot."""
    table = ilp.evaluate(model, examples, count=count, beta=beta, format=format)
    print_table(table.rename(columns={"f": f"F{beta:g}"}), decimals=3)
