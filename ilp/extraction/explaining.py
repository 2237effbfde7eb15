"""Why a model filled a slot, and why it did not. SWI-Prolog gives the proofs of rules."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.annotating import Tagged
from ilp.extraction.application import Application
from ilp.extraction.extracting import labels_for
from ilp.extraction.model import Applied, Model, RuleModel, Slot
from ilp.extraction.model_reading import load_model
from ilp.extraction.pattern_model import PatternApplication
from ilp.extraction.pattern_reasons import pattern_reasons
from ilp.extraction.proofs import Place, Prover, with_attempts
from ilp.extraction.reasons import Reason
from ilp.extraction.record_reasons import record_reasons
from ilp.extraction.tagger_model import TaggerApplication
from ilp.extraction.tagger_reasons import tagger_reasons
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame


def explain(
    model: FilePath | Model,
    document: Source,
    *,
    slot: str | None = None,
    text: str | None = None,
    facts: "Tagged | None" = None,
    format: str | None = None,
) -> "DataFrame":
    """A row for each fill or miss and each clause that bears on it, the most telling first.

    The misses are the tagged fillers that were not found, or the `text` asked about, or else the
    span that came closest to an empty slot.
    """
    from pandas import DataFrame

    model = load_model(model)
    if slot is not None:
        check_choice("slot", slot, [*model.slot_names, *_linked(model)])
    documents = read_documents(document, format=format, slots=model.slot_names)
    if len(documents) != 1:
        raise SortalError(f"explain takes one document, not {len(documents)}")
    asked = None if text is None else _occurrences(documents[0], text)
    slots = [name for name in model.slot_names if slot in (None, name)]
    with model.apply(documents, labels_for(model, facts, documents)) as application:
        reasons = list(_reasons(application, slots, slot, asked))
    table = DataFrame(map(asdict, reasons), columns=[field.name for field in fields(Reason)])
    return table.astype({"start": "Int64", "end": "Int64"})


def _linked(model: Model) -> tuple[str, ...]:
    return model.templates if isinstance(model, RuleModel) and model.linkings else ()


def _reasons(
    application: Applied, slots: list[str], only: str | None, asked: list[Place] | None
) -> Iterator[Reason]:
    if isinstance(application, TaggerApplication):
        yield from tagger_reasons(application, slots, asked)
    elif isinstance(application, PatternApplication):
        for name in slots:
            yield from pattern_reasons(application, name, asked)
    elif isinstance(application, Application):
        prover = Prover(application)
        for slot in application.model.slots:
            if slot.name in slots:
                yield from _SlotExplainer(application, prover, slot).reasons(asked)
        yield from record_reasons(application, prover, only, asked)


def _occurrences(document: Document, text: str) -> list[Place]:
    if not (text.strip() and (found := document.occurrences(text))):
        raise SortalError(f"the words {text!r} are not in this document", document.place)
    return found


class _SlotExplainer:
    def __init__(self, application: Application, prover: Prover, slot: Slot) -> None:
        self.prover, self.slot, self.wording = prover, slot, prover.wording
        self.outcomes, outcome = application.outcomes, application.outcomes[slot.name]
        places, votes, ranking = outcome.places, outcome.votes, outcome.ranking
        extents = list(zip(places.start.tolist(), places.end.tolist(), strict=True))
        self.covered = [{extents[number] for number in numbers} for numbers in votes]
        self.confidence = {extents[n]: float(ranking.confidence[n]) for n in ranking.order}
        self.contest = dict(zip(extents, places.contests(slot.decoder).tolist(), strict=True))
        self.chosen = dict.fromkeys(extents[number] for number in outcome.chosen)
        self.rivals = [s.name for s in application.model.slots if s.exclusive and slot.exclusive]
        tags = application.documents[0].annotations
        self.has_tags = bool(tags)
        self.tagged = [(tag.start, tag.end) for tag in tags if tag.slot == slot.name]
        self.right = set(map(self._answer, self.tagged))

    def reasons(self, asked: list[Place] | None) -> Iterator[Reason]:
        fills = sorted(self.chosen if asked is None else self.chosen.keys() & asked)
        for place in fills:
            yield from self._about(place, f"it reaches the threshold of {self.slot.threshold}")
        if asked and fills:
            return
        found = set(map(self._answer, self.chosen))
        misses = asked or [place for place in self.tagged if self._answer(place) not in found]
        if not misses and not fills:
            misses = list(self.confidence)[:1]
            if not misses:
                yield from self._about(None, "no clause covers any span")
        # Of the occurrences of one text, the one that came closest says the most.
        closest = {self.wording(place): place for place in sorted(misses, key=self._closeness)}
        for place in sorted(closest.values()):
            yield from self._about(place, self._why_not(place))

    def _answer(self, place: Place) -> str | Place:
        """A slot that takes each filler once is right wherever it finds the right words."""
        return self.wording(place) if self.slot.decoder != "many" else place

    def _closeness(self, place: Place) -> tuple[float, bool, int]:
        return self.confidence.get(place, 0.0), place in self.prover.spans, -place[0]

    def _why_not(self, place: Place) -> str:
        if place not in self.confidence:
            known = place in self.prover.spans
            if self.slot.shapes is None:
                return "no clause covers it" if known else "it is not a mention or a token"
            if known and self.prover.is_candidate(self.slot.name, place):
                return "no clause covers it"
            return "it is not a candidate: no training filler has its length and boundaries"
        if self.confidence[place] < self.slot.threshold:
            return f"it is under the threshold of {self.slot.threshold}"
        overlapping = (c for c in self.chosen if c[0] < place[1] and place[0] < c[1])
        same = (c for c in self.chosen if self.contest[c] == self.contest[place])
        rivals = [*overlapping, *(same if self.slot.decoder != "many" else ())]
        if not rivals:
            return next(self._other_slots(place), self._lost_to_no_fill())
        return f"it lost to {self.wording(rivals[0])!r}, at {self.confidence[rivals[0]]}"

    def _other_slots(self, place: Place) -> Iterator[str]:
        for name in self.rivals:
            other = self.outcomes[name]
            for n in other.chosen:
                start, end = int(other.places.start[n]), int(other.places.end[n])
                if start < place[1] and place[0] < end:
                    text, confidence = self.wording((start, end)), other.ranking.confidence[n]
                    yield f"it lost to {text!r}, which fills {name} at {confidence}"

    def _lost_to_no_fill(self) -> str:
        if self.slot.decoder == "distinct":
            return "it lost to another mention of the same thing"
        return "it lost to a span that another slot then took"

    def _about(self, place: Place | None, why: str) -> Iterator[Reason]:
        if place is None:
            reason = Reason(self.slot.name, "miss", "", None, None, 0.0, why, False)
        else:
            filled = place in self.chosen
            wrong = self.has_tags and filled != (self._answer(place) in self.right)
            outcome, confidence = "fill" if filled else "miss", self.confidence.get(place, 0.0)
            text = self.wording(place)
            reason = Reason(self.slot.name, outcome, text, *place, confidence, why, wrong)
        holds = [place in covered for covered in self.covered]
        attempts = self.prover.attempts(self.slot.rules, holds, [place], place in self.chosen)
        yield from with_attempts(reason, attempts)
