"""`induce`: learn a theory for a relational task. `_Induction.search` is the main loop."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING, Any

from ilp.induction.limits import limits_in_force, with_limits
from ilp.induction.programs.conclusion import Conclusion
from ilp.induction.programs.cover_search import CoverSearch
from ilp.induction.programs.effort import (
    Patience,
    Progress,
    beam_share,
    endless,
    first_patience,
    goes_first,
    patience,
)
from ilp.induction.programs.program import (
    BestProgram,
    Candidate,
    Improved,
    StartingTheory,
    given_targets,
    theory_text,
)
from ilp.induction.programs.program_search import ProgramSearch
from ilp.induction.programs.search import SystematicSearch
from ilp.induction.programs.space import ProgramSpace, PrologStopped, is_separable
from ilp.tasks.formats.read_task import open_task
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice
from prolog.support.files import FilePath
from prolog.support.output_files import write_text
from prolog.support.output_guard import sealed, sealed_kind
from prolog.terms import Clause, Compound, format_clause, format_indicator, format_term

if TYPE_CHECKING:
    from ilp.induction.beam import BeamSearch

STRATEGY_NAMES = ("default", "foil", "bottom")  # So that checking one need not import numpy.
SHARE_FOR_JUDGING = 0.1  # The share of the time limit that is kept for running the final theory.
LEAST_FOR_JUDGING = 0.5  # Seconds.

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
    conclusion: Conclusion = field(default=Conclusion("inexact"), repr=False)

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
    prove: bool = False,
    start: FilePath | None = None,
    sorts: bool = True,
    inferences: int | None = None,
    trace: Callable[[Candidate], None] | None = None,
    improved: Improved | None = None,
    **limits: Any,
) -> Theory:
    """Learn a theory. The deadline and Ctrl-C both return the best one so far.

    With `prove`, the search goes on until it has settled which exact program is the smallest.
    The clauses in the file `start` are kept, and others are added. `limits` override the task's
    own: they are the fields of `Bias`. `trace` sees each clause that is scored, and `improved`
    each better theory, with the positives that it misses and the negatives that it covers.
    """
    began = time.monotonic()
    check_choice("strategy", strategy, STRATEGY_NAMES)
    if not timeout > 0:
        raise SortalError(f"the time limit must be above 0, not {timeout}")
    with open_task(task, timeout=timeout) as given:
        chosen = with_limits(given if sorts else replace(given, hierarchy=None), limits)
        if chosen.bias.metarules and strategy != "default":
            raise SortalError(f"the strategy {strategy} cannot follow metarules")
        deadline = began + timeout * (1 - SHARE_FOR_JUDGING)
        best = BestProgram(chosen, StartingTheory.read(chosen, start), deadline, improved)
        induction = _Induction(best, strategy, seed, inferences, trace)
        try:
            induction.search(endless if prove else patience)
        except KeyboardInterrupt:
            induction.stopped = "interrupt"
        finally:
            induction.close()
        return induction.theory(began + timeout)


@dataclass
class _Induction:
    best: BestProgram
    strategy: str
    seed: int
    inferences: int | None
    trace: Callable[[Candidate], None] | None
    beam: "BeamSearch | None" = None
    systematic: SystematicSearch | None = None
    stopped: str | None = None

    def search(self, most_work: Patience) -> None:
        """Fast first, then sure: the beam's program bounds the systematic search.

        A small task is often settled before the beam's libraries could be loaded, so there the
        systematic search has a turn first.
        """
        task = self.best.task
        if self.strategy != "default":
            self._run_beam(share=1)
        elif task.bias.metarules:
            self._run_systematic(most_work)
        else:
            if goes_first(task):
                self._run_systematic(first_patience)
            if not self._is_settled:
                self._run_beam(beam_share(self.best))
                self._run_systematic(most_work)
        if self.best.seconds_left <= 0 and not self._is_settled:
            self.stopped = "deadline"

    def _run_beam(self, share: float) -> None:
        if share:
            from ilp.induction.beam import BeamSearch

            self.beam = BeamSearch(self.best, self.strategy, self.seed, self.inferences, self.trace)
            self.beam.run(time.monotonic() + share * self.best.seconds_left)
            if not (self.best.program.is_exact or self.best.inseparable):
                self.best.inseparable = self.beam.inseparable_examples()

    def _run_systematic(self, most_work: Patience) -> None:
        """It starts anew if Prolog was restarted, or if the beam found predicates to avoid."""
        if self.best.seconds_left <= 0 or not most_work(self.best, Progress()):
            return
        search = self.systematic
        has_stopped = search is not None and search.has_stopped
        avoided = self.beam.unreliable(any_problem=has_stopped) if self.beam else ()
        if search is None or avoided or has_stopped or search.space.is_lost:
            self.close()
            try:
                space = ProgramSpace(self.best, avoided)
            except PrologStopped:  # The given clauses did not even run on the examples.
                return
            kind = CoverSearch if is_separable(space.task) else ProgramSearch
            search = self.systematic = kind(space, self.trace)
        search.run(most_work)

    @property
    def _is_settled(self) -> bool:
        return self.systematic is not None and self.systematic.conclusion().kind == "smallest"

    def close(self) -> None:
        if self.systematic is not None:
            self.systematic.space.close()

    def theory(self, deadline: float) -> Theory:
        """The best program, run on the examples. An interrupt here loses only those counts."""
        task, program = self.best.task, self.best.program
        text = theory_text(task, self.best.start, program)
        try:
            verdict = judge(task, text, seconds=max(LEAST_FOR_JUDGING, deadline - time.monotonic()))
        except KeyboardInterrupt:
            self.stopped = "interrupt"
            verdict = judge(task, text, seconds=0)
        statuses = zip(task.positives, verdict.positives, strict=True)
        uncovered = tuple(example for example, status in statuses if status == "failed")
        targets = ", ".join(format_indicator(*target) for target in task.targets)
        # Without this, loading the theory would replace the background's own clauses.
        shared = (f":- multifile {format_indicator(*each)}.\n" for each in given_targets(task))
        header = f"% A theory of {targets}, from Sortal.\n% {summary(verdict)}\n\n"
        text = header + "".join(shared) + text
        conclusion = self._conclusion(verdict)
        notes = tuple(self._notes(verdict, conclusion))
        return Theory(program.clauses, verdict, text, uncovered, self.stopped, notes, conclusion)

    def _conclusion(self, verdict: Verdict) -> Conclusion:
        """The final run in Prolog decides whether the program is exact."""
        is_exact = verdict.accuracy == 1
        if self.best.inseparable and not is_exact:
            positive, negative = (
                f"{format_term(example):.80}" for example in self.best.inseparable
            )
            reason = f"any that proves {positive} also proves the negative {negative}"
            if positive == negative:
                reason = f"{positive} is both a positive and a negative example"
            return Conclusion("inexact", inf, reason)
        if self.best.mdl.unlabelled:
            reason = "without negatives, a more specific program is preferred to a smaller one"
            return Conclusion("exact" if is_exact else "inexact", 0, reason if is_exact else None)
        if self.systematic and is_exact == self.best.program.is_exact:
            return self.systematic.conclusion()
        return Conclusion("exact" if is_exact else "inexact")

    def _notes(self, verdict: Verdict, conclusion: Conclusion) -> Iterator[str]:
        task = self.best.task
        if self.stopped:
            cause = "The time limit" if self.stopped == "deadline" else "An interrupt"
            yield f"{cause} cut the search short: this is the best theory so far."
        if self.beam is not None and self.beam.problem is not None:
            yield from self.beam.problem.database.report()
        yield from (f"In running the theory: {message}" for message in verdict.messages[:3])
        if verdict.negatives and verdict.false_positives == len(verdict.negatives):
            yield "This theory proves every negative example, so it does not tell them apart."
        may_go_on = conclusion.kind != "smallest" and conclusion.searched < inf
        may_go_on &= self.strategy == "default" and not (conclusion.reason or self.stopped)
        yield f"{conclusion} --prove searches further." if may_go_on else str(conclusion)
        if conclusion.kind == "inexact" and not self.stopped:
            yield (
                f"The limits: {', '.join(limits_in_force(task))}. "
                "--check PROGRAM says what excludes the clauses that you expected."
            )


def summary(verdict: Verdict) -> str:
    counts = [f"{verdict.true_positives} of {len(verdict.positives)} positives"]
    if verdict.negatives:
        counts.append(f"{verdict.false_positives} of {len(verdict.negatives)} negatives")
    unfinished = (verdict.limits, "passed a limit"), (verdict.errors, "threw or halted")
    troubles = "".join(f" {count} examples {what}." for count, what in unfinished if count)
    return f"Proves {' and '.join(counts)}, with {verdict.literals} literals.{troubles}"
