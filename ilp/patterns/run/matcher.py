"""The compiled clauses, evaluated bottom-up over a batch of documents.

The goals of a clause are joined in the order that `plan` gives: the rarest first, and then those
that share variables with what is bound.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from case_frames.facts.tables import Facts
from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Answers, Columns, Database, JoinTooLarge
from ilp.patterns.compile.clauses import BACKWARDS, PREFIX, Definition
from ilp.patterns.compile.rule_base import RuleBase
from ilp.patterns.facts import Positions, pattern_tables
from ilp.patterns.run.built_ins import BuiltIns, distinct, select, total
from ilp.patterns.run.plugins import PluginResults, missing_plugins
from ilp.tasks.program import PrologProgram
from prolog.errors import SortalError
from prolog.interning import Ids, Tables
from prolog.terms import Clause, Compound, Term, Var, compound, conjunction, conjuncts, variables
from sorts.grammars import refuse

BUDGET, BUDGET_FOR_A_TOKEN = 3_000_000, 100  # Rows that the joins of one rule may make in a batch.
GROWTH = 2

# The arguments that a computed goal reads, and its cost against a look-up's of 1 to 2.
_COMPUTED = {
    **dict.fromkeys(("<", "=<", ">", ">=", "dial_same"), ((0, 1), 0.0)),
    "dial_between": ((0, 2), 20.0),
    "dial_document": ((0,), 2.0),
    "dial_text": ((0, 1, 2), 50.0),
    "dial_join": (tuple(range(7)), 50.0),
}
_NEGATION, _RANGE, _FOREIGN, _SCAN = 1.5, 30.0, 60.0, 1000.0
NARROWED = "dial_narrowed"  # `dial_within`, with a table and the column that has the answers.
CLEAR = "dial_clear"  # That no row of a table starts between two positions, as a skip asks.


class OverBudget(SortalError):
    def __init__(self) -> None:
        super().__init__("a pattern can match in too many ways", remedy="Bound its quantifiers.")


class Estimate(NamedTuple):
    """What is known about a table or a helper before it is called."""

    density: float  # Its number of answers, divided by the batch's positions.
    helper: bool = False
    loops: bool = False


class Matcher(Database):
    """A rule base and the facts of some documents. Each table is made when it is first needed."""

    def __init__(self, rules: RuleBase, facts: Facts) -> None:
        refuse(missing_plugins(rules.scope.required))
        self.rules, self.facts, self.positions = rules, facts, Positions(facts)
        program = PrologProgram(facts.hierarchy)
        for text, file, clauses in rules.files.prolog:
            program.add(text, file, clauses)
        facts.prepare_for([each for *_, clauses in rules.files.prolog for each in clauses])
        super().__init__(pattern_tables(self.positions), program)
        self.python = PluginResults()
        self.budget = BUDGET + BUDGET_FOR_A_TOKEN * len(facts.tokens)
        self._counts: dict[tuple[str, int], Ids] = {}
        self._begin({}, set())

    def _begin(self, stored: dict[str, Database], ready: set[str]) -> None:
        self._stored, self._ready, self._spent = stored, ready, 0
        self._estimates: dict[str, Estimate] = {}
        self._sorted: dict[tuple[str, int, int], Ids] = {}
        self.built_ins = BuiltIns(self.positions, self._spend)

    def with_rules(self, rules: RuleBase) -> "Matcher":
        """A matcher for edited rules, which keeps every table that the edits cannot affect."""
        refuse(missing_plugins(rules.scope.required))
        old, new = self.rules.definitions, rules.definitions
        stale = [
            name for name in new if old.get(name) is not new[name] and old.get(name) != new[name]
        ]
        callers: dict[str, list[str]] = {}
        for name, definition in new.items():
            for callee in definition.calls:
                callers.setdefault(callee, []).append(name)
        for name in stale:
            stale += callers.pop(name, ())
        other, kept = copy(self), self._ready.intersection(new).difference(stale)
        other.rules = rules
        other._begin({name: table for name, table in self._stored.items() if name in kept}, kept)
        return other

    def table(self, name: str) -> Ids:
        """All the answers of a definition, as ids, one row for each."""
        self.prepare(name)
        if name not in self._stored:
            self._store_all((name,))
        return self._rows(name)

    def prepare(self, name: str) -> None:
        """Evaluate all that a definition calls, and then itself unless it is of kind `demand`."""
        pending, definitions = [name], self.rules.definitions
        while pending:
            group = self.rules.cycles.get(pending[-1], (pending[-1],))
            calls = (callee for member in group for callee in definitions[member].calls)
            if pending[-1] in self._ready:
                pending.pop()
            elif lower := [c for c in calls if c not in self._ready and c not in group]:
                pending += lower
            else:
                if len(group) > 1 or definitions[group[0]].kind not in ("demand", "python"):
                    self._store_all(group)
                self._ready.update(group)

    def bindings(self, goals: Sequence[Term], known: Columns, keep: Sequence[Var]) -> Bindings:
        """The ways in which some goals hold, whose definitions have been prepared."""
        order = plan(goals, known, self._estimate)
        found = Bindings.of(known)
        needed, size = [set(keep)], len(found)
        for goal in reversed(order[1:]):
            needed.append(needed[-1].union(_variables(goal) or variables(goal)))
        for goal in order:
            # Removing duplicates costs more than a join, so it waits until the rows multiply.
            found = Bindings(np.arange(len(found)), found.columns)
            found = match(self, found, [goal], [*found.columns, *_variables(goal)])
            wanted = needed.pop()
            columns = {var: ids for var, ids in found.columns.items() if var in wanted}
            dropped, found = len(columns) < len(found.columns), Bindings(found.example, columns)
            if not len(found):
                return Bindings(found.example, dict.fromkeys(keep, found.example))
            if dropped and len(found) > GROWTH * max(size, len(self.positions) // GROWTH):
                found = found.take(distinct(list(columns.values()), len(found)))
                size = len(found)
        return found

    def solve(self, goal: Term, known: Columns, size: int) -> Answers:
        assert isinstance(goal, Compound)
        definition = self.rules.definitions.get(goal.name)
        if not size:
            nothing = np.empty(0, np.intp)
            return nothing, {var: nothing for var in _variables(goal) if var not in known}
        if goal.name in self.built_ins.goals:
            return self.built_ins.goals[goal.name](goal, known, size)
        if goal.name == CLEAR:
            return self.built_ins.clear(self._places(goal.args[2], 0), goal, known, size)
        if goal.name == NARROWED:
            return self.built_ins.within(goal, known, size, self._places(*goal.args[4:]))
        if definition is None:
            answers = super().solve(goal, known, size)
        elif definition.kind == "python":
            function = self.python.function(definition.name, definition.origin)
            answers = self.built_ins.apply(goal, known, size, definition.arity - 1, function)
        else:
            answers = self._answering(definition, goal, known).solve(goal, known, size)
        self._spend(len(answers[0]))
        return answers

    def renew_budget(self) -> None:
        self._spent = 0

    def _spend(self, rows: int) -> None:
        self._spent += rows
        if self._spent > self.budget:
            raise OverBudget

    def _rows(self, name: str) -> Ids:
        (rows,) = self._stored[name].tables.rows.values()
        return rows.astype(np.intp)

    def _places(self, name: Term, column: Term) -> Ids:
        """The distinct positions in one column of a table, in order."""
        assert isinstance(name, str) and isinstance(column, int)
        (rows,) = self._stored[name].tables.rows.values()
        if (key := (name, column, len(rows))) not in self._sorted:  # A recursive table grows.
            self._sorted[key] = np.unique(self.positions.numbers(rows[:, column].astype(np.intp)))
        return self._sorted[key]

    def _database(self, name: str, rows: Ids) -> Database:
        tables = Tables()
        tables.symbols = self.symbols
        tables.add(name, *rows.T)
        return Database(tables, self.program)

    def _answering(self, definition: Definition, goal: Compound, known: Columns) -> Database:
        """A table that has at least the answers that are asked for."""
        name = definition.name
        if name in self._stored:
            return self._stored[name]
        for place, term in enumerate(goal.args[:2]):
            if isinstance(term, Var) and term in known:
                asked, source = np.unique(known[term]), name
                if place and name in self.rules.cycles:
                    source += BACKWARDS
                if source in self.rules.definitions:
                    return self._database(name, self._fixpoint((source,), {place: asked})[source])
        self._stored[name] = self._database(name, self._fixpoint((name,), {})[name])
        return self._stored[name]

    def _store_all(self, group: tuple[str, ...]) -> None:
        definition, self._spent = self.rules.definitions[group[0]], 0
        try:
            if definition.kind == "facts":
                ids = self.symbols.ids(term for row in definition.rows for term in row)
                tables = {definition.name: ids.reshape(-1, definition.arity)}
            elif definition.kind in ("select", "total"):
                tables = {definition.name: self._summary(definition)}
            else:
                tables = self._fixpoint(group, {})
        except (OverBudget, JoinTooLarge):
            cause = f"passed its budget of {self.budget:,} partial matches"
            remedy = "Bound its quantifiers, as in {0,10}, shorten its skips, or add a fixed word."
            raise self._error(group, cause, remedy) from None
        except SortalError as error:
            raise error if error.file else self._error(group, f"failed: {error}", None) from None
        finally:
            self._spent = 0
        self._stored.update((name, self._database(name, rows)) for name, rows in tables.items())

    def _error(self, group: tuple[str, ...], cause: str, remedy: str | None) -> SortalError:
        rules = (rule for rules in self.rules.rules.values() for rule in rules)
        for rule in rules:
            if name := next((name for name in group if name in rule.definitions), None):
                origin = rule.definitions[name].origin
                return origin.problem(f"the rule {rule.label} {cause}", remedy)
        origin = self.rules.definitions[group[0]].origin
        return origin.problem(f"{origin.value} {cause}", remedy)

    def _summary(self, definition: Definition) -> Ids:
        (goal,) = definition.clauses[0].body
        assert isinstance(goal, Compound)
        source = goal.args[-1]
        assert isinstance(source, Compound)
        summarise = select if definition.kind == "select" else total
        rows = self._rows(source.name)
        return (summarise(goal, rows, self.positions) if len(rows) else rows)[:, : definition.arity]

    def _fixpoint(self, group: tuple[str, ...], asked: Mapping[int, Ids]) -> dict[str, Ids]:
        """Semi-naive iteration: each round joins only what the last one found."""
        definitions = [self.rules.definitions[name] for name in group]
        fresh = {}
        for definition in definitions:
            bases = [self._derive(c, c.body, _seeds(c, asked)) for c in _bases(definition, group)]
            fresh[definition.name] = _union(definition, bases)
        if group[0] not in self.rules.cycles:
            return fresh
        seen: dict[str, set[bytes]] = {name: set() for name in group}
        found: dict[str, list[Ids]] = {name: [] for name in group}
        linear = all(len(_recursive(c, group)) < 2 for d in definitions for c in d.clauses)
        while True:
            for name in group:
                fresh[name] = _unseen(fresh[name], seen[name])
                found[name].append(fresh[name])
                self._spend(len(fresh[name]))
                if not linear:
                    self._stored[name] = self._database(name, np.concatenate(found[name]))
            if not any(map(len, fresh.values())):
                return {name: np.concatenate(parts) for name, parts in found.items()}
            fresh = {d.name: _union(d, list(self._round(d, fresh))) for d in definitions}

    def _round(self, definition: Definition, fresh: Mapping[str, Ids]) -> Iterator[Ids]:
        for clause in definition.clauses:
            for goal in _recursive(clause, tuple(fresh)):
                rows, known = self._database(goal.name, fresh[goal.name]).solve(goal, {}, 1)
                if len(rows):
                    yield self._derive(clause, [g for g in clause.body if g is not goal], known)

    def _derive(self, clause: Clause, goals: Sequence[Term], known: Columns) -> Ids:
        head = clause.head
        assert isinstance(head, Compound)
        if self._density(goals) == 0:
            return np.empty((0, len(head.args)), np.intp)
        found = self.bindings(goals, known, _variables(head))
        columns = [self.built_ins.column(term, found.columns, len(found)) for term in head.args]
        return np.array(columns).T

    def _density(self, goals: Sequence[Term]) -> float:
        """The density of the rarest goal. It is 0 if a word that is needed is not in the batch."""
        estimates = (self._estimate(goal) for goal in goals if isinstance(goal, Compound))
        return min((found.density for found in estimates if found), default=1.0)

    def _estimate(self, goal: Compound) -> Estimate | None:
        name, size = goal.name, max(1, len(self.positions))
        if name in self._stored:
            return Estimate(len(self._stored[name].tables.rows[goal.indicator]) / size)
        if goal.indicator in self.tables:
            constants = (n for n, term in enumerate(goal.args) if not isinstance(term, Var))
            counts = [self._count(goal, place) for place in constants]
            return Estimate(min(counts, default=len(self.tables.rows[goal.indicator])) / size)
        if (definition := self.rules.definitions.get(name)) is None or definition.kind == "python":
            return None
        if name not in self._estimates:
            density = sum(self._density(clause.body) for clause in _bases(definition, (name,)))
            self._estimates[name] = Estimate(density, True, name in self.rules.cycles)
        return self._estimates[name]

    def _count(self, goal: Compound, place: int) -> int:
        if (goal.name, place) not in self._counts:
            self._counts[goal.name, place] = np.bincount(self.tables.rows[goal.indicator][:, place])
        counts, wanted = self._counts[goal.name, place], self.symbols.id(goal.args[place])
        return int(counts[wanted]) if wanted < len(counts) else 0


def _variables(goal: Term) -> list[Var]:
    return (
        [term for term in goal.args if isinstance(term, Var)] if isinstance(goal, Compound) else []
    )


def _recursive(clause: Clause, group: tuple[str, ...]) -> list[Compound]:
    return [goal for goal in clause.body if isinstance(goal, Compound) and goal.name in group]


def _bases(definition: Definition, group: tuple[str, ...]) -> list[Clause]:
    return [clause for clause in definition.clauses if not _recursive(clause, group)]


def _seeds(clause: Clause, asked: Mapping[int, Ids]) -> Columns:
    assert isinstance(clause.head, Compound)
    return {
        v: asked[n] for n, v in enumerate(clause.head.args) if n in asked and isinstance(v, Var)
    }


def _union(definition: Definition, parts: list[Ids]) -> Ids:
    parts = [part for part in parts if len(part)] or [np.empty((0, definition.arity), np.intp)]
    rows = np.concatenate(parts)
    return rows[distinct(list(rows.T), len(rows))]


def _unseen(rows: Ids, seen: set[bytes]) -> Ids:
    keys = np.ascontiguousarray(rows, np.int32).view(f"V{4 * rows.shape[1]}").ravel().tolist()
    new = np.array([key not in seen for key in keys], bool)
    seen.update(keys)
    return rows.compress(new, axis=0)


@dataclass
class _Goal:
    term: Compound
    variables: frozenset[Var]
    needs: frozenset[Var] = frozenset()
    cost: float = 0.0
    estimate: Estimate | None = None

    def price(self, bound: set[Var]) -> float | None:
        """What it costs to take this goal next, or None if it has to wait."""
        if not self.needs <= bound:
            return None
        free = self.variables - bound
        if self.term.name == "dial_within":
            return None if len(free) == 2 else _RANGE * len(free)
        if self.estimate is None:
            return self.cost
        density, helper, loops = self.estimate
        if free and free == self.variables:
            return _SCAN + density + loops
        if helper:
            return 10.0 + loops + min(density, 1.0)
        return min(density, 1.0) + bool(free)


def plan(
    goals: Sequence[Term], known: Collection[Var], estimate: Callable[[Compound], Estimate | None]
) -> list[Term]:
    """Order the goals greedily by cost. A goal whose inputs can never be bound is left out."""
    pending, bound, order = _described(goals, known, estimate), set(known), list[Term]()
    while pending:
        prices = [(p, n) for n, goal in enumerate(pending) if (p := goal.price(bound)) is not None]
        if not prices:
            break
        goal = pending.pop(min(prices)[1])
        if goal.term.name == "\\+":
            order.append(_negation(conjuncts(goal.term.args[0]), bound, estimate))
        elif goal.term.name == "dial_within":
            order.append(_narrowed(goal.term, bound, pending))
            bound |= goal.variables
        elif goal.term.name != "dial_position" or not goal.variables <= bound:
            order.append(goal.term)
            bound |= goal.variables
    return order


def _narrowed(within: Compound, bound: set[Var], pending: Sequence[_Goal]) -> Compound:
    """A range of positions, narrowed to those at which a table that is joined later has rows."""
    for column, position in enumerate(reversed(within.args[:2])):
        tables = [
            (goal.estimate.density, goal.term.name)
            for goal in pending
            if goal.estimate and not goal.estimate.helper and goal.term.name.startswith(PREFIX)
            if position not in bound and goal.term.args[column : column + 1] == (position,)
        ]
        if tables:
            return compound(NARROWED, *within.args, min(tables)[1], column)
    return within


def _negation(
    goals: Sequence[Term], bound: set[Var], estimate: Callable[[Compound], Estimate | None]
) -> Term:
    match goals:
        case Compound("dial_between", (start, inner, end)), Compound(name, (at, *rest)) as test:
            table = name.startswith(PREFIX) and (found := estimate(test)) and not found.helper
            free = {term for term in (at, *rest) if isinstance(term, Var)} - bound
            if table and at == inner and len(free) == len(test.args):
                return compound(CLEAR, start, end, name)
    always = compound("dial_same", 0, 0)
    return compound("\\+", conjunction(tuple(plan(goals, bound, estimate)) or (always,)))


def _described(
    terms: Sequence[Term], known: Collection[Var], estimate: Callable[[Compound], Estimate | None]
) -> list[_Goal]:
    goals: list[_Goal] = []
    earlier, computed = set(known), set[Var]()
    for term in terms:
        assert isinstance(term, Compound)
        negated = term.name == "\\+"
        own = frozenset(variables(term) if negated else (a for a in term.args if type(a) is Var))
        goal = _Goal(term, own, own & earlier, _NEGATION if negated else _FOREIGN)
        if term.name in _COMPUTED:
            places, goal.cost = _COMPUTED[term.name]
            goal.needs = own.intersection(term.args[place] for place in places)
            computed |= own - earlier - goal.needs
        elif term.name == "dial_within":
            goal.needs = frozenset()
        elif not negated and (found := estimate(term)) is not None:
            goal.needs, goal.estimate = own & computed, found
        goals.append(goal)
        earlier |= frozenset() if negated else own
    return goals
