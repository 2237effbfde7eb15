"""The variables that a clause could have for nothing: outputs of determinate literals.

A literal with at most one answer for each binding adds a column and no rows, so it can be worked
out before anything asks for it (Quinlan 1991). It joins a clause only when a test needs it.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, count, islice
from typing import NamedTuple

import numpy as np

from ilp.induction.clauses import Link
from ilp.induction.refinement.chains import RefinementSpace
from ilp.induction.refinement.variants import Variant
from ilp.tasks.modes import Mode
from prolog.interning import Ids, Indicator, Mask, number_rows
from prolog.terms import Term, Var

SHALLOW = 2  # Further literals of a chain must have an answer for every positive binding.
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


@dataclass
class Language:
    """What the clauses for one head are made of."""

    space: RefinementSpace
    variants: Sequence[Variant]
    target: Indicator
    head_inputs: dict[int, Var]  # By their place in the head.
    head_parts: dict[int, tuple[Var, ...]]  # The inputs inside a structure at each place.
    max_body: int
    max_depth: int
    comparable: Callable[[str, str], bool]  # Whether variables of two types may be equal.
    troubled: Container[Indicator]  # Predicates with calls that neither succeeded nor failed.
    latent: list[Link] = field(
        default_factory=list
    )  # `TypedVariable.needs` holds places in this list.
    fresh: Iterator[Var] = field(default_factory=lambda: (Var(f"V{n}") for n in count()))

    def link(self, declared: Mode, inputs: Inputs, constants: Sequence[Term] = ()) -> Link:
        outputs = {next(self.fresh): output.type for output in declared.outputs}
        arguments = (*declared.inputs, *declared.constants, *declared.outputs)
        values = (*(known.var for known in inputs), *constants, *outputs)
        literal = declared.literal({a.variable: v for a, v in zip(arguments, values, strict=True)})
        return Link(declared, literal, outputs)


@dataclass
class Table:
    """The values of every variable that a clause has or could have, for each of its bindings."""

    language: Language
    known: list[TypedVariable]
    values: dict[Var, Ids]
    positive: Mask
    new: set[Var]  # Tests among the other variables were already made for an earlier table.
    present: frozenset[int] = frozenset()  # The determinate literals that the clause has.
    room: int = 0  # The literals that it may still gain.
    determinate: set[tuple[int, frozenset[tuple[Var, Var]]]] = field(default_factory=set)
    branches: list[tuple[Mode, Inputs]] = field(default_factory=list)  # Calls with many answers.

    def choices(self, variant: Variant, needs: range, most: int) -> list[Inputs]:
        """Inputs for a mode with a new variable that need so many literals, the fewest first."""
        chosen: list[tuple[Inputs, frozenset[int]]] = [((), frozenset())]
        for argument in variant.mode.inputs:
            matched = argument.variable in variant.matched
            fitting = [
                (known, known.needs - self.present)
                for known in self.known
                if known.type == argument.type and (matched or known.is_input)
            ]
            longer = (
                ((*inputs, known), both)
                for inputs, before in chosen
                for known, more in fitting
                if len(both := before | more) < needs.stop
            )
            chosen = sorted(islice(longer, 20 * most), key=lambda choice: len(choice[1]))
        new = (i for i, needed in chosen if len(needed) in needs and self._has_new(i))
        useful = (inputs for inputs in new if not self._settled(variant, inputs))
        return list(islice(useful, most))

    def _has_new(self, inputs: Inputs) -> bool:
        return any(known.var in self.new for known in inputs)

    def _settled(self, variant: Variant, inputs: Inputs) -> bool:
        """True if fewer of these inputs already give one answer, which can then be equated."""
        if not variant.matched:
            return False
        call = _call(variant, inputs)[1]
        fewer = (frozenset(part) for n in range(1, len(call)) for part in combinations(call, n))
        return any((variant.source, part) in self.determinate for part in fewer)

    def descends(self, declared: Mode, inputs: Inputs) -> bool:
        """False for a call of the target that could come back to the arguments it started from."""
        language = self.language
        if declared.goal.indicator != language.target:
            return True
        given: dict[Term, Var] = {
            arg.variable: known.var for arg, known in zip(declared.inputs, inputs, strict=True)
        }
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


def add_determinate(table: Table, is_root: bool) -> None:
    """Add the outputs of determinate literals, the cheapest first, and note the other calls."""
    language = table.language
    given = [table.values[known.var] for known in table.known if known.is_input and not known.needs]
    first, row = number_rows(given, len(table.positive))
    state = _DeterminateCalls(table, first, row, np.bincount(row, table.positive, len(first)) > 0)
    for variant in language.variants if is_root else ():
        if not variant.mode.inputs:
            state.add_generator(variant)
    longest = table.room if state.outputs else min(table.room, LONGEST_FOR_TESTS)
    for level in range(1, longest + 1):
        for variant in language.variants:
            if variant.mode.inputs and variant.mode.outputs and not variant.mode.negated:
                state.add_calls(variant, level)


class _DeterminateCalls:
    """Works on the rows that differ in their inputs: `first` has one of each, and `row` maps."""

    def __init__(self, table: Table, first: Ids, row: Ids, positive: Mask) -> None:
        self.table, self.language = table, table.language
        self.first, self.row, self.positive = first, row, positive
        self.values = {known.var: table.values[known.var][first] for known in table.known}
        self.seen = {(k.type, self.values[k.var].tobytes()) for k in table.known if k.is_input}
        self.outputs = [known for known in table.known if not known.is_input]
        self.counts = Counter(known.type for known in table.known)
        self.narrow: set[Var] = set()  # Too rarely defined to build deeply on.

    def add_generator(self, variant: Variant) -> None:
        """A literal with no input and one answer names a constant."""
        declared = variant.mode
        recursive = declared.goal.indicator == self.language.target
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
        defined, cells, answers = ask(self.language.space, declared, choices, self.values)
        counts = np.bincount(cells, minlength=defined.size).reshape(defined.shape)
        several = (counts.max(axis=1) > 1) | variant.fans_out
        total = ~(defined & (counts == 0))[:, self.positive].any(axis=1)
        columns = np.full((len(declared.outputs), defined.size), MISSING)
        columns[:, cells] = [answers[output.variable] for output in declared.outputs]
        for number in np.flatnonzero(counts[:, self.positive].any(axis=1)).tolist():
            inputs, own = choices[number], list(columns[:, number * size : (number + 1) * size])
            if several[number]:
                table.branches += [(declared, inputs)] * (level <= SHALLOW)
                continue
            usable = (level <= SHALLOW or total[number]) and table.descends(declared, inputs)
            if usable and self._worth_having(declared, own, level):
                self._add(variant, inputs, own)

    def _choices(self, variant: Variant, level: int) -> list[Inputs]:
        """The calls that may be determinate. Those that cannot be go to the table's branches."""
        table, declared = self.table, variant.mode
        if (declared.constants or variant.fans_out) and level > SHALLOW:
            return []
        in_table = declared.goal.indicator in self.language.space.database.tables
        most = max(20, (MAX_CELLS if in_table else MAX_CALLS) // max(len(self.first), 1))
        choices = []
        for inputs in table.choices(variant, range(level - 1, level), most):
            if max(known.depth for known in inputs) >= self.language.max_depth:
                continue
            if declared.constants or not all(known.is_input for known in inputs):
                table.branches += [(declared, inputs)] * (level <= SHALLOW)
            elif level <= SHALLOW or self.narrow.isdisjoint(known.var for known in inputs):
                choices.append(inputs)
        return choices

    def _worth_having(self, declared: Mode, columns: list[Ids], level: int) -> bool:
        """When there is no room to build on a variable, it must often be an output of the head."""
        last = level > LONGEST_FOR_TESTS and level == self.table.room
        if not last and self.counts[declared.outputs[0].type] < MAX_OF_A_TYPE:
            return True
        positive = np.flatnonzero(self.table.positive)
        return any(
            np.mean(column[self.row[positive]] == self.table.values[output.var][positive]) > 0.5
            for column in columns
            for output in self.outputs
        )

    def _add(self, variant: Variant, inputs: Inputs, columns: list[Ids]) -> None:
        table, language, outputs = self.table, self.language, variant.mode.outputs
        keys = [(o.type, column.tobytes()) for o, column in zip(outputs, columns, strict=True)]
        table.determinate.add(_call(variant, inputs))
        if self.seen.issuperset(keys):
            return
        link = language.link(variant.mode, inputs)
        needs = frozenset([len(language.latent)]).union(*(known.needs for known in inputs))
        depth = 1 + max((known.depth for known in inputs), default=0)
        language.latent.append(link)
        for (var, kind), key, column in zip(link.outputs.items(), keys, columns, strict=True):
            if key not in self.seen:
                self.seen.add(key)
                self.counts[kind] += 1
                self.values[var], table.values[var] = column.copy(), column[self.row]
                table.known.append(TypedVariable(var, kind, depth, needs))
                table.new.add(var)
                if 2 * np.count_nonzero(column[self.positive] != MISSING) < self.positive.sum():
                    self.narrow.add(var)


def _call(variant: Variant, inputs: Inputs) -> tuple[int, frozenset[tuple[Var, Var]]]:
    pairs = zip(variant.mode.inputs, inputs, strict=True)
    return variant.source, frozenset((argument.variable, known.var) for argument, known in pairs)


def ask(
    space: RefinementSpace,
    declared: Mode,
    choices: Sequence[Inputs],
    values: dict[Var, Ids],
    constants: Sequence[Ids] | None = None,
) -> tuple[Mask, Ids, dict[Var, Ids]]:
    """One join for many choices of inputs, each on every row.

    It gives where the inputs all have values, by choice and row; each answer's place in that
    matrix, flattened; and the answers.
    """
    stacked = np.array(
        [[values[known.var] for known in column] for column in zip(*choices, strict=True)]
    )
    defined = (stacked != MISSING).all(axis=0)
    cells = np.flatnonzero(defined)
    inputs = [column.ravel()[cells] for column in stacked]
    if constants is None:
        asked, answers = space.answers(declared, inputs)
    else:
        asked, answers = space.with_constants(declared, inputs, constants)
    return defined, cells[asked], answers
