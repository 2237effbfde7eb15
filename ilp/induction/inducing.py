"""A task in, a theory out."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ilp.induction.background import OVER_LIMIT, Background, OutOfTime
from ilp.induction.limits import broken_limits, limits_in_force
from ilp.induction.problem import Candidate, Problem
from ilp.induction.recursion import recursive_programs
from ilp.induction.selection import size
from ilp.induction.strategies import STRATEGIES
from ilp.induction.theories import Theory, theory_text
from ilp.tasks.isa import isa_block
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.reading import read_task
from ilp.tasks.task import Bias, Task
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath, read_text
from prolog.terms import Clause

INFERENCES = 20_000  # For a call of the background knowledge, at first.
PATIENCE = 30  # That limit grows by this, while the theory is poor and calls were cut short.
RECURSIVE_INFERENCES = 200_000  # For an example, in comparing recursive theories.
SHARE_FOR_JUDGING = 0.1  # Of the time limit.
LIMITS = [each.name for each in fields(Bias) if each.name not in ("declared", "orders")]

Improved = Callable[[Sequence[Clause], int, int], None]


def induce(
    task: Task | FilePath,
    *,
    strategy: str = "default",
    timeout: float = 60,
    seed: int = 0,
    start: FilePath | None = None,
    sorts: bool = True,
    inferences: int | None = None,
    trace: Callable[[Candidate], None] | None = None,
    improved: Improved | None = None,
    **limits: Any,
) -> Theory:
    """Learn a theory. The deadline and Ctrl-C both return the best one so far.

    The clauses in the file `start` are kept, and others are added. `limits` override the task's
    own: they are the fields of `Bias`. `trace` sees each clause that is scored, and `improved`
    each better theory, with the positives that it misses and the negatives that it covers.
    """
    began = time.monotonic()
    check_choice("strategy", strategy, STRATEGIES)
    if not timeout > 0:
        raise SortalError(f"the time limit must be above 0, not {timeout}")
    with opened(task) as given:
        chosen = with_limits(given if sorts else replace(given, hierarchy=None), limits)
        run = _Run(chosen, start, began + timeout * (1 - SHARE_FOR_JUDGING), improved)
        stopped = None
        try:
            run.search(strategy, seed, inferences, trace)
        except OutOfTime:
            stopped = "deadline"
        except KeyboardInterrupt:
            stopped = "interrupt"
        return run.finish(stopped, max(1.0, began + timeout - time.monotonic()))


@contextmanager
def opened(task: Task | FilePath) -> Iterator[Task]:
    """The task as it is given, or read from a path and closed afterwards."""
    if isinstance(task, Task):
        yield task
    else:
        with read_task(task) as read:
            yield read


def with_limits(task: Task, limits: dict[str, Any]) -> Task:
    for name, value in limits.items():
        check_choice("limit", name, LIMITS)
        if isinstance(value, int | float) and not 0 <= value <= (
            1 if name == "min_precision" else 1e9
        ):
            raise SortalError(f"{name} cannot be {value}")
    given = {name: value for name, value in limits.items() if value is not None}
    declared = {**task.bias.declared, **{name: f"{name}={value}" for name, value in given.items()}}
    return replace(task, bias=replace(task.bias, **given, declared=declared))


@dataclass
class _Run:
    task: Task
    start_file: FilePath | None
    deadline: float
    improved: Improved | None
    best: list[Clause] = field(default_factory=list)
    problem: Problem | None = None
    _bits: float = np.inf
    _theory: list[int] | None = None  # The strategy's latest, while it is still searching.

    def __post_init__(self) -> None:
        self.start = read_text(self.start_file) if self.start_file else ""
        if self.task.hierarchy is not None:
            self.start = self.start.replace(isa_block(self.task.hierarchy), "")

    def search(
        self,
        strategy: str,
        seed: int,
        inferences: int | None,
        trace: Callable[[Candidate], None] | None,
    ) -> None:
        limit = inferences or INFERENCES
        while True:
            database = Background(self.task, self.deadline, limit)
            self.problem = problem = Problem(
                self.task, database, np.random.default_rng(seed), trace
            )
            if self.start.strip():
                verdict = judge(
                    self.task, self.start, negatives=problem.negatives, file=self.start_file
                )
                proved = np.array(verdict.positives + verdict.negatives) == "proved"
                problem.pool.start_from(np.flatnonzero(proved))
            self._theory = []
            for self._theory in STRATEGIES[strategy](problem):
                if self.improved is not None:
                    self.improved(self._clauses(self._theory), *problem.pool.errors(self._theory))
            self._settle(strategy == "default")
            missed, wrong = problem.pool.errors(self._theory)
            poor = 2 * (missed + wrong * problem.code.negative_cost) > min(
                problem.code.positives, problem.code.negatives * problem.code.negative_cost
            )
            cut_short = any(trouble.counts[OVER_LIMIT] for trouble in database.troubles.values())
            self._theory = None
            if inferences or not (poor and cut_short) or limit > INFERENCES * PATIENCE:
                return
            limit *= PATIENCE

    def _clauses(self, theory: Sequence[int]) -> list[Clause]:
        """Base clauses first, and then those that cover most."""
        problem = self.problem
        assert problem is not None
        order = sorted(theory, key=lambda n: (problem.is_recursive(n), problem.pool.errors([n])[0]))
        return [problem.clause(number) for number in order]

    def _settle(self, widely: bool) -> None:
        """Take the strategy's theory or, with recursion, the best of several as Prolog runs them."""
        problem, theory = self.problem, self._theory
        assert problem is not None
        assert theory is not None
        pool = problem.pool
        plain = [number for number in range(len(pool.sizes)) if not problem.is_recursive(number)]
        if not any(map(problem.is_recursive, theory)):
            self._consider(self._clauses(theory), pool.bits(theory))
        else:
            # A base case can be worth little by its own examples, and everything to the others.
            for candidate in (pool.best(among=plain), theory, pool.completed(theory, plain)):
                self._judge(self._clauses(candidate))
        exact = self._bits <= problem.code.bits(_size(self.best), 0, 0) + 1
        if widely and problem.may_recur and not (exact and problem.code.positives >= 4 * _size(self.best)):
            for target in problem.targets:
                for program in recursive_programs(problem, target):
                    if not any(broken_limits(self.task, clause) for clause in program):
                        self._judge(program)

    def _judge(self, clauses: list[Clause]) -> None:
        problem = self.problem
        assert problem is not None
        seconds = max(0.5, (self.deadline - time.monotonic()) / 4)
        text = theory_text(self.task, self.start, clauses, None)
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
            wrong = len(verdict.negatives) - verdict.true_negatives
            self._consider(clauses, problem.code.bits(_size(clauses), missed, wrong))

    def _consider(self, clauses: list[Clause], bits: float) -> None:
        if bits < self._bits and len(clauses) <= (self.task.bias.max_clauses or len(clauses)):
            self.best, self._bits = clauses, bits

    def finish(self, stopped: str | None, seconds: float) -> Theory:
        if self.problem is not None and self._theory is not None:
            self._theory = self.problem.pool.best([self._theory])
            self._settle(widely=False)
        task = self.task
        verdict = judge(task, theory_text(task, self.start, self.best, None), seconds=seconds)
        statuses = zip(task.positives, verdict.positives, strict=True)
        uncovered = tuple(example for example, status in statuses if status != "proved")
        text = theory_text(task, self.start, self.best, verdict)
        notes = tuple(self._notes(verdict, stopped))
        return Theory(tuple(self.best), verdict, text, uncovered, stopped, notes)

    def _notes(self, verdict: Verdict, stopped: str | None) -> Iterator[str]:
        if stopped:
            cause = "The time limit" if stopped == "deadline" else "An interrupt"
            yield f"{cause} cut the search short: this is the best theory so far."
        if self.problem is not None:
            yield from self.problem.database.report()
        yield from (f"In running the theory: {message}" for message in verdict.messages[:3])
        if verdict.true_positives < len(verdict.positives) and not stopped:
            yield (
                "No clause within the limits pays for the uncovered positives, so they are taken "
                f"for noise. The limits: {', '.join(limits_in_force(self.task))}. "
                "--check CLAUSE says what excludes a clause that you expected."
            )


def _size(clauses: Sequence[Clause]) -> float:
    return size(literal for clause in clauses for literal in (clause.head, *clause.body))
