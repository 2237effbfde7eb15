"""DataFrames on a terminal."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from prolog.terms import format_term, legible

if TYPE_CHECKING:
    from pandas import DataFrame


def escaped(text: str) -> str:
    """The text with nothing in it that could steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def printable(text: str) -> str:
    """The text escaped, and on one line."""
    return escaped(" ".join(text.split()))


def print_table(
    table: "DataFrame",
    decimals: int | Callable[[str], int] | None = None,
    after: Sequence[int] = (),
) -> list[int]:
    """Text is aligned left and numbers right. The result is the widths, with which a table that
    comes `after` goes on from this one."""

    def cell(name: str, value: object) -> str:
        if isinstance(value, float) and decimals is not None:
            places = decimals(name) if callable(decimals) else decimals
            return "--" if math.isnan(value) else f"{value:z.{places}f}"
        if isinstance(value, str | int | float) or value is None:
            return printable(str(value))
        return legible(format_term(value))  # type: ignore[arg-type]

    columns, widths = [], []
    for place, name in enumerate(table.columns):
        cells = [printable(str(name)), *(cell(name, value) for value in table[name].tolist())]
        align = str.rjust if table[name].dtype.kind in "if" else str.ljust
        widths.append(max([*map(len, cells), *after[place : place + 1]]))
        columns.append([align(text, widths[-1]) for text in cells[bool(after) :]])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())
    return widths
