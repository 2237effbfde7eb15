"""CSV that is safe to open in a spreadsheet, and can be read after a spreadsheet has saved it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TextIO

from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.support.output_files import replacing

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 100

# A spreadsheet that expects another delimiter also starts a cell after ";", a tab or a line end.
_CELL_START = r"(?:\A|(?<=[;\t\n]))"
_FORMULA_AHEAD = r"""(?=(?:['"]|[^\S\t\n])*+[-=+@－＝＋＠])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA_AHEAD)
_GUARD = re.compile(_CELL_START + "'" + _FORMULA_AHEAD)
# No text file keeps NUL or a carriage return, so they are spelt as in Office Open XML: _x000D_.
_NEEDS_ESCAPE = re.compile(r"[\0\r]|_(?=x(?:0000|000D|005F))")
_ESCAPE = re.compile(r"_x(0000|000D|005F)_")


def write_table(rows: Iterable[Sequence[object]], path: FilePath) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        _write(rows, file)


def table_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """What `write_table` would put in a file."""
    text = io.StringIO()
    _write(rows, text)
    return text.getvalue().encode()


def _write(rows: Iterable[Sequence[object]], file: TextIO) -> None:
    file.write("\ufeff")  # Without this mark, Excel does not take the file for UTF-8.
    csv.writer(file).writerows([_cell(v) if isinstance(v, str) else v for v in row] for row in rows)


def find_header(lines: list[str], fits: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """The first line whose cells fit, and the delimiter that gives it most cells."""
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES], 1):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            if fits(line.replace('"', "").split(delimiter)):
                return number, delimiter
    return None


def table(
    lines: list[str], header_line: int, delimiter: str, path: FilePath
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header, and the rows with their lines. Empty rows and repeated headers are left out."""
    if lines[0].startswith("```"):  # Copied from Markdown, so its closing fence is no row.
        last = max(number for number, line in enumerate(lines) if line.strip())
        lines = lines[:last] if lines[last].strip() == "```" else lines
    # Spaces are padding only if the header has them too. Otherwise they belong to the text.
    padded = f"{delimiter} " in re.sub(r'"[^"]*"', "_", lines[header_line - 1])
    records = _records(lines, header_line, delimiter, padded, path)
    _, header = next(records)
    quoted = ('""', '""\n', '""\r\n')  # How pandas writes an empty cell in a table of one column.
    return header, (
        (n, cells)
        for n, cells in records
        if ("".join(cells).strip() or (len(header) == 1 and lines[n - 1] in quoted))
        and cells != header
    )


def check_width(
    cells: list[str], header: list[str], least: int, delimiter: str, path: FilePath, line: int
) -> None:
    if len(cells) < least or "".join(cells[len(header) :]).strip():
        cause = f"this row has {len(cells)} cells, and the header has {len(header)}"
        remedy = f"Fill in the row, and put quotes around any cell that holds {delimiter!r}."
        raise SortalError(cause, path, line, remedy)


def cell_text(cell: str) -> str:
    """The text that `write_table` put in a cell."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), _GUARD.sub("", cell))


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
    return _UNGUARDED.sub("'", _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
