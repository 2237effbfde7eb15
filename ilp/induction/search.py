"""The one search for a clause: a beam over refinements, on weighted examples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, permutations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilp.induction.bindings import Bindings, match
from ilp.induction.database import JoinTooLarge
from ilp.induction.refinements import Link, Refinements, RefinementSpace, incidence
from ilp.induction.scores import Score
from prolog.interning import Floats, Ids, ranges
from prolog.terms import Term, Var, compound, conjunction


@dataclass(frozen=True)
class Limits:
    beam: int = 3
    steps: int = 6  # Refinements in a clause.
    sample: int = 3000  # Examples on which refinements are ranked. The best are counted in full.


class Step(NamedTuple):
    """One refinement of a clause."""

    links: tuple[Link, ...]
    negated: bool

    @property
    def goals(self) -> tuple[Term, ...]:
        literals = tuple(link.literal for link in self.links)
        return (compound("\\+", conjunction(literals)),) if self.negated else literals


class Variable(NamedTuple):
    type: str
    depth: int
    testable: bool  # False where a chain from an earlier variable already reaches its tests.


@dataclass(frozen=True)
class Node:
    """A partial clause, with its bindings and the summed weights of the examples it covers."""

    steps: tuple[Step, ...]
    variables: Mapping[Var, Variable]
    bindings: Bindings
    sums: Floats
    gain: float = 0.0

    @property
    def length(self) -> int:
        return sum(len(step.links) for step in self.steps)


class _Proposal(NamedTuple):
    gain: float
    node: Node
    refinements: Refinements
    inputs: tuple[Var, ...]
    column: int
    negated: bool


@dataclass
class Search:
    """Finds clauses about some examples, given as bindings of the head's variables."""

    space: RefinementSpace
    examples: Bindings
    types: Mapping[Var, str]
    random: np.random.Generator
    _fresh: Iterator[Var] = field(default_factory=lambda: (Var(f"V{n}") for n in count()))

    def clauses(self, weights: Floats, score: Score, limits: Limits) -> list[Node]:
        """The clauses that passed through the beam, the best first."""
        beam, pool = [self._root(weights)], []
        for _ in range(limits.steps):
            proposals = [p for node in beam for p in self._proposals(node, weights, score, limits)]
            proposals.sort(key=lambda proposal: -proposal.gain)
            beam = self._distinct_children(proposals, weights, score, limits.beam)
            pool += beam
        return sorted(pool, key=lambda node: -float(score.value(node.sums, node.length)))

    def bindings(self, steps: Sequence[Step], keep: Sequence[Var] = ()) -> Bindings:
        body = [goal for step in steps for goal in step.goals]
        return match(self.space.database, self.examples, body, keep)

    def _root(self, weights: Floats) -> Node:
        variables = {var: Variable(kind, 0, True) for var, kind in self.types.items()}
        return Node((), variables, self.examples, weights.sum(axis=1))

    def _distinct_children(
        self, proposals: Sequence[_Proposal], weights: Floats, score: Score, wanted: int
    ) -> list[Node]:
        children: dict[bytes, Node] = {}
        for proposal in proposals[: 2 * wanted]:
            links = proposal.refinements.chain(proposal.column, proposal.inputs, self._fresh)
            step = Step(tuple(links), proposal.negated)
            try:
                child = self._child(proposal.node, step, proposal.inputs, weights, score)
            except JoinTooLarge:
                continue
            if child.gain > proposal.node.gain:
                children.setdefault(child.sums.tobytes(), child)
            if len(children) == wanted:
                break
        return list(children.values())

    def _child(
        self, node: Node, step: Step, inputs: Sequence[Var], weights: Floats, score: Score
    ) -> Node:
        variables = dict(node.variables)
        related = {arg.type for declared in self.space.relations for arg in declared.inputs}
        depth = max(variables[var].depth for var in inputs)
        for link in () if step.negated else step.links:
            depth += 1
            for var, kind in link.outputs.items():
                testable = not link.mode.determinate or len(link.mode.inputs) > 1
                if depth <= self.space.depth and (testable or kind in related):
                    variables[var] = Variable(kind, depth, testable)
        bindings = match(self.space.database, node.bindings, step.goals, variables)
        sums = weights.take(bindings.covered(), axis=1).sum(axis=1)
        gain = float(score.gain(sums, np.array(float(len(step.links))), node.sums))
        return Node((*node.steps, step), variables, bindings, sums, node.gain + gain)

    def _proposals(
        self, node: Node, weights: Floats, score: Score, limits: Limits
    ) -> Iterator[_Proposal]:
        bindings, sampled = self._sample(node.bindings, weights, score, limits.sample)
        total = sampled.sum(axis=1)
        for refinements, rows, inputs in self._options(node, bindings):
            some, every = _sums(refinements.matrix, rows, bindings.example, sampled)
            for negated, sums in (False, some), (True, total[:, None] - every):
                length = refinements.length + negated / 2
                for column, gain in _largest(score.gain(sums, length, total), 2 * limits.beam):
                    yield _Proposal(node.gain + gain, node, refinements, inputs, column, negated)

    def _options(
        self, node: Node, bindings: Bindings
    ) -> Iterator[tuple[Refinements, Ids, tuple[Var, ...]]]:
        """Each matrix of refinements that applies, its row for each binding, and its inputs."""
        if not len(bindings):
            return
        for var, variable in node.variables.items():
            if variable.testable:
                yield *self.space.tests(variable.type, bindings.columns[var]), (var,)
        for declared in self.space.relations:
            wanted = [argument.type for argument in declared.inputs]
            for inputs in permutations(node.variables, len(wanted)):
                if [node.variables[var].type for var in inputs] == wanted:
                    columns = [bindings.columns[var] for var in inputs]
                    yield self.space.joins(declared, columns), np.arange(len(bindings)), inputs

    def _sample(
        self, bindings: Bindings, weights: Floats, score: Score, size: int
    ) -> tuple[Bindings, Floats]:
        """About `size` examples, drawn by importance, renumbered, and weighted to stand for all."""
        covered = bindings.covered()
        if len(covered) < weights.shape[1]:
            weights = weights.take(covered, axis=1)
        importance = score.importance(weights)
        if np.count_nonzero(importance) > size:
            chance = np.minimum(1, importance * (size / importance.sum()))
            drawn = np.flatnonzero(self.random.random(len(chance)) < chance)
            weights = weights.take(drawn, axis=1) / chance[drawn]
        else:
            drawn = np.flatnonzero(importance)
            weights = weights.take(drawn, axis=1)
        starts = np.searchsorted(bindings.example, covered[drawn])
        ends = np.searchsorted(bindings.example, covered[drawn], "right")
        renumbered, rows = ranges(starts, ends - starts)
        return Bindings(renumbered, bindings.take(rows).columns), weights


def _sums(
    matrix: sparse.csr_array, rows: Ids, example: Ids, weights: Floats
) -> tuple[Floats, Floats]:
    """For each column, the weights of the examples in which some binding holds, and every one."""

    def weigh(holds: sparse.csr_array) -> Floats:
        return np.array([row @ holds for row in weights.astype(np.float32)], float)

    if len(rows) == weights.shape[1]:
        sums = weigh(matrix[rows])
        return sums, sums
    counts = incidence(example, rows, (weights.shape[1], matrix.shape[0])) @ matrix
    every = counts.data == np.repeat(np.bincount(example), np.diff(counts.indptr))
    counts.data[:] = 1
    some = weigh(counts)
    counts.data[:] = every
    return some, weigh(counts)


def _largest(values: Floats, wanted: int) -> Iterator[tuple[int, float]]:
    """The largest positive values and their places, which are overwritten. Ties go to the first."""
    for _ in range(min(wanted, len(values))):
        best = int(np.argmax(values))
        if values[best] <= 0:
            return
        yield best, float(values[best])
        values[best] = 0
