"""New literals and clauses for a model, in the language that the learners use."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from ilp.extraction.bias import FRAME_MODES, LOOKAHEAD, TOKEN_MODES
from ilp.extraction.model import DOC, SPAN, Slot, SlotRule, label_of
from ilp.extraction.model_writing import format_rule
from ilp.induction.bindings import Bindings
from ilp.induction.chains import Chains
from ilp.induction.refinements import RefinementSpace
from ilp.induction.rules import readable_body
from ilp.induction.search import Search
from ilp.revision.clauses import fresh, literal_text, name_of
from ilp.revision.elements import Change, Element, Fault, named
from ilp.revision.spans import best_steps, covering
from ilp.revision.tags import FEW_DOCUMENTS
from prolog.printing import format_clause
from prolog.terms import ANONYMOUS, Clause, Term, Var, compound, substitute, variables

if TYPE_CHECKING:
    from ilp.revision.models import ModelRules

HEAD = {SPAN: "span"}
WRONG_FOR_A_TEST = 50  # A test that no right span passes is kept if this many wrong ones do.


class ModelInducer:
    def __init__(self, rules: "ModelRules") -> None:
        self.rules = rules
        self._searches: dict[object, Search] = {}
        self._offered: dict[object, list[Change]] = {}

    def forget(self) -> None:
        self._offered = {}

    def _each_search(self, slot: Slot, primitives: Sequence[str]) -> Iterator[Search]:
        """One with the user's primitives alone, and then one with everything."""
        ballot, rules = self.rules.ballots[slot.name], self.rules
        for names in dict.fromkeys([tuple(primitives), ()]) if len(ballot.ids) else ():
            if (slot.name, names) not in self._searches:
                modes = [
                    each
                    for each in (*TOKEN_MODES, *FRAME_MODES)
                    if not names or any(named(name, name_of(each.goal)) for name in names)
                ]
                database = rules.application.database
                space = RefinementSpace(database, modes, rules.sorts, LOOKAHEAD, LOOKAHEAD)
                few = self._few
                space.admit(
                    "span", ballot.ids, np.where(ballot.right | few, 1, 1 / WRONG_FOR_A_TEST)
                )
                chains = Chains(space, Bindings.of({SPAN: ballot.ids}), HEAD)
                self._searches[slot.name, names] = Search(chains, np.random.default_rng(0))
            yield self._searches[slot.name, names]

    @property
    def _few(self) -> bool:
        return len(self.rules.tags.documents) < FEW_DOCUMENTS

    def literals(
        self, clause: Element, faults: Sequence[Fault], primitives: Sequence[str]
    ) -> Iterator[Change]:
        """What tells the spans that a clause should cover from those for which it is blamed."""
        slot, rule = self.rules.slots[clause.predicate], self.rules.rule[clause]
        ballot = self.rules.ballots[slot.name]
        weights, covered = np.zeros((2, len(ballot.ids))), ballot.covered(rule)
        weights[0, covered] = ballot.right[covered] == (rule.strength >= 0)
        blamed = {row: fault.example for fault in faults for row in ballot.rows(fault.example)}
        weights[:, list(blamed)] = [[0], [2]]
        for search in self._each_search(slot, primitives):
            if (found := best_steps(search, weights)) and found[0]:
                names: dict[Var, Term] = {SPAN: clause.node.clause.head.args[1]}
                body = readable_body(found[0], HEAD)
                for var in (v for v in variables(body) if v not in (SPAN, ANONYMOUS)):
                    free = fresh(clause.node, var.name.rstrip("0123456789"))
                    names[var] = next(new for new in free if new not in names.values())
                goals = [substitute(goal, names) for goal in body]
                aims = frozenset(blamed[row] for row in blamed.keys() - set(found[1].tolist()))
                title = f"add {', '.join(map(literal_text, goals))} to {clause.name}"
                edit, size = self.rules.source.appended(clause, goals), len(found[0])
                yield Change((edit,), title, aims, size, size + (not self._few))
                return

    def clauses(self, predicate: str, primitives: tuple[str, ...]) -> list[Change]:
        if (predicate, primitives) not in self._offered:
            slot = self.rules.slots[predicate]
            searches = self._each_search(slot, primitives)
            found = (list(self._clauses(predicate, slot, search)) for search in searches)
            self._offered[predicate, primitives] = next(filter(None, found), [])
        return self._offered[predicate, primitives]

    def _clauses(self, predicate: str, slot: Slot, search: Search) -> Iterator[Change]:
        rules, ballot = self.rules, self.rules.ballots[slot.name]
        opening = (
            compound("candidate", DOC, slot.name, SPAN)
            if slot.shapes
            else compound("mention", DOC, SPAN)
        )
        labels = (f"{slot.name}_{n}" for n in count(1) if f"{slot.name}_{n}" not in rules.facts)
        is_labelled = any(label_of(rule.clause) for rule in slot.rules) or slot.shapes
        kind = "weight" if any(rule.kind == "weight" for rule in slot.rules) else "confidence"
        for steps, _, aims in covering(search, ballot.spans, rules.wrong, rules.false_alarm):
            head, body = compound(slot.predicate, DOC, SPAN), (opening, *readable_body(steps, HEAD))
            text = format_clause(Clause(head, body))
            title = f"add the clause {' '.join(text.split())}"
            if is_labelled:
                clause = Clause(head, (compound("rule", label := next(labels)), *body))
                rule = ballot.fitted(SlotRule(label, clause, 0, kind, 0.0), slot.rules)
                text = "\n" + format_rule(rule)
            edit = rules.source.following(rules.groups[predicate][-1], text)
            yield Change((edit,), title, aims, len(steps), max(2, len(steps)))
