"""`sortal extract`: fill templates from documents."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import ilp
from ilp.cli.options import Documents, Facts, Format, Model, Plugins, check_out, load_plugins


def extract(
    model: Model,
    documents: Documents,
    out: Annotated[Path, Option(help="A .jsonl, .csv, .db or .pl file.")],
    repeats: Annotated[
        bool, Option(help="Add each fill's other occurrences, where training tagged those.")
    ] = False,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
) -> None:
    """Fill a model's slots from documents."""
    from ilp.extraction.store import check_output

    load_plugins(plugin)
    check_out(out, model, documents, facts, *plugin or ())
    check_output(out)
    table = ilp.extract(model, documents, repeats=repeats, facts=facts, format=format)
    ilp.write_extractions(table, out)
    print(f"Wrote {len(table)} fills to {out}", file=sys.stderr)
