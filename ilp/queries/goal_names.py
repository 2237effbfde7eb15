"""The sorts and roles that a goal names. A misspelt one would make the goal fail silently."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from case_frames.semantics.structures import ROLES
from prolog.errors import SortalError, suggestion
from prolog.terms import (
    ANONYMOUS,
    LIST_CELL,
    Compound,
    String,
    Term,
    Var,
    compound,
    format_term,
    subterms,
)
from sorts import Hierarchy
from sorts.hierarchy import word_key

_NAMED = {  # The arguments that are sorts or roles.
    ("isa", 2): (1,),
    ("subsort", 2): (0, 1),
    ("kind_of", 2): (0, 1),
    ("disjoint", 2): (0, 1),
    ("least_common", 3): (0, 1, 2),
    ("greatest_common", 3): (0, 1, 2),
    ("filler", 3): (1,),
    ("role", 3): (1,),
    ("frame", 6): (5,),
}
_COMPARISONS = "disjoint", "least_common", "greatest_common"  # A user's own may be about anything.
_OF_SORTS = "isa", "subsort", "kind_of", *_COMPARISONS
_PLACES = {(name, place) for (name, _), places in _NAMED.items() for place in places}
SORT_PLACES = {(name, place) for name, place in _PLACES if name in _OF_SORTS}
ROLE_PLACES = _PLACES - SORT_PLACES
_ASSERTS = "assert", "asserta", "assertz"
_OVER_LISTS = "maplist", "include", "exclude"
Address = tuple[int, ...]  # The argument numbers that lead from a goal to a part of it.
Subterm = tuple[Address, Term]


@dataclass
class GoalChecker:
    hierarchy: Hierarchy
    own: set[tuple[str, int]]  # The predicates that the user's files define.
    has_clause: Callable[[Term], bool]  # Whether a loaded clause has a head that matches.

    def checked(self, goal: Term) -> Term:
        """The goal with each sort spelt as the facts spell it. An unknown name is an error."""
        asserted = {
            part
            for call in subterms(goal)
            if isinstance(call, Compound) and call.name in _ASSERTS
            for part in subterms(call)
            if isinstance(part, str)
        }
        for predicate, (address, term) in list(_names(goal)):
            name = _text(term)
            is_other = predicate[0] in _COMPARISONS and predicate in self.own
            if name is not None and name not in asserted and not is_other:
                check = self._sort if predicate[0] in _OF_SORTS else self._role
                spelt = check(name, predicate)
                if spelt != (name if predicate in self.own else term):
                    goal = _replaced(goal, address, spelt)
        return goal

    def _sort(self, name: str, predicate: tuple[str, int]) -> str:
        hierarchy = self.hierarchy
        places = (ANONYMOUS, name), (name, ANONYMOUS)
        heads = Compound("isa", places[0]), *(Compound("subsort", each) for each in places)
        if name in hierarchy.links or any(map(self.has_clause, heads)):
            return name
        if name in hierarchy or predicate in self.own:
            return hierarchy.canonical(name)
        senses = [s for pos in "nv" for s in hierarchy.senses(word_key(name), pos)[:1]]
        near = f"Did you mean {' or '.join(map(format_term, senses))}?" if senses else None
        remedy = near or hierarchy.suggest(name) or "Give the .sorts file that declares it."
        raise SortalError(f"{format_term(name)} is not a sort", remedy=remedy)

    def _role(self, name: str, predicate: tuple[str, int]) -> str:
        head = compound(predicate[0], ANONYMOUS, name, ANONYMOUS)
        if name in ROLES or predicate in self.own or self.has_clause(head):
            return name
        words = {meaning: role for role, meaning in ROLES.items()}
        key = name.lower().replace("_", " ")
        listed = ", ".join(f"{role} ({meaning})" for role, meaning in ROLES.items())
        near = suggestion(words.get(key, key), ROLES)
        raise SortalError(f"{format_term(name)} is not a role", remedy=near or f"Use {listed}.")


def _text(term: Term) -> str | None:
    """The name that a term spells. Without its quotes, `get.v.01` is read as a compound."""
    match term:
        case str(name) | String(name):
            return name
        case Compound(".", (Compound(".", (str(word), str(pos))), int(sense))):
            return f"{word}.{pos}.{sense:02}"
    return None


def _names(goal: Term) -> Iterator[tuple[tuple[str, int], Subterm]]:
    """Each term that is given as a sort or a role, directly or through a variable."""
    calls = list(_calls(goal))
    values: dict[Term, list[Subterm]] = {}
    members: dict[Term, list[Subterm]] = {}
    for name, args in calls:
        if name in ("=", "==") and len(args) == 2:
            for (_, one), other in args, args[::-1]:
                values.setdefault(one, []).append(other)
        elif name in ("member", "memberchk") and len(args) == 2:
            values.setdefault(args[0][1], []).extend(_items(args[1]))
            members.setdefault(args[1][1], []).append(args[0])

    def given(part: Subterm) -> list[Subterm]:
        is_named = isinstance(part[1], Var) and part[1] != ANONYMOUS
        return values.get(part[1], []) if is_named else [part]

    for name, args in calls:
        for place in _NAMED.get((name, len(args)), ()):
            parts = given(args[place])
            if name == "frame":  # Its roles are a list of pairs, in which `member/2` may look.
                pairs = [item for part in parts for item in _items(part)]
                pairs += members.get(args[place][1], ()) if args[place][1] != ANONYMOUS else ()
                parts = [role for p in pairs if _is_pair(p[1]) for role in given(_inside(p)[0])]
            yield from (((name, len(args)), part) for part in parts)


def _calls(goal: Term) -> Iterator[tuple[str, list[Subterm]]]:
    """Each compound part as a call, with the arguments that `call/N` or `maplist/2` would add."""
    pending: list[Subterm] = [((), goal)]
    while pending:
        part = pending.pop()
        args, term = _inside(part), part[1]
        pending += reversed(args)
        if not isinstance(term, Compound):
            continue
        yield term.name, args
        if args and isinstance(closure := term.args[0], str | Compound):
            name = closure if isinstance(closure, str) else closure.name
            if term.name == "call":
                yield name, _inside(args[0]) + args[1:]
            elif term.name in _OVER_LISTS and len(args) == 2 + (term.name != "maplist"):
                yield from ((name, [*_inside(args[0]), item]) for item in _items(args[1]))


def _inside(part: Subterm) -> list[Subterm]:
    address, term = part
    args = term.args if isinstance(term, Compound) else term if isinstance(term, tuple) else ()
    return [((*address, place), arg) for place, arg in enumerate(args)]


def _items(part: Subterm) -> list[Subterm]:
    """The members of a list, whose tail may be open."""
    items = []
    while isinstance(part[1], Compound) and part[1].indicator == (LIST_CELL, 2):
        first, part = _inside(part)
        items.append(first)
    return items + _inside(part) if isinstance(part[1], tuple) else items


def _is_pair(term: Term) -> bool:
    return isinstance(term, Compound) and term.indicator == ("-", 2)


def _replaced(term: Term, address: Address, new: Term) -> Term:
    above = []
    for place in address:
        args = [arg for _, arg in _inside(((), term))]
        above.append((term, args, place))
        term = args[place]
    for term, args, place in reversed(above):
        args[place] = new
        new = Compound(term.name, tuple(args)) if isinstance(term, Compound) else tuple(args)
    return new
