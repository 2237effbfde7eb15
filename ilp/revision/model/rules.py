"""A model of Prolog clauses, learned or written, with the tagged corpus that it is revised on.

The clauses of its slots are revised. Its helpers are background knowledge.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from case_frames.readers import Source
from ilp.engine.bindings import Bindings
from ilp.engine.near_proofs import NearProver
from ilp.induction.boosting import derivatives
from ilp.models.clausal.application import Application, anchored
from ilp.models.clausal.decoding import Outcome
from ilp.models.clausal.model import parse_model
from ilp.models.features.stacked_predictions import SHORTLIST
from ilp.models.rule_set import RuleSet, Slot, SlotRule, is_declaration, label_of
from ilp.patterns.syntax.edits import Edit
from ilp.revision.corpus import TaggedCorpus, read_tagged
from ilp.revision.elements import (
    Blame,
    Edits,
    Element,
    Example,
    Fault,
    Rules,
    Trial,
    by_predicate,
    stub,
)
from ilp.revision.induction import LabelledSpans
from ilp.revision.prolog_source import PrologText, name_of
from ilp.tasks.program import indicator
from prolog.errors import SortalError
from prolog.interning import Floats, Ids
from prolog.terms import Clause, Compound, Term, Var, format_indicator, variables

DOCUMENT, FILLER = Var("Doc#"), Var("Filler#")
RIDGE, LARGEST_STEP = 3.0, 3.0
SMALLEST_STEP = 0.05  # A weight that would move less is left as it is written.
_FIXED = (("rule", 1), ("candidate", 3), (SHORTLIST, 3), ("!", 0))
_COMPARISONS = ("<", "=<", ">", ">=", "=:=", "=\\=", "=", "\\=")


class SlotCandidates:
    """A slot's candidate spans. For written rules, which declare none, they are the mentions."""

    def __init__(self, application: Application, corpus: TaggedCorpus, slot: Slot) -> None:
        self.application, self.corpus, facts = application, corpus, application.facts
        self.slot, self.ids = slot.name, np.sort(facts.mention_ids)
        if slot.shapes is not None:
            table = facts.tables.rows["candidate", 3]
            self.ids = np.sort(table[table[:, 1] == facts.symbols.id(slot.name), 2]).astype(np.intp)
        self.start, self.end, _ = facts.extents(self.ids)
        self.spans = LabelledSpans.of(
            corpus, slot.name, facts.document_of(self.ids), self.start, self.end
        )
        self.right, self.single = self.spans.right > 0, slot.decoder == "one"
        places = zip(
            self.spans.document.tolist(), self.start.tolist(), self.end.tolist(), strict=True
        )
        self._rows = {place: row for row, place in enumerate(places)}

    def rows(self, example: Example) -> list[int]:
        return [self._rows[place] for place in self.corpus.places(example) if place in self._rows]

    def bindings(self, rows: Ids) -> Bindings:
        documents = self.application.facts.document_ids[self.spans.document[rows]]
        return Bindings.of({DOCUMENT: documents, FILLER: self.ids[rows]})

    def covered(self, rule: SlotRule) -> Ids:
        spans: Ids = self.application.covered(rule, 1)[0]
        rows = np.minimum(self.ids.searchsorted(spans), len(self.ids) - 1)
        return rows[self.ids[rows] == spans] if len(self.ids) else rows[:0]

    def wrong(self, outcome: Outcome) -> frozenset[Example]:
        return self.corpus.wrong(self.slot, self.application.fills(self.slot, outcome))

    def refitted(self, slot: Slot, rules: Sequence[SlotRule]) -> tuple[SlotRule, ...]:
        """Fit the strength of each edited clause, and adjust the other weights to compensate."""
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
                        fitted[index] = _stepped(rule, step)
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
            rule = _stepped(rule, step)
        return rule

    def _derivatives(self, rules: Sequence[SlotRule]) -> Floats:
        """The first and second derivatives of the likelihood that boosting fits."""
        total = np.zeros(len(self.ids))
        for rule in rules:
            if rule.kind == "weight":
                total[self.covered(rule)] += rule.strength
        group = self.spans.document if self.single else np.arange(len(total))
        return derivatives(np.exp(total.clip(-50, 50)), self.right, group)


