"""The refinement operator for learning from interpretations, such as the states of a game.

It suits a task in which one argument of the head names an interpretation, no clause may have a
second variable of that type, and the other types have few values. The truth of a ground atom is
then a row of bits, one for each interpretation, and a binding serves 64 examples at once.

All relations lie in one array. An axis has a place for each value, one for "any value", and one for
each unary predicate. So a literal whose new variables are tested by unary predicates, as in
`cell(State, X, Y, Mark), first(X), blank(Mark)`, is a single look-up, and its address is a linear
function of a binding. One matrix product gives the addresses of all refinements of a clause.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ilp.engine.bitsets import Bits
from ilp.engine.database import Database
from ilp.induction.clauses import Link, Step, Steps
from ilp.tasks.modes import Mode, mode
from ilp.tasks.task import Task
from prolog.interning import Ids, Mask, number_rows
from prolog.terms import Var

MAX_WORDS = 8_000_000  # In the array of relations. Its addresses must be exact in a float32.
MAX_JOIN = 4_000_000  # Rows of bindings, times the values to try for new variables.
MAX_VARIABLES = 62  # Over all types. A set of them is the bits of one integer.
MOST_OF_A_TYPE = 4  # Variables that a body may introduce.
MOST_NEW = 6  # The same over all types, where the task sets no limit.
_BLOCK = 40_000  # Look-ups at a time, so that they stay in the processor's cache.
_SPARSE = 20  # A join is tried if one look-up in this many would give few enough rows.
_ONES = np.uint64(2**64 - 1)
_EQUALS = mode("=", "+a", "+a")


class Literal(NamedTuple):
    relation: int
    variables: tuple[int, ...]  # Without the interpretation's.


Body = tuple[Literal, ...]


@dataclass
class _Relation:
    mode: Mode
    types: list[str]  # Those of its axes: the arguments other than the interpretation.
    varies: bool  # Whether it has an argument for the interpretation.
    start: int = 0
    strides: tuple[int, ...] = ()


@dataclass
class Rows:
    """The bindings of a clause. Each row is for one word of interpretations."""

    variables: tuple[int, ...]  # The first, numbered 0, holds the number of the word.
    values: Ids  # Rows by variables.
    group: Ids  # Ascending. A group is a word, with values for the head's other arguments.
    bits: Bits

    @cached_property
    def _starts(self) -> Ids:
        first = np.ones(len(self.group), bool)
        first[1:] = self.group[1:] != self.group[:-1]
        return np.flatnonzero(first)

    @cached_property
    def groups(self) -> Ids:
        return self.group[self._starts]

    def merged(self, bits: Bits) -> Bits:
        """For each group, the union of these bits of its rows. Rows lie along the last axis."""
        if len(self._starts) == len(self.group):
            return bits
        return np.bitwise_or.reduceat(bits, self._starts, axis=-1)


class _Templates(NamedTuple):
    """Every refinement that some clause could take: a literal, and tests on its new variables."""

    relation: Ids
    choices: Ids  # For each axis: a variable, 0 for a new one, or minus the test on a new one.
    address: NDArray[np.float32]  # The factor of each variable's value, and then a constant.
    uses: Ids  # The variables that it needs, as bits.
    new: Ids  # Templates by types: the variables that it introduces.
    tests: Ids  # How many of those are tested.


def key_place(task: Task, head: Mode, database: Database) -> int | None:
    """The argument of the head that names an interpretation, if the task has that form."""
    if task.hierarchy is not None or task.bias.depth is not None or task.may_recur:
        return None
    if not head.is_flat or len(head.inputs) < len(head.arguments):
        return None
    types = [argument.type for argument in head.arguments]
    for place, key in enumerate(types):
        if task.bias.variables_of_type.get(key) == types.count(key) == 1:
            bodies = (each for each in task.modes if each.goal.indicator not in task.targets)
            if all(_is_plain_table(each, key, database) for each in bodies):
                return place
    return None


def _is_plain_table(declared: Mode, key: str, database: Database) -> bool:
    others = [argument for argument in declared.arguments if argument.type != key]
    return (
        declared.goal.indicator in database.tables
        and declared.is_flat
        and not (declared.negated or declared.constants)
        and len(declared.arguments) - len(others) <= 1
        and all(argument.direction == "-" for argument in others)
    )


class TooLarge(Exception):
    """An array of all ground atoms would be too large, or too sparse, to be worth having."""


class Interpretations:
    def __init__(
        self, task: Task, head: Mode, place: int, columns: Sequence[Ids], database: Database
    ) -> None:
        """`columns` has the examples' values for each argument of the head."""
        self.task, self._key = task, head.arguments[place].type
        self._states, state = np.unique(columns[place], return_inverse=True)
        others = [(a, ids) for a, ids in zip(head.arguments, columns, strict=True)]
        del others[place]
        modes = [each for each in task.modes if each.goal.indicator not in task.targets]
        facts = [database.tables.rows[each.goal.indicator] for each in modes]
        self._domains = self._find_domains(modes, facts, [(a.type, ids) for a, ids in others])
        self._kinds = list(self._domains)

        # Variables are numbered: the word, the head's other arguments, and then spare ones.
        self._room = (task.bias.max_variables or len(columns) + MOST_NEW) - len(columns)
        self._names = [head.arguments[place].variable, *(a.variable for a, _ in others)]
        self.types = [self._key, *(argument.type for argument, _ in others)]
        for kind in self._kinds:
            spare = task.bias.variables_of_type.get(kind, 99) - self.types.count(kind)
            self.types += [kind] * min(spare, self._room, MOST_OF_A_TYPE)
        self._names += [Var(f"V{n}") for n in range(len(columns), len(self.types))]
        if len(self.types) > MAX_VARIABLES:
            raise TooLarge
        self._of_type = {k: [n for n, t in enumerate(self.types) if t == k] for k in self._kinds}

        values = [state >> 6, *(np.searchsorted(self._domains[a.type], ids) for a, ids in others)]
        first, self._group = number_rows(values, len(state))
        self._bit = np.uint64(1) << (state & 63).astype(np.uint64)
        present = self.words(np.ones(len(state), bool))
        variables, groups = tuple(range(len(columns))), np.arange(len(first))
        self.root = Rows(variables, np.array(values).T[first], groups, present)

        self.look_ups = 0  # So far. It measures work.
        self._relations: list[_Relation] = []
        self._tests: dict[str, list[tuple[int, Ids]]] = {kind: [] for kind in self._kinds}
        self._table = self._tabulate(modes, facts)
        self._templates = self._all_templates()
        self.new_variables: Ids = self._templates.new.sum(axis=1)
        self.untested: Ids = self.new_variables - self._templates.tests
        self._equates = np.array([r.mode is _EQUALS for r in self._relations])
        self.lengths: Ids = 1 + self._templates.tests - self._equates[self._templates.relation]

    def words(self, chosen: Mask) -> Bits:
        """Some of the examples, as a word for each group."""
        words = np.zeros(self._group.max() + 1, np.uint64)
        np.bitwise_or.at(words, self._group[chosen], self._bit[chosen])
        return words

    def covered(self, rows: Rows) -> Ids:
        words = np.zeros(len(self.root.group), np.uint64)
        words[rows.groups] = rows.merged(rows.bits)
        return np.flatnonzero(words[self._group] & self._bit)

    def length(self, body: Body) -> int:
        return sum(not self._equates[literal.relation] for literal in body)

    def steps(self, body: Body) -> Steps:
        known, steps = set(self.root.variables), []
        for literal in body:
            declared, given = self._relations[literal.relation].mode, iter(literal.variables)
            numbers = [0 if a.type == self._key else next(given) for a in declared.arguments]
            pairs = zip(declared.arguments, numbers, strict=True)
            goal = declared.literal({argument.variable: self._names[n] for argument, n in pairs})
            outputs = {self._names[n]: self.types[n] for n in numbers if n not in known}
            known.update(numbers)
            steps.append(Step((Link(declared, goal, outputs),)))
        return tuple(steps)

    def applicable(self, rows: Rows, literals: int) -> Mask:
        """The refinements that a clause has the variables and the room for."""
        present = sum(1 << variable for variable in rows.variables)
        used = Counter(self.types[variable] for variable in rows.variables)
        spare = [len(self._of_type[kind]) - used[kind] for kind in self._kinds]
        room = self._room - (len(rows.variables) - len(self.root.variables))
        fits: Mask = (self._templates.uses & ~present == 0) & (self.lengths <= literals)
        fits &= self.new_variables <= room
        fits[fits] = (self._templates.new[fits] <= spare).all(axis=1)
        return fits

    def look_up(self, rows: Rows, refinements: Ids) -> Iterator[Bits]:
        """The bits that each refinement keeps of each row, for some refinements at a time."""
        factors = self._templates.address[refinements][:, [*rows.variables, -1]]
        values = np.ones((len(rows.variables) + 1, len(rows.bits)), np.float32)
        values[:-1] = rows.values.T
        size = 1 + _BLOCK // len(rows.bits)
        for start in range(0, len(refinements), size):
            address = (factors[start : start + size] @ values).astype(np.intp)
            kept: Bits = self._table.take(address, mode="wrap")
            kept &= rows.bits
            self.look_ups += kept.size
            yield kept

    def literals(self, rows: Rows, refinement: int) -> Body:
        """A refinement's literals: the tests that introduce variables, and then the main one."""
        number, taken = int(self._templates.relation[refinement]), set(rows.variables)
        choices = self._templates.choices[refinement].tolist()
        tests, variables = [], []
        for kind, choice in zip(self._relations[number].types, choices, strict=False):
            variable = choice
            if choice <= 0:
                taken.add(variable := next(n for n in self._of_type[kind] if n not in taken))
            if choice < 0:
                tests.append(Literal(self._tests[kind][~choice][0], (variable,)))
            variables.append(variable)
        return (*tests, Literal(number, tuple(variables)))

    def join(self, rows: Rows, literal: Literal, most: int) -> Rows | None:
        """The bindings after one more literal, or None if they are over `most` rows."""
        relation = self._relations[literal.relation]
        address = relation.start + rows.values[:, 0] * relation.varies
        new: Counter[int] = Counter()
        for variable, stride in zip(literal.variables, relation.strides, strict=True):
            if variable in rows.variables:
                address += rows.values[:, rows.variables.index(variable)] * stride
            else:
                new[variable] += stride
        if not new:
            bits = self._table[address] & rows.bits
            kept = np.flatnonzero(bits)
            return Rows(rows.variables, rows.values[kept], rows.group[kept], bits[kept])
        sizes = [len(self._domains[self.types[variable]]) for variable in new]
        if len(address) * prod(sizes) > min(_SPARSE * most, MAX_JOIN):
            return None
        self.look_ups += len(address) * prod(sizes)
        grid = np.indices(sizes).reshape(len(sizes), -1).T
        offsets: Ids = grid @ np.array(list(new.values()))
        bits = self._table[address[:, None] + offsets] & rows.bits[:, None]
        if np.count_nonzero(bits) > most:
            return None
        kept, chosen = np.nonzero(bits)
        self.look_ups += kept.size * len(rows.variables)
        values = np.concatenate([rows.values[kept], grid[chosen]], axis=1)
        return Rows((*rows.variables, *new), values, rows.group[kept], bits[kept, chosen])

    def _find_domains(
        self, modes: Sequence[Mode], facts: Sequence[NDArray[np.int32]], head: list[tuple[str, Ids]]
    ) -> dict[str, Ids]:
        columns: dict[str, list[Ids]] = {}
        for kind, ids in head:
            columns.setdefault(kind, []).append(ids)
        for declared, table in zip(modes, facts, strict=True):
            for place, argument in enumerate(declared.arguments):
                columns.setdefault(argument.type, []).append(table[:, place].astype(np.intp))
        columns.pop(self._key, None)
        return {kind: np.unique(np.concatenate(each)) for kind, each in columns.items()}

    def _tabulate(self, modes: Sequence[Mode], facts: Sequence[NDArray[np.int32]]) -> Bits:
        """The array of all relations. It also lists them, and the tests on each type."""
        contents = []
        for declared, table in zip(modes, facts, strict=True):
            types = [argument.type for argument in declared.arguments]
            state = None
            if self._key in types:
                table = table[np.isin(table[:, (place := types.index(self._key))], self._states)]
                state = np.searchsorted(self._states, table[:, place])
            axes = [(kind, table[:, n]) for n, kind in enumerate(types) if kind != self._key]
            places = [np.searchsorted(self._domains[kind], ids) for kind, ids in axes]
            for (kind, _), values in zip(axes, places, strict=True):
                if state is not None and self._are_private(kind, values, state):
                    raise TooLarge
            if state is None and len(types) == 1:
                tests, values = self._tests[types[0]], np.unique(places[0])
                repeats = any(np.array_equal(values, other) for _, other in tests)
                if repeats or len(values) in (0, len(self._domains[types[0]])):
                    continue
                tests.append((len(self._relations), values))
            self._relations.append(_Relation(declared, [k for k, _ in axes], state is not None))
            contents.append((places, state))
        for kind, count in Counter(self.types[: len(self.root.variables)]).items():
            if count > 1:
                self._relations.append(_Relation(_EQUALS, [kind, kind], False))
                contents.append(([np.arange(len(self._domains[kind]))] * 2, None))
        arrays, start = [], 0
        for relation, (places, state) in zip(self._relations, contents, strict=True):
            array = self._array(relation, places, state, MAX_WORDS - start)
            relation.start, start = start, start + array.size
            relation.strides = tuple(prod(array.shape[n + 1 :]) for n in range(len(places)))
            arrays.append(array.ravel())
        if not arrays:
            raise TooLarge
        return np.concatenate(arrays)

    def _are_private(self, kind: str, values: Ids, state: Ids) -> bool:
        """Whether each interpretation has objects of its own, so that a word would serve one."""
        if len(self._domains[kind]) <= len(self._states):
            return False
        distinct = len(np.unique(values))
        return len(self._states) < distinct == len(number_rows([values, state], len(state))[0])

    def _array(self, relation: _Relation, places: list[Ids], state: Ids | None, most: int) -> Bits:
        """Each axis has the values, then "any value", and then the tests that pass several."""
        tested = relation.types if len(places) > 1 or relation.varies else []
        sets = [[v for _, v in self._tests[kind] if len(v) > 1] for kind in tested]
        sizes = [len(self._domains[kind]) for kind in relation.types]
        shape = [n + 1 + len(each) for n, each in zip(sizes, sets, strict=False)] or sizes
        shape.append(1 if state is None else -(-len(self._states) // 64))
        if prod(shape) > most:
            raise TooLarge
        array = np.zeros(shape, np.uint64)
        if state is None:
            array[..., 0][tuple(places)] = _ONES
        else:
            bits = np.uint64(1) << (state & 63).astype(np.uint64)
            np.bitwise_or.at(array, (*places, state >> 6), bits)
        for axis, (size, each) in enumerate(zip(sizes, sets, strict=False)):
            along = np.moveaxis(array, axis, 0)
            for place, values in enumerate([np.arange(size), *each], size):
                along[place] = np.bitwise_or.reduce(along[values], axis=0)
        return array

    def _all_templates(self) -> _Templates:
        found = [(n, self._choices(relation)) for n, relation in enumerate(self._relations)]
        count, axes = sum(len(c) for _, c in found), max(len(r.types) for r in self._relations)
        relation = np.concatenate([np.full(len(choices), n) for n, choices in found])
        # Each axis of each template, with a stride of 0 and the word's type where there is none.
        choices, strides, kinds = np.zeros((3, count, axes), np.intp)
        row, kinds[:] = 0, len(self._kinds)
        for each, (_, own) in zip(self._relations, found, strict=True):
            part = slice(row, row := row + len(own)), slice(len(each.types))
            choices[part], strides[part] = own, each.strides
            kinds[part] = [self._kinds.index(kind) for kind in each.types]
        start = np.array([each.start for each in self._relations])[relation]
        address = np.zeros((count, len(self.types) + 1), np.float32)
        new = np.zeros((count, len(self._kinds) + 1), np.intp)
        every = np.arange(count)
        for axis in range(axes):
            address[every, np.maximum(choices[:, axis], 0)] += strides[:, axis]
            new[every, kinds[:, axis]] += choices[:, axis] <= 0
        address[:, 0] = np.array([each.varies for each in self._relations])[relation]
        for number, kind in enumerate(self._kinds):
            fixed = (kinds == number) & (choices <= 0)
            start += (self._places(kind)[-choices * fixed] * strides * fixed).sum(axis=1)
        address[:, -1] = start
        uses = np.bitwise_or.reduce(1 << np.maximum(choices, 0), axis=1)
        tests = (choices < 0).sum(axis=1)
        return _Templates(relation, choices, address, uses, new[:, :-1], tests)

    def _places(self, kind: str) -> Ids:
        """The place on an axis of "any value", and then of each test."""
        size = len(self._domains[kind])
        several = iter(range(size + 1, size + 1 + len(self._tests[kind])))
        return np.array(
            [size, *(v[0] if len(v) == 1 else next(several) for _, v in self._tests[kind])]
        )

    def _choices(self, relation: _Relation) -> Ids:
        """The ways to fill a relation's axes, without those that no fact fits."""
        if relation.mode is _EQUALS:
            in_head = (n for n in self._of_type[relation.types[0]] if n in self.root.variables)
            return np.array(list(combinations(in_head, 2)))
        if len(relation.types) == 1 and not relation.varies:
            return np.array(self._of_type[relation.types[0]], np.intp)[:, None]
        choices, address = np.zeros((1, 0), np.intp), np.array([relation.start])
        anywhere = sum(
            len(self._domains[kind]) * stride
            for kind, stride in zip(relation.types, relation.strides, strict=True)
        )
        words = np.arange(-(-len(self._states) // 64) if relation.varies else 1)
        address = address + anywhere
        for kind, stride in zip(relation.types, relation.strides, strict=True):
            places = self._places(kind)
            options = np.array([*self._of_type[kind], *range(0, -len(places), -1)])
            moves = (places[np.maximum(-options, 0)] - places[0]) * stride
            old, option = np.divmod(np.arange(len(choices) * len(options)), len(options))
            choices = np.column_stack([choices[old], options[option]])
            address = address[old] + moves[option]
            # A literal about no interpretation gains nothing from two constants.
            kept = (choices < 0).sum(axis=1) <= (3 if relation.varies else 1)
            kept[kept] = self._table[address[kept, None] + words].any(axis=1)
            choices, address = choices[kept], address[kept]
        return choices if relation.varies else choices[(choices > 0).any(axis=1)]
