"""Every test on a table's variables, as one matrix with a row for each binding."""

from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import combinations

import numpy as np
from scipy import sparse

from ilp.induction.refinement.determinate import (
    MAX_CALLS,
    MAX_CELLS,
    MISSING,
    Inputs,
    Table,
    TypedVariable,
    ask,
)
from ilp.induction.refinement.variants import Variant
from ilp.induction.refinement_matrix import Link
from ilp.induction.search import Step, Steps
from ilp.tasks.modes import Mode, mode
from ilp.tasks.probes import computed_constants
from prolog.interning import Floats, Ids, Mask, number_rows
from prolog.terms import Var

MAX_NEEDS = 4  # Determinate literals behind one test, unless it gives an output of the head.
MAX_TESTS = 300  # Choices of inputs for one mode, the simplest first.
MAX_EQUALITIES = 1500
MAX_BRANCHES = 48
EQUATING = 0.25  # The length that `A = B` counts for in ranking. It adds no literal.
_EQUALS = mode("=", "+a", "+a")

Describe = Callable[[int], Steps]


class Scope:
    """With `keep_false`, a test has a column even if it holds for no binding."""

    def __init__(self, table: Table, keep_false: bool = False) -> None:
        self.table, self.language, self._keep_false = table, table.language, keep_false
        self.key = next(self.language.fresh)  # The column of a clause's bindings that has our rows.
        self.lookahead: list[int] = []
        self._cells: list[tuple[Ids, Ids]] = [(np.empty(0, np.intp),) * 2]
        self._own: list[float] = []
        self._needs: dict[frozenset[int], int] = {}
        self._needs_of: list[int] = []
        self._blocks: list[tuple[int, Describe]] = []
        self._described: dict[int, Steps] = {}
        self._add_equalities()
        for variant in self.language.variants:
            if variant.mode.inputs and (variant.mode.negated or not variant.mode.outputs):
                self._add_tests(variant)
        self._add_existence()
        for declared, inputs in sorted(table.branches, key=self._simplicity)[:MAX_BRANCHES]:
            if table.descends(declared, inputs):
                self._add_branch(declared, inputs)
        rows, columns = (
            np.concatenate(side).astype(np.int32) for side in zip(*self._cells, strict=True)
        )
        shape = len(table.positive), len(self._own)
        self.matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
        self.matrix.data[:] = 1
        self._own_length, self._needs_index = np.array(self._own), np.array(self._needs_of, int)
        self._cells.clear()

    def lengths(self, present: frozenset[int]) -> Floats:
        """The literals that each column adds to a clause that has these determinate ones."""
        missing = np.array([len(needs - present) for needs in self._needs], float)
        lengths: Floats = self._own_length + missing[self._needs_index]
        return lengths

    def needs(self, column: int) -> frozenset[int]:
        return self._needs_list[self._needs_of[column]]

    def steps(self, column: int) -> Steps:
        """A column's own literals, without the determinate ones that it needs."""
        if column not in self._described:
            start, describe = self._blocks[bisect(self._blocks, column, key=lambda b: b[0]) - 1]
            self._described[column] = describe(column - start)
        return self._described[column]

    def holds(self, column: int) -> Mask:
        holds, by_column = np.zeros(self.matrix.shape[0], bool), self._by_column
        holds[by_column.indices[by_column.indptr[column] : by_column.indptr[column + 1]]] = True
        return holds

    @cached_property
    def _by_column(self) -> sparse.csc_array:
        return self.matrix.tocsc()

    @cached_property
    def _needs_list(self) -> list[frozenset[int]]:
        return list(self._needs)

    def _add(
        self,
        rows: Ids,
        columns: Ids,
        inputs: Iterable[Inputs],
        own: Iterable[float],
        describe: Describe,
    ) -> None:
        self._blocks.append((len(self._own), describe))
        self._cells.append((rows, columns + len(self._own)))
        last: tuple[Inputs | None, int] = None, 0
        for variables, length in zip(inputs, own, strict=False):
            if variables is not last[0]:
                needs = frozenset[int]().union(*(known.needs for known in variables))
                last = variables, self._needs.setdefault(needs, len(self._needs))
            self._needs_of.append(last[1])
            self._own.append(length)

    def _add_dense(
        self, holds: Mask, choices: Sequence[Inputs], own: float, step: Callable[[Inputs], Steps]
    ) -> None:
        kept = np.flatnonzero(holds[:, self.table.positive].any(axis=1) | self._keep_false)
        columns, rows = np.nonzero(holds[kept])
        chosen = [choices[number] for number in kept.tolist()]
        self._add(rows, columns, chosen, [own] * len(chosen), lambda column: step(chosen[column]))

    def _simplicity(self, branch: tuple[Mode, Inputs]) -> tuple[int, int]:
        needs = frozenset[int]().union(*(known.needs for known in branch[1]))
        return len(needs - self.table.present), len(branch[1])

    def _step(self, declared: Mode, inputs: Inputs) -> Steps:
        return (Step((self.language.link(declared, inputs),), declared.negated),)

    def _add_equalities(self) -> None:
        table = self.table

        def useful(one: TypedVariable, other: TypedVariable) -> bool:
            needs = len((one.needs | other.needs) - table.present)
            most = min(table.room, MAX_NEEDS) if one.is_input and other.is_input else table.room
            return needs <= most and (one.var in table.new or other.var in table.new)

        pairs = [
            p
            for p in combinations(table.known, 2)
            if self.language.comparable(p[0].type, p[1].type) and useful(*p)
        ]
        pairs.sort(
            key=lambda pair: (
                pair[0].is_input and pair[1].is_input,
                len(pair[0].needs | pair[1].needs),
            )
        )
        if pairs := pairs[:MAX_EQUALITIES]:
            one, other = (
                np.array([table.values[pair[side].var] for pair in pairs]) for side in (0, 1)
            )
            self._add_dense(
                (one == other) & (one != MISSING), pairs, EQUATING, partial(self._step, _EQUALS)
            )

    def _add_existence(self) -> None:
        """A determinate literal is a test too, where some bindings have no answer."""
        table = self.table
        partial_ones = [
            known
            for known in table.known
            if known.needs and known.var in table.new and (table.values[known.var] == MISSING).any()
        ]
        if partial_ones:
            holds = np.array([table.values[known.var] != MISSING for known in partial_ones])
            self._add_dense(holds, [(known,) for known in partial_ones], 0, lambda inputs: ())

    def _add_tests(self, variant: Variant) -> None:
        table, declared, database = self.table, variant.mode, self.language.space.database
        fast = (
            declared.goal.indicator in database.tables
            or declared.comparison
            or declared.goal.name == "="
        )
        most = min(
            MAX_TESTS,
            max(50, (MAX_CELLS // 5 if fast else MAX_CALLS) // max(1, len(table.positive))),
        )
        choices = table.choices(variant, range(min(table.room, MAX_NEEDS + 1)), most)
        choices = [inputs for inputs in choices if table.descends(declared, inputs)]
        if choices and declared.constants:
            separately = declared.is_threshold or declared.lazy
            for batch in [[inputs] for inputs in choices] if separately else [choices]:
                self._add_constants(declared, batch)
        elif choices:
            defined, cells, _ = ask(self.language.space, declared, choices, table.values)
            holds = np.zeros(defined.shape, bool)
            holds.ravel()[cells] = True
            if self._may_use(declared):
                holds = defined & ~holds if declared.negated else holds
                self._add_dense(
                    holds, choices, 1 + declared.negated / 4, partial(self._step, declared)
                )

    def _may_use(self, declared: Mode) -> bool:
        """A call that looped or threw has not failed, so its negation is not true."""
        return not (declared.negated and declared.goal.indicator in self.language.troubled)

    def _add_constants(self, declared: Mode, choices: Sequence[Inputs]) -> None:
        space, size = self.language.space, len(self.table.positive)
        constants = self._computed(declared, choices[0]) if declared.computed else None
        defined, cells, answers = ask(space, declared, choices, self.table.values, constants)
        choice, rows = np.divmod(cells, size)
        found = [answers[constant.variable] for constant in declared.constants]
        first, columns = number_rows([choice, *found], len(cells))
        if not len(first) or not self._may_use(declared):
            return
        if declared.negated:
            holds = defined[choice[first]]
            holds[columns, rows] = False
            columns, rows = np.nonzero(holds)
        chosen = [choices[number] for number in choice[first].tolist()]
        values = np.array([ids[first] for ids in found]).T

        def describe(column: int) -> Steps:
            terms = [space.database.symbols.terms[value] for value in values[column]]
            return (Step((self.language.link(declared, chosen[column], terms),), declared.negated),)

        own = 1 + declared.negated / 4 - space.specificity(declared, values)
        self._add(rows, columns, chosen, own.tolist(), describe)

    def _computed(self, declared: Mode, inputs: Inputs) -> list[Ids]:
        """The constants that Aleph's lazy evaluation gives for these bindings."""
        database = self.language.space.database
        rows = np.array([self.table.values[known.var] for known in inputs]).T
        defined = (rows != MISSING).all(axis=1)
        positives, negatives = (
            [tuple(database.symbols.terms[value] for value in row) for row in rows[defined & side]]
            for side in (self.table.positive, ~self.table.positive)
        )
        found = computed_constants(database.program, declared, positives, negatives)
        places = range(len(declared.constants))
        return [database.symbols.ids(row[place] for row in found) for place in places]

    def _add_branch(self, declared: Mode, inputs: Inputs) -> None:
        """A literal with several answers, alone and with each chain of tests on its outputs."""
        table, language = self.table, self.language
        needs = frozenset[int]().union(*(known.needs for known in inputs)) - table.present
        deeper = language.max_depth - max(known.depth for known in inputs)
        columns = np.array([table.values[known.var] for known in inputs])
        defined = np.flatnonzero((columns != MISSING).all(axis=0))
        if not len(defined):
            return
        lookahead = max(0, min(table.room - len(needs) - 1, deeper))
        first, row = number_rows(columns[:, defined], len(defined))
        joins = language.space.joins(declared, list(columns[:, defined[first]]), lookahead)
        if len(joins.length) and lookahead and not declared.constants:
            self.lookahead.append(len(self._own))
        given: list[Var] = [known.var for known in inputs]

        def describe(column: int) -> Steps:
            links: list[Link] = joins.chain(column, given, language.fresh)
            return tuple(Step((link,)) for link in links)

        cells = joins.matrix[row].tocoo()
        own = joins.length.tolist()
        self._add(defined[cells.row], cells.col, [inputs] * len(own), own, describe)
