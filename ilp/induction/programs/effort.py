"""How much work the systematic search is given, and how much time the beam.

Work is counted in inferences, so that a run gives the same theory on any machine unless the
deadline cuts it short. Prolog makes several million a second.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from ilp.induction.limits import sort_modes
from ilp.induction.programs.program import BestProgram
from ilp.induction.programs.space import is_separable, omission
from ilp.tasks.task import Task

TINY_TASK, SMALL_TASK, LARGE_TASK = 100, 300, 5000  # In examples.
BRIEF, SHORT, MEDIUM, LONG = 50_000, 500_000, 15_000_000, 120_000_000  # Amounts of work.
FEW_MODES = 12  # With more, a short search of a task without recursion seldom settles it.
FEW_LITERALS = 4  # A program of this size can usually be proved the smallest in a short search.
CHANCE = 1.3  # Literals for each positive, from which an exact program may well fit by chance.
FEW_ERRORS = 0.35  # For each positive.
WELL_SUPPORTED = 1.5  # Positives for each literal of an exact program.


@dataclass
class Progress:
    work: int = 0
    at_best: int = 0  # The work done when the search last found a better program.
    at_likely: int = 0  # The work done when it last had a likely step to take.


Patience = Callable[[BestProgram, Progress], float]  # The most work in all.


def goes_first(task: Task) -> bool:
    """Whether the systematic search has a turn before the beam.

    The beam is better at choosing among thresholds and sorts, and makes the random instances that
    stand in for missing negatives.
    """
    is_plain = bool(task.negatives) and not omission(task) and not sort_modes(task)
    if _needs_programs(task):
        return is_plain and _examples(task) <= SMALL_TASK
    is_narrow = len(task.modes) <= FEW_MODES and not task.bias.noise
    return is_plain and is_narrow and _examples(task) <= SMALL_TASK


def first_patience(best: BestProgram, progress: Progress) -> float:
    if not _needs_programs(best.task):
        return 0 if best.inseparable else SHORT
    return patience(best, progress) if best.program.is_exact else MEDIUM


def beam_share(best: BestProgram) -> float:
    """Of the time that is left."""
    if not _needs_programs(best.task):
        return 1
    if best.program.is_exact:
        return 0
    return 0.1 if goes_first(best.task) else 0.5


def patience(best: BestProgram, progress: Progress) -> float:
    """The work after which the search is unlikely to be worth its cost."""
    task = best.task
    targets_call = len(task.targets) > 1 and not is_separable(task)
    if not (_needs_programs(task) or (targets_call and _examples(task) <= LARGE_TASK)):
        return _for_single_clauses(best, progress)
    return _when_exact(best, progress) if best.program.is_exact else _when_inexact(best, progress)


def _for_single_clauses(best: BestProgram, progress: Progress) -> float:
    """The beam seldom misses a better program here, so the work goes mostly to a proof."""
    task, program, examples = best.task, best.program, _examples(best.task)
    if best.inseparable or examples > LARGE_TASK or (examples > TINY_TASK and omission(task)):
        return 0
    if program.is_exact:
        is_provable = program.literals <= FEW_LITERALS or goes_first(task)
        return progress.at_best + (SHORT if is_provable and examples <= SMALL_TASK else BRIEF)
    if examples > TINY_TASK or best.mdl.noisy:
        return BRIEF
    return SHORT if omission(task) else MEDIUM


def _when_exact(best: BestProgram, progress: Progress) -> float:
    """The fewer positives a program has for its size, the likelier it is that a smaller exists."""
    positives, literals = len(best.task.positives), best.program.literals
    more: float = MEDIUM
    if positives >= WELL_SUPPORTED * literals or not _needs_programs(best.task):
        more = 4 * SHORT
    elif literals >= CHANCE * positives:
        more = LONG / 2
    return min(2 * progress.at_best + more, max(progress.at_likely, progress.at_best) + SHORT)


def _when_inexact(best: BestProgram, progress: Progress) -> float:
    """A short recursive program that fits most examples suggests that the others are noise."""
    task, program = best.task, best.program
    if not _needs_programs(task):
        return 2 * progress.at_best + MEDIUM
    if (best.is_poor or task.bias.metarules) and not best.inseparable:
        return inf
    is_short = len(task.positives) >= 2 * WELL_SUPPORTED * program.literals
    is_close = program.missed + program.wrong <= FEW_ERRORS * len(task.positives)
    fits_most = is_short and is_close and program.recursive_predicates
    is_noisy = best.mdl.noisy or best.inseparable or fits_most
    is_open = _examples(task) <= SMALL_TASK and task.negatives and not is_noisy
    return 2 * progress.at_best + (LONG if is_open else 2 * MEDIUM)


def endless(best: BestProgram, progress: Progress) -> float:
    return patience(best, progress) if best.inseparable else inf


def _needs_programs(task: Task) -> bool:
    """True if the bias allows programs that the beam seldom or never finds."""
    return _can_recur(task) or task.bias.invent or bool(task.bias.metarules)


def _can_recur(task: Task) -> bool:
    """False too if nothing but the head's one variable could be the input of a recursive call."""
    head, *others = task.heads
    types = {argument.type for argument in head.arguments}
    outputs = (argument.type for each in task.modes for argument in each.outputs)
    is_lone = len(head.arguments) == 1 and head.is_flat and not others
    has_other_input = any(task.comparable(kind, own) for kind in outputs for own in types)
    return task.may_recur and (has_other_input or not is_lone)


def _examples(task: Task) -> int:
    return len(task.positives) + len(task.negatives)
