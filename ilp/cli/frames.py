"""`sortal frames`: show case frames, or write documents as Prolog facts."""

import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ilp
from ilp.cli.options import (
    Facts,
    Force,
    Format,
    Jobs,
    Plugins,
    Replace,
    Scheduler,
    Sorts,
    Valency,
    load_plugins,
)
from ilp.cli.reporting import report_written, tidy_on_termination
from ilp.cli.tables import printable
from prolog.errors import counted


@tidy_on_termination()
def frames(
    documents: Annotated[Path, Argument(help="A document, a folder of them, or a .db to export.")],
    out: Annotated[
        Path | None, Option(help="Write the facts to a Prolog file, or to a .db that resumes.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(
            metavar="NAMES",
            help="The predicates to write, as a,b: names, name/arity, and the groups tokens, "
            "spans, mentions, frames, sorts, annotations, extractions and model.",
        ),
    ] = None,
    model: Annotated[
        Path | None, Option(help="Write the facts that plain swipl needs to run this model.")
    ] = None,
    sorts: Sorts = None,
    valency: Valency = None,
    facts: Facts = None,
    plugin: Plugins = None,
    format: Format = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    replace: Replace = False,
    force: Force = False,
) -> None:
    """Show the case frames of documents, or write them as Prolog facts."""
    load_plugins(plugin)
    if out is None and model is None and not only:
        _show(documents, sorts, valency, format, jobs, scheduler)
        return
    written = ilp.frames_to(
        documents,
        out or sys.stdout,
        only=only or None,
        model=model,
        sorts=sorts,
        valency=valency,
        facts=facts,
        format=format,
        jobs=jobs,
        scheduler=scheduler,
        replace=replace,
        force=force,
    )
    if out is not None:
        what = f"{written.rows} frames and their facts"
        if only or documents.suffix.lower() == ".db":
            chosen = "the chosen" if only else "the"
            what = f"{chosen} facts of {counted(written.documents, 'document')}"
        report_written(what, out, written.unchanged)


def _show(
    documents: Path,
    sorts: Sorts,
    valency: Valency,
    format: Format,
    jobs: Jobs,
    scheduler: Scheduler,
) -> None:
    from ilp.models.load_model import model_or_empty
    from ilp.pipeline.extract import started
    from ilp.pipeline.frames import check_not_store, every_frame

    check_not_store(documents)
    with started(
        model_or_empty(None, sorts, valency), documents, None, format, jobs, scheduler
    ) as job:
        for document, rows in groupby(every_frame(job), lambda row: row.document):
            print(f"% {printable(document)}")
            for row in rows:
                modality = "" if row.modality == "actual" else f", {row.modality}"
                print(f"{row.formula}.  % {row.tense}, {row.polarity}{modality}")
