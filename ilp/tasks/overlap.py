"""Which sorts of a hierarchy overlap, so that one variable may have both."""

from collections import defaultdict
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sorts import Hierarchy


class SortOverlap:
    def __init__(self, hierarchy: "Hierarchy") -> None:
        self._hierarchy = hierarchy
        self._known: dict[tuple[str, str], bool] = {}

    def overlap(self, one: str, other: str) -> bool:
        """Whether two types of a mode have a common subsort or a common member.

        A common member counts even if it breaks a declaration of disjointness.
        """
        if (one, other) not in self._known:
            self._known[one, other] = self._known[other, one] = self._overlap(one, other)
        return self._known[one, other]

    def share_member(self, one: str, other: str) -> bool:
        return not self._extension(one).isdisjoint(self._extension(other))

    @property
    def inhabited(self) -> list[str]:
        """The sorts that have a member."""
        return list(self._extensions)

    def _overlap(self, one: str, other: str) -> bool:
        from sorts.signatures import NUMERIC

        hierarchy, both = self._hierarchy, (one, other)
        if one in hierarchy and other in hierarchy:
            if hierarchy.subsumes(one, other) or hierarchy.subsumes(other, one):
                return True
            if self.share_member(one, other) or hierarchy.greatest_common(both):
                return True
        are_numeric = all(kind in NUMERIC and hierarchy.is_built_in(kind) for kind in both)
        return bool(hierarchy.signatures) and are_numeric and "number" in both

    def _extension(self, sort: str) -> set[int]:
        return self._extensions.get(self._hierarchy.canonical(sort), set())

    @cached_property
    def _extensions(self) -> dict[str, set[int]]:
        """The members of each sort. One number stands for all that have the same declared sorts."""
        found = defaultdict(set)
        for number, own in enumerate(dict.fromkeys(self._hierarchy.members.values())):
            for sort in own:
                for above in self._hierarchy.closure(sort):
                    found[above].add(number)
        return dict(found)


@lru_cache(maxsize=4)
def sort_overlap(hierarchy: "Hierarchy") -> SortOverlap:
    return SortOverlap(hierarchy)


def comparable(hierarchy: "Hierarchy | None", one: str, other: str) -> bool:
    """Whether one variable may have both types: they are the same, or sorts that overlap."""
    return one == other or (hierarchy is not None and sort_overlap(hierarchy).overlap(one, other))
