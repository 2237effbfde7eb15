"""The worker's jobs for the Queries page. It keeps the last sources open between goals."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pandas import DataFrame

import ilp
from ilp.queries.predicates import predicates as described
from ilp.queries.query import Workspace
from ilp.workbench.shell.project import printable, project_at
from prolog.errors import SortalError
from prolog.support import spreadsheets
from prolog.swi.session import LimitExceeded
from prolog.terms import String, Term, format_term, legible

MOST_ANSWERS = 10_000
MOST_CHARACTERS = 20_000_000  # In all the answers to a goal.
SECONDS, INFERENCES = 30, 50_000_000
_EXACT = 2**53  # A browser rounds whole numbers from here up.


class Sources(NamedTuple):
    root: Path
    files: tuple[str, ...]
    corpora: tuple[str, ...]
    version: int  # Of the files, so that they are read again after an edit.


_open: dict[Sources, Workspace] = {}


def answers(sources: Sources, goal: str) -> DataFrame:
    """Up to one more than the most answers. A column is all numbers, or all text."""
    with _running(sources, goal) as workspace:
        found = workspace.query(
            goal, first=MOST_ANSWERS + 1, sandboxed=True, seconds=SECONDS, inferences=INFERENCES
        )
    size = 0
    for name in found.columns:
        if not all(map(_is_number, values := found[name].tolist())):
            found[name] = cells = [_text(value) for value in values]
            size += sum(map(len, cells))
    if size > MOST_CHARACTERS:
        raise SortalError("the answers are too long to show", remedy="Ask for less of each.")
    return found


def proof(sources: Sources, goal: str) -> str:
    """The tree for the first answer, which is empty if there is none."""
    with _running(sources, goal) as workspace:
        return "".join(map(str, workspace.why(goal, sandboxed=True, seconds=SECONDS)))


def predicates(sources: Sources) -> DataFrame:
    project = project_at(sources.root)
    rows = [
        (
            each.usage or each.indicator,
            each.meaning.replace("`", ""),
            project.relative(each.source),
            "" if each.clauses is None else str(each.clauses),
        )
        for each in described(_workspace(sources).program)
    ]
    return DataFrame(rows, columns=["Predicate", "Meaning", "Source", "Clauses"]).map(printable)


@contextmanager
def _running(sources: Sources, goal: str) -> Iterator[Workspace]:
    workspace = _workspace(sources)
    try:
        yield workspace
    except LimitExceeded as error:
        remedy = "Look for a loop, or use `sortal query`, which allows more."
        raise SortalError(error.cause, error.file, error.line, remedy) from None
    finally:
        if workspace.has_effects(goal):  # The next goal must not see them.
            _open.pop(sources).close()


def as_csv(table: DataFrame, by: str | None, descending: bool) -> bytes:
    """In the order of the page, which takes no notice of letter case."""
    if by in table.columns and by is not None:
        key = None if table[by].dtype.kind in "if" else lambda column: column.str.lower()
        table = table.sort_values(by, ascending=not descending, kind="stable", key=key)
    return spreadsheets.table_bytes([list(table.columns), *table.itertuples(index=False)])


def _workspace(sources: Sources) -> Workspace:
    if sources not in _open:
        while _open:
            _open.popitem()[1].close()
        project = project_at(sources.root)
        documents = map(project.documents, sources.corpora)
        _open[sources] = ilp.Workspace(*map(project.path, sources.files), *documents)
    return _open[sources]


def _is_number(value: Term) -> bool:
    return isinstance(value, int | float) and abs(value) < _EXACT and math.isfinite(value)


def _text(value: Term) -> str:
    if isinstance(value, String):
        value = value.text
    return printable(value if isinstance(value, str) else legible(format_term(value)))
