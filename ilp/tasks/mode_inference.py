"""Types and modes for a task that does not declare them all.

Arguments that share a value have one type. Facts may be called in any direction. What a rule does
is found by calling it on sample values, never from its name: which directions are safe, whether it
is a comparison, and whether it can enumerate its constants.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product
from math import prod
from random import Random
from typing import TYPE_CHECKING, Any

from ilp.tasks.modes import COMPARISONS, Mode, declared_mode, flat_mode
from ilp.tasks.program import Indicator, Program
from prolog.solving import Outcome
from prolog.terms import Compound, Term, compound, variables

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_CATEGORIES = 50  # An argument with more values than this is not tried as a constant.

Column = tuple[Indicator, int]  # Places count from 0.
Types = Mapping[Indicator, Sequence[str]]
SAMPLES = 8  # Values of each type.
_CALLS = 64  # The most calls in one test of a predicate.
_DIRECTIONS = 300  # The most choices of inputs to try for one predicate.
_LIMITS: dict[str, Any] = {"inferences": 200_000, "answers": 20_000, "seconds": 2}
_GRIDS = ((-70001.5, 0.25, 0.5, 90001.5), (-70001, 3, 4, 90001))

Row = tuple[Term, ...]


class Samples:
    """A few values of each type."""

    def __init__(self, most: int = 2 * SAMPLES) -> None:
        self.most = most
        self.values: dict[str, dict[Term, None]] = defaultdict(dict)

    def add(self, kind: str, values: Iterable[Term]) -> None:
        for value in values:
            if len(self.values[kind]) < self.most and not variables(value):
                self.values[kind][value] = None

    @property
    def types(self) -> list[str]:
        return [kind for kind, values in self.values.items() if values]

    def rows(self, types: Sequence[str], most: int = _CALLS) -> list[Row]:
        columns = [list(self.values.get(kind, ())) for kind in types]
        if prod(map(len, columns)) <= most:
            return list(product(*columns))
        random = Random(0)
        return [tuple(map(random.choice, columns)) for _ in range(most)]

    def type_of(self, values: Sequence[Term]) -> str:
        """A type that has one of these values, or else values of the same shape, or a new type."""
        for kind in self.types:
            if any(value in self.values[kind] for value in values):
                return kind
        shape = shape_of(values[0])
        alike = (k for k in self.types if shape_of(next(iter(self.values[k]))) == shape)
        return next(alike, shape)


def shape_of(value: Term) -> str:
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, tuple):
        return "list"
    return "atom" if isinstance(value, str) else "term"


@dataclass(frozen=True)
class ColumnSummary:
    distinct: int
    numeric: bool
    samples: tuple[Term, ...]


@dataclass
class Survey:
    """The columns of the examples and of the facts, each with its type."""

    target: Indicator
    summaries: dict[Column, ColumnSummary] = field(default_factory=dict)
    types: dict[Indicator, Sequence[str]] = field(default_factory=dict)
    samples: Samples = field(default_factory=Samples)


def survey(
    program: Program,
    examples: Sequence[Compound],
    facts: Sequence[Indicator],
    declared: Types,
    hierarchy: "Hierarchy | None",
) -> Survey:
    found = Survey(target := examples[0].indicator)
    columns: dict[Column, Any] = {
        ((name, arity), place): compound("column", name, arity, place + 1)
        for name, arity in facts
        for place in range(arity)
    }
    for place in range(target[1]):
        values = tuple(dict.fromkeys(example.args[place] for example in examples))
        columns[target, place] = compound("values", values)
    columns = dict(sorted(columns.items(), key=lambda item: item[0][0] != target))
    prolog, every = program.using("inspection"), tuple(columns.values())
    goal = f"'$member'(_C, _All), sortal_inspection:column_summary(_C, {SAMPLES}, Summary)"
    rows: Any = prolog.solutions(goal, _All=every)
    summaries = (ColumnSummary(*row["Summary"]) for row in rows)
    found.summaries = dict(zip(columns, summaries, strict=True))
    rows = prolog.solutions("sortal_inspection:overlaps(_All, Pairs)", _All=every)
    names: dict[Column, str] = {}
    for group in connected(list(columns), rows[0]["Pairs"]):
        name = next((declared[p][place] for p, place in group if p in declared), None)
        if name is None and hierarchy is not None:
            name = _common_sort(program, hierarchy, {key: columns[key] for key in group})
        names |= dict.fromkeys(group, name or column_name(group[0]))
    for predicate in dict.fromkeys([target, *facts]):
        inferred = [names[predicate, place] for place in range(predicate[1])]
        found.types[predicate] = declared.get(predicate, inferred)
    for (predicate, place), summary in found.summaries.items():
        found.samples.add(found.types[predicate][place], summary.samples)
    return found


def column_name(key: Column) -> str:
    (name, arity), place = key
    return f"{name}_{arity}_arg{place + 1}"


def connected(items: Sequence[Any], links: Sequence[Sequence[int]]) -> list[list[Any]]:
    """The groups of items that the links, which are pairs of indices, join together."""
    leaders = list(range(len(items)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for one, other in links:
        leaders[leader(one)] = leader(other)
    groups: dict[int, list[Any]] = {}
    for index, item in enumerate(items):
        groups.setdefault(leader(index), []).append(item)
    return list(groups.values())


def _common_sort(
    program: Program, hierarchy: "Hierarchy", columns: Mapping[Column, Compound]
) -> str | None:
    members: Mapping[Any, Sequence[str]] = hierarchy.members
    sorts: dict[str, None] = {}
    for (predicate, place), source in columns.items():
        given: Any = source.args[0]
        for value in given if source.name == "values" else program.column(predicate, place + 1):
            if value not in members:
                return None
            sorts[members[value][0]] = None
    return next(iter(hierarchy.least_common(sorts)), None) if sorts else None


def infer_modes(
    program: Program,
    examples: Sequence[Compound],
    hierarchy: "Hierarchy | None",
    declared: Types | None = None,
    allowed: Sequence[Indicator] | None = None,
) -> tuple[Mode, list[Mode]]:
    """A head mode, and body modes for the `allowed` predicates or for all of the program's."""
    target, clauses = examples[0].indicator, program.own_predicates()
    usable = [p for p, count in clauses.items() if count and p[1] and p != target]
    kinds = program.predicate_kinds([p for p in usable if allowed is None or p in allowed])
    facts = [predicate for predicate, kind in kinds.items() if kind == "facts"]
    found = survey(program, examples, facts, declared or {}, hierarchy)
    modes = [made for p in facts for made in _fact_modes(found, p, clauses[p])]
    rules = safe_modes(program, {p: None for p in kinds if p not in facts}, found.samples, {})
    modes += [made for group in rules.values() for made in group]
    modes += _head_tests(found, len(examples))
    return flat_mode(target[0], "+" * target[1], found.types[target]), list(dict.fromkeys(modes))


