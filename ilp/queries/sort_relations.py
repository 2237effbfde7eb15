"""`disjoint/2`, `least_common/3` and `greatest_common/3`. `sort_relations.pl` is the other end."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from prolog.swi.wire import encode
from prolog.terms import Clause, Compound, Var, compound, format_clause
from sorts import Hierarchy

MODULE = Path(__file__).with_name("sort_relations.pl")
PREDICATES = ("disjoint", 2), ("least_common", 3), ("greatest_common", 3)


def clause_for(name: str, arity: int) -> str:
    head = Compound(name, tuple(map(Var, "ABC"[:arity])))
    return format_clause(Clause(head, (compound(":", "sortal_sort_relations", head),))) + "\n"


class SortRelations:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy = hierarchy

    def answer(self, name: str, sorts: Sequence[str]) -> str:
        """The list of answers. A name that is no sort has none."""
        known = all(sort in self._hierarchy for sort in sorts)
        return encode(tuple(self._answers(name, sorts)) if known else ())

    def _answers(self, name: str, sorts: Sequence[str]) -> Iterable[str]:
        hierarchy = self._hierarchy
        match name, sorts:
            case "disjoint", (one, other):
                return ["true"] if hierarchy.disjoint(one, other) else []
            case "disjoint_from", (one,):
                # A sort that can have no member is disjoint from every sort.
                others = hierarchy if hierarchy.disjoint(one, one) else self._in_groups
                return (other for other in others if hierarchy.disjoint(one, other))
            case "disjoint_from_any", ():
                some_empty = any(hierarchy.disjoint(sort, sort) for sort in self._in_groups)
                return hierarchy if some_empty else self._in_groups
            case "least_common", _:
                return hierarchy.least_common(sorts)
        return hierarchy.greatest_common(sorts)

    @cached_property
    def _in_groups(self) -> dict[str, None]:
        """The sorts at or below one that is declared disjoint from another."""
        declared = dict.fromkeys(s for group in self._hierarchy.disjoint_groups for s in group)
        return declared | dict.fromkeys(s for d in declared for s in self._hierarchy.descendants(d))
