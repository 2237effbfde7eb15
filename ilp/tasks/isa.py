"""A sort hierarchy as plain Prolog. It calls no library, since a task may redefine `member/2`."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from prolog.terms import Clause, Compound, Term, Var, compound, format_term

if TYPE_CHECKING:
    from sorts import Hierarchy

# The predicates of the generated text, which are no part of a user's background knowledge.
GENERATED = {
    *(("isa", 2), ("isa_member", 2), ("isa_sorts", 2)),
    *(("isa_function", 3), ("isa_each", 1), ("isa_among", 2)),
}

_HEADER = "% Generated from the sort hierarchy: isa(Member, Sort) for every declared member.\n"
# Of a theory and an exported background that both have the text, only the first defines isa/2.
_MEMBER_RULE = """\
:- if(\\+ current_predicate(isa_member/2)).
:- multifile isa/2.
:- dynamic isa_member/2, isa_sorts/2.
isa(Member, Sort) :- isa_member(Member, Own), isa_sorts(Own, Sorts), arg(_, Sorts, Sort).
"""
# The sorts of each argument of a ground term are found once, however many signatures there are.
_FUNCTION_RULES = """\
isa(Term, Sort) :- compound(Term), ground(Term),
    findall(A-S, (arg(_, Term, A), isa(A, S)), Known),
    findall(S, (isa_function(Term, Parts, Sorts),
                \\+ (isa_among(Part, Parts), \\+ isa_among(Part, Known)), arg(_, Sorts, S)), Found),
    sort(Found, Distinct), isa_among(Sort, Distinct).
isa(Term, Sort) :- \\+ ground(Term),
    isa_function(Term, Parts, Sorts), arg(_, Sorts, Sort), isa_each(Parts).
isa_each([]).
isa_each([A-S|Parts]) :- isa(A, S), isa_each(Parts).
isa_among(Item, [First|Rest]) :- ( Item = First ; isa_among(Item, Rest) ).
"""
_LINE = (
    r"(?::- \w+ isa[/_]|:- if\(.*isa_member|isa\((?:Member|Term), Sort\) :-|isa_\w+\(|    ).*\n?"
)
_BLOCK = re.compile(rf"^{re.escape(_HEADER)}(?:{_LINE})*+(?::- endif.\n?)?", re.MULTILINE)


@lru_cache(maxsize=4)
def isa_block(hierarchy: "Hierarchy") -> str:
    """Text that defines `isa/2`, and gives each answer once.

    It has a fact for each member, for each sort that has members and for each function.
    """
    members, closures = [], {}
    for member, sorts in hierarchy.members.items():
        own: Term = sorts[0] if len(sorts) == 1 else sorts
        members.append(Compound("isa_member", (hierarchy.term_of(member), own)))
        if own not in closures:
            above = dict.fromkeys(name for sort in sorts for name in hierarchy.closure(sort))
            closures[own] = Compound("isa_sorts", (own, Compound("sorts", tuple(above))))
    facts = "".join(f"{format_term(fact)}.\n" for fact in [*members, *closures.values()])
    return _HEADER + _MEMBER_RULE + function_rules(hierarchy) + facts + ":- endif.\n"


def function_rules(hierarchy: "Hierarchy") -> str:
    """Text that gives `isa/2` the terms that the hierarchy's functions make."""
    from sorts.signatures import TYPE_TESTS

    clauses = []
    for each in (one for several in hierarchy.functions.values() for one in several):
        pairs = [(Var(f"A{place}"), sort) for place, sort in enumerate(each.arguments, 1)]
        built_in = [(var, sort) for var, sort in pairs if hierarchy.is_built_in(sort)]
        tests = (compound(TYPE_TESTS.get(sort, "nonvar"), var) for var, sort in built_in)
        head = compound(
            "isa_function",
            Compound(each.name, tuple(var for var, _ in pairs)),
            tuple(compound("-", *pair) for pair in pairs if pair not in built_in),
            Compound("sorts", hierarchy.closure(str(each.result))),
        )
        clauses.append(f"{format_term(Clause(head, tuple(tests)).term)}.\n")
    return _FUNCTION_RULES + "".join(clauses) if clauses else ""


def without_isa_block(text: str) -> str:
    """A theory without the `isa/2` that was written with it, perhaps from other sorts."""
    return _BLOCK.sub("", text) if _HEADER in text else text
