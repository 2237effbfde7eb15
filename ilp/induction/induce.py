"""`induce`: learn a theory for a relational task, by one of the strategies."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from ilp.induction.background import INFERENCES, LIMIT_GROWTH, Background, OutOfTime
from ilp.induction.description_length import size
from ilp.induction.limits import broken_limits, limits_in_force, with_limits
from ilp.induction.problem import Candidate, RelationalProblem
from ilp.induction.recursion import recursive_programs
from ilp.induction.strategies import STRATEGIES
from ilp.tasks.formats.read_task import open_task
from ilp.tasks.isa import isa_block
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import write_text
from prolog.support.output_guard import sealed, sealed_kind, unsealed
from prolog.terms import ANONYMOUS, Clause, Compound, format_clause, format_indicator, subterms

SHARE_FOR_JUDGING = 0.1  # The share of the time limit that is kept for running the final theory.
LEAST_FOR_JUDGING = 2.0  # Seconds.
RECURSIVE_INFERENCES = 200_000  # For an example, in comparing recursive theories.
EXAMPLES_FOR_A_LITERAL = 4  # With fewer, even a theory without errors may be overfitted.

Improved = Callable[[Sequence[Clause], int, int], None]
THEORY = sealed_kind("theory")


@dataclass(frozen=True)
class Theory:
    """A learned theory, its counts in SWI-Prolog, and notes for the user."""

    clauses: tuple[Clause, ...]
    verdict: Verdict = field(repr=False)  # On the training examples.
    text: str = field(repr=False)
    uncovered: tuple[Compound, ...] = field(default=(), repr=False)
    stopped: str | None = None  # "deadline" or "interrupt", if the search was cut short.
    notes: tuple[str, ...] = field(default=(), repr=False)

    def save(self, path: FilePath) -> None:
        write_text(path, sealed(self.text, THEORY))

    def __str__(self) -> str:
        return "\n".join(map(format_clause, self.clauses))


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
    deadline = began + timeout * (1 - SHARE_FOR_JUDGING)
    with open_task(task) as given:
        chosen = with_limits(given if sorts else replace(given, hierarchy=None), limits)
        best = BestProgram(chosen, starting_text(chosen, start), start, strategy == "default")
        growing = [INFERENCES * LIMIT_GROWTH**n for n in range(3)]  # For a call of the background.
        stopped = None
        try:
            for limit in [inferences] if inferences else growing:
                database = Background(chosen, deadline, limit)
                problem = RelationalProblem(chosen, database, np.random.default_rng(seed), trace)
                best.begin(problem)
                for theory in STRATEGIES[strategy](problem):
                    best.latest = theory
                    if improved is not None:
                        improved(problem.clauses(theory), *problem.pool.errors(theory))
                best.take_latest(cut_short=False)
                if strategy == "default" and problem.task.may_recur:
                    _search_recursive(problem, best)
                if not (best.is_poor and database.cut_short):
                    break
        except OutOfTime:
            stopped = "deadline"
        except KeyboardInterrupt:
            stopped = "interrupt"
        return _finished(best, stopped, began + timeout)


def _search_recursive(problem: RelationalProblem, best: "BestProgram") -> None:
    """Try each shape of recursive program, until one fits."""
    if best.is_exact and problem.mdl.positives >= EXAMPLES_FOR_A_LITERAL * _size(best.clauses):
        return
    for target in problem.targets:
        for programs in recursive_programs(problem, target):
            for program in programs:
                if not any(broken_limits(problem.task, clause) for clause in program):
                    best.test(problem, program)
            if best.is_exact or (best.clauses in programs and not best.is_poor):
                problem.database.check_time()
                return


@dataclass
class BestProgram:
    """The program with the shortest description so far. Recursive ones are tested in Prolog."""

    task: Task
    start: str  # Clauses that every program has.
    start_file: FilePath | None
    from_pool: bool  # Whether the strategy takes its theory from the whole pool.
    clauses: list[Clause] = field(default_factory=list)
    bits: float = inf
    is_exact: bool = False
    is_poor: bool = True  # It makes over half the errors of always giving the majority label.
    problem: RelationalProblem | None = None
    latest: list[int] | None = None  # The strategy's last theory, until `take_latest`.

    def begin(self, problem: RelationalProblem) -> None:
        """The examples that the starting clauses or the background prove count as covered."""
        if self.start.strip() or _has_clauses(self.task):
            seconds = max(0.5, problem.database.seconds_left)
            negatives, file = problem.negatives, self.start_file
            given = judge(self.task, self.start, None, negatives, seconds=seconds, file=file)
            proved = np.array(given.positives + given.negatives) == "proved"
            problem.pool.start_from(np.flatnonzero(proved))
        self.problem, self.latest = problem, []

    def take_latest(self, cut_short: bool) -> None:
        """Keep the strategy's last theory if it is better. If cut short, search the pool."""
        if (problem := self.problem) is None or self.latest is None:
            return
        pool = problem.pool
        theory = pool.best([self.latest]) if cut_short and self.from_pool else self.latest
        if any(map(problem.is_recursive, theory)):
            # A base case may cover few examples itself, although all the others depend on it.
            plain = [n for n in range(len(pool.sizes)) if not problem.is_recursive(n)]
            for candidate in pool.best(among=plain), theory, pool.completed(theory, plain):
                self.test(problem, problem.clauses(candidate))
        else:
            self._compare(problem, problem.clauses(theory), *pool.errors(theory))
        self.latest = None

    def test(self, problem: RelationalProblem, clauses: list[Clause]) -> None:
        """Run a program in Prolog, and keep it if it terminates and is the best so far."""
        text = theory_text(self.task, self.start, clauses, None)
        seconds = max(0.5, problem.database.seconds_left / 4)
        examples, most = (self.task.positives, problem.negatives), RECURSIVE_INFERENCES
        verdict = judge(self.task, text, *examples, inferences=most, seconds=seconds)
        if not verdict.limits:
            missed = len(verdict.positives) - verdict.true_positives
            self._compare(problem, clauses, missed, len(verdict.negatives) - verdict.true_negatives)

    def _compare(
        self, problem: RelationalProblem, clauses: list[Clause], missed: int, wrong: int
    ) -> None:
        mdl = problem.mdl
        bits = mdl.bits(_size(clauses), missed, wrong)
        if bits < self.bits and len(clauses) <= (self.task.bias.max_clauses or len(clauses)):
            self.clauses, self.bits, self.is_exact = clauses, bits, missed + wrong == 0
            constant = min(mdl.positives, mdl.negatives * mdl.negative_cost)
            self.is_poor = 2 * (missed + wrong * mdl.negative_cost) > constant


