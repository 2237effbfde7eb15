"""The refinement operator for relational tasks, in which any variables may be related.

A `ClauseScope` holds the tests on a group of variables. A clause has one for its head, and one more
for each non-determinate literal. Any other literal only drops rows. Nothing here depends on the
weights of the examples, so a clause that a later search reaches again is taken from the cache.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, product

import numpy as np
from scipy import sparse

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import JoinTooLarge
from ilp.induction.clauses import Link, Specializations, Step, Steps, goals, length, unified
from ilp.induction.refinement.chains import nonzero
from ilp.induction.refinement.determinate import (
    MAX_CALLS,
    MAX_CELLS,
    MISSING,
    HypothesisLanguage,
    Inputs,
    TypedVariable,
    VariableTable,
    add_determinate,
    all_needs,
    call_mode,
)
from ilp.induction.refinement.variants import Variant
from ilp.tasks.modes import Mode, mode, sort_tests
from ilp.tasks.probing import computed_constants
from prolog.interning import Floats, Ids, Mask, number_rows
from prolog.terms import Compound, Var, variables

# With more bindings than these allow, a literal's outputs are not offered to later literals.
BINDINGS_FOR_AN_EXAMPLE, SPARE_BINDINGS = 6, 4000
SCOPE_CELLS = 30_000  # The work of a scope, however small, counted in cells of its matrix.
MAX_CACHED_CELLS = 30_000_000
MAX_NEEDS = 4  # Determinate literals behind one test, unless it gives an output of the head.
MAX_TESTS = 300  # Choices of inputs for one mode, the simplest first.
MAX_EQUALITIES = 1500
MAX_BRANCHES = 48
EQUATING = 0.25  # The length that `A = B` counts for in ranking. It adds no literal.
NEGATING = 0.2  # The length that a negation adds in ranking. Twice this must round to 0.
MAX_UNIVERSAL = 30  # Sorts that every answer of a literal may be asked to have.
_EQUALS = mode("=", "+a", "+a")

Describe = Callable[[int], Steps]
_Key = frozenset[tuple[Var, int]]  # The scope and the column of each refinement in a clause.


class ClauseScope:
    """Every test on a table's variables, as a matrix with a row for each binding and a column for
    each test. With `keep_false`, a test has a column even if it holds for no positive."""

    def __init__(self, table: VariableTable, keep_false: bool = False) -> None:
        self.table, self.language, self._keep_false = table, table.language, keep_false
        self.key = next(self.language.fresh)  # In a clause's bindings, the row in this scope.
        self.lookahead: list[int] = []
        self._cells: list[tuple[Ids, Ids]] = [(np.empty(0, np.intp),) * 2]
        self._own: list[float] = []
        self._bases: list[tuple[int, Ids]] = []  # A first column of negations, and their bases.
        self._needs: dict[frozenset[int], int] = {}
        self._needs_of: list[int] = []
        self._missing: dict[frozenset[int], Floats] = {}
        self._blocks: list[tuple[int, Describe]] = []
        self._described: dict[int, Steps] = {}
        self._add_equalities()
        for variant in self.language.variants:
            if variant.mode.inputs and (variant.mode.negated or not variant.mode.outputs):
                self._add_tests(variant)
        self._add_existence()
        for declared, inputs in sorted(table.branches, key=self._simplicity)[:MAX_BRANCHES]:
            self.language.check_time()
            if table.descends(declared, inputs):
                self._add_branch(declared, inputs)
        self.language.check_time()
        sides = zip(*self._cells, strict=True)
        rows, columns = (np.concatenate(side).astype(np.int32) for side in sides)
        shape = len(table.positive), len(self._own)
        self.matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
        self.matrix.data[:] = 1
        self._own_length, self._needs_index = np.array(self._own), np.array(self._needs_of, int)
        self._cells.clear()
        self.bases = np.full(len(self._own), -1) if self._bases else None
        for start, bases in self._bases:
            assert self.bases is not None
            self.bases[start : start + len(bases)] = bases

    def lengths(self, present: frozenset[int]) -> Floats:
        """The literals that each column adds to a clause that has these determinate ones."""
        if present not in self._missing:
            self._missing[present] = np.array([len(n - present) for n in self._needs], float)
        lengths: Floats = self._own_length + self._missing[present][self._needs_index]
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
        holds = np.zeros(self.matrix.shape[0], bool)
        is_negation = self.bases is not None and (base := self.bases[column]) >= 0
        if is_negation:
            holds[nonzero(self._by_column, base)] = True
        holds[nonzero(self._by_column, column)] = not is_negation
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
        for given, literals in zip(inputs, own, strict=False):
            if given is not last[0]:
                last = given, self._needs.setdefault(all_needs(given), len(self._needs))
            self._needs_of.append(last[1])
            self._own.append(literals)

    def _add_bases(self, defined: Mask, choices: Sequence[Inputs], choice: Ids) -> None:
        """Make the next columns negations: each is true where its choice of inputs is defined,
        except in the rows that it is given. See `Specializations.bases`."""
        first, (columns, rows) = len(self._own), np.nonzero(defined)
        self._add(rows, columns, choices, [np.inf] * len(choices), lambda column: ())
        self._bases.append((len(self._own), first + choice))

    def _add_dense(
        self, holds: Mask, choices: Sequence[Inputs], own: float, step: Callable[[Inputs], Steps]
    ) -> None:
        kept = np.flatnonzero(holds[:, self.table.positive].any(axis=1) | self._keep_false)
        columns, rows = np.nonzero(holds[kept])
        chosen = [choices[number] for number in kept.tolist()]
        self._add(rows, columns, chosen, [own] * len(chosen), lambda column: step(chosen[column]))

    def _simplicity(self, branch: tuple[Mode, Inputs]) -> tuple[int, int]:
        return len(all_needs(branch[1]) - self.table.present), len(branch[1])

    def _step(self, declared: Mode, inputs: Inputs) -> Steps:
        return (Step((self.language.link(declared, inputs),), declared.negated),)

    def _add_equalities(self) -> None:
        table, comparable = self.table, self.language.task.comparable

        def useful(one: TypedVariable, other: TypedVariable) -> bool:
            if one.var not in table.new and other.var not in table.new:
                return False
            most = min(table.room, MAX_NEEDS) if one.is_input and other.is_input else table.room
            return len((one.needs | other.needs) - table.present) <= most

        def complexity(pair: Inputs) -> tuple[bool, int]:
            return pair[0].is_input and pair[1].is_input, len(pair[0].needs | pair[1].needs)

        types = {typed.type for typed in table.vars}
        alike = {pair for pair in product(types, repeat=2) if comparable(*pair)}
        pairs = [p for p in combinations(table.vars, 2) if (p[0].type, p[1].type) in alike]
        if pairs := sorted((p for p in pairs if useful(*p)), key=complexity)[:MAX_EQUALITIES]:
            one, other = (np.array([table.values[p[side].var] for p in pairs]) for side in (0, 1))
            equal = (one == other) & (one != MISSING)
            self._add_dense(equal, pairs, EQUATING, partial(self._step, _EQUALS))

    def _add_existence(self) -> None:
        """A determinate literal is a test too, where some bindings have no answer."""
        table = self.table
        partial_ones = [
            typed
            for typed in table.vars
            if typed.needs and typed.var in table.new and (table.values[typed.var] == MISSING).any()
        ]
        if partial_ones:
            holds = np.array([table.values[typed.var] != MISSING for typed in partial_ones])
            self._add_dense(holds, [(typed,) for typed in partial_ones], 0, lambda inputs: ())

    def _add_tests(self, variant: Variant) -> None:
        table, declared, database = self.table, variant.mode, self.language.space.database
        goal = declared.goal
        fast = goal.indicator in database.tables or declared.comparison or goal.name == "="
        cells_allowed = MAX_CELLS // 5 if fast else MAX_CALLS
        most = min(MAX_TESTS, max(50, cells_allowed // max(1, len(table.positive))))
        choices = table.choices(variant, range(min(table.room, MAX_NEEDS + 1)), most)
        choices = [inputs for inputs in choices if table.descends(declared, inputs)]
        if choices and declared.constants:
            separately = declared.is_threshold or declared.lazy
            for batch in [[inputs] for inputs in choices] if separately else [choices]:
                self._add_constants(declared, batch)
        elif choices:
            defined, cells, _ = call_mode(self.language.space, declared, choices, table.values)
            holds = np.zeros(defined.shape, bool)
            holds.ravel()[cells] = True
            if self._may_use(declared):
                holds = defined & ~holds if declared.negated else holds
                own = 1 + NEGATING * declared.negated
                self._add_dense(holds, choices, own, partial(self._step, declared))
                for inputs in choices if declared.negated and table.room > 1 else ():
                    self._add_sorts_of_answers(declared, inputs)

    def _may_use(self, declared: Mode) -> bool:
        """A call that looped or threw has not failed, so its negation is not true."""
        return not (declared.negated and declared.goal.indicator in self.language.unreliable)

    def _add_constants(self, declared: Mode, choices: Sequence[Inputs]) -> None:
        space, size = self.language.space, len(self.table.positive)
        constants = self._computed(declared, choices[0]) if declared.computed else None
        defined, cells, answers = call_mode(space, declared, choices, self.table.values, constants)
        choice, rows = np.divmod(cells, size)
        found = [answers[constant.variable] for constant in declared.constants]
        first, columns = number_rows([choice, *found], len(cells))
        if not len(first) or not self._may_use(declared):
            return
        if declared.negated:
            self._add_bases(defined, choices, choice[first])
        chosen = [choices[number] for number in choice[first].tolist()]
        values = np.array([ids[first] for ids in found]).T

        def describe(column: int) -> Steps:
            terms = [space.database.symbols.terms[value] for value in values[column]]
            return (Step((self.language.link(declared, chosen[column], terms),), declared.negated),)

        own = 1 + NEGATING * declared.negated - space.specificity(declared, values)
        self._add(rows, columns, chosen, own.tolist(), describe)

    def _computed(self, declared: Mode, inputs: Inputs) -> list[Ids]:
        """The constants that Aleph's lazy evaluation gives for these bindings."""
        database = self.language.space.database
        rows = np.array([self.table.values[typed.var] for typed in inputs]).T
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
        needs = all_needs(inputs) - table.present
        deeper = language.max_depth - max(typed.depth for typed in inputs)
        deeper -= language.task.bias.depth_bounds_tests
        columns = np.array([table.values[typed.var] for typed in inputs])
        defined = np.flatnonzero((columns != MISSING).all(axis=0))
        if not len(defined):
            return
        lookahead = max(0, min(table.room - len(needs) - 1, deeper))
        first, row = number_rows(columns[:, defined], len(defined))
        joins = language.space.joins(declared, list(columns[:, defined[first]]), lookahead)
        if len(joins.length) and lookahead and not declared.constants:
            self.lookahead.append(len(self._own))
        given = [typed.var for typed in inputs]

        def describe(column: int) -> Steps:
            return tuple(Step((link,)) for link in joins.chain(column, given, language.fresh))

        cells = joins.matrix[row].tocoo()
        own = joins.length.tolist()
        self._add(defined[cells.row], cells.col, [inputs] * len(own), own, describe)
        if lookahead and not declared.constants:
            self._add_sorts_of_answers(declared, inputs)

    def _add_sorts_of_answers(self, declared: Mode, inputs: Inputs) -> None:
        """The tests on the sorts of a literal's answers that no chain makes: some answer is not of
        a sort and, if the literal is negated, that no answer or every answer is of it."""
        table, space = self.table, self.language.space
        if space.hierarchy is None or not declared.outputs:
            return
        defined, rows, answers = call_mode(space, declared, [inputs], table.values)
        total = np.bincount(rows, minlength=defined.size)
        for place, output in enumerate(declared.outputs):
            counts, sorts = space.sort_counts(rows, answers[output.variable], defined.size)
            cells = counts.tocoo()
            every = cells.data == total[cells.row]
            add = partial(self._add_sort_tests, declared, inputs, place)
            if not declared.negated:
                add(cells.row[every], sorts[cells.col[every]], True, total[None] > 0)
            elif (total[defined[0]] != 1).any():  # Otherwise the one answer can be tested.
                add(cells.row, sorts[cells.col], False, defined)
                shared = np.bincount(cells.col[every], table.positive[cells.row[every]], len(sorts))
                chosen = np.argsort(-shared, kind="stable")[:MAX_UNIVERSAL]
                chosen = chosen[shared[chosen] > 0]
                rows_with, columns = np.nonzero(counts[:, chosen].toarray() < total[:, None])
                add(rows_with, sorts[chosen[columns]], True, defined)

    def _add_sort_tests(
        self,
        declared: Mode,
        inputs: Inputs,
        place: int,
        rows: Ids,
        sorts: Ids,
        negated: bool,
        base: Mask,
    ) -> None:
        """A literal with a sort test, which may be `negated`, on the output at this place. For
        each sort, the two hold in the rows of `base` but for the `rows` beside that sort."""
        language = self.language
        distinct, columns = np.unique(sorts, return_inverse=True)
        if not len(distinct):
            return
        test = sort_tests([declared.outputs[place].type], negations=True)[negated]

        def describe(column: int) -> Steps:
            link = language.link(declared, inputs)
            sort = language.space.database.symbols.terms[distinct[column]]
            tested = Link.of(test, [list(link.outputs)[place]], [sort], language.fresh)
            if not declared.negated:
                return Step((link,)), Step((tested,), negated)
            (literal,) = Step((tested,), negated).goals
            assert isinstance(literal, Compound)
            return (Step((link, tested._replace(literal=literal)), negated=True),)

        own = 2 + NEGATING * (negated + declared.negated)
        lengths = own - language.space.specificity(test, distinct[:, None])
        self._add_bases(base, [inputs], np.zeros(len(distinct), np.intp))
        self._add(rows, columns, [inputs] * len(distinct), lengths.tolist(), describe)


