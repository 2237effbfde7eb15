"""FOIL's `.d` tasks, with their relations as Prolog facts and FOIL's own literals as modes."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress, product
from math import prod
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from ilp.tasks.examples import Examples, choose_targets
from ilp.tasks.mode_inference import connected
from ilp.tasks.modes import Mode, declared_mode, flat_mode, mode
from ilp.tasks.program import AS_PROLOG, PrologProgram, facts_text
from ilp.tasks.sort_rules import add_members
from ilp.tasks.task import Bias, Task
from prolog.deadline import until_deadline
from prolog.errors import Place, SortalError, suggestion, warn
from prolog.support.files import read_text
from prolog.terms import Compound, Term, compound, format_indicator

MISSING = "?"
OUT_OF_WORLD = "^"  # A value that no type lists. A tuple with one says nothing about those listed.

_CONSTANT = re.compile(r"((?:\\.|[^,\\])*+\\?)(?:,|$)")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_TYPE = re.compile(r"([*#]?)\s*+([^:(]++):(.*)")
_TYPE_END = re.compile(r"(?<!\\)(?:\\\\)*\.$")
_HEADER = re.compile(r"(\*?)\s*+((?:\\.|[^(\\])++)\((.*)\)([-#/\s]*+)")
_CASE = re.compile(r"(.*):\s*+([-+])")

Row = tuple[Term, ...]
if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_NEGATIVES = 20_000  # Past this, the closed world is sampled.
MAX_RECURSIVE_ARITY = 4

_GUARDED = {"=<": "at_most", ">": "more_than"}  # Comparisons that fail on a missing value.


@dataclass
class Type:
    ordered: bool
    continuous: bool = False
    constants: dict[str, Term] = field(default_factory=dict)  # By their text.
    theory_constants: list[Term] = field(default_factory=list)


@dataclass(eq=False)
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
        for number, line in enumerate(until_deadline(text.split("\n")), 1):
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
            elif row := self._row(line, relation):
                rows.append(row)

    def tests(self, name: str) -> None:
        relation = self.relations.get(_unescaped(name))
        if relation is None:
            remedy = "Expected `type: a, b.`, `relation(type, type)` or a relation's name."
            cause = f"{name!r:.60} is not FOIL's format"
            raise self.error(cause, suggestion(name, self.relations) or remedy)
        for line in self._block(name):
            if not (case := _CASE.fullmatch(line)):
                raise self.error("a test case must end with `: +` or `: -`")
            if row := self._row(case[1], relation):
                relation.tests.append((row, case[2] == "+"))

    def _block(self, name: str) -> Iterator[str]:
        for line in self.lines:
            if line == ".":
                return
            yield line
        raise self.error(f"the tuples of {name} do not end", "Add a line with a full stop.")

    def _row(self, line: str, relation: Relation) -> Row | None:
        texts: Sequence[str] = _split(line)
        if len(texts) != len(relation.types):
            cause = f"{relation.name} takes {len(relation.types)} values, not {len(texts)}"
            raise self.error(cause, "Put one tuple on a line, and a full stop after the last.")
        row = tuple(map(self._value, texts, relation.types))
        outside = (OUT_OF_WORLD not in self.types[name].constants for name in relation.types)
        return None if OUT_OF_WORLD in row and OUT_OF_WORLD in compress(row, outside) else row

    def _value(self, text: str, name: str) -> Term:
        constants: Mapping[str, Term] = self.types[name].constants
        text = _unescaped(text) if "\\" in text else text
        if text in constants or text in (MISSING, OUT_OF_WORLD):
            return constants.get(text, text)
        if not self.types[name].continuous:
            cause = f"{text!r:.60} is not a constant of the type {name}"
            raise self.error(cause, suggestion(text, constants) or "Add it to the type.")
        try:
            if math.isfinite(number := float(text)):
                return number
        except ValueError:
            pass
        raise self.error(f"{text!r:.60} is not a number", "Write ? for a missing value.")


def read_foil(
    program: PrologProgram, file: Path, hierarchy: "Hierarchy | None", wanted: str | None
) -> Task:
    types, relations = parse_foil(read_text(file), file)
    targets = _targets(relations, wanted, file)
    for relation, name in zip(relations, _names(program, relations), strict=True):
        if name != relation.name:
            old = format_indicator(relation.name, len(relation.types))
            warn(f"{old} is built into Prolog, so it is called {name} here", file, relation.line)
            relation.name = name
    background = [relation for relation in relations if relation not in targets]
    tests = _comparisons(types, relations)
    program.record_directives(aleph=False, lines=hierarchy is not None)
    program.add(_prolog(background, tests), f"{file}{AS_PROLOG}")
    merged = _merged(types)
    heads = tuple(head for target in targets for head in _keyed(target, merged, "#"))
    modes = [made for relation in background for made in _relation_modes(relation, merged)]
    modes += _builtin_modes(types, merged, heads, tests)
    if len(relations) > 1:
        modes += [head for head in heads if len(head.arguments) <= MAX_RECURSIVE_ARITY]
    positives, negatives = Examples(file), list[Compound]()
    for target in targets:
        program.declare(target.name, len(target.types))
        positives.atoms += [Compound(target.name, row) for row in target.positives]
        positives.lines += [target.line] * len(target.positives)
        closed = target.negatives is None
        rows = _closed_world(target, types, relations) if closed else target.negatives
        negatives += [Compound(target.name, row) for row in rows or ()]
    orders = {merged[n]: tuple(t.constants.values()) for n, t in types.items() if t.ordered}
    examples = tuple(positives.atoms), tuple(negatives)
    hierarchy = add_members(program, positives.atoms + negatives)
    unique = tuple(dict.fromkeys(modes))
    task = Task(file.stem, heads, unique, *examples, program, Bias(orders=orders), hierarchy, file)
    return replace(task, read=(positives,))


def foil_tests(task: Task, file: Path) -> tuple[list[Compound], list[Compound]]:
    _, relations = parse_foil(read_text(file), file)
    cases = [
        (Compound(name, row), positive)
        for relation, name in zip(relations, _names(task.background, relations), strict=True)
        if (name, len(relation.types)) in task.targets
        for row, positive in relation.tests
    ]
    return [a for a, positive in cases if positive], [a for a, positive in cases if not positive]


def _targets(relations: Sequence[Relation], wanted: str | None, file: Path) -> list[Relation]:
    marked = {(r.name, len(r.types)): r for r in relations if r.is_target}
    if not marked:
        remedy = "Leave the * off the header of the relation to learn."
        raise SortalError("there is no target relation", file, remedy=remedy)
    targets = [marked[name] for name in choose_targets(list(marked), wanted, file)]
    for target in targets:
        if not any(other.positives for other in targets):
            raise SortalError(f"{target.name} has no positive tuples", file, target.line)
        if not target.positives:
            warn(f"{target.name} has no positive tuples, so it is not learned", file, target.line)
    return [target for target in targets if target.positives]


def _names(program: PrologProgram, relations: Sequence[Relation]) -> list[str]:
    """The name of each relation in Prolog."""
    taken = {relation.name for relation in relations}
    names = []
    for relation in relations:
        name = relation.name
        if name in _GUARDED.values() or not program.prolog.can_define(name, len(relation.types)):
            while name in taken:
                name = f"my_{name}"
            taken.add(name)
        names.append(name)
    return names


def _comparisons(types: Mapping[str, Type], relations: Sequence[Relation]) -> dict[str, str]:
    """The predicate that makes each comparison."""
    for relation in relations:
        places = [place for place, name in enumerate(relation.types) if types[name].continuous]
        rows = [*relation.positives, *(relation.negatives or ()), *(r for r, _ in relation.tests)]
        if any(row[place] == MISSING for row in rows for place in places):
            return _GUARDED
    return {test: test for test in _GUARDED}


def _prolog(background: Sequence[Relation], tests: Mapping[str, str]) -> str:
    parts = [facts_text(r.name, len(r.types), r.positives) for r in background]
    parts += [
        f"{name}(X, Y) :- number(X), number(Y), X {test} Y.\n"
        for test, name in tests.items()
        if name != test
    ]
    return "\n".join(parts)


def _merged(types: Mapping[str, Type]) -> dict[str, str]:
    """FOIL lets types that share a constant stand for each other. They take the largest's name."""
    constants = [kind.constants.keys() for kind in types.values()]
    pairs = combinations(range(len(types)), 2)
    links = [(a, b) for a, b in pairs if not constants[a].isdisjoint(constants[b])]
    return {
        name: max(reversed(group), key=lambda other: len(types[other].constants))
        for group in connected(list(types), links)
        for name in group
    }