def _fact_modes(found: Survey, predicate: Indicator, rows: int) -> Iterator[Mode]:
    """The first argument is taken for a key. Others may be categories or measurements."""
    name, arity = predicate
    types = found.types[predicate]
    yield flat_mode(name, "-" * arity, types)
    categories = []
    measured = list(types)
    for place in range(1, arity):
        summary = found.summaries[predicate, place]
        is_entity = not summary.numeric and types[place] in found.types[found.target]
        if summary.distinct <= min(MAX_CATEGORIES, rows - 1) and not is_entity:
            categories.append(place)
        if summary.numeric and summary.distinct > 2:
            # A type of its own keeps thresholds off the keys that happen to share its values.
            if _is_key(found, types[place]):
                measured[place] = column_name((predicate, place)) + "_value"
            yield from _thresholds(measured[place])
    yield flat_mode(name, "-" * arity, measured)
    for chosen in [*([place] for place in categories), categories]:
        directions = ["#" if place in chosen else "-" for place in range(arity)]
        yield flat_mode(name, directions, measured if chosen else types)


def _is_key(found: Survey, kind: str) -> bool:
    return any(types[0] == kind for p, types in found.types.items() if p != found.target)


def _head_tests(found: Survey, examples: int) -> Iterator[Mode]:
    for place, kind in enumerate(found.types[found.target]):
        summary = found.summaries[found.target, place]
        if not _is_key(found, kind):
            if summary.numeric and summary.distinct > 2:
                yield from _thresholds(kind)
            if summary.distinct <= min(MAX_CATEGORIES, examples - 1):
                yield _with_constant("=", kind)


