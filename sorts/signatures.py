"""The built-in sorts, which a signature may name without declaring them."""

from prolog.terms import LIST_CELL, Compound, Rational, String, Term

ANY = "any"
# Each with the sorts above it. Two of them are disjoint unless one is above the other.
BUILT_IN: dict[str, tuple[str, ...]] = {
    ANY: (),
    "number": (ANY,),
    "integer": ("number", ANY),
    "float": ("number", ANY),
    "atom": (ANY,),
    "string": (ANY,),
    "list": (ANY,),
}
NUMERIC = frozenset({"number", "integer", "float"})
# The Prolog predicate that is true of the members of each.
TYPE_TESTS = {sort: "is_list" if sort == "list" else sort for sort in BUILT_IN if sort != ANY}


def built_in_sort(term: Term) -> str:
    """The most specific built-in sort of a term."""
    match term:
        case int():
            return "integer"
        case float():
            return "float"
        case Rational():
            return "number"
        case str():
            return "atom"
        case String():
            return "string"
        case tuple():
            return "list"
        case Compound(name, (_, _)) if name == LIST_CELL:
            return "list"
    return ANY


def built_in_subsumes(general: str, specific: str) -> bool:
    return general == specific or general in BUILT_IN[specific]
