"""`sortal extract`: fill templates from documents."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ilp
from ilp.cli.options import (
    Documents,
    Facts,
    Force,
    Format,
    Jobs,
    Model,
    Plugins,
    Replace,
    Scheduler,
    load_plugins,
)
from ilp.cli.reporting import report_written, tidy_on_termination


@tidy_on_termination()
def extract(
    model: Model,
    documents: Documents,
    out: Annotated[
        Path, Option(help="A .jsonl, .csv or .pl file, or a .db, which resumes and updates.")
    ],
    repeats: Annotated[
        bool, Option(help="Add each fill's other occurrences, where training tagged those.")
    ] = False,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    replace: Replace = False,
    force: Force = False,
) -> None:
    """Fill a model's slots from documents."""
    load_plugins(plugin)
    written = ilp.extract_to(
        model,
        documents,
        out,
        repeats=repeats,
        facts=facts,
        format=format,
        jobs=jobs,
        scheduler=scheduler,
        replace=replace,
        force=force,
    )
    report_written(f"{written.rows} fills", out, written.unchanged)
