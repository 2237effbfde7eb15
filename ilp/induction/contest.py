"""The best theory so far, of those that a strategy and the search for recursion put forward."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ilp.induction.limits import broken_limits
from ilp.induction.problem import Problem
from ilp.induction.recursion import recursive_programs
from ilp.induction.selection import size
from ilp.induction.strategies import STRATEGIES
from ilp.induction.theories import theory_text
from ilp.tasks.judging import judge
from ilp.tasks.task import Task
from prolog.files import FilePath
from prolog.terms import ANONYMOUS, Clause, Compound

RECURSIVE_INFERENCES = 200_000  # For an example, in comparing recursive theories.
EXAMPLES_FOR_A_LITERAL = 4  # With fewer, even a theory without errors may only memorise.

Improved = Callable[[Sequence[Clause], int, int], None]


@dataclass
class Contest:
    """The shortest description wins. Recursive theories are measured as Prolog runs them."""

    task: Task
    start: str  # Clauses that every theory has.
    start_file: FilePath | None
    improved: Improved | None
    best: list[Clause] = field(default_factory=list)
    problem: Problem | None = None
    is_poor: bool = True  # It has not halved the errors of the better constant answer.
    _is_exact: bool = False
    _bits: float = math.inf
    _unsettled: list[int] | None = None  # The strategy's latest theory, until that is entered.
    _chooses: bool = False  # Whether the strategy takes its theory from the whole pool.

    def run(self, problem: Problem, strategy: str) -> None:
        if self.start.strip() or _has_clauses(self.task):
            seconds = max(0.5, problem.database.deadline - time.monotonic())
            given = judge(
                self.task,
                self.start,
                None,
                problem.negatives,
                seconds=seconds,
                file=self.start_file,
            )
            proved = np.array(given.positives + given.negatives) == "proved"
            problem.pool.start_from(np.flatnonzero(proved))
        self.problem, self._unsettled, self._chooses = problem, [], strategy == "default"
        for theory in STRATEGIES[strategy](problem):
            self._unsettled = theory
            if self.improved is not None:
                self.improved(problem.clauses(theory), *problem.pool.errors(theory))
        self._enter(problem, self._unsettled)
        self._unsettled = None
        if self._chooses and problem.may_recur:
            self._try_recursion(problem)

    def settle(self) -> None:
        """Enter what a search that was cut short had found."""
        if self.problem is not None and (theory := self._unsettled) is not None:
            self._unsettled = None
            self._enter(self.problem, self.problem.pool.best([theory]) if self._chooses else theory)

    def _enter(self, problem: Problem, theory: list[int]) -> None:
        pool = problem.pool
        if not any(map(problem.is_recursive, theory)):
            self._consider(problem, problem.clauses(theory), *pool.errors(theory))
            return
        # A base case can be worth little by its own examples, and everything to the others.
        plain = [number for number in range(len(pool.sizes)) if not problem.is_recursive(number)]
        for candidate in pool.best(among=plain), theory, pool.completed(theory, plain):
            self._run_in_prolog(problem, problem.clauses(candidate))

    def _try_recursion(self, problem: Problem) -> None:
        if self._is_exact and problem.code.positives >= EXAMPLES_FOR_A_LITERAL * _size(self.best):
            return
        for target in problem.targets:
            for programs in recursive_programs(problem, target):
                for program in programs:
                    if not any(broken_limits(self.task, clause) for clause in program):
                        self._run_in_prolog(problem, program)
                if self._is_exact or (self.best in programs and not self.is_poor):
                    problem.database.check_time()
                    return

    def _run_in_prolog(self, problem: Problem, clauses: list[Clause]) -> None:
        text = theory_text(self.task, self.start, clauses, None)
        seconds = max(0.5, (problem.database.deadline - time.monotonic()) / 4)
        verdict = judge(
            self.task,
            text,
            None,
            problem.negatives,
            inferences=RECURSIVE_INFERENCES,
            seconds=seconds,
        )
        if not verdict.limits:
            missed = len(verdict.positives) - verdict.true_positives
            self._consider(
                problem, clauses, missed, len(verdict.negatives) - verdict.true_negatives
            )

    def _consider(self, problem: Problem, clauses: list[Clause], missed: int, wrong: int) -> None:
        code = problem.code
        bits = code.bits(_size(clauses), missed, wrong)
        if bits < self._bits and len(clauses) <= (self.task.bias.max_clauses or len(clauses)):
            self.best, self._bits, self._is_exact = clauses, bits, missed + wrong == 0
            constant = min(code.positives, code.negatives * code.negative_cost)
            self.is_poor = 2 * (missed + wrong * code.negative_cost) > constant


def _has_clauses(task: Task) -> bool:
    """Whether the background already defines a part of the target."""
    head = Compound(task.target[0], (ANONYMOUS,) * task.target[1])
    return task.background.prolog.holds(Compound("clause", (head, ANONYMOUS)))


def _size(clauses: Sequence[Clause]) -> float:
    return size(literal for clause in clauses for literal in (clause.head, *clause.body))
