"""What the built-in predicates mean. The manual's tables are checked against `meanings.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

_CALL = re.compile(r"(\w+)\(([^)]*)\)")


class Meaning(NamedTuple):
    """A row of one of the manual's tables, which may be about several predicates."""

    section: str
    calls: str  # Such as `token(Doc, T), next_token(T, Next)`.
    text: str


@cache
def rows() -> tuple[Meaning, ...]:
    sections = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return tuple(Meaning(name, *row) for name in sections for row in sections[name].items())


@cache
def meanings() -> dict[tuple[str, int], Meaning]:
    """The row of each predicate, in the order of the manual."""
    return {
        (name, arguments.count(",") + 1): row
        for row in rows()
        for name, arguments in _CALL.findall(row.calls)
        if "..." not in arguments
    }
