"""The inline bias annotation of Feldman et al., section 4.1. The reviser gives it a meaning."""

import re

from ilp.patterns.tree import Bias, BiasRow, Problem, Source

_ANNOTATION = re.compile(r":\s*\{\s*(\d*\.?\d+)\s*(?:,(.*))?\}", re.DOTALL)
_REMEDY = "Write it like :{0.8, delete/(N = empty); climb(1); nop}, with a confidence from 0 to 1."


def parse_bias(source: Source, start: int, end: int) -> Bias:
    found = _ANNOTATION.fullmatch(source.text, start, end)
    if not found or float(found[1]) > 1:
        raise Problem("this bias does not start with a confidence", source, start, _REMEDY)
    table = re.sub(r"[{}]", ";", found[2] or "")
    if table.count("(") != table.count(")"):
        raise Problem("the brackets of this bias do not pair up", source, start, _REMEDY)
    return Bias(float(found[1]), tuple(map(_row, _parts(table))), start, end)


def _row(text: str) -> BiasRow:
    operator, _, conditions = (part.strip() for part in text.partition("/"))
    if conditions.startswith("(") and conditions.endswith(")"):
        conditions = conditions[1:-1]
    return BiasRow(operator, _parts(conditions))


def _parts(text: str) -> tuple[str, ...]:
    """What lies between the commas and semicolons that are outside all brackets."""
    parts, depth, at = [], 0, 0
    for mark in re.finditer(r"[(),;]|\Z", text):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth == 0 and mark[0] != ")":
            parts.append(" ".join(text[at : mark.start()].split()))
            at = mark.end()
    return tuple(filter(None, parts))
