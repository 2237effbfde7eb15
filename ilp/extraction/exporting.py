"""The frames of documents as a table, and all of their facts as a Prolog program."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from case_frames.analysis import formula
from case_frames.documents import Document
from case_frames.knowledge import Knowledge
from case_frames.readers import Source, read_documents
from case_frames.structures import Analysis
from ilp.extraction.application import runtime_text
from ilp.extraction.candidates import Classes, add_candidates
from ilp.extraction.model import RuleModel
from ilp.extraction.model_reading import load_model
from prolog.errors import SortalError
from prolog.files import FilePath, replacing

if TYPE_CHECKING:
    from pandas import DataFrame

FACTS_VERSION = 1


def frames(
    documents: Source,
    *,
    out: FilePath | None = None,
    model: FilePath | RuleModel | None = None,
    sorts: FilePath | None = None,
    valency: FilePath | None = None,
    format: str | None = None,
) -> "DataFrame":
    """One row for each case frame. With `out`, every fact of the documents is written there.

    With a `model`, that file and the model are all that plain `swipl` needs to prove `fill/5`.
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
    else:
        analyses = list(_write_facts(read, knowledge, loaded, out))
    rows = [
        (a.document.id, a.words[f.word].start, f.predicate, f.tense, f.polarity, formula(a, f))
        for a in analyses
        for f in a.frames
    ]
    return DataFrame(
        rows, columns=["document", "start", "predicate", "tense", "polarity", "formula"]
    )


def _write_facts(
    documents: list[Document], knowledge: Knowledge, model: RuleModel | None, out: FilePath
) -> Sequence[Analysis]:
    facts = knowledge.facts(documents)
    if model is not None:
        add_candidates(facts, Classes(facts.tokens), model.shapes)
    with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"% Documents as facts, from Sortal.\n\nsortal_facts({FACTS_VERSION}).\n")
        file.writelines(facts.tables.source())
        file.write("\n" + runtime_text([model] if model else []))
    return facts.analyses
