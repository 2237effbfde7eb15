"""What one clause covers, and what keeps it out of a theory."""

from dataclasses import dataclass
from typing import Any

from ilp.engine.subsumption import as_clause
from ilp.induction.induce import opened
from ilp.induction.limits import broken_limits, limit_name, with_limits
from ilp.induction.selection import LITERAL_BITS, DescriptionLength, size
from ilp.tasks.judging import Verdict, judge
from ilp.tasks.task import Task
from prolog.support.files import FilePath
from prolog.terms import Clause


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    excluded_by: tuple[str, ...]  # Empty if the clause is within every limit, and pays its way.


def check_clause(task: Task | FilePath, clause: Clause | str, **limits: Any) -> Check:
    """Run one clause on a task's examples, and name each limit that excludes it."""
    clause = as_clause(clause)
    with opened(task) as given:
        chosen = with_limits(given, limits)
        verdict = judge(chosen, [clause])
        reasons = [*broken_limits(chosen, clause), *_by_coverage(chosen, clause, verdict)]
    return Check(verdict, tuple(reasons))


def _by_coverage(task: Task, clause: Clause, verdict: Verdict) -> list[str]:
    bias, right, wrong = task.bias, verdict.true_positives, verdict.false_positives
    precision = right / max(1, right + wrong)
    failed = {
        "noise": (bias.noise is not None and wrong > bias.noise, f"it covers {wrong} negatives"),
        "min_positives": (right < (bias.min_positives or 0), f"it covers {right} positives"),
        "min_precision": (
            precision < (bias.min_precision or 0),
            f"its precision is {precision:.2f}",
        ),
    }
    reasons = [
        f"{what}, against {limit_name(task, n)}" for n, (fails, what) in failed.items() if fails
    ]
    if verdict.limits or verdict.errors:
        reasons.append(f"it does not finish on every example: {verdict.messages[0]}")
    mdl = DescriptionLength(len(task.positives), len(task.negatives), noisy=bool(bias.noise))
    cost = size((clause.head, *clause.body))
    saved = mdl.bits(0, mdl.positives, 0) - mdl.bits(0, mdl.positives - right, wrong)
    if task.negatives and saved <= LITERAL_BITS * cost:
        reasons.append(
            f"by itself it saves {saved:.0f} bits, and takes {LITERAL_BITS * cost:.0f} to state"
        )
    return reasons
