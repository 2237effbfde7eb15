"""Why a model filled a slot, and why it did not. SWI-Prolog gives the proofs."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING

from case_frames.documents import Document
from case_frames.readers import Source, read_documents
from ilp.extraction.application import Application
from ilp.extraction.decoding import choose
from ilp.extraction.model import RuleModel, Slot
from ilp.extraction.model_reading import load_model
from ilp.extraction.proofs import Attempt, Place, Prover
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath
from prolog.legible import legible
from prolog.printing import format_clause

if TYPE_CHECKING:
    from pandas import DataFrame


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
    wrong: bool  # Whether the document has tags, and they say otherwise.
    rule: str = ""
    strength: float | None = None
    clause: str = ""
    proof: tuple[str, ...] = ()  # The literals that hold, with what proves them indented.
    failed: str = ""  # The first literal that does not.


def explain(
    model: FilePath | RuleModel,
    document: Source,
    *,
    slot: str | None = None,
    text: str | None = None,
    format: str | None = None,
) -> "DataFrame":
    """A row for each fill or miss and each clause that bears on it, the most telling first.

    The misses are the tagged fillers that were not found, or the `text` asked about, or else the
    span that came closest to an empty slot.
    """
    from pandas import DataFrame

    model = load_model(model)
    if slot is not None:
        check_choice("slot", slot, model.slot_names)
    documents = read_documents(document, format=format, slots=model.slot_names)
    if len(documents) != 1:
        raise SortalError(f"explain takes one document, not {len(documents)}")
    asked = None if text is None else _occurrences(documents[0], text)
    with Application(model, documents) as application:
        prover = Prover(application)
        reasons = [
            reason
            for each in model.slots
            if slot in (None, each.name)
            for reason in _SlotExplainer(application, prover, each).reasons(asked)
        ]
    table = DataFrame(map(asdict, reasons), columns=[field.name for field in fields(Reason)])
    return table.astype({"start": "Int64", "end": "Int64"})


def _occurrences(document: Document, text: str) -> list[Place]:
    if not (text.strip() and (found := document.occurrences(text))):
        raise SortalError(f"the words {text!r} are not in this document", document.place)
    return found


class _SlotExplainer:
    def __init__(self, application: Application, prover: Prover, slot: Slot) -> None:
        self.prover, self.slot, self.wording = prover, slot, prover.wording
        places, votes, ranking = application.votes(slot)
        extents = list(zip(places.start.tolist(), places.end.tolist(), strict=True))
        self.covered = [{extents[number] for number in numbers} for numbers in votes]
        self.confidence = {extents[n]: float(ranking.confidence[n]) for n in ranking.order}
        chosen = choose(places, ranking, slot.decoder, slot.threshold)
        self.chosen = dict.fromkeys(extents[number] for number in chosen)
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
        """A slot with one filler is right wherever it finds the right words."""
        return self.wording(place) if self.slot.decoder == "one" else place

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
        rival = next(overlapping, next(iter(self.chosen)))
        return f"it lost to {self.wording(rival)!r}, at {self.confidence[rival]}"

    def _about(self, place: Place | None, why: str) -> Iterator[Reason]:
        if place is None:
            reason = Reason(self.slot.name, "miss", "", None, None, 0.0, why, False)
        else:
            filled = place in self.chosen
            wrong = self.has_tags and filled != (self._answer(place) in self.right)
            outcome, confidence = "fill" if filled else "miss", self.confidence.get(place, 0.0)
            text = self.wording(place)
            reason = Reason(self.slot.name, outcome, text, *place, confidence, why, wrong)
        attempts = self._attempts(place)
        for rule, proof, failed, _ in attempts:
            clause = legible(format_clause(rule.clause))
            named = replace(reason, rule=rule.label, strength=rule.strength, clause=clause)
            yield replace(named, proof=proof, failed=failed)
        if not attempts:
            yield reason

    def _attempts(self, place: Place | None) -> list[Attempt]:
        """For a fill, the clauses that hold, the strongest first. For a miss, the clause that
        got furthest, then those that hold, the most adverse first, then the rest."""
        filled = place in self.chosen
        attempts = [
            self.prover.attempt(rule, place)
            for rule, covered in zip(self.slot.rules, self.covered, strict=True)
            if place in covered or (not filled and rule.strength > 0)
        ]
        if filled:
            return sorted(attempts, key=lambda attempt: -attempt.rule.strength)
        failed = [attempt for attempt in attempts if attempt.failed]
        failed.sort(key=lambda attempt: (-attempt.held, -attempt.rule.strength))
        held = [attempt for attempt in attempts if not attempt.failed]
        # A clause with one condition, such as a boosted slot's prior, says the least.
        held.sort(key=lambda attempt: (len(attempt.rule.conditions) < 2, attempt.rule.strength))
        return failed[:1] + held + failed[1:]
