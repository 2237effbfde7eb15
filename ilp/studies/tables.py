"""DataFrames as CSV, Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable

import pandas as pd

from case_frames.corpus.spreadsheets import write_table
from prolog.support.files import FilePath

_DECIMALS = {"train": 0, "literals": 1, "rules": 1, "rule_length": 1, "cpu_seconds": 2}
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # After \\, these would be its arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def write_csv(table: pd.DataFrame, path: FilePath) -> None:
    rows = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    write_table([list(table.columns), *rows], path)


def decimals(column: str) -> int:
    return _DECIMALS.get(column, 3)


def as_markdown(table: pd.DataFrame) -> str:
    header, *body = _cells(table, lambda text: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text))
    rule = ["---:" if numeric else "---" for numeric in _numeric(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def as_latex(table: pd.DataFrame) -> str:
    """A `tabular` that needs no package."""
    rows = _cells(table, lambda text: text.translate(_LATEX), "${}$")
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    columns = "".join("r" if numeric else "l" for numeric in _numeric(table))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "if" for dtype in table.dtypes]


def _cells(
    table: pd.DataFrame, escape: Callable[[str], str], number: str = "{}"
) -> list[list[str]]:
    """The header, and then each row."""

    def cell(column: str, value: object) -> str:
        if isinstance(value, str):
            return escape(" ".join("".join(c if c.isprintable() else " " for c in value).split()))
        if isinstance(value, float):
            return "--" if pd.isna(value) else number.format(f"{value:z.{decimals(column)}f}")
        return number.format(value)

    names = list(map(str, table.columns))
    rows = [names, *table.itertuples(index=False)]
    return [[cell(name, value) for name, value in zip(names, row, strict=True)] for row in rows]
