"""The tables of a store that are also Prolog predicates."""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from ilp.extraction.rows import COLUMNS, checked_row, encodable
from ilp.extraction.store import KEY, ROW, Store
from prolog.interning import Indicator

EXTRACTION = "extraction", len(COLUMNS)
Atoms = Sequence[tuple[int, str]]  # The arguments that are given, by their places.


class _Table(NamedTuple):
    columns: Sequence[str]  # The first is the document.
    source: str
    order: str


ROW_TABLES = {
    EXTRACTION: _Table(ROW.split(", "), "extraction WHERE 1", "rowid"),
    ("document_title", 2): _Table(
        ("document", "title"), "sortal_document WHERE title NOTNULL", "id"
    ),
    ("record_polarity", 4): _Table(
        ("document", "template", "record", "polarity"),
        f"extraction CROSS JOIN sortal_context USING ({KEY}) WHERE polarity NOTNULL",
        "extraction.rowid",
    ),
}


def selected_rows(
    store: Store, indicator: Indicator, atoms: Atoms, start: str
) -> Generator[Any, None, None]:
    columns, source, order = ROW_TABLES[indicator]
    tests = "".join(f" AND {columns[place]} = ?" for place, _ in atoms)
    query = f"SELECT {', '.join(columns)} FROM {source}{tests} AND document >= ?"
    values = [*(encodable(atom) for _, atom in atoms), start]
    with store.reading() as database:
        for row in database.execute(f"{query} ORDER BY document, {order}", values):
            yield checked_row(row, store.path) if indicator == EXTRACTION else row