class RelationalRefiner:
    """The refinement operator for one head. It caches the clauses that it has made."""

    def __init__(
        self,
        language: HypothesisLanguage,
        head: Sequence[TypedVariable],
        examples: Bindings,
        positive: Mask,
    ) -> None:
        self.language, self.space = language, language.space
        self.head, self.examples, self.positive = head, examples, positive
        self._clauses: dict[_Key, _Clause | None] = {}
        self._cells = 0
        self.budget = 0  # The work, in matrix cells, that may still go to lookahead literals.

    @cached_property
    def root(self) -> "_Clause":
        new = {typed.var for typed in self.head}
        values, room = dict(self.examples.columns), self.language.task.max_body
        table = VariableTable(self.language, list(self.head), values, self.positive, new, room=room)
        add_determinate(table, is_root=True)
        scope = ClauseScope(table)
        rows = Bindings(self.examples.example, {scope.key: np.arange(len(self.examples))})
        return _Clause(self, frozenset(), (), frozenset(), (scope,), rows)

    def complete(self, steps: Steps) -> bool:
        """A clause must bind each output of its head."""
        unbound = [typed.var for typed in self.head if not typed.is_input]
        bound = variables(tuple(goals([s for s in steps if not s.negated]))) if unbound else ()
        return all(var in bound for var in unbound)

    def within_bias(self, steps: Steps) -> bool:
        bias = self.language.task.bias
        if bias.max_variables is None and not bias.variables_of_type:
            return True
        types = {typed.var: typed.type for typed in self.head}
        types |= {v: t for step in steps for link in step.links for v, t in link.outputs.items()}
        same = unified(steps, list(types))
        counts = Counter(kind for var, kind in types.items() if same.get(var, var) == var)
        if any(counts[kind] > most for kind, most in bias.variables_of_type.items()):
            return False
        return bias.max_variables is None or counts.total() <= bias.max_variables

    def refined(
        self, parent: "_Clause", scope: ClauseScope, column: int, negated: bool
    ) -> "_Clause | None":
        key = parent.key | {(scope.key, column)}
        if self._cells > MAX_CACHED_CELLS:
            self._clauses.clear()
            self._cells = 0
        if key not in self._clauses:
            self._clauses[key] = parent.refined(key, scope, column)
        return self._clauses[key]

    def spend(self, cells: int) -> None:
        self._cells += cells
        self.budget -= cells


