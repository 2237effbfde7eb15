"""The loop of the systematic search: take the first steps, judge what they give, queue more.

`ProgramSearch` and `CoverSearch` say what a new node is worth, and which step comes next for it.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf, log2

from ilp.induction.limits import broken_limits, with_invented
from ilp.induction.programs.agenda import Agenda, Path, Step
from ilp.induction.programs.conclusion import Conclusion
from ilp.induction.programs.effort import Patience, Progress
from ilp.induction.programs.program import BestProgram, Candidate, Program
from ilp.induction.programs.space import Node, ProgramSpace, PrologStopped, Refinements, Request
from prolog.terms import Clause

# Penalties, in doublings of the work.
STUCK = 8.0  # For refining a program that does not finish.
UNLIKELY = 6.0  # For trying the literals that seldom help.
# The error of proving every negative, if the target has outputs. Missing every positive is 1.
WRONG_OUTPUTS = 0.6

GROWTH = 4  # The factor by which each further literal is expected to raise a step's work.
OVERRUN = 8  # A step that takes this many times its expected work is put back.
STEP_WORK = 1000  # What Python spends on a step, in inferences.
BATCH_WORK = 30_000  # Cheap steps go to Prolog together.


class SystematicSearch(ABC):
    """It offers programs to `best`, whose size in turn bounds the search."""

    def __init__(self, space: ProgramSpace, trace: Callable[[Candidate], None] | None) -> None:
        self.space, self._trace = space, trace
        self.best: BestProgram = space.best
        self.task = space.task
        self.progress = Progress()
        self.has_stopped = False  # Whether the background ended Prolog, or had to be interrupted.
        self.positives = (1 << len(space.positives)) - 1
        self.negatives = (1 << len(space.examples)) - 1 - self.positives
        self._agenda = Agenda()
        self._running: list[Step] = []
        self._least_dropped = inf  # The size of the smallest program that the bound ruled out.

    def run(self, patience: Patience) -> None:
        """Search until the answer is settled, the time is up, or `patience` runs out."""
        try:
            while self._has_steps and self.best.seconds_left > 0:
                if (work_left := patience(self.best, self.progress) - self.progress.work) <= 0:
                    return
                steps = self._running = self._next_steps()
                results = self._refine(steps, work_left)
                for step, refinements in zip(steps, results, strict=False):
                    siblings = self._consider(refinements.nodes, step.path, step.siblings)
                    self._continue(step, refinements, siblings)
                for step in steps[len(results) :]:
                    self._push(step)
                self._after_steps()
                self._running = []
                if self._agenda.likely:
                    self.progress.at_likely = self.progress.work
        except PrologStopped as error:
            self.has_stopped = True
            if self.best.seconds_left > 0:
                self.space.note_omission(f"Prolog stopped ({error})")

    def conclusion(self) -> Conclusion:
        best = self.best.program
        if self.space.omission:
            reason = f"the search is not exhaustive, since {self.space.omission}"
            return Conclusion("exact" if best.is_exact else "inexact", 0, reason)
        waiting = (step.size for step in (*self._agenda, *self._running) if step.path.is_strict)
        searched = min([self._least_dropped, *waiting]) - 1
        if not best.is_exact:
            return Conclusion("inexact", searched)
        if self.best.fewest_literals < best.literals:
            reason = "a smaller one is exact too, but only by dividing a clause that is too long"
            return Conclusion("exact", 0, reason)
        if searched >= best.literals - 1:
            return Conclusion("smallest", best.literals - 1)
        return Conclusion("exact", searched)

    @abstractmethod
    def _evaluate(self, node: Node) -> bool:
        """Make use of a new node that ran on every example. False if it leads nowhere."""

    @abstractmethod
    def _queue_step(self, node: Node, path: Path) -> bool:
        """Queue the first step for a node. False if there is none."""

    @abstractmethod
    def _least_size(self, step: Step) -> float:
        """A lower bound on the size of any useful program that the step leads to."""

    @abstractmethod
    def _allowed_misses(self) -> int:
        """The most errors that a node can make and still need running on every example."""

    @abstractmethod
    def _after_steps(self) -> None: ...

    @property
    def _has_steps(self) -> bool:
        """With errors in the best program, steps that take examples for noise may still beat it."""
        return bool(self._agenda.strict if self.best.program.is_exact else self._agenda)

    def _next_steps(self) -> list[Step]:
        steps: list[Step] = []
        work = 0
        for step in self._agenda.take(by_size=self.best.program.is_exact):
            if not self._is_useful(step):
                continue
            if step.operator == "skip":  # Its path has one more error that is taken for noise.
                self._queue_step(step.node, step.path)
                self.progress.work += STEP_WORK
                work += STEP_WORK
            else:
                steps.append(step)
                work += self._agenda.expected_work(step)
            if work >= BATCH_WORK:
                break
        return steps

    def _refine(self, steps: list[Step], work_left: float) -> list[Refinements]:
        bound, misses = self.best.exact_bound, self._allowed_misses()
        requests = []
        for step in steps:
            most = round(min(OVERRUN * self._agenda.expected_work(step), work_left)) + BATCH_WORK
            path = step.path.noise, int(step.path.is_shortcut)
            requests.append(
                Request(step.node.number, step.term, step.breadth, most, path, bound, misses)
            )
        if self.task.bias.invent or any(step.size + 1 >= bound for step in steps):
            self._note_dropped(bound)  # Prolog may then drop programs by the bound too.
        return self.space.refine(requests, 2 * BATCH_WORK) if requests else []

    def _continue(self, step: Step, refinements: Refinements, siblings: int) -> None:
        """Queue the same step again if it was cut short, and otherwise with one more literal."""
        work, expected = refinements.inferences + STEP_WORK, self._agenda.expected_work(step)
        self.progress.work += work
        self._agenda.record(step, work)
        step = replace(step, siblings=siblings)
        if refinements.ending == "unfinished":
            self._push(replace(step, work=max(work, expected)))
            return
        if refinements.ending == "postponed" and not (step.is_widened or step.path.is_shortcut):
            path = step.path.unlikely(UNLIKELY)
            self._push(replace(step, breadth="all", path=path, work=2 * work))
            step = replace(step, is_widened=True)
        if not refinements.is_last:
            self._push(replace(step, literals=step.literals + 1, work=GROWTH * work))

    def _consider(self, nodes: list[Node], path: Path, rank: int) -> int:
        """Evaluate a step's nodes, and queue their first steps. It gives the next rank.

        The lowest errors rank first, but a coverage that a sibling has ranks after every other.
        """
        alike = Counter[int | None]()
        ranked = []
        for node in nodes:
            if self._trace is not None and not node.unknown:
                self._show(node, self._trace)
            if node.unknown or self._evaluate(node):
                coverage = None if node.undefined else node.proved | node.unknown
                alike[coverage] += 1
                error = path.error if node.undefined else self._error(node)
                ranked.append((alike[coverage], error, node))
        for _, error, node in sorted(ranked):
            rank += self._queue_step(node, path.plus(log2(rank + 1)).extended(error))
        return rank

    def _show(self, node: Node, trace: Callable[[Candidate], None]) -> None:
        """The clauses of one program have one number, and its coverage."""
        counts = (node.proved & self.positives).bit_count(), self._wrong(node).bit_count()
        for clause in self.space.clauses(node):
            trace(Candidate(node.number, clause, *counts, 0.0))

    def _missed(self, node: Node) -> int:
        return self.positives & ~node.proved & ~node.unknown

    def _wrong(self, node: Node) -> int:
        return self.negatives & node.proved

    def _error(self, node: Node) -> float:
        """The share of the positives that are missed, plus that of the negatives proved."""
        weight = WRONG_OUTPUTS if any(head.outputs for head in self.task.heads) else 1
        known = _share(self._missed(node), self.positives & ~node.unknown)
        known += weight * _share(self._wrong(node), self.negatives & ~node.unknown)
        stuck = _share(node.unknown, self.positives) if node.is_stuck else 0
        return known + (max(known, 1) - known) * stuck

    def _push(self, step: Step) -> bool:
        if step.literals > self._most_literals(step) or not self._is_useful(step):
            return False
        self._agenda.push(step)
        return True

    def _most_literals(self, step: Step) -> float:
        bias, clause = self.task.bias, self.space.max_body + 1
        room = 0 if bias.metarules else step.node.room
        most = {
            "prove": clause * ((bias.max_clauses or inf) - step.node.clauses),
            "exclude": room,
            "guard": min(room, 1),
            "start": 3 if step.path.is_shortcut else clause,
            "define": clause,
            "invent": 5,  # A clause with one body literal, and one with two.
        }
        return most.get(step.operator, 0)

    def _is_useful(self, step: Step) -> bool:
        """False if the step cannot lead to a program that beats the best."""
        if step.path.noise and self.best.program.is_exact:
            return False
        size = self._least_size(step)
        if size >= self.best.exact_bound and step.path.is_strict:
            self._note_dropped(size)
        return size < self.best.exact_bound

    def _note_dropped(self, size: float) -> None:
        self._least_dropped = min(self._least_dropped, size)

    def _offer(self, node: Node) -> bool:
        """Offer a node to `best` as a whole program, if the task allows its errors."""
        missed, wrong = self._missed(node).bit_count(), (node.proved & self.negatives).bit_count()
        if not node.clauses:
            return self.best.offer(Program((), missed, wrong))
        bias, right = self.task.bias, len(self.space.positives) - missed
        most_wrong = len(self.task.negatives) - 1 if bias.noise is None else bias.noise
        is_precise = wrong <= most_wrong and right >= (bias.min_precision or 0) * (right + wrong)
        return (
            (is_precise or not self.task.negatives)
            and self.best.could_take(node.size, missed, wrong)
            and self._is_shallow(node)
            and self._test(self.space.clauses(node), expects_exact=not missed + wrong)
        )

    def _test(self, clauses: Sequence[Clause], expects_exact: bool) -> bool:
        """Offer a program to `best`, with the errors that it makes in Prolog itself."""
        program = self.best.tested(clauses)
        if expects_exact and not (program and program.is_exact):
            self.space.note_omission("a program that seemed exact did not finish in Prolog")
        if not (program and self.best.offer(program)):
            return False
        self.progress.at_best = self.progress.work
        if program.is_exact:
            self._agenda.keep(self._is_useful)
        return True

    def _is_shallow(self, node: Node) -> bool:
        """Prolog holds every limit but the one on the depth of variables."""
        if self.task.bias.depth is None or self.task.bias.metarules:
            return True
        clauses = self.space.clauses(node)
        task = with_invented(self.task, clauses)
        return not any(broken_limits(task, clause) for clause in clauses)


def first_of(examples: int) -> int:
    """The number of the smallest example in a set."""
    return (examples & -examples).bit_length() - 1


def _share(examples: int, of: int) -> float:
    return (examples & of).bit_count() / max(1, of.bit_count())
