"""Clauses that grow by chains of literals, for many examples with few relations among variables.

The refinements of a variable depend on its value alone, so one matrix for each type serves every
clause. Any chain may be negated.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count, permutations
from typing import NamedTuple

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import JoinTooLarge
from ilp.induction.refinement_matrix import Refinements, RefinementSpace
from ilp.induction.search import Specializations, Step, Steps
from prolog.interning import Ids
from prolog.terms import Var


class _Variable(NamedTuple):
    type: str
    depth: int
    testable: bool  # False where a chain from an earlier variable already reaches its tests.


@dataclass
class Chains:
    space: RefinementSpace
    examples: Bindings
    types: Mapping[Var, str]
    fresh: Iterator[Var] = field(default_factory=lambda: (Var(f"V{n}") for n in count()))

    @cached_property
    def root(self) -> "_Clause":
        variables = {var: _Variable(kind, 0, True) for var, kind in self.types.items()}
        return _Clause(self.space, self.fresh, (), variables, self.examples)

    def complete(self, steps: Steps) -> bool:
        return True


@dataclass
class _Clause:
    """It does not refer to its `Chains`: a cycle would keep a finished search's matrices alive."""

    space: RefinementSpace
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
        return Specializations(refinements.matrix, rows, refinements.length, refine, negatable=True)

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
        return _Clause(space, self.fresh, (*self.steps, step), variables, bindings)
