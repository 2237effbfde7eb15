"""Determinate literals (Quinlan 1991), and the table of the variables that they introduce.

A literal with at most one answer for each binding adds a column and no rows, so its outputs are
computed ahead of the search. It is added to a clause only when a test needs one of them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ilp.induction.clauses import Link
from ilp.induction.disjointness import Disjointness
from ilp.induction.refinement.variants import Variant
from ilp.tasks.modes import Mode
from ilp.tasks.task import Task
from prolog.interning import Ids, Indicator, Mask, number_rows
from prolog.terms import Term, Var, fresh_variables

if TYPE_CHECKING:
    from ilp.induction.refinement.chains import RefinementSpace

SHALLOW = 2  # A literal deeper than this must have an answer for every positive binding.
LONGEST_FOR_TESTS = 3  # Longer chains of literals serve only to compute an output of the head.
MAX_OF_A_TYPE = 100
MAX_CELLS = 1_000_000  # Calls of one mode at one depth: choices of inputs, times rows.
MAX_CALLS = 20_000  # The same, where Prolog must answer.
MISSING = -1


class TypedVariable(NamedTuple):
    """A variable, and the determinate literals that a clause needs in order to have it."""

    var: Var
    type: str
    depth: int = 0
    needs: frozenset[int] = frozenset()
    is_input: bool = True  # False for an output of the head, which can only be matched.


Inputs = tuple[TypedVariable, ...]
Call = frozenset[tuple[Var, Var]]  # The variable in each input of a mode.


def all_needs(inputs: Inputs) -> frozenset[int]:
    return frozenset[int]().union(*(typed.needs for typed in inputs))


@dataclass
class HypothesisLanguage:
    """The modes and limits for the clauses of one head."""

    task: Task
    predicate: Indicator  # That of the head.
    space: "RefinementSpace"
    variants: Sequence[Variant]
    head_inputs: dict[int, Var]  # By their place in the head.
    head_parts: dict[int, tuple[Var, ...]]  # The inputs inside a structure at each place.
    max_depth: int
    unreliable: Container[Indicator]  # Predicates with calls that neither succeeded nor failed.
    check_time: Callable[[], None]
    disjointness: Disjointness | None  # If the task has sorts.
    # The determinate literals found so far. `TypedVariable.needs` holds indices into this list.
    determinate: list[Link] = field(default_factory=list)
    fresh: Iterator[Var] = field(default_factory=lambda: fresh_variables(()))

    def may_test(self, typed: TypedVariable) -> bool:
        """False for a variable too deep to be any literal's input."""
        return typed.depth < self.max_depth or not self.task.bias.depth_bounds_tests

    def link(self, declared: Mode, inputs: Inputs, constants: Sequence[Term] = ()) -> Link:
        return Link.of(declared, (typed.var for typed in inputs), constants, self.fresh)


@dataclass
class _OfType:
    """The variables of one type, each with the determinate literals that it would add."""

    variables: list[tuple[TypedVariable, frozenset[int]]] = field(default_factory=list)
    has_new: bool = False


