"""Generality among clauses: theta-subsumption and the least general generalisation, with sorts.

A clause gives a variable a sort with `isa(X, Sort)` in its body. Plotkin (1970) defines both
notions without sorts.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING

from ilp.tasks.program import indicator
from prolog.errors import SortalError
from prolog.terms import (
    LIST_CELL,
    Clause,
    Compound,
    Term,
    Var,
    compound,
    identical,
    subterms,
    variables,
)

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_MATCHES = 2_000_000  # Subsumption is NP-complete, so a test may be refused.
Theta = dict[Var, Term]


def instance(pattern: Term, term: Term, theta: Mapping[Var, Term]) -> Theta | None:
    """The extension of `theta` that turns `pattern` into `term`, whose variables stay free."""
    extended, pending = dict(theta), [(pattern, term)]
    while pending:
        general, specific = pending.pop()
        if isinstance(general, Var):
            if not identical(extended.setdefault(general, specific), specific):
                return None
        elif (pairs := _paired(general, specific)) is not None:
            pending += pairs
        elif not identical(general, specific):
            return None
    return extended


def subsumes(
    general: Clause | str, specific: Clause | str, hierarchy: "Hierarchy | None" = None
) -> bool:
    """Whether some substitution makes `general` a part of `specific`.

    With a hierarchy, `isa(X, Sort)` is also met by a subsort, and by a member of the sort.
    """
    general, specific = as_clause(general), as_clause(specific)
    theta = instance(general.head, specific.head, {})
    facts = [*specific.body, *_implied_sorts(specific, hierarchy)]
    return theta is not None and _embeds(general.body, facts, theta)


def lgg(first: Clause | str, second: Clause | str, hierarchy: "Hierarchy | None" = None) -> Clause:
    """The most specific clause that subsumes both, without redundant literals.

    With a hierarchy, each new variable gets the least common sorts of the two terms it stands for.
    """
    first, second = as_clause(first), as_clause(second)
    if indicator(first.head) != indicator(second.head):
        raise SortalError("two clauses with different heads have no generalisation")
    pairs: dict[Compound, Var] = {}
    names = (Var(chr(65 + n % 26) + str(n // 26 or "")) for n in count())
    head = _generalised(first.head, second.head, pairs, names)
    plain = [[g for g in c.body if hierarchy is None or not _sort_test(g)] for c in (first, second)]
    body = [
        _generalised(one, other, pairs, names)
        for one in plain[0]
        for other in plain[1]
        if _signature(one) == _signature(other)
    ]
    if hierarchy is not None:
        body += _common_sorts(first, second, pairs, hierarchy)
    return _reduced(Clause(head, tuple(dict.fromkeys(body))))


def as_clause(clause: Clause | str) -> Clause:
    if isinstance(clause, Clause):
        return clause
    from prolog.reading import read_term

    return Clause.from_term(read_term(clause))


def _paired(one: Term, other: Term) -> list[tuple[Term, Term]] | None:
    """The arguments side by side, if the two terms have the same functor."""
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        return list(zip(one, other, strict=True))
    one, other = _as_cell(one), _as_cell(other)
    if (
        isinstance(one, Compound)
        and isinstance(other, Compound)
        and one.indicator == other.indicator
    ):
        return list(zip(one.args, other.args, strict=True))
    return None


def _as_cell(term: Term) -> Term:
    return Compound(LIST_CELL, (term[0], term[1:])) if isinstance(term, tuple) and term else term


def _signature(goal: Term) -> object:
    if isinstance(goal, Compound) and goal.indicator == ("\\+", 1):
        return goal.indicator, _signature(goal.args[0])
    return indicator(goal)


def _embeds(literals: Sequence[Term], facts: Sequence[Term], theta: Theta) -> bool:
    """Depth first, always on the literal with the fewest matches left."""
    pending = [(theta, [(literal, list(facts)) for literal in literals])]
    work = 0
    while pending:
        theta, left = pending.pop()
        if not left:
            return True
        work += sum(len(options) for _, options in left)
        if work > MAX_MATCHES:
            raise SortalError(f"this subsumption test needs more than {MAX_MATCHES:,} matches")
        narrowed = [
            (literal, [fact for fact in options if instance(literal, fact, theta) is not None])
            for literal, options in left
        ]
        # A literal whose free variables are its own needs any one match, and no choice.
        uses = [var for literal, _ in narrowed for var in variables(literal) if var not in theta]
        shared = {var for var in uses if uses.count(var) > 1}
        if all(options for _, options in narrowed):
            tied = [each for each in narrowed if shared.intersection(variables(each[0]))]
            if not tied:
                return True
            tied.sort(key=lambda each: (theta.keys().isdisjoint(variables(each[0])), len(each[1])))
            (literal, options), *rest = tied
            pending += [(instance(literal, fact, theta) or {}, rest) for fact in reversed(options)]
    return False


def _generalised(one: Term, other: Term, pairs: dict[Compound, Var], names: Iterator[Var]) -> Term:
    if identical(one, other) and not variables(one):
        return one
    if (arguments := _paired(one, other)) is None:
        if (key := compound("-", one, other)) not in pairs:
            pairs[key] = next(names)
        return pairs[key]
    parts = tuple(_generalised(a, b, pairs, names) for a, b in arguments)
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        return parts
    return Compound(one.name if isinstance(one, Compound) else LIST_CELL, parts)


def _sort_test(goal: Term) -> tuple[Term, str] | None:
    match goal:
        case Compound("isa", (thing, str(sort))):
            return thing, sort
    return None


def _sorts_of(term: Term, clause: Clause, hierarchy: "Hierarchy") -> dict[str, None]:
    """Every sort that the clause or the hierarchy gives a term, the most specific first."""
    tests = filter(None, map(_sort_test, clause.body))
    own = [sort for thing, sort in tests if identical(thing, term)]
    own += hierarchy.sorts_of(term)
    above = (hierarchy.closure(sort) if sort in hierarchy else (sort,) for sort in own)
    return dict.fromkeys(sort for sorts in above for sort in sorts)


def _implied_sorts(clause: Clause, hierarchy: "Hierarchy | None") -> Iterator[Term]:
    if hierarchy is not None:
        for term in dict.fromkeys(subterms((clause.head, *clause.body))):
            yield from (compound("isa", term, sort) for sort in _sorts_of(term, clause, hierarchy))


def _common_sorts(
    first: Clause, second: Clause, pairs: Mapping[Compound, Var], hierarchy: "Hierarchy"
) -> Iterator[Term]:
    for pair, var in pairs.items():
        others = _sorts_of(pair.args[1], second, hierarchy)
        common = [sort for sort in _sorts_of(pair.args[0], first, hierarchy) if sort in others]
        above = {up for sort in common if sort in hierarchy for up in hierarchy.parents(sort)}
        yield from (compound("isa", var, sort) for sort in common if sort not in above)


def _reduced(clause: Clause) -> Clause:
    fixed: Theta = {var: var for var in variables(clause.head)}
    body = list(clause.body)
    for literal in reversed(clause.body):
        rest = [other for other in body if other is not literal]
        if _embeds(body, rest, fixed):
            body = rest
    return Clause(clause.head, tuple(body))
