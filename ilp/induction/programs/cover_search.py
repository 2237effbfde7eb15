"""The systematic search where no clause can call a learned predicate.

Each clause then covers its own examples. So the nodes are single clauses, and a program is the
smallest cover of the positives by pure ones, which prove no negative.
"""

from collections.abc import Callable
from functools import reduce
from math import inf
from operator import or_

from ilp.induction.programs.agenda import Path, Step
from ilp.induction.programs.program import Candidate
from ilp.induction.programs.search import STUCK, SystematicSearch, first_of
from ilp.induction.programs.space import Node, ProgramSpace


class CoverSearch(SystematicSearch):
    def __init__(self, space: ProgramSpace, trace: Callable[[Candidate], None] | None) -> None:
        super().__init__(space, trace)
        self._wanted = self.positives & ~space.root.proved  # The background proves the others.
        self._pure: dict[int, Node] = {}  # By the wanted positives that each covers.
        self._has_new_clause = False
        self._offer(space.root)
        if self._wanted:
            self._push(Step(space.root, "start", 1, Path()))

    def _wrong(self, node: Node) -> int:
        return super()._wrong(node) & ~self.space.root.proved

    def _covered(self, node: Node) -> int:
        return self._wanted & (node.proved | node.unknown)

    def _evaluate(self, node: Node) -> bool:
        if self._covered(node).bit_count() < (self.task.bias.min_positives or 1):
            return False
        if not (self._wrong(node) or self._is_dominated(node, node.size)) and self._is_shallow(
            node
        ):
            self._pure[self._covered(node)], self._has_new_clause = node, True
        if self.best.mdl.unlabelled:  # A clause that proves a few random instances may be the best.
            self._offer(node)
        return True

    def _is_dominated(self, node: Node, size: int) -> bool:
        """True if a pure clause of up to this size covers all the positives that the node does."""
        covered = self._covered(node)
        return any(pure.size <= size and not covered & ~own for own, pure in self._pure.items())

    def _queue_step(self, node: Node, path: Path) -> bool:
        if wrong := self._wrong(node):
            return self._push(Step(node, "exclude", 1, path, first_of(wrong)))
        return bool(node.unknown) and self._push(Step(node, "guard", 1, path.unlikely(STUCK)))

    def _least_size(self, step: Step) -> float:
        """A clause that misses a positive needs another, which has a body unless a fact is pure."""
        if not step.node.clauses:
            return step.size
        if self._is_dominated(step.node, step.size):
            return inf
        if self._covered(step.node) == self._wanted:
            return step.size
        if self.task.bias.max_clauses == 1:
            return inf
        return step.size + min([2, *(node.size for node in self._pure.values())])

    def _allowed_misses(self) -> int:
        return len(self.space.examples)

    def _after_steps(self) -> None:
        if not self._has_new_clause or reduce(or_, self._pure) != self._wanted:
            return
        self._has_new_clause = False
        self._note_dropped(self.best.exact_bound)
        if (cover := self._smallest_cover(below=self.best.exact_bound)) is not None:
            clauses = [clause for node in cover for clause in self.space.clauses(node)]
            self._test(clauses, expects_exact=not self.space.root.proved & self.negatives)

    def _smallest_cover(self, below: float) -> list[Node] | None:
        """The widest clause comes first."""
        sets, nodes = list(self._pure), list(self._pure.values())
        sizes, most = [node.size for node in nodes], self.task.bias.max_clauses
        whole = self._pure.get(self._wanted)
        if whole is not None and (whole.size <= 2 * min(sizes) or most == 1):
            return [whole] if whole.size < below else None
        from ilp.induction.selection import CoverUnfinished, smallest_cover  # It needs numpy.

        try:
            cover = smallest_cover(sets, sizes, self._wanted, most, below)
        except CoverUnfinished as unfinished:
            self.space.note_omission("there were too many sets of clauses to compare")
            cover = unfinished.best
        if cover is None:
            return None
        return [nodes[n] for n in sorted(cover, key=lambda n: -sets[n].bit_count())]
