"""The frames of documents as a table, and all of their facts as a Prolog program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple, TextIO

from case_frames.analysis import formula
from case_frames.readers import Source
from case_frames.semantics.structures import Analysis
from ilp.extraction.outputs import extractions_kind, is_store
from ilp.extraction.results import Result, fact_results
from ilp.models.load_model import EmptyModel, model_or_empty
from ilp.models.model import Applied, Export, Model
from ilp.models.outside_annotations import Tagged
from ilp.pipeline.extract import started
from ilp.pipeline.jobs import Job
from ilp.pipeline.store_updates import Written, prepare_output, update_store
from prolog.errors import SortalError
from prolog.support.files import FilePath, with_encoding
from prolog.support.output_files import append_seal, replacing
from prolog.support.output_guard import guarded, sealed_kind
from prolog.terms import legible

if TYPE_CHECKING:
    from pandas import DataFrame

FACTS_VERSION = 1
FACTS = sealed_kind("file of facts")
_OPENING = f"""\
% Documents as facts, from Sortal.

sortal_facts({FACTS_VERSION}).
:- style_check(-discontiguous).
"""


class FrameRow(NamedTuple):
    document: str
    start: int
    predicate: str
    tense: str
    polarity: str
    formula: str


@with_encoding
def frames(
    documents: Source,
    *,
    out: FilePath | TextIO | None = None,
    model: FilePath | Model | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> "DataFrame":
    """One row for each case frame. With `out`, every fact of the documents is written there.

    With a `model`, that file and the model are all that plain `swipl` needs to prove `fill/5`.
    DIAL rules are compiled into the file, which is then enough by itself.
    """
    from pandas import DataFrame

    if is_store(out):
        raise SortalError("this writes Prolog, not a store", str(out), remedy="Use ilp.frames_to.")
    model = model_or_empty(model, sorts, valency)
    used = EmptyModel(model.knowledge) if out is None else model  # Frames need no rules.
    with started(used, documents, facts, format, jobs, scheduler, model.slot_names) as job:
        rows = list(every_frame(job) if out is None else written_frames(job, out))
    return DataFrame(rows, columns=list(FrameRow._fields))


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
    with guarded(path, kind, model, documents, sorts, valency, facts, force=force):
        model = model_or_empty(model, sorts, valency)
        with started(model, documents, facts, format, jobs, scheduler) as job:
            if path:
                prepare_output(path, model, force)
            if path and is_store(path):
                return update_store(path, "facts", job, _analysed, replace)
            return Written(sum(1 for _ in written_frames(job, out)), job.done)


def every_frame(job: Job) -> Iterator[FrameRow]:
    return chain.from_iterable(job.results(_frames, "Analysing"))


def written_frames(job: Job, out: FilePath | TextIO) -> Iterator[FrameRow]:
    """Write the documents' facts, and yield their frames. The file appears after the last one."""
    shared: dict[str, None] = {}
    ending = ""
    with _opened(out) as file:
        file.write(_OPENING)
        whole = not job.model.exports_in_batches
        for rows, part in job.results(_export, "Analysing", whole=whole):
            file.write(part.own)
            shared |= dict.fromkeys(part.shared)
            ending = part.runtime
            yield from rows
        file.writelines([*shared, ending])


@contextmanager
def _opened(out: FilePath | TextIO) -> Iterator[TextIO]:
    if isinstance(out, str | PathLike):
        with replacing(out) as scratch:
            with scratch.open("w", encoding="utf-8", newline="\n") as file:
                yield file
            append_seal(scratch, FACTS)
    else:
        yield out


def _frames(model: Model, application: Applied) -> list[FrameRow]:
    return _rows(model.knowledge.analyse(application.documents))


def _analysed(model: Model, application: Applied) -> tuple[int, list[Result]]:
    count = sum(len(analysis.frames) for analysis in application.facts.analyses)
    return count, fact_results(application.facts, tables=application.tables())


def _export(model: Model, application: Applied) -> tuple[list[FrameRow], Export]:
    return _rows(application.facts.analyses), application.export()


def _rows(analyses: Sequence[Analysis]) -> list[FrameRow]:
    return [
        FrameRow(
            each.document.id,
            each.words[frame.word].start,
            frame.predicate,
            frame.tense,
            frame.polarity,
            legible(formula(each, frame)),
        )
        for each in analyses
        for frame in each.frames
    ]
