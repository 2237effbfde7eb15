"""Fill templates from documents, and score the fills against tags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.application import Application
from ilp.extraction.decoding import claim
from ilp.extraction.model import RuleModel
from ilp.extraction.model_reading import load_model
from ilp.extraction.rows import Extraction, as_table
from ilp.extraction.scoring import check_beta, score
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath
from prolog.progress import track

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_CHARACTERS = 500_000


def extract(
    model: FilePath | RuleModel,
    documents: Source,
    *,
    repeats: bool = False,
    format: str | None = None,
) -> "DataFrame":
    """One row for each fill. `repeats` adds its other occurrences, where training tagged those."""
    model = load_model(model)
    read = read_documents(documents, format=format, slots=model.slot_names)
    return as_table(extractions(model, read, repeats))


def evaluate(
    model: FilePath | RuleModel,
    examples: Source,
    *,
    count: Literal["one", "all"] = "one",
    beta: float = 1.0,
    format: str | None = None,
) -> "DataFrame":
    """Precision, recall and F-beta for each slot, counting one answer a slot or all occurrences."""
    check_beta(beta)
    check_choice("count", count, ("one", "all"))
    model = load_model(model)
    gold = read_documents(examples, format=format, slots=model.slot_names)
    tagged = sorted({tag.slot for document in gold for tag in document.annotations})
    if not set(tagged).intersection(model.slot_names):
        cause = f"nothing here is tagged with a slot of the model ({', '.join(model.slot_names)})"
        place = examples if isinstance(examples, str | PathLike) else None
        remedy = f"Its tags are {', '.join(tagged)}." if tagged else "Evaluate on tagged documents."
        raise SortalError(cause, place, remedy=remedy)
    found = extractions(model, gold, repeats=count == "all")
    return score(found, gold, model.slot_names, count=count, beta=beta)


def extractions(model: RuleModel, documents: Sequence[Document], repeats: bool) -> list[Extraction]:
    rows: list[Extraction] = []
    batches = list(_batches(documents))
    for batch in track(batches, "Extracting", len(batches)):
        with Application(model, batch) as application:
            found = application.extractions()
        rows += _with_repeats(model, batch, found) if repeats else found
    return rows


def _batches(documents: Sequence[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        if batch and size + len(document.text) > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.text)
    if batch:
        yield batch


def _with_repeats(
    model: RuleModel, documents: Sequence[Document], found: Sequence[Extraction]
) -> Iterator[Extraction]:
    """Longer fills claim their text first, so "Acme" is not found again inside "Acme Corp"."""
    repeated = {slot.name for slot in model.slots if slot.repeats and slot.decoder == "one"}
    by_document = defaultdict(list)
    for row in found:
        by_document[row.document].append(row)
    for document in documents:
        rows = by_document[document.id]
        again = [row for row in rows if row.slot in repeated]
        taken: list[tuple[int, int]] = []
        claimants: dict[str, Extraction] = {}
        for row in sorted(rows, key=lambda row: -len(row.text)):
            claim(taken, row.start, row.end)
            if any(other.text in row.text for other in again):
                claimants.setdefault(row.text, row)
        for text, row in claimants.items():
            for start, end in document.occurrences(text):
                if claim(taken, start, end) and row.slot in repeated:
                    rows.append(row._replace(text=document.text[start:end], start=start, end=end))
        yield from sorted(rows, key=lambda row: (model.slot_names.index(row.slot), row.start))
