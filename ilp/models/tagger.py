"""A tagger as a model."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NoReturn, Self

from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from ilp.extraction.rows import Extraction
from ilp.models.model import NO_SLOTS, RUNTIME, Applied, Labels, Model, RuleRow
from ilp.models.outside_annotations import TRAINING_TEXT_RULE
from ilp.models.reasons import Extent, Question, Reason, SlotExplainer
from ilp.tagging import Fill, Tagger
from ilp.tagging.fills import THRESHOLD, answers, likely, occurrences, ranked
from ilp.tagging.strategies import LEAST_CHANCE
from ilp.tagging.tagger import Influence, Influences, parse_tagger, tagger_text
from ilp.tagging.training_data import Tally
from prolog.errors import SortalError
from prolog.interning import Tables
from prolog.support.files import FilePath
from prolog.terms import legible

RULE = "tagger"
MOST_FEATURES = 6
_CAPTION = "% Features of its first and last tokens, each with the log odds that it adds."


@dataclass(frozen=True)
class TaggerModel(Model):
    """It holds the tagger itself, so further training of the tagger changes this model."""

    language, suffix = "tagger", ".tagger"
    fills_are_facts = True

    tagger: Tagger = field(repr=False)
    file: str
    knowledge: Knowledge = field(repr=False)  # For facts. A query may add sorts to the tagger's.

    @classmethod
    def of(cls, tagger: Tagger, file: str = "<model>") -> Self:
        return cls(tagger, file, tagger.knowledge)

    @classmethod
    def parse(cls, text: str, file: str) -> Self:
        return cls.of(parse_tagger(text, file), file)

    @property
    def text(self) -> str:  # type: ignore[override]
        return tagger_text(self.tagger)

    @property
    def slot_names(self) -> tuple[str, ...]:
        return tuple(self.tagger.slots)

    @property
    def templates(self) -> tuple[str, ...]:
        return (self.tagger.template,)

    @property
    def repeated_slots(self) -> frozenset[str]:
        return frozenset(name for name, tally in self.tagger.slots.items() if tally.is_repeated)

    @property
    def single_slots(self) -> frozenset[str]:
        return frozenset(name for name, tally in self.tagger.slots.items() if tally.takes_one)

    def apply(self, documents: Sequence[Document], labels: Labels = None) -> "TaggerApplication":
        return TaggerApplication(self, documents, labels)

    def reasons(self, question: Question, labels: Labels) -> list[Reason]:
        tagger, [analysis] = self.tagger, self.tagger.knowledge.analyse([question.document])
        influences, fills = Influences(tagger, tagger.page(analysis)), tagger.candidates(analysis)
        slots = filter(question.is_about, self.slot_names)
        return question.answers(TaggerExplainer(influences, slot, fills) for slot in slots)

    def as_annotator(self) -> Tagger:
        return self.tagger

    def with_pipeline(self, label: str) -> Self:
        tagger = copy(self.tagger)
        tagger.knowledge = replace(tagger.knowledge, pipeline=label)
        return replace(super().with_pipeline(label), tagger=tagger)

    def rule_rows(self) -> Iterator[RuleRow]:
        """A tagger has no clauses. Each slot has one row, which says how it is filled."""
        for name, tally in self.tagger.slots.items():
            yield RuleRow(name, RULE, "threshold", THRESHOLD, None, None, _description(name, tally))

    def listing(self, most: int) -> str:
        return "".join(f"{row.clause}\n" for row in self.rule_rows())

    def summary(self) -> str:
        return f"a tagger of {self.tagger.documents} documents"

    def save(self, path: FilePath) -> None:
        self.tagger.save(path)

    def loader(self) -> Callable[[str], Model]:
        return partial(TaggerModel.parse, self.text)

    def editor(self, clauses: object, patterns: object) -> NoReturn:
        remedy = "Train it further: sortal learn CORPUS --start FILE."
        raise SortalError("a tagger has weights, not rules to revise", self.file, remedy=remedy)

    def learned_further(self, add_rules: object, train: Callable[[Tagger], Model]) -> Model:
        return train(self.tagger)

    def rule_copier(self) -> NoReturn:
        remedy = "Rules can use its fills, if you give it as --facts."
        raise SortalError("a tagger has weights, not rules to take", self.file, remedy=remedy)


def _description(slot: str, tally: Tally) -> str:
    taken = "its best fill" if tally.takes_one else "every fill"
    return legible(f"% {slot} takes {taken}, as learned from {tally.documents} documents.")


class TaggerApplication(Applied):
    runtime = NO_SLOTS + RUNTIME

    def __init__(self, model: TaggerModel, documents: Sequence[Document], labels: Labels) -> None:
        super().__init__(model.knowledge, documents, labels)
        self.tagger, self.analyses = model.tagger, model.tagger.knowledge.analyse(documents)

    @cached_property
    def candidates(self) -> list[list[Fill]]:
        return list(map(self.tagger.candidates, self.analyses))

    @cached_property
    def facts(self) -> Facts:
        """Every likely fill is an annotation, as it would be for rules."""
        tagger, knowledge = self.tagger, self.knowledge
        same = knowledge == tagger.knowledge
        facts = (
            Facts(self.analyses, knowledge.hierarchy) if same else knowledge.facts(self.documents)
        )
        own = ([fill.annotation for fill in likely(each, tagger.slots)] for each in self.candidates)
        facts.annotate(
            (number, annotation)
            for number, (name, found) in enumerate(zip(facts.names, own, strict=True))
            for annotation in (*found, *self.labels.get(name, ()))
        )
        return facts

    def extractions(self) -> list[Extraction]:
        return self._rows(answers)

    def occurrences(self) -> list[Extraction]:
        """A tagger classifies each occurrence, so it also finds those with another wording."""
        return self._rows(occurrences)

    def _rows(
        self, chosen: Callable[[list[Fill], dict[str, Tally]], list[Fill]]
    ) -> list[Extraction]:
        tagger, rows = self.tagger, []
        for document, candidates in zip(self.documents, self.candidates, strict=True):
            rule = TRAINING_TEXT_RULE if document in tagger.seen else RULE
            fills = chosen(candidates, tagger.slots)
            rows += [Extraction(document.id, tagger.template, 1, *fill, rule) for fill in fills]
        return rows

    def tables(self) -> Tables:
        """The facts, and the fills as `dial_fill/5`, from which the runtime proves `fill/5`."""
        fills = [(r.document, r.slot, r.start, r.end, r.confidence) for r in self.extractions()]
        self.facts.tables.add_terms("dial_fill", 5, fills)
        return self.facts.tables


class TaggerExplainer(SlotExplainer):
    """Explains a span by the features that weigh most for it and against it."""

    def __init__(self, influences: Influences, slot: str, candidates: Sequence[Fill]) -> None:
        self.influences, self.slot, self.document = influences, slot, influences.page.document
        own, slots = [fill for fill in candidates if fill.slot == slot], influences.tagger.slots
        self.ranked = {(fill.start, fill.end): fill.confidence for fill in ranked(own, slots[slot])}
        self.fills = {(fill.start, fill.end): fill.confidence for fill in answers(own, slots)}
        self.best = next(iter(self.ranked), None)

    def closeness(self, place: Extent) -> float:
        return self.ranked.get(place, 0.0)

    def about(self, place: Extent | None) -> list[Reason]:
        if place is None:
            return [self.reason(None, 0.0, "no span has a chance")]
        reason = self.reason(place, self.closeness(place), self._why(place))
        [first], [last] = self.influences.page.covering([place])
        if first > last or not (every := self.influences.on(self.slot, first, last)):
            return [reason]
        proof = tuple(_line(each) for each in every[:MOST_FEATURES] if each.log_odds > 0)
        failed = _line(every[-1]) if place not in self.fills and every[-1].log_odds < 0 else ""
        reason = replace(reason, rule=RULE, strength=reason.confidence, clause=_CAPTION)
        return [replace(reason, proof=proof, failed=failed)]

    def _why(self, place: Extent) -> str:
        if place in self.fills:
            return f"it reaches the threshold of {THRESHOLD}"
        if (chance := self.closeness(place)) < THRESHOLD:
            bar = f"the threshold of {THRESHOLD}" if chance else LEAST_CHANCE
            return f"its chance is under {bar}"
        overlapping = (fill for fill in self.fills if fill[0] < place[1] and place[0] < fill[1])
        rival = next(overlapping, next(iter(self.fills)))
        return f"it lost to {self.wording(rival)!r}, at {self.fills[rival]}"


def _line(influence: Influence) -> str:
    return f"{influence.feature} = {influence.value!r} ({influence.log_odds:+})"
