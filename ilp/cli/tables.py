"""DataFrames on a terminal."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from prolog.terms import format_term, legible

if TYPE_CHECKING:
    from pandas import DataFrame

Decimals = int | Callable[[str], int] | None


def escaped(text: str) -> str:
    """The text with nothing in it that could steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def printable(text: str) -> str:
    """The text escaped, and on one line."""
    return escaped(" ".join(text.split()))


def print_table(table: "DataFrame", decimals: Decimals = None) -> None:
    columns = [table[name].tolist() for name in table.columns]
    numeric = [table[name].dtype.kind in "if" for name in table.columns]
    for line in _lines(list(table.columns), columns, numeric, decimals, (), math.inf)[0]:
        print(line)


def table_lines(
    names: Sequence[str], rows: Sequence[Sequence[object]], after: Sequence[int], room: float
) -> tuple[list[str], list[int]]:
    """Lines, and the widths with which rows that come `after` go on from them.

    Padding alone does not make a line longer than `room`.
    """
    columns = list(zip(*rows, strict=True))
    numeric = [set(map(type, column)) in ({int}, {float}) for column in columns]
    return _lines(names, columns, numeric, None, after, room)


def _lines(
    names: Sequence[str],
    columns: Sequence[Sequence[object]],
    numeric: Sequence[bool],
    decimals: Decimals,
    after: Sequence[int],
    room: float,
) -> tuple[list[str], list[int]]:
    """Text is aligned left and numbers right."""

    def cell(name: str, value: object) -> str:
        if isinstance(value, float) and decimals is not None:
            places = decimals(name) if callable(decimals) else decimals
            return "--" if math.isnan(value) else f"{value:z.{places}f}"
        if isinstance(value, int) and value.bit_length() > 10_000:  # `str` refuses these.
            return f"{Decimal(value):f}"
        if isinstance(value, str | int | float) or value is None:
            return printable(str(value))
        return legible(format_term(value))  # type: ignore[arg-type]

    cells = [
        [printable(str(name)), *(cell(name, value) for value in column)]
        for name, column in zip(names, columns, strict=True)
    ]
    widths = [max([*map(len, each), *after[n : n + 1]]) for n, each in enumerate(cells)]
    while widths and (excess := sum(widths) + 2 * len(widths) - 2 - room) > 0 and max(widths) > 1:
        widest = max(widths)
        widths[widths.index(widest)] = max(widest - int(excess), widest // 2)
    aligned = [
        [(text.rjust if is_number else text.ljust)(width) for text in each[bool(after) :]]
        for each, is_number, width in zip(cells, numeric, widths, strict=True)
    ]
    return ["  ".join(row).rstrip() for row in zip(*aligned, strict=True)], widths
