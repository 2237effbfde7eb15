"""Naming the variables of a clause so that SWI-Prolog loads it without a singleton warning."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from prolog.terms import ANONYMOUS, Clause, Compound, Term, Var, substitute, subterms

_CONTROL = {(",", 2), ("->", 2), ("*->", 2), (";", 2), ("\\+", 1)}
_SHARED_NAME = re.compile(r"[A-Z][A-Za-z0-9_]*").fullmatch

# The negations and disjunctions around a goal, outermost first: (which one, which branch).
_Scope = tuple[tuple[int, int], ...]
_NEGATED = -1


def fresh_variables(taken: Collection[Var]) -> Iterator[Var]:
    return (var for number in count(1) if (var := Var(f"V{number}")) not in taken)


def name_variables(clause: Clause) -> Clause:
    """The same clause, with `_` wherever a variable neither gives a binding nor receives one."""
    parts = list(_parts((clause.head, *clause.body)))
    places: dict[Var, list[int]] = defaultdict(list)
    for index, (part, scope) in enumerate(parts):
        for inner in subterms(part) if scope is not None else ():
            if isinstance(inner, Var):
                places[inner].append(index)

    scopes = [scope or () for _, scope in parts]
    names: list[dict[Var, Term]] = [{} for _ in parts]
    fresh = fresh_variables(places)
    for var, indices in places.items():
        linked = _linked([scopes[index] for index in indices])
        keep = var == ANONYMOUS or _SHARED_NAME(var.name) or not any(linked)
        name = var if keep else next(fresh)
        for index, is_linked in zip(indices, linked, strict=True):
            names[index][var] = name if is_linked else ANONYMOUS

    built: list[Term] = []
    for (part, scope), renaming in zip(reversed(parts), reversed(names), strict=True):
        if scope is None and isinstance(part, Compound):
            built.append(Compound(part.name, tuple([built.pop() for _ in part.args])))
        else:
            built.append(substitute(part, renaming))
    return Clause(built.pop(), tuple(reversed(built)))


def _parts(goals: Sequence[Term]) -> Iterator[tuple[Term, _Scope | None]]:
    """Goals with their scopes and control constructs with None, in prefix order."""
    pending: list[tuple[Term, _Scope]] = [(goal, ()) for goal in reversed(goals)]
    numbers = count()
    while pending:
        goal, scope = pending.pop()
        if not isinstance(goal, Compound) or goal.indicator not in _CONTROL:
            yield goal, scope
            continue
        yield goal, None
        number = next(numbers)
        for branch, inner in reversed(list(enumerate(goal.args))):
            step = {";": ((number, branch),), "\\+": ((number, _NEGATED),)}.get(goal.name, ())
            pending.append((inner, scope + step))


def _linked(scopes: Sequence[_Scope]) -> list[bool]:
    """For each occurrence of one variable, whether a binding passes between it and another."""
    return [
        any(_flows(scopes[earlier], scope) for earlier in range(index))
        or any(_flows(scope, scopes[later]) for later in range(index + 1, len(scopes)))
        for index, scope in enumerate(scopes)
    ]


def _flows(earlier: _Scope, later: _Scope) -> bool:
    branches = dict(later)
    return all(
        number in branches if branch == _NEGATED else branches.get(number, branch) == branch
        for number, branch in earlier
    )
