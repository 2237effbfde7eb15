"""Fill templates from documents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.annotating import Labels, Tagged, outside_labels
from ilp.extraction.decoding import claim
from ilp.extraction.model import Model
from ilp.extraction.model_reading import load_model
from ilp.extraction.rows import Extraction, as_table
from prolog.errors import SortalError
from prolog.files import FilePath
from prolog.progress import track

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_CHARACTERS = 500_000


def extract(
    model: FilePath | Model,
    documents: Source,
    *,
    repeats: bool = False,
    facts: "Tagged | None" = None,
    format: str | None = None,
) -> "DataFrame":
    """One row for each fill. `repeats` adds its other occurrences, where training tagged those."""
    model = load_model(model)
    read = read_documents(documents, format=format, slots=model.slot_names)
    return as_table(extractions(model, read, repeats, labels_for(model, facts, read)))


def labels_for(model: Model, facts: "Tagged | None", documents: Sequence[Document]) -> Labels:
    """A tagger's annotations of some documents. A model that reads them cannot go without."""
    if facts is None and model.needs_facts and documents:
        remedy = "Give --facts a tagger's annotations of the same documents."
        raise SortalError("this model needs outside annotations", model.file, remedy=remedy)
    return outside_labels(facts, documents)


def extractions(
    model: Model, documents: Sequence[Document], repeats: bool, labels: Labels = None
) -> list[Extraction]:
    rows: list[Extraction] = []
    parts = list(batches(documents))
    for batch in track(parts, "Extracting", len(parts)):
        with model.apply(batch, labels) as application:
            found = application.extractions()
        rows += _with_repeats(model, batch, found) if repeats and model.repeated_slots else found
    return rows


def batches(documents: Sequence[Document]) -> Iterator[list[Document]]:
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
    model: Model, documents: Sequence[Document], found: Sequence[Extraction]
) -> Iterator[Extraction]:
    """Longer fills claim their text first, so "Acme" is not found again inside "Acme Corp"."""
    repeated = model.repeated_slots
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
