"""Why a tagger filled a slot, and why it did not: the features that weigh most each way."""

from collections.abc import Sequence
from dataclasses import replace

from ilp.extraction.reasons import Place, Reason, SlotExplainer
from ilp.tagging import Fill
from ilp.tagging.decoding import LEAST_CHANCE
from ilp.tagging.fills import THRESHOLD, answers, ranked
from ilp.tagging.influences import Influence, Influences

RULE = "tagger"
MOST_FEATURES = 6
_CAPTION = "% Features of its first and last tokens, each with the log odds that it adds."


class TaggerExplainer(SlotExplainer):
    def __init__(self, influences: Influences, slot: str, candidates: Sequence[Fill]) -> None:
        self.influences, self.slot, self.document = influences, slot, influences.page.document
        own, slots = [fill for fill in candidates if fill.slot == slot], influences.tagger.slots
        self.ranked = {(fill.start, fill.end): fill.confidence for fill in ranked(own, slots[slot])}
        self.fills = {(fill.start, fill.end): fill.confidence for fill in answers(own, slots)}
        self.best = next(iter(self.ranked), None)

    def closeness(self, place: Place) -> float:
        return self.ranked.get(place, 0.0)

    def about(self, place: Place | None) -> list[Reason]:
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

    def _why(self, place: Place) -> str:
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
