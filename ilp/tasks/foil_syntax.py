"""FOIL's `.d` format: types, then relations, then test cases."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from prolog.errors import Place, SortalError, suggestion
from prolog.terms import Term

MISSING = "?"

_CONSTANT = re.compile(r"((?:\\.|[^,\\])*+\\?)(?:,|$)")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_TYPE = re.compile(r"([*#]?)\s*+([^:(]++):(.*)")
_TYPE_END = re.compile(r"(?<!\\)(?:\\\\)*\.$")
_HEADER = re.compile(r"(\*?)\s*+((?:\\.|[^(\\])++)\((.*)\)([-#/\s]*+)")
_CASE = re.compile(r"(.*):\s*+([-+])")

Row = tuple[Term, ...]


@dataclass
class Type:
    ordered: bool
    continuous: bool = False
    constants: dict[str, Term] = field(default_factory=dict)  # By their text.
    theory_constants: list[Term] = field(default_factory=list)


@dataclass
class Relation:
    name: str
    types: list[str]
    keys: list[str]
    is_target: bool
    line: int
    positives: list[Row] = field(default_factory=list)
    negatives: list[Row] | None = None  # None under the closed-world assumption.
    tests: list[tuple[Row, bool]] = field(default_factory=list)


def parse_foil(text: str, file: Place = None) -> tuple[dict[str, Type], list[Relation]]:
    parser = _Parser(text, file)
    for line in parser.lines:
        if not parser.relations and (found := _TYPE.fullmatch(line)):
            parser.type(*map(str.strip, found.groups()))
        elif found := _HEADER.fullmatch(line):
            parser.relation(*map(str.strip, found.groups()))
        else:
            parser.tests(line)
    return parser.types, list(parser.relations.values())


def _split(text: str) -> list[str]:
    parts = text.split(",") if "\\" not in text else _CONSTANT.findall(text)[:-1]
    return [part.strip() for part in parts]


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)


class _Parser:
    def __init__(self, text: str, file: Place) -> None:
        self.file, self.number = file, 0
        self.lines = self._lines(text)
        self.types: dict[str, Type] = {}
        self.relations: dict[str, Relation] = {}

    def _lines(self, text: str) -> Iterator[str]:
        for number, line in enumerate(text.split("\n"), 1):
            if line := line.strip():
                self.number = number
                yield line

    def error(self, cause: str, remedy: str | None = None) -> SortalError:
        return SortalError(cause, self.file, self.number, remedy)

    def type(self, mark: str, name: str, first: str) -> None:
        if name in self.types:
            raise self.error(f"the type {name} is defined twice")
        lines = [first]
        while not _TYPE_END.search(lines[-1]):
            lines.append(next(self.lines, ""))
            if not lines[-1] or _HEADER.fullmatch(lines[-1]):
                raise self.error(f"the type {name} does not end", "Put a full stop after it.")
        body = " ".join(lines)[:-1].strip()
        kind = self.types[name] = Type(mark == "*", body.lower() == "continuous")
        for written in () if kind.continuous else filter(None, _split(body)):
            text = _unescaped(written.removeprefix("*").strip())
            kind.constants[text] = int(text) if _INTEGER.fullmatch(text) else text
            if written.startswith("*"):
                kind.theory_constants.append(kind.constants[text])

    def relation(self, star: str, name: str, types: str, keys: str) -> None:
        name = _unescaped(name)
        patterns = keys.replace("/", " ").split()
        relation = Relation(name, _split(types), patterns, not star, self.number)
        if name in self.relations:
            raise self.error(f"the relation {name} is defined twice")
        for kind in relation.types:
            if kind not in self.types:
                raise self.error(f"there is no type {kind}", suggestion(kind, self.types))
        if any(len(key) != len(relation.types) for key in patterns):
            raise self.error(f"each key of {name} needs a # or - for each of its arguments")
        self.relations[name] = relation
        rows = relation.positives
        for line in self._block(name):
            if line == ";":
                rows = relation.negatives = relation.negatives or []
            else:
                rows.append(self._row(line, relation))

    def tests(self, name: str) -> None:
        relation = self.relations.get(_unescaped(name))
        if relation is None:
            remedy = "Expected `type: a, b.`, `relation(type, type)` or a relation's name."
            cause = f"{name!r:.60} is not FOIL's format"
            raise self.error(cause, suggestion(name, self.relations) or remedy)
        for line in self._block(name):
            if not (case := _CASE.fullmatch(line)):
                raise self.error("a test case must end with `: +` or `: -`")
            relation.tests.append((self._row(case[1], relation), case[2] == "+"))

    def _block(self, name: str) -> Iterator[str]:
        for line in self.lines:
            if line == ".":
                return
            yield line
        raise self.error(f"the tuples of {name} do not end", "Add a line with a full stop.")

    def _row(self, line: str, relation: Relation) -> Row:
        texts: Sequence[str] = _split(line)
        if len(texts) != len(relation.types):
            cause = f"{relation.name} takes {len(relation.types)} values, not {len(texts)}"
            raise self.error(cause, "Put one tuple on a line, and a full stop after the last.")
        return tuple(map(self._value, texts, relation.types))

    def _value(self, text: str, name: str) -> Term:
        constants: Mapping[str, Term] = self.types[name].constants
        text = _unescaped(text) if "\\" in text else text
        if text in constants or text == MISSING:
            return constants.get(text, MISSING)
        if not self.types[name].continuous:
            cause = f"{text!r:.60} is not a constant of the type {name}"
            raise self.error(cause, suggestion(text, constants) or "Add it to the type.")
        try:
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise self.error(f"{text!r:.60} is not a number", "Write ? for a missing value.")
