"""An ontology as a task: its classes are sorts, its properties are facts, and `pos.txt` and
`neg.txt` name the individuals of a concept."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from ilp.tasks.examples import Examples, sibling
from ilp.tasks.formats.aleph import declared_task
from ilp.tasks.formats.individuals import Individuals, Row
from ilp.tasks.mode_inference import MAX_CATEGORIES, Column, Types, connected, infer_modes
from ilp.tasks.modes import Mode, flat_mode
from ilp.tasks.program import Indicator, PrologProgram, facts_text
from ilp.tasks.task import Task
from prolog.deadline import reading
from prolog.errors import SortalError, counted, warn
from prolog.support.files import read_text
from prolog.support.grouping import grouped
from prolog.terms import Compound, Term
from sorts import Hierarchy, read_ontology

TARGET = "target"
# A property is not followed backwards if it has under this many values, each with over this many
# subjects: that would ask for all the things of one colour.
FEW_VALUES, MANY_SUBJECTS = 20, 6
REPEATS = 5  # A property with many values is tried with constants if each occurs this often.

_IS_DATE = re.compile(r"\d{4}(-\d\d(-\d\d(T[\d:.]+)?)?)?(Z|[-+]\d\d:\d\d)?|\d\d:\d\d:\S+").fullmatch
_GUARDED = {"=<": "number_at_most", ">=": "number_at_least"}

Pairs = Sequence[tuple[Term, ...]]


def read_ontology_task(
    ontology_file: Path,
    program: PrologProgram,
    file: Path,
    hierarchy: Hierarchy | None,
    wanted: str | None,
) -> Task:
    """`file` has the positives. `wanted` is a name for the target."""
    assert hierarchy is not None
    ontology = read_ontology(ontology_file, lines=False)
    tables = dict(grouped((fact.name, fact.args) for fact in ontology.facts))
    properties = {*tables, *(name for name, _ in hierarchy.signatures)}
    names = {
        iri: name
        for iri, name in ontology.names.items()
        if name not in properties or name in hierarchy.members or name in hierarchy
    }
    rules = sibling(file, "bk.pl")
    program.record_directives(aleph=True, lines=rules.exists())
    program.add(_facts(tables), str(ontology_file))
    if rules.exists():
        program.add(read_text(rules), str(rules))
    subjects = {str(subject) for rows in tables.values() for subject, _ in rows}
    individuals = Individuals(hierarchy, names, subjects)
    positives, negatives = _examples(individuals, file, wanted, program)
    if any(a not in individuals.names for e in positives.atoms + negatives.atoms for a in e.args):
        # The examples are classes, as in most OBO files. Each class then stands for a member.
        classes = [(sort, sort) for sort in hierarchy.own_sorts if sort not in individuals.names]
        program.add(":- multifile isa/2.\n" + facts_text("isa", 2, classes), "the classes")
    infer = partial(_infer_modes, tables, individuals, rules.exists())
    folders = file.resolve().parents
    name = ontology_file.stem if folders[0].name.isdigit() else folders[0].name
    return declared_task(program, name, positives, negatives, hierarchy, None, file, infer)


def _facts(tables: Mapping[str, Pairs]) -> str:
    """The facts, which `bk.pl` may add to, and comparisons for values that are not all numbers."""
    parts = []
    for name, rows in tables.items():
        parts += [f":- multifile({Compound('/', (name, 2))}).\n", facts_text(name, 2, rows)]
    if any(_comparisons(rows) == _GUARDED for rows in tables.values()):
        parts += (f"{name}(X, Y) :- number(X), X {test} Y.\n" for test, name in _GUARDED.items())
    return "".join(parts)


def _examples(
    individuals: Individuals, file: Path, wanted: str | None, program: PrologProgram
) -> list[Examples]:
    files = file, sibling(file, "neg.txt")
    sides: list[dict[Row, int]] = []
    for each in files:
        with reading(each):
            sides.append(individuals.rows(each) if each.exists() else {})
    if not sides[0]:
        raise SortalError("there are no positive examples", file, remedy="Name one on each line.")
    arity = Counter(map(len, sides[0])).most_common(1)[0][0]
    for each, rows in zip(files, sides, strict=True):
        for row in (row for row in rows if len(row) != arity):
            cause = f"this line names {counted(len(row), 'individual')}, but most name {arity}"
            raise SortalError(cause, each, rows[row], "Put one example on each line.")
    if both := [row for row in sides[1] if row in sides[0]]:
        named, line = " ".join(map(str, both[0])), sides[0][both[0]]
        cause = f"{named} is also a positive example, at line {line} of {file.name}"
        more = f", and so are {len(both) - 1} more" if both[1:] else ""
        warn(f"{cause}{more}, so no theory can be right about all", files[1], sides[1][both[0]])
    taken = {name for name, own in program.own_predicates() if own == arity}
    is_ours = not sibling(file, "bk.pl").exists() or arity == 2
    name = wanted.removesuffix(f"/{arity}") if wanted else TARGET
    if not wanted and is_ours:
        name = _unused(TARGET, taken)
    return [
        Examples(each, [Compound(name, row) for row in rows], list(rows.values()))
        for each, rows in zip(files, sides, strict=True)
    ]


def _infer_modes(
    tables: Mapping[str, Pairs],
    individuals: Individuals,
    has_rules: bool,
    program: PrologProgram,
    examples: Sequence[Compound],
    hierarchy: Hierarchy | None,
    declared: Types | None,
    allowed: Sequence[Indicator] | None,
) -> tuple[list[Mode], list[Mode]]:
    """A domain or a range only adds members to a class, so the types come from the facts."""
    assert hierarchy is not None
    target = examples[0].indicator
    relations: dict[Indicator, Pairs] = {target: [example.args for example in examples]}
    relations |= {(name, 2): rows for name, rows in tables.items() if (name, 2) != target}
    types, data = _types(relations, individuals, hierarchy)
    if declared:  # The head has a mode, and the properties take its types.
        own = dict(zip(types[target], declared[target], strict=True))
        types = {p: [own.get(kind, kind) for kind in kinds] for p, kinds in types.items()}
    modes: list[Mode] = []
    properties = [p for p in relations if p != target and (allowed is None or p in allowed)]
    forwards = {frozenset(relations[p]) for p in properties}
    population = grouped(
        (types[p][n], v) for p in relations for r in relations[p] for n, v in enumerate(r)
    )
    sizes = {kind: len(set(values)) for kind, values in population.items()}
    for predicate in properties:
        name, rows, (subject, value) = predicate[0], relations[predicate], types[predicate]
        modes += _both_signs(flat_mode(name, "+-", [subject, value]), rows, sizes[subject])
        if value in data or value not in types[target]:
            modes += _value_tests(name, subject, value, rows)
        backwards = [(b, a) for a, b in rows]
        if value not in data and frozenset(backwards) not in forwards:
            objects = len({b for _, b in rows})
            if value in types[target] or objects >= min(FEW_VALUES, len(rows) / MANY_SUBJECTS):
                modes += _both_signs(
                    flat_mode(name, "-+", [subject, value]), backwards, sizes[value]
                )
    if has_rules:
        ours = {*properties, *((name, 2) for name in _GUARDED.values())}
        _, inferred = infer_modes(program, examples, hierarchy, types, allowed)
        modes += _of_others(inferred, ours, {kind for kinds in types.values() for kind in kinds})
    return [flat_mode(target[0], "+" * target[1], types[target])], list(dict.fromkeys(modes))


def _of_others(modes: Iterable[Mode], ours: set[Indicator], types: set[str]) -> Iterator[Mode]:
    """The modes of the predicates in `bk.pl`, with the tests on the types that only they have."""
    for mode in modes:
        is_test = mode.goal.name in ("=", "=<", ">=")
        if mode.goal.indicator not in ours and not (is_test and mode.inputs[0].type in types):
            yield mode


def _types(
    relations: Mapping[Indicator, Pairs], individuals: Individuals, hierarchy: Hierarchy
) -> tuple[dict[Indicator, list[str]], set[str]]:
    """The types of each relation, and those of them that are data values.

    Arguments that share an individual have one type. Each data property has a type of its own.
    """
    columns: dict[Column, set[Term]] = {
        (predicate, place): {row[place] for row in rows}
        for predicate, rows in relations.items()
        for place in range(predicate[1])
    }
    target, *_ = relations

    def has_data(predicate: Indicator, place: int) -> bool:
        known = len(columns[predicate, place] & individuals.names)
        ranges = [each.arguments[place] for each in hierarchy.signatures.get(predicate, ())]
        is_declared = bool(ranges) and all(hierarchy.is_built_in(r) and r != "any" for r in ranges)
        is_value = predicate != target and place == 1
        return is_value and (is_declared or 2 * known < len(columns[predicate, place]))

    things = [column for column in columns if not has_data(*column)]
    owners: dict[Term, int] = {}
    links = {(owners.setdefault(v, n), n) for n, each in enumerate(things) for v in columns[each]}
    names: dict[Column, str] = {}
    for group in connected(things, sorted(links)):
        name = _common_class(hierarchy, set().union(*(columns[each] for each in group)))
        names |= dict.fromkeys(group, name or _unused("thing", {*names.values()}, hierarchy))
    for column in (column for column in columns if column not in things):
        names[column] = _unused(column[0][0].removeprefix("has_"), {*names.values()}, hierarchy)
    types = {p: [names[p, place] for place in range(p[1])] for p in relations}
    return types, {names[column] for column in columns if column not in things}


def _common_class(hierarchy: Hierarchy, values: Iterable[Term]) -> str | None:
    above = [
        {sort for each in own for sort in hierarchy.closure(each)}
        for own in set(map(hierarchy.sorts_of, values))
    ]
    return max(sorted(set.intersection(*above)), key=hierarchy.depth, default=None)


def _unused(name: str, taken: set[str], hierarchy: Hierarchy | None = None) -> str:
    choices = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(each for each in choices if each not in taken and each not in (hierarchy or ()))


def _both_signs(mode: Mode, rows: Pairs, population: int) -> list[Mode]:
    """A mode, and its negation unless every individual of the type has exactly one value."""
    is_function = len({given for given, _ in rows}) == len(rows) == population
    return [mode] if is_function else [mode, replace(mode, negated=True)]


def _value_tests(name: str, subject: str, value: str, rows: Pairs) -> Iterator[Mode]:
    distinct = len({row[1] for row in rows})
    comparisons = _comparisons(rows)
    for comparison, test in comparisons.items():
        yield replace(
            flat_mode(test, "+#", [value, value]), determinate=True, comparison=comparison
        )
    is_category = distinct < len(rows) and (
        distinct <= MAX_CATEGORIES or REPEATS * distinct <= len(rows)
    )
    if is_category and comparisons.get("=<") not in ("=<", "@=<"):
        yield (constant := flat_mode(name, "+#", [subject, value]))
        yield replace(constant, negated=True)


def _comparisons(rows: Pairs) -> Mapping[str, str]:
    """The predicates that compare the values of a property with a threshold, if any can."""
    values = {value for _, value in rows}
    numbers = sum(isinstance(value, int | float) for value in values)
    if numbers > 2:
        return {"=<": "=<", ">=": ">="} if numbers == len(values) else _GUARDED
    if len(values) > 2 and all(isinstance(value, str) and _IS_DATE(value) for value in values):
        return {"=<": "@=<", ">=": "@>="}
    return {}
