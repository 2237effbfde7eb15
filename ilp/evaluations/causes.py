"""Why each error was made, so that work can start on the commonest kind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from case_frames.documents import Annotation, Document
from case_frames.semantics.structures import Analysis
from ilp.extraction.judge import Verdicts
from ilp.extraction.rows import Extraction
from ilp.models.model import Model
from ilp.pipeline.extract import batches

if TYPE_CHECKING:
    from pandas import DataFrame

CAUSES = "no candidate", "wrong boundary", "wrong entity", "wrong role", "wrong abstention"
NO_CANDIDATE, BOUNDARY, ENTITY, ROLE, ABSTENTION = CAUSES

Span = Annotation | Extraction


class Mistake(NamedTuple):
    """A wrong answer, a missed label, or one of each where the answer took the label's place."""

    document: str
    answer: Extraction | None
    label: Annotation | None
    cause: str


def mistakes(
    model: Model, verdicts: Verdicts, gold: Sequence[Document], one_answer: bool
) -> Iterator[Mistake]:
    answers, missed = defaultdict(list), defaultdict(list)
    for row, correct in verdicts.answers:
        answers[row.document].append((row, correct))
    for tag in verdicts.missed:
        missed[tag.document].append(Annotation(tag.start, tag.end, tag.slot))
    faulty = [d for d in gold if missed[d.id] or not all(correct for _, correct in answers[d.id])]
    for batch in batches(faulty):
        facts = model.knowledge.facts(batch)
        reachable = model.candidates(facts)
        for number, analysis in enumerate(facts.analyses):
            name = analysis.document.id
            case = _Case(analysis, [row for row, _ in answers[name]], one_answer)
            wrong = [row for row, correct in answers[name] if not correct]
            for answer, label in case.pairs(wrong, missed[name]):
                offered = label is None or label.start >= 0  # Or else it is not in the text.
                if label is not None and offered and label.slot in reachable:
                    places = ((number, t.start, t.end) for t in case.equivalents(label))
                    offered = not reachable[label.slot].isdisjoint(places)
                cause = case.cause(answer, label) if offered else NO_CANDIDATE
                yield Mistake(name, answer, label, cause)


def breakdown(found: Sequence[Mistake], slots: Sequence[str]) -> "DataFrame":
    """How many mistakes of each cause each slot has, and then "micro"."""
    from pandas import DataFrame

    counts = np.zeros((len(slots), len(CAUSES)), int)
    for mistake in found:
        if (span := mistake.answer or mistake.label) is not None:
            counts[slots.index(span.slot), CAUSES.index(mistake.cause)] += 1
    table = DataFrame([*counts, counts.sum(axis=0)], columns=list(CAUSES))
    table.insert(0, "slot", [*slots, "micro"])
    return table


def with_causes(errors: "DataFrame", found: Sequence[Mistake]) -> "DataFrame":
    """The table of `error_table`, with the column `cause`."""
    causes = {
        (mistake.document, error, span.slot, max(0, span.start), max(0, span.end)): mistake.cause
        for mistake in found
        for error, span in (("wrong", mistake.answer), ("missed", mistake.label))
        if span is not None
    }
    keys = errors[["document", "error", "slot", "start", "end"]].itertuples(index=False, name=None)
    return errors.assign(cause=[causes[key] for key in keys])


class _Case:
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
        """The places at which an answer would have been right."""
        if not self.one_answer:
            return [label]
        texts = {self._text(tag) for tag in self.document.annotations if tag.slot == label.slot}
        places = (place for text in texts for place in self.document.occurrences(text))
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
        """Whether the thing was given to a slot in which it is not tagged."""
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
