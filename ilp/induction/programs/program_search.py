"""A complete search for the smallest exact program, by refining whole programs.

As in Shapiro's Model Inference System, a program that misses a positive gains clauses, and one that
proves a negative gains literals in a clause of that proof. A new clause has only the literals that
compute its outputs, so each test is added only when a negative asks for it.
"""

from collections import defaultdict
from collections.abc import Callable

from ilp.induction.programs.agenda import Path, Step
from ilp.induction.programs.program import Candidate
from ilp.induction.programs.search import STUCK, SystematicSearch, first_of
from ilp.induction.programs.simplify import simplify
from ilp.induction.programs.space import Node, ProgramSpace

# Penalties, in doublings of the work.
NOISE, KNOWN_NOISE = 10.0, 3.0  # For taking an example for noise.
NO_PROGRESS = 2.0  # For proving a positive again, which the last new clauses were meant to prove.
INVENTED = 3.0  # For each invented predicate after the first.


class ProgramSearch(SystematicSearch):
    def __init__(self, space: ProgramSpace, trace: Callable[[Candidate], None] | None) -> None:
        super().__init__(space, trace)
        # By size, the positives that some program has proved along with few of the negatives.
        self._easy: dict[int, int] = defaultdict(int)
        self._consider([space.root], Path(), 0)
        if space.is_finite and not self.task.bias.metarules:
            self._push(Step(space.root, "start", 2, Path(is_shortcut=True)))
        if self.task.bias.invent and not self.task.bias.metarules:
            self._push(Step(space.root, "invent", 4, Path(is_shortcut=True)))

    def _evaluate(self, node: Node) -> bool:
        if self.space.is_finite and 4 * self._wrong(node).bit_count() <= self.negatives.bit_count():
            self._easy[node.size] |= node.proved
        if self._offer(node) and self.best.program.is_exact:
            simplify(self.best, self.space.invented_prefix)
        return True

    def _queue_step(self, node: Node, path: Path) -> bool:
        """The step is against one error. Any choice of error keeps the search complete."""
        if node.undefined:
            return self._push(Step(node, "define", 1, path.plus(INVENTED * (node.invented > 1))))
        missed, wrong = self._missed(node) & ~path.noise, self._wrong(node) & ~path.noise
        if missed and node.clauses == self.task.bias.max_clauses:
            self._queue_skip(node, path, missed)
            return False
        if missed and (not wrong or (self._has_outputs(first_of(missed)) and not node.unknown)):
            example = self._easiest(missed)
            path = path.plus(NO_PROGRESS * (path.proved >> example & 1))
            path = path._replace(proved=path.proved | 1 << example)
            self._queue_skip(node, path, 1 << example)
            return self._push(Step(node, "prove", 1, path, example))
        if wrong:
            self._queue_skip(node, path, 1 << first_of(wrong))
            return self._push(Step(node, "exclude", 1, path, first_of(wrong)))
        if node.unknown & self.positives:  # Otherwise a guard is likely to be all that it lacks.
            path = path.unlikely(STUCK)
        if node.unknown and not node.tabled:
            self._push(Step(node, "table", 0, path))
        return bool(node.unknown) and self._push(Step(node, "guard", 1, path))

    def _easiest(self, positives: int) -> int:
        """The smallest example. Among constants, which have no size, the one with a short proof."""
        easy = (self._easy[size] & positives for size in sorted(self._easy))
        return first_of(next(filter(None, easy), positives))

    def _has_outputs(self, example: int) -> bool:
        """Outputs say much about a clause, so their positives are proved before tests are added."""
        target = self.space.examples[example].indicator
        heads = (head for head in self.task.heads if head.goal.indicator == target)
        return any(head.outputs or len(head.inputs) > 1 for head in heads)

    def _queue_skip(self, node: Node, path: Path, examples: int) -> None:
        """Queue a step that takes these examples for noise."""
        best = self.best
        if not (best.program.is_exact or best.mdl.noiseless or path.is_shortcut):
            path = path.plus(KNOWN_NOISE if best.mdl.noisy or best.inseparable else NOISE)
            self._push(Step(node, "skip", 0, path._replace(noise=path.noise | examples)))

    def _least_size(self, step: Step) -> float:
        return step.size

    def _allowed_misses(self) -> int:
        best = self.best.program
        return min(best.missed + best.wrong, len(self.space.positives) // 3)

    def _after_steps(self) -> None:
        """Each program was offered when it was made."""
