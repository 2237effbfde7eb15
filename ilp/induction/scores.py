"""Scores for clauses: FOIL's gain, compression, and the loss reduction of boosting.

Each example carries two weights, and a score sees only their sums over the examples covered.
Covering and boosting use the same search: they differ in the weights and in the score.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from prolog.interning import Floats


class Score(Protocol):
    def value(self, sums: Floats, length: Floats | float) -> Floats:
        """The score of finished clauses. `sums` has the two weights on its first axis."""

    def gain(self, sums: Floats, length: Floats, before: Floats) -> Floats:
        """The gain of refinements that add `length` literals to a clause with sums `before`."""

    def ceiling(self, sums: Floats, length: float) -> float:
        """An upper bound on the value of any refinement of a clause."""

    def importance(self, weights: Floats) -> Floats:
        """Each example's relative chance of being drawn into a sample."""


@dataclass(frozen=True)
class Information:
    """FOIL's gain, and the m-estimate of precision. The weights count positives and negatives."""

    prior: float
    m: float
    literal_cost: float

    def precision(self, sums: Floats) -> Floats:
        right, wrong = np.maximum(sums, 0)  # A negation's sums are differences, with rounding.
        estimate: Floats = (right + self.m * self.prior) / (right + wrong + self.m)
        return estimate

    def value(self, sums: Floats, length: Floats | float) -> Floats:
        return self.precision(sums) - self.literal_cost * length

    def gain(self, sums: Floats, length: Floats, before: Floats) -> Floats:
        bits: Floats = np.log2(self.precision(sums) / self.precision(before))
        gain: Floats = sums[0] * bits * (1 - self.literal_cost * length)
        return gain

    def ceiling(self, sums: Floats, length: float) -> float:
        return float(self.value(sums * [1, 0], length))

    def importance(self, weights: Floats) -> Floats:
        positives, negatives = weights
        share: Floats = positives * negatives.sum() + negatives * positives.sum()
        return share


@dataclass(frozen=True)
class Compression(Information):
    """FOIL's gain, with Progol's value: positives covered, less negatives and literals."""

    negative_cost: float = 1.0
    literal_examples: float = 0.3  # The cost of a literal, in positives.
    noise: float = np.inf
    min_precision: float = 0.0

    def value(self, sums: Floats, length: Floats | float) -> Floats:
        worth = sums[0] - self.negative_cost * sums[1] - self.literal_examples * length
        allowed = (sums[1] <= self.noise) & (sums[0] >= self.min_precision * (sums[0] + sums[1]))
        return np.where(allowed, worth, -np.inf)


@dataclass(frozen=True)
class Newton:
    """The drop in loss from one Newton step. The weights are the loss's slope and curvature."""

    ridge: float
    literal_cost: float

    def step(self, sums: Floats) -> Floats:
        step: Floats = sums[0] / (sums[1] + self.ridge)
        return step

    def value(self, sums: Floats, length: Floats | float) -> Floats:
        drop: Floats = sums[0] * self.step(sums) * (1 - self.literal_cost * length)
        return drop

    def gain(self, sums: Floats, length: Floats, before: Floats) -> Floats:
        return self.value(sums, length) - self.value(before, 0)

    def ceiling(self, sums: Floats, length: float) -> float:
        return np.inf

    def importance(self, weights: Floats) -> Floats:
        size: Floats = np.abs(weights[0]) + weights[1]
        return size
