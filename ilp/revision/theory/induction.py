"""New literals and clauses for a Prolog theory: the induction engine on the relevant examples.

The relevant examples are those whose label depends on the element. Running them with a spy in
the element's place gives the values of its variables, and those are what the engine learns from.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ilp.induction.background import Background
from ilp.induction.foil_loop import SearchLimits
from ilp.induction.problem import RelationalProblem
from ilp.induction.selection import size
from ilp.patterns.syntax.edits import Edit
from ilp.revision.elements import Change, Element, Example, in_order, named
from ilp.revision.prolog_source import NEGATIONS, fresh, literal_text, name_of
from ilp.revision.rule_graph import RuleGraph
from ilp.tasks.modes import Mode, flat_mode, mode
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.printing import format_clause, format_indicator
from prolog.terms import (
    ANONYMOUS,
    Clause,
    Compound,
    Term,
    Var,
    compound,
    substitute,
    subterms,
    variables,
)

if TYPE_CHECKING:
    from ilp.revision.theory.rules import Definitions, TheoryRules

LIMITS = SearchLimits(beam=2, steps=3)
NEGATIVE_COST = 2.0
ALLOWANCE = 100_000
CALL_INFERENCES = 100_000
FEW_EXAMPLES = 20  # With fewer, there is no telling noise from evidence.
MOST_HELPERS = 100  # A larger theory's own predicates are not tried as new literals.
_RELEVANT = "relevant#"
Rows = list[tuple[Term, ...]]


class Inducer:
    """For the theory as it now stands."""

    def __init__(self, rules: "TheoryRules") -> None:
        self.rules = rules
        self._offered: dict[object, list[Change]] = {}

    @property
    def task(self) -> Task:
        assert self.rules.task is not None
        return self.rules.task

    def literals(self, element: Element, primitives: tuple[str, ...]) -> list[Change]:
        if (element, primitives) not in self._offered:
            self._offered[element, primitives] = list(self._new_literals(element, primitives))
        return self._offered[element, primitives]

    def _new_literals(self, element: Element, primitives: Sequence[str]) -> Iterator[Change]:
        """More conditions for a clause, after the literal, if it is one, has been taken out."""
        rules, whole = self.rules, element.clause
        old: Clause = whole.node.clause
        dropped = element.number if element is not whole else 0
        body = tuple(goal for n, goal in enumerate(old.body, 1) if n != dropped)
        earlier = body[: dropped - 1] if dropped else body
        types = self._variable_types([old.head, *earlier])
        bound = set(variables((old.head, *(g for g in earlier if indicator(g) not in NEGATIONS))))
        known = [var for var in types if var in bound and not var.name.startswith("_")]
        own, at = indicator(old.head), whole.number - 1

        def having(*clauses: Clause) -> "Definitions":
            return {own: [*rules.defined[own][:at], *clauses, *rules.defined[own][at + 1 :]]}

        spy = having(Clause(old.head, (*body, _note(known), "fail")))
        with_it = rules.wrong_with(having(Clause(old.head, body))) if dropped else rules.wrong
        without = rules.wrong_with(having())
        keep, drop = self._rows(spy, without - with_it), self._rows(spy, with_it - without)
        head = [types[var] for var in known]
        for clause in self._learn(head, keep, drop, whole.predicate, primitives) if drop else ():
            goals = _fitted(clause, known, whole)
            if goals and goals != old.body[dropped - 1 : dropped]:
                yield from self._literal_change(element, goals)

    def _literal_change(self, element: Element, goals: tuple[Term, ...]) -> Iterator[Change]:
        text, clause = ", ".join(map(literal_text, goals)), element.clause
        if element is not clause:
            edit = Edit(*self.rules.source.bracketed(element.node), text)
            yield self._change(edit, f"replace {element.brief} with {text} in {clause.name}", goals)
            return
        try:
            edit = self.rules.source.appended(clause, goals)
        except SortalError:  # An annotation after the full stop belongs to the last literal.
            start = self.rules.source.bracketed(clause.node.literal_positions[-1])[0]
            edit = Edit(start, start, text + ", ")
        yield self._change(edit, f"add {text} to {clause.name}", goals)

    def clauses(self, predicate: str, primitives: tuple[str, ...]) -> list[Change]:
        if (predicate, primitives) not in self._offered:
            self._offered[predicate, primitives] = list(self._new_clauses(predicate, primitives))
        return self._offered[predicate, primitives]

    def _new_clauses(self, predicate: str, primitives: Sequence[str]) -> Iterator[Change]:
        rules = self.rules
        own = next(each for each in rules.defined if format_indicator(*each) == predicate)
        places = [n for n in range(own[1]) if (own, n) in self._types]
        if not places:
            return
        head = Compound(own[0], tuple(Var(f"Value{n + 1}") for n in range(own[1])))
        known = [head.args[n] for n in places]
        always = rules.wrong_with({own: [*rules.defined[own], Clause(head)]})
        spy = {own: [*rules.defined[own], Clause(head, (_note(known), "fail"))]}
        keep, drop = self._rows(spy, rules.wrong - always), self._rows(spy, always - rules.wrong)
        types = [self._types[own, n] for n in places]
        last = rules.groups[predicate][-1] if predicate in rules.groups else None
        for clause in self._learn(types, keep, drop, predicate, primitives):
            assert isinstance(clause.head, Compound)
            found = dict(zip(places, clause.head.args, strict=True))
            new = Compound(own[0], tuple(found.get(n, ANONYMOUS) for n in range(own[1])))
            text = format_clause(_named_like(Clause(new, clause.body), self._model(own)))
            if last is not None and "\n" not in last.text and last.text:
                text = " ".join(text.split("\n    "))
            title = f"add the clause {' '.join(text.split())}"
            if clause.body:
                change = self._change(rules.source.following(last, text), title, clause.body)
                # Between places that do equally well: a stub, and then the one nearest the top.
                depth = 1 + self._graph.depth(last, longest=False) if last else 0
                yield change._replace(extra=change.extra + depth / 100)

    def _model(self, predicate: tuple[str, int]) -> Term:
        """A head of the predicate, or else a call of it, to take variable names from."""
        clauses = [clause for each in self.rules.defined.values() for clause in each]
        goals = (*(c.head for c in clauses), *(g for c in clauses for g in subterms(c.body)))
        return next((goal for goal in goals if indicator(goal) == predicate), "")

    def _change(self, edit: Edit, title: str, goals: Sequence[Term]) -> Change:
        """An edit needs one example for each literal and constant that it picks from the data."""
        few, picked = len(self.rules.examples) < FEW_EXAMPLES, math.ceil(size(goals))
        keys = {part for example in self.rules.examples for part in subterms(example.goal or ())}
        constants = (part for part in subterms(tuple(goals)) if isinstance(part, str))
        names_one = any(constant in keys for constant in constants)
        return Change(
            (edit,), title, extra=picked, support=max(1 + names_one, 1 if few else picked)
        )

    def _rows(self, spy: "Definitions", examples: Iterable[Example]) -> Rows:
        notes = self.rules.noted(spy, in_order(examples))
        return list(dict.fromkeys(row for rows in notes for row in rows))

    def _learn(
        self, types: Sequence[str], keep: Rows, drop: Rows, revised: str, primitives: Sequence[str]
    ) -> Iterator[Clause]:
        """The best clause from the user's primitives, or if they give none, from all the modes."""
        if not keep or not types:
            return
        above = self._graph.callers(revised)
        modes = [each for each in self._modes if name_of(each.goal) not in above]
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
    def _graph(self) -> RuleGraph:
        return RuleGraph(self.rules)

    @cached_property
    def _database(self) -> Background:
        task = replace(self.task, heads=(flat_mode("none#", "+", ["none"]),), positives=())
        return Background(task, math.inf, CALL_INFERENCES)

    @cached_property
    def _types(self) -> dict[tuple[tuple[str, int], int], str]:
        """The type of each argument: the task's own, passed on through the theory's variables."""
        types: dict[tuple[tuple[str, int], int], str] = {}
        for declared in (*self.task.heads, *self.task.modes):
            for argument in declared.arguments if not declared.is_threshold else ():
                if argument.variable in declared.goal.args and declared.goal.name != "=":
                    place = declared.goal.indicator, declared.goal.args.index(argument.variable)
                    # The later of a column's inferred types is the one that has thresholds.
                    if place not in types or argument.type.endswith("_value"):
                        types[place] = argument.type
        clauses = [_places([c.head, *c.body]) for cs in self.rules.defined.values() for c in cs]
        count = -1
        while len(types) > count:
            count = len(types)
            for places in clauses:
                known = {var: types[place] for var, place in places if place in types}
                for var, place in places:
                    if var in known and place[0] in self.rules.defined:
                        types.setdefault(place, known[var])
        return types

    def _variable_types(self, goals: Sequence[Term]) -> dict[Var, str]:
        places = reversed(_places(goals))
        types = {var: self._types[place] for var, place in places if place in self._types}
        return {var: types[var] for var in variables(tuple(goals)) if var in types}

    @cached_property
    def _modes(self) -> list[Mode]:
        """The task's modes, a test for each predicate of the theory, and negated tests."""
        keys = {argument.type for head in self.task.heads for argument in head.inputs}
        own = (each for each in self.task.modes if each.goal.indicator not in self.rules.defined)
        modes = [_directed(each, keys) for each in own]
        for helper, clauses in self.rules.defined.items():
            types = [self._types.get((helper, n)) for n in range(helper[1])]
            if clauses and types and all(types) and len(self.rules.defined) <= MOST_HELPERS:
                modes.append(mode(helper[0], *(f"+{kind}" for kind in types)))
        unary = [m for m in modes if len(m.goal.args) == len(m.arguments) == 1 and not m.constants]
        denied = (mode(m.goal.name, f"+{m.arguments[0].type}") for m in unary)
        return list(dict.fromkeys([*modes, *(replace(each, negated=True) for each in denied)]))


