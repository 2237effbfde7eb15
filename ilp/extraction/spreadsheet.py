"""Extractions as CSV: safe to open in a spreadsheet, and readable after one has saved it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ilp.extraction.rows import COLUMNS, Extraction, checked_row, column_name, column_positions
from prolog.errors import SortalError
from prolog.files import FilePath, read_text, write_text

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 100

# A spreadsheet that expects another delimiter also starts a cell after ";", a tab or a line end.
_CELL_START = r"(?:\A|(?<=[;\t\n]))"
_FORMULA_AHEAD = r"""(?=(?:['"]|[^\S\t\n])*+[-=+@－＝＋＠])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA_AHEAD)
_GUARD = re.compile(_CELL_START + "'" + _FORMULA_AHEAD)
# No text file keeps NUL or a carriage return, so they are spelt as in Office Open XML: _x000D_.
_FRAGILE = re.compile(r"[\0\r]|_(?=x(?:0000|000D|005F))")
_ESCAPE = re.compile(r"_x(0000|000D|005F)_")

_WHOLE = re.compile(r"\+?(\d{1,19})(?:[.,]00?)?")  # Not 1.000, which may be a thousand.
_DECIMAL = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,3})?)\s*(%?)")


def write_csv(rows: Sequence[Extraction], path: FilePath) -> None:
    text = io.StringIO()
    text.write("\ufeff")  # Without this mark, Excel does not take the file for UTF-8.
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(v) if isinstance(v, str) else v for v in row] for row in rows)
    write_text(path, text.getvalue())


def read_csv(path: FilePath) -> Iterator[Extraction]:
    lines = io.StringIO(read_text(path)).readlines()
    header_line, delimiter = _find_header(lines, path)
    # Spaces are padding only if the header has them too. Otherwise they belong to the text.
    padded = f"{delimiter} " in lines[header_line - 1]
    records = _records(lines, header_line, delimiter, padded, path)
    _, header = next(records)
    positions = column_positions(header, path, header_line)
    for line, cells in records:
        if not "".join(cells).strip() or cells == header:
            continue
        if len(cells) <= max(positions) or "".join(cells[len(header) :]).strip():
            cause = f"this row has {len(cells)} cells, and the header has {len(header)}"
            remedy = f"Fill in the row, and put quotes around any cell that holds {delimiter!r}."
            raise SortalError(cause, path, line, remedy)
        kinds = zip(positions, COLUMNS.values(), strict=True)
        yield checked_row([_value(cells[at], kind) for at, kind in kinds], path, line)


def _find_header(lines: list[str], path: FilePath) -> tuple[int, str]:
    """The first line that names most of the columns, and its delimiter."""
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES], 1):
        for delimiter in DELIMITERS:
            names = {column_name(cell) for cell in line.replace('"', "").split(delimiter)}
            if len(names & COLUMNS.keys()) > len(COLUMNS) / 2:
                return number, delimiter
    cause = f"there is no header of extractions in the first {HEADER_WITHIN_LINES} lines"
    raise SortalError(cause, path, remedy=f"Start the file with {','.join(COLUMNS)}")


def _records(
    lines: list[str], first: int, delimiter: str, padded: bool, path: FilePath
) -> Iterator[tuple[int, list[str]]]:
    """The records from line `first` on, each with the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines))))
    reader = csv.reader(
        lines[first - 1 :], delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    line = first
    try:
        for cells in reader:
            yield line, [cell.strip(" ") for cell in cells] if padded else cells
            line = first + reader.line_num
    except csv.Error as error:
        remedy = "Close each quoted cell, and double any quote inside it."
        raise SortalError(f"this row is not CSV: {error}", path, line, remedy) from error


def _cell(text: str) -> str:
    return _UNGUARDED.sub("'", _FRAGILE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))


def _value(cell: str, kind: type) -> str | int | float:
    """What a cell stands for. One that should be a number and is not comes back as it is."""
    if kind is str:
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), _GUARD.sub("", cell))
    if kind is int and (whole := _WHOLE.fullmatch(cell.strip())):
        return int(whole[1])
    if kind is float and (decimal := _DECIMAL.fullmatch(cell.strip())):
        number = Decimal(decimal[1].replace(",", "."))
        return float(number / 100 if decimal[2] else number)
    return cell