class ModelRules(Rules):
    def __init__(self, model: RuleSet, corpus: Source | None, format: str | None) -> None:
        self.file = file = model.file
        if corpus is not None and (model.needs_facts or model.has_records):
            what = "reads an outside tagger's labels" if model.needs_facts else "fills records"
            raise SortalError(
                f"a model that {what} cannot be revised", file, remedy="Learn it again."
            )
        documents = read_tagged(corpus, format, model.slot_names)
        self.corpus = TaggedCorpus(documents, model.single_slots)
        self.corpus.check(corpus, model.slot_names)
        self.application = Application(model, documents)
        counted = self.corpus.counted(model.slot_names) if documents else []
        slots = (slot for slot in model.slots if slot.name in counted)
        self.candidates = {
            slot.name: SlotCandidates(self.application, self.corpus, slot) for slot in slots
        }
        self._use(model)
        self.negative_cost = self.corpus.negative_cost(counted, self.wrong)

    @property
    def score(self) -> float:
        outcomes = self.application.decoded(self.model.slots)
        return self.corpus.score({s: self.application.fills(s, o) for s, o in outcomes.items()})

    def load(self, text: str) -> None:
        self._use(parse_model(text, self.file))

    def _use(self, model: RuleSet) -> None:
        self.model, self.text, self.source = model, model.text, PrologText(model.text, self.file)
        self.slots = {format_indicator(slot.predicate, 2): slot for slot in model.slots}
        self.tops, self.sorts = list(self.slots), model.knowledge.hierarchy
        self.clauses = self.source.elements(lambda c: name_of(c.head) in self.slots, _kind)
        self.groups = {name: list[Element]() for name in self.slots} | by_predicate(self.clauses)
        self.rule = {
            clause: rule
            for name, slot in self.slots.items()
            for clause, rule in zip(self.groups[name], slot.rules, strict=True)
        }
        for clause, rule in self.rule.items():
            clause.label = rule.label
        for name, group in self.groups.items():
            if not group:
                group.append(stub(name, self.text))
                self.clauses += group
        self.facts = {  # Each label's rule/4 fact.
            term.term.args[0]: term
            for term in self.source.terms
            if isinstance(term.term, Compound) and term.term.indicator == ("rule", 4)
        }
        self._coupled = model.has_stacking or any(slot.exclusive for slot in model.slots)
        together = self._wrong_together(model.slots) if self._coupled else None
        slots = (slot for slot in model.slots if slot.name in self.candidates)
        self._wrong = {slot.name: self._wrong_alone(slot) for slot in slots}
        alone = frozenset[Example]().union(*self._wrong.values())
        self.wrong = alone if together is None else together

    def _wrong_alone(self, slot: Slot) -> frozenset[Example]:
        """With the current stacked predictions, and without competition from other slots."""
        return self.candidates[slot.name].wrong(self.application.outcome(slot))

    def _wrong_together(self, slots: Sequence[Slot]) -> frozenset[Example]:
        """As a side effect, the stacked predictions become those of these slots."""
        if self.model.has_stacking:
            self.application.stack(slots)
        outcomes = self.application.decoded(slots)
        wrong = (candidates.wrong(outcomes[name]) for name, candidates in self.candidates.items())
        return frozenset[Example]().union(*wrong)

    def close(self) -> None:
        self.application.database.program.close()

    def trial(self, edits: Edits) -> Trial:
        """Where slots depend on each other, an edit that fixes its own is tried on them all."""
        predicates, clauses = self.source.edited(edits)
        slots = {slot.name: slot for slot in self.model.slots}
        fixes, breaks, refits = set[Example](), set[Example](), list[Edit]()
        for predicate in predicates:
            if (
                slot := self.slots.get(format_indicator(*predicate))
            ) and slot.name in self.candidates:
                candidates, rules = self.candidates[slot.name], _slot_rules(slot, clauses)
                refitted = candidates.refitted(slot, rules)
                slots[slot.name] = replace(slot, rules=refitted)
                wrong = self._wrong_alone(slots[slot.name])
                fixes |= self._wrong[slot.name] - wrong
                breaks |= wrong - self._wrong[slot.name]
                refits += (
                    self._strength(b) for a, b in zip(rules, refitted, strict=True) if a != b
                )
                if len(rules) < len(slot.rules):
                    refits += self._unused_facts(slot, clauses)
        if fixes and self._coupled:
            with self.application.restoring_predictions():
                wrong = self._wrong_together(list(slots.values()))
            return Trial(self.wrong - wrong, wrong - self.wrong, tuple(refits))
        return Trial(frozenset(fixes), frozenset(breaks), tuple(refits))

    def _strength(self, rule: SlotRule) -> Edit:
        _, strength, _, wrong = self.facts[label_of(rule.clause) or ""].position.args
        counts = f"right({rule.right or 0}), wrong({rule.wrong or 0})"
        return Edit(strength.start, wrong.end, f"{rule.kind}({rule.strength}), {counts}")

    def _unused_facts(self, slot: Slot, clauses: Sequence[Clause]) -> Iterator[Edit]:
        """Delete the rule/4 facts of the slot's labels that none of these clauses has."""
        labels = {label_of(rule.clause) for rule in slot.rules} - set(map(label_of, clauses))
        for fact in (fact for label, fact in self.facts.items() if label in labels):
            apart = self.text.endswith("\n\n", 0, fact.start) and self.text.startswith(
                "\n", fact.end
            )
            yield Edit(fact.start - 2 * apart, fact.end, "")

    def blame(self, examples: Sequence[Example]) -> Iterator[Blame]:
        for name, slot in self.slots.items():
            own = [example for example in examples if example.slot == slot.name]
            own = [example for example in own if self.corpus.places(example)]
            for example in own:
                if example.positive:
                    yield from ((Fault(clause, True, example),) for clause in self.groups[name])
            if pairs := [(e, row) for e in own for row in self.candidates[slot.name].rows(e)]:
                start = self.candidates[slot.name].bindings(np.array([row for _, row in pairs]))
                for clause in (clause for clause in self.groups[name] if clause.node):
                    yield from self._faults(clause, start, [example for example, _ in pairs])

    def _faults(self, clause: Element, start: Bindings, examples: list[Example]) -> Iterator[Blame]:
        """A literal is at fault if the clause would cover a span without it, or does with it."""
        rule, database = self.rule[clause], self.application.database
        goals = anchored(rule, DOCUMENT, FILLER)
        offset = len(goals) - len(rule.clause.body)
        wanted = [example.positive == (rule.strength >= 0) for example in examples]
        prover = NearProver(database, goals, start)
        covered = set(prover.match(range(len(goals))).example.tolist())
        yield from ((Fault(clause, False, examples[n]),) for n in sorted(covered) if not wanted[n])
        for literal in clause.children:
            at = offset + literal.number - 1
            compared = variables(goals[at]) if literal.kind == "constraint" else ()
            if (near := prover.without(at, compared)) is None:
                continue
            found = near.bindings
            values = [database.symbols.numbers(column) for column in found.columns.values()]
            for row, n in enumerate(found.example.tolist()):
                if wanted[n] != (n in covered):
                    met = (column[row] for column in values if not np.isnan(column[row]))
                    numbers = tuple(int(v) if v.is_integer() else float(v) for v in met)
                    yield (Fault(literal, wanted[n], examples[n], numbers),)

    def removal(self, elements: Sequence[Element]) -> Edits:
        return self.source.removal(elements)

    def renaming(self, element: Element, name: str) -> Edits:
        return self.source.renaming(element, name, is_member=False)


def _slot_rules(slot: Slot, clauses: Sequence[Clause]) -> list[SlotRule]:
    """A slot's rules among edited clauses. A new rule's strength is in the same edit."""
    strengths = {label_of(rule.clause): rule for rule in slot.rules}
    rules = []
    for clause in clauses:
        match clause:
            case Clause(Compound("rule", (label, Compound(kind, (int() | float() as n,)), *_))):
                strengths.setdefault(label, SlotRule(str(label), clause, -1, kind, n))
            case Clause(head) if indicator(head) == (slot.predicate, 2):
                own = None if is_declaration(clause) else label_of(clause)
                known = SlotRule("", clause, -1) if own is None else strengths[own]
                rules.append(replace(known, clause=clause))
    return rules


def _stepped(rule: SlotRule, step: float) -> SlotRule:
    return replace(rule, strength=round(rule.strength + float(step), 3))


def _kind(goal: Term) -> str | None:
    if indicator(goal) in _FIXED:
        return None
    return "constraint" if indicator(goal)[0] in _COMPARISONS else "leaf"
