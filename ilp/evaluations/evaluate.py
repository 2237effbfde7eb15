"""Score a model's fills against tags."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

from case_frames.documents import Document
from case_frames.readers import Source, is_path, read_documents
from ilp.evaluations.causes import breakdown, mistakes, with_causes
from ilp.extraction.judge import BY_RECORD, COUNTS, Count, judged, labelled_slots
from ilp.extraction.scoring import check_beta, error_table, rule_scores, slot_scores
from ilp.models.load_model import load_model
from ilp.models.model import Model
from ilp.models.outside_annotations import Tagged
from ilp.pipeline.extract import extractions, labels_for
from ilp.tasks.formats.read_task import is_task
from ilp.tasks.judging import evaluate_theory
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath, with_encoding

if TYPE_CHECKING:
    from pandas import DataFrame


class Evaluation(NamedTuple):
    scores: "DataFrame"  # For each slot, then "micro".
    rules: "DataFrame"  # For each rule and slot.
    errors: "DataFrame"  # Each wrong answer and missed label, with the text around it.
    causes: "DataFrame | None" = None  # The mistakes of each kind, for each slot and "micro".


@with_encoding
def evaluate(
    model: FilePath | Model,
    examples: Source,
    *,
    count: Count | None = None,
    beta: float = 1.0,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
) -> "DataFrame":
    """Precision, recall and F-beta for each slot or template. `scoring.score` says how each `count`
    judges. The default is "record" for a model with relations, "filler" for one that merges, and
    otherwise "one". With the paths of a theory and a task, it is `evaluate_theory`."""
    if (
        isinstance(model, str | PathLike)
        and format is None
        and is_path(examples)
        and is_task(examples)
    ):
        return evaluate_theory(model, examples)
    return evaluation(model, examples, count=count, beta=beta, facts=facts, format=format).scores


@with_encoding
def evaluation(
    model: FilePath | Model,
    examples: Source,
    *,
    count: Count | None = None,
    beta: float = 1.0,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    causes: bool = False,
) -> Evaluation:
    """The table of `evaluate`, with the scores of each rule, the errors and, if asked, why."""
    check_beta(beta)
    check_choice("count", count or "one", COUNTS)
    model = load_model(model)
    gold = read_documents(examples, format=format, slots=model.slot_names, english=True)
    count = count or model.default_count
    if causes and count in BY_RECORD:
        raise SortalError("only the mistakes of slots have causes", remedy="Add --count one.")
    names = _scored(model, gold, count, examples if is_path(examples) else None)
    found = extractions(model, gold, count == "all", labels_for(model, facts, gold))
    verdicts, rules = judged(found, gold, names, count), model.rules()
    rules = rules[rules["slot"].isin(names)]
    result = Evaluation(
        slot_scores(verdicts, names, beta),
        rule_scores(verdicts, zip(rules["rule"], rules["slot"], strict=True)),
        error_table(verdicts, gold),
    )
    if not causes:
        return result
    made = list(mistakes(model, verdicts, gold, one_answer=count == "one"))
    return result._replace(errors=with_causes(result.errors, made), causes=breakdown(made, names))


def _scored(
    model: Model, gold: Sequence[Document], count: Count, place: FilePath | None
) -> Sequence[str]:
    """The slots or templates to score. Those that the tags cannot judge are left out."""
    records = [record for document in gold for record in document.relations]
    roles = {argument.role for record in records for argument in record.arguments}
    tagged = labelled_slots(gold)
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
