"""Why a model filled a slot, and why it did not."""

from dataclasses import asdict, fields

from pandas import DataFrame

from case_frames.documents import Document
from case_frames.languages import DEFAULT
from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import Source, read_documents
from ilp.models.load_model import load_model
from ilp.models.model import Model
from ilp.models.outside_annotations import Tagged
from ilp.models.reasons import Extent, Question, Reason
from ilp.pipeline.extract import labels_for
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath, with_encoding


@with_encoding
@with_pipeline
def explain(
    model: FilePath | Model,
    document: Source,
    *,
    slot: str | None = None,
    text: str | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
) -> DataFrame:
    """A row for each fill or miss and each clause that bears on it, the most relevant first.

    The misses are the tagged fillers that were not found, or the `text` asked about, or else the
    span that came closest to an empty slot.
    """
    model = load_model(model)
    if slot is not None:
        check_choice("slot", slot, [*model.slot_names, *model.record_templates])
    documents = read_documents(
        document, format=format, slots=model.slot_names, only_slots=True, to_parse=True
    )
    if len(documents) != 1:
        raise SortalError(f"explain takes one document, not {len(documents)}")
    asked = None if text is None else _occurrences(documents[0], text)
    question = Question(documents[0], model.single_slots, slot, asked)
    reasons = model.reasons(question, labels_for(model, facts, documents))
    table = DataFrame(map(asdict, reasons), columns=[field.name for field in fields(Reason)])
    return table.astype({"start": "Int64", "end": "Int64"})


def _occurrences(document: Document, text: str) -> list[Extent]:
    if not (text.strip() and (found := DEFAULT.occurrences(document.text, text))):
        raise SortalError(f"the words {text!r} are not in this document", document.place)
    return found
