"""Loads the word lists in `data/`. The key `names.titles` means `titles` in `data/names.toml`.

A list is written as one string, with white space between its words.
"""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent / "data"


def word_list(key: str) -> frozenset[str]:
    return frozenset(_entry(key).split())


def word_sequence(key: str) -> list[str]:
    return list(_entry(key).split())


def word_table(key: str) -> dict[str, str]:
    return dict(_entry(key))


def word_pattern(key: str) -> str:
    """A regular expression that matches any word of a list."""
    return f"(?:{'|'.join(map(re.escape, _entry(key).split()))})"


def _entry(key: str) -> Any:
    file, name = key.split(".")
    return _load(file)[name]


@cache
def _load(file: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{file}.toml").read_text(encoding="utf-8"))
