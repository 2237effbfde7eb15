"""The TOML text of a plan: its values, its paths, and the problems found in it, by line."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from prolog.errors import SortalError, suggestion
from prolog.support.toml_text import parse_toml
from sorts.grammars import refuse

MAX_CHARACTERS = 200_000
Keys = tuple[str, ...]


@dataclass(frozen=True)
class Kind:
    """What a value must be."""

    description: str
    fits: Callable[[Any], bool]

    @property
    def list(self) -> "Kind":
        def fits(values: Any) -> bool:
            if not (isinstance(values, list) and values and all(map(self.fits, values))):
                return False
            return len(set(map(repr, values))) == len(values)

        return Kind(f"a list without repeats, each {self.description}", fits)


def whole(least: int) -> Kind:
    return Kind(f"a whole number from {least} up", lambda v: type(v) is int and v >= least)


TEXT = Kind("text in quotes", lambda v: isinstance(v, str) and bool(v.strip()) and "\0" not in v)
TABLE = Kind("a table", lambda value: isinstance(value, dict))
FLAG = Kind("true or false", lambda value: isinstance(value, bool))
SCALAR = Kind("a number, a text, true or false", lambda v: isinstance(v, str | int | float))
SECONDS = Kind("a number of seconds above 0", lambda v: type(v) in (int, float) and 0 < v < 1e7)
ANYTHING = Kind("a value", lambda value: True)


class PlanFile:
    """Problems are collected, so that `check` can report all of them at once."""

    def __init__(
        self, text: str, file: Path | None, folder: Path, paths: Mapping[str, str]
    ) -> None:
        self.text, self.file, self.folder, self.paths = text, file, folder, dict(paths)
        self._problems: list[SortalError] = []
        self.table = parse_toml(text, file, "plan", MAX_CHARACTERS)

    def problem(self, keys: Keys, cause: str, remedy: str | None = None) -> None:
        line = self._line(keys) if self.file else None
        self._problems.append(SortalError(cause, self.file, line, remedy))

    @contextmanager
    def noting(self, keys: Keys) -> Iterator[None]:
        """An error in this block becomes a problem at these keys."""
        try:
            yield
        except SortalError as error:
            self.problem(keys, str(SortalError(error.cause, error.file, error.line)), error.remedy)

    def check(self) -> None:
        refuse({str(problem): problem for problem in self._problems}.values())

    def checked(
        self, table: Mapping[str, Any], kinds: Mapping[str, Kind], keys: Keys = ()
    ) -> dict[str, Any]:
        """The entries that are known and of the right kind."""
        good = {}
        for name, value in table.items():
            if name not in kinds:
                self.problem(
                    (*keys, name), f"there is no setting {name} here", choices(name, kinds)
                )
            elif not kinds[name].fits(value):
                cause = f"{name} must be {kinds[name].description}, not {value!r:.60}"
                self.problem((*keys, name), cause)
            else:
                good[name] = value
        return good

    def path(self, written: str) -> Path:
        """An existing path, with `$name` filled in, relative to the plan's folder."""
        template = Template(written)
        for name in template.get_identifiers():
            if name not in self.paths:
                raise SortalError(f"${name} has no value", remedy=f"Give --path {name}=PATH.")
        path = self.folder / Path(template.safe_substitute(self.paths)).expanduser()
        if not path.exists():
            near = (other.name for other in path.parent.glob("*"))
            raise SortalError(f"there is no {path}", remedy=suggestion(path.name, near))
        return path.resolve()

    def _line(self, keys: Keys) -> int | None:
        """The line of the last key that is found, each being sought after the one before."""
        text = re.sub(r"(?m)(?:^|(?<=\s))#[^\n]*", "", self.text)
        line, start = None, 0
        for key in keys:
            word = re.escape(key)
            pattern = re.compile(rf"(?<![\w/$-]){word}(?=[ \t]*[=.\]])|[\"']{word}[\"']")
            if found := pattern.search(text, start):
                line, start = text.count("\n", 0, found.start()) + 1, found.end()
        return line


def choices(name: str, known: Collection[str]) -> str:
    return suggestion(name.lower(), known) or f"Use one of {', '.join(known)}."
