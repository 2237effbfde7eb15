"""Types and modes for a task that does not declare them all.

Arguments that share a value have one type. Facts may be called in any direction. Rules may be
called in those that `probing` finds safe.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ilp.tasks.modes import Mode, declared_mode, flat_mode
from ilp.tasks.probing import SAMPLES, Samples, safe_modes
from ilp.tasks.program import Indicator, PrologProgram
from prolog.deadline import deadline, seconds_left
from prolog.errors import warn
from prolog.support.grouping import grouped
from prolog.terms import Compound, Term, compound

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_CATEGORIES = 50  # An argument with more values than this is not tried as a constant.

Column = tuple[Indicator, int]  # Places count from 0.
Types = Mapping[Indicator, Sequence[str]]


@dataclass(frozen=True)
class ColumnSummary:
    distinct: int
    numeric: bool
    samples: tuple[Term, ...]


@dataclass
class Survey:
    """The columns of the examples and of the facts, each with its type."""

    targets: Sequence[Indicator]
    summaries: dict[Column, ColumnSummary] = field(default_factory=dict)
    types: dict[Indicator, Sequence[str]] = field(default_factory=dict)
    samples: Samples = field(default_factory=Samples)

    @property
    def head_types(self) -> set[str]:
        return {kind for target in self.targets for kind in self.types[target]}


def survey(
    program: PrologProgram,
    examples: Sequence[Compound],
    facts: Sequence[Indicator],
    declared: Types,
    hierarchy: "Hierarchy | None",
) -> Survey:
    by_target = grouped((example.indicator, example.args) for example in examples)
    found = Survey(list(by_target))
    columns: dict[Column, Any] = {
        (target, place): compound("values", tuple(dict.fromkeys(values)))
        for target, rows in by_target.items()
        for place, values in enumerate(zip(*rows, strict=True))
    }
    for predicate in facts:
        for place in range(predicate[1]):
            columns.setdefault((predicate, place), compound("column", *predicate, place + 1))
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
    for predicate in dict.fromkeys([*by_target, *facts]):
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
    return list(grouped((leader(index), item) for index, item in enumerate(items)).values())


def _common_sort(
    program: PrologProgram, hierarchy: "Hierarchy", columns: Mapping[Column, Compound]
) -> str | None:
    sorts: dict[str, None] = {}
    for (predicate, place), source in columns.items():
        given: Any = source.args[0]
        for value in given if source.name == "values" else program.column(predicate, place + 1):
            if not (own := hierarchy.sorts_of(value)):
                return None
            sorts[own[0]] = None
    return next(iter(hierarchy.least_common(sorts)), None) if sorts else None


@contextmanager
def probing_time() -> Iterator[None]:
    """Probing may take half of the time that is left. Its later calls count as over their limit."""
    with deadline(seconds_left() / 2):
        yield
        if seconds_left() <= 0:
            cause = "the time for calling the rules ran out, so some may lack modes"
            warn(f"{cause}. Declare their types and directions, or raise the timeout")


def infer_modes(
    program: PrologProgram,
    examples: Sequence[Compound],
    hierarchy: "Hierarchy | None",
    declared: Types | None = None,
    allowed: Sequence[Indicator] | None = None,
) -> tuple[list[Mode], list[Mode]]:
    """Head modes, and body modes for the `allowed` predicates or for all of the program's."""
    counts = Counter(example.indicator for example in examples)
    clauses = program.own_predicates()
    usable = [p for p, count in clauses.items() if count and p[1] and p not in counts]
    kinds = program.predicate_kinds([p for p in usable if allowed is None or p in allowed])
    facts = [predicate for predicate, kind in kinds.items() if kind == "facts"]
    found = survey(program, examples, facts, declared or {}, hierarchy)
    modes = [made for p in facts for made in _fact_modes(found, p, clauses[p])]
    with probing_time():
        rules = safe_modes(program, {p: None for p in kinds if p not in facts}, found.samples, {})
    modes += [made for group in rules.values() for made in group]
    modes += [made for p, count in counts.items() for made in _head_tests(found, p, count)]
    heads = [flat_mode(name, "+" * arity, found.types[name, arity]) for name, arity in counts]
    return heads, list(dict.fromkeys(modes))


def _fact_modes(found: Survey, predicate: Indicator, rows: int) -> Iterator[Mode]:
    """The first argument is taken for a key. Others may be categories or measurements."""
    name, arity = predicate
    types = found.types[predicate]
    yield flat_mode(name, "-" * arity, types)
    categories = category_places(found, predicate, rows)
    measured = list(types)
    for place in range(1, arity):
        summary = found.summaries[predicate, place]
        if summary.numeric and summary.distinct > 2:
            # A type of its own keeps thresholds off the keys that happen to share its values.
            if _is_key(found, types[place]):
                measured[place] = column_name((predicate, place)) + "_value"
            yield from _thresholds(measured[place])
    yield flat_mode(name, "-" * arity, measured)
    for chosen in [*([place] for place in categories), categories]:
        directions = ["#" if place in chosen else "-" for place in range(arity)]
        yield flat_mode(name, directions, measured if chosen else types)


def category_places(found: Survey, predicate: Indicator, rows: int) -> list[int]:
    """The arguments after the first that repeat a few values, other than the examples' entities."""
    return [
        place
        for place, kind in enumerate(found.types[predicate][1:], 1)
        if (summary := found.summaries[predicate, place]).distinct <= min(MAX_CATEGORIES, rows - 1)
        and (summary.numeric or kind not in found.head_types)
    ]


def _is_key(found: Survey, kind: str) -> bool:
    return any(types[0] == kind for p, types in found.types.items() if p not in found.targets)


def _head_tests(found: Survey, target: Indicator, examples: int) -> Iterator[Mode]:
    for place, kind in enumerate(found.types[target]):
        summary = found.summaries[target, place]
        if not _is_key(found, kind):
            if summary.numeric and summary.distinct > 2:
                yield from _thresholds(kind)
            if summary.distinct <= min(MAX_CATEGORIES, examples - 1):
                yield _with_constant("=", kind)


def _thresholds(kind: str) -> list[Mode]:
    return [_with_constant("=<", kind), _with_constant(">=", kind)]


def _with_constant(test: str, kind: str) -> Mode:
    return declared_mode(1, compound(test, compound("+", kind), compound("#", kind)))
