"""Weighted clauses by gradient boosting (Friedman 2001), with Newton steps.

The examples of a group compete in a softmax with one another and with "none of them". In a group
of one, that is logistic regression.
"""

from dataclasses import dataclass, field

import numpy as np

from ilp.induction.rules import Rule
from ilp.induction.scores import Newton
from ilp.induction.search import Limits, Search
from prolog.interning import Floats, Ids, Mask


@dataclass(frozen=True)
class Boosting:
    rounds: int = 200
    limits: Limits = field(default_factory=lambda: Limits(beam=1, steps=3, sample=1500))
    rate: float = 0.5
    ridge: float = 3.0
    literal_cost: float = 0.01  # The share of a clause's gain that each literal costs.
    min_gain: float = 0.05
    max_step: float = 3.0


def weighted_clauses(
    search: Search, positive: Mask, group: Ids, count: Floats, settings: Boosting
) -> list[Rule]:
    """The first clause has no conditions. Each example stands for `count` of its kind."""
    score = Newton(settings.ridge, settings.literal_cost)
    prior = float(np.log((positive.sum() + 0.5) / (count[~positive].sum() + 0.5)))
    everything = np.arange(len(positive))
    odds = np.exp(prior) * count
    rules = {everything.tobytes(): Rule((), everything, prior)}
    for _ in range(settings.rounds):
        found = search.clauses(derivatives(odds, positive, group), score, settings.limits)
        if not found:
            continue
        best = found[0]
        if best.value < settings.min_gain:
            break
        covered = best.clause.covered
        step = settings.rate * float(
            score.step(best.sums).clip(-settings.max_step, settings.max_step)
        )
        odds[covered] *= np.exp(step)
        same = rules.get(covered.tobytes(), Rule(best.clause.steps, covered, 0.0))
        rules[covered.tobytes()] = Rule(same.steps, covered, same.strength + step)
    return list(rules.values())


def derivatives(odds: Floats, positive: Mask, group: Ids) -> Floats:
    """The slope and curvature of the log-likelihood that each group chooses a positive, if any."""
    chance = odds / (1 + np.bincount(group, odds))[group]
    right = np.flatnonzero(positive)
    slope = -chance
    slope[right] += odds[right] / np.bincount(group[right], odds[right])[group[right]]
    return np.array([slope, chance * (1 - chance)])