def _directed(declared: Mode, keys: set[str]) -> Mode:
    """A fact about one example is looked up from that example, and leads to no other."""
    about = [argument for argument in declared.arguments if argument.type in keys]
    if declared.inputs or len(about) != 1 or about[0].direction != "-":
        return declared
    arguments = (replace(a, direction="+") if a in about else a for a in declared.arguments)
    return replace(declared, arguments=tuple(arguments))


def _best_clause(task: Task, database: Background) -> tuple[Clause, bool] | None:
    """The engine's best clause, and whether it excludes every negative example."""
    problem = RelationalProblem(task, database, np.random.default_rng(0))
    problem.sample_examples(np.zeros(len(problem.positive), bool))
    problem.set_lookahead_budget(ALLOWANCE)
    number, covers = problem.best_clause(problem.positive, problem.score(NEGATIVE_COST), LIMITS)
    if number is None:
        return None
    return problem.clause(number), not (covers & ~problem.positive).any()


def _note(terms: Sequence[Term]) -> Term:
    return compound(":", "sortal_revising", compound("note", tuple(terms)))


def _places(goals: Sequence[Term]) -> list[tuple[Var, tuple[tuple[str, int], int]]]:
    calls = (part for part in subterms(tuple(goals)) if isinstance(part, Compound))
    return [
        (argument, (call.indicator, place))
        for call in calls
        for place, argument in enumerate(call.args)
        if isinstance(argument, Var)
    ]


