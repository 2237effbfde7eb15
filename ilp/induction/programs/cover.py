"""Programs whose clauses call no learned predicate: a cover of the positives by pure clauses."""

from functools import reduce
from math import inf
from operator import or_

from ilp.induction.programs.space import Node


class PureClauses:
    """Clauses that prove no negative. One is left out if another is as small and covers as much."""

    def __init__(self, wanted: int, max_clauses: int | None) -> None:
        self.wanted, self._max_clauses = wanted, max_clauses or inf
        self.has_news = False
        self.is_proved = True  # Whether the last cover is known to be the smallest.
        self._clauses: dict[int, Node] = {}  # By the wanted positives that each covers.

    def add(self, node: Node) -> None:
        self._clauses[self._covered(node)], self.has_news = node, True

    def outdo(self, node: Node, size: int) -> bool:
        """True if some clause is as good as any that has this size and specialises the node."""
        covered = self._covered(node)
        return any(n.size <= size and not covered & ~each for each, n in self._clauses.items())

    def least_rest(self, node: Node) -> float:
        """The fewest literals that a program with a specialisation of this clause has beside it."""
        if self._covered(node) == self.wanted:
            return 0
        if self._max_clauses == 1:
            return inf
        return min([2, *(node.size for node in self._clauses.values())])

    def smallest(self, below: float) -> list[Node] | None:
        """The cover with the fewest literals, if it has fewer than `below`. The widest is first."""
        self.has_news = False
        if not self.cover_all:
            return None
        sets, nodes = list(self._clauses), list(self._clauses.values())
        sizes = [node.size for node in nodes]
        whole = self._clauses.get(self.wanted)
        if whole is not None and (whole.size <= 2 * min(sizes) or self._max_clauses == 1):
            return [whole] if whole.size < below else None
        from ilp.induction.selection import CoverUnfinished, smallest_cover  # It needs numpy.

        most = int(min(self._max_clauses, len(sets)))
        try:
            cover, self.is_proved = smallest_cover(sets, sizes, self.wanted, most, below), True
        except CoverUnfinished as unfinished:
            cover, self.is_proved = unfinished.best, False
        if cover is None:
            return None
        return [nodes[n] for n in sorted(cover, key=lambda n: -sets[n].bit_count())]

    @property
    def cover_all(self) -> bool:
        return reduce(or_, self._clauses, 0) == self.wanted

    def _covered(self, node: Node) -> int:
        return self.wanted & (node.proved | node.unknown)
