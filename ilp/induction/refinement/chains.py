"""Refinement by chains of literals, each of which takes an output of the one before it.

`RefinementSpace` has a sparse matrix for each type, with a row for each value and a column for each
chain that can start there, so that one product scores every constant, threshold and sort. `Chains`
is the refinement operator that adds such a chain, or its negation, to a clause. It suits many
examples with few relations among the variables.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database, JoinTooLarge
from ilp.induction.clauses import Link, Specializations, Step, Steps
from ilp.tasks.modes import COMPARISONS, Argument, Mode, sort_tests
from prolog.interning import Floats, Ids, Mask, number_rows
from prolog.terms import Term, Var, fresh_variables

if TYPE_CHECKING:
    from sorts import Hierarchy

MAX_THRESHOLDS = 10  # Quantiles to start from. Pruning then sweeps every value.
MAX_TRIAL_CONSTANTS = 30  # Constants to try for a goal that cannot enumerate them.
SORT_TIE_BREAK = 1e-3  # Of sorts with equal scores, prefer the most specific.


@dataclass(frozen=True)
class _Block:
    """The columns of one mode alone, or of one mode followed by a chain on one output."""

    mode: Mode
    constants: Ids  # One row for each distinct choice of constants.
    choice: Ids  # For each column, its row of constants.
    onward: "tuple[Argument, Refinements, Ids] | None"  # For each column, the chain that follows.


class Refinements:
    """A matrix with 1 where a row satisfies a refinement, and the literals behind each column."""

    def __init__(
        self, rows: int, parts: Sequence[tuple[sparse.csr_array, Floats, _Block]], terms: list[Term]
    ) -> None:
        empty = sparse.csr_array((rows, 0), dtype=np.float32)
        self.matrix = sparse.hstack([empty, *(part[0] for part in parts)], format="csr")
        self.length: Floats = np.concatenate([[], *(part[1] for part in parts)])
        self._blocks = [part[2] for part in parts]
        self._starts = np.cumsum([0, *(len(block.choice) for block in self._blocks)])
        self._terms = terms

    def starts_with(self, chosen: Callable[[Mode], bool]) -> Mask:
        """Which columns have a first literal whose mode is chosen."""
        return np.repeat([chosen(block.mode) for block in self._blocks], np.diff(self._starts))

    def chain(self, column: int, inputs: Sequence[Var], fresh: Iterator[Var]) -> list[Link]:
        number = int(np.searchsorted(self._starts, column, side="right")) - 1
        block, column = self._blocks[number], column - self._starts[number]
        constants = (self._terms[value] for value in block.constants[block.choice[column]])
        link = Link.of(block.mode, inputs, constants, fresh)
        if block.onward is None:
            return [link]
        output, inner, columns = block.onward
        passed = list(link.outputs)[block.mode.outputs.index(output)]
        return [link, *inner.chain(columns[column], [passed], fresh)]


@dataclass
class _Domain:
    """The values seen for a type, with their counts and their support (see `admit`)."""

    values: Ids
    count: Floats
    support: Floats

    @cached_property
    def _row(self) -> Ids:
        row = np.full(self.values.max(initial=-1) + 2, -1)
        row[self.values] = np.arange(len(self.values))
        return row

    def rows(self, values: Ids) -> Ids:
        """The place of each value, or -1."""
        return self._row.take(values, mode="clip")


class RefinementSpace:
    """The refinements that some modes allow, over the values that the search has seen."""

    def __init__(
        self,
        database: Database,
        modes: Sequence[Mode],
        hierarchy: "Hierarchy | None",
        lookahead: int,
        depth: int,
    ) -> None:
        self.database, self.hierarchy = database, hierarchy
        self.lookahead, self.depth = lookahead, depth
        if hierarchy is not None and ("isa", 2) in database.tables:
            tests = sort_tests(arg.type for each in modes for arg in each.arguments)
            modes = [*modes, *(test for test in tests if test not in modes)]
        self.relations = [declared for declared in modes if len(declared.inputs) > 1]
        self._tests: dict[str, list[Mode]] = defaultdict(list)
        for declared in modes:
            if len(declared.inputs) == 1 and not (declared.negated or declared.computed):
                self._tests[declared.inputs[0].type].append(declared)
        self._domains: dict[str, _Domain] = {}
        self._built: dict[tuple[str, int], Refinements] = {}

    def admit(self, kind: str, values: Ids, support: Floats | None = None) -> None:
        """Add values to the domain of a type, and the values that modes reach from them.

        A refinement gets a column only if the support of the values that satisfy it adds up to 1.
        """
        arrivals = {kind: [(values, np.ones(len(values)) if support is None else support)]}
        for _ in range(self.depth + self.lookahead + 1):
            reached: dict[str, list[tuple[Ids, Floats]]] = defaultdict(list)
            for name, batches in arrivals.items():
                new = self._extend_domain(name, *map(np.concatenate, zip(*batches, strict=True)))
                for declared in self._tests[name]:
                    if declared.outputs and len(new):
                        _, answers = self.answers(declared, [new])
                        for output in declared.outputs:
                            found = answers[output.variable]
                            reached[output.type].append((found, np.ones(len(found))))
            arrivals = reached

    def tests(
        self, kind: str, values: Ids, lookahead: int | None = None
    ) -> tuple[Refinements, Ids]:
        """The refinements of one variable, and the row of each of its values."""
        level = self._height(kind, self.lookahead if lookahead is None else lookahead)
        domain = self._domains.get(kind)
        if domain is None or (domain.rows(values) < 0).any():
            self.admit(kind, values)
            domain = self._domains[kind]
        if (kind, level) not in self._built:
            inputs = [domain.values]
            parts = [
                part
                for declared in self._tests[kind]
                for part in self._parts(declared, inputs, domain.support, level, domain.count)
            ]
            refinements = Refinements(len(domain.values), parts, self.database.symbols.terms)
            if domain is not self._domains[kind]:  # Looking ahead found new values of this type.
                return refinements, domain.rows(values)
            self._built[kind, level] = refinements
        return self._built[kind, level], domain.rows(values)

    def joins(self, declared: Mode, inputs: Sequence[Ids], lookahead: int) -> Refinements:
        """The refinements that start with a mode, for each row of its inputs."""
        ones = np.ones(len(inputs[0]))
        parts = list(self._parts(declared, inputs, ones, min(lookahead, self.lookahead), ones))
        return Refinements(len(ones), parts, self.database.symbols.terms)

    def sort_counts(self, rows: Ids, values: Ids, size: int) -> tuple[sparse.csr_array, Ids]:
        """For each of `size` rows, how many of its values have each sort, and those sorts."""
        (test,) = sort_tests(["any"])
        answer, found = self.answers(test, [values])
        sorts, column = np.unique(found[test.constants[0].variable], return_inverse=True)
        ones = np.ones(len(answer), np.float32)
        return sparse.csr_array((ones, (rows[answer], column)), (size, len(sorts))), sorts

    def _height(self, kind: str, limit: int) -> int:
        """How far, up to the limit, a chain can look ahead from this type."""
        if limit == 0:
            return 0
        onward = {output.type for declared in self._tests[kind] for output in declared.outputs}
        return max((1 + self._height(name, limit - 1) for name in onward), default=0)

    def _extend_domain(self, kind: str, values: Ids, support: Floats) -> Ids:
        old = self._domains.get(kind, _Domain(np.empty(0, np.intp), np.empty(0), np.empty(0)))
        new = np.flatnonzero(np.bincount(values[old.rows(values) < 0]))
        if len(new) or kind not in self._domains:
            merged, place = np.unique(np.concatenate([old.values, values]), return_inverse=True)
            count = np.bincount(place, np.concatenate([old.count, np.ones(len(values))]))
            total = np.bincount(place, np.concatenate([old.support, support]))
            self._domains[kind] = _Domain(merged, count, total)
            self._built = {key: built for key, built in self._built.items() if key[0] != kind}
        return new

    def answers(
        self, declared: Mode, inputs: Sequence[Ids], count: Floats | None = None
    ) -> tuple[Ids, dict[Var, Ids]]:
        """The outputs and constants of a mode, for each row of its inputs."""
        if declared.is_threshold:
            return self._thresholds(declared, inputs[0], count)
        if declared.lazy:
            return self.with_constants(declared, inputs, self._trial_constants(declared, inputs))
        return self._solve(declared, dict(zip(declared.inputs, inputs, strict=True)))

    def with_constants(
        self, declared: Mode, inputs: Sequence[Ids], constants: Sequence[Ids]
    ) -> tuple[Ids, dict[Var, Ids]]:
        """The answers of a mode when each row of inputs is tried with each row of constants."""
        row, choice = np.divmod(np.arange(len(inputs[0]) * len(constants[0])), len(constants[0]))
        given = {arg: ids[row] for arg, ids in zip(declared.inputs, inputs, strict=True)}
        given |= {arg: ids[choice] for arg, ids in zip(declared.constants, constants, strict=True)}
        held, answers = self._solve(declared, given)
        return row[held], answers | {arg.variable: given[arg][held] for arg in declared.constants}

    def _trial_constants(self, declared: Mode, inputs: Sequence[Ids]) -> list[Ids]:
        """Values of each constant's type, or else of the inputs, spread over their range."""
        count = len(declared.constants)
        most = max(2, round((MAX_TRIAL_CONSTANTS * count) ** (1 / count)))
        choices = (self.spread(constant.type, inputs, most) for constant in declared.constants)
        return [grid.ravel() for grid in np.meshgrid(*choices)]

    def spread(self, kind: str, otherwise: Sequence[Ids], most: int) -> Ids:
        """Up to `most` evenly spaced values of a type, or if it has none, of these columns."""
        domain = self._domains.get(kind)
        values = np.unique(np.concatenate(otherwise)) if domain is None else domain.values
        values = values[np.argsort(self.database.magnitudes(values), kind="stable")]
        return values[np.linspace(0, len(values) - 1, min(most, len(values)), dtype=int)]

    def _solve(self, declared: Mode, given: dict[Argument, Ids]) -> tuple[Ids, dict[Var, Ids]]:
        known = {argument.variable: ids for argument, ids in given.items()}
        size = max(map(len, given.values()), default=1)
        try:
            return self.database.solve(declared.goal, known, size)
        except JoinTooLarge:
            none = np.empty(0, np.intp)
            return none, {argument.variable: none for argument in declared.arguments}

    def _thresholds(
        self, declared: Mode, values: Ids, count: Floats | None
    ) -> tuple[Ids, dict[Var, Ids]]:
        """A comparison's answers, with its constants taken at quantiles of the values."""
        numbers = self.database.ranks(values, declared)
        order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
        if np.count_nonzero(np.diff(numbers[order])) >= MAX_THRESHOLDS:
            share = np.arange(1.0, len(order) + 1) if count is None else np.cumsum(count[order])
            quantiles = np.linspace(0, share[-1], MAX_THRESHOLDS + 2)[1:-1]
            order = order[np.searchsorted(share, quantiles)]
        cuts, first = np.unique(values[order], return_index=True)
        sides = numbers[:, None], numbers[order[first]][None, :]
        rows, chosen = np.nonzero(COMPARISONS[str(declared.comparison)](*sides))
        return rows, {declared.constants[0].variable: cuts[chosen]}

    def _parts(
        self, declared: Mode, inputs: Sequence[Ids], support: Floats, lookahead: int, count: Floats
    ) -> Iterator[tuple[sparse.csr_array, Floats, _Block]]:
        rows, answers = self.answers(declared, inputs, count)
        if not len(rows):
            return
        first, choice = number_rows((answers[c.variable] for c in declared.constants), len(rows))
        constants = np.array([answers[c.variable][first] for c in declared.constants], np.intp)
        constants = constants.reshape(-1, len(first)).T
        length = 1 - self.specificity(declared, constants)
        alone = sparse.eye_array(len(first), dtype=np.float32, format="csr")
        matrix, kept = _compose(rows, choice, alone, support)
        yield matrix, length[kept], _Block(declared, constants, kept, None)
        for output in declared.outputs if lookahead else ():
            inner, row_of = self.tests(output.type, answers[output.variable], lookahead - 1)
            if not len(inner.length):
                continue
            pairs, pair = number_rows([choice, row_of], len(rows))
            onward, owner, column = _side_by_side(inner.matrix[row_of[pairs]], choice[pairs])
            matrix, kept = _compose(rows, pair, onward, support)
            if (back := inner.starts_with(partial(self._leads_back, declared, output))).any():
                useful = ~back[column[kept]]
                matrix, kept = matrix[:, np.flatnonzero(useful)], kept[useful]
            block = _Block(declared, constants, owner[kept], (output, inner, column[kept]))
            yield matrix, 1 + inner.length[column[kept]], block

    def _leads_back(self, first: Mode, output: Argument, second: Mode) -> bool:
        """True if the second literal, on this output of the first, can only find the same fact."""
        predicate, place = first.goal.indicator, first.places.get(output)
        if (
            self.depth
            or second.goal.indicator != predicate
            or predicate not in self.database.tables
        ):
            return False
        if place is None or second.places.get(second.inputs[0]) != place:
            return False
        keys = self.database.tables.rows[predicate][:, place]
        return len(np.unique(keys)) == len(keys)

    def specificity(self, declared: Mode, constants: Ids) -> Floats:
        if self.hierarchy is None or declared.goal.indicator != ("isa", 2) or not constants.size:
            return np.zeros(len(constants))
        sorts = (self.database.symbols.terms[value] for value in constants[:, 0])
        above = [len(self.hierarchy.closure(str(s))) if s in self.hierarchy else 0 for s in sorts]
        return SORT_TIE_BREAK * np.minimum(above, 100)


