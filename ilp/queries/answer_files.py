"""Answers as CSV or JSON Lines, written as they come. The file appears only when it is whole."""

import codecs
import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ilp.extraction.rows import encodable
from ilp.queries.running import Row
from prolog.errors import SortalError
from prolog.support.files import FilePath
from prolog.support.output_files import replacing
from prolog.support.output_guard import Guard, Kind, guarded
from prolog.support.spreadsheets import table_bytes
from prolog.terms import Compound, Rational, String, Term, Var, format_term, legible

ANSWERS = Kind("answers")
_SUFFIXES = ".csv", ".jsonl"


def check_answer_file(out: FilePath, *inputs: object, force: bool = False) -> None:
    """Refuse what `answer_file` would refuse. Call this before long work."""
    _suffix(out)
    Guard(out, ANSWERS, *inputs, force=force)


@contextmanager
def answer_file(
    out: FilePath, names: Sequence[str], inputs: Sequence[object], force: bool
) -> Iterator[Callable[[Sequence[Row]], None]]:
    """A function that writes rows. `out` gets them if the block ends without an error."""
    is_csv = _suffix(out) == ".csv"
    with (
        guarded(out, ANSWERS, *inputs, force=force),
        replacing(out) as scratch,
        scratch.open("wb") as file,
    ):

        def write(rows: Sequence[Row]) -> None:
            if is_csv:
                cells = ([_cell(value) for value in row] for row in rows)
                file.write(table_bytes(cells).removeprefix(codecs.BOM_UTF8))
            else:
                file.writelines(_json_line(names, row) for row in rows)

        if is_csv:
            file.write(table_bytes([names]))
        yield write


def _suffix(out: FilePath) -> str:
    if (suffix := Path(out).suffix.lower()) not in _SUFFIXES:
        cause = f"answers are not written as {suffix or 'a file with no extension'}"
        raise SortalError(cause, out, remedy=f"End the name with {' or '.join(_SUFFIXES)}.")
    return suffix


def _cell(value: Term) -> object:
    if isinstance(value, Compound | tuple):
        return encodable(legible(format_term(value)))
    return _json_value(value)


def _json_line(names: Sequence[str], row: Row) -> bytes:
    try:
        record = dict(zip(names, map(_json_value, row), strict=True))
        return f"{json.dumps(record, ensure_ascii=False)}\n".encode()
    except RecursionError:
        cause = "an answer is nested too deeply for JSON"
        raise SortalError(cause, remedy="Write a .csv file.") from None


def _json_value(value: Term) -> object:
    match value:
        case str(text) | String(text):
            return encodable(text)
        case Var():
            return None
        case tuple():
            return [_json_value(item) for item in value]
        case Compound(name, args) if not isinstance(value, Rational):
            return {"functor": encodable(name), "args": _json_value(args)}
        case int() if value.bit_length() < 10_000:  # Python's json refuses much longer ones.
            return value
        case float() if math.isfinite(value):
            return value
    return format_term(value)
