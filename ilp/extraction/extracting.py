"""Fill templates from documents, and score the fills against tags."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.annotating import Labels, Tagged, outside_labels
from ilp.extraction.decoding import claim
from ilp.extraction.mistakes import Judgement
from ilp.extraction.model import Model, RuleModel
from ilp.extraction.model_reading import load_model
from ilp.extraction.rows import Extraction, as_table
from ilp.extraction.scoring import BY_RECORD, Count, check_beta, score
from ilp.tasks.judging import evaluate_theory
from ilp.tasks.reading import is_task
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath
from prolog.progress import track

if TYPE_CHECKING:
    from pandas import DataFrame

BATCH_CHARACTERS = 500_000


class Evaluation(NamedTuple):
    scores: "DataFrame"  # For each slot, then "micro".
    rules: "DataFrame"  # For each rule and slot.
    errors: "DataFrame"  # Each wrong answer and missed label, with the text around it.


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


def evaluate(
    model: FilePath | Model,
    examples: Source,
    *,
    count: Count | None = None,
    beta: float = 1.0,
    facts: "Tagged | None" = None,
    format: str | None = None,
) -> "DataFrame":
    """Precision, recall and F-beta for each slot or template. `scoring.score` says how each `count`
    judges. The default is "record" for a model with relations, "filler" for one that merges, and
    otherwise "one". With the paths of a theory and a task, it is `evaluate_theory`."""
    if isinstance(model, str | PathLike) and format is None and is_task(examples):
        return evaluate_theory(model, examples)
    return evaluation(model, examples, count=count, beta=beta, facts=facts, format=format).scores


def evaluation(
    model: FilePath | Model,
    examples: Source,
    *,
    count: Count | None = None,
    beta: float = 1.0,
    facts: "Tagged | None" = None,
    format: str | None = None,
) -> Evaluation:
    """The table of `evaluate`, with the scores of each rule and the errors."""
    check_beta(beta)
    check_choice("count", count or "one", ("one", "all", *BY_RECORD))
    model = load_model(model)
    gold = read_documents(examples, format=format, slots=model.slot_names)
    count = count or _usual_count(model)
    names = _scored(model, gold, count, examples if isinstance(examples, str | PathLike) else None)
    found = extractions(model, gold, count == "all", labels_for(model, facts, gold))
    judged = Judgement(found, gold, names, count)
    rules = model.rules()
    rules = rules[rules["slot"].isin(names)]
    return Evaluation(
        score(found, gold, names, count=count, beta=beta),
        judged.by_rule(zip(rules["rule"], rules["slot"], strict=True)),
        judged.errors(),
    )


def _usual_count(model: Model) -> Count:
    kinds = {each.kind for each in model.linkings} if isinstance(model, RuleModel) else set()
    return "filler" if "merge" in kinds else "record" if kinds else "one"


def _scored(
    model: Model, gold: Sequence[Document], count: Count, place: FilePath | None
) -> Sequence[str]:
    """The slots or templates to score. Those that the tags cannot judge are left out."""
    records = [record for document in gold for record in document.relations]
    roles = {argument.role for record in records for argument in record.arguments}
    tagged = {tag.slot for d in gold for tags in (d.annotations, d.unaligned) for tag in tags}
    if count in BY_RECORD:
        if not (labelled := {record.name for record in records}).intersection(model.templates):
            cause = f"nothing here is a record of the model's ({', '.join(model.templates)})"
            own = f"Its records are {', '.join(sorted(labelled))}. " if labelled else ""
            raise SortalError(cause, place, remedy=f"{own}Use --count one to score slots alone.")
        if count == "record":
            return model.templates
        return [slot for slot in model.slot_names if slot in roles or slot not in tagged]
    if not tagged.intersection(model.slot_names):
        cause = f"nothing here is tagged with a slot of the model ({', '.join(model.slot_names)})"
        own = f"Its tags are {', '.join(sorted(tagged))}." if tagged else ""
        raise SortalError(cause, place, remedy=own or "Evaluate on tagged documents.")
    return [slot for slot in model.slot_names if slot in tagged or slot not in roles]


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
