"""Types and modes for a task that does not declare them all.

An argument has the type that is declared for it, or else the sort in its signature. Of the others,
those that share a value have one type. Facts may be called in any direction. Rules may be called
in those that `probing` finds safe.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ilp.tasks.modes import Mode, declared_mode, flat_mode
from ilp.tasks.overlap import comparable
from ilp.tasks.probing import SAMPLES, Samples, SomeTypes, safe_modes
from ilp.tasks.program import Indicator, PrologProgram
from ilp.tasks.signature_modes import (
    function_modes,
    has_terms,
    is_numeric,
    sample_sorts,
    signature_types,
)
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
    declared: Types
    hierarchy: "Hierarchy | None"
    summaries: dict[Column, ColumnSummary] = field(default_factory=dict)
    # A predicate has several alternatives only if it has several signatures.
    types: dict[Indicator, list[Sequence[str]]] = field(default_factory=dict)
    samples: Samples = field(default_factory=Samples)

    def given(self, predicate: Indicator) -> list[SomeTypes]:
        """The types that are declared for a predicate, or else those of its signatures."""
        if predicate in self.declared:
            return [self.declared[predicate]]
        return signature_types(self.hierarchy, predicate)

    def is_in_head(self, kind: str) -> bool:
        own = (each for target in self.targets for types in self.types[target] for each in types)
        return any(comparable(self.hierarchy, kind, each) for each in own)

    def rule_modes(
        self,
        program: PrologProgram,
        rules: Iterable[Indicator],
        directions: Mapping[Indicator, Sequence[str]],
    ) -> dict[Indicator, list[Mode]]:
        given = {predicate: self.given(predicate) for predicate in rules}
        if self.hierarchy is not None:
            signed = (each for p in given if p not in self.declared for each in given[p])
            sorts = (sort for types in signed for sort in types if sort)
            sample_sorts(self.hierarchy, self.samples, sorts)
        with probing_time():
            return safe_modes(program, given, self.samples, directions)


def survey(
    program: PrologProgram,
    examples: Sequence[Compound],
    facts: Sequence[Indicator],
    declared: Types,
    hierarchy: "Hierarchy | None",
) -> Survey:
    by_target = grouped((example.indicator, example.args) for example in examples)
    found = Survey(list(by_target), declared, hierarchy)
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
        names |= _type_names(program, found, {key: columns[key] for key in group})
    for predicate in dict.fromkeys([*by_target, *facts]):
        found.types[predicate] = [
            [kind or names[predicate, place] for place, kind in enumerate(types)]
            for types in found.given(predicate) or [(None,) * predicate[1]]
        ]
    for (predicate, place), summary in found.summaries.items():
        kinds = dict.fromkeys(types[place] for types in found.types[predicate])
        kind = next(iter(kinds)) if len(kinds) == 1 else column_name((predicate, place))
        found.samples.add(kind, summary.samples)
    return found


def _type_names(
    program: PrologProgram, found: Survey, group: Mapping[Column, Compound]
) -> dict[Column, str]:
    """A type for each of some columns that share values, for use where it is given none."""
    hierarchy, first = found.hierarchy, next(iter(group))
    name = next((found.declared[p][place] for p, place in group if p in found.declared), None)
    if name is not None or hierarchy is None:
        return dict.fromkeys(group, name or column_name(first))
    signed = [sort for p, place in group for types in found.given(p) if (sort := types[place])]
    if not signed:
        return dict.fromkeys(group, _common_sort(program, hierarchy, group) or column_name(first))
    # Each column may then have a sort of its own, which overlaps those that it shares values with.
    common = hierarchy.least_common(signed) if all(s in hierarchy for s in signed) else ()
    return {
        (p, place): _common_sort(program, hierarchy, {(p, place): source}) or [*common, *signed][0]
        for (p, place), source in group.items()
        if not all(types[place] for types in found.given(p) or [(None,) * p[1]])
    }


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
            made = hierarchy.functions.get(value.indicator) if isinstance(value, Compound) else None
            if not (own := [str(each.result) for each in made or ()] or hierarchy.sorts_of(value)):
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
    modes = [m for p in facts for t in found.types[p] for m in _fact_modes(found, p, t, clauses[p])]
    rules = found.rule_modes(program, (p for p in kinds if p not in facts), {})
    modes += [made for group in rules.values() for made in group]
    modes += [made for p, count in counts.items() for made in _head_tests(found, p, count)]
    heads = [flat_mode(p[0], "+" * p[1], types) for p in counts for types in found.types[p]]
    if hierarchy is not None and hierarchy.axioms.signatures:
        outputs = {a.type for p in rules if found.given(p) for m in rules[p] for a in m.outputs}
        modes += _signature_tests(found, hierarchy, heads, modes, outputs)
    return heads, list(dict.fromkeys(modes))


def _signature_tests(
    found: Survey, hierarchy: "Hierarchy", heads: list[Mode], modes: list[Mode], computed: set[str]
) -> list[Mode]:
    """Modes for functions, thresholds on numbers, and constants for what rules have `computed`."""
    made = function_modes(hierarchy, heads, {a.type for m in (*heads, *modes) for a in m.arguments})
    for kind in dict.fromkeys(a.type for m in (*heads, *modes, *made) for a in m.arguments):
        if is_numeric(hierarchy, kind):
            made += _thresholds(kind)
        elif kind in computed and not (found.is_in_head(kind) or has_terms(hierarchy, kind)):
            made += [_with_constant("=", kind)] if kind != "list" else []
    return made


def _fact_modes(
    found: Survey, predicate: Indicator, types: Sequence[str], rows: int
) -> Iterator[Mode]:
    """The first argument is taken for a key. Others may be categories or measurements."""
    name, arity = predicate
    yield flat_mode(name, "-" * arity, types)
    categories = category_places(found, predicate, rows)
    measured = list(types)
    for place in range(1, arity):
        summary = found.summaries[predicate, place]
        if (
            summary.numeric
            and summary.distinct > 2
            and not is_numeric(found.hierarchy, types[place])
        ):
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
        for place, kind in enumerate(found.types[predicate][0][1:], 1)
        if (summary := found.summaries[predicate, place]).distinct <= min(MAX_CATEGORIES, rows - 1)
        and (summary.numeric or not (found.is_in_head(kind) or has_terms(found.hierarchy, kind)))
    ]


def _is_key(found: Survey, kind: str) -> bool:
    facts = (
        types for p, several in found.types.items() if p not in found.targets for types in several
    )
    return any(comparable(found.hierarchy, types[0], kind) for types in facts)


def _head_tests(found: Survey, target: Indicator, examples: int) -> Iterator[Mode]:
    for place, kind in (pair for types in found.types[target] for pair in enumerate(types)):
        summary = found.summaries[target, place]
        if not (_is_key(found, kind) or has_terms(found.hierarchy, kind)):
            if summary.numeric and summary.distinct > 2:
                yield from _thresholds(kind)
            if summary.distinct <= min(MAX_CATEGORIES, examples - 1):
                yield _with_constant("=", kind)


def _thresholds(kind: str) -> list[Mode]:
    return [_with_constant("=<", kind), _with_constant(">=", kind)]


def _with_constant(test: str, kind: str) -> Mode:
    return declared_mode(1, compound(test, compound("+", kind), compound("#", kind)))
