"""Scoring a model against labelled documents, and finding the cause of each error."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pandas import DataFrame

from case_frames.documents import Annotation, Document
from case_frames.languages import DEFAULT
from case_frames.pipelines import Choice, with_pipeline
from case_frames.readers import Source, is_path, read_documents
from case_frames.semantics.structures import Analysis
from ilp.extraction.judge import (
    BY_RECORD,
    COUNTS,
    Count,
    Verdicts,
    judged,
    label_summary,
    labelled_slots,
    wording,
)
from ilp.extraction.rows import Extraction
from ilp.extraction.scoring import check_beta, error_table, rule_scores, slot_scores
from ilp.models.load_model import load_model
from ilp.models.model import Model
from ilp.models.outside_annotations import Tagged
from ilp.pipeline.extract import batches, extractions, labels_for
from ilp.tasks.formats.read_task import is_task
from ilp.tasks.judging import evaluate_theory
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath, with_encoding
from prolog.support.grouping import grouped

CAUSES = "no candidate", "wrong boundary", "wrong entity", "wrong role", "wrong abstention"
NO_CANDIDATE, BOUNDARY, ENTITY, ROLE, ABSTENTION = CAUSES

Span = Annotation | Extraction


class Evaluation(NamedTuple):
    scores: DataFrame  # For each slot, then "micro".
    rules: DataFrame  # For each rule and slot.
    errors: DataFrame  # Each wrong answer and missed label, with the text around it.
    causes: DataFrame | None = None  # The mistakes of each kind, for each slot and "micro".


@with_encoding
@with_pipeline
def evaluate(
    model: FilePath | Model,
    examples: Source,
    *,
    count: Count | None = None,
    beta: float = 1.0,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
) -> DataFrame:
    """Precision, recall and F-beta for each slot or template. `scoring.score` says how each `count`
    judges. The default is "record" for a model with relations and for DIAL rules whose records are
    labelled, "filler" for a model that merges, and otherwise "one". With the paths of a theory and
    a task, it is `evaluate_theory`."""
    if is_path(model) and format is None and is_path(examples) and is_task(examples):
        return evaluate_theory(model, examples)
    return evaluation(model, examples, count=count, beta=beta, facts=facts, format=format).scores


@with_encoding
@with_pipeline
def evaluation(
    model: FilePath | Model,
    examples: Source,
    *,
    count: Count | None = None,
    beta: float = 1.0,
    facts: "Tagged | None" = None,
    format: str | None = None,
    encoding: str | None = None,
    pipeline: Choice = None,
    causes: bool = False,
) -> Evaluation:
    """The table of `evaluate`, with the scores of each rule, the errors and, if asked, why."""
    check_beta(beta)
    check_choice("count", count or "one", COUNTS)
    model = load_model(model)
    gold = read_documents(examples, format=format, slots=model.slot_names, to_parse=True)
    count = count or model.default_count(gold)
    if causes and count in BY_RECORD:
        raise SortalError("only the mistakes of slots have causes", remedy="Add --count one.")
    names = _scored(model, gold, count, examples if is_path(examples) else None)
    found = extractions(model, gold, count == "all", labels_for(model, facts, gold))
    verdicts, rules = judged(found, gold, names, count), model.rules()
    pairs = list(zip(rules["rule"], rules["slot"], strict=True))
    errors = error_table(verdicts, gold)
    if count == "record":
        pairs = [(rule, name) for name, own in model.template_rules().items() for rule in own]
        errors = errors.assign(sentence=list(_sentences(model, errors, gold)))
    by_rule = rule_scores(verdicts, (pair for pair in pairs if pair[1] in names))
    result = Evaluation(slot_scores(verdicts, names, beta), by_rule, errors)
    if not causes:
        return result
    made = list(mistakes(model, verdicts, gold, one_answer=count == "one"))
    return result._replace(errors=with_causes(result.errors, made), causes=breakdown(made, names))


def _sentences(model: Model, errors: DataFrame, gold: Sequence[Document]) -> Iterator[str]:
    """For each error, the whole sentences in which it lies. It is empty if it has no place."""
    places = grouped((row[0], row[1:]) for row in errors[["document", "start", "end"]].to_numpy())
    for batch in batches([document for document in gold if document.id in places]):
        for analysis in model.knowledge.analyse(batch):
            sentences = grouped((word.sentence, word) for word in analysis.words).values()
            extents = [(words[0].start, words[-1].end) for words in sentences]
            for start, end in places[analysis.document.id]:
                own = [at for pair in extents if pair[0] < end and start < pair[1] for at in pair]
                yield wording(analysis.document.text[own[0] : own[-1]]) if own else ""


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
            of_one_slot = set(model.templates).difference(model.record_templates, labelled)
            return [name for name in model.templates if name not in of_one_slot]
        return [slot for slot in model.slot_names if slot in roles or slot not in tagged]
    if not tagged.intersection(model.slot_names):
        cause = f"nothing here is tagged with a slot of the model ({', '.join(model.slot_names)})"
        raise SortalError(
            cause, place, remedy=label_summary(gold) or "Evaluate on tagged documents."
        )
    return [slot for slot in model.slot_names if slot in tagged or slot not in roles]


class Mistake(NamedTuple):
    """A wrong answer, a missed label, or one of each where the answer took the label's place."""

    document: str
    answer: Extraction | None
    label: Annotation | None
    cause: str


