"""One extraction is one row, whichever model made it and wherever it is stored."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pandas import DataFrame


class Extraction(NamedTuple):
    document: str
    template: str
    record: int  # Shared by the slots of one filled template.
    slot: str
    text: str
    start: int  # Offsets count characters of the untagged text.
    end: int
    confidence: float
    rule: str


COLUMNS: dict[str, type] = dict(Extraction.__annotations__)


def as_table(rows: Iterable[Extraction]) -> "DataFrame":
    """The rows as a table, whose columns have their types even when it is empty."""
    from pandas import DataFrame

    return DataFrame(list(rows), columns=list(COLUMNS)).astype(COLUMNS)