@dataclass
class VariableTable:
    """The values of every variable that a clause has or could have, for each of its bindings."""

    language: HypothesisLanguage
    vars: list[TypedVariable]
    values: dict[Var, Ids]
    positive: Mask
    new: set[Var]  # Tests among the other variables were already made for an earlier table.
    present: frozenset[int] = frozenset()  # The determinate literals that the clause has.
    room: int = 0  # How many more literals it may have.
    determinate_calls: dict[int, frozenset[Call]] = field(default_factory=dict)  # By their mode.
    branches: list[tuple[Mode, Inputs]] = field(default_factory=list)  # Calls with many answers.
    _index: dict[str, _OfType] = field(default_factory=lambda: defaultdict(_OfType), init=False)
    _indexed: int = field(default=0, init=False)

    def choices(self, variant: Variant, needs: range, most: int) -> list[Inputs]:
        """Choices of inputs for a mode that include a new variable. `needs` bounds the number of
        determinate literals that they would add, and those that add the fewest come first."""
        if not self.may_call(variant.mode):
            return []
        by_type = self._by_type()
        chosen: list[tuple[Inputs, frozenset[int]]] = [((), frozenset())]
        for argument in variant.mode.inputs:
            self.language.check_time()
            matched = argument.variable in variant.matched
            fitting = [
                (typed, more)
                for typed, more in by_type[argument.type].variables
                if len(more) < needs.stop
                and (matched or (typed.is_input and self.language.may_test(typed)))
            ]
            longer = (
                ((*inputs, typed), both)
                for inputs, before in chosen
                for typed, more in fitting
                if len(both := before | more) < needs.stop
            )
            chosen = sorted(islice(longer, 20 * most), key=lambda choice: len(choice[1]))
        new = (i for i, needed in chosen if len(needed) in needs and self._has_new(i))
        useful = (inputs for inputs in new if not self._settled(variant, inputs))
        return list(islice(useful, most))

    def may_call(self, declared: Mode) -> bool:
        """Whether there is a variable for each input of a mode, and a new one for some input."""
        by_type = self._by_type()
        fitting = [by_type[argument.type] for argument in declared.inputs]
        return any(each.has_new for each in fitting) and all(each.variables for each in fitting)

    def _by_type(self) -> dict[str, _OfType]:
        """The index of the variables, brought up to date."""
        for typed in self.vars[self._indexed :]:
            self._index[typed.type].variables.append((typed, typed.needs - self.present))
            self._index[typed.type].has_new |= typed.var in self.new
        self._indexed = len(self.vars)
        return self._index

    def _has_new(self, inputs: Inputs) -> bool:
        return any(typed.var in self.new for typed in inputs)

    def _settled(self, variant: Variant, inputs: Inputs) -> bool:
        """True if the call is determinate on a subset of these inputs, so that `=` can test it."""
        if not variant.matched or variant.source not in self.determinate_calls:
            return False
        call = _call(variant, inputs)
        return any(fewer and fewer < call for fewer in self.determinate_calls[variant.source])

    def descends(self, declared: Mode, inputs: Inputs) -> bool:
        """False for a recursive call that could loop back to the arguments of the head."""
        language = self.language
        if declared.goal.indicator != language.predicate:
            return True
        pairs = zip(declared.inputs, inputs, strict=True)
        given: dict[Term, Var] = {argument.variable: typed.var for argument, typed in pairs}
        for place, parts in language.head_parts.items():
            if not declared.negated and given.get(declared.goal.args[place]) in parts:
                return True
        passed = [declared.goal.args[place] for place in language.head_inputs]
        if declared.negated or not passed or not all(argument in given for argument in passed):
            return False
        called = np.array([self.values[given[a]] for a in passed if isinstance(a, Var)])
        calling = np.array([self.values[var] for var in language.head_inputs.values()])
        made = (called != MISSING).all(axis=0)
        _, node = number_rows(np.hstack([calling[:, made], called[:, made]]), 2 * made.sum())
        source, target = np.split(node, 2)
        while len(source) and not (onward := np.isin(target, source)).all():
            source, target = source[onward], target[onward]
        return not len(source)


def add_determinate(table: VariableTable, is_root: bool) -> None:
    """Add the outputs of determinate literals, the cheapest first, and note the other calls."""
    language = table.language
    given = [table.values[typed.var] for typed in table.vars if typed.is_input and not typed.needs]
    state = _DeterminateCalls(table, *number_rows(given, len(table.positive)))
    for variant in language.variants if is_root else ():
        if not variant.mode.inputs:
            state.add_generator(variant)
    longest = table.room if state.outputs else min(table.room, LONGEST_FOR_TESTS)
    for level in range(1, longest + 1):
        for variant in language.variants:
            if variant.mode.inputs and variant.mode.outputs and not variant.mode.negated:
                state.add_calls(variant, level)


