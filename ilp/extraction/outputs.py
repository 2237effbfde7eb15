"""Writing and reading extractions, in the format that a file's extension names."""

import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ilp.extraction.rows import (
    COLUMNS,
    FORMAT_VERSION,
    Extraction,
    as_rows,
    as_table,
    check_version,
    checked_row,
    column_positions,
    encodable,
    names_most_columns,
)
from ilp.extraction.store import check_database, read_database, write_database
from prolog.errors import SortalError
from prolog.reading import read_program
from prolog.support import spreadsheets
from prolog.support.files import FilePath, read_text
from prolog.support.output_files import replacing
from prolog.support.output_guard import Kind, check_writable, lines_of
from prolog.terms import Compound, format_term

if TYPE_CHECKING:
    from pandas import DataFrame

_FACT = f"extraction({', '.join(name.title() for name in COLUMNS)})"
_JSON_VALUE = r'(?:"(?:[^"\\]++|\\.)*+"|[-+.\w]++)'
_WHOLE = re.compile(r"\+?(\d{1,19})(?:[.,]00?)?")  # Not 1.000, which may be a thousand.
_DECIMAL = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,3})?)\s*(%?)")
_PREAMBLE = f"""\
% {_FACT}
:- encoding(utf8).
:- dynamic extraction/9, extraction_format/1.
:- multifile extraction/9, extraction_format/1.

extraction_format({FORMAT_VERSION}).

"""


class _Format(NamedTuple):
    write: Callable[[Iterable[Extraction], FilePath], None]
    read: Callable[[FilePath], Iterable[Extraction]]
    recognises: Callable[[Path], bool]


def write_extractions(table: "DataFrame", path: FilePath) -> None:
    """Replace the extractions in a .jsonl, .csv, .db or .pl file, wholly or not at all."""
    write_rows(as_rows(table), path)


def write_rows(rows: Iterable[Extraction], path: FilePath) -> None:
    """Like `write_extractions`, for a stream of rows."""
    check_output(path)
    _format_of(path).write((Extraction._make(map(encodable, row)) for row in rows), path)


def read_extractions(path: FilePath) -> "DataFrame":
    """The extractions in a .jsonl, .csv, .db or .pl file, in their stored order."""
    return as_table(read_rows(path))


def read_rows(path: FilePath) -> Iterable[Extraction]:
    return _format_of(path).read(path)


def check_output(path: FilePath) -> None:
    """Refuse a path that `write_extractions` would refuse. Call this before long work."""
    _format_of(path)
    check_writable(path)
    if is_store(path) and os.path.exists(path):  # noqa: PTH110 (Path raises on a long name.)
        check_database(path)


def extractions_kind(path: FilePath) -> Kind:
    """These formats cannot hold a digest, so an earlier output is recognised by its exact form."""
    return Kind("extractions", _format_of(path).recognises)


def is_store(out: object) -> bool:
    return isinstance(out, str | os.PathLike) and Path(out).suffix.lower() == ".db"


def is_table_of_extractions(path: Path) -> bool:
    """Whether a .csv or .jsonl file has the columns of extractions, and not those of documents."""
    if path.suffix.lower() not in (".jsonl", ".csv") or not path.is_file():
        return False
    if not (text := read_text(path).strip()):
        return True
    lines = text.split("\n", spreadsheets.HEADER_WITHIN_LINES)[: spreadsheets.HEADER_WITHIN_LINES]
    if path.suffix.lower() == ".csv":
        return spreadsheets.find_header(lines, names_most_columns) is not None
    try:
        first = json.loads(lines[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and names_most_columns(first)


def _format_of(path: FilePath) -> _Format:
    extension = Path(path).suffix.lower()
    if extension not in _FORMATS:
        cause = f"extractions are not stored as {extension or 'a file with no extension'}"
        raise SortalError(cause, path, remedy=f"End the name with one of {', '.join(_FORMATS)}.")
    return _FORMATS[extension]


def _write_lines(lines: Iterable[str], path: FilePath) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)


def _write_json_lines(rows: Iterable[Extraction], path: FilePath) -> None:
    _write_lines((json.dumps(row._asdict(), ensure_ascii=False) + "\n" for row in rows), path)


def _read_json_lines(path: FilePath) -> Iterator[Extraction]:
    remedy = "Put one JSON object on each line."
    positions: dict[tuple[str, ...], list[int]] = {}
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            # As pairs, so that a repeated key is seen.
            pairs = json.loads(text, object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            cause = f"this line is not JSON: {getattr(error, 'msg', 'too long or too deep')}"
            raise SortalError(cause, path, line, remedy) from error
        if not isinstance(pairs, tuple):
            raise SortalError("this line is not a JSON object", path, line, remedy)
        keys = tuple(key for key, _ in pairs)
        if keys not in positions:
            positions[keys] = column_positions(keys, path, line)
        yield checked_row([pairs[at][1] for at in positions[keys]], path, line)


def _write_csv(rows: Iterable[Extraction], path: FilePath) -> None:
    spreadsheets.write_table(chain([tuple(COLUMNS)], rows), path)


def _read_csv(path: FilePath) -> Iterator[Extraction]:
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
        yield checked_row([_cell_value(cells[at], kind) for at, kind in kinds], path, line)


def _cell_value(cell: str, kind: type) -> str | int | float:
    """A cell's value, even after a spreadsheet has saved it. A bad number stays a string."""
    if kind is str:
        return spreadsheets.cell_text(cell)
    if kind is int and (whole := _WHOLE.fullmatch(cell.strip())):
        return int(whole[1])
    if kind is float and (decimal := _DECIMAL.fullmatch(cell.strip())):
        number = Decimal(decimal[1].replace(",", "."))
        return float(number / 100 if decimal[2] else number)
    return cell


def _write_facts(rows: Iterable[Extraction], path: FilePath) -> None:
    facts = (f"{format_term(Compound('extraction', tuple(row)))}.\n" for row in rows)
    _write_lines(chain([_PREAMBLE], facts), path)


def _read_facts(path: FilePath) -> Iterator[Extraction]:
    """The facts are read, never run."""
    for source in read_program(read_text(path), str(path)):
        match source.term:
            case Compound("extraction", values) if len(values) == len(COLUMNS):
                yield checked_row(values, path, source.line)
            case Compound("extraction_format", (version,)):
                check_version(version, path, source.line)
            case Compound(":-", (Compound("encoding" | "dynamic" | "multifile", _),)):
                pass
            case _:
                remedy = f"A file of extractions holds only facts {_FACT}."
                raise SortalError("this is not an extraction", path, source.line, remedy)


def _is_json_lines(path: Path) -> bool:
    row = re.compile(r"\{" + ", ".join(rf'"{name}": {_JSON_VALUE}' for name in COLUMNS) + r"\}\n?")
    return all(row.fullmatch(line) for line in lines_of(path) if line.strip())


def _is_csv(path: Path) -> bool:
    return next(lines_of(path), "").rstrip() == ",".join(COLUMNS)


def _is_facts(path: Path) -> bool:
    lines = lines_of(path)
    return "".join(islice(lines, _PREAMBLE.count("\n"))) == _PREAMBLE and all(
        line.startswith("extraction(") and line.endswith(").\n") for line in lines if line.strip()
    )


_FORMATS = {
    ".jsonl": _Format(_write_json_lines, _read_json_lines, _is_json_lines),
    ".csv": _Format(_write_csv, _read_csv, _is_csv),
    ".db": _Format(write_database, read_database, lambda path: True),
    ".pl": _Format(_write_facts, _read_facts, _is_facts),
}
