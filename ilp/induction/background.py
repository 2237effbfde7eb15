"""A task's background knowledge as a database. A call that loops or throws is only counted."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ilp.engine.database import Answers, Columns, Database
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.interning import Indicator, Tables
from prolog.terms import Term, Var, compound, format_indicator, format_term, substitute, variables

INFERENCES = 20_000  # The initial limit for one call.
LIMIT_GROWTH = 30  # If calls pass the limit, `induce` may raise it by this factor, twice.
ANSWERS = 100_000
OVER_LIMIT = "calls passed a limit"
THREW = "calls threw or halted"
UNTRIED = "calls were not tried, as others kept stopping Prolog"
_FIRST_BATCH = 6
_CONFIRMING_CALLS, _CONFIRMING_GROWTH = 2, 100  # Their number, and their greater limit.
_TOLERATED = 0.1  # With a greater share of its calls over the limit, a predicate is set aside.


class OutOfTime(Exception):
    pass


@dataclass
class CallProblems:
    """The calls of one predicate that neither succeeded nor failed."""

    predicate: Indicator
    example: str
    counts: Counter[str]
    set_aside: bool = False
    slow: tuple[Term, ...] = ()  # Some calls that passed the limit.
    by_facts: bool = False  # It is set aside, but its facts answer in place of its rules.
    confirmed: bool = False  # Its rules were seen to end, and to add nothing to its facts.


class Background(Database):
    """Predicates that are plain facts are fetched whole. Prolog answers calls to the others."""

    def __init__(self, task: Task, deadline: float, inferences: int) -> None:
        super().__init__(Tables(), task.background)
        self.deadline, self.inferences = deadline, inferences
        self._calls = Counter[Indicator]()
        self.problems: dict[Indicator, CallProblems] = {}
        # A recursive literal is first judged by the positive examples, as in FOIL.
        for target in task.targets:
            self.tables.add_terms(
                *target, (e.args for e in task.positives if e.indicator == target)
            )
        if task.hierarchy is not None and not task.hierarchy.functions:  # Terms need Prolog.
            above = task.hierarchy.closure
            members = task.hierarchy.members.items()
            pairs = ((m, sort) for m, own in members for each in own for sort in above(each))
            self.tables.add_terms("isa", 2, dict.fromkeys(pairs))
        for predicate in dict.fromkeys(declared.goal.indicator for declared in task.modes):
            if predicate not in self.tables:
                self._fetch(*predicate)
        self._loaded.update(self.tables.rows)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def check_time(self) -> None:
        if self.seconds_left < 0:
            raise OutOfTime

    def solve(self, goal: Term, known: Columns, size: int) -> Answers:
        self.check_time()
        return super().solve(goal, known, size)

    @property
    def cut_short(self) -> bool:
        return any(problem.counts[OVER_LIMIT] for problem in self.problems.values())

    def is_unconfirmed(self, predicate: Indicator) -> bool:
        problem = self.problems.get(predicate)
        return problem is not None and problem.by_facts and not problem.confirmed

    def confirm(self, predicate: Indicator) -> bool:
        """Whether a slow predicate's facts may stand for it. They often store what its rules
        compute, but they may be only the base cases of rules that add more, or that never end.

        If they may not, the predicate has no answers from now on.
        """
        problem, limit = self.problems[predicate], self.inferences * _CONFIRMING_GROWTH
        for call in problem.slow:
            goal = compound("forall", call, compound("clause", call, "true"))
            seconds = max(0.01, self.seconds_left)
            [outcome] = self.program.prolog.solve_each(
                goal, [], [()], [], total_seconds=seconds, inferences=limit
            )
            self.check_time()
            problem.by_facts = problem.by_facts and outcome.status == "proved"
            if not problem.by_facts:
                self._answers.clear()
                return False
        problem.confirmed = True
        return True

    def report(self) -> Iterator[str]:
        """Notes on the calls that did not finish, which count neither as true nor as false."""
        aside = [t for t in self.problems.values() if t.set_aside and not t.counts[UNTRIED]]
        for by_facts, how in (False, "without"), (True, "with only the facts of"):
            if group := [problem for problem in aside if problem.by_facts == by_facts]:
                names = ", ".join(format_indicator(*problem.predicate) for problem in group)
                calls = sum(problem.counts[OVER_LIMIT] for problem in group)
                yield (
                    f"The search went on {how} {names}: {calls:,} calls passed {self.inferences:,} "
                    "inferences. If they are slow and not endless, raise --inferences."
                )
        for problem in self.problems.values():
            if problem not in aside:
                counts = ", ".join(f"{n:,} {kind}" for kind, n in problem.counts.items() if n)
                yield f"{format_indicator(*problem.predicate)}: {counts}. One was {problem.example}"

    def _fetch(self, name: str, arity: int) -> None:
        goal = compound("facts", name, arity, Var("Values"), Var("Codes"))
        prolog = self.program.using("inspection")
        limits = {"inferences": float("inf"), "stack": 4 << 30}
        for answer in prolog.solutions(compound(":", "sortal_inspection", goal), **limits):
            values, codes = answer["Values"], answer["Codes"]
            assert isinstance(values, tuple)
            assert isinstance(codes, str)
            places = np.fromstring(codes, np.intp, sep=" ")
            self.tables.add(name, *self.symbols.ids(values)[places].reshape(-1, arity).T)

    def _ask(
        self, goal: Term, inputs: list[Var], calls: list[tuple[int, ...]], outputs: list[Var]
    ) -> list[list[list[int]]]:
        """Call Prolog in growing batches, so that a predicate that loops is set aside early."""
        answers: list[list[list[int]]] = []
        predicate = indicator(goal)
        while len(answers) < len(calls) and not self._set_aside(predicate):
            batch = calls[len(answers) : _FIRST_BATCH + 32 * len(answers)]
            answers += self._ask_batch(goal, inputs, batch, outputs)
            self._calls[predicate] += len(batch)
        if not self._set_aside(predicate):
            return answers
        if self.problems[predicate].by_facts:
            return self._ask_batch(compound("clause", goal, "true"), inputs, calls, outputs)
        return [[] for _ in calls]

    def _set_aside(self, predicate: Indicator) -> bool:
        if (problem := self.problems.get(predicate)) is None:
            return False
        too_slow = problem.counts[OVER_LIMIT] > 2 + _TOLERATED * self._calls[predicate]
        if too_slow and not (problem.set_aside or problem.counts[UNTRIED]):
            head = compound(predicate[0], *(Var(f"_A{n}") for n in range(predicate[1])))
            dynamic = compound("predicate_property", head, "dynamic")
            fact, holds = compound("clause", head, "true"), self.program.prolog.holds
            unbound = compound(",", fact, compound("\\+", compound("ground", head)))
            problem.by_facts = holds(dynamic) and holds(fact) and not holds(unbound)
        problem.set_aside |= too_slow or problem.counts[UNTRIED] > 0
        return problem.set_aside

    def _ask_batch(
        self, goal: Term, inputs: list[Var], calls: list[tuple[int, ...]], outputs: list[Var]
    ) -> list[list[list[int]]]:
        rows = [tuple(self.symbols.terms[value] for value in call) for call in calls]
        outcomes = self.program.prolog.solve_each(
            goal,
            inputs,
            rows,
            outputs,
            total_seconds=max(0.01, self.seconds_left),
            inferences=self.inferences,
            answers=ANSWERS,
        )
        self.check_time()
        answers = []
        for row, outcome in zip(rows, outcomes, strict=True):
            ground = [answer for answer in outcome.answers if not variables(answer)]
            kind = {"limit": OVER_LIMIT, "error": THREW}.get(outcome.status)
            kind = UNTRIED if outcome.message.startswith("not tried") else kind
            if kind or len(ground) < len(outcome.answers):
                call = substitute(goal, dict(zip(inputs, row, strict=True)))
                example = f"{format_term(call):.100}" + (outcome.message and f": {outcome.message}")
                problem = CallProblems(indicator(goal), example, Counter())
                problem = self.problems.setdefault(problem.predicate, problem)
                problem.counts[kind or "calls left an output unbound"] += 1
                if kind == OVER_LIMIT:
                    problem.slow = (*problem.slow, call)[:_CONFIRMING_CALLS]
            kept = ground[:1] if kind == OVER_LIMIT else ground
            ids = dict.fromkeys(tuple(map(self.symbols.id, answer)) for answer in kept)
            answers.append([list(answer) for answer in ids])
        return answers
