"""The frames of documents as a table, and their facts as a Prolog program."""

from collections.abc import Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from case_frames.analysis import formula
from case_frames.pipelines import Choice, chosen_pipeline, with_pipeline
from case_frames.readers import Source, is_path
from case_frames.semantics.structures import Analysis
from ilp.extraction.outputs import extractions_kind, is_store
from ilp.extraction.results import Result, fact_results
from ilp.extraction.store import Store
from ilp.models.load_model import EmptyModel, model_or_empty, note_model_read
from ilp.models.model import Applied, Model
from ilp.models.outside_annotations import Tagged
from ilp.pipeline.export import FACTS, Only, export_documents, export_store
from ilp.pipeline.extract import started
from ilp.pipeline.jobs import Job
from ilp.pipeline.store_updates import Written, prepare_output, update_store
from prolog.errors import SortalError
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_guard import guarded
from prolog.terms import legible

if TYPE_CHECKING:
    from pandas import DataFrame


class FrameRow(NamedTuple):
    document: str
    start: int
    predicate: str
    tense: str
    polarity: str
    formula: str
    modality: str


@with_encoding
@with_pipeline
def frames(
    documents: Source,
    *,
    out: FilePath | TextIO | None = None,
    only: Only = None,
    model: FilePath | Model | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> "DataFrame":
    """One row for each case frame. With `out`, the documents' facts are written there.

    `only` chooses among them, as for `frames_to`.
    With a `model`, that file and the model are all that plain `swipl` needs to prove `fill/5`.
    DIAL rules are compiled into the file, which is then enough by itself.
    """
    from pandas import DataFrame

    if is_store(out):
        raise SortalError("this writes Prolog, not a store", str(out), remedy="Use ilp.frames_to.")
    check_not_store(documents)
    if only is not None and out is None:
        raise SortalError("`only` chooses the facts that are written", remedy="Give `out` too.")
    model = model_or_empty(model, sorts, valency)
    used = EmptyModel(model.knowledge) if out is None else model  # Frames need no rules.
    with started(used, documents, facts, format, jobs, scheduler, model.slot_names) as job:
        if out is None:
            rows = list(every_frame(job))
        else:
            rows = list(chain.from_iterable(export_documents(job, out, only, _analysed_frames)))
    return DataFrame(rows, columns=list(FrameRow._fields))


@with_encoding
@with_pipeline
def frames_to(
    documents: Source | Store,
    out: FilePath | TextIO,
    *,
    only: Only = None,
    model: FilePath | Model | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    replace: bool = False,
    force: bool = False,
) -> Written:
    """Write the facts of documents as `extract_to` writes rows: to a .db, or else as Prolog.

    `only` has the names, indicators and groups of the predicates that a Prolog file is to hold.
    `documents` may be a store, whose facts and extractions are then written as they are.
    """
    path = out if isinstance(out, str | PathLike) else None
    documents = documents.path if isinstance(documents, Store) else documents
    store = documents if is_path(documents) and _is_store_file(documents) else None
    if is_store(path) and (store or only is not None):
        cause = "facts are chosen, or taken from a store, only for a Prolog file"
        raise SortalError(cause, path, remedy="End the output's name with .pl.")
    if store and any(
        option is not None for option in (sorts, valency, facts, format, chosen_pipeline())
    ):
        cause = "a store's facts are written as they are, without analysing its texts again"
        remedy = (
            "Give the documents, or leave out --sorts, --valency, --facts, --format and --pipeline."
        )
        raise SortalError(cause, store, remedy=remedy)
    kind = extractions_kind(path) if path and is_store(path) else FACTS
    with guarded(path, kind, model, documents, sorts, valency, facts, force=force):
        model = model_or_empty(model, sorts, valency)
        if store:
            note_model_read(model)
            return export_store(store, out, only, model)
        with started(model, documents, facts, format, jobs, scheduler) as job:
            if path:
                prepare_output(path, model, force)
            if path and is_store(path):
                return update_store(path, "facts", job, _analysed, replace)
            return Written(sum(export_documents(job, out, only, _count)), job.done)


def check_not_store(documents: Source) -> None:
    if is_path(documents) and _is_store_file(documents):
        remedy = "Write its facts with `--only frames` or `--out FILE.pl`, or query it."
        cause = "formulas need the documents, and this is a store"
        raise SortalError(cause, documents, remedy=remedy)


def _is_store_file(path: FilePath) -> bool:
    return is_store(path) and not Path(path).is_dir()


def every_frame(job: Job) -> Iterator[FrameRow]:
    return chain.from_iterable(job.results(_frames, "Analysing"))


def _frames(model: Model, application: Applied) -> list[FrameRow]:
    return _rows(model.knowledge.analyse(application.documents))


def _analysed(model: Model, application: Applied) -> tuple[int, list[Result]]:
    results = fact_results(application.facts, tables=application.tables())
    return _count(model, application), results


def _analysed_frames(model: Model, application: Applied) -> list[FrameRow]:
    return _rows(application.facts.analyses)


def _count(model: Model, application: Applied) -> int:
    return sum(len(analysis.frames) for analysis in application.facts.analyses)


def _rows(analyses: Sequence[Analysis]) -> list[FrameRow]:
    return [
        FrameRow(
            each.document.id,
            each.words[frame.word].start,
            frame.predicate,
            frame.tense,
            frame.polarity,
            legible(formula(each, frame)),
            frame.modality,
        )
        for each in analyses
        for frame in each.frames
    ]
