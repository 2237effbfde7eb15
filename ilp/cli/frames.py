"""`sortal frames`: show case frames, or write documents as Prolog facts."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import ilp
from ilp.cli.options import (
    Documents,
    Facts,
    Format,
    Plugins,
    Sorts,
    Valency,
    check_out,
    load_plugins,
)
from ilp.cli.tables import printable


def frames(
    documents: Documents,
    out: Annotated[Path | None, Option(help="Write all facts to this Prolog file.")] = None,
    model: Annotated[
        Path | None, Option(help="Write the facts that plain swipl needs to run this model.")
    ] = None,
    sorts: Sorts = None,
    valency: Valency = None,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
) -> None:
    """Show the case frames of documents, or write them as Prolog facts."""
    load_plugins(plugin)
    check_out(out, documents, model, sorts, valency, facts, *plugin or ())
    to = sys.stdout if model and not out else out
    table = ilp.frames(
        documents, out=to, model=model, sorts=sorts, valency=valency, facts=facts, format=format
    )
    if out is not None:
        print(f"Wrote {len(table)} frames and their facts to {out}", file=sys.stderr)
    if to is not None:
        return
    for document, rows in table.groupby("document", sort=False):
        print(f"% {printable(str(document))}")
        for row in rows.itertuples():
            print(f"{row.formula}.  % {row.tense}, {row.polarity}")
