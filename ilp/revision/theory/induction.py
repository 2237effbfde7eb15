"""Inducing literals and clauses for a Prolog theory, from the examples that depend on an element.

Those examples are run with a goal in the element's place that records the values of its variables.
The values are the positive and negative examples of a small task, for which one clause is learned.
"""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ilp.induction.background import Background
from ilp.induction.description_length import size
from ilp.induction.foil_loop import SearchLimits
from ilp.induction.problem import RelationalProblem
from ilp.revision.elements import Change, Edits, Element, Example, Fault, in_order, named
from ilp.revision.induction import FEW_EXAMPLES, Inducer, Primitives
from ilp.revision.prolog_source import is_anonymous, is_editable, name_of, renamed
from ilp.revision.rule_graph import RuleGraph
from ilp.revision.theory.rules import TheoryRules
from ilp.revision.theory.runner import Definitions, note
from ilp.revision.theory.vocabulary import Vocabulary
from ilp.tasks.modes import flat_mode
from ilp.tasks.program import Indicator, indicator
from ilp.tasks.task import Task
from prolog.calls import NEGATIONS
from prolog.deadline import seconds_left
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    Term,
    Var,
    compound,
    format_clause,
    format_indicator,
    substitute,
    subterms,
    variables,
)

LIMITS = SearchLimits(beam=2, steps=3)
NEGATIVE_COST = 2.0
LOOKAHEAD_BUDGET = 100_000
CALL_INFERENCES = 100_000
_RELEVANT = "relevant#"
Rows = list[tuple[Term, ...]]


class TheoryInducer(Inducer[TheoryRules]):
    def forget(self) -> None:
        super().forget()
        for name in "_graph", "_database", "vocabulary":
            vars(self).pop(name, None)

    @property
    def task(self) -> Task:
        assert self.rules.task is not None
        return self.rules.task

    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> list[Change]:
        if not is_editable(element.clause):
            return []
        return self.cached(self._new_literals, element, primitives)

    def _new_literals(self, element: Element, primitives: Sequence[str]) -> Iterator[Change]:
        """More conditions for a clause, after the literal, if it is one, has been taken out."""
        rules, whole = self.rules, element.clause
        old: Clause = whole.node.clause
        dropped = element.number if element is not whole else 0
        known, keep, drop = self.bindings(element)
        head = list(known.values())
        for clause in self._learn(head, keep, drop, whole.predicate, primitives) if drop else ():
            goals = fitted(clause, list(known), whole)
            if goals and goals != old.body[dropped - 1 : dropped]:
                yield self.counted(*rules.source.with_literals(element, goals), goals)

    def bindings(self, element: Element) -> tuple[dict[Var, str], Rows, Rows]:
        """A clause's typed variables, with their values in the proofs to keep and to exclude.

        If the element is a literal, the clause is taken without it.
        """
        rules, whole = self.rules, element.clause
        old: Clause = whole.node.clause
        dropped = element.number if element is not whole else 0
        body = tuple(goal for n, goal in enumerate(old.body, 1) if n != dropped)
        earlier = body[: dropped - 1] if dropped else body
        types = self.vocabulary.variable_types([old.head, *earlier])
        bound = set(variables((old.head, *(g for g in earlier if indicator(g) not in NEGATIONS))))
        known = {var: kind for var, kind in types.items() if var in bound and var.name[0] != "_"}
        own, at = indicator(old.head), whole.number - 1

        def having(*clauses: Clause) -> Definitions:
            return {own: [*rules.defined[own][:at], *clauses, *rules.defined[own][at + 1 :]]}

        spy = having(Clause(old.head, (*body, note(tuple(known)), "fail")))
        with_it = rules.wrong_with(having(Clause(old.head, body))) if dropped else rules.wrong
        without = rules.wrong_with(having())
        return known, self._rows(spy, without - with_it), self._rows(spy, with_it - without)

    def clauses(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> list[Change]:
        return self.cached(self._new_clauses, element.calls or element.predicate, primitives)

    def _new_clauses(self, predicate: str, primitives: Sequence[str]) -> Iterator[Change]:
        rules = self.rules
        own = next(each for each in rules.defined if format_indicator(*each) == predicate)
        places = [n for n in range(own[1]) if (own, n) in self.vocabulary.types]
        if not places:
            return
        keep, drop = self.missing_calls(own, places)
        types = [self.vocabulary.types[own, n] for n in places]
        for clause in self._learn(types, keep, drop, predicate, primitives):
            assert isinstance(clause.head, Compound)
            found = dict(zip(places, clause.head.args, strict=True))
            new = Compound(own[0], tuple(found.get(n, ANONYMOUS) for n in range(own[1])))
            if clause.body:
                yield self.adding(Clause(new, clause.body))

    def missing_calls(self, own: Indicator, places: Sequence[int]) -> tuple[Rows, Rows]:
        """Values at these places for which a predicate should succeed, and should go on failing."""
        rules = self.rules
        head = Compound(own[0], tuple(Var(f"Value{n + 1}") for n in range(own[1])))
        known = tuple(head.args[n] for n in places)
        always = rules.wrong_with({own: [*rules.defined[own], Clause(head)]})
        spy = {own: [*rules.defined[own], Clause(head, (note(known), "fail"))]}
        return self._rows(spy, rules.wrong - always), self._rows(spy, always - rules.wrong)

    def adding(self, clause: Clause) -> Change:
        """A new clause, after those of its predicate and in their style."""
        rules, own = self.rules, indicator(clause.head)
        last = rules.groups.get(name_of(clause.head), [None])[-1]
        text = format_clause(
            _named_like(_with_constants_in_the_head(clause), self._naming_goal(own))
        )
        if all("\n" not in each.text for each in ([last] if last and last.text else rules.clauses)):
            text = " ".join(text.split("\n    "))
        title = f"add the clause {' '.join(text.split())}"
        change = self.counted((rules.source.following(last, text),), title, clause.body)
        # Ties go to a stub, and then to the predicate nearest the top.
        depth = 1 + self._graph.depth(last, longest=False) if last else 0
        return change._replace(extra=max(1, change.extra) + depth / 100)

    def _naming_goal(self, predicate: tuple[str, int]) -> Term:
        """A head of the predicate, or else a call of it, to take variable names from."""
        clauses = [clause for each in self.rules.defined.values() for clause in each]
        goals = (*(c.head for c in clauses), *(g for c in clauses for g in subterms(c.body)))
        own = (goal for goal in goals if indicator(goal) == predicate)
        return max(own, key=_named_arguments, default="")

    def counted(self, edits: Edits, title: str, goals: Sequence[Term]) -> Change:
        """An edit needs one example for each literal and constant that it picks from the data."""
        few, picked = len(self.rules.examples) < FEW_EXAMPLES, math.ceil(size(goals))
        constants = (part for part in subterms(tuple(goals)) if isinstance(part, str))
        names_one = any(constant in self._keys for constant in constants)
        support = max(1 + names_one, 1 if few else picked)
        return Change(edits, title, extra=picked, support=support)

    @cached_property
    def _keys(self) -> set[str]:
        return {part for part in subterms(tuple(self.rules.goals)) if isinstance(part, str)}

    def _rows(self, spy: Definitions, examples: Iterable[Example]) -> Rows:
        notes = self.rules.noted(spy, in_order(examples))
        return list(dict.fromkeys(row for rows in notes for row in rows))

    def _learn(
        self, types: Sequence[str], keep: Rows, drop: Rows, revised: str, primitives: Sequence[str]
    ) -> Iterator[Clause]:
        """The best clause from the user's primitives, or if they give none, from all the modes."""
        if not keep or not types:
            return
        above = self._graph.callers(revised)
        modes = [each for each in self.vocabulary.modes if name_of(each.goal) not in above]
        first = [
            each
            for each in modes
            if each.is_threshold or any(named(name, name_of(each.goal)) for name in primitives)
        ]
        excluded = set(drop)
        positives = tuple(Compound(_RELEVANT, row) for row in keep if row not in excluded)
        negatives = tuple(Compound(_RELEVANT, row) for row in drop)
        head = flat_mode(_RELEVANT, "+" * len(types), types)
        limits = replace(self.task.bias, min_positives=1, max_clauses=None, max_variables=None)
        for usable in [first, modes] if primitives else [modes]:
            examples = {"positives": positives, "negatives": negatives}
            task = replace(self.task, heads=(head,), modes=tuple(usable), bias=limits, **examples)  # type: ignore[arg-type]
            if positives and (found := _best_clause(task, self._database)):
                yield found[0]
                if found[1]:
                    return

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.rules, self.task)

    @cached_property
    def _graph(self) -> RuleGraph:
        return RuleGraph(self.rules)

    @cached_property
    def _database(self) -> Background:
        task = replace(self.task, heads=(flat_mode("none#", "+", ["none"]),), positives=())
        return Background(task, time.monotonic() + seconds_left(), CALL_INFERENCES)


