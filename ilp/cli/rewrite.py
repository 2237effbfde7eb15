"""`sortal rewrite`: replace and delete text by DIAL rules."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import Documents, Facts, Format, Plugins, load_plugins
from prolog.errors import SortalError


def rewrite(
    rules: Annotated[Path, Argument(help="DIAL rules with Replace or Delete actions.")],
    documents: Documents,
    out: Annotated[Path, Option(help="A new or empty folder, for one text file a document.")],
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
) -> None:
    """Write the text of documents after the Replace and Delete actions of DIAL rules."""
    from prolog.files import write_text

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SortalError("this is not an empty folder", out, remedy="Write somewhere new.")
    load_plugins(plugin)
    texts = dict(ilp.rewrite(rules, documents, facts=facts, format=format).values)
    for name in texts:
        if "\0" in name or out.resolve() not in (out / name).resolve().parents:
            raise SortalError(f"the id {name!r} cannot be the name of a file in {out}", documents)
    for name, text in texts.items():
        write_text(out / name, text)
    print(f"Wrote {len(texts)} documents to {out}", file=sys.stderr)