def _thresholds(kind: str) -> list[Mode]:
    return [_with_constant("=<", kind), _with_constant(">=", kind)]


def _with_constant(test: str, kind: str) -> Mode:
    return declared_mode(1, compound(test, compound("+", kind), compound("#", kind)))


def _call(program: Program, mode: Mode, given: str, rows: Sequence[Row]) -> list[Outcome]:
    """Call the goal with a row for the arguments whose directions are `given`, in that order."""
    inputs = [arg.variable for mark in given for arg in mode.arguments if arg.direction == mark]
    outputs = [arg.variable for arg in mode.arguments if arg.direction not in given]
    first = program.prolog.solve_each(mode.goal, inputs, rows[:1], outputs, **_LIMITS)
    if len(rows) < 2 or first[0].status == "limit":
        return first
    return first + program.prolog.solve_each(mode.goal, inputs, rows[1:], outputs, **_LIMITS)


def _clean(outcomes: Iterable[Outcome]) -> bool:
    return all(
        outcome.status in ("proved", "failed") and not variables(tuple(outcome.answers))
        for outcome in outcomes
    )


def comparison(program: Program, mode: Mode) -> str | None:
    """The comparison that the goal makes on floats or on integers, as `Input OP Constant`."""
    for grid in _GRIDS if mode.compares_with_constant else ():
        pairs: list[Any] = list(product(grid, grid))
        statuses = [outcome.status for outcome in _call(program, mode, "+#", pairs)]
        for name, test in COMPARISONS.items():
            if statuses == ["proved" if test(*pair) else "failed" for pair in pairs]:
                return name
    return None


def with_constants_probed(
    program: Program, modes: Sequence[Mode], facts: Iterable[Indicator], samples: Samples
) -> list[Mode]:
    """Mark the thresholds, and the other modes whose constants a call cannot enumerate."""
    enumerable = set(facts)
    probed, doubtful = [], []
    for mode in modes:
        if mode.constants and not mode.comparison and mode.goal.indicator not in enumerable:
            mode = replace(mode, comparison=comparison(program, mode))
        if mode.comparison or not mode.constants:
            mode = replace(mode, computed=False)
        elif mode.goal.indicator not in enumerable:
            doubtful.append(mode)
        probed.append(mode)
    sample_outputs(program, probed, samples, {arg.type for mode in doubtful for arg in mode.inputs})
    return [
        replace(mode, lazy=mode.computed or not _enumerates(program, mode, samples))
        if mode in doubtful
        else mode
        for mode in probed
    ]


def sample_outputs(
    program: Program, modes: Sequence[Mode], samples: Samples, wanted: set[str]
) -> None:
    """Follow modes from the types that have samples until the wanted types have some."""
    waiting = [mode for mode in modes if mode.outputs and not mode.negated]
    while not wanted <= set(samples.types):
        known = set(samples.types)
        ready = (
            mode
            for mode in waiting
            if {arg.type for arg in mode.inputs} <= known
            and not {arg.type for arg in mode.outputs} <= known
        )
        if (mode := next(ready, None)) is None:
            return
        waiting.remove(mode)
        rows = samples.rows([arg.type for arg in mode.inputs], SAMPLES)
        inputs, outputs = ([a.variable for a in part] for part in (mode.inputs, mode.outputs))
        for outcome in program.prolog.solve_each(mode.goal, inputs, rows, outputs, 2, **_LIMITS):
            for place, argument in enumerate(mode.outputs):
                samples.add(argument.type, (answer[place] for answer in outcome.answers))


def _enumerates(program: Program, mode: Mode, samples: Samples) -> bool:
    inputs, constants = ([arg.type for arg in part] for part in (mode.inputs, mode.constants))
    outcomes = _call(program, mode, "+", samples.rows(inputs, SAMPLES))
    if not _clean(outcomes):
        return False
    if any(outcome.answers for outcome in outcomes):
        return True
    bound = _call(program, mode, "+#", samples.rows(inputs + constants))
    return not any(outcome.answers for outcome in bound)