class _DeterminateCalls:
    """Calls modes on distinct rows only. `first` lists them, and `row` maps each row to one."""

    def __init__(self, table: VariableTable, first: Ids, row: Ids) -> None:
        self.table, self.language, self.first, self.row = table, table.language, first, row
        self.positive = np.bincount(row, table.positive, len(first)) > 0
        self.values = {typed.var: table.values[typed.var][first] for typed in table.vars}
        self.seen = {(k.type, self.values[k.var].tobytes()) for k in table.vars if k.is_input}
        self.outputs = [typed for typed in table.vars if not typed.is_input]
        self.counts = Counter(typed.type for typed in table.vars)
        self.narrow: set[Var] = set()  # Defined for under half of the positives.

    def add_generator(self, variant: Variant) -> None:
        """A literal with no input and one answer names a constant."""
        declared = variant.mode
        recursive = declared.goal.indicator == self.language.predicate
        if not (declared.constants or declared.negated or recursive):
            rows, answers = self.language.space.answers(declared, [])
            if len(rows) == 1:
                columns = [answers[o.variable].repeat(len(self.first)) for o in declared.outputs]
                self._add(variant, (), columns)

    def add_calls(self, variant: Variant, level: int) -> None:
        """The calls of a mode that, with what their inputs need, take `level` literals."""
        table, declared, size = self.table, variant.mode, len(self.first)
        if not (choices := self._choices(variant, level)):
            return
        defined, cells, answers = call_mode(self.language.space, declared, choices, self.values)
        counts = np.bincount(cells, minlength=defined.size).reshape(defined.shape)
        several = (counts.max(axis=1) > 1) | variant.fans_out
        total = ~(defined & (counts == 0))[:, self.positive].any(axis=1)
        columns = np.full((len(declared.outputs), defined.size), MISSING)
        columns[:, cells] = [answers[output.variable] for output in declared.outputs]
        for number in np.flatnonzero(counts[:, self.positive].any(axis=1)).tolist():
            inputs, own = choices[number], list(columns[:, number * size : (number + 1) * size])
            if several[number]:
                if level <= SHALLOW:
                    table.branches.append((declared, inputs))
                continue
            usable = (level <= SHALLOW or total[number]) and table.descends(declared, inputs)
            if usable and self._worth_having(declared, inputs, own, level):
                self._add(variant, inputs, own)

    def _choices(self, variant: Variant, level: int) -> list[Inputs]:
        """The calls that may be determinate. Those that cannot be go to the table's branches."""
        table, declared = self.table, variant.mode
        if (declared.constants or variant.fans_out) and level > SHALLOW:
            return []
        if not table.may_call(declared):
            return []
        in_table = declared.goal.indicator in self.language.space.database.tables
        cheap = in_table or prod(self._distinct(a.type) for a in declared.inputs) <= MAX_CALLS
        most = max(20, (MAX_CELLS if cheap else MAX_CALLS) // max(len(self.first), 1))
        choices = []
        for inputs in table.choices(variant, range(level - 1, level), most):
            if max(typed.depth for typed in inputs) >= self.language.max_depth:
                continue
            if declared.constants or not all(typed.is_input for typed in inputs):
                if level <= SHALLOW:
                    table.branches.append((declared, inputs))
            elif level <= SHALLOW or self.narrow.isdisjoint(typed.var for typed in inputs):
                choices.append(inputs)
        return choices

    def _distinct(self, kind: str) -> int:
        """How many values the variables of a type take."""
        columns = [self.values[typed.var] for typed in self.table.vars if typed.type == kind]
        return int(np.count_nonzero(np.bincount(np.concatenate(columns) + 1))) if columns else 0

    def _worth_having(self, declared: Mode, inputs: Inputs, columns: list[Ids], level: int) -> bool:
        """At the limits, keep a variable only if it equals one of the head's for most positives."""
        last = level > LONGEST_FOR_TESTS and level == self.table.room
        if not last and self.counts[declared.outputs[0].type] < MAX_OF_A_TYPE:
            return True
        positive = np.flatnonzero(self.table.positive)
        in_head = (typed for typed in self.table.vars if not typed.depth and typed not in inputs)
        return any(
            np.mean(column[self.row[positive]] == self.table.values[output.var][positive]) > 0.5
            for output in self.outputs or in_head
            for column in columns
        )

    def _add(self, variant: Variant, inputs: Inputs, columns: list[Ids]) -> None:
        table, language, outputs = self.table, self.language, variant.mode.outputs
        keys = [(o.type, column.tobytes()) for o, column in zip(outputs, columns, strict=True)]
        known = table.determinate_calls.get(variant.source, frozenset())
        table.determinate_calls[variant.source] = known | {_call(variant, inputs)}
        if self.seen.issuperset(keys):
            return
        link = language.link(variant.mode, inputs)
        needs = all_needs(inputs) | {len(language.determinate)}
        depth = 1 + max((typed.depth for typed in inputs), default=0)
        language.determinate.append(link)
        for (var, kind), key, column in zip(link.outputs.items(), keys, columns, strict=True):
            if key not in self.seen:
                self.seen.add(key)
                self.counts[kind] += 1
                self.values[var], table.values[var] = column.copy(), column[self.row]
                table.vars.append(TypedVariable(var, kind, depth, needs))
                table.new.add(var)
                if 2 * np.count_nonzero(column[self.positive] != MISSING) < self.positive.sum():
                    self.narrow.add(var)


def _call(variant: Variant, inputs: Inputs) -> Call:
    pairs = zip(variant.mode.inputs, inputs, strict=True)
    return frozenset((argument.variable, typed.var) for argument, typed in pairs)


def call_mode(
    space: "RefinementSpace",
    declared: Mode,
    choices: Sequence[Inputs],
    values: dict[Var, Ids],
    constants: Sequence[Ids] | None = None,
) -> tuple[Mask, Ids, dict[Var, Ids]]:
    """Call a mode with each choice of inputs on every row, as one join.

    It returns a matrix of choices by rows that is true where all inputs have values, the flat
    index in that matrix of each answer, and the answers.
    """
    by_argument = zip(*choices, strict=True)
    stacked = np.array([[values[typed.var] for typed in column] for column in by_argument])
    defined = (stacked != MISSING).all(axis=0)
    cells = np.flatnonzero(defined)
    inputs = [column.ravel()[cells] for column in stacked]
    if constants is None:
        asked, answers = space.answers(declared, inputs)
    else:
        asked, answers = space.with_constants(declared, inputs, constants)
    return defined, cells[asked], answers
