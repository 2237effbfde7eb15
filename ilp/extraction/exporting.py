"""The frames of documents as a table, and all of their facts as a Prolog program."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

import numpy as np

from case_frames.analysis import formula
from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from case_frames.readers import Source
from case_frames.structures import Analysis
from ilp.extraction.annotating import Tagged, annotated_facts
from ilp.extraction.extracting import started
from ilp.extraction.jobs import Batch, Job
from ilp.extraction.model import RUNTIME, Model
from ilp.extraction.model_reading import load_model
from ilp.extraction.pattern_model import PatternModel
from ilp.extraction.serialization import Tool
from prolog.errors import SortalError
from prolog.files import FilePath
from prolog.interning import Tables
from prolog.legible import legible
from prolog.output_files import replacing

if TYPE_CHECKING:
    from pandas import DataFrame

FACTS_VERSION = 1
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


class _Program(NamedTuple):
    """Of one batch."""

    frames: list[FrameRow]
    own: str
    shared: list[str]  # Facts about sorts, which another batch may have as well.
    ending: str  # The same for each batch.


def frames(
    documents: Source,
    *,
    out: FilePath | TextIO | None = None,
    model: FilePath | Model | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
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
    tool, slots = tool_of(model, sorts, valency), tuple[str, ...]()
    if out is None and not isinstance(tool, Knowledge):  # The frames need no rules to be applied.
        slots, tool = tool.slot_names, tool.knowledge
    with started(tool, documents, facts, format, jobs, scheduler, slots) as job:
        rows = list(every_frame(job) if out is None else written_frames(job, out))
    return DataFrame(rows, columns=list(FrameRow._fields))


def is_store(out: FilePath | TextIO | None) -> bool:
    return isinstance(out, str | PathLike) and Path(out).suffix.lower() == ".db"


def tool_of(
    model: FilePath | Model | None, sorts: FilePath | None, valency: FilePath | None
) -> Tool:
    if model is None:
        return Knowledge().extended(sorts, valency)
    if sorts or valency:
        cause = "a model brings its own sorts and valency entries"
        raise SortalError(cause, remedy="Give them to `sortal learn`, or leave out --model.")
    return load_model(model)


def every_frame(job: Job) -> Iterator[FrameRow]:
    return chain.from_iterable(job.results(_frames, "Analysing"))


def written_frames(job: Job, out: FilePath | TextIO) -> Iterator[FrameRow]:
    """The frames, as their documents' facts are written. The file appears after the last."""
    shared: dict[str, None] = {}
    ending = ""
    with _opened(out) as file:
        file.write(_OPENING)
        # Compiled DIAL numbers the tokens of all documents in one series.
        for part in job.results(_program, "Analysing", whole=isinstance(job.tool, PatternModel)):
            file.write(part.own)
            shared |= dict.fromkeys(part.shared)
            ending = part.ending
            yield from part.frames
        file.writelines([*shared, ending])


@contextmanager
def _opened(out: FilePath | TextIO) -> Iterator[TextIO]:
    if isinstance(out, str | PathLike):
        with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            yield file
    else:
        yield out


def _frames(knowledge: Tool, batch: Batch) -> list[FrameRow]:
    assert isinstance(knowledge, Knowledge)
    return _rows(knowledge.analyse(batch.documents))


def _program(tool: Tool, batch: Batch) -> _Program:
    if isinstance(tool, Knowledge):
        facts = annotated_facts(tool, batch.documents, batch.labels, None)
        shared = _take_shared(facts)
        return _Program(
            _rows(facts.analyses), "".join(facts.tables.source()), shared, f"\n{RUNTIME}"
        )
    with tool.apply(batch.documents, batch.labels) as application:
        facts, lines = application.facts, application.program()
        if isinstance(tool, PatternModel):
            return _Program(_rows(facts.analyses), "".join(lines), [], "")
        tables = application.tables()
        shared = _take_shared(facts)
        own = "".join(islice(lines, sum(1 + len(table) for table in tables.rows.values())))
        return _Program(_rows(facts.analyses), own, shared, "".join(lines))


def _take_shared(facts: Facts) -> list[str]:
    """Remove the facts that are of no document, and give their lines."""
    rows, shared = facts.tables.rows, Tables()
    of_member = np.isin(rows["isa", 2][:, 0], facts.symbols.ids(facts.hierarchy.members))
    for name, taken in ("isa", of_member), ("subsort", np.ones(len(rows["subsort", 2]), bool)):
        pairs = rows[name, 2][taken].tolist()
        shared.add_terms(name, 2, [tuple(facts.symbols.terms[n] for n in pair) for pair in pairs])
        rows[name, 2] = rows[name, 2][~taken]
    return list(shared.source())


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
