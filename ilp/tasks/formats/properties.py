"""The properties of an ontology as background knowledge, and their modes.

A domain or a range only adds members to a class, and constrains nothing. So the types come from the
facts: arguments that share an individual have one type, and each data property has its own.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from ilp.tasks.mode_inference import MAX_CATEGORIES, Column, Types, connected, infer_modes
from ilp.tasks.modes import Mode, flat_mode
from ilp.tasks.program import Indicator, PrologProgram, facts_text
from prolog.terms import Compound, Term, quote_atom
from sorts import Hierarchy

# A property is not followed backwards if it has under this many values, each with over this many
# subjects: that would ask for all the things of one colour.
FEW_VALUES, MANY_SUBJECTS = 20, 6
REPEATS = 5  # A property with many values is tried with constants if each occurs this often.
MAX_CODES = 12  # Integers are tried as constants too if a property has at most this many.

_IS_DATE = re.compile(r"\d{4}(-\d\d(-\d\d(T[\d:.]+)?)?)?(Z|[-+]\d\d:\d\d)?|\d\d:\d\d:\S+").fullmatch
# For `=<` and `>=`, the predicates that compare numbers, dates, and numbers among other values.
_NUMBERS, _DATES, _MIXED = ("=<", ">="), ("@=<", "@>="), ("number_at_most", "number_at_least")

Rows = Sequence[tuple[Term, ...]]


@dataclass(frozen=True)
class Properties:
    tables: Mapping[str, Rows]
    individuals: Set[Term]
    hierarchy: Hierarchy
    has_rules: bool  # Whether the task has background knowledge of its own too.

    def text(self) -> str:
        """The facts, which the task's own text may add to, and the rules that the modes call."""
        parts: list[str] = []
        for name, rows in self.tables.items():
            parts += f":- multifile({Compound('/', (name, 2))}).\n", facts_text(name, 2, rows)
        for name, counter in self._counters.items():
            values = f"findall(Y, {quote_atom(name)}(X, Y), All), sort(All, Values)"
            parts.append(f"{quote_atom(counter)}(X, N) :- {values}, length(Values, N).\n")
        if any(_comparisons(rows) == _MIXED for rows in self.tables.values()):
            tests = zip(_MIXED, _NUMBERS, strict=True)
            parts += (f"{name}(X, Y) :- number(X), X {test} Y.\n" for name, test in tests)
        return "".join(parts)

    def modes(
        self,
        program: PrologProgram,
        examples: Sequence[Compound],
        hierarchy: Hierarchy,
        declared: Types,
        allowed: Sequence[Indicator] | None,
    ) -> tuple[list[Mode], list[Mode]]:
        """The head mode and the body modes, as `infer_modes` gives them for other tasks."""
        target = examples[0].indicator
        relations: dict[Indicator, Rows] = {target: [example.args for example in examples]}
        relations |= {(name, 2): rows for name, rows in self.tables.items() if (name, 2) != target}
        types, sizes = self._types(relations, hierarchy)
        if target in declared:  # The head has a mode, and the properties take its types.
            own = dict(zip(types[target], declared[target], strict=True))
            types = {p: [own.get(kind, kind) for kind in kinds] for p, kinds in types.items()}
            sizes = {own.get(kind, kind): size for kind, size in sizes.items()}
        used = [p for p in relations if p != target and (allowed is None or p in allowed)]
        modes = [made for p in used for made in self._modes(p[0], types[p], types[target], sizes)]
        if self.has_rules:
            ours = {*relations, *((name, 2) for name in (*self._counters.values(), *_MIXED))}
            _, inferred = infer_modes(program, examples, hierarchy, types, allowed)
            modes += _of_others(inferred, ours)
        return [flat_mode(target[0], "+" * target[1], types[target])], list(dict.fromkeys(modes))

    def _modes(
        self, name: str, types: Sequence[str], head: Sequence[str], sizes: Mapping[str, int]
    ) -> Iterator[Mode]:
        """`sizes` has the number of individuals of each type that has any."""
        rows, (subject, value) = self.tables[name], types
        backwards = [(b, a) for a, b in rows]
        directions = {"+-": rows}
        if value in sizes and frozenset(backwards) not in self._extensions:  # It has no inverse.
            objects = len({b for _, b in rows})
            if value in head or objects >= min(FEW_VALUES, len(rows) / MANY_SUBJECTS):
                directions["-+"] = backwards
        for marks, pairs in directions.items():
            call = flat_mode(name, marks, types)
            yield call
            if not len({a for a, _ in pairs}) == len(pairs) == sizes[call.inputs[0].type]:
                yield replace(call, negated=True)
            if call.outputs[0].type not in head and _is_category(pairs):
                yield (constant := call.redirected(call.outputs, "#"))
                yield replace(constant, negated=True)
        if value not in sizes:
            yield from _thresholds(value, tests := _comparisons(rows))
            if len(head) > 1 and tests in (_NUMBERS, _DATES):  # As for older(X, Y).
                yield from (
                    flat_mode(t, "++", [value] * 2) for t in (tests[0], tests[0].replace("=", ""))
                )
        if counter := self._counters.get(name):
            kind = unused_name(
                f"count_{list(self._counters).index(name) + 1}", sizes, self.hierarchy
            )
            yield flat_mode(counter, "+-", [subject, kind])
            yield from _thresholds(kind, _NUMBERS)

    @cached_property
    def _extensions(self) -> set[frozenset[tuple[Term, ...]]]:
        return set(map(frozenset, self.tables.values()))

    @cached_property
    def _counters(self) -> dict[str, str]:
        """For each property that may have several values, the predicate that counts them."""
        several = (n for n, rows in self.tables.items() if len({a for a, _ in rows}) < len(rows))
        return {name: unused_name(f"{name}_count", self.tables) for name in several}

    def _types(
        self, relations: Mapping[Indicator, Rows], hierarchy: Hierarchy
    ) -> tuple[dict[Indicator, list[str]], dict[str, int]]:
        """The types of each relation, the target first, and the size of each type of individual."""
        target, *_ = relations
        columns: dict[Column, set[Term]] = {
            (predicate, place): {row[place] for row in rows}
            for predicate, rows in relations.items()
            for place in range(predicate[1])
        }
        data = [(p, 1) for p in relations if p != target and self._has_data(p, columns[p, 1])]
        things = [column for column in columns if column not in data]
        first: dict[Term, int] = {}
        links = {
            (first.setdefault(v, n), n) for n, each in enumerate(things) for v in columns[each]
        }
        names: dict[Column, str] = {}
        sizes: dict[str, int] = {}
        for group in connected(things, sorted(links)):
            values = set[Term]().union(*(columns[each] for each in group))
            name = _common_class(hierarchy, values) or unused_name("thing", sizes, hierarchy)
            names |= dict.fromkeys(group, name)
            sizes[name] = sizes.get(name, 0) + len(values)
        for column in data:
            wish = column[0][0].removeprefix("has_")
            names[column] = unused_name(wish, {*names.values()}, hierarchy)
        return {p: [names[p, place] for place in range(p[1])] for p in relations}, sizes

    def _has_data(self, predicate: Indicator, values: set[Term]) -> bool:
        ranges = [each.arguments[1] for each in self.hierarchy.signatures.get(predicate, ())]
        if ranges and all(self.hierarchy.is_built_in(r) and r != "any" for r in ranges):
            return True
        return 2 * len(values & self.individuals) < len(values)


