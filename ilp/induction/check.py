"""`check_clause`: run a clause or a whole program, and name each limit that excludes it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from ilp.engine.subsumption import instance
from ilp.induction.description_length import LITERAL_BITS, DescriptionLength
from ilp.induction.limits import broken_limits, limit_name, with_invented, with_limits
from ilp.induction.programs.program import Program, StartingTheory
from ilp.tasks.formats.read_task import open_task
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.program import indicator
from ilp.tasks.task import Task
from prolog.errors import Place, SortalError
from prolog.reading import read_program
from prolog.support.files import FilePath
from prolog.terms import Clause, Compound, Term, Var, format_clause, format_indicator, variables


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    excluded_by: tuple[str, ...]  # Empty if the program is within every limit, and compresses.


def check_clause(
    task: Task | FilePath,
    clause: Clause | Sequence[Clause] | str | PathLike[str],
    *,
    timeout: float = 60,
    start: FilePath | None = None,
    **limits: Any,
) -> Check:
    """Run clauses on a task's examples, and name each limit that excludes them.

    A `str` is Prolog text, whose last full stop is optional, and a `Path` is a file of it. Clauses
    that are in the file `start` too are held to no limit.
    """
    deadline = time.monotonic() + timeout
    with open_task(task, timeout=timeout) as given:
        chosen = with_limits(given, limits)
        file = clause if isinstance(clause, PathLike) else None
        if isinstance(clause, PathLike):
            text = StartingTheory.read(chosen, clause).text
        elif isinstance(clause, str):
            text = clause if clause.rstrip().endswith(".") else f"{clause}\n."
        else:
            text = "\n".join(map(format_clause, [clause] if isinstance(clause, Clause) else clause))
        if not (clauses := _clauses(text, file)):
            raise SortalError("there is no clause to check", file)
        verdict = judge(chosen, text, file=file, seconds=max(0.1, deadline - time.monotonic()))
        missed = len(verdict.positives) - verdict.true_positives
        given_clauses = _clauses(StartingTheory.read(chosen, start).text, start)
        own = tuple(each for each in clauses if each not in given_clauses)
        program = Program(own, missed, verdict.false_positives)
        reasons = [*_by_form(chosen, program), *_by_coverage(chosen, program, verdict)]
    return Check(verdict, tuple(reasons))


def _clauses(text: str, file: Place) -> list[Clause]:
    terms = (source.term for source in read_program(text, file))
    return [Clause.from_term(term) for term in terms if indicator(term) != (":-", 1)]


def _by_form(task: Task, program: Program) -> Iterator[str]:
    bias, clauses = task.bias, program.clauses
    calls = {indicator(goal) for clause in clauses for goal in clause.body}
    invented = [each for each in program.predicates if each in calls and each not in task.targets]
    if invented and not bias.invent:
        names = ", ".join(format_indicator(*each) for each in invented)
        yield f"it defines {names}, and predicates may not be invented (--invent)"
    widest = max(len(each.arguments) for each in (*task.heads, *task.modes))
    for name, arity in (each for each in invented if each[1] > widest and not bias.metarules):
        yield f"{format_indicator(name, arity)} has more arguments than any mode"
    recursive = program.recursive_predicates
    # A recursive target without a body mode is reported below, as a literal that no mode allows.
    modes_allow_it = not bias.recursive or not set(invented).isdisjoint(recursive)
    if recursive and modes_allow_it and not task.may_recur:
        yield "it is recursive, and the task allows no recursion"
    if len(clauses) > (bias.max_clauses or len(clauses)):
        yield f"it has {len(clauses)} clauses, against {limit_name(task, 'max_clauses')}"
    defined = [c for c in clauses if indicator(c.head) in (*task.targets, *invented)]
    extended = with_invented(task, defined)
    for number, clause in enumerate(clauses, 1):
        if not bias.metarules:
            reasons = broken_limits(extended, clause)
        else:
            fits = any(_is_instance(clause, metarule) for metarule in bias.metarules)
            reasons = [] if fits else ["no metarule fits it"]
        yield from (f"in clause {number}, " * (len(clauses) > 1) + reason for reason in reasons)


def _is_instance(clause: Clause, metarule: Compound) -> bool:
    """The metarule's other variables must not become constants."""
    existentials, head, body = metarule.args
    assert isinstance(body, tuple)
    atoms = tuple(map(_as_list, (clause.head, *clause.body)))
    if (values := instance((head, *body), atoms, {})) is None:
        return False
    others = [value for var, value in values.items() if var not in variables(existentials)]
    return all(isinstance(value, Var) or variables(value) for value in others)


def _as_list(goal: Term) -> Term:
    return (goal.name, *goal.args) if isinstance(goal, Compound) else (goal,)


def _by_coverage(task: Task, program: Program, verdict: Verdict) -> Iterator[str]:
    """The limits on coverage are for each clause, so they are checked only for a single one."""
    bias, right, wrong = task.bias, verdict.true_positives, verdict.false_positives
    precision = right / max(1, right + wrong)
    is_single = len(program.clauses) == 1
    broken = {}
    if bias.noise is not None and wrong > bias.noise * len(program.clauses):
        broken["noise"] = f"it covers {wrong} negatives"
    if is_single and right < (bias.min_positives or 0):
        broken["min_positives"] = f"it covers {right} positives"
    if is_single and precision < (bias.min_precision or 0):
        broken["min_precision"] = f"its precision is {precision:.2f}"
    yield from (f"{what}, against {limit_name(task, name)}" for name, what in broken.items())
    if verdict.limits or verdict.errors:
        hint = ". If the data has cycles, start it with :- table"
        is_loop = verdict.limits and program.recursive_predicates
        yield f"it does not finish on every example: {verdict.messages[0]}{hint if is_loop else ''}"
    mdl = DescriptionLength.of(task, len(task.negatives))
    cost = LITERAL_BITS * program.cost
    saved = mdl.bits(0, mdl.positives, 0) - mdl.bits(0, program.missed, wrong)
    wins_anyway = mdl.noiseless or (program.is_exact and program.literals < mdl.positives)
    if task.negatives and saved <= cost and not wins_anyway:
        yield f"by itself it saves {saved:.0f} bits, and takes {cost:.0f} to state"
