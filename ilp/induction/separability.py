"""A proof that a task has no exact program of any size: two examples that no clause tells apart.

Definite clauses over facts are preserved by homomorphisms. Replace the positive example's
constants by the negative's, type by type, and leave all others as they are. If that takes every
fact to a fact, it takes a proof of the positive to a proof of the negative. The usual cause is
that the target depends on the absence of a fact, and the bias has no negation.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from ilp.engine.database import Database
from ilp.induction.programs.program import given_targets
from ilp.tasks.modes import Mode
from ilp.tasks.task import Task
from prolog.interning import Ids, Mask, ranges
from prolog.terms import Compound

if TYPE_CHECKING:
    from ilp.induction.problem import RelationalProblem, Target

MAX_PAIRS = 20_000_000  # No more than these are looked at.
_AT_ONCE = 200_000


def inseparable(
    problem: "RelationalProblem", suspects: Mask | None = None
) -> tuple[Compound, Compound] | None:
    """A positive and a negative such that any program within the modes that proves the first
    proves the second. That holds with recursion and invention too. None proves nothing.

    `suspects` are the examples that some program gets wrong. Any such pair has one of them.
    """
    task, positive = problem.task, problem.positive
    if not task.negatives or problem.pool.given.any() or not _is_definite(task, problem.database):
        return None
    suspects = np.ones(len(positive), bool) if suspects is None else suspects
    modes = [each for each in task.modes if each.goal.indicator not in task.targets]
    modes.sort(key=lambda each: len(problem.database.tables.rows[each.goal.indicator]))
    examples = (*task.positives, *task.negatives)
    for target in problem.targets:
        for pairs in _pairs(target, positive, suspects, modes, problem.database):
            problem.database.check_time()
            for declared in modes:
                pairs = _preserving(target, pairs, declared, problem.database)
            if pairs.size:
                first, second = target.numbers[pairs[:, 0]]
                return examples[first], examples[second]
    return None


def _is_definite(task: Task, database: Database) -> bool:
    """True if every clause is a definite one over facts, and each target has one form of head."""
    heads = {head.goal.indicator: head for head in task.heads}
    if task.hierarchy is not None or task.bias.metarules or len(heads) < len(task.heads):
        return False

    def types(declared: Mode) -> list[str]:
        return [argument.type for argument in declared.arguments]

    def fits(declared: Mode) -> bool:
        if (head := heads.get(declared.goal.indicator)) is None:
            return declared.goal.indicator in database.tables
        given = head.goal.indicator in given_targets(task)
        return types(declared) == types(head) and not (
            declared.constants or head.constants or given
        )

    plain = all(each.is_flat and not each.negated for each in (*task.heads, *task.modes))
    return plain and all(map(fits, task.modes))


def _pairs(
    target: "Target", positive: Mask, suspects: Mask, modes: Sequence[Mode], database: Database
) -> Iterator[Ids]:
    """Batches of a row of positives over a row of negatives. In each pair, the replacement is a
    function, and each constant is replaced by one that occurs in all the columns that it does."""
    own, suspect = positive[target.numbers], suspects[target.numbers]
    columns = [target.examples.columns[typed.var] for typed in target.vars]
    occurs = [
        _occurrences(typed.type, ids, modes, database)
        for typed, ids in zip(target.vars, columns, strict=True)
    ]
    left = MAX_PAIRS
    for sources, images in (own & suspect, ~own), (own & ~suspect, ~own & suspect):
        negatives = np.flatnonzero(images)
        size = 1 + _AT_ONCE // max(1, len(negatives))
        for batch in np.split(np.flatnonzero(sources), range(size, sources.sum(), size)):
            if (left := left - len(batch) * len(negatives)) < 0:
                return
            fits = np.ones((len(batch), len(negatives)), bool)
            for kind, within in occurs:
                fits &= within[kind[batch]][:, kind[negatives]]
            for one, other in combinations(range(len(columns)), 2):
                if target.vars[one].type == target.vars[other].type:
                    same = columns[one] == columns[other]
                    fits &= ~same[batch, None] | same[negatives]
            rows, chosen = np.nonzero(fits)
            yield np.array([batch[rows], negatives[chosen]])


def _occurrences(
    kind: str, ids: Ids, modes: Sequence[Mode], database: Database
) -> tuple[Ids, Mask]:
    """A number for the set of columns that each value occurs in, and which sets lie in which."""
    values, place = np.unique(ids, return_inverse=True)
    found = [
        np.isin(values, database.tables.rows[declared.goal.indicator][:, column])
        for declared in modes
        for column in _columns(declared, kind)
    ]
    table = np.array([np.ones(len(values), bool), *found]).T
    sets, number = np.unique(table, axis=0, return_inverse=True)
    return number[place], ~(sets @ ~sets.T)


def _columns(declared: Mode, kind: str) -> list[int]:
    """The arguments that hold a variable of a type. A constant in a clause is not replaced."""
    places = enumerate(declared.arguments)
    return [n for n, argument in places if argument.type == kind and argument.direction != "#"]


def _preserving(target: "Target", pairs: Ids, declared: Mode, database: Database) -> Ids:
    """The pairs whose replacement takes every fact of a mode to a fact."""
    table = database.tables.rows[declared.goal.indicator].astype(np.intp)
    moves = [
        (target.examples.columns[typed.var], column)
        for typed in target.vars
        for column in _columns(declared, typed.type)
    ]
    for values, column in moves:
        facts = table[np.argsort(table[:, column], kind="stable")]
        done = 0
        # Most pairs fail on one of their first facts, so facts are checked in growing batches.
        while True:
            old, new = values[pairs]
            starts = np.searchsorted(facts[:, column], old) + done
            counts = (np.searchsorted(facts[:, column], old, "right") - starts) * (old != new)
            if not (counts > 0).any():
                break
            size = max(1, _AT_ONCE // 20 // pairs.shape[1])
            pair, chosen = ranges(starts, counts.clip(0, size))
            source, image = facts[chosen], facts[chosen]
            for each, place in moves:
                moved = source[:, place] == each[pairs[0, pair]]
                image[moved, place] = each[pairs[1, pair[moved]]]
            known = {a.variable: image[:, n] for n, a in enumerate(declared.arguments)}
            broken = np.ones(len(pair), bool)
            broken[database.solve(declared.goal, known, len(pair))[0]] = False
            pairs, done = np.delete(pairs, pair[broken], axis=1), done + size
    return pairs