def unused_name(name: str, *taken: Container[str]) -> str:
    choices = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(choice for choice in choices if not any(choice in each for each in taken))


def _common_class(hierarchy: Hierarchy, values: Iterable[Term]) -> str | None:
    above = [
        {sort for each in own for sort in hierarchy.closure(each)}
        for own in set(map(hierarchy.sorts_of, values))
    ]
    return max(sorted(set.intersection(*above)), key=hierarchy.depth, default=None)


def _of_others(modes: Sequence[Mode], ours: Container[Indicator]) -> list[Mode]:
    """The modes of the task's own predicates, and the tests on their types."""
    tests = [mode for mode in modes if mode.goal.name in ("=", *_NUMBERS)]
    calls = [mode for mode in modes if mode.goal.indicator not in ours and mode not in tests]
    types = {argument.type for mode in calls for argument in mode.arguments}
    return calls + [test for test in tests if test.arguments[0].type in types]


def _is_category(rows: Rows) -> bool:
    """Whether the values of a property are worth trying as constants."""
    values = {value for _, value in rows}
    if _comparisons(rows) in (_NUMBERS, _DATES):
        are_codes = len(values) <= MAX_CODES and all(isinstance(value, int) for value in values)
        return are_codes and len(values) < len(rows)
    return len(values) < len(rows) and len(values) <= max(MAX_CATEGORIES, len(rows) / REPEATS)


def _comparisons(rows: Rows) -> tuple[str, ...]:
    """The predicates that compare the values of a property with a threshold, if any can."""
    values = {value for _, value in rows}
    numbers = sum(isinstance(value, int | float) for value in values)
    if numbers > 2:
        return _NUMBERS if numbers == len(values) else _MIXED
    are_dates = all(isinstance(value, str) and _IS_DATE(value) for value in values)
    return _DATES if are_dates and len(values) > 2 else ()


def _thresholds(kind: str, tests: Sequence[str]) -> Iterator[Mode]:
    for test, meaning in zip(tests, _NUMBERS, strict=False):
        yield replace(flat_mode(test, "+#", [kind, kind]), determinate=True, comparison=meaning)