def _side_by_side(matrix: sparse.csr_array, group: Ids) -> tuple[sparse.csr_array, Ids, Ids]:
    """Give each group of rows its own copy of the columns that it uses."""
    width = matrix.shape[1]
    code = np.repeat(group, np.diff(matrix.indptr)) * width + matrix.indices
    if group.max() * width >= 10**7:
        codes, columns = np.unique(code, return_inverse=True)
    else:
        used = np.zeros((group.max() + 1) * width, bool)
        used[code] = True
        codes, columns = np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[code]
    spread = sparse.csr_array((matrix.data, columns, matrix.indptr), (len(group), len(codes)))
    return spread, *np.divmod(codes, max(width, 1))


def _compose(
    rows: Ids, via: Ids, onward: sparse.csr_array, support: Floats
) -> tuple[sparse.csr_array, Ids]:
    """Join each row to the rows of `onward` that it reaches. Drop columns of low support."""
    reach = incidence(rows, via, (len(support), onward.shape[0]))
    kept = np.flatnonzero((support @ reach) @ onward >= 1 - 1e-9)
    product = reach @ (onward if len(kept) == onward.shape[1] else onward[:, kept])
    product.data[:] = 1
    return product, kept


def incidence(rows: Ids, columns: Ids, shape: tuple[int, int]) -> sparse.csr_array:
    """A matrix with 1 at each of these places, which come in row order."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=shape[0]))])
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, columns.astype(np.int32), starts.astype(np.int32)), shape)


def nonzero(matrix: sparse.csr_array | sparse.csc_array, number: int) -> Ids:
    """The places of the entries in one row of a CSR matrix, or in one column of a CSC matrix."""
    places: Ids = matrix.indices[matrix.indptr[number] : matrix.indptr[number + 1]]
    return places


class _Variable(NamedTuple):
    type: str
    depth: int
    testable: bool  # False where a chain from an earlier variable already reaches its tests.


@dataclass
class Chains:
    space: RefinementSpace
    examples: Bindings
    types: Mapping[Var, str]
    negation: bool = True  # Whether a chain may be negated.
    fresh: Iterator[Var] = field(default_factory=lambda: fresh_variables(()))

    @cached_property
    def root(self) -> "_Clause":
        variables = {var: _Variable(kind, 0, True) for var, kind in self.types.items()}
        return _Clause(self.space, self.negation, self.fresh, (), variables, self.examples)

    def complete(self, steps: Steps) -> bool:
        return True


@dataclass
class _Clause:
    """It does not refer to its `Chains`: a cycle would keep a finished search's matrices alive."""

    space: RefinementSpace
    negation: bool
    fresh: Iterator[Var]
    steps: Steps
    variables: Mapping[Var, _Variable]
    bindings: Bindings

    @cached_property
    def covered(self) -> Ids:
        return self.bindings.covered()

    def specializations(self, bindings: Bindings) -> Iterator[Specializations]:
        space = self.space
        for var, variable in self.variables.items():
            if variable.testable:
                yield self._offer(*space.tests(variable.type, bindings.columns[var]), [var])
        for declared in space.relations:
            wanted = [argument.type for argument in declared.inputs]
            for inputs in permutations(self.variables, len(wanted)):
                if [self.variables[var].type for var in inputs] == wanted:
                    columns = [bindings.columns[var] for var in inputs]
                    joins = space.joins(declared, columns, space.lookahead)
                    yield self._offer(joins, np.arange(len(bindings)), inputs)

    def _offer(self, refinements: Refinements, rows: Ids, inputs: Sequence[Var]) -> Specializations:
        refine = partial(self._refined, refinements, inputs)
        return Specializations(refinements.matrix, rows, refinements.length, refine, self.negation)

    def _refined(
        self, refinements: Refinements, inputs: Sequence[Var], column: int, negated: bool
    ) -> "_Clause | None":
        space = self.space
        step = Step(tuple(refinements.chain(column, inputs, self.fresh)), negated)
        variables = dict(self.variables)
        related = {argument.type for declared in space.relations for argument in declared.inputs}
        start = max(variables[var].depth for var in inputs)
        for depth, link in enumerate(() if negated else step.links, start + 1):
            for var, kind in link.outputs.items():
                testable = not link.mode.determinate or len(link.mode.inputs) > 1
                if depth <= space.depth and (testable or kind in related):
                    variables[var] = _Variable(kind, depth, testable)
        try:
            bindings = match(space.database, self.bindings, step.goals, variables)
        except JoinTooLarge:
            return None
        return _Clause(space, self.negation, self.fresh, (*self.steps, step), variables, bindings)
