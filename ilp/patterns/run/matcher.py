"""The compiled clauses, evaluated bottom-up over a batch of documents by the one matcher."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np

from case_frames.facts.tables import Facts
from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Answers, Columns, Database, JoinTooLarge
from ilp.patterns.compile.clauses import BACKWARDS, Definition
from ilp.patterns.compile.rule_base import RuleBase
from ilp.patterns.facts import Positions, pattern_tables
from ilp.patterns.run.built_ins import Arithmetic, distinct, select, total
from ilp.patterns.run.goal_order import AIMED, CLEAR, Estimate, plan
from ilp.patterns.run.plugins import Answered, missing_plugins
from ilp.tasks.program import Program
from prolog.errors import SortalError
from prolog.interning import Ids, Tables
from prolog.terms import Clause, Compound, Term, Var, variables
from sorts.grammars import refuse

BUDGET, BUDGET_FOR_A_TOKEN = 3_000_000, 100  # Rows that the joins of one rule may make in a batch.
GROWTH = 2


class OverBudget(SortalError):
    def __init__(self) -> None:
        super().__init__("a pattern can match in too many ways", remedy="Bound its quantifiers.")


class Matcher(Database):
    """A rule base and the facts of some documents. Each table is made when it is first needed."""

    def __init__(self, rules: RuleBase, facts: Facts) -> None:
        refuse(missing_plugins(rules.scope.required))
        self.rules, self.facts, self.positions = rules, facts, Positions(facts)
        program = Program()
        for text, file, clauses in rules.files.prolog:
            program.add(text, file, clauses)
        super().__init__(pattern_tables(self.positions), program)
        self.python = Answered()
        self.budget = BUDGET + BUDGET_FOR_A_TOKEN * len(facts.tokens)
        self._counts: dict[tuple[str, int], Ids] = {}
        self._begin({}, set())

    def __enter__(self) -> Self:
        return self

    def _begin(self, stored: dict[str, Database], ready: set[str]) -> None:
        self._stored, self._ready, self._spent = stored, ready, 0
        self._estimates: dict[str, Estimate] = {}
        self._sorted: dict[tuple[str, int, int], Ids] = {}
        self.arithmetic = Arithmetic(self.positions, self._spend)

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
        """Work out a definition, unless that waits for a demand, after all that it calls."""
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
        found = Bindings.of(known) if known else Bindings(np.zeros(1, np.intp), {})
        needed, size = [set(keep)], len(found)
        for goal in reversed(order[1:]):
            needed.append(needed[-1].union(_variables(goal) or variables(goal)))
        for goal in order:
            # Sorting out duplicates costs more than a join, so it waits until the rows multiply.
            found = Bindings(np.arange(len(found)), found.columns)
            found, wanted = (
                match(self, found, [goal], [*found.columns, *_variables(goal)]),
                needed.pop(),
            )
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
        if goal.name in self.arithmetic.goals:
            return self.arithmetic.goals[goal.name](goal, known, size)
        if goal.name == CLEAR:
            return self.arithmetic.clear(self._places(goal.args[2], 0), goal, known, size)
        if goal.name == AIMED:
            return self.arithmetic.within(goal, known, size, self._places(*goal.args[4:]))
        if definition is None:
            answers = super().solve(goal, known, size)
        elif definition.kind == "python":
            function = self.python.function(definition.name, definition.origin)
            answers = self.arithmetic.apply(goal, known, size, definition.arity - 1, function)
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
            raise self._blame(group, cause, remedy) from None
        except SortalError as error:
            raise error if error.file else self._blame(group, f"failed: {error}", None) from None
        finally:
            self._spent = 0
        self._stored.update((name, self._database(name, rows)) for name, rows in tables.items())

    def _blame(self, group: tuple[str, ...], cause: str, remedy: str | None) -> SortalError:
        rules = (rule for rules in self.rules.rules.values() for rule in rules)
        for rule in rules:
            if name := next((name for name in group if name in rule.definitions), None):
                return rule.definitions[name].origin.problem(
                    f"the rule {rule.label} {cause}", remedy
                )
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
        fresh = {
            d.name: _stacked(
                d, [self._derive(c, c.body, _seeds(c, asked)) for c in _bases(d, group)]
            )
            for d in definitions
        }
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
            fresh = {d.name: _stacked(d, list(self._round(d, fresh))) for d in definitions}

    def _round(self, definition: Definition, fresh: Mapping[str, Ids]) -> Iterator[Ids]:
        for clause in definition.clauses:
            for goal in _recursive(clause, tuple(fresh)):
                rows, known = self._database(goal.name, fresh[goal.name]).solve(goal, {}, 1)
                if len(rows):
                    yield self._derive(clause, [g for g in clause.body if g is not goal], known)

    def _derive(self, clause: Clause, goals: Sequence[Term], known: Columns) -> Ids:
        head = clause.head
        assert isinstance(head, Compound)
        if self._share(goals) == 0:
            return np.empty((0, len(head.args)), np.intp)
        found = self.bindings(goals, known, _variables(head))
        columns = [self.arithmetic.column(term, found.columns, len(found)) for term in head.args]
        return np.array(columns).T

    def _share(self, goals: Sequence[Term]) -> float:
        """That of the rarest goal. It is 0 if a word that they need is not in the batch."""
        estimates = (self._estimate(goal) for goal in goals if isinstance(goal, Compound))
        return min((found.share for found in estimates if found), default=1.0)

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
            share = sum(self._share(clause.body) for clause in _bases(definition, (name,)))
            self._estimates[name] = Estimate(share, True, name in self.rules.cycles)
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


def _stacked(definition: Definition, parts: list[Ids]) -> Ids:
    parts = [part for part in parts if len(part)] or [np.empty((0, definition.arity), np.intp)]
    rows = np.concatenate(parts)
    return rows[distinct(list(rows.T), len(rows))]


def _unseen(rows: Ids, seen: set[bytes]) -> Ids:
    keys = np.ascontiguousarray(rows, np.int32).view(f"V{4 * rows.shape[1]}").ravel().tolist()
    new = np.array([key not in seen for key in keys], bool)
    seen.update(keys)
    return rows.compress(new, axis=0)
