"""Extractions as CSV: safe to open in a spreadsheet, and readable after one has saved it."""

import io
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain

from case_frames.corpus import spreadsheets
from ilp.extraction.rows import (
    COLUMNS,
    Extraction,
    checked_row,
    column_positions,
    names_most_columns,
)
from prolog.errors import SortalError
from prolog.support.files import FilePath, read_text

_WHOLE = re.compile(r"\+?(\d{1,19})(?:[.,]00?)?")  # Not 1.000, which may be a thousand.
_DECIMAL = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,3})?)\s*(%?)")


def write_csv(rows: Iterable[Extraction], path: FilePath) -> None:
    spreadsheets.write_table(chain([tuple(COLUMNS)], rows), path)


def read_csv(path: FilePath) -> Iterator[Extraction]:
    lines = io.StringIO(read_text(path)).readlines()
    if (start := spreadsheets.find_header(lines, names_most_columns)) is None:
        within = spreadsheets.HEADER_WITHIN_LINES
        cause = f"there is no header of extractions in the first {within} lines"
        raise SortalError(cause, path, remedy=f"Start the file with {','.join(COLUMNS)}")
    header_line, delimiter = start
    header, rows = spreadsheets.table(lines, header_line, delimiter, path)
    positions = column_positions(header, path, header_line)
    for line, cells in rows:
        spreadsheets.check_width(cells, header, max(positions) + 1, delimiter, path, line)
        kinds = zip(positions, COLUMNS.values(), strict=True)
        yield checked_row([_value(cells[at], kind) for at, kind in kinds], path, line)


def _value(cell: str, kind: type) -> str | int | float:
    """What a cell stands for. One that should be a number and is not comes back as it is."""
    if kind is str:
        return spreadsheets.cell_text(cell)
    if kind is int and (whole := _WHOLE.fullmatch(cell.strip())):
        return int(whole[1])
    if kind is float and (decimal := _DECIMAL.fullmatch(cell.strip())):
        number = Decimal(decimal[1].replace(",", "."))
        return float(number / 100 if decimal[2] else number)
    return cell
