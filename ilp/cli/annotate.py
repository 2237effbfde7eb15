"""`sortal annotate`: correct a tagger's proposals, while it learns from them."""

import io
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import ilp
from ilp.cli.options import Documents, Format, Sorts, Valency, listed
from ilp.cli.startup import INTERRUPTED
from prolog.errors import check_choice


def annotate(
    documents: Documents,
    out: Annotated[
        Path, Option(help="The folder for reviewed documents. Give it again to resume.")
    ],
    model: Annotated[
        Path | None, Option(help="The tagger to train further, or to start. By default OUT.tagger.")
    ] = None,
    slots: Annotated[str, Option(help="The slots, as a,b. You can add more as you go.")] = "",
    order: Annotated[
        str, Option(help="file, or uncertain for the least certain document first.")
    ] = "file",
    sorts: Sorts = None,
    valency: Valency = None,
    format: Format = None,
) -> None:
    """Tag documents by correcting proposals. Each one is saved, and learned from, at once."""
    from ilp.annotation.annotator import ORDERS
    from ilp.cli.annotation_dialogue import Dialogue

    check_choice("order", order, ORDERS)
    session = ilp.annotator(
        documents,
        out,
        model=model,
        slots=listed(slots),
        sorts=sorts,
        valency=valency,
        format=format,
    )
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty():
        with suppress(ImportError):
            import_module("readline")  # It gives `input` the arrow keys.
    dialogue, status = Dialogue(session, order), 0
    try:
        dialogue.run()
    except (EOFError, KeyboardInterrupt) as stop:
        status = INTERRUPTED if isinstance(stop, KeyboardInterrupt) else 0
        print()
    for id in dialogue.unsaved:
        dialogue.say(f"Corrections to {id} were not saved.")
    counts = session.counts()
    dialogue.say(f"Documents: {', '.join(f'{n} {state}' for state, n in counts.items())}.")
    if counts["reviewed"]:
        tagger = f", and the tagger in {session.model}" if session.model.is_file() else ""
        dialogue.say(f"The corpus is in {session.out}{tagger}")
    raise Exit(status)
