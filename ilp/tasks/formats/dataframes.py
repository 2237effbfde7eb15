"""A task from pandas DataFrames."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ilp.tasks.examples import Examples
from ilp.tasks.formats.aleph import declared_task
from ilp.tasks.program import facts_text
from ilp.tasks.sort_check import warn_of_sorts
from ilp.tasks.sort_rules import sorted_program
from ilp.tasks.task import Task, with_aggregates_unbound
from prolog.errors import SortalError
from prolog.terms import Compound, String, Term, format_indicator

if TYPE_CHECKING:
    import pandas as pd

    from sorts import Hierarchy


def task_from_frames(
    target: str,
    positives: "pd.DataFrame",
    negatives: "pd.DataFrame | None" = None,
    relations: "Mapping[str, pd.DataFrame] | None" = None,
    *,
    background: str = "",
    hierarchy: "Hierarchy | None" = None,
) -> Task:
    """Each row is an example of `target` or a fact of a relation, with a column for each argument.

    `background` is Prolog text. It may have Aleph's declarations; without them modes are inferred.
    """
    if negatives is not None and list(negatives.columns) != list(positives.columns):
        if set(negatives.columns) != set(positives.columns):
            raise SortalError("the positive and negative examples have different columns")
        negatives = negatives[list(positives.columns)]
    examples = _examples(target, "positives", positives), _examples(target, "negatives", negatives)
    program = sorted_program(hierarchy)
    try:
        program.record_directives(aleph=True, lines=hierarchy is not None)
        for name, table in (relations or {}).items():
            if not program.prolog.can_define(name, arity := len(table.columns)):
                cause = f"{format_indicator(name, arity)} is built into Prolog"
                raise SortalError(cause, remedy="Give the relation another name.")
            program.add(facts_text(name, arity, _rows(name, table)), name)
        program.add(background, "background")
        task = declared_task(program, target, *examples, hierarchy, None, None)
        warn_of_sorts(task)
        return with_aggregates_unbound(task)
    except BaseException:
        program.close()
        raise


def _examples(target: str, name: str, table: "pd.DataFrame | None") -> Examples:
    atoms = [] if table is None else [Compound(target, row) for row in _rows(name, table)]
    return Examples(name, atoms, list(range(1, len(atoms) + 1)))


def _rows(name: str, table: "pd.DataFrame") -> Iterator[tuple[Term, ...]]:
    if not len(table.columns):
        raise SortalError("the table has no columns", name)
    for column, missing in table.isna().any().items():
        if missing:
            remedy = "Drop them with dropna(), or replace them with fillna()."
            raise SortalError(f"the column {column!r} has missing values", name, remedy=remedy)
    for row in table.itertuples(index=False, name=None):
        yield tuple(_term(cell, name) for cell in row)


def _term(cell: Any, name: str) -> Term:
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, list | tuple):
        return tuple(_term(item, name) for item in cell)
    if isinstance(cell, str | int | float | String | Compound):
        return cell
    remedy = "Convert its column to text or to numbers."
    raise SortalError(f"{cell!r:.60} is not a Prolog term", name, remedy=remedy)
