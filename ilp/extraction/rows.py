"""One extraction is one row, whichever model made it and wherever it is stored."""

import reprlib
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from prolog.errors import Place, SortalError, warn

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


FORMAT_VERSION = 1  # Of stored rows.
COLUMNS: dict[str, type] = dict(Extraction.__annotations__)
_KINDS = {str: "text", int: "a whole number from 0 to 2^63 - 1", float: "a finite number"}
_Value = TypeVar("_Value")


def as_table(rows: Iterable[Extraction]) -> "DataFrame":
    """The rows as a table, whose columns have their types even when it is empty."""
    from pandas import DataFrame

    return DataFrame(list(rows), columns=list(COLUMNS)).astype(COLUMNS)


def as_rows(table: "DataFrame") -> list[Extraction]:
    """The checked rows of a table that has the nine columns, in any order."""
    columns = table.iloc[:, column_positions([str(name) for name in table.columns])]
    return [checked_row(values) for values in columns.itertuples(index=False, name=None)]


def encodable(value: _Value) -> _Value:
    """The value with lone surrogates escaped. They occur in file names that are not UTF-8."""
    if isinstance(value, str) and not value.isascii():
        return cast("_Value", value.encode(errors="backslashreplace").decode())
    return value


def check_version(
    version: object, file: Place, line: int | None = None, newest: int = FORMAT_VERSION
) -> None:
    if version not in range(1, newest + 1):
        cause = f"these extractions have format version {version}"
        cause += f", and this Sortal knows none above {newest}"
        raise SortalError(cause, file, line, "Upgrade Sortal, or extract to a new file.")


def column_name(heading: str) -> str:
    return heading.strip().lower()


def names_most_columns(headings: Iterable[str]) -> bool:
    """Whether a table with these headings is meant to be one of extractions."""
    return len(set(map(column_name, headings)) & COLUMNS.keys()) > len(COLUMNS) / 2


def column_positions(
    headings: Sequence[str], file: Place = None, line: int | None = None
) -> list[int]:
    """Where each of the nine columns is. Other columns get a warning."""
    names = [column_name(heading) for heading in headings]
    remedy = f"Extractions have the columns {', '.join(COLUMNS)}."
    if missing := [name for name in COLUMNS if name not in names]:
        raise SortalError(f"there is no column {', '.join(missing)}", file, line, remedy)
    if repeated := [name for name in COLUMNS if names.count(name) > 1]:
        raise SortalError(f"the column {repeated[0]} is there twice", file, line, remedy)
    if others := [name for name in names if name and name not in COLUMNS]:
        warn(f"left out the extra column {', '.join(others)}", file, line)
    return [names.index(name) for name in COLUMNS]


def checked_row(values: Sequence[Any], file: Place = None, line: int | None = None) -> Extraction:
    """An extraction from nine values of unknown types."""
    fields = []
    for (column, kind), value in zip(COLUMNS.items(), values, strict=True):
        if not _fits(value, kind):
            cause = f"{column} must be {_KINDS[kind]}, not {reprlib.repr(value)}"
            raise SortalError(cause, file, line, "Correct the value or remove the row.")
        fields.append(kind(value))
    row = Extraction(*fields)
    if not row.slot:
        remedy = "Name the slot, or remove the row if it is a total or a note."
        raise SortalError("the slot is empty", file, line, remedy)
    if row.end < row.start:
        cause = f"end ({row.end}) is before start ({row.start})"
        raise SortalError(cause, file, line, "Correct the offsets or remove the row.")
    return row


def _fits(value: object, kind: type) -> bool:
    if kind is str:
        return isinstance(value, str)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    if kind is int:
        return 0 <= value < 2**63 and value == int(value)
    return abs(value) <= sys.float_info.max
