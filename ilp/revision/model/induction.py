"""Inducing literals and clauses for a model, with the modes that it was learned with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.induction.clauses import readable_body
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.models.clausal.writer import format_rule
from ilp.models.features.modes import LOOKAHEAD, STACKED_MODES
from ilp.models.rule_set import DOC, SPAN, Slot, SlotRule, label_of
from ilp.revision.elements import Change, Element, Fault, named
from ilp.revision.induction import Primitives, SpanInducer, best_clause
from ilp.revision.model.rules import ModelRules
from ilp.revision.prolog_source import name_of, renamed
from prolog.errors import SortalError
from prolog.interning import Floats
from prolog.terms import Clause, compound, format_clause, variables

HEAD = {SPAN: "span"}
WRONG_FOR_A_TEST = 50  # A test that no right span passes is kept if this many wrong ones do.


class ModelInducer(SpanInducer[ModelRules]):
    def __init__(self, rules: ModelRules) -> None:
        super().__init__(rules, rules.corpus)
        self._searches: dict[tuple[str, Primitives, bool], Search] = {}

    def forget(self) -> None:
        """A search over stacked predictions is dropped too, since those depend on the rules."""
        super().forget()
        self._searches = {key: search for key, search in self._searches.items() if not key[2]}

    def _each_search(
        self, slot: Slot, primitives: Primitives, stacked: bool = False
    ) -> Iterator[Search]:
        """A search with the user's primitives alone, and then one with all the model's modes."""
        has_candidates = len(self.rules.candidates[slot.name].ids)
        for names in dict.fromkeys([primitives, ()]) if has_candidates else ():
            if (key := (slot.name, names, stacked)) not in self._searches:
                self._searches[key] = self._search(*key)
            yield self._searches[key]

    def _search(self, slot: str, names: Primitives, stacked: bool) -> Search:
        rules, candidates = self.rules, self.rules.candidates[slot]
        database, bias = rules.application.database, rules.model.bias
        modes = [
            each
            for each in (STACKED_MODES if stacked else bias.modes)
            if not names or any(named(name, name_of(each.goal)) for name in names)
        ]
        sorts = rules.sorts if "sorts" in bias.evidence else None
        space = RefinementSpace(database, modes, sorts, LOOKAHEAD, LOOKAHEAD)
        support = np.where(candidates.right | self.few, 1, 1 / WRONG_FOR_A_TEST)
        space.admit("span", candidates.ids, support)
        chains = Chains(space, Bindings.of({SPAN: candidates.ids}), HEAD)
        return Search(chains, np.random.default_rng(0))

    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterator[Change]:
        """More conditions for a clause, after the literal, if it is one, has been taken out."""
        clause, slot = element.clause, self.rules.slots[element.predicate]
        candidates = self.rules.candidates[slot.name]
        blamed = {row: fault.example for fault in faults for row in candidates.rows(fault.example)}
        if (weights := self._weights(element, list(blamed), faults[0].generalise)) is None:
            return
        stacked = self.rules.model.is_stacked(self.rules.rule[clause])
        for search in self._each_search(slot, primitives, stacked):
            if (found := best_clause(search, weights)) and found[0]:
                body, passed = readable_body(found[0], HEAD), set(found[1].tolist())
                goals = renamed(body, {SPAN: clause.node.clause.head.args[1]}, clause.node.term)
                aims = (e for row, e in blamed.items() if (row in passed) == faults[0].generalise)
                edits, title = self.rules.source.with_literals(element, goals)
                yield self._literal_change(edits, title, aims, len(found[0]))
                return

    def _weights(self, element: Element, blamed: list[int], generalise: bool) -> Floats | None:
        """The spans that the clause should cover, and those that it should not."""
        rule = self.rules.rule[element.clause]
        candidates = self.rules.candidates[self.rules.slots[element.predicate].name]
        weights, covered = np.zeros((2, len(candidates.ids))), candidates.covered(rule)
        wanted = candidates.right == (rule.strength >= 0)
        if element.kind != "clause":
            head, body, at = rule.clause.head, rule.clause.body, element.number
            if set(variables(body[at - 1])) & set(variables(body[at:])) - set(variables(head)):
                return None  # Later literals share its variables.
            try:
                shorter = Clause(head, body[: at - 1] + body[at:])
                loose = candidates.covered(replace(rule, clause=shorter))
            except SortalError:
                return None
            weights[1, loose] = ~wanted[loose]
        weights[:, covered] = [wanted[covered], np.zeros(len(covered))]
        weights[:, blamed] = [[2 * generalise], [2 * (not generalise)]]
        return weights

    def clauses(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> list[Change]:
        return self._cached(self._first_clauses, element.predicate, primitives)

    def _first_clauses(self, predicate: str, primitives: Primitives) -> list[Change]:
        searches = self._each_search(self.rules.slots[predicate], primitives)
        return next(filter(None, (list(self._clauses(predicate, s)) for s in searches)), [])

    def _clauses(self, predicate: str, search: Search) -> Iterator[Change]:
        rules, slot = self.rules, self.rules.slots[predicate]
        candidates = rules.candidates[slot.name]
        opening = (
            compound("candidate", DOC, slot.name, SPAN)
            if slot.shapes
            else compound("mention", DOC, SPAN)
        )
        labels = (f"{slot.name}_{n}" for n in count(1) if f"{slot.name}_{n}" not in rules.facts)
        is_labelled = any(label_of(rule.clause) for rule in slot.rules) or slot.shapes
        kind = "weight" if any(rule.kind == "weight" for rule in slot.rules) else "confidence"
        for steps, _, aims in self._covering(search, candidates.spans):
            head, body = compound(slot.predicate, DOC, SPAN), (opening, *readable_body(steps, HEAD))
            text = format_clause(Clause(head, body))
            title = f"add the clause {' '.join(text.split())}"
            if is_labelled:
                clause = Clause(head, (compound("rule", label := next(labels)), *body))
                rule = candidates.fitted(SlotRule(label, clause, 0, kind, 0.0), slot.rules)
                text = "\n" + format_rule(rule)
            edit = rules.source.following(rules.groups[predicate][-1], text)
            yield Change((edit,), title, aims, len(steps), max(2, len(steps)))
