"""A slot's clauses as votes on its candidate spans, and the strengths that fit those votes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.induction.boosting import derivatives
from ilp.models.clausal.application import Application
from ilp.models.clausal.decoding import Outcome
from ilp.models.rule_set import Slot, SlotRule, label_of
from ilp.revision.elements import Example
from ilp.revision.spans import Labelled
from ilp.revision.tags import Tags
from prolog.interning import Floats, Ids
from prolog.terms import Var

DOCUMENT, FILLER = Var("Doc#"), Var("Filler#")
RIDGE, LARGEST_STEP = 3.0, 3.0
SMALLEST_STEP = 0.05  # A weight that would move less is left as it is written.


class SlotCandidates:
    """A slot's candidates or, if its rules are written and it has none, the mentions."""

    def __init__(self, application: Application, tags: Tags, slot: Slot) -> None:
        self.application, self.tags, facts = application, tags, application.facts
        self.slot, self.ids = slot.name, np.sort(facts.mention_ids)
        if slot.shapes is not None:
            table = facts.tables.rows["candidate", 3]
            self.ids = np.sort(table[table[:, 1] == facts.symbols.id(slot.name), 2]).astype(np.intp)
        self.start, self.end, _ = facts.extents(self.ids)
        self.spans = Labelled.of(tags, slot.name, facts.document_of(self.ids), self.start, self.end)
        self.right, self.single = self.spans.right > 0, slot.decoder == "one"
        places = zip(
            self.spans.document.tolist(), self.start.tolist(), self.end.tolist(), strict=True
        )
        self._rows = {place: row for row, place in enumerate(places)}

    def rows(self, example: Example) -> list[int]:
        return [self._rows[place] for place in self.tags.places(example) if place in self._rows]

    def bindings(self, rows: Ids) -> Bindings:
        documents = self.application.facts.document_ids[self.spans.document[rows]]
        return Bindings.of({DOCUMENT: documents, FILLER: self.ids[rows]})

    def covered(self, rule: SlotRule) -> Ids:
        spans: Ids = self.application.covered(rule, 1)[0]
        rows = np.minimum(self.ids.searchsorted(spans), len(self.ids) - 1)
        return rows[self.ids[rows] == spans] if len(self.ids) else rows[:0]

    def wrong(self, outcome: Outcome) -> frozenset[Example]:
        return self.tags.wrong(self.slot, self.application.fills(self.slot, outcome))

    def refitted(self, slot: Slot, rules: Sequence[SlotRule]) -> tuple[SlotRule, ...]:
        """An edited clause gets the strength that its votes earn. Other weights make up for it."""
        known = {rule.clause for rule in slot.rules}
        stored = [rule.line >= 0 and label_of(rule.clause) is not None for rule in rules]
        fitted = [
            self.fitted(rule, rules) if own and rule.clause not in known else rule
            for rule, own in zip(rules, stored, strict=True)
        ]
        if any(rule.kind == "weight" for rule in fitted):
            slope, curvature = self._derivatives(fitted)
            slope = slope - self._derivatives(slot.rules)[0]
            for index, rule in enumerate(fitted):
                if rule.kind == "weight" and stored[index] and rule.clause in known:
                    rows = self.covered(rule)
                    step = slope[rows].sum() / (curvature[rows].sum() + RIDGE) / len(fitted) ** 0.5
                    if abs(step) >= SMALLEST_STEP:
                        fitted[index] = replace(
                            rule, strength=round(rule.strength + float(step), 3)
                        )
        return tuple(fitted)

    def fitted(self, rule: SlotRule, among: Sequence[SlotRule]) -> SlotRule:
        rows = self.covered(rule)
        right = int(self.right[rows].sum())
        rule = replace(rule, right=right, wrong=len(rows) - right)
        if rule.kind != "weight":
            return replace(rule, strength=round((right + 0.1) / (len(rows) + 2), 3))
        others = [each for each in among if each.clause != rule.clause]
        for _ in range(3):
            slope, curvature = self._derivatives([*others, rule])[:, rows].sum(axis=1)
            step = np.clip(slope / (curvature + RIDGE), -LARGEST_STEP, LARGEST_STEP)
            rule = replace(rule, strength=round(rule.strength + float(step), 3))
        return rule

    def _derivatives(self, rules: Sequence[SlotRule]) -> Floats:
        """Those of the likelihood that boosting fits."""
        total = np.zeros(len(self.ids))
        for rule in rules:
            if rule.kind == "weight":
                total[self.covered(rule)] += rule.strength
        group = self.spans.document if self.single else np.arange(len(total))
        return derivatives(np.exp(total.clip(-50, 50)), self.right, group)
