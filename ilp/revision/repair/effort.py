"""How much work the search over sets of edits is given.

Work is counted in inferences, and what Python does in the same time is added. So a run gives the
same repair on any machine, unless a time limit cuts it short. Prolog makes several million a
second.
"""

from ilp.revision.induction import FEW_EXAMPLES
from ilp.revision.repair.nodes import Repairs
from ilp.tasks.task import Task

TIES, SHORT, BRIEF, LONG, LONGEST = 2_000_000, 6_000_000, 12_000_000, 25_000_000, 150_000_000
FEW_ERRORS, EACH_ERROR = 3, 2_500_000
NOISE = 0.15  # The share of the positives that may be missed by noise alone.


def patience(repairs: Repairs, task: Task, at_best: int) -> float:
    """The work after which a better repair is unlikely. The best was found after `at_best`."""
    wrong = repairs.best.wrong
    if not wrong:
        return 1.5 * at_best + (LONG if _is_doubtful(repairs) else SHORT)
    if len(wrong) <= FEW_ERRORS and len(task.positives) + len(task.negatives) >= FEW_EXAMPLES:
        # So few examples justify only small edits, but the others may have a better repair.
        return at_best + min(BRIEF, EACH_ERROR * len(repairs.root.wrong))
    missed = sum(example.positive for example in wrong)
    if missed > max(1, NOISE * repairs.mdl.positives) and not task.bias.noise:
        return at_best + LONGEST  # A clause may be missing.
    return at_best + (LONG if len(wrong) > 1 else BRIEF)


def _is_doubtful(repairs: Repairs) -> bool:
    """Whether the best repair edits a trusted element, has a surcharge, or replaces a clause."""
    steps = repairs.best.steps[len(repairs.root.steps) :]
    whole = [(s.operator, s.elements[0].predicate) for s in steps if s.elements[0].kind == "clause"]
    deleted = {predicate for operator, predicate in whole if operator == "delete"}
    added = {predicate for operator, predicate in whole if operator in ("add_clause", "find_path")}
    return bool(deleted & added) or repairs.best.total > sum(step.cost for step in steps)
