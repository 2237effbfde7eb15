"""The frames of documents as a table, and all of their facts as a Prolog program."""

from collections.abc import Iterator
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, TextIO

from case_frames.analysis import formula
from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_documents
from case_frames.structures import Analysis, Frame
from ilp.extraction.annotating import Tagged, annotated_facts, outside_labels
from ilp.extraction.extracting import labels_for
from ilp.extraction.model import RUNTIME, Model
from ilp.extraction.model_reading import load_model
from prolog.errors import SortalError
from prolog.files import FilePath, replacing
from prolog.legible import legible

if TYPE_CHECKING:
    from pandas import DataFrame

FACTS_VERSION = 1
_OPENING = "% Documents as facts, from Sortal.\n\n", f"sortal_facts({FACTS_VERSION}).\n"
_COLUMNS = "document", "start", "predicate", "tense", "polarity", "formula"


def frames(
    documents: Source,
    *,
    out: FilePath | TextIO | None = None,
    model: FilePath | Model | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
) -> "DataFrame":
    """One row for each case frame. With `out`, every fact of the documents is written there.

    With a `model`, that file and the model are all that plain `swipl` needs to prove `fill/5`.
    DIAL rules are compiled into the file, which is then enough by itself.
    """
    from pandas import DataFrame

    if model is not None and (sorts or valency):
        cause = "a model brings its own sorts and valency entries"
        raise SortalError(cause, remedy="Give them to `sortal learn`, or leave out --model.")
    loaded = None if model is None else load_model(model)
    knowledge = loaded.knowledge if loaded else Knowledge().extended(sorts, valency)
    read = read_documents(documents, format=format, slots=loaded.slot_names if loaded else ())
    if out is None:
        analyses = knowledge.analyse(read)
    elif loaded is None:
        known = annotated_facts(knowledge, read, outside_labels(facts, read), None)
        analyses = list(known.analyses)
        _write(chain(_OPENING, known.tables.source(), ["\n", RUNTIME]), out)
    else:
        with loaded.apply(read, labels_for(loaded, facts, read)) as application:
            analyses = list(application.facts.analyses)
            _write(chain(_OPENING, application.program()), out)
    rows = [_row(analysis, frame) for analysis in analyses for frame in analysis.frames]
    return DataFrame(rows, columns=list(_COLUMNS))


def _row(analysis: Analysis, frame: Frame) -> tuple[str | int, ...]:
    place = analysis.document.id, analysis.words[frame.word].start
    return *place, frame.predicate, frame.tense, frame.polarity, legible(formula(analysis, frame))


def _write(lines: Iterator[str], out: FilePath | TextIO) -> None:
    if isinstance(out, str | PathLike):
        with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(lines)
    else:
        out.writelines(lines)
