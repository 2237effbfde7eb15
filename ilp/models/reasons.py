"""The rows of an explanation, and the choice of the fills and misses that it is about."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from case_frames.documents import Document
from ilp.extraction.judge import Judge, Label, labelled_slots, wording
from ilp.extraction.rows import Extraction

Extent = tuple[int, int]


@dataclass(frozen=True)
class Reason:
    """What one clause says about one span."""

    slot: str
    outcome: str  # "fill" or "miss".
    text: str
    start: int | None
    end: int | None
    confidence: float
    why: str
    wrong: bool = False  # Whether the document's labels contradict the outcome.
    rule: str = ""
    strength: float | None = None
    clause: str = ""
    proof: tuple[str, ...] = ()  # The literals that hold, with what proves them indented.
    failed: str = ""  # The first literal that does not.


def unplaced(label: Label) -> Reason:
    why = "it is labelled, but has no place in the text"
    return Reason(label.slot, "miss", wording(label.text), None, None, 0.0, why, True)


class SlotExplainer(ABC):
    """Explains one slot of one document. Each kind of model has a subclass."""

    document: Document
    slot: str
    fills: Mapping[Extent, float]  # With their confidences.
    best: Extent | None = None  # The span that came closest, if spans are ranked.

    @abstractmethod
    def about(self, place: Extent | None) -> Iterable[Reason]:
        """Why a span fills the slot or does not. With no span, why none came close."""

    @abstractmethod
    def closeness(self, place: Extent) -> Any:
        """A sort key that is greater for a span that came closer to filling the slot."""

    def wording(self, place: Extent) -> str:
        return wording(self.document.text[slice(*place)])

    def reason(self, place: Extent | None, confidence: float, why: str) -> Reason:
        if place is None:
            return Reason(self.slot, "miss", "", None, None, 0.0, why)
        outcome = "fill" if place in self.fills else "miss"
        return Reason(self.slot, outcome, self.wording(place), *place, confidence, why)


@dataclass(frozen=True)
class Question:
    """What to explain. It chooses the fills and misses, and has the judge mark the wrong ones."""

    document: Document
    single: Collection[str]  # The model's slots that take one fill.
    slot: str | None = None  # The one slot or template to explain.
    places: list[Extent] | None = None  # The occurrences of the one text to explain.

    def is_about(self, *names: str) -> bool:
        return self.slot is None or self.slot in names

    def answers(self, explainers: Iterable[SlotExplainer]) -> list[Reason]:
        return [reason for explainer in explainers for reason in self._answer(explainer)]

    def _answer(self, explainer: SlotExplainer) -> Iterator[Reason]:
        name, slot, asked = self.document.id, explainer.slot, self.places
        judge = Judge([self.document], [slot], self.single)
        verdicts = judge.verdicts(
            Extraction(name, "", 1, slot, explainer.wording(place), *place, confidence, "")
            for place, confidence in explainer.fills.items()
        )
        is_labelled = bool(labelled_slots([self.document]))
        wrong = {(row.start, row.end) for row in verdicts.wrong if is_labelled}
        fills = [place for place in explainer.fills if asked is None or place in asked]
        for place in fills:
            yield from (replace(each, wrong=place in wrong) for each in explainer.about(place))
        if asked and fills:
            return
        labels = (label for missed in verdicts.missed for label in judge.alternatives(missed))
        tagged = [(label.start, label.end) for label in labels if label.start >= 0]
        misses = asked or [place for place in tagged if place not in explainer.fills]
        for label in () if asked else verdicts.missed:
            if label.start < 0:
                yield unplaced(label)
            elif (label.start, label.end) in explainer.fills:
                why = "the fill at its place has other words, or lost to a more confident one"
                yield replace(unplaced(label), start=label.start, end=label.end, why=why)
        if not (misses or fills):
            misses = [explainer.best] if explainer.best else []
            yield from () if misses else explainer.about(None)
        # Of several occurrences of one text, explain only the one that came closest.
        closest = {explainer.wording(p): p for p in sorted(misses, key=explainer.closeness)}
        for text, place in sorted(closest.items(), key=lambda item: item[1]):
            is_missed = judge.answered(Label(name, slot, text, *place)) in verdicts.missed
            yield from (replace(each, wrong=is_missed) for each in explainer.about(place))
