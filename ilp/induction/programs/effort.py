"""How much work the systematic search is given, and how much time the beam.

Work is counted in inferences, so that a run gives the same theory on any machine unless the
deadline cuts it short. Prolog makes several million a second.
"""

from collections.abc import Callable
from math import inf

from ilp.induction.programs.program import BestProgram
from ilp.induction.programs.space import omission
from ilp.tasks.task import Task

TINY_TASK, SMALL_TASK, LARGE_TASK = 100, 300, 5000  # In examples.
GLANCE, SHORT, MEDIUM, LONG = 100_000, 600_000, 15_000_000, 50_000_000
WELL_SUPPORTED = 1.5  # Positives for each literal of an exact program.

# The most work in all, from the best program and the work that the search took to find it.
Patience = Callable[[BestProgram, int], float]


def goes_first(task: Task) -> bool:
    """Whether the systematic search has a turn before the beam.

    The beam is better at choosing among thresholds and sorts, and makes the random instances that
    stand in for missing negatives.
    """
    is_plain = bool(task.negatives) and not omission(task) and task.hierarchy is None
    return is_plain and _examples(task) <= SMALL_TASK


def first_patience(best: BestProgram, work_at_best: int) -> float:
    if not _needs_programs(best.task):
        return GLANCE if best.mdl.noisy else SHORT
    return patience(best, work_at_best) if best.program.is_exact else MEDIUM


def beam_share(best: BestProgram) -> float:
    """Of the time that is left."""
    if not _needs_programs(best.task):
        return 1
    if best.program.is_exact:
        return 0
    return 0.1 if goes_first(best.task) else 0.5


def patience(best: BestProgram, work_at_best: int) -> float:
    """The work after which the search is unlikely to be worth its cost."""
    task, program, examples = best.task, best.program, _examples(best.task)
    if not _needs_programs(task):
        if examples > LARGE_TASK:
            return 0
        if best.mdl.noisy or omission(task) or examples > SMALL_TASK:
            return GLANCE
        is_open = not program.is_exact and examples <= TINY_TASK
        return 2 * work_at_best + (MEDIUM if is_open else SHORT)
    if program.is_exact:
        is_supported = len(task.positives) >= WELL_SUPPORTED * program.literals
        return 2 * work_at_best + (4 * SHORT if is_supported else MEDIUM)
    if best.is_poor or (examples <= TINY_TASK and task.negatives) or task.bias.metarules:
        return inf
    return 2 * work_at_best + LONG


def _needs_programs(task: Task) -> bool:
    """True if the bias allows programs that the beam seldom or never finds."""
    return task.may_recur or task.bias.invent or bool(task.bias.metarules)


def _examples(task: Task) -> int:
    return len(task.positives) + len(task.negatives)
