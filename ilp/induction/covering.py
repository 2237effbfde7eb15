"""Sorted FOIL (Quinlan 1990): learn a clause, set aside what it covers, and repeat."""

from dataclasses import dataclass

import numpy as np

from ilp.induction.pruning import prune
from ilp.induction.rules import Rule
from ilp.induction.scores import Information
from ilp.induction.search import Limits, Search
from prolog.interning import Ids, Mask


@dataclass(frozen=True)
class Covering:
    clauses: int = 40
    limits: Limits = Limits(beam=3, steps=6)
    m: float = 5.0
    literal_cost: float = 0.005
    min_precision: float = 0.15
    min_positives: float = 2
    decay: float = 0.0
    per_group: bool = False
    final_m: float = 2.0


def cover(
    search: Search, positive: Mask, negative: Mask, group: Ids, settings: Covering
) -> list[Rule]:
    """Clauses for the positive examples. Covering one example of a group covers the group."""
    everything = np.array([positive, negative], float)
    if settings.per_group:
        everything[0] /= np.maximum(1, np.bincount(group, positive))[group]
    weights = everything.copy()
    prior = positive.sum() / (positive.sum() + negative.sum())
    score = Information(prior, settings.m, settings.literal_cost)
    rules: list[Rule] = []
    while len(rules) < settings.clauses and weights[0].sum() >= settings.min_positives:
        found = search.clauses(weights, score, settings.limits)
        if not found:
            break
        steps = prune(search, found[0].steps, weights, score)
        covered = search.bindings(steps).example
        sums = weights[:, covered].sum(axis=1)
        if score.precision(sums) < settings.min_precision or sums[0] < settings.min_positives:
            break
        rules.append(
            Rule(steps, covered, float(score.precision(everything[:, covered].sum(axis=1))))
        )
        weights[0, np.isin(group, group[covered[positive[covered]]])] *= settings.decay
    return rules
