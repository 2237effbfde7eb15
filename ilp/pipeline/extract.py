"""`extract` and `extract_to`: filling templates from documents."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from case_frames.documents import Document
from case_frames.facts.overlap import non_overlapping
from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import Collection, Source
from ilp.extraction.outputs import extractions_kind, is_store, write_rows
from ilp.extraction.results import Result, extraction_results
from ilp.extraction.rows import Extraction, as_table
from ilp.models.load_model import load_model
from ilp.models.model import Applied, Labels, Model
from ilp.models.outside_annotations import Tagged, outside_labels, tagger_in
from ilp.models.tagger import TaggerModel
from ilp.pipeline.jobs import Job, in_batches
from ilp.pipeline.store_updates import Written, prepare_output, update_store
from prolog.errors import SortalError
from prolog.executors import Workers
from prolog.progress import track
from prolog.support.files import FilePath, with_encoding
from prolog.support.grouping import grouped
from prolog.support.output_guard import guarded

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_CHARACTERS = 500_000


@with_encoding
@with_pipeline
def extract(
    model: FilePath | Model,
    documents: Source,
    *,
    repeats: bool = False,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> "DataFrame":
    """One row for each fill. `repeats` adds its other occurrences, where training tagged those.

    The work is done by `jobs` processes, or on the Dask cluster at the address `scheduler`.
    """
    with started(load_model(model), documents, facts, format, jobs, scheduler) as job:
        return as_table(_every_row(job, repeats))


@with_encoding
@with_pipeline
def extract_to(
    model: FilePath | Model,
    documents: Source,
    out: FilePath,
    *,
    repeats: bool = False,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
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
        prepare_output(out, job.model, force)
        if is_store(out):
            step = partial(_extracted, repeats)
            return update_store(out, "extractions", job, step, replace, repeats)
        counter = count()
        write_rows((row for row, _ in zip(_every_row(job, repeats), counter, strict=False)), out)
        return Written(next(counter), job.done)


@contextmanager
def started(
    model: Model,
    documents: Source,
    facts: "Tagged | None",
    format: str | None,
    jobs: int | None,
    scheduler: str | None,
    slots: Sequence[str] = (),
) -> Iterator[Job]:
    """A job whose workers end with the block. `slots` are tags to strip, if the model has none."""
    with Workers(jobs, scheduler) as workers:
        collection = Collection(documents, format, model.slot_names or slots)
        if len(collection):
            _check_facts(model, facts)
        if facts is None:
            yield Job(model, collection, None, workers)
        elif (tagger := tagger_in(facts)) is not None:
            yield Job(model, collection, None, workers, TaggerModel.of(tagger))
        else:  # Annotations are matched to documents by their whole texts.
            yield Job(model, collection, outside_labels(facts, collection.in_memory()), workers)


def _every_row(job: Job, repeats: bool) -> Iterator[Extraction]:
    for rows in job.results(partial(_rows, repeats), "Extracting"):
        yield from rows


def _rows(repeats: bool, model: Model, application: Applied) -> list[Extraction]:
    if not repeats:
        return application.extractions()
    found, documents = application.occurrences(), application.documents
    return list(_with_repeats(model, documents, found)) if model.repeated_slots else found


def _extracted(repeats: bool, model: Model, application: Applied) -> tuple[int, list[Result]]:
    rows = _rows(repeats, model, application)
    return len(rows), extraction_results(application.facts, rows)


def labels_for(model: Model, facts: "Tagged | None", documents: Sequence[Document]) -> Labels:
    """The outside annotations of some documents. It is an error if the model needs absent ones."""
    if documents:
        _check_facts(model, facts)
    return outside_labels(facts, documents)


def _check_facts(model: Model, facts: "Tagged | None") -> None:
    if facts is None and model.needs_facts:
        remedy = "Give --facts a tagger's annotations of the same documents."
        raise SortalError("this model needs outside annotations", model.file, remedy=remedy)


def extractions(
    model: Model, documents: Sequence[Document], repeats: bool, labels: Labels = None
) -> list[Extraction]:
    rows: list[Extraction] = []
    parts = list(batches(documents))
    for batch in track(parts, "Extracting", len(parts)):
        with model.apply(batch, labels) as application:
            rows += _rows(repeats, model, application)
    return rows


def batches(documents: Sequence[Document]) -> Iterator[list[Document]]:
    """Batches for work in this process. They are larger than a job's, which is a little faster."""
    return in_batches(documents, lambda document: len(document.text), BATCH_CHARACTERS)


def _with_repeats(
    model: Model, documents: Sequence[Document], found: Sequence[Extraction]
) -> Iterator[Extraction]:
    """Add each filler's other occurrences, longest first, so "Acme" is not found in "Acme Corp"."""
    repeated = model.repeated_slots
    by_document = grouped((row.document, row) for row in found)
    for document in documents:
        rows = by_document[document.id]
        again = [row for row in rows if row.slot in repeated]
        spans = sorted(rows, key=lambda row: -len(row.text))
        claimants: dict[str, Extraction] = {}
        for row in spans:
            if any(other.text in row.text for other in again):
                claimants.setdefault(row.text, row)
        for text, row in claimants.items():
            spans += (
                row._replace(start=a, end=b)
                for a, b in model.knowledge.language.occurrences(document.text, text)
            )
        start, end = np.array([(row.start, row.end) for row in spans], np.intp).reshape(-1, 2).T
        new = [spans[n] for n in non_overlapping(start, end) if n >= len(rows)]
        rows += (r._replace(text=document.text[r.start : r.end]) for r in new if r.slot in repeated)
        yield from sorted(rows, key=lambda row: (model.slot_names.index(row.slot), row.start))
