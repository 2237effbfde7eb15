"""Prolog terms as immutable Python values.

An atom is a `str`, a number is an `int` or a `float`, and a proper list is a `tuple`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Var:
    name: str


@dataclass(frozen=True, slots=True)
class String:
    text: str


@dataclass(frozen=True, slots=True)
class Compound:
    name: str
    args: tuple["Term", ...]

    @property
    def indicator(self) -> tuple[str, int]:
        return self.name, len(self.args)


Term: TypeAlias = str | int | float | Var | String | Compound | tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Clause:
    head: Term
    body: tuple[Term, ...] = ()


def compound(name: str, *args: Term) -> Compound:
    return Compound(name, args)


def subterms(term: Term) -> Iterator[Term]:
    """The term and everything inside it, from left to right."""
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        if isinstance(term, Compound):
            pending.extend(reversed(term.args))
        elif isinstance(term, tuple):
            pending.extend(reversed(term))


def variables(term: Term) -> tuple[Var, ...]:
    """The distinct variables of a term, in order of first appearance."""
    return tuple(dict.fromkeys(part for part in subterms(term) if isinstance(part, Var)))


def substitute(term: Term, values: Mapping[Var, Term]) -> Term:
    if isinstance(term, Var):
        return values.get(term, term)
    if isinstance(term, Compound):
        return Compound(term.name, tuple(substitute(arg, values) for arg in term.args))
    if isinstance(term, tuple):
        return tuple(substitute(item, values) for item in term)
    return term


def conjunction(goals: tuple[Term, ...]) -> Term:
    """`(A, B, C)` from the goals A, B and C, or `true` from none."""
    if not goals:
        return "true"
    joined = goals[-1]
    for goal in reversed(goals[:-1]):
        joined = Compound(",", (goal, joined))
    return joined


def conjuncts(body: Term) -> tuple[Term, ...]:
    """The goals of a conjunction, however it is bracketed."""
    goals, pending = [], [body]
    while pending:
        goal = pending.pop()
        if isinstance(goal, Compound) and goal.indicator == (",", 2):
            pending.extend(reversed(goal.args))
        else:
            goals.append(goal)
    return tuple(goals)
