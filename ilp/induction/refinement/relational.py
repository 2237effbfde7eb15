"""Clauses whose variables relate to one another in any way that the modes allow.

A clause's tests lie in scopes: one for the head's variables, and one more for each literal with
several answers. A test that introduces no such variable only drops rows. Nothing here depends on
the weights of examples, so a clause met again in a later search costs nothing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import JoinTooLarge
from ilp.induction.refinement.determinate import Language, Table, TypedVariable, add_determinate
from ilp.induction.refinement.scopes import Scope
from ilp.induction.rules import unified
from ilp.induction.search import Specializations, Step, Steps, goals, length
from ilp.tasks.task import Bias
from prolog.interning import Ids, Mask
from prolog.terms import Var, variables

# With more bindings than these allow, a literal's outputs are not offered to later literals.
BINDINGS_FOR_AN_EXAMPLE, SPARE_BINDINGS = 6, 4000
SCOPE_CELLS = 30_000  # The work of a scope, however small, counted in cells of its matrix.
MAX_CACHED_CELLS = 30_000_000


class Relational:
    def __init__(
        self,
        language: Language,
        head: Sequence[TypedVariable],
        examples: Bindings,
        positive: Mask,
        bias: Bias,
    ) -> None:
        self.language, self.space = language, language.space
        self.head, self.examples, self.positive, self.bias = head, examples, positive, bias
        self._clauses: dict[frozenset[tuple[Var, int]], _Clause | None] = {}
        self._cells = 0
        self.allowance = 0  # Cells that may still go to literals that gain nothing by themselves.

    @cached_property
    def root(self) -> "_Clause":
        new = {known.var for known in self.head}
        values, room = dict(self.examples.columns), self.language.max_body
        table = Table(self.language, list(self.head), values, self.positive, new, room=room)
        add_determinate(table, is_root=True)
        scope = Scope(table)
        rows = Bindings(self.examples.example, {scope.key: np.arange(len(self.examples))})
        return _Clause(self, frozenset(), (), frozenset(), (scope,), rows)

    def complete(self, steps: Steps) -> bool:
        """A clause must bind each output of its head."""
        unbound = [known.var for known in self.head if not known.is_input]
        bound = variables(tuple(goals([s for s in steps if not s.negated]))) if unbound else ()
        return all(var in bound for var in unbound)

    def within_bias(self, steps: Steps) -> bool:
        bias = self.bias
        if bias.max_variables is None and not bias.variables_of_type:
            return True
        types = {known.var: known.type for known in self.head}
        types |= {v: t for step in steps for link in step.links for v, t in link.outputs.items()}
        same = unified(steps, list(types))
        counts = Counter(kind for var, kind in types.items() if same.get(var, var) == var)
        if any(counts[kind] > most for kind, most in bias.variables_of_type.items()):
            return False
        return bias.max_variables is None or counts.total() <= bias.max_variables

    def refined(
        self, parent: "_Clause", scope: Scope, column: int, negated: bool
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
        self.allowance -= cells


@dataclass
class _Clause:
    refiner: Relational
    key: frozenset[tuple[Var, int]]
    steps: Steps
    present: frozenset[int]
    earlier_scopes: tuple[Scope, ...]
    rows: Bindings  # Before the join with `unopened`, which waits until the clause is refined.
    unopened: Steps = field(default=())

    @cached_property
    def covered(self) -> Ids:
        return self.rows.covered()

    @property
    def bindings(self) -> Bindings:
        return self._opened[1]

    @cached_property
    def _room(self) -> int:
        return self.refiner.language.max_body - length(self.steps)

    def specializations(self, bindings: Bindings) -> Iterator[Specializations]:
        for scope in self._opened[0]:
            lengths = scope.lengths(self.present)
            lengths[np.rint(lengths) > self._room] = np.inf
            refine = partial(self.refiner.refined, self, scope)
            unused = [column for column in scope.lookahead if (scope.key, column) not in self.key]
            lookahead = unused if self.refiner.allowance > 0 else []
            yield Specializations(
                scope.matrix, bindings.columns[scope.key], lengths, refine, False, lookahead
            )

    def refined(
        self, key: frozenset[tuple[Var, int]], scope: Scope, column: int
    ) -> "_Clause | None":
        needs, own = scope.needs(column), scope.steps(column)
        latent = (Step((self.refiner.language.latent[n],)) for n in sorted(needs - self.present))
        steps = (*self.steps, *latent, *own)
        if not self.refiner.within_bias(steps):
            return None
        scopes, bindings = self._opened
        rows = bindings.take(scope.holds(column)[bindings.columns[scope.key]])
        self.refiner.spend(len(rows) * len(scopes))
        opens = any(step.links[0].outputs and not step.negated for step in own)
        return _Clause(self.refiner, key, steps, self.present | needs, scopes, rows, own * opens)

    @cached_property
    def _opened(self) -> tuple[tuple[Scope, ...], Bindings]:
        """The scopes and the bindings, with a scope for the variables of the last refinement."""
        language, last = self.refiner.language, self.earlier_scopes[-1]
        if not self.unopened:
            return self.earlier_scopes, self.rows
        body = goals(self.unopened)
        before, row = last.table, self.rows.columns[last.key]
        given = {
            var: before.values[var][row] for var in variables(tuple(body)) if var in before.values
        }
        new = self._new_variables(before)
        try:
            start = Bindings(np.arange(len(row)), given)
            joined = match(language.space.database, start, body, [known.var for known in new])
        except JoinTooLarge:
            return self.earlier_scopes, self.rows
        most = SPARE_BINDINGS + BINDINGS_FOR_AN_EXAMPLE * len(self.covered)
        if len(joined) > most or len(joined.covered()) < len(row):
            return self.earlier_scopes, self.rows
        rows = self.rows.take(joined.example)
        values = {var: ids[row[joined.example]] for var, ids in before.values.items()}
        table = Table(
            language,
            [*before.known, *new],
            values | dict(joined.columns),
            self.refiner.positive[rows.example],
            {known.var for known in new},
            self.present,
            self._room,
            set(before.determinate),
        )
        add_determinate(table, is_root=False)
        scope = Scope(table)
        self.refiner.spend(SCOPE_CELLS + scope.matrix.nnz + len(rows) * len(table.known))
        columns = {**rows.columns, scope.key: np.arange(len(rows))}
        return (*self.earlier_scopes, scope), Bindings(rows.example, columns)

    def _new_variables(self, before: Table) -> list[TypedVariable]:
        depths = {known.var: known.depth for known in before.known}
        new = []
        for link in (step.links[0] for step in self.unopened):
            depth = 1 + max(depths.get(var, 0) for var in variables(link.literal))
            depths |= dict.fromkeys(link.outputs, depth)
            new += [TypedVariable(var, kind, depth) for var, kind in link.outputs.items()]
        return new
