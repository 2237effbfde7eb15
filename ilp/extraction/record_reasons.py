"""Why a model made a record, and why it missed one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from ilp.extraction.application import Application
from ilp.extraction.judge import record_text
from ilp.extraction.proofs import Prover, with_attempts
from ilp.extraction.reasons import Place, Question, Reason
from ilp.extraction.record_examples import MOST_READINGS
from ilp.extraction.rule_set import Linking
from prolog.terms import compound

Places = tuple[Place, ...]


def record_reasons(
    application: Application, prover: Prover, question: Question
) -> Iterator[Reason]:
    """About the relations and merged records that have this slot or name, or about all."""
    linkings, slot, asked = application.model.linkings, question.slot, question.places
    kinds = {each.name: each for each in linkings if each.kind == "record"}
    for linking in linkings:
        if linking.kind == "relation" and question.is_about(linking.name, *linking.slots):
            yield from _Explainer(application, prover, linking).relation(asked)
        elif linking.kind == "merge" and question.is_about(*kinds, *linking.slots):
            named = {name: _Explainer(application, prover, kind) for name, kind in kinds.items()}
            explainer = _Explainer(application, prover, linking)
            yield from explainer.merging(named, slot if slot in kinds else None, asked)


class _Explainer:
    def __init__(self, application: Application, prover: Prover, linking: Linking) -> None:
        self.application, self.prover, self.linking = application, prover, linking
        self.document, self.found = application.documents[0], application.tuple_votes(linking)
        self.confidence = {places: c for (_, places), c in self.found.confidences().items()}
        self.covered = [{self.found.keys[n][1] for n in each} for each in self.found.votes]

    def relation(self, asked: list[Place] | None) -> Iterator[Reason]:
        def is_asked(places: Places) -> bool:
            return asked is None or any(place in asked for place in places)

        chosen = [self.found.keys[n][1] for n in self.found.chosen(self.linking.threshold)]
        tagged = list(self._tagged())
        right = {self._text(places) for readings in tagged for places in readings}
        for places in filter(is_asked, chosen):
            wrong = bool(self.document.annotations) and self._text(places) not in right
            why = f"it reaches the threshold of {self.linking.threshold}"
            yield from self._about(places, "fill", self._text(places), why, wrong)
        found = set(map(self._text, chosen))
        missed = [each for each in tagged if found.isdisjoint(map(self._text, each))]
        if asked and not any(map(is_asked, chosen)):
            missed.append([places for places in self.confidence if is_asked(places)])
        closest = (max(each, key=self._closeness) for each in missed if each)
        for places in filter(is_asked, dict.fromkeys(closest)):
            text = self._text(places)
            yield from self._about(places, "miss", text, self._why_not(places), text in right)

    def merging(
        self, kinds: dict[str, "_Explainer"], template: str | None, asked: list[Place] | None
    ) -> Iterator[Reason]:
        for record in self.application.merged(self.linking):
            for place, link in record.spans.items() if template in (None, record.template) else ():
                if asked and place not in asked:
                    continue
                text, own = self.prover.wording(place), f"record {record.number}"
                if link:
                    why = f"it joins {self.prover.wording(link)!r} in {own}"
                    reasons = self._about((link, place), "fill", text, why, False)
                else:
                    why = f"it opens {own}, as no link reaches {self.linking.threshold}"
                    kind = kinds.get(record.template)
                    plain = Reason("", "fill", text, *place, 0.0, why, False)
                    reasons = kind._about((place,), "fill", text, why, False) if kind else [plain]
                for reason in reasons:
                    yield replace(reason, slot=record.template, start=place[0], end=place[1])

    def _tagged(self) -> Iterator[list[Places]]:
        for record in self.document.relations:
            if record.name == self.linking.name:
                mentions = (
                    [(m.start, m.end) for a in record.arguments if a.role == s for m in a.mentions]
                    for s in self.linking.slots
                )
                yield list(islice(product(*mentions), MOST_READINGS))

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
        self, places: Places, outcome: str, text: str, why: str, wrong: bool
    ) -> Sequence[Reason]:
        extent = min(start for start, _ in places), max(end for _, end in places)
        confidence = self.confidence.get(places, 0.0)
        reason = Reason(self.linking.name, outcome, text, *extent, confidence, why, wrong)
        holds = [places in covered for covered in self.covered]
        attempts = self.prover.attempts(self.linking.rules, holds, places, outcome == "fill")
        return with_attempts(reason, attempts)
