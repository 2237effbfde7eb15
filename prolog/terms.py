"""Prolog terms as immutable Python values.

An atom is a `str`, a number is an `int` or a `float`, and a proper list is a `tuple`. Any other
list is a chain of compounds named `[|]`. Each occurrence of `Var("_")` is a variable of its own.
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


@dataclass(frozen=True, slots=True, eq=False)
class Compound:
    name: str
    args: tuple["Term", ...]

    @property
    def indicator(self) -> tuple[str, int]:
        return self.name, len(self.args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Compound) and identical(self, other)

    def __hash__(self) -> int:
        parts: list[object] = [self]
        for index, part in enumerate(parts):
            if isinstance(part, Compound):
                parts[index] = part.name
                parts.extend(part.args)
            elif isinstance(part, tuple):
                parts[index] = len(part)
                parts.extend(part)
            elif isinstance(part, float):
                parts[index] = part.hex()
        return hash(tuple(parts))

    def __str__(self) -> str:
        from prolog.printing import format_term

        return format_term(self)


Term: TypeAlias = str | int | float | Var | String | Compound | tuple["Term", ...]


@dataclass(frozen=True, slots=True)
class Clause:
    head: Term
    body: tuple[Term, ...] = ()

    @classmethod
    def from_term(cls, term: Term) -> "Clause":
        if isinstance(term, Compound) and term.indicator == (":-", 2):
            return cls(term.args[0], conjuncts(term.args[1]))
        return cls(term)

    @property
    def term(self) -> Term:
        return Compound(":-", (self.head, conjunction(self.body))) if self.body else self.head


ANONYMOUS = Var("_")
LIST_CELL = "[|]"


def identical(left: Term, right: Term) -> bool:
    """Prolog's `==`. Unlike Python's, it tells 1 from 1.0, in lists too."""
    pairs = [(left, right)]
    for one, other in pairs:
        if one is other:
            continue
        if isinstance(one, Compound):
            if not isinstance(other, Compound) or one.indicator != other.indicator:
                return False
            pairs.extend(zip(one.args, other.args, strict=True))
        elif isinstance(one, tuple):
            if not isinstance(other, tuple) or len(one) != len(other):
                return False
            pairs.extend(zip(one, other, strict=True))
        elif isinstance(one, float):
            if not isinstance(other, float) or one.hex() != other.hex():
                return False
        elif isinstance(other, float) or one != other:
            return False
    return True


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
    built: list[Term] = []
    for part in reversed(list(subterms(term))):
        if isinstance(part, Var):
            part = values.get(part, part)
        elif isinstance(part, Compound):
            part = Compound(part.name, tuple([built.pop() for _ in part.args]))
        elif isinstance(part, tuple):
            part = tuple([built.pop() for _ in part])
        built.append(part)
    return built[0]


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
