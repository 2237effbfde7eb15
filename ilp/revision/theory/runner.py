"""Running a theory's examples in Prolog, as the theory stands or with some changes."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

from ilp.tasks.program import Indicator, PrologProgram
from prolog.deadline import check_deadline
from prolog.errors import SortalError
from prolog.terms import Clause, Compound, Term, Var, compound

INFERENCES = 1_000_000  # For one example. One that needs more is wrong, whatever its sign.
LEAST_SECONDS, MOST_SECONDS = 1.0, 600.0  # For one question.
PACE = 1e-7  # The seconds for an inference, unless the first run shows that it takes longer.
CALL_WORK, ROW_WORK = 10_000, 1500
Definitions = Mapping[Indicator, Sequence[Clause]]
Changes = tuple[Term, ...]  # As in trials.pl.
FOUND = Var("#found")
_CHANGES, _WORK = Var("#changes"), Var("#work")


class CannotRun(SortalError):
    """With these changes the theory stops Prolog, or does not load."""


class Statuses(NamedTuple):
    letters: str  # For each example: p (proved), f (failed), l (limit) or e (error).
    most: int  # The most inferences that one took to finish.


class Runner:
    """The current theory is sent to Prolog only when a question needs it.

    So a search can go back to an earlier theory at no cost, even after the deadline.
    """

    def __init__(self, program: PrologProgram, goals: Sequence[Compound], file: str) -> None:
        self._program, self._goals, self._file = program, tuple(goals), file
        self.work = 0  # In inferences, or what Python does in the same time.
        self._pace = math.inf
        self._loaded: Definitions = {}
        self._edited: dict[Indicator, Sequence[Clause]] = {}
        self._tables: Collection[Indicator] = ()
        self._stamp, self._is_sent, self._has_examples = 0, False, False
        for name in "judging", "source":
            program.using(name)
        program.support(Path(__file__).with_name("trials.pl"))

    def start_from(self, loaded: Definitions) -> None:
        """These clauses are in the knowledge base, which restores them if Prolog is restarted."""
        self._loaded = loaded

    def use(self, theory: Definitions, tables: Collection[Indicator]) -> None:
        for predicate in {*self._loaded, *self._edited, *theory}:
            clauses = theory.get(predicate, ())
            if predicate in self._edited or clauses != self._loaded.get(predicate):
                self._edited[predicate] = clauses
        self._tables, self._stamp, self._is_sent = tables, self._stamp + 1, False

    def statuses(
        self, changes: Changes, examples: Sequence[int | Compound], limit: int = INFERENCES
    ) -> Statuses:
        """The first run may take any time, and shows how slow an inference of this task is."""
        letters, most = Var("#letters"), Var("#most")
        run = trials("statuses", tuple(examples), limit, letters, most)
        goal = compound(",", run, compound("=", FOUND, (letters, most)))
        self._send()
        began, work = time.monotonic(), self.work
        found = Statuses(*self.ask(changes, goal, limit * len(examples)))
        if self._pace == math.inf:
            self._pace = max(PACE, (time.monotonic() - began) / (self.work - work))
        return found

    def ask(self, changes: Changes, goal: Term, inferences: int) -> Any:
        """The value of `FOUND` in a goal of at most about so many inferences, under the changes."""
        (answer,) = self._answers(changes, [()], goal, inferences)
        if isinstance(answer, CannotRun):
            raise answer
        return answer

    def ask_each(self, rows: Sequence[Changes], goal: Term, inferences: int) -> list[Any]:
        """The changes are ground. Any that throw, stop Prolog or overrun give `CannotRun`."""
        return self._answers(_CHANGES, [(row,) for row in rows], goal, inferences)

    def _answers(
        self, changes: Term, rows: Sequence[tuple[Term, ...]], goal: Term, inferences: int
    ) -> list[Any]:
        answers: list[Any] = []
        # A wrong theory can spend any time on a few inferences, so Prolog is stopped after this.
        seconds = min(MOST_SECONDS, LEAST_SECONDS + 3 * self._pace * (1 + inferences))
        while len(answers) < len(rows):
            self._send()
            self.work += CALL_WORK
            call = trials("with_changes", self._stamp, changes, goal, _WORK)
            inputs, rest = [_CHANGES] * len(rows[0]), rows[len(answers) :]
            outcomes = self._program.prolog.solve_each(
                call, inputs, rest, [_WORK, FOUND], 1, inferences=math.inf, seconds=seconds
            )
            check_deadline()
            for outcome in outcomes:
                if not outcome.answers:
                    cause = f"the theory cannot be run: {outcome.message}"
                    self.work += INFERENCES * (outcome.status == "limit")
                    answers.append(CannotRun(cause, self._file))
                # An inference limit can stop findall/3 before it has tidied up. What it had found
                # then comes before the answer.
                elif outcome.answers[-1][0] == "stale":
                    self._is_sent = self._has_examples = False
                    break
                else:
                    work, answer = outcome.answers[-1]
                    self.work += cast(int, work) + ROW_WORK
                    answers.append(answer)
        return answers

    def _send(self) -> None:
        if self._is_sent:
            return
        tables = tuple(compound("/", *predicate) for predicate in self._tables)
        goal: Term = trials("set_theory", self._stamp, redefining(self._edited), tables)
        if not self._has_examples:
            goal = compound(",", trials("set_examples", self._goals), goal)
        (outcome,) = self._program.prolog.solve_each(goal, [], [()], [], inferences=math.inf)
        check_deadline()
        if outcome.status != "proved":
            raise SortalError(f"the theory cannot be loaded: {outcome.message}", self._file)
        self._is_sent = self._has_examples = True


def redefining(definitions: Definitions) -> Changes:
    return tuple(
        compound("define", *predicate, tuple(clause.term for clause in clauses))
        for predicate, clauses in definitions.items()
    )


def trials(name: str, *arguments: Term) -> Compound:
    """A goal of trials.pl."""
    return compound(":", "sortal_trials", compound(name, *arguments))


def note(term: Term) -> Term:
    """A goal that records a term, for `TheoryRules.noted` to give back."""
    return trials("note", term)
