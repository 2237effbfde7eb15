"""Why Prolog rules filled a slot or made a record, and why not. SWI-Prolog gives the proofs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from case_frames.documents import Relation
from ilp.extraction.application import Application
from ilp.extraction.judge import judged, labelled_slots, record_label, record_text
from ilp.extraction.proofs import Prover, with_attempts
from ilp.extraction.reasons import Place, Question, Reason, SlotExplainer, unplaced
from ilp.extraction.record_examples import MOST_READINGS
from ilp.extraction.rule_set import Linking, Slot
from prolog.terms import compound

Places = tuple[Place, ...]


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


def record_reasons(
    application: Application, prover: Prover, question: Question
) -> Iterator[Reason]:
    """About the relations and merged records that have this slot or name, or about all."""
    linkings, slot, asked = application.model.linkings, question.slot, question.places
    kinds = {each.name: each for each in linkings if each.kind == "record"}
    for linking in linkings:
        if linking.kind == "relation" and question.is_about(linking.name, *linking.slots):
            yield from _RecordExplainer(application, prover, linking).relation(asked)
        elif linking.kind == "merge" and question.is_about(*kinds, *linking.slots):
            named = {
                name: _RecordExplainer(application, prover, kind) for name, kind in kinds.items()
            }
            explainer = _RecordExplainer(application, prover, linking)
            yield from explainer.merging(named, slot if slot in kinds else None, asked)


class _RecordExplainer:
    def __init__(self, application: Application, prover: Prover, linking: Linking) -> None:
        self.application, self.prover, self.linking = application, prover, linking
        self.document, self.found = application.documents[0], application.tuple_votes(linking)
        self.confidence = {places: c for (_, places), c in self.found.confidences().items()}
        self.covered = [{self.found.keys[n][1] for n in each} for each in self.found.votes]

    def relation(self, asked: list[Place] | None) -> Iterator[Reason]:
        def is_asked(places: Places) -> bool:
            return asked is None or any(place in asked for place in places)

        chosen = [self.found.keys[n][1] for n in self.found.chosen(self.linking.threshold)]
        name, document = self.linking.name, self.document
        verdicts = judged(self.application.extractions(), [document], [name], "record")
        wrong = {row.text for row in verdicts.wrong if labelled_slots([document])}
        for places in filter(is_asked, chosen):
            why, text = f"it reaches the threshold of {self.linking.threshold}", self._text(places)
            yield from self._about(places, "fill", text, why, text in wrong)
        missed = []
        for record in document.relations:
            if (label := record_label(document, record)) in verdicts.missed:
                missed.append([each for each in self._readings(record) if each not in chosen])
                if not (asked or all(argument.mentions for argument in record.arguments)):
                    yield unplaced(label)
        right = {self._text(places) for readings in missed for places in readings}
        if asked and not any(map(is_asked, chosen)):
            missed.append([places for places in self.confidence if is_asked(places)])
        closest = (max(each, key=self._closeness) for each in missed if each)
        for places in filter(is_asked, dict.fromkeys(closest)):
            text = self._text(places)
            yield from self._about(places, "miss", text, self._why_not(places), text in right)

    def merging(
        self, kinds: dict[str, "_RecordExplainer"], template: str | None, asked: list[Place] | None
    ) -> Iterator[Reason]:
        rows = self.application.extractions() if self.document.relations else []
        verdicts = judged(rows, [self.document], self.linking.slots, "filler")
        wrong = {(row.start, row.end) for row in verdicts.wrong}
        for record in self.application.merged(self.linking):
            for place, link in record.spans.items() if template in (None, record.template) else ():
                if asked and place not in asked:
                    continue
                text, own = self.prover.wording(place), f"record {record.number}"
                if link:
                    why = f"it joins {self.prover.wording(link)!r} in {own}"
                    reasons = self._about((link, place), "fill", text, why)
                else:
                    why = f"it opens {own}, as no link reaches {self.linking.threshold}"
                    kind = kinds.get(record.template)
                    plain = Reason("", "fill", text, *place, 0.0, why)
                    reasons = kind._about((place,), "fill", text, why) if kind else [plain]
                for reason in reasons:
                    reason = replace(reason, slot=record.template, wrong=place in wrong)
                    yield replace(reason, start=place[0], end=place[1])

    def _readings(self, record: Relation) -> Iterator[Places]:
        mentions = (
            [(m.start, m.end) for a in record.arguments if a.role == slot for m in a.mentions]
            for slot in self.linking.slots
        )
        return islice(product(*mentions), MOST_READINGS)

    def _text(self, places: Places) -> str:
        return record_text(zip(self.linking.slots, map(self.prover.wording, places), strict=True))

    def _closeness(self, places: Places) -> tuple[float, int]:
        return self.confidence.get(places, 0.0), min(places)[0] - max(places)[0]

    def _why_not(self, places: Places) -> str:
        if places in self.confidence:
            return f"it is under the threshold of {self.linking.threshold}"
        if (shape := self.linking.shape) is None:
            return "no clause covers it"
        for pool, place in zip(shape.pools, places, strict=True):
            pairs = product(self.prover.spans.get(place, ()), pool.labels)
            if not self.prover.holds_any(compound(pool.source, *pair) for pair in pairs):
                how = "annotated" if pool.source == "annotation" else "extracted"
                return f"{self.prover.wording(place)!r} was not {how} as {' or '.join(pool.labels)}"
        tuples = product(*(self.prover.spans[place] for place in places))
        goals = (compound("candidates", self.document.id, self.linking.name, *t) for t in tuples)
        if self.prover.holds_any(goals):
            return "no clause covers it"
        return f"its fillers are more than {shape.reach} sentences apart"

    def _about(
        self, places: Places, outcome: str, text: str, why: str, wrong: bool = False
    ) -> Sequence[Reason]:
        extent = min(start for start, _ in places), max(end for _, end in places)
        confidence = self.confidence.get(places, 0.0)
        reason = Reason(self.linking.name, outcome, text, *extent, confidence, why, wrong)
        holds = [places in covered for covered in self.covered]
        attempts = self.prover.attempts(self.linking.rules, holds, places, outcome == "fill")
        return with_attempts(reason, attempts)
