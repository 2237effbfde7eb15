"""The one search for a clause: a beam over refinements, on weighted examples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ilp.engine.bindings import Bindings, match
from ilp.induction.refinement_matrix import Link, RefinementSpace, incidence
from ilp.induction.scores import Score
from prolog.interning import Floats, Ids, ranges
from prolog.terms import Term, Var, compound, conjunction

_TRIES = 3  # Refinements to try for each place in the beam. Some repeat others, or break a limit.


@dataclass(frozen=True)
class Limits:
    beam: int = 3
    steps: int = 6  # Refinements in a clause.
    sample: int = 3000  # Examples on which refinements are ranked. The best are counted in full.
    lookahead: int = 0  # More places in the beam, for literals that gain nothing by themselves.


class Step(NamedTuple):
    """Literals that are added to a clause, or dropped from it, together."""

    links: tuple[Link, ...]
    negated: bool = False

    @property
    def goals(self) -> tuple[Term, ...]:
        literals = tuple(link.literal for link in self.links)
        return (compound("\\+", conjunction(literals)),) if self.negated else literals

    @property
    def unifies(self) -> bool:
        """True for `A = B`, which is no literal of the final clause: A and B become one."""
        literal = self.links[0].literal
        both_variables = all(isinstance(argument, Var) for argument in literal.args)
        return literal.indicator == ("=", 2) and both_variables and not self.negated


Steps = tuple[Step, ...]


def length(steps: Sequence[Step]) -> int:
    return sum(len(step.links) for step in steps if not step.unifies)


def goals(steps: Sequence[Step]) -> list[Term]:
    return [goal for step in steps for goal in step.goals]


class Partial(Protocol):
    """A partial clause, which knows how it can grow."""

    @property
    def steps(self) -> Steps: ...

    @property
    def covered(self) -> Ids: ...

    @property
    def bindings(self) -> Bindings: ...

    def specializations(self, bindings: Bindings) -> Iterator["Specializations"]:
        """Its refinements, for some of its bindings."""


class Specializations(NamedTuple):
    """Some refinements of one partial clause, as the columns of a matrix."""

    matrix: sparse.csr_array
    rows: Ids  # The row of each binding.
    length: Floats  # The literals that each column adds, and infinity where a limit forbids it.
    refine: Callable[[int, bool], Partial | None]  # From a column, and whether to negate it.
    negatable: bool = False
    lookahead: Sequence[int] = ()  # The columns that only introduce variables.


class Refiner(Protocol):
    """The examples of a search, and the clause with no body."""

    space: RefinementSpace
    examples: Bindings

    @property
    def root(self) -> Partial: ...

    def complete(self, steps: Steps) -> bool:
        """Whether these steps make a clause as they stand."""


@dataclass(frozen=True)
class Node:
    """A partial clause, the summed weights of the examples it covers, and its gain so far."""

    clause: Partial
    sums: Floats
    gain: float
    value: float


class _Proposal(NamedTuple):
    gain: float
    node: Node
    offered: Specializations
    column: int
    negated: bool


@dataclass
class Search:
    refiner: Refiner
    random: np.random.Generator
    watch: Callable[[Node], None] = field(default=lambda node: None)  # Sees each clause scored.

    def clauses(
        self, weights: Floats, score: Score, limits: Limits, seed: int | None = None
    ) -> list[Node]:
        """The clauses that passed through the beam, the best first. Each covers the `seed`."""
        beam = [self._node(self.refiner.root, None, weights, score)]
        pool: list[Node] = []
        for _ in range(limits.steps):
            best = max((node.value for node in pool), default=-np.inf)
            gainers: list[_Proposal] = []
            lookahead: list[_Proposal] = []
            for node in beam:
                if score.ceiling(node.sums, length(node.clause.steps)) > best:
                    self._propose(node, weights, score, limits, seed, gainers, lookahead)
            beam = list(islice(self._children(gainers, weights, score, limits.beam), limits.beam))
            further = self._children(lookahead, weights, score, limits.lookahead, beam)
            beam += islice(further, limits.lookahead)
            pool += beam
        return sorted((node for node in pool if node.value > -np.inf), key=lambda n: -n.value)

    def bindings(self, steps: Sequence[Step], keep: Sequence[Var] = ()) -> Bindings:
        return match(self.refiner.space.database, self.refiner.examples, goals(steps), keep)

    def _node(self, clause: Partial, parent: Node | None, weights: Floats, score: Score) -> Node:
        sums = weights.take(clause.covered, axis=1).sum(axis=1)
        size, gain = length(clause.steps), 0.0
        if parent is not None:
            added = np.array(float(size - length(parent.clause.steps)))
            gain = parent.gain + float(score.gain(sums, added, parent.sums))
        value = float(score.value(sums, size)) if self.refiner.complete(clause.steps) else -np.inf
        node = Node(clause, sums, gain, value)
        self.watch(node)
        return node

    def _children(
        self,
        proposals: list[_Proposal],
        weights: Floats,
        score: Score,
        places: int,
        beside: Sequence[Node] | None = None,
    ) -> Iterator[Node]:
        """The best children that cover different examples or, `beside` a beam, any new ones."""
        seen: set[object] = {id(node.clause) for node in beside or ()}
        for proposal in sorted(proposals, key=lambda proposal: -proposal.gain)[: _TRIES * places]:
            if (clause := proposal.offered.refine(proposal.column, proposal.negated)) is None:
                continue
            child = self._node(clause, proposal.node, weights, score)
            key = child.sums.tobytes() if beside is None else id(clause)
            if key not in seen and (beside is not None or child.gain > proposal.node.gain):
                seen.add(key)
                yield child

    def _propose(
        self,
        node: Node,
        weights: Floats,
        score: Score,
        limits: Limits,
        seed: int | None,
        gainers: list[_Proposal],
        lookahead: list[_Proposal],
    ) -> None:
        bindings, sampled, drawn = self._sample(node, weights, score, limits.sample, seed)
        total = sampled.sum(axis=1)
        for offered in node.clause.specializations(bindings) if len(bindings) else ():
            usable = np.isfinite(offered.length)
            if seed is not None:
                of_seed = offered.rows[drawn[bindings.example] == seed]
                usable &= offered.matrix[of_seed].sum(axis=0) > 0
            size = np.where(usable, offered.length, 0)
            for negated, sums in _sums(offered, bindings, sampled, total):
                gain = np.where(usable, score.gain(sums, size + negated / 2, total), -np.inf)
                if limits.lookahead and not negated:
                    kept = np.where(usable, sums[0], 0)
                    lookahead += (
                        _Proposal(node.gain + min(0, gain[column]), node, offered, column, False)
                        for column in _plateau(offered, bindings, sampled, kept)
                    )
                for column, best in _largest(gain, _TRIES * limits.beam):
                    gainers.append(_Proposal(node.gain + best, node, offered, column, negated))

    def _sample(
        self, node: Node, weights: Floats, score: Score, size: int, seed: int | None
    ) -> tuple[Bindings, Floats, Ids]:
        """About `size` examples drawn by importance: their bindings, renumbered, their weights,
        scaled to stand for all, and their own numbers."""
        bindings, covered = node.clause.bindings, node.clause.covered
        if len(covered) < weights.shape[1]:
            weights = weights.take(covered, axis=1)
        importance = score.importance(weights)
        if np.count_nonzero(importance) > size:
            chance = np.minimum(1, importance * (size / importance.sum()))
            if seed is not None:
                chance[covered == seed] = 1
            drawn = np.flatnonzero(self.random.random(len(chance)) < chance)
            weights = weights.take(drawn, axis=1) / chance[drawn]
        else:
            drawn = np.flatnonzero(importance)
            weights = weights.take(drawn, axis=1)
        starts = np.searchsorted(bindings.example, covered[drawn])
        ends = np.searchsorted(bindings.example, covered[drawn], "right")
        renumbered, rows = ranges(starts, ends - starts)
        return Bindings(renumbered, bindings.take(rows).columns), weights, covered[drawn]


def _sums(
    offered: Specializations, bindings: Bindings, weights: Floats, total: Floats
) -> Iterator[tuple[bool, Floats]]:
    """For each column, and its negation, the weights of the examples with a binding that holds."""

    def weigh(holds: sparse.csr_array) -> Floats:
        transposed = holds.T
        return np.array([transposed @ row for row in weights.astype(np.float32)], float)

    distinct = bindings.firsts()
    distinct[1:] |= offered.rows[1:] != offered.rows[:-1]
    rows, example = offered.rows[distinct], bindings.example[distinct]
    if len(rows) == weights.shape[1]:
        some = every = weigh(offered.matrix[rows])
    else:
        counts = (
            incidence(example, rows, (weights.shape[1], offered.matrix.shape[0])) @ offered.matrix
        )
        always = counts.data == np.repeat(np.bincount(example), np.diff(counts.indptr))
        counts.data[:] = 1
        some = every = weigh(counts)
        if offered.negatable:
            counts.data[:] = always
            every = weigh(counts)
    yield False, some
    if offered.negatable:
        yield True, total[:, None] - every


def _plateau(
    offered: Specializations, bindings: Bindings, weights: Floats, kept: Floats
) -> Iterator[int]:
    """Columns that may gain nothing now and much later: those that only introduce variables, and
    those that keep every positive example and drop the most bindings of negative ones."""
    yield from (column for column in offered.lookahead if kept[column] > 0)
    if len(bindings) > weights.shape[1]:
        negative = np.bincount(offered.rows, weights[1, bindings.example], offered.matrix.shape[0])
        dropped = negative.sum() - offered.matrix.T @ negative
        harmless = kept > weights[0].sum() * (1 - 1e-5)
        worth = harmless * (dropped - 1e-3) / (1 + offered.length)
        yield from (column for column, _ in _largest(worth, 2))


def _largest(values: Floats, wanted: int) -> Iterator[tuple[int, float]]:
    """The largest positive values and their places, which are overwritten. Ties go to the first."""
    for _ in range(min(wanted, len(values))):
        best = int(np.argmax(values))
        if not values[best] > 0:
            return
        yield best, float(values[best])
        values[best] = 0
