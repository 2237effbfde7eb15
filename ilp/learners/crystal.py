"""CRYSTAL: definitions that start as one example each, and are unified with their neighbours.

Soderland, Fisher, Aseltine and Lehnert, "CRYSTAL: inducing a conceptual dictionary" (1995).

A definition is a set of constraints, each a column of the engine's refinement matrices. An example
satisfies every sort above its own, so to intersect two sets is to climb to the common ancestor.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count

import numpy as np
from scipy import sparse

from ilp.engine.bitsets import Bits, pack, tally, unpack
from ilp.induction.clauses import Step, readable_body
from ilp.induction.scores import Information
from ilp.learners.problem import Learned, TupleProblem
from ilp.tasks.modes import mode
from prolog.interning import Floats, Ids, Mask
from prolog.terms import Var

TOLERANCE = 0.3  # The share of errors at which a unification is refused.
NEIGHBOURS = 10  # The most similar definitions to try, before a definition is final.
LEAST_COVERAGE = 3  # The groups of positives, such as documents, that a definition must cover.
MOST_SEEDS = 1000
M = 3.0  # Of the m-estimate that is a definition's confidence.

# Constraints are on the words, heads and sorts of a clause's constituents, and not on layout.
_NOT_CONSTRAINTS = (
    "tag line_opener opener_above opener_below starts_line ends_line crosses_line indented "
    "starts_paragraph ends_paragraph crosses_paragraph line_number paragraph_number "
    "token_count"
)
_OTHER_CONSTITUENTS = mode("filler", "+event", "#role", "-thing")


def crystal(problem: TupleProblem) -> list[Learned]:
    instances = _Instances(problem)
    positives, group = instances.positives, instances.group
    least = min(LEAST_COVERAGE, 1 + len(np.unique(group)) // 20)
    dictionary: dict[bytes, tuple[Ids, float]] = {}
    waiting = np.ones(len(positives), bool)
    for seed in problem.random.permutation(len(positives))[:MOST_SEEDS]:
        if not waiting[seed]:
            continue
        definition = instances.initial(seed)
        while (unified := _generalised(instances, definition)) is not None:
            definition = unified
        covered = instances.covered(definition)
        right = instances.among_positives(covered)
        if len(np.unique(group[right])) >= least and instances.error(covered) <= TOLERANCE:
            waiting &= ~right
            dictionary.setdefault(covered.tobytes(), (definition, instances.confidence(covered)))
    return [
        Learned(readable_body(list(instances.steps(each)), problem.examples.types), "confidence", c)
        for each, c in sorted(dictionary.values(), key=lambda entry: -entry[1])
    ]


def _generalised(instances: "_Instances", definition: Ids) -> Ids | None:
    """Unify a definition with the most similar example that keeps its error within tolerance."""
    shared = instances.of_positives[:, definition].toarray().astype(bool)
    relaxations = len(definition) - shared.sum(axis=1)
    nearest = np.argsort(relaxations, kind="stable")
    for other in nearest[relaxations[nearest] > 0][:NEIGHBOURS]:
        unified: Ids = definition[shared[other]]
        if instances.error(instances.covered(unified)) <= TOLERANCE:
            return unified
    return None


class _Instances:
    """The examples, and the constraints that each satisfies."""

    def __init__(self, problem: TupleProblem) -> None:
        modes = [*problem.without(_NOT_CONSTRAINTS.split()).modes]
        if any(each.goal.name == "role" for each in modes):
            modes.append(_OTHER_CONSTITUENTS)
        search, rows, self._count = replace(problem, modes=modes).search()
        space, columns = search.refiner.space, search.refiner.examples.columns
        tests = {v: space.tests(kind, columns[v]) for v, kind in problem.examples.types.items()}
        self._tests = [(var, refinements) for var, (refinements, _) in tests.items()]
        self._starts = np.cumsum([0, *(len(each.length) for _, each in self._tests)])
        self._length = np.concatenate([each.length for _, each in self._tests])
        matrix = sparse.hstack([each.matrix[own] for each, own in tests.values()], format="csr")
        positive = problem.examples.positive[rows]
        self.positives = np.flatnonzero(positive)
        self.group = problem.examples.group[rows][positive]
        self._rows, self._columns = matrix[self.positives], matrix.tocsc()
        self.of_positives = self._rows.tocsc()
        self._right, self._all = pack(positive), pack(np.ones(len(rows), bool))
        self._score = Information(positive.sum() / self._count.sum(), M, 0)
        self._negative_weight = self._count.max()
        self._holds = cache(self._coverage)

    def initial(self, seed: int) -> Ids:
        constraints: Ids = np.sort(self._rows[[seed]].indices).astype(np.intp)
        return constraints

    def covered(self, definition: Ids) -> Bits:
        bits: Bits = np.bitwise_and.reduce([self._all, *map(self._holds, definition.tolist())])
        return bits

    def among_positives(self, covered: Bits) -> Mask:
        return unpack(covered, len(self._count))[self.positives]

    def error(self, covered: Bits) -> float:
        right, wrong = self._sums(covered)
        return float(wrong / (right + wrong))

    def confidence(self, covered: Bits) -> float:
        return float(self._score.precision(self._sums(covered)))

    def steps(self, definition: Ids) -> Iterator[Step]:
        """A greedy choice of few constraints that exclude the same negatives as the whole set."""
        fresh = (Var(f"V{number}") for number in count())
        bits = np.array([self._holds(column) for column in definition.tolist()])
        unwanted, kept = self._all & ~self.covered(definition) & ~self._right, []
        while unwanted.any():
            best = np.lexsort([self._length[definition], tally(bits & unwanted)])[0]
            kept.append(int(definition[best]))
            unwanted &= bits[best]
        for column in sorted(kept):
            part = int(np.searchsorted(self._starts, column, "right")) - 1
            var, refinements = self._tests[part]
            yield Step(tuple(refinements.chain(column - self._starts[part], [var], fresh)))

    def _sums(self, covered: Bits) -> Floats:
        right = tally(covered & self._right)
        return np.array([right, (tally(covered) - right) * self._negative_weight])

    def _coverage(self, column: int) -> Bits:
        start, end = self._columns.indptr[column : column + 2]
        return pack(self._columns.indices[start:end], len(self._count))
