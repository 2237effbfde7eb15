"""CRYSTAL: definitions that start as one example each, and are unified with their neighbours.

Soderland, Fisher, Aseltine and Lehnert, "CRYSTAL: inducing a conceptual dictionary" (1995).

A definition is a set of constraints, each one of the shared `Elements`. An example satisfies every
sort above its own, so to intersect two sets is to climb to the common ancestor.
"""

from dataclasses import replace

import numpy as np

from ilp.induction.clauses import Steps
from ilp.induction.scores import Information
from ilp.learners.problem import Learned, TupleProblem, by_confidence
from ilp.learners.shared.elements import Elements, Rows
from ilp.tasks.modes import mode
from prolog.interning import Floats, Ids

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
    elements, positives, group = instances.elements, instances.positives, instances.group
    least = min(LEAST_COVERAGE, 1 + len(np.unique(group)) // 20)
    dictionary: dict[Rows, Ids] = {}
    waiting = np.ones(len(positives), bool)
    for seed in problem.random.permutation(len(positives))[:MOST_SEEDS]:
        if not waiting[seed]:
            continue
        definition = np.array(sorted(elements.of(positives[seed])), np.intp)
        while (unified := _generalised(instances, definition)) is not None:
            definition = unified
        covered = elements.rows(definition.tolist())
        right = np.isin(positives, elements.unpack(covered))
        if len(np.unique(group[right])) >= least and instances.error(covered) <= TOLERANCE:
            waiting &= ~right
            dictionary.setdefault(covered, definition)
    rules = [(instances.steps(d.tolist()), instances.confidence(c)) for c, d in dictionary.items()]
    return by_confidence(rules, problem)


def _generalised(instances: "_Instances", definition: Ids) -> Ids | None:
    """Unify a definition with the most similar example that keeps its error within tolerance."""
    shared = instances.of_positives[:, definition].toarray().astype(bool)
    relaxations = len(definition) - shared.sum(axis=1)
    nearest = np.argsort(relaxations, kind="stable")
    for other in nearest[relaxations[nearest] > 0][:NEIGHBOURS]:
        unified: Ids = definition[shared[other]]
        if instances.error(instances.elements.rows(unified.tolist())) <= TOLERANCE:
            return unified
    return None


class _Instances:
    """The examples, and the constraints that each satisfies."""

    def __init__(self, problem: TupleProblem) -> None:
        modes = [*problem.without(_NOT_CONSTRAINTS.split()).modes]
        if any(each.goal.name == "role" for each in modes):
            modes.append(_OTHER_CONSTITUENTS)
        chains, rows, count = replace(problem, modes=modes).sample()
        self.elements, positive = Elements(chains), problem.examples.positive[rows]
        self.positives = np.flatnonzero(positive)
        self.group = problem.examples.group[rows][positive]
        self.of_positives = self.elements.by_row[self.positives].tocsc()
        self._right, self._negative_weight = self.elements.pack(positive), count.max()
        self._score = Information(positive.sum() / count.sum(), M, 0)

    def error(self, covered: Rows) -> float:
        right, wrong = self._sums(covered)
        return float(wrong / (right + wrong))

    def confidence(self, covered: Rows) -> float:
        return float(self._score.precision(self._sums(covered)))

    def steps(self, definition: list[int]) -> Steps:
        """A greedy choice of few constraints that exclude the same negatives as the whole set."""
        rows, length = self.elements.rows, self.elements.length
        unwanted, kept = rows(()) & ~rows(definition) & ~self._right, []
        holds = {n: rows([n]) for n in definition}
        while unwanted:
            *_, best = min(((holds[n] & unwanted).bit_count(), length[n], n) for n in definition)
            kept.append(best)
            unwanted &= holds[best]
        return tuple(map(self.elements.step, sorted(kept)))

    def _sums(self, covered: Rows) -> Floats:
        right = (covered & self._right).bit_count()
        return np.array([right, (covered.bit_count() - right) * self._negative_weight])