def _fitted(learned: Clause, known: Sequence[Var], clause: Element) -> tuple[Term, ...]:
    """A learned body in the variables of the clause that it joins."""
    assert isinstance(learned.head, Compound)
    names: dict[Var, Term] = {}
    equations = []
    for argument, own in zip(learned.head.args, known, strict=True):
        if isinstance(argument, Var) and argument not in names:
            names[argument] = own
        else:
            equations.append(compound("=", own, substitute(argument, names)))
    uses = Counter(part for part in subterms(learned.body) if isinstance(part, Var))
    for var in (var for var in uses if var not in names):
        free = (new for new in fresh(clause.node, _stem(var)) if new not in names.values())
        names[var] = next(free) if uses[var] > 1 else ANONYMOUS
    return (*equations, *(substitute(goal, names) for goal in learned.body))


def _stem(var: Var) -> str:
    """A variable is named after its type, unless that was inferred and has no real name."""
    return "Value" if "Arg" in var.name else var.name.rstrip("0123456789")


def _named_like(clause: Clause, old: Term) -> Clause:
    """A new clause with the head variables of an old one."""
    pairs = zip(getattr(clause.head, "args", ()), getattr(old, "args", ()), strict=False)
    names: dict[Var, Term] = {}
    for new, name in pairs:
        if isinstance(name, Var) and name.name[0] != "_" and name not in names.values():
            names[new] = name
    taken, uses = Counter[str](), Counter(p for p in subterms(clause.term) if isinstance(p, Var))
    names |= {var: ANONYMOUS for var, times in uses.items() if times == 1}
    for var in uses:
        while var not in names:
            taken[stem := _stem(var)] += 1
            if (name := Var(stem + str(taken[stem]) * (taken[stem] > 1))) not in names.values():
                names[var] = name
    return Clause.from_term(substitute(clause.term, names))