def _keyed(relation: Relation, merged: Mapping[str, str], default: str) -> tuple[Mode, ...]:
    types = [merged[name] for name in relation.types]
    keys = relation.keys or [default * len(types)]
    return tuple(flat_mode(relation.name, key.replace("#", "+"), types) for key in keys)


def _relation_modes(relation: Relation, merged: Mapping[str, str]) -> list[Mode]:
    (test,) = _keyed(replace(relation, keys=[]), merged, "#")
    return [*_keyed(relation, merged, "-"), replace(test, negated=True)]


def _builtin_modes(
    types: Mapping[str, Type],
    merged: Mapping[str, str],
    heads: Sequence[Mode],
    tests: Mapping[str, str],
) -> Iterator[Mode]:
    outputs = {argument.type for head in heads for argument in head.outputs}
    for name, kind in types.items():
        given, constant = f"+{merged[name]}", f"#{merged[name]}"
        if kind.continuous:
            for test, predicate in tests.items():
                yield replace(mode(predicate, given, constant, determinate=True), comparison=test)
                yield mode(predicate, given, given, determinate=True)
            continue
        equalities = [mode("=", given, given, determinate=True)]
        alike = (types[other] for other in types if merged[other] == merged[name])
        if all(len(other.theory_constants) == len(other.constants) for other in alike):
            equalities.append(mode("=", given, constant, determinate=True))
        else:
            equalities += [_equals("+", merged[name], value) for value in kind.theory_constants]
        yield from equalities
        yield from (replace(e, negated=True) for e in equalities)
        if merged[name] in outputs:
            yield from (_equals("-", merged[name], value) for value in kind.theory_constants)


def _equals(direction: str, kind: str, value: Term) -> Mode:
    return declared_mode(1, compound("=", compound(direction, kind), value))


def _closed_world(
    target: Relation, types: Mapping[str, Type], relations: Sequence[Relation]
) -> list[Row]:
    """The tuples that are not positive. A continuous type has the values that occur."""
    domains = [list(types[n].constants.values()) or _seen(n, relations) for n in target.types]
    true = set(target.positives)
    if prod(map(len, domains)) <= 2 * (MAX_NEGATIVES + len(true)):
        rows = [row for row in until_deadline(product(*domains)) if row not in true]
        return rows if len(rows) <= MAX_NEGATIVES else Random(0).sample(rows, MAX_NEGATIVES)
    random = Random(0)
    sample: dict[Row, None] = {}
    while len(sample) < MAX_NEGATIVES:
        if (row := tuple(map(random.choice, domains))) not in true:
            sample[row] = None
    return list(sample)


def _seen(kind: str, relations: Sequence[Relation]) -> list[Term]:
    values = (
        value
        for relation in relations
        for row in relation.positives
        for value, name in zip(row, relation.types, strict=True)
        if name == kind and value != MISSING
    )
    return list(dict.fromkeys(values))