def _best_clause(task: Task, database: Background) -> tuple[Clause, bool] | None:
    """The engine's best clause, and whether it excludes every negative example."""
    problem = RelationalProblem(task, database, np.random.default_rng(0))
    problem.sample_examples(np.zeros(len(problem.positive), bool))
    problem.set_lookahead_budget(LOOKAHEAD_BUDGET)
    number, covers = problem.best_clause(problem.positive, problem.score(NEGATIVE_COST), LIMITS)
    if number is None:
        return None
    return problem.clause(number), not (covers & ~problem.positive).any()


def fitted(learned: Clause, known: Sequence[Var], clause: Element) -> tuple[Term, ...]:
    """A learned body in the variables of the clause that it joins."""
    assert isinstance(learned.head, Compound)
    names: dict[Var, Term] = {}
    equations = []
    for argument, own in zip(learned.head.args, known, strict=True):
        if isinstance(argument, Var) and argument not in names:
            names[argument] = own
        else:
            equations.append(compound("=", own, substitute(argument, names)))
    return (*equations, *renamed(learned.body, names, clause.node.term))


def _named_arguments(goal: Term) -> int:
    arguments = set(getattr(goal, "args", ()))
    return sum(isinstance(each, Var) and not is_anonymous(each) for each in arguments)


def _named_like(clause: Clause, old: Term) -> Clause:
    """A new clause with the head variables of an old one."""
    pairs = zip(getattr(clause.head, "args", ()), getattr(old, "args", ()), strict=False)
    names: dict[Var, Term] = {}
    for new, name in pairs:
        if isinstance(name, Var) and name.name[0] != "_" and name not in names.values():
            names[new] = name
    uses = Counter(subterms(clause.term))
    repeated = {var: name for var, name in names.items() if uses[var] > 1}
    return Clause.from_term(renamed((clause.term,), repeated)[0])


def _with_constants_in_the_head(clause: Clause) -> Clause:
    """`p(X) :- X = a` is written `p(a)`."""
    for goal in clause.body:
        match goal:
            case Compound("=", (Var() as var, value)) if var in variables(
                clause.head
            ) and not variables(value):
                rest = Clause(clause.head, tuple(each for each in clause.body if each is not goal))
                return _with_constants_in_the_head(
                    Clause.from_term(substitute(rest.term, {var: value}))
                )
    return clause
