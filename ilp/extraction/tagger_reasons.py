"""Why a tagger filled a slot, and why it did not: the features that weigh most each way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ilp.extraction.proofs import Place
from ilp.extraction.reasons import Reason
from ilp.extraction.tagger_model import RULE, TaggerApplication
from ilp.tagging import Fill
from ilp.tagging.decoding import LEAST_CHANCE
from ilp.tagging.fills import THRESHOLD, answers, ranked
from ilp.tagging.influences import Influence, Influences

MOST_FEATURES = 6
_CAPTION = "% Features of its first and last tokens, each with the log odds that it adds."


def tagger_reasons(
    application: TaggerApplication, slots: Sequence[str], asked: list[Place] | None
) -> Iterator[Reason]:
    tagger, [analysis] = application.model.tagger, application.analyses
    influences = Influences(tagger, tagger.page(analysis))
    for slot in slots:
        yield from _SlotExplainer(influences, slot, application.candidates[0]).reasons(asked)


class _SlotExplainer:
    def __init__(self, influences: Influences, slot: str, candidates: Sequence[Fill]) -> None:
        self.influences, self.slot, self.document = influences, slot, influences.page.document
        self.tally = tally = influences.tagger.slots[slot]
        own = [fill for fill in candidates if fill.slot == slot]
        self.ranked = {(fill.start, fill.end): fill for fill in ranked(own, tally)}
        self.chosen = answers(own, influences.tagger.slots)
        tags = (tag for tag in self.document.annotations if tag.slot == slot)
        self.tagged = [self._fill((tag.start, tag.end)) for tag in tags]

    def reasons(self, asked: list[Place] | None) -> Iterator[Reason]:
        fills = [fill for fill in self.chosen if asked is None or (fill.start, fill.end) in asked]
        for fill in fills:
            yield self._about(fill, f"it reaches the threshold of {THRESHOLD}")
        if asked and fills:
            return
        found = set(map(self._answer, self.chosen))
        missed = [fill for fill in self.tagged if self._answer(fill) not in found]
        misses = list(map(self._fill, asked)) if asked else missed
        if not misses and not fills:
            misses = list(self.ranked.values())[:1]
            if not misses:
                yield Reason(self.slot, "miss", "", None, None, 0.0, "no span has a chance", False)
        closest = {fill.wording: fill for fill in sorted(misses, key=lambda f: f.confidence)}
        for fill in sorted(closest.values(), key=lambda fill: fill.start):
            yield self._about(fill, self._why_not(fill))

    def _fill(self, place: Place) -> Fill:
        text = self.document.text[slice(*place)]
        return self.ranked.get(place, Fill(self.slot, text, *place, 0.0))

    def _answer(self, fill: Fill) -> str | Place:
        return fill.wording if self.tally.takes_one else (fill.start, fill.end)

    def _why_not(self, fill: Fill) -> str:
        if fill.confidence < THRESHOLD:
            bar = f"the threshold of {THRESHOLD}" if fill.confidence else LEAST_CHANCE
            return f"its chance is under {bar}"
        overlapping = (f for f in self.chosen if f.start < fill.end and fill.start < f.end)
        rival = next(overlapping, self.chosen[0])
        return f"it lost to {rival.wording!r}, at {rival.confidence}"

    def _about(self, fill: Fill, why: str) -> Reason:
        filled, right = fill in self.chosen, self._answer(fill) in map(self._answer, self.tagged)
        wrong = bool(self.document.annotations) and filled != right
        place = fill.wording, fill.start, fill.end, fill.confidence
        reason = Reason(self.slot, "fill" if filled else "miss", *place, why, wrong)
        [first], [last] = self.influences.page.covering([(fill.start, fill.end)])
        if first > last or not (every := self.influences.on(self.slot, first, last)):
            return reason
        proof = tuple(_line(each) for each in every[:MOST_FEATURES] if each.log_odds > 0)
        failed = _line(every[-1]) if not filled and every[-1].log_odds < 0 else ""
        return replace(
            reason, rule=RULE, strength=fill.confidence, clause=_CAPTION, proof=proof, failed=failed
        )


def _line(influence: Influence) -> str:
    return f"{influence.feature} = {influence.value!r} ({influence.log_odds:+})"
