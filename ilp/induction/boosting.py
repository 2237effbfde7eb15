"""Weighted clauses by gradient boosting (Friedman 2001), with Newton steps.

The examples of a group compete in a softmax with one another and with "none of them". In a group
of one, that is logistic regression.
"""

from dataclasses import dataclass

import numpy as np

from ilp.induction.rules import Rule
from ilp.induction.scores import Newton
from ilp.induction.search import Limits, Search
from prolog.interning import Floats, Ids, Mask


@dataclass(frozen=True)
class Boosting:
    clauses: int = 250
    limits: Limits = Limits(beam=1, steps=3, sample=1500)
    rate: float = 0.5
    ridge: float = 3.0
    literal_cost: float = 0.01
    min_gain: float = 0.05
    max_step: float = 3.0
    refit: float = 0.0


def boost(search: Search, positive: Mask, group: Ids, settings: Boosting) -> list[Rule]:
    """Weighted clauses. The first has no conditions, and its weight is the prior."""
    score = Newton(settings.ridge, settings.literal_cost)
    prior = float(np.log((positive.sum() + 0.5) / ((~positive).sum() + 0.5)))
    total = np.full(len(positive), prior)
    rules = {b"": Rule((), np.arange(len(positive)), prior)}
    for _ in range(settings.clauses):
        weights = derivatives(total, positive, group)
        found = search.clauses(weights, score, settings.limits)
        if not found:
            continue
        best = found[0]
        if score.value(best.sums, best.length) < settings.min_gain:
            break
        covered = best.bindings.covered()
        step = settings.rate * float(
            np.clip(score.step(best.sums), -settings.max_step, settings.max_step)
        )
        total[covered] += step
        same = rules.get(covered.tobytes(), Rule(best.steps, covered, 0.0))
        rules[covered.tobytes()] = Rule(same.steps, covered, same.strength + step)
    return list(rules.values())


def derivatives(total: Floats, positive: Mask, group: Ids) -> Floats:
    """The slope and curvature of the log-likelihood that each group chooses a positive, if any."""
    odds = np.exp(np.clip(total, -50, 50))
    chance = odds / (1 + np.bincount(group, odds))[group]
    right = np.flatnonzero(positive)
    slope = -chance
    slope[right] += odds[right] / np.bincount(group[right], odds[right])[group[right]]
    return np.array([slope, chance * (1 - chance)])
