"""Collections of any size, through all cores or a cluster, into a store or a file."""

from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TextIO

from case_frames.readers import Source
from ilp.extraction.outputs import check_output, extractions_kind, write_rows
from ilp.extraction.results import Result, extraction_results, fact_results
from ilp.extraction.rows import Extraction
from ilp.extraction.store import connections
from ilp.extraction.store.store import Part, Store
from ilp.models.load_model import load_model, note_model_read
from ilp.models.model import Model
from ilp.models.outside_annotations import Tagged
from ilp.models.serialization import fingerprint
from ilp.pipeline.extract import every_row, rows_of, started
from ilp.pipeline.frames import FACTS, is_store, model_or_empty, written_frames
from ilp.pipeline.jobs import Batch, Job, Step
from ilp.pipeline.store_updates import Sync
from prolog.support.digests import digest, software
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_guard import guarded

_STAGES = {"extractions": "Extracting", "facts": "Analysing"}


class Written(NamedTuple):
    rows: int  # The fills or frames that this run found.
    documents: int  # Those that it worked on.
    unchanged: int = 0  # Those whose results a store had already.
    removed: int = 0  # From a store, because the input no longer has them.


@with_encoding
def extract_to(
    model: FilePath | Model,
    documents: Source,
    out: FilePath,
    *,
    repeats: bool = False,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    replace: bool = False,
    force: bool = False,
) -> Written:
    """Write the rows of `extract` to `out` as they are found, in memory that does not grow.

    A .jsonl, .csv or .pl file is replaced once all is done. A .db is brought up to date: only new
    and changed documents are worked on. With `replace`, it keeps no documents from elsewhere.
    `force` replaces a file that is not earlier extractions, but never an input.
    """
    with (
        guarded(out, extractions_kind(out), model, documents, facts, force=force),
        started(load_model(model), documents, facts, format, jobs, scheduler) as job,
    ):
        _prepare(out, job.model, force)
        if is_store(out):
            return _update(out, "extractions", job, partial(_extracted, repeats), replace, repeats)
        count = 0

        def counted() -> Iterator[Extraction]:
            nonlocal count
            for row in every_row(job, repeats):
                count += 1
                yield row

        write_rows(counted(), out)
        return Written(count, job.done)


@with_encoding
def frames_to(
    documents: Source,
    out: FilePath | TextIO,
    *,
    model: FilePath | Model | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    replace: bool = False,
    force: bool = False,
) -> Written:
    """Write the facts of documents as `extract_to` writes rows: to a .db, or else as Prolog."""
    path = out if isinstance(out, str | PathLike) else None
    kind = extractions_kind(path) if path and is_store(path) else FACTS
    with (
        guarded(path, kind, model, documents, sorts, valency, facts, force=force),
        started(
            model_or_empty(model, sorts, valency), documents, facts, format, jobs, scheduler
        ) as job,
    ):
        if path:
            _prepare(path, job.model, force)
        if path and is_store(path):
            return _update(path, "facts", job, _analysed, replace)
        return Written(sum(1 for _ in written_frames(job, out)), job.done)


def _prepare(out: FilePath, model: Model, force: bool) -> None:
    if not Path(out).exists():
        return
    note_model_read(model)
    if is_store(out):
        if force and connections.is_foreign(out):
            Path(out).resolve().unlink()
        check_output(out)


def _update(
    path: FilePath,
    part: Part,
    job: Job,
    step: Step[tuple[int, list[Result]]],
    replace: bool,
    *options: object,
) -> Written:
    models = [fingerprint(model) for model in (job.model, job.tagger) if model is not None]
    basis, rows = digest([models, options, software()]), 0
    with Store.exclusive(path) as store:
        sync = Sync(store, part, job.collection, basis, replace)
        for count, results in job.results(step, _STAGES[part], sync.choose):
            store.put(results)
            rows += count
        return Written(rows, job.done, sync.unchanged, sync.finish())


def _extracted(repeats: bool, model: Model, batch: Batch) -> tuple[int, list[Result]]:
    with model.apply(batch.documents, batch.labels) as application:
        rows = rows_of(model, application, batch.documents, repeats)
        return len(rows), extraction_results(application.facts, rows, batch.stamps)


def _analysed(model: Model, batch: Batch) -> tuple[int, list[Result]]:
    with model.apply(batch.documents, batch.labels) as application:
        facts = application.facts
        results = fact_results(facts, batch.stamps, application.tables())
    return sum(len(analysis.frames) for analysis in facts.analyses), results