def mistakes(
    model: Model, verdicts: Verdicts, gold: Sequence[Document], one_answer: bool
) -> Iterator[Mistake]:
    answers = grouped((row.document, (row, correct)) for row, correct in verdicts.answers)
    missed = grouped((t.document, Annotation(t.start, t.end, t.slot)) for t in verdicts.missed)
    faulty = [d for d in gold if missed[d.id] or not all(correct for _, correct in answers[d.id])]
    for batch in batches(faulty):
        facts = model.knowledge.facts(batch)
        reachable = model.candidates(facts)
        for number, analysis in enumerate(facts.analyses):
            name = analysis.document.id
            case = _DocumentErrors(analysis, [row for row, _ in answers[name]], one_answer)
            wrong = [row for row, correct in answers[name] if not correct]
            for answer, label in case.pairs(wrong, missed[name]):
                offered = label is None or label.start >= 0  # Or else it is not in the text.
                if label is not None and offered and label.slot in reachable:
                    places = ((number, t.start, t.end) for t in case.equivalents(label))
                    offered = not reachable[label.slot].isdisjoint(places)
                cause = case.cause(answer, label) if offered else NO_CANDIDATE
                yield Mistake(name, answer, label, cause)


def breakdown(found: Sequence[Mistake], slots: Sequence[str]) -> DataFrame:
    """How many mistakes of each cause each slot has, and then "micro"."""
    counts = np.zeros((len(slots), len(CAUSES)), int)
    for mistake in found:
        if (span := mistake.answer or mistake.label) is not None:
            counts[slots.index(span.slot), CAUSES.index(mistake.cause)] += 1
    table = DataFrame([*counts, counts.sum(axis=0)], columns=list(CAUSES))
    table.insert(0, "slot", [*slots, "micro"])
    return table


def with_causes(errors: DataFrame, found: Sequence[Mistake]) -> DataFrame:
    """The table of `error_table`, with the column `cause`."""
    causes = {
        (mistake.document, error, span.slot, max(0, span.start), max(0, span.end)): mistake.cause
        for mistake in found
        for error, span in (("wrong", mistake.answer), ("missed", mistake.label))
        if span is not None
    }
    keys = errors[["document", "error", "slot", "start", "end"]].itertuples(index=False, name=None)
    return errors.assign(cause=[causes[key] for key in keys])


class _DocumentErrors:
    """One document, its labels and its answers."""

    def __init__(self, analysis: Analysis, answers: Sequence[Extraction], one_answer: bool) -> None:
        self.document: Document = analysis.document
        self.answers, self.one_answer = answers, one_answer
        self.names = [mention for mention in analysis.mentions if mention.kind == "name"]

    def pairs(
        self, wrong: Sequence[Extraction], missed: Sequence[Annotation]
    ) -> Iterator[tuple[Extraction | None, Annotation | None]]:
        left = list(missed)
        for answer in wrong:
            rivals = (tag for tag in left if tag.slot == answer.slot)
            label = next((t for t in rivals if self.one_answer or _overlap(t, answer)), None)
            if label is not None:
                left.remove(label)
            yield answer, label
        yield from ((None, label) for label in left)

    def equivalents(self, label: Annotation) -> list[Annotation]:
        """The spans at which an answer would have been right."""
        if not self.one_answer:
            return [label]
        texts = {self._text(tag) for tag in self.document.annotations if tag.slot == label.slot}
        places = (
            place for text in texts for place in DEFAULT.occurrences(self.document.text, text)
        )
        return [label, *(Annotation(start, end, label.slot) for start, end in places)]

    def cause(self, answer: Extraction | None, label: Annotation | None) -> str:
        if answer is None:
            assert label is not None
            if _overlaps_own(label, self.answers):  # One answer ran over two labels.
                return BOUNDARY
            return ROLE if self._misplaced(label) else ABSTENTION
        if label and any(self._same(answer, tag) for tag in self.equivalents(label)):
            return BOUNDARY
        if _overlaps_own(answer, self.document.annotations):  # Two answers split one label.
            return BOUNDARY
        others = (tag for tag in self.document.annotations if tag.slot != answer.slot)
        if any(self._same(answer, tag) for tag in others):
            return ROLE
        return ENTITY if label else ABSTENTION

    def _misplaced(self, label: Annotation) -> bool:
        """Whether the label's entity was extracted for a slot in which it is not tagged."""
        tags = self.document.annotations
        own = {label.slot, *(tag.slot for tag in tags if self._same(tag, label))}
        return any(row.slot not in own and self._same(row, label) for row in self.answers)

    def _same(self, one: Span, other: Span) -> bool:
        if _overlap(one, other):
            return True
        return self.one_answer and not self._entities(one).isdisjoint(self._entities(other))

    def _entities(self, span: Span) -> set[int]:
        return {m.entity for m in self.names if m.start < span.end and span.start < m.end}

    def _text(self, span: Span) -> str:
        return self.document.text[span.start : span.end]


def _overlaps_own(span: Span, others: Iterable[Span]) -> bool:
    return any(other.slot == span.slot and _overlap(span, other) for other in others)


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
