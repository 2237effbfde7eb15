"""BWI: boosted detectors of a filler's two boundaries, and a histogram of its length.

Freitag and Kushmerick, "Boosted wrapper induction" (2000). Each detector and each bar of the
histogram is a weighted clause, so a span's odds are a product: fore * aft * length.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import brentq

from ilp.engine.bindings import Bindings
from ilp.induction.clauses import Specializations, Step, Steps
from ilp.induction.foil_loop import Search, SearchLimits
from ilp.learners.problem import Learned, SlotProblem
from ilp.learners.shared.windows import END, START, Condition, Windows, window
from ilp.models.rule_set import SPAN
from prolog.interning import Floats, Ids, Mask
from prolog.terms import compound

ROUNDS = 100
PREFIX, SUFFIX = 4, 3  # Tokens outside the boundary, and inside it.
LOOKAHEAD = SearchLimits(beam=1, steps=4, sample=1000)
SMOOTHING = 3  # Added to a detector's hits and misses, in fillers of average weight.
UNSEEN_LENGTH = 0.5  # The pseudo-count of each bar of the length histogram.

Detector = frozenset[Condition]


def bwi(problem: SlotProblem) -> list[Learned]:
    windows, candidates = Windows(problem), problem.examples.candidates
    lengths = candidates.last - candidates.first + 1
    clauses, total = [], np.zeros(windows.size)
    for side in START, END:
        for detector, weight in adaboost(windows, side).items():
            clauses.append(Learned(windows.goals(detector), "weight", weight))
            total[windows.mask(detector)] += weight
    for length, fillers in enumerate(np.bincount(lengths[problem.examples.positive]).tolist()):
        if fillers:
            weight = float(np.log1p(fillers / UNSEEN_LENGTH))
            clauses.append(Learned((compound("token_count", SPAN, length),), "weight", weight))
            total[lengths == length] += weight
    return [Learned((), "weight", _prior(problem, total)), *clauses]


def adaboost(windows: Windows, side: str) -> dict[Detector, float]:
    """Detectors of one boundary, the most confident first."""
    right, wrong = windows.boundaries(side)
    detectors = _Detectors(windows, side, np.flatnonzero(right | wrong), right)
    search = Search(detectors, windows.problem.random)
    weights = np.array([right, wrong], float)[:, detectors.rows]
    smoothing = SMOOTHING / (2 * right.sum())
    confidence: dict[Detector, float] = {}
    for _ in range(ROUNDS if wrong.any() else 0):
        weights /= 2 * weights.sum(axis=1, keepdims=True)  # Give each class half of the weight.
        if not (found := search.clauses(weights, _Balance(), LOOKAHEAD)):
            break
        best, (hits, misses) = found[0].clause, found[0].sums
        assert isinstance(best, _Pattern)
        step = float(np.log((hits + smoothing) / (misses + smoothing))) / 2
        weights[:, best.covered] *= np.exp([[-step], [step]])
        confidence[best.detector] = confidence.get(best.detector, 0) + step
    return dict(sorted(confidence.items(), key=lambda pair: -pair[1]))


def _prior(problem: SlotProblem, total: Floats) -> float:
    """The intercept at which the training data get about as many answers as they have fillers."""
    examples = problem.examples
    group = np.unique(examples.group, return_inverse=True)[1]
    wanted = len(np.unique(group[examples.positive])) - 0.5

    def surplus(prior: float) -> float:
        odds = np.bincount(group, np.exp(np.minimum(total + prior, 50)))
        return float((odds / (1 + odds)).sum() - wanted)

    return float(brentq(surplus, -total.max() - 50, 50 - total.min()))


class _Balance:
    """√W+ - √W-, over the weights of the right and the wrong boundaries that are detected."""

    def value(self, sums: Floats, length: Floats | float) -> Floats:
        roots = np.sqrt(np.maximum(sums, 0))
        value: Floats = roots[0] - roots[1]
        return value

    def gain(self, sums: Floats, length: Floats, before: Floats) -> Floats:
        return self.value(sums, 0) - self.value(before, 0) - 1e-6

    def ceiling(self, sums: Floats, length: float) -> float:
        return float(np.sqrt(sums[0]))

    def importance(self, weights: Floats) -> Floats:
        total: Floats = weights.sum(axis=0)
        return total


class _Detectors:
    """The patterns that the search can grow: one more token or wildcard at a time."""

    def __init__(self, windows: Windows, side: str, rows: Ids, right: Mask) -> None:
        self.windows, self.space, self.rows = windows, windows.space, rows
        self.examples = Bindings.of({SPAN: np.arange(len(rows))})
        self.conditions: list[Condition] = []
        blocks = []
        for place in window(side, PREFIX, SUFFIX):
            matrix = windows.matrix(place)
            tests = np.flatnonzero(matrix[right].sum(axis=0) >= min(2, right.sum()))
            blocks.append(matrix[rows][:, tests])
            self.conditions += [Condition(place, test) for test in tests.tolist()]
        self.matrix = sparse.hstack(blocks, format="csr")

    @cached_property
    def root(self) -> "_Pattern":
        return _Pattern(self, frozenset(), self.examples.example)

    def complete(self, steps: Steps) -> bool:
        return True


@dataclass(frozen=True)
class _Pattern:
    detectors: _Detectors
    detector: Detector
    covered: Ids
    steps: Steps = ()

    @property
    def bindings(self) -> Bindings:
        return Bindings(self.covered, {SPAN: self.covered})

    def specializations(self, bindings: Bindings) -> Iterator[Specializations]:
        matrix = self.detectors.matrix
        yield Specializations(
            matrix, bindings.columns[SPAN], np.ones(matrix.shape[1]), self._extended
        )

    def _extended(self, column: int, negated: bool) -> "_Pattern":
        windows, condition = self.detectors.windows, self.detectors.conditions[column]
        holds = windows.mask([condition])[self.detectors.rows[self.covered]]
        steps = (*self.steps, Step(tuple(windows.links(condition))))
        return _Pattern(self.detectors, self.detector | {condition}, self.covered[holds], steps)