@dataclass
class _Clause:
    refiner: RelationalRefiner
    key: _Key
    steps: Steps
    present: frozenset[int]
    earlier_scopes: tuple[ClauseScope, ...]
    rows: Bindings  # Before the join with `unopened`, which waits until the clause is refined.
    unopened: Steps = ()

    @cached_property
    def covered(self) -> Ids:
        return self.rows.covered()

    @property
    def bindings(self) -> Bindings:
        return self._opened[1]

    @cached_property
    def _room(self) -> int:
        return self.refiner.language.task.max_body - length(self.steps)

    def specializations(self, bindings: Bindings) -> Iterator[Specializations]:
        for scope in self._opened[0]:
            if not scope.matrix.nnz:
                continue
            lengths = scope.lengths(self.present)
            lengths[np.rint(lengths) > self._room] = np.inf
            if not np.isfinite(lengths).any():
                continue
            refine = partial(self.refiner.refined, self, scope)
            unused = [column for column in scope.lookahead if (scope.key, column) not in self.key]
            lookahead = unused if self.refiner.budget > 0 else []
            rows = bindings.columns[scope.key]
            yield Specializations(
                scope.matrix, rows, lengths, refine, False, lookahead, scope.bases
            )

    def refined(self, key: _Key, scope: ClauseScope, column: int) -> "_Clause | None":
        needs, own = scope.needs(column), scope.steps(column)
        determinate = (
            Step((self.refiner.language.determinate[n],)) for n in sorted(needs - self.present)
        )
        steps = (*self.steps, *determinate, *own)
        if (disjointness := self.refiner.language.disjointness) is not None:
            steps = disjointness.without_implied(steps)
        if not self.refiner.within_bias(steps):
            return None
        scopes, bindings = self._opened
        rows = bindings.take(scope.holds(column)[bindings.columns[scope.key]])
        self.refiner.spend(len(rows) * len(scopes))
        opens = any(step.links[0].outputs and not step.negated for step in own)
        unopened = own if opens else ()
        return _Clause(self.refiner, key, steps, self.present | needs, scopes, rows, unopened)

    @cached_property
    def _opened(self) -> tuple[tuple[ClauseScope, ...], Bindings]:
        """The scopes and the bindings, with a scope for the variables of the last refinement."""
        language, last = self.refiner.language, self.earlier_scopes[-1]
        if not self.unopened:
            return self.earlier_scopes, self.rows
        body = goals(self.unopened)
        before, row = last.table, self.rows.columns[last.key]
        given = {v: before.values[v][row] for v in variables(tuple(body)) if v in before.values}
        new = self._new_variables(before)
        try:
            start = Bindings(np.arange(len(row)), given)
            joined = match(language.space.database, start, body, [typed.var for typed in new])
        except JoinTooLarge:
            return self.earlier_scopes, self.rows
        most = SPARE_BINDINGS + BINDINGS_FOR_AN_EXAMPLE * len(self.covered)
        if len(joined) > most or len(joined.covered()) < len(row):
            return self.earlier_scopes, self.rows
        rows = self.rows.take(joined.example)
        values = {var: ids[row[joined.example]] for var, ids in before.values.items()}
        table = VariableTable(
            language,
            [*before.vars, *new],
            values | dict(joined.columns),
            self.refiner.positive[rows.example],
            {typed.var for typed in new},
            self.present,
            self._room,
            dict(before.determinate_calls),
        )
        add_determinate(table, is_root=False)
        scope = ClauseScope(table)
        self.refiner.spend(SCOPE_CELLS + scope.matrix.nnz + len(rows) * len(table.vars))
        columns = {**rows.columns, scope.key: np.arange(len(rows))}
        return (*self.earlier_scopes, scope), Bindings(rows.example, columns)

    def _new_variables(self, before: VariableTable) -> list[TypedVariable]:
        depths = {typed.var: typed.depth for typed in before.vars}
        new = []
        for link in (step.links[0] for step in self.unopened):
            depth = 1 + max(depths.get(var, 0) for var in variables(link.literal))
            depths |= dict.fromkeys(link.outputs, depth)
            new += [TypedVariable(var, kind, depth) for var, kind in link.outputs.items()]
        return new
