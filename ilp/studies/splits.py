"""Seeded, stratified folds, splits and samples, and cross-validation of induction on a task.

A stratum is a class of examples, such as the positives.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

from ilp.tasks.formats.read_task import TestExamples, open_task
from ilp.tasks.judging import judge
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.progress import track
from prolog.support.files import FilePath
from prolog.terms import Compound

if TYPE_CHECKING:
    from pandas import DataFrame

Item = TypeVar("Item")
Strata = Sequence[Sequence[Item]]


def task_strata(task: Task) -> Strata[Compound]:
    """The positives of the first target, its negatives, and so on for each target."""
    return [
        tuple(example for example in examples if example.indicator == target)
        for target in task.targets
        for examples in (task.positives, task.negatives)
    ]


def by_sign(strata: Strata[Compound]) -> TestExamples:
    """The positives and the negatives of strata that are in the order of `task_strata`."""
    return tuple(chain(*strata[::2])), tuple(chain(*strata[1::2]))


def with_examples(task: Task, strata: Strata[Compound]) -> Task:
    positives, negatives = by_sign(strata)
    return replace(task, positives=positives, negatives=negatives)


def fold(strata: Strata[Item], count: int, index: int, seed: int) -> tuple[Strata[Item], ...]:
    """Training and test strata. Folds differ in size by one at most, in each stratum and in all."""
    held, dealt = [], 0
    for order in _orders(strata, f"folds {seed}"):
        held.append(set(order[(index - dealt) % count :: count]))
        dealt += len(order)
    return _divided(strata, held)


def split(strata: Strata[Item], share: float, index: int, seed: int) -> tuple[Strata[Item], ...]:
    """Training and test strata, with `share` held out. A stratum of two or more is in both."""
    orders = _orders(strata, f"split {index} {seed}")
    counts = [min(max(1, round(share * len(order))), len(order) - 1) for order in orders]
    return _divided(strata, [set(o[:count]) for o, count in zip(orders, counts, strict=True)])


def sample(strata: Strata[Item], size: int | float, index: int, seed: int) -> Strata[Item]:
    """A count or a share of the examples. A smaller sample is part of every larger one.

    Each stratum gives one example first, and then its proportion.
    """
    orders = _orders(strata, f"sample {index} {seed}")
    queue = sorted(
        (rank / len(order), stratum, item)
        for stratum, order in enumerate(orders)
        for rank, item in enumerate(order)
    )
    count = size if isinstance(size, int) else max(len(strata), round(size * len(queue)))
    kept = [{item for _, own, item in queue[:count] if own == n} for n in range(len(strata))]
    return _divided(strata, kept)[1]


def _orders(strata: Strata[Item], seed: str) -> list[list[int]]:
    random = Random(seed)
    return [random.sample(range(len(items)), len(items)) for items in strata]


def _divided(strata: Strata[Item], held: Sequence[set[int]]) -> tuple[Strata[Item], ...]:
    return tuple(
        [
            tuple(item for n, item in enumerate(items) if (n in chosen) == side)
            for items, chosen in zip(strata, held, strict=True)
        ]
        for side in (False, True)
    )


def cross_validate(
    task: Task | FilePath, folds: int, *, seed: int = 0, **induce_options: Any
) -> "DataFrame":
    """A row for each stratified fold: the held-out score of a theory learned from the others.

    `induce_options`, the time limit among them, apply to each fold.
    """
    from pandas import DataFrame

    from ilp.induction.induce import induce

    rows = []
    with open_task(task) as whole:
        check_folds(whole, folds)
        for index in track(range(folds), "Folds", folds):
            train, test = fold(task_strata(whole), folds, index, seed)
            theory = induce(with_examples(whole, train), seed=seed, **induce_options)
            if theory.stopped == "interrupt":  # An unfinished theory must not be scored.
                raise KeyboardInterrupt
            rows.append({"fold": index + 1, **judge(whole, theory.text, *by_sign(test)).row()})
    return DataFrame(rows)


def check_folds(task: Task, folds: int) -> None:
    examples = len(task.positives) + len(task.negatives)
    if len(task.positives) < 2:
        raise SortalError("cross-validation needs two positive examples or more", task.source)
    if not isinstance(folds, int) or not 2 <= folds <= examples:
        cause = f"{examples} examples cannot be cut into {folds} folds"
        raise SortalError(cause, task.source, remedy=f"Ask for 2 to {examples}.")
