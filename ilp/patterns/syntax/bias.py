"""The inline bias annotation of Feldman et al., section 4.1. The reviser reads its table."""

import re

from ilp.patterns.syntax.tree import Bias, Problem, Source

_ANNOTATION = re.compile(r":\s*\{\s*(\d*\.?\d+)\s*(?:,(.*))?\}", re.DOTALL)
_REMEDY = "Write it like :{0.8, delete/(N = empty); climb(1); nop}, with a confidence from 0 to 1."


def parse_bias(source: Source, start: int, end: int) -> Bias:
    found = _ANNOTATION.fullmatch(source.text, start, end)
    if not found or float(found[1]) > 1:
        raise Problem("this bias does not start with a confidence", source, start, _REMEDY)
    table = found[2] or ""
    if table.count("(") != table.count(")"):
        raise Problem("the brackets of this bias do not pair up", source, start, _REMEDY)
    return Bias(float(found[1]), start, end)
