"""The description of a target schema: a TOML file with a table for each slot."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from case_frames.semantics.structures import ROLES
from prolog.errors import SortalError, suggestion
from prolog.support.files import FilePath, read_text
from prolog.support.toml_text import parse_toml
from sorts import Hierarchy
from sorts.grammars import refuse

VERSION = 1
MAX_CHARACTERS, MAX_ENTRIES = 100_000, 100
SYNTAX = "name", "full name", "short name", "noun phrase", "value", "word"
_KEYS = "denotation", "syntax", "roles", "sorts", "terms", "several"
_ROLE_CODES = {name: code for code, name in ROLES.items()} | {code: code for code in ROLES}


@dataclass(frozen=True)
class Description:
    slot: str
    denotation: tuple[str, ...]
    syntax: tuple[str, ...]
    sorts: tuple[str, ...]
    terms: tuple[tuple[str, tuple[str, ...]], ...]  # Each with the filler's roles beside it.
    several: bool


def read_schema(path: FilePath, hierarchy: Hierarchy) -> list[Description]:
    """All problems are reported together, each with its line."""
    reader = _Reader(read_text(path), path, hierarchy)
    tables = reader.tables()
    found = [reader.description(slot, table) for slot, table in tables.items()]
    refuse(reader.problems)
    if not found:
        remedy = 'Start one with [buyer], and then denotation = "buyer".'
        raise SortalError("this schema describes no slot", path, remedy=remedy)
    return found


class _Reader:
    def __init__(self, text: str, path: FilePath, hierarchy: Hierarchy) -> None:
        self.text, self.path, self.hierarchy = text, path, hierarchy
        self.problems: list[SortalError] = []

    def tables(self) -> dict[str, dict[str, Any]]:
        content = parse_toml(self.text.replace("\xa0", " "), self.path, "schema", MAX_CHARACTERS)
        for name, value in content.items():
            if name.lower() == "version" and not isinstance(value, dict):
                if str(value) != str(VERSION):
                    self.problem("", name, f"this schema has version {value!r:.20}, not {VERSION}")
            elif not isinstance(value, dict) or not name.strip():
                self.problem(
                    "", name, f"{name!r} is not a slot", "Start each slot with [its_name]."
                )
        tables = {name: value for name, value in content.items() if isinstance(value, dict)}
        for name, times in Counter(map(str.lower, tables)).items():
            if times > 1:
                self.problem(name, "", f"{name} is described twice", "Rename one.")
        return tables

    def description(self, slot: str, written: dict[str, Any]) -> Description:
        table = {self.choice(slot, key, key, _KEYS): value for key, value in written.items()}
        if len(table) < len(written):
            self.problem(slot, "", f"{slot} has a key twice", "Keep one.")
        denotation, syntax, roles, sorts, terms = (self.words(slot, k, table) for k in _KEYS[:5])
        if table.get("denotation", []) == []:
            remedy = 'Add denotation = "a word for what it holds".'
            self.problem(slot, "", f"{slot} has no denotation", remedy)
        if not isinstance(several := table.get("several", False), bool):
            self.problem(slot, "several", "several must be true or false, without quotes")
        codes = tuple(self.role(slot, "roles", role) for role in roles)
        with_roles = (map(str.strip, term.lower().partition(":")) for term in terms)
        return Description(
            slot,
            tuple(word.lower() for word in denotation),
            tuple(self.choice(slot, "syntax", s, SYNTAX) for s in syntax or ("name", "value")),
            tuple(self.sort(slot, sort) for sort in sorts),
            tuple((t, (self.role(slot, "terms", r),) if r else codes) for t, _, r in with_roles),
            bool(several),
        )

    def words(self, slot: str, key: str, table: dict[str, Any]) -> tuple[str, ...]:
        values = value if isinstance(value := table.get(key, []), list) else [value]
        if not all(isinstance(each, str) and each.partition(":")[0].strip() for each in values):
            self.problem(slot, key, f"{key} must be a word in quotes, or a list of them")
        elif len(values) > MAX_ENTRIES:
            self.problem(slot, key, f"{key} has more than {MAX_ENTRIES} entries", "Use a sort.")
        elif listed := [each for each in values if re.search(r"[,;] ", each)]:
            remedy = 'Give each word its own quotes, as in ["buy", "sell"].'
            self.problem(slot, key, f"{listed[0]!r:.60} is several entries in one", remedy)
        else:
            return tuple(dict.fromkeys(" ".join(each.split()) for each in values))
        return ()

    def role(self, slot: str, key: str, name: str) -> str:
        return _ROLE_CODES.get(self.choice(slot, key, name, _ROLE_CODES), name)

    def sort(self, slot: str, name: str) -> str:
        for spelling in name, name.lower().replace(" ", "_"):
            if spelling in self.hierarchy:
                return self.hierarchy.canonical(spelling)
        remedy = self.hierarchy.suggest(name) or "Declare it in a file for --sorts."
        self.problem(slot, "sorts", f"{name} is not a sort", remedy)
        return name

    def choice(self, slot: str, key: str, given: str, known: Collection[str]) -> str:
        if (word := given.lower()) not in known:
            remedy = suggestion(word, known) or f"Use one of {', '.join(known)}."
            self.problem(slot, key, f"{given!r:.60} has no meaning here", remedy)
        return word

    def problem(self, slot: str, key: str, cause: str, remedy: str | None = None) -> None:
        """At the key's line under the slot's header."""
        start = 0
        for opening, name in (r"\[", slot), ("", key):
            pattern = re.compile(rf"(?im)^[ \t]*{opening}[ \t\"']*{re.escape(name)}(?!\w)")
            if name and (found := pattern.search(self.text, start)):
                start = found.start()
        line = self.text.count("\n", 0, start) + 1
        self.problems.append(SortalError(cause, self.path, line, remedy))
