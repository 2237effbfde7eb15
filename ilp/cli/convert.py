"""`sortal convert`: write a corpus in another format."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import ilp
from ilp.cli.options import Documents, Force, Format, listed
from ilp.cli.tables import print_table


def convert(
    source: Documents,
    to: Annotated[str, Option(help="The format to write: any that --format takes.")],
    out: Annotated[
        Path, Option(help="A file for conll, jsonl, docbin, templates or csv; else a folder.")
    ],
    format: Format = None,
    slots: Annotated[str, Option(help="Write only these slots, as in a,b.")] = "",
    details: Annotated[bool, Option(help="List every loss, not one of each kind.")] = False,
    force: Force = False,
) -> None:
    """Write a corpus in another format, and report what is unaligned, lost or changed."""
    losses = ilp.convert(source, to, out, format=format, slots=listed(slots), force=force)
    print(f"Wrote {out}{'' if len(losses) else ', with nothing lost'}", file=sys.stderr)
    if len(losses) and not details:
        columns = {"count": ("kind", "size"), "first in": ("document", "first")}
        summary = losses.groupby("kind").agg(**columns, detail=("detail", "first"))
        print_table(summary.reset_index())
    elif len(losses):
        print_table(losses)
