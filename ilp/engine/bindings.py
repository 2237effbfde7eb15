"""Tables of bindings, and `match`, which evaluates a clause body as a sequence of joins."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ilp.engine.database import Columns, Database, OpenAnswer
from prolog.deadline import check_deadline
from prolog.interning import Ids, Mask, number_rows
from prolog.terms import Compound, Term, Var, conjunction, conjuncts, subterms, variables


@dataclass(frozen=True)
class Bindings:
    """The ways in which a partial clause holds: one row for each, ordered by example."""

    example: Ids
    columns: Columns

    @classmethod
    def of(cls, columns: Columns) -> "Bindings":
        """One example for each row. Without columns there is one row, which binds nothing."""
        return cls(np.arange(max(map(len, columns.values()), default=1)), columns)

    def __len__(self) -> int:
        return len(self.example)

    def take(self, rows: Ids | Mask) -> "Bindings":
        return Bindings(self.example[rows], {v: ids[rows] for v, ids in self.columns.items()})

    def firsts(self) -> Mask:
        """True at the first row of each example."""
        first = np.ones(len(self), bool)
        first[1:] = self.example[1:] != self.example[:-1]
        return first

    def covered(self) -> Ids:
        return self.example[self.firsts()]

    def project(self, keep: Collection[Var]) -> "Bindings":
        """Keep only these columns, and drop the rows that then are duplicates."""
        if all(var in keep for var in self.columns):
            return self
        kept = Bindings(self.example, {v: ids for v, ids in self.columns.items() if v in keep})
        again = ~kept.firsts()
        if not again.any():
            return kept
        varying = [ids for ids in kept.columns.values() if (ids[1:] != ids[:-1])[again[1:]].any()]
        return kept.take(number_rows([kept.example, *varying], len(kept))[0] if varying else ~again)


def match(
    database: Database, bindings: Bindings, body: Sequence[Term], keep: Iterable[Var] = ()
) -> Bindings:
    """The bindings of `keep` under which `body` holds, as SWI-Prolog would find them."""
    keep = tuple(keep)
    if any(part == "!" for part in subterms(tuple(body))):
        return _in_prolog(database, bindings, body, keep)
    needed = [set(keep)]
    for goal in reversed(body):
        needed.append(needed[-1].union(variables(goal)))
    for position, goal in enumerate(body):
        check_deadline()
        bindings = bindings.project(needed.pop())
        try:
            bindings = _join(database, bindings, goal)
        except OpenAnswer:
            return _in_prolog(database, bindings, body[position:], keep)
    return bindings.project(keep)


def _join(database: Database, bindings: Bindings, goal: Term) -> Bindings:
    if isinstance(goal, Compound) and goal.indicator == ("\\+", 1):
        rows = Bindings(np.arange(len(bindings)), bindings.columns)
        fails = np.ones(len(bindings), bool)
        fails[match(database, rows, conjuncts(goal.args[0])).example] = False
        return bindings.take(fails)
    asked, new = database.solve(goal, bindings.columns, len(bindings))
    joined = bindings.take(asked)
    return Bindings(joined.example, {**joined.columns, **new})


def _in_prolog(
    database: Database, bindings: Bindings, body: Sequence[Term], keep: Collection[Var]
) -> Bindings:
    """For a cut or an unbound answer, which no table can hold: prove the goals as one."""
    asked, new = database.prove(conjunction(tuple(body)), bindings.columns, len(bindings), keep)
    joined = bindings.take(asked)
    return Bindings(joined.example, {**joined.columns, **new}).project(keep)