def computed_constants(
    program: Program, mode: Mode, positives: Sequence[Row], negatives: Sequence[Row]
) -> list[Row]:
    """Aleph's lazy evaluation. Each row has the values of `mode.inputs` in one binding.

    The goal is called with `[Positives, Negatives]` for each input, and each result has a value
    for each of `mode.constants`.
    """
    lists = tuple(
        tuple(tuple(row[place] for row in rows) for rows in (positives, negatives))
        for place in range(len(mode.inputs))
    )
    inputs, constants = ([a.variable for a in part] for part in (mode.inputs, mode.constants))
    recall = mode.recall or _CALLS
    (outcome,) = program.prolog.solve_each(mode.goal, inputs, [lists], constants, recall)
    return [row for row in dict.fromkeys(outcome.answers) if not variables(row)]


def safe_modes(
    program: Program,
    predicates: Mapping[Indicator, Sequence[str] | None],
    samples: Samples,
    directions: Mapping[Indicator, Sequence[str]],
) -> dict[Indicator, list[Mode]]:
    """For predicates with or without types, the modes with fewest inputs that are safe to call."""
    found: dict[Indicator, list[Mode]] = {}
    for _ in range(4):
        known = len(samples.types)
        for predicate, types in predicates.items():
            choices = _inputs(predicate[1], types, directions.get(predicate), samples.types)
            modes = found[predicate] = []
            safe: list[set[tuple[int, str]]] = []
            for inputs in islice(choices, _DIRECTIONS):
                if any(fewer <= inputs.items() for fewer in safe):
                    continue
                mode = _tried(program, predicate, inputs, types, samples)
                if mode and (predicate in directions or _is_complete(program, mode, samples)):
                    modes.append(mode)
                    safe.append(set(inputs.items()))
            if not modes and types:
                modes.append(flat_mode(predicate[0], "+" * len(types), types))
        if len(samples.types) == known:
            break
    return found


def _inputs(
    arity: int, types: Sequence[str] | None, directions: Sequence[str] | None, known: Sequence[str]
) -> Iterator[dict[int, str]]:
    """Each choice of inputs and of their types, the smallest first."""
    subsets: Iterable[Sequence[int]] = (
        places for count in range(arity + 1) for places in combinations(range(arity), count)
    )
    if directions:
        subsets = [[place for place in range(arity) if directions[place] == "+"]]
    for places in subsets:
        for kinds in product(*([types[place]] if types else known for place in places)):
            yield dict(zip(places, kinds, strict=True))


def _tried(
    program: Program,
    predicate: Indicator,
    inputs: dict[int, str],
    types: Sequence[str] | None,
    samples: Samples,
) -> Mode | None:
    """The mode, if its calls end with ground answers, and some call has one."""
    name, arity = predicate
    directions = ["+" if place in inputs else "-" for place in range(arity)]
    rows = samples.rows(list(inputs.values()))
    outcomes = _call(program, flat_mode(name, directions, ["any"] * arity), "+", rows)
    answers = [answer for outcome in outcomes for answer in outcome.answers]
    if not answers or not _clean(outcomes):
        return None
    free = [place for place in range(arity) if place not in inputs]
    columns = dict(zip(free, zip(*answers, strict=True), strict=True))
    kinds = types or [inputs.get(p) or samples.type_of(columns[p]) for p in range(arity)]
    for place, values in columns.items():
        samples.add(kinds[place], values)
    return flat_mode(name, directions, kinds)


def _is_complete(program: Program, mode: Mode, samples: Samples) -> bool:
    """False if the goal holds of outputs that a call does not give, as after a cut or `\\+`."""
    rows = samples.rows([argument.type for argument in mode.inputs], 2 * SAMPLES)
    outputs = samples.rows([argument.type for argument in mode.outputs])
    absent: list[Row] = []
    for row, outcome in zip(rows, _call(program, mode, "+", rows), strict=False):
        found = set(outcome.answers)
        absent += [row + output for output in outputs if output and output not in found]
    return not any(outcome.answers for outcome in _call(program, mode, "+-", absent))


def head_samples(
    heads: Iterable[Mode], examples: Sequence[Compound], most: int = 2 * SAMPLES
) -> Samples:
    samples = Samples(most)
    for head in heads:
        for example in examples[:: len(examples) // most + 1]:
            for argument, place in head.places.items():
                samples.add(argument.type, [example.args[place]])
    return samples
