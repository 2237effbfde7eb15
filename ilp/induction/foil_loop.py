"""FOIL's loop (Quinlan 1990), which every top-down learner here shares.

`cover` is the outer loop: learn a clause, remove the positives that it covers, and repeat.
`Search.clauses` is the inner loop: specialise a clause by the literals with the highest gain. It is
a beam search on weighted examples, and with a beam of 1 it is FOIL's greedy search. `prune` then
simplifies the clause.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

import numpy as np

from ilp.engine.bindings import Bindings, match
from ilp.engine.subsumption import instance
from ilp.induction.clauses import Link, PartialClause, Specializations, Step, Steps, goals, length
from ilp.induction.scores import Score
from prolog.interning import Floats, Ids, Mask, number_rows, ranges
from prolog.terms import Term, Var, variables

if TYPE_CHECKING:
    from scipy import sparse

    from ilp.induction.refinement.chains import RefinementSpace

Found = TypeVar("Found")
_TRIES = 3  # Refinements to try for each place in the beam. Some repeat others, or break a limit.
_SWEEP_CALLS = 20_000  # For trying the values of a constant that a call cannot enumerate.
_SORT = Var("Sort")


def cover(
    learn_clause: Callable[[Floats], tuple[Found | None, Ids | Mask]],
    weights: Floats,
    most: int,
    patience: float = 0,
    decay: float = 0.0,
) -> Iterator[Found]:
    """Learn up to `most` clauses. `weights` has a row for positives and a row for negatives.

    `learn_clause` takes the weights that are left, and gives a clause and the positives to remove.
    It may fail `patience` times, by giving None. A removed positive keeps `decay` of its weight.
    """
    left, clauses, failures = weights.copy(), 0, 0
    while left[0].any() and clauses < most and failures <= patience:
        clause, covered = learn_clause(left)
        left[0, covered] *= decay
        if clause is None:
            failures += 1
        else:
            clauses += 1
            yield clause


@dataclass(frozen=True)
class SearchLimits:
    beam: int = 3
    steps: int = 6  # Refinements in a clause.
    sample: int = 3000  # Examples on which refinements are ranked. The best are counted in full.
    lookahead: int = 0  # Extra places in the beam for literals that gain nothing by themselves.


class Refiner(Protocol):
    """A refinement operator, with its examples. `root` is the clause with an empty body."""

    space: "RefinementSpace"
    examples: Bindings

    @property
    def root(self) -> PartialClause: ...

    def complete(self, steps: Steps) -> bool:
        """Whether these steps make a valid clause, with every output of the head bound."""


@dataclass(frozen=True)
class Node:
    """A partial clause, the summed weights of the examples it covers, and its gain so far."""

    clause: PartialClause
    sums: Floats
    gain: float
    value: float


class _Proposal(NamedTuple):
    gain: float
    node: Node
    offered: Specializations
    column: int
    negated: bool
    is_lookahead: bool = False


@dataclass
class Search:
    refiner: Refiner
    random: np.random.Generator
    watch: Callable[[Node], None] = field(default=lambda node: None)  # Sees each clause scored.

    def clauses(
        self, weights: Floats, score: Score, limits: SearchLimits, seed: int | None = None
    ) -> list[Node]:
        """The clauses that passed through the beam, the best first. Each covers the `seed`."""
        beam = [self._node(self.refiner.root, None, weights, score)]
        scored: list[Node] = []
        for _ in range(limits.steps):
            best = max((node.value for node in scored), default=-np.inf)
            proposals = [
                proposal
                for node in beam
                if score.ceiling(node.sums, length(node.clause.steps)) > best
                for proposal in self._proposals(node, weights, score, limits, seed)
            ]
            improving = [proposal for proposal in proposals if not proposal.is_lookahead]
            lookahead = [proposal for proposal in proposals if proposal.is_lookahead]
            beam = list(islice(self._children(improving, weights, score, limits.beam), limits.beam))
            further = self._children(lookahead, weights, score, limits.lookahead, beam)
            beam += islice(further, limits.lookahead)
            scored += beam
        return sorted((node for node in scored if node.value > -np.inf), key=lambda n: -n.value)

    def bindings(self, steps: Sequence[Step], keep: Sequence[Var] = ()) -> Bindings:
        return match(self.refiner.space.database, self.refiner.examples, goals(steps), keep)

    def _node(
        self, clause: PartialClause, parent: Node | None, weights: Floats, score: Score
    ) -> Node:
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
        """The best refinements that gain and differ in coverage. For lookahead literals, `beside`
        is the beam so far, and any clause that is not in it is accepted."""
        seen: set[object] = {id(node.clause) for node in beside or ()}
        for proposal in sorted(proposals, key=lambda proposal: -proposal.gain)[: _TRIES * places]:
            if (clause := proposal.offered.refine(proposal.column, proposal.negated)) is None:
                continue
            child = self._node(clause, proposal.node, weights, score)
            key = child.sums.tobytes() if beside is None else id(clause)
            if key not in seen and (beside is not None or child.gain > proposal.node.gain):
                seen.add(key)
                yield child

    def _proposals(
        self, node: Node, weights: Floats, score: Score, limits: SearchLimits, seed: int | None
    ) -> Iterator[_Proposal]:
        """The refinements of a clause that gain most on a sample, and its lookahead literals."""
        bindings, sampled, drawn = self._sample(node, weights, score, limits.sample, seed)
        total = sampled.sum(axis=1)
        for offered in node.clause.specializations(bindings) if len(bindings) else ():
            usable = np.isfinite(offered.length)
            if seed is not None:
                of_seed = offered.rows[drawn[bindings.example] == seed]
                usable &= offered.totals(offered.matrix[of_seed].sum(axis=0)) > 0
            size = np.where(usable, offered.length, 0)
            for negated, sums in _sums(offered, bindings, sampled, total):
                gain = np.where(usable, score.gain(sums, size + negated / 2, total), -np.inf)
                if limits.lookahead and not negated:
                    kept = np.where(usable, sums[0], 0)
                    for column in _lookahead_columns(offered, bindings, sampled, kept):
                        total_gain = node.gain + min(0, gain[column])
                        yield _Proposal(total_gain, node, offered, column, False, is_lookahead=True)
                for column, best in _largest(gain, _TRIES * limits.beam):
                    yield _Proposal(node.gain + best, node, offered, column, negated)

    def _sample(
        self, node: Node, weights: Floats, score: Score, size: int, seed: int | None
    ) -> tuple[Bindings, Floats, Ids]:
        """An importance sample of about `size` covered examples. It gives their renumbered
        bindings, their weights scaled up to the whole set, and their original numbers."""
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
    """For each refinement, and for its negation, the summed weights of the examples it covers."""
    from ilp.induction.refinement.chains import incidence  # It loads scipy, which is slow.

    def weigh(holds: "sparse.csr_array") -> Floats:
        transposed = holds.T
        return np.array([transposed @ row for row in weights.astype(np.float32)], float)

    distinct = bindings.firsts()
    distinct[1:] |= offered.rows[1:] != offered.rows[:-1]
    rows, example = offered.rows[distinct], bindings.example[distinct]
    if len(rows) == weights.shape[1]:
        some = every = weigh(offered.matrix[rows])
    else:
        shape = weights.shape[1], offered.matrix.shape[0]
        counts = incidence(example, rows, shape) @ offered.matrix
        always = counts.data == np.repeat(np.bincount(example), np.diff(counts.indptr))
        counts.data[:] = 1 if offered.bases is None else _decisive(counts, offered.bases)
        some = every = weigh(counts)
        if offered.negatable:
            counts.data[:] = always
            every = weigh(counts)
    yield False, offered.totals(some)
    if offered.negatable:
        yield True, total[:, None] - every


def _decisive(counts: "sparse.csr_array", bases: Ids) -> Mask:
    """Which of the counts of each example's bindings decide a column for that example. A negation
    is false of an example only if it is false of every binding in its base."""
    distinct, place = np.unique(bases, return_inverse=True)
    in_base = counts[:, np.maximum(distinct, 0)].toarray()
    in_base[:, distinct < 0] = 0
    example = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    decisive: Mask = counts.data >= in_base[example, place[counts.indices]]
    return decisive


def _lookahead_columns(
    offered: Specializations, bindings: Bindings, weights: Floats, kept: Floats
) -> Iterator[int]:
    """Refinements that may gain nothing now but enable a gain later: those that only introduce
    variables, and those that keep every positive and drop the most bindings of negatives."""
    yield from (column for column in offered.lookahead if kept[column] > 0)
    if len(bindings) > weights.shape[1]:
        negative = np.bincount(offered.rows, weights[1, bindings.example], offered.matrix.shape[0])
        dropped = negative.sum() - offered.totals(offered.matrix.T @ negative)
        harmless = kept > weights[0].sum() * (1 - 1e-5)
        worth = harmless * (dropped - 1e-3) / (1 + offered.length)
        yield from (column for column, _ in _largest(worth, 2))


def _largest(values: Floats, wanted: int) -> Iterator[tuple[int, float]]:
    """The indices and values of the largest positive entries, which are then set to 0."""
    for _ in range(min(wanted, len(values))):
        best = int(np.argmax(values))
        if not values[best] > 0:
            return
        yield best, float(values[best])
        values[best] = 0


def prune(search: Search, steps: Steps, weights: Floats, score: Score) -> Steps:
    """Drop a literal, or change a sort or a constant, for as long as the score improves.

    Each literal was chosen before the later ones were known, and may no longer be the best.
    """

    def value(body: Steps) -> tuple[float, int]:
        sums = weights.take(search.bindings(body).example, axis=1).sum(axis=1)
        return float(score.value(sums, length(body))), -len(body)

    best = value(steps)
    while True:
        options = [rest for rest in _shorter(steps) if search.refiner.complete(rest)]
        for position, step in enumerate(steps):
            test = step.links[-1]
            if not step.negated and test.literal.indicator == ("isa", 2) and test.mode.constants:
                options += _with_best_sort(search, steps, position, weights, score)
            elif not step.negated and test.mode.is_threshold:
                options += _with_best_threshold(search, steps, position, weights, score)
            elif not step.negated and test.mode.lazy and not test.mode.computed:
                options += _with_best_constants(search, steps, position, weights, score)
        values = [value(option) for option in options]
        if not options or max(values) <= best:
            return steps
        steps, best = options[values.index(max(values))], max(values)


def _shorter(steps: Steps) -> Iterator[Steps]:
    """The clause without each step whose outputs are unused, and then without what only it used."""
    for position, step in enumerate(steps):
        rest = steps[:position] + steps[position + 1 :]
        if not _needed(step, rest):
            yield rest
            bare = rest
            for other in reversed(rest):
                others = tuple(each for each in bare if each is not other)
                if _needed(other, steps) and not _needed(other, bare):
                    bare = others
            if len(bare) < len(rest):
                yield bare


def _needed(step: Step, steps: Steps) -> bool:
    outputs = {var for link in step.links for var in link.outputs}
    others = (other for other in steps if other is not step)
    return bool(outputs) and any(outputs.intersection(variables(other.goals)) for other in others)


def _with_constant(steps: Steps, position: int, constant: Term) -> Steps:
    *links, test = steps[position].links
    changed = Step((*links, Link.of(test.mode, [_tested(steps[position])], [constant], iter(()))))
    return (*steps[:position], changed, *steps[position + 1 :])


def _tested(step: Step) -> Var:
    return variables(step.links[-1].literal)[0]


def _without_test(steps: Steps, position: int) -> Steps:
    lead = [Step(links) for links in [steps[position].links[:-1]] if links]
    return (*steps[:position], *lead, *steps[position + 1 :])


def _with_best_sort(
    search: Search, steps: Steps, position: int, weights: Floats, score: Score
) -> Iterator[Steps]:
    """The clause with the best sort that hill climbing in the hierarchy reaches."""
    space = search.refiner.space
    hierarchy, start = space.hierarchy, steps[position].links[-1].literal.args[1]
    if hierarchy is None or not isinstance(start, str) or start not in hierarchy:
        return
    any_sort = Step(_with_constant(steps, position, _SORT)[position].links[-1:])
    found = search.bindings((*_without_test(steps, position), any_sort), [_SORT])
    ids, which = np.unique(found.columns[_SORT], return_inverse=True)
    sums = np.array([np.bincount(which, row[found.example], len(ids)) for row in weights])
    sorts = [space.database.symbols.terms[number] for number in ids]
    values = dict(zip(sorts, score.value(sums, 0), strict=True))
    here = start
    while near := [
        other
        for other in (*hierarchy.children(here), *hierarchy.parents(here))
        if values.get(other, -np.inf) > values.get(here, -np.inf)
    ]:
        here = max(near, key=values.__getitem__)
    if here != start:
        yield _with_constant(steps, position, here)


def _with_best_constants(
    search: Search, steps: Steps, position: int, weights: Floats, score: Score
) -> Iterator[Steps]:
    """For a test whose constants were drawn from a coarse grid: the clause with the best value
    for each constant in turn, while the others stay as they are."""
    space, (*lead, test) = search.refiner.space, steps[position].links
    declared, given = test.mode, instance(test.mode.goal, test.literal, {})
    if test.outputs or given is None or not declared.inputs:
        return
    inputs = [var for a in declared.inputs if isinstance(var := given[a.variable], Var)]
    found = search.bindings(_without_test(steps, position), inputs)
    if not len(found):
        return
    columns = [found.columns[var] for var in inputs]
    most = _SWEEP_CALLS // len(number_rows(columns, len(found))[0])
    for varied in declared.constants if most > 1 else ():
        tried = space.spread(varied.type, columns, most)
        same = (space.database.symbols.id(given[each.variable]) for each in declared.constants)
        constants = [np.full(len(tried), value) for value in same]
        constants[declared.constants.index(varied)] = tried
        rows, answers = space.with_constants(declared, columns, constants)
        order = np.argsort(tried)
        which = order[np.searchsorted(tried, answers[varied.variable], sorter=order)]
        first, _ = number_rows([found.example[rows], which], len(rows))
        counted = weights[:, found.example[rows[first]]]
        sums = np.array([np.bincount(which[first], row, len(tried)) for row in counted])
        values = score.value(sums, 0)
        best = tried[values == values.max()]
        chosen = {**given, varied.variable: space.database.symbols.terms[best[len(best) // 2]]}
        changed = Step((*lead, test._replace(literal=declared.literal(chosen))))
        yield (*steps[:position], changed, *steps[position + 1 :])


def _with_best_threshold(
    search: Search, steps: Steps, position: int, weights: Floats, score: Score
) -> Iterator[Steps]:
    """The clause with its best threshold. One sorted sweep counts every value."""
    symbols, tested = search.refiner.space.database.symbols, _tested(steps[position])
    declared = steps[position].links[-1].mode
    comparison = str(declared.comparison)
    found = search.bindings(_without_test(steps, position), [tested])
    ids = found.columns[tested]
    rank = search.refiner.space.database.ranks(ids, declared) * (-1 if ">" in comparison else 1)
    order = np.argsort(rank)[: np.count_nonzero(~np.isnan(rank))]
    if not len(order):
        return
    # An example counts from the first of its bindings that passes the threshold.
    counts = np.zeros(len(order), bool)
    counts[np.unique(found.example[order], return_index=True)[1]] = True
    sums = np.cumsum(weights[:, found.example[order]] * counts, axis=1)
    ends = np.flatnonzero(np.append(np.diff(rank[order]) > 0, True))
    if "=" not in comparison:  # The constant is then the first value that is left out.
        ends = ends[:-1]
    if len(ends):
        values = score.value(sums[:, ends], 0)
        best = ends[values == values.max()]
        cut = ids[order[best[len(best) // 2] + ("=" not in comparison)]]
        yield _with_constant(steps, position, symbols.terms[cut])
