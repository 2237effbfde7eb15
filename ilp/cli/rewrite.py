"""`sortal rewrite`: replace and delete text by DIAL rules."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import Documents, Facts, Force, Format, Plugins, load_plugins


def rewrite(
    rules: Annotated[Path, Argument(help="DIAL rules with Replace or Delete actions.")],
    documents: Documents,
    out: Annotated[Path, Option(help="A folder, for one text file a document.")],
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    force: Force = False,
) -> None:
    """Write the text of documents after the Replace and Delete actions of DIAL rules."""
    load_plugins(plugin)
    texts = ilp.rewrite(rules, documents, out=out, facts=facts, format=format, force=force)
    print(f"Wrote {len(texts)} documents to {out}", file=sys.stderr)
