"""A task in, a theory out."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ilp.induction.background import INFERENCES, PATIENCE, Background, OutOfTime
from ilp.induction.contest import Contest, Improved
from ilp.induction.limits import limits_in_force
from ilp.induction.options import with_limits
from ilp.induction.problem import Candidate, Problem
from ilp.induction.strategies import STRATEGIES
from ilp.induction.theories import Theory, starting_text, theory_text
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.reading import read_task
from ilp.tasks.task import Task
from prolog.errors import SortalError, check_choice
from prolog.files import FilePath

SHARE_FOR_JUDGING = 0.1  # Of the time limit.
LEAST_FOR_JUDGING = 2.0  # Seconds.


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
    with opened(task) as given:
        chosen = with_limits(given if sorts else replace(given, hierarchy=None), limits)
        contest = Contest(chosen, starting_text(chosen, start), start, improved)
        stopped = None
        try:
            # The limit on a call grows while the theory is poor and calls were cut short.
            for limit in (
                [inferences] if inferences else [INFERENCES * PATIENCE**n for n in range(3)]
            ):
                database = Background(chosen, deadline, limit)
                contest.run(Problem(chosen, database, np.random.default_rng(seed), trace), strategy)
                if not (contest.is_poor and database.cut_short):
                    break
        except OutOfTime:
            stopped = "deadline"
        except KeyboardInterrupt:
            stopped = "interrupt"
        return _finished(contest, stopped, began + timeout)


@contextmanager
def opened(task: Task | FilePath) -> Iterator[Task]:
    """The task as it is given, or read from a path and closed afterwards."""
    if isinstance(task, Task):
        yield task
    else:
        with read_task(task) as read:
            yield read


def _finished(contest: Contest, stopped: str | None, deadline: float) -> Theory:
    """The winner, with its counts. An interrupt now costs the counts, and not the clauses."""
    task, start = contest.task, contest.start
    try:
        contest.settle()
        seconds = max(LEAST_FOR_JUDGING, deadline - time.monotonic())
        verdict = judge(task, theory_text(task, start, contest.best, None), seconds=seconds)
    except KeyboardInterrupt:
        stopped = "interrupt"
        verdict = judge(task, theory_text(task, start, contest.best, None), seconds=0)
    statuses = zip(task.positives, verdict.positives, strict=True)
    uncovered = tuple(example for example, status in statuses if status == "failed")
    text = theory_text(task, start, contest.best, verdict)
    notes = tuple(_notes(contest, verdict, stopped))
    return Theory(tuple(contest.best), verdict, text, uncovered, stopped, notes)


def _notes(contest: Contest, verdict: Verdict, stopped: str | None) -> Iterator[str]:
    if stopped:
        cause = "The time limit" if stopped == "deadline" else "An interrupt"
        yield f"{cause} cut the search short: this is the best theory so far."
    if contest.problem is not None:
        yield from contest.problem.database.report()
    yield from (f"In running the theory: {message}" for message in verdict.messages[:3])
    if verdict.false_negatives and not stopped:
        yield (
            "No clause within the limits pays for the uncovered positives, so they are taken "
            f"for noise. The limits: {', '.join(limits_in_force(contest.task))}. "
            "--check CLAUSE says what excludes a clause that you expected."
        )
