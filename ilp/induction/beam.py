"""The heuristic search for a program: a strategy of the clause search, run to its end."""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ilp.induction.background import INFERENCES, LIMIT_GROWTH, Background, OutOfTime
from ilp.induction.problem import RelationalProblem
from ilp.induction.programs.program import BestProgram, Candidate, Program, given_targets
from ilp.induction.separability import inseparable
from ilp.induction.strategies import STRATEGIES
from ilp.tasks.judging import judge
from ilp.tasks.program import Indicator
from prolog.interning import Mask
from prolog.terms import Compound


class BeamSearch:
    """It offers programs to `best`. `inferences` is the limit for one call of the background."""

    def __init__(
        self,
        best: BestProgram,
        strategy: str,
        seed: int,
        inferences: int | None,
        trace: Callable[[Candidate], None] | None,
    ) -> None:
        self.best, self.task = best, best.task
        self._strategy, self._seed, self._trace = strategy, seed, trace
        self._limits = (
            [inferences] if inferences else [INFERENCES * LIMIT_GROWTH**n for n in range(3)]
        )
        self.problem: RelationalProblem | None = None
        self._mistakes: Mask | None = None

    def run(self, deadline: float) -> None:
        """If the result is poor and calls of the background passed their limit, it is raised."""
        with suppress(OutOfTime):
            for limit in self._limits:
                database = Background(self.task, deadline, limit)
                random = np.random.default_rng(self._seed)
                self.problem = RelationalProblem(self.task, database, random, self._trace)
                self._run_strategy(self.problem)
                if not (self.best.is_poor and database.cut_short):
                    break

    def inseparable_examples(self) -> tuple[Compound, Compound] | None:
        """A positive and a negative that no program within the modes tells apart, if found."""
        if self.problem is None or self.best.start.text:
            return None
        self.problem.database.deadline = min(self.best.deadline, time.monotonic() + 1)
        with suppress(OutOfTime):
            return inseparable(self.problem, self._mistakes)
        return None

    def unreliable(self, any_problem: bool) -> list[Indicator]:
        """The predicates that were set aside, or else all with a call that did not finish."""
        problems = self.problem.database.problems.values() if self.problem else ()
        return [each.predicate for each in problems if any_problem or each.set_aside]

    def _run_strategy(self, problem: RelationalProblem) -> None:
        self.best.negatives = problem.negatives
        self._start_from_given(problem)
        latest: list[int] = []
        try:
            for latest in STRATEGIES[self._strategy](problem):
                if self.best.improved is not None:
                    self.best.improved(problem.clauses(latest), *problem.pool.errors(latest))
        except (OutOfTime, KeyboardInterrupt):
            self._offer(
                problem, problem.pool.best([latest]) if self._strategy == "default" else latest
            )
            raise
        self._offer(problem, latest)

    def _start_from_given(self, problem: RelationalProblem) -> None:
        """The examples that the starting clauses or the background prove count as covered."""
        task, start = self.task, self.best.start
        if start.text or given_targets(task):
            seconds = max(0.5, self.best.seconds_left)
            given = judge(
                task, start.text, None, problem.negatives, seconds=seconds, file=start.file
            )
            proved = np.array(given.positives + given.negatives) == "proved"
            problem.pool.start_from(np.flatnonzero(proved))

    def _offer(self, problem: RelationalProblem, theory: list[int]) -> None:
        """A recursive literal was only looked up in the positives, so such a theory is run."""
        pool = problem.pool
        self._mistakes = pool.covered(theory) != problem.positive
        if not any(map(problem.is_recursive, theory)):
            program = Program(tuple(problem.clauses(theory)), *pool.errors(theory))
            self.best.offer(program, wins_ties=True)
            return
        # A base case may cover few examples itself, although all the others depend on it.
        plain = [n for n in range(len(pool.sizes)) if not problem.is_recursive(n)]
        for candidate in pool.best(among=plain), theory, pool.completed(theory, plain):
            if (tested := self.best.tested(problem.clauses(candidate))) is not None:
                self.best.offer(tested)
