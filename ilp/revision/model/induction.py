"""Inducing literals and clauses for a model, with the modes that it was learned with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from ilp.engine.bindings import Bindings
from ilp.induction.clauses import readable_body
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.learners.examples import TupleExamples
from ilp.models.clausal.writer import format_rule
from ilp.models.features.modes import (
    CONTEXT_MODES,
    LOOKAHEAD,
    PAIR_FRAME_MODES,
    PAIR_MODES,
    STACKED_MODES,
)
from ilp.models.rule_set import DOC, Slot, SlotRule, label_of
from ilp.revision.elements import Change, Element, Fault, named
from ilp.revision.induction import Primitives, SpanInducer, best_clause
from ilp.revision.model.candidates import Candidates
from ilp.revision.model.rules import ModelRules
from ilp.revision.prolog_source import name_of, renamed
from ilp.tasks.modes import Mode, mode
from ilp.tasks.program import indicator
from prolog.errors import SortalError
from prolog.interning import Floats, Mask
from prolog.terms import ANONYMOUS, Clause, Term, compound, conjuncts, format_clause, variables

WRONG_FOR_A_TEST = 50  # A test that no right candidate passes is kept if this many wrong ones do.
SHARED_EVENT = mode("role", "+event", "#role", "+span")  # For fillers that have no pair facts.


class ModelInducer(SpanInducer[ModelRules]):
    def __init__(self, rules: ModelRules) -> None:
        super().__init__(rules, rules.corpus)
        self._searches: dict[tuple[Candidates, Primitives, bool], Search] = {}

    def forget(self) -> None:
        """A search is dropped too if its stacked predictions, fills or program are out of date."""
        super().forget()
        rules = self.rules
        self._searches = {
            (candidates, names, stacked): search
            for (candidates, names, stacked), search in self._searches.items()
            if not stacked and rules.is_current(candidates)
            if search.refiner.space.database is rules.application.database
        }

    def _each_search(
        self, candidates: Candidates, primitives: Primitives, stacked: bool = False
    ) -> Iterator[Search]:
        """A search with the user's primitives alone, and then one with all the model's modes."""
        for names in dict.fromkeys([primitives, ()]) if len(candidates.right) else ():
            if (key := (candidates, names, stacked)) not in self._searches:
                self._searches[key] = self._search(*key)
            yield self._searches[key]

    def _modes(self, candidates: Candidates) -> list[Mode]:
        """Those with which the part was learned."""
        bias, part = self.rules.model.bias, candidates.part
        if isinstance(part, Slot):
            return [*bias.modes, *(CONTEXT_MODES if part.decoder == "distinct" else ())]
        frames = PAIR_FRAME_MODES if candidates.examples.pairs else [SHARED_EVENT]
        context = CONTEXT_MODES if part.kind == "record" else ()
        return [*bias.modes, *PAIR_MODES, *context, *(frames if "frames" in bias.evidence else ())]

    def _search(self, candidates: Candidates, names: Primitives, stacked: bool) -> Search:
        rules, examples = self.rules, candidates.examples
        modes = [
            each
            for each in (STACKED_MODES if stacked else self._modes(candidates))
            if not names or any(named(name, name_of(each.goal)) for name in names)
        ]
        sorts = rules.sorts if "sorts" in rules.model.bias.evidence else None
        space = RefinementSpace(rules.application.database, modes, sorts, LOOKAHEAD, LOOKAHEAD)
        support = np.where(candidates.right | self.few, 1, 1 / WRONG_FOR_A_TEST)
        for var, ids in examples.columns.items():
            space.admit(examples.types[var], ids, support)
        chains = Chains(space, Bindings.of(examples.columns), examples.types)
        return Search(chains, np.random.default_rng(0))

    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterator[Change]:
        """More conditions for a clause, after the literal, if it is one, has been taken out."""
        rule, generalise = self.rules.rule[element.clause], faults[0].generalise
        if (candidates := self.rules.candidates(element.predicate)) is None:
            return
        wanted = candidates.right == (rule.strength >= 0)
        rows = ((row, fault.example) for fault in faults for row in candidates.rows(fault.example))
        blamed = {row: example for row, example in rows if wanted[row] == generalise}
        if (weights := self._weights(element, candidates, wanted)) is None:
            return
        weights[:, list(blamed)] = [[2 * generalise], [2 * (not generalise)]]
        stacked = isinstance(candidates.part, Slot) and self.rules.model.is_stacked(rule)
        for search in self._each_search(candidates, primitives, stacked):
            if (found := best_clause(search, weights)) and found[0]:
                body, passed = (
                    readable_body(found[0], candidates.examples.types),
                    set(found[1].tolist()),
                )
                aims = (e for row, e in blamed.items() if (row in passed) == generalise)
                goals = _in_clause(body, candidates.examples, element)
                edits, title = self.rules.source.with_literals(element, goals)
                yield self._literal_change(edits, title, aims, len(found[0]))
                return

    def _weights(self, element: Element, candidates: Candidates, wanted: Mask) -> Floats | None:
        """The candidates that the clause should cover, and those that it should not."""
        rule = self.rules.rule[element.clause]
        weights, covered = np.zeros((2, len(wanted))), candidates.covered(rule)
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
        return weights

    def clauses(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> list[Change]:
        return self.cached(self._first_clauses, element.predicate, primitives)

    def _first_clauses(self, predicate: str, primitives: Primitives) -> list[Change]:
        if (candidates := self.rules.candidates(predicate)) is None:
            return []
        searches = self._each_search(candidates, primitives)
        found = (list(self._clauses(predicate, candidates, search)) for search in searches)
        return next(filter(None, found), [])

    def _clauses(self, predicate: str, candidates: Candidates, search: Search) -> Iterator[Change]:
        rules, part, examples = self.rules, self.rules.parts[predicate], candidates.examples
        labels = (f"{part.name}_{n}" for n in count(1) if f"{part.name}_{n}" not in rules.facts)
        is_learned = part.shapes if isinstance(part, Slot) else part.shape
        is_labelled = any(label_of(rule.clause) for rule in part.rules) or is_learned
        kind = "weight" if any(rule.kind == "weight" for rule in part.rules) else "confidence"
        for steps, _, aims in self._covering(search, candidates.labelled(rules.wrong)):
            conditions = readable_body(steps, examples.types)
            opening, *pairs = examples.openings(conditions)
            head = compound(part.predicate, DOC, *examples.spans)
            body = *conjuncts(opening), *pairs, *conditions
            text = format_clause(Clause(head, body))
            title = f"add the clause {' '.join(text.split())}"
            if is_labelled:
                clause = Clause(head, (compound("rule", label := next(labels)), *body))
                rule = candidates.fitted(SlotRule(label, clause, 0, kind, 0.0), part.rules)
                text = "\n" + format_rule(rule)
            edit = rules.source.following(rules.groups[predicate][-1], text)
            yield Change((edit,), title, aims, len(steps), max(2, len(steps)))


def _in_clause(body: tuple[Term, ...], examples: TupleExamples, element: Element) -> list[Term]:
    """Induced literals in the variables of an element's clause, after any `pair` it lacks."""
    source = element.clause.node
    names = dict(zip(examples.spans, source.clause.head.args[1:], strict=True))
    earlier = source.clause.body[: None if element.kind == "clause" else element.number - 1]
    pairs = {goal.args[:2]: goal.args[2] for goal in earlier if indicator(goal) == ("pair", 3)}
    for (one, other), var in examples.pairs.items():
        if (known := pairs.get((names[one], names[other]), ANONYMOUS)) != ANONYMOUS:
            names[var] = known
    lacking = (goal for goal in examples.openings(body)[1:] if variables(goal)[-1] not in names)
    return renamed((*lacking, *body), names, source.term)
