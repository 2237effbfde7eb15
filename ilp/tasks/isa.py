"""A sort hierarchy as plain Prolog."""

from functools import lru_cache
from typing import TYPE_CHECKING

from prolog.terms import Compound, Term, format_term

if TYPE_CHECKING:
    from sorts import Hierarchy

_ISA_RULE = """\
% Generated from the sort hierarchy: isa(Member, Sort) for every declared member.
:- multifile isa/2.
:- dynamic isa_member/2, isa_sorts/2.
isa(Member, Sort) :- isa_member(Member, Own), isa_sorts(Own, Sorts), arg(_, Sorts, Sort).
"""


@lru_cache(maxsize=4)
def isa_block(hierarchy: "Hierarchy") -> str:
    """Text that defines `isa/2`, and gives each answer once.

    It has a fact for each member and for each sort that has members, and calls no library.
    """
    members, closures = [], {}
    for member, sorts in hierarchy.members.items():
        own: Term = sorts[0] if len(sorts) == 1 else sorts
        members.append(Compound("isa_member", (member, own)))
        if own not in closures:
            above = dict.fromkeys(name for sort in sorts for name in hierarchy.closure(sort))
            closures[own] = Compound("isa_sorts", (own, Compound("sorts", tuple(above))))
    return _ISA_RULE + "".join(f"{format_term(fact)}.\n" for fact in [*members, *closures.values()])
