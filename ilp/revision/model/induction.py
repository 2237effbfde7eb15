"""New literals and clauses for a model, in the language that the learners use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.induction.clauses import readable_body
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.models.clausal.writer import format_rule
from ilp.models.features.modes import LOOKAHEAD, STACKED_MODES
from ilp.models.rule_set import DOC, SPAN, Slot, SlotRule, label_of
from ilp.patterns.syntax.edits import Edit
from ilp.revision.corpus import FEW_DOCUMENTS
from ilp.revision.elements import Change, Element, Fault, named
from ilp.revision.induction import best_steps, covering
from ilp.revision.prolog_source import fresh, literal_text, name_of
from prolog.errors import SortalError
from prolog.interning import Floats
from prolog.printing import format_clause
from prolog.terms import ANONYMOUS, Clause, Term, Var, compound, substitute, variables

if TYPE_CHECKING:
    from ilp.revision.model.rules import ModelRules

HEAD = {SPAN: "span"}
WRONG_FOR_A_TEST = 50  # A test that no right span passes is kept if this many wrong ones do.


class ModelInducer:
    def __init__(self, rules: "ModelRules") -> None:
        self.rules = rules
        self._searches: dict[tuple[str, tuple[str, ...], bool], Search] = {}
        self._offered: dict[object, list[Change]] = {}

    def forget(self) -> None:
        """The rules have changed, and with them the stacked predictions."""
        self._offered = {}
        self._searches = {key: search for key, search in self._searches.items() if not key[2]}

    def _each_search(
        self, slot: Slot, primitives: Sequence[str], stacked: bool = False
    ) -> Iterator[Search]:
        """One with the user's primitives alone, and then one with all the model's modes."""
        has_candidates = len(self.rules.candidates[slot.name].ids)
        for names in dict.fromkeys([tuple(primitives), ()]) if has_candidates else ():
            if (key := (slot.name, names, stacked)) not in self._searches:
                self._searches[key] = self._search(*key)
            yield self._searches[key]

    def _search(self, slot: str, names: tuple[str, ...], stacked: bool) -> Search:
        rules, candidates = self.rules, self.rules.candidates[slot]
        database, bias = rules.application.database, rules.model.bias
        modes = [
            each
            for each in (STACKED_MODES if stacked else bias.modes)
            if not names or any(named(name, name_of(each.goal)) for name in names)
        ]
        sorts = rules.sorts if "sorts" in bias.evidence else None
        space = RefinementSpace(database, modes, sorts, LOOKAHEAD, LOOKAHEAD)
        support = np.where(candidates.right | self._few, 1, 1 / WRONG_FOR_A_TEST)
        space.admit("span", candidates.ids, support)
        chains = Chains(space, Bindings.of({SPAN: candidates.ids}), HEAD)
        return Search(chains, np.random.default_rng(0))

    @property
    def _few(self) -> bool:
        return len(self.rules.tags.documents) < FEW_DOCUMENTS

    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """More conditions for a clause, after the literal, if it is one, has been taken out."""
        clause, slot = element.clause, self.rules.slots[element.predicate]
        candidates = self.rules.candidates[slot.name]
        blamed = {row: fault.example for fault in faults for row in candidates.rows(fault.example)}
        if (weights := self._weights(element, list(blamed), faults[0].generalise)) is None:
            return
        stacked = self.rules.model.is_stacked(self.rules.rule[clause])
        for search in self._each_search(slot, primitives, stacked):
            if (found := best_steps(search, weights)) and found[0]:
                goals, size = _fitted(readable_body(found[0], HEAD), clause), len(found[0])
                passed, text = set(found[1].tolist()), ", ".join(map(literal_text, goals))
                aims = (e for row, e in blamed.items() if (row in passed) == faults[0].generalise)
                title, edit = f"add {text} to", self.rules.source.appended(clause, goals)
                if element is not clause:
                    title = f"replace {element.brief} with {text} in"
                    edit = Edit(*self.rules.source.bracketed(element.node), text)
                support = size + (not self._few)
                yield Change((edit,), f"{title} {clause.name}", frozenset(aims), size, support)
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
                loose = candidates.covered(
                    replace(rule, clause=Clause(head, body[: at - 1] + body[at:]))
                )
            except SortalError:
                return None
            weights[1, loose] = ~wanted[loose]
        weights[:, covered] = [wanted[covered], np.zeros(len(covered))]
        weights[:, blamed] = [[2 * generalise], [2 * (not generalise)]]
        return weights

    def clauses(self, predicate: str, primitives: tuple[str, ...]) -> list[Change]:
        if (predicate, primitives) not in self._offered:
            slot = self.rules.slots[predicate]
            searches = self._each_search(slot, primitives)
            found = (list(self._clauses(predicate, slot, search)) for search in searches)
            self._offered[predicate, primitives] = next(filter(None, found), [])
        return self._offered[predicate, primitives]

    def _clauses(self, predicate: str, slot: Slot, search: Search) -> Iterator[Change]:
        rules, candidates = self.rules, self.rules.candidates[slot.name]
        opening = (
            compound("candidate", DOC, slot.name, SPAN)
            if slot.shapes
            else compound("mention", DOC, SPAN)
        )
        labels = (f"{slot.name}_{n}" for n in count(1) if f"{slot.name}_{n}" not in rules.facts)
        is_labelled = any(label_of(rule.clause) for rule in slot.rules) or slot.shapes
        kind = "weight" if any(rule.kind == "weight" for rule in slot.rules) else "confidence"
        for steps, _, aims in covering(search, candidates.spans, rules.wrong, rules.false_alarm):
            head, body = compound(slot.predicate, DOC, SPAN), (opening, *readable_body(steps, HEAD))
            text = format_clause(Clause(head, body))
            title = f"add the clause {' '.join(text.split())}"
            if is_labelled:
                clause = Clause(head, (compound("rule", label := next(labels)), *body))
                rule = candidates.fitted(SlotRule(label, clause, 0, kind, 0.0), slot.rules)
                text = "\n" + format_rule(rule)
            edit = rules.source.following(rules.groups[predicate][-1], text)
            yield Change((edit,), title, aims, len(steps), max(2, len(steps)))


def _fitted(body: tuple[Term, ...], clause: Element) -> list[Term]:
    """Induced literals, in the variables of the clause that they join."""
    names: dict[Var, Term] = {SPAN: clause.node.clause.head.args[1]}
    for var in (var for var in variables(body) if var not in (SPAN, ANONYMOUS)):
        free = fresh(clause.node, var.name.rstrip("0123456789"))
        names[var] = next(new for new in free if new not in names.values())
    return [substitute(goal, names) for goal in body]
