"""`sortal repair`: well-formed XML from broken markup."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import ilp
from ilp.cli.options import Documents, Force, listed
from ilp.cli.reporting import report
from ilp.cli.tables import escaped, print_table
from prolog.errors import counted


def repair(
    source: Documents,
    out: Annotated[
        Path | None,
        Option(help="A file, or a folder. Without it, a file is printed and a folder checked."),
    ] = None,
    linguistic: Annotated[
        bool, Option("--linguistic", help="Merge in paragraphs, sentences, phrases and tokens.")
    ] = False,
    format: Annotated[
        str | None, Option(help="inline, xml or html. By default each file is recognised.")
    ] = None,
    slots: Annotated[str, Option(help="Names that are slots, even if never closed, as a,b.")] = "",
    details: Annotated[bool, Option(help="List every fault, not one of each kind.")] = False,
    force: Force = False,
) -> None:
    """Turn overlapping or broken markup into well-formed XML with the same text."""
    if out is None and not source.is_dir():
        _print(source, format, listed(slots), linguistic)
        return
    faults = ilp.repair(
        source, out, format=format, slots=listed(slots), linguistic=linguistic, force=force
    )
    if len(faults) and not details:
        first = {"first in": "document", "line": "line", "detail": "detail"}
        columns = {name: (column, "first") for name, column in first.items()}
        print_table(faults.groupby("fault").agg(count=("line", "size"), **columns).reset_index())
    elif len(faults):
        print_table(faults)
    found = counted(len(faults), "fault")
    outcome = f"Wrote {out}, with {found} repaired" if out else f"Found {found}. Add --out to write"
    print(escaped(outcome), file=sys.stderr)


def _print(source: Path, format: str | None, slots: list[str], linguistic: bool) -> None:
    from case_frames.repair import repaired_files

    for file in repaired_files(source, format=format, slots=slots, linguistic=linguistic):
        for line, fault, detail in file.faults:
            report("repaired", f"{source}:{line}: {fault}: {detail}")
        if sys.stdout.isatty():
            lines = file.content.decode(errors="replace").expandtabs().splitlines()
            print("\n".join(map(escaped, lines)))
        else:
            sys.stdout.buffer.write(file.content)