def _has_clauses(task: Task) -> bool:
    """Whether the background already defines a part of the target."""
    head = Compound(task.target[0], (ANONYMOUS,) * task.target[1])
    return task.background.prolog.holds(Compound("clause", (head, ANONYMOUS)))


def _size(clauses: Sequence[Clause]) -> float:
    return size(literal for clause in clauses for literal in (clause.head, *clause.body))


def _finished(best: BestProgram, stopped: str | None, deadline: float) -> Theory:
    """The best program, run on the examples. An interrupt here loses only those counts."""
    task, start = best.task, best.start
    try:
        best.take_latest(cut_short=True)
        seconds = max(LEAST_FOR_JUDGING, deadline - time.monotonic())
        verdict = judge(task, theory_text(task, start, best.clauses, None), seconds=seconds)
    except KeyboardInterrupt:
        stopped = "interrupt"
        verdict = judge(task, theory_text(task, start, best.clauses, None), seconds=0)
    statuses = zip(task.positives, verdict.positives, strict=True)
    uncovered = tuple(example for example, status in statuses if status == "failed")
    text = theory_text(task, start, best.clauses, verdict)
    notes = tuple(_notes(best, verdict, stopped))
    return Theory(tuple(best.clauses), verdict, text, uncovered, stopped, notes)


def _notes(best: BestProgram, verdict: Verdict, stopped: str | None) -> Iterator[str]:
    if stopped:
        cause = "The time limit" if stopped == "deadline" else "An interrupt"
        yield f"{cause} cut the search short: this is the best theory so far."
    if best.problem is not None:
        yield from best.problem.database.report()
    yield from (f"In running the theory: {message}" for message in verdict.messages[:3])
    if verdict.false_negatives and not stopped:
        yield (
            "No clause within the limits pays for the uncovered positives, so they are taken "
            f"for noise. The limits: {', '.join(limits_in_force(best.task))}. "
            "--check CLAUSE says what excludes a clause that you expected."
        )


def summary(verdict: Verdict) -> str:
    counts = [f"{verdict.true_positives} of {len(verdict.positives)} positives"]
    if verdict.negatives:
        counts.append(f"{verdict.false_positives} of {len(verdict.negatives)} negatives")
    unfinished = (verdict.limits, "passed a limit"), (verdict.errors, "threw or halted")
    troubles = "".join(f" {count} examples {what}." for count, what in unfinished if count)
    return f"Proves {' and '.join(counts)}, with {verdict.literals} literals.{troubles}"


def starting_text(task: Task, file: FilePath | None) -> str:
    """A starting theory, without the header and the directives that `theory_text` adds."""
    text = unsealed(read_text(file)) if file else ""
    if task.hierarchy is not None:
        text = text.replace(isa_block(task.hierarchy), "")
    target = re.escape(format_indicator(*task.target))
    written = rf"^(% A theory of .*\n% Proves .*|:- (dynamic|discontiguous) {target}\.)$"
    return re.sub(written, lambda found: "\n" * found[0].count("\n"), text, flags=re.MULTILINE)


def theory_text(task: Task, start: str, clauses: Sequence[Clause], verdict: Verdict | None) -> str:
    """Text that plain `swipl` runs beside the background knowledge."""
    target, lines = format_indicator(*task.target), []
    if verdict is not None:
        lines.append(f"% A theory of {target}, from Sortal.\n% {summary(verdict)}\n")
    if start.strip():
        lines.append(f":- discontiguous {target}.\n\n{start.strip()}\n")
    elif not clauses:
        lines.append(f":- dynamic {target}.")
    lines += map(format_clause, clauses)
    goals = (part for clause in clauses for part in subterms(clause.body))
    tests_sorts = any(isinstance(g, Compound) and g.indicator == ("isa", 2) for g in goals)
    if task.hierarchy is not None and (tests_sorts or "isa(" in start):
        lines.append("\n" + isa_block(task.hierarchy).rstrip("\n"))
    return "\n".join(lines) + "\n"
