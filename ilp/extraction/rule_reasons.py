"""Why Prolog rules filled a slot, and why they did not. SWI-Prolog gives the proofs."""

from collections.abc import Iterator

from ilp.extraction.application import Application
from ilp.extraction.proofs import Prover, with_attempts
from ilp.extraction.reasons import Place, Reason, SlotExplainer
from ilp.extraction.rule_set import Slot


class RuleExplainer(SlotExplainer):
    def __init__(self, application: Application, prover: Prover, slot: Slot) -> None:
        self.document, self.slot = application.documents[0], slot.name
        self.prover, self.declared = prover, slot
        self.outcomes, outcome = application.outcomes, application.outcomes[slot.name]
        places, votes, ranking = outcome.places, outcome.votes, outcome.ranking
        extents = list(zip(places.start.tolist(), places.end.tolist(), strict=True))
        self.covered = [{extents[number] for number in numbers} for numbers in votes]
        self.confidence = {extents[n]: float(ranking.confidence[n]) for n in ranking.order}
        self.contest = dict(zip(extents, places.contests(slot.decoder).tolist(), strict=True))
        self.chosen = dict.fromkeys(extents[number] for number in outcome.chosen)
        self.rivals = [s.name for s in application.model.slots if s.exclusive and slot.exclusive]
        self.fills = {place: self.confidence[place] for place in sorted(self.chosen)}
        self.best = next(iter(self.confidence), None)

    def about(self, place: Place | None) -> list[Reason]:
        if place is None:
            reason = self.reason(None, 0.0, "no clause covers any span")
        else:
            reason = self.reason(place, self.confidence.get(place, 0.0), self._why(place))
        holds = [place in covered for covered in self.covered]
        attempts = self.prover.attempts(self.declared.rules, holds, [place], place in self.fills)
        return with_attempts(reason, attempts)

    def closeness(self, place: Place) -> tuple[float, bool, int]:
        return self.confidence.get(place, 0.0), place in self.prover.spans, -place[0]

    def _why(self, place: Place) -> str:
        if place in self.fills:
            return f"it reaches the threshold of {self.declared.threshold}"
        if place not in self.confidence:
            known = place in self.prover.spans
            if self.declared.shapes is None:
                return "no clause covers it" if known else "it is not a mention or a token"
            if known and self.prover.is_candidate(self.slot, place):
                return "no clause covers it"
            return "it is not a candidate: no training filler has its length and boundaries"
        if self.confidence[place] < self.declared.threshold:
            return f"it is under the threshold of {self.declared.threshold}"
        overlapping = (c for c in self.chosen if c[0] < place[1] and place[0] < c[1])
        same = (c for c in self.chosen if self.contest[c] == self.contest[place])
        rivals = [*overlapping, *(same if self.declared.decoder != "many" else ())]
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
        if self.declared.decoder == "distinct":
            return "it lost to another mention of the same thing"
        return "it lost to a span that another slot then took"
