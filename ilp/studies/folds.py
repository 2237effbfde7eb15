"""Cross-validation of induction on one task."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ilp.studies.splits import fold
from ilp.tasks.formats.read_task import read_task
from ilp.tasks.judging import judge
from ilp.tasks.task import Task
from prolog.errors import SortalError
from prolog.progress import track
from prolog.support.files import FilePath

if TYPE_CHECKING:
    from pandas import DataFrame


def cross_validate(
    task: Task | FilePath, folds: int, *, seed: int = 0, **induce_options: Any
) -> "DataFrame":
    """A row for each stratified fold: the held-out score of a theory learned from the others.

    `induce_options`, the time limit among them, apply to each fold.
    """
    from pandas import DataFrame

    from ilp.induction.induce import induce

    if not isinstance(task, Task):
        with read_task(task) as read:
            return cross_validate(read, folds, seed=seed, **induce_options)
    check_folds(task, folds)
    rows = []
    for index in track(range(folds), "Folds", folds):
        (positives, negatives), test = fold([task.positives, task.negatives], folds, index, seed)
        part = replace(task, positives=tuple(positives), negatives=tuple(negatives))
        theory = induce(part, seed=seed, **induce_options)
        rows.append({"fold": index + 1, **judge(task, theory.text, *test).row()})
    return DataFrame(rows)


def check_folds(task: Task, folds: int) -> None:
    examples = len(task.positives) + len(task.negatives)
    if len(task.positives) < 2:
        raise SortalError("cross-validation needs two positive examples or more", task.source)
    if not isinstance(folds, int) or not 2 <= folds <= examples:
        cause = f"{examples} examples cannot be cut into {folds} folds"
        raise SortalError(cause, task.source, remedy=f"Ask for 2 to {examples}.")
