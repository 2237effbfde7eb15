"""`sortal export`: a corpus, or a task in another format, as a task for Aleph or Popper."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import ilp
from ilp.cli.options import Force, Format, Seed, Sorts, Valency


def export(
    corpus: Annotated[Path, Argument(help="A tagged document, a folder of them, or a task.")],
    to: Annotated[
        Literal["aleph", "popper", "prolog"],
        Option(help="The system whose files to write. prolog is the background alone."),
    ],
    out: Annotated[Path, Option(help="The folder for the task.")],
    slot: Annotated[
        str | None, Option(help="The slot whose fillers are the positive examples.")
    ] = None,
    evidence: Annotated[str, Option(help="The facts: tokens, frames as well, or sorts too.")] = (
        "sorts"
    ),
    negatives: Annotated[
        int | None, Option(min=0, help="Keep a sample of this many negatives. All by default.")
    ] = None,
    sorts: Sorts = None,
    valency: Valency = None,
    format: Format = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Write a task, or one slot of a tagged corpus, as an Aleph or Popper task."""
    options = {"evidence": evidence, "negatives": negatives, "sorts": sorts, "valency": valency}
    print(ilp.export(corpus, slot, to, out, **options, format=format, seed=seed, force=force))
