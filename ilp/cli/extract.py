"""`sortal extract`: fill templates from documents."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import ilp
from ilp.cli.options import Documents, Format, Model, check_out


def extract(
    model: Model,
    documents: Documents,
    out: Annotated[Path, Option(help="A .jsonl, .csv, .db or .pl file.")],
    repeats: Annotated[
        bool, Option(help="Add each fill's other occurrences, where training tagged those.")
    ] = False,
    format: Format = None,
) -> None:
    """Fill a model's slots from documents."""
    from ilp.extraction.store import check_output

    check_out(out, model, documents)
    check_output(out)
    table = ilp.extract(model, documents, repeats=repeats, format=format)
    ilp.write_extractions(table, out)
    print(f"Wrote {len(table)} fills to {out}", file=sys.stderr)
