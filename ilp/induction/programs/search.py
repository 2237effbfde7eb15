"""A complete search for the smallest exact program, by refining whole programs.

As in Shapiro's Model Inference System, a program that misses a positive gains clauses, and one that
proves a negative gains literals in a clause of that proof. A new clause has only the literals that
compute its outputs, so each test is added only when a negative asks for it. Every exact program
has a subset that is reached in this way, and which is exact too.

Where no clause can call a learned predicate, the search refines single clauses, and a program is
the smallest cover of the positives by those that prove no negative.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf, log2

from ilp.induction.limits import broken_limits, with_invented
from ilp.induction.programs.agenda import Agenda, Path, Step
from ilp.induction.programs.conclusion import Conclusion
from ilp.induction.programs.cover import PureClauses
from ilp.induction.programs.effort import Patience
from ilp.induction.programs.program import BestProgram, Candidate, Program
from ilp.induction.programs.simplify import simplify
from ilp.induction.programs.space import (
    Node,
    ProgramSpace,
    PrologStopped,
    Refinements,
    Request,
    is_separable,
)
from prolog.terms import Clause, Term, compound

# Penalties, in doublings of the work.
STUCK = 8.0  # For refining a program that does not finish.
UNLIKELY = 6.0  # For trying the literals that seldom help.
NOISE, DECLARED_NOISE = 10.0, 3.0  # For taking an example for noise.
WRONG = 0.6  # The error of proving every negative. Missing every positive is 1.

GROWTH = 4  # The factor by which each further literal is expected to raise a step's work.
OVERRUN = 8  # A step that takes this many times its expected work is put back.
STEP_WORK = 1000  # What Python spends on a step, in inferences.
BATCH_WORK = 30_000  # Cheap steps go to Prolog together.


class SystematicSearch:
    """It offers programs to `best`, whose size in turn bounds the search."""

    def __init__(self, best: BestProgram, trace: Callable[[Candidate], None] | None) -> None:
        self.best, self.task, self._trace = best, best.task, trace
        self.space = ProgramSpace(best)
        self.work = self.work_at_best = 0  # In inferences.
        self._separable = is_separable(self.task)
        self._positives = (1 << len(self.space.positives)) - 1
        self._negatives = (1 << len(self.space.examples)) - 1 - self._positives
        self._given = self.space.root.proved  # What the background proves by itself.
        self._pure = PureClauses(self._positives & ~self._given, self.task.bias.max_clauses)
        self._agenda = Agenda()
        self._running: list[Step] = []
        self._least_dropped = inf  # The size of the smallest step that the bound ruled out.
        self._consider([self.space.root], Path(), 0)
        if self.task.bias.invent and not self.task.bias.metarules:
            self._push(Step(self.space.root, "invent", 0, 4, Path(is_shortcut=True)))

    def run(self, patience: Patience) -> None:
        """Search until the answer is settled, the time is up, or `patience` runs out."""
        try:
            while self._has_steps and self.best.seconds_left > 0:
                if self.work >= patience(self.best, self.work_at_best):
                    return
                steps = self._running = self._next_steps()
                results = self._refine(steps)
                for step, refinements in zip(steps, results, strict=False):
                    siblings = self._consider(refinements.nodes, step.path, step.siblings)
                    self._continue(step, refinements, siblings)
                for step in steps[len(results) :]:
                    self._push(step)
                self._choose_cover()
                self._running = []
        except PrologStopped as error:
            if self.best.seconds_left > 0:
                self.space.omission = f"Prolog stopped ({error})"
                self._agenda = Agenda()

    def conclusion(self) -> Conclusion:
        best, omission = self.best.program, self.space.omission
        if not self._pure.is_proved:
            omission = "there were too many sets of clauses to compare"
        if omission:
            reason = f"the search is not exhaustive, since {omission}"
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

    @property
    def _has_steps(self) -> bool:
        """With errors in the best program, steps that take examples for noise may still beat it."""
        return bool(self._agenda.strict if self.best.program.is_exact else self._agenda)

    def _next_steps(self) -> list[Step]:
        if self.best.program.is_exact:
            self._agenda.share_by_size = 1
        steps: list[Step] = []
        work = 0
        for step in self._agenda.take():
            if self._is_useless(step):
                continue
            if step.operator == "excuse":
                self._attack(step.node, step.path)
                self.work += STEP_WORK
                work += STEP_WORK
            else:
                steps.append(step)
                work += self._agenda.expected_work(step)
            if work >= BATCH_WORK:
                break
        return steps

    def _refine(self, steps: list[Step]) -> list[Refinements]:
        best, bound = self.best.program, self.best.exact_bound
        misses = min(best.missed + best.wrong, len(self.space.positives) // 3)
        misses = len(self.space.examples) if self._separable else misses
        requests = []
        for step in steps:
            most = OVERRUN * self._agenda.expected_work(step) + BATCH_WORK
            limits = most, -1 if step.path.is_shortcut else step.path.noise, bound, misses
            requests.append(Request(step.node.number, _operator(step), step.breadth, *limits))
        if self.task.bias.invent or any(step.size + 1 >= bound for step in steps):
            # Prolog then drops programs by the bound too.
            self._least_dropped = min(self._least_dropped, bound)
        return self.space.refine(requests, OVERRUN * BATCH_WORK) if requests else []

    def _continue(self, step: Step, refinements: Refinements, siblings: int) -> None:
        """Queue the same step again if it was cut short, and otherwise with one more literal."""
        work = refinements.inferences + STEP_WORK
        self.work += work
        self._agenda.record(step, work)
        step = replace(step, work=work, siblings=siblings)
        if refinements.ending == "unfinished":
            self._push(step)
            return
        if refinements.ending == "postponed" and not (step.is_widened or step.path.is_shortcut):
            self._push(replace(step, breadth="all", path=step.path.plus(UNLIKELY), work=2 * work))
            step = replace(step, is_widened=True)
        if step.operator != "table" and not refinements.is_last:
            self._push(replace(step, literals=step.literals + 1, work=GROWTH * work))

    def _consider(self, nodes: list[Node], path: Path, rank: int) -> int:
        """Offer new programs to `best`, and queue their first steps. It gives the next rank.

        The lowest errors rank first, but a coverage that a sibling has ranks after every other.
        """
        alike = Counter[int | None]()
        ranked = []
        for node in filter(self._evaluate, nodes):
            coverage = None if node.undefined else node.proved | node.unknown
            alike[coverage] += 1
            error = path.error if coverage is None else self._error(node)
            ranked.append((alike[coverage], error, node))
        for _, error, node in sorted(ranked):
            least, reached = min(error, path.least_error), path.plus(log2(rank + 1))
            rank += self._attack(
                node, reached._replace(error=error, least_error=least, steps=path.steps + 1)
            )
        return rank

    def _errors(self, node: Node) -> tuple[int, int]:
        """The positives that are missed, and the negatives that are proved."""
        excused = self._given if self._separable and node.clauses else 0
        return (
            self._positives & ~node.proved & ~node.unknown,
            self._negatives & node.proved & ~excused,
        )

    def _error(self, node: Node) -> float:
        """The share of the positives that are missed, plus a part of that of the negatives."""
        missed, wrong = self._errors(node)
        weight = WRONG if any(head.outputs for head in self.task.heads) else 1
        positives, negatives = self._positives & ~node.unknown, self._negatives & ~node.unknown
        known = _share(missed, positives) + weight * _share(wrong, negatives)
        unknown = _share(node.unknown, self._positives) if node.is_stuck else 0
        return known + (max(known, 1) - known) * unknown

    def _evaluate(self, node: Node) -> bool:
        """Offer the program to `best`, or the clause to the cover. False if it leads nowhere."""
        if node.unknown:
            return True
        missed, wrong = self._errors(node)
        if self._trace is not None and node.clauses:
            right = len(self.space.positives) - missed.bit_count()
            for clause in self.space.clauses(node):
                self._trace(Candidate(0, clause, right, wrong.bit_count(), 0.0))
        is_clause = self._separable and node.clauses
        if is_clause:
            if (self._pure.wanted & node.proved).bit_count() < (self.task.bias.min_positives or 1):
                return False
            if not wrong and not self._pure.outdo(node, node.size) and self._is_shallow(node):
                self._pure.add(node)
        if not is_clause or self.best.mdl.unlabelled:
            self._offer(node, missed.bit_count(), wrong.bit_count())
        return True

    def _attack(self, node: Node, path: Path) -> bool:
        """Queue a step against one error, if there is room. Any error keeps the search complete."""
        if node.undefined:
            return self._push(Step(node, "define", 0, 1, path))
        missed, wrong = (errors & ~path.noise for errors in self._errors(node))
        if node.unknown and not wrong and (self._separable or not missed):
            if not (node.tabled or self._separable):
                self._push(Step(node, "table", 0, 0, path.plus(STUCK)))
            return self._push(Step(node, "guard", 0, 1, path.plus(STUCK)))
        if self._separable:
            if node.clauses:
                return bool(wrong) and self._push(Step(node, "exclude", _first(wrong), 1, path))
            return bool(missed) and self._push(Step(node, "start", 0, 1, path))
        if missed and node.clauses == self.task.bias.max_clauses:
            self._excuse(node, path, missed)
            return False
        if missed and (not wrong or (self._has_outputs(_first(missed)) and not node.unknown)):
            operator, example = "prove", _first(missed)
        elif wrong:
            operator, example = "exclude", _first(wrong)
        else:
            return False
        self._excuse(node, path, 1 << example)
        return self._push(Step(node, operator, example, 1, path))

    def _has_outputs(self, example: int) -> bool:
        """Outputs say much about a clause, so their positives are proved before tests are added."""
        target = self.space.examples[example].indicator
        heads = (head for head in self.task.heads if head.goal.indicator == target)
        return any(head.outputs or len(head.inputs) > 1 for head in heads)

    def _excuse(self, node: Node, path: Path, examples: int) -> None:
        """Queue a step that takes these examples for noise."""
        bias = self.task.bias
        if not (
            self.best.program.is_exact or bias.noise == 0 or bias.metarules or path.is_shortcut
        ):
            path = path.plus(DECLARED_NOISE if bias.noise else NOISE)
            self._push(Step(node, "excuse", 0, 0, path._replace(noise=path.noise | examples)))

    def _push(self, step: Step) -> bool:
        if step.literals > self._most_literals(step) or self._is_useless(step):
            return False
        self._agenda.push(step)
        return True

    def _most_literals(self, step: Step) -> float:
        bias = self.task.bias
        if step.operator in ("exclude", "guard"):
            return (
                0 if bias.metarules else min(step.node.room, 1 if step.operator == "guard" else inf)
            )
        if step.operator == "invent":
            return 5
        clauses = (bias.max_clauses or inf) - step.node.clauses if step.operator == "prove" else 1
        return clauses * (self.space.max_body + 1)

    def _is_useless(self, step: Step) -> bool:
        """True if the step cannot lead to a program that beats the best."""
        size: float = step.size
        if self._separable and step.node.clauses:
            if self._pure.outdo(step.node, step.size):
                return True
            size += self._pure.least_rest(step.node)
        if step.path.noise and self.best.program.is_exact:
            return True
        if size >= self.best.exact_bound and step.path.is_strict:
            self._least_dropped = min(self._least_dropped, size)
        return size >= self.best.exact_bound

    def _offer(self, node: Node, missed: int, wrong: int) -> None:
        bias, right = self.task.bias, len(self.space.positives) - missed
        if node.clauses and self.task.negatives:
            most_wrong = len(self.task.negatives) - 1 if bias.noise is None else bias.noise
            if wrong > most_wrong or right < (bias.min_precision or 0) * (right + wrong):
                return
        if node.undefined or not self.best.could_take(node.size, missed, wrong):
            return
        if not node.clauses:
            self.best.offer(Program((), missed, wrong))
        elif self._is_shallow(node):
            self._test(self.space.clauses(node), expects_exact=not missed + wrong)

    def _test(self, clauses: Sequence[Clause], expects_exact: bool) -> None:
        """Offer a program to `best`, with the errors that it makes in Prolog itself."""
        program = self.best.tested(clauses)
        if expects_exact and not (program and program.is_exact) and self.best.seconds_left > 0:
            self.space.omission = self.space.omission or "a program did not finish in Prolog"
        if program and self.best.offer(program):
            self.work_at_best = self.work
            if program.is_exact and not self._separable:
                simplify(self.best, self.space.invented_prefix)

    def _is_shallow(self, node: Node) -> bool:
        """Prolog holds every limit but the one on the depth of variables."""
        if self.task.bias.depth is None or self.task.bias.metarules:
            return True
        clauses: list[Clause] = self.space.clauses(node)
        task = with_invented(self.task, clauses)
        return not any(broken_limits(task, clause) for clause in clauses)

    def _choose_cover(self) -> None:
        if not self._pure.has_news:
            return
        if (cover := self._pure.smallest(self.best.exact_bound)) is not None:
            clauses = tuple(clause for node in cover for clause in self.space.clauses(node))
            self._test(clauses, expects_exact=not self._given & self._negatives)
        elif self._pure.cover_all:
            self._least_dropped = min(self._least_dropped, self.best.exact_bound)


def _operator(step: Step) -> Term:
    if step.operator in ("guard", "table"):
        return step.operator
    if step.operator in ("start", "define", "invent"):
        return compound(step.operator, step.literals)
    return compound(step.operator, step.example, step.literals)


def _share(examples: int, of: int) -> float:
    return (examples & of).bit_count() / max(1, of.bit_count())


def _first(examples: int) -> int:
    return (examples & -examples).bit_length() - 1
