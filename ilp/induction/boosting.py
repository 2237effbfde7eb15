"""Weighted clauses by gradient boosting (Friedman 2001), with Newton steps.

The examples of a group compete in a softmax with one another and with "none of them". In a group
of one, that is logistic regression.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ilp.induction.clauses import Step
from ilp.induction.foil_loop import Search, SearchLimits
from ilp.induction.scores import Newton
from prolog.interning import Floats, Ids, Mask

REFITS, LAST_REFITS = 2, 20  # Passes over the weights after each chosen clause, and after the last.
DECAY = 0.5  # The L2 penalty in those passes.


@dataclass(frozen=True)
class WeightedClause:
    steps: tuple[Step, ...]
    covered: Ids
    strength: float


@dataclass(frozen=True)
class Boosting:
    rounds: int = 200
    limits: SearchLimits = field(default_factory=lambda: SearchLimits(beam=1, steps=3, sample=1500))
    rate: float = 0.5
    ridge: float = 3.0
    literal_cost: float = 0.01  # The share of a clause's gain that each literal costs.
    min_gain: float = 0.05
    max_step: float = 3.0


def weighted_clauses(
    search: Search,
    positive: Mask,
    group: Ids,
    count: Floats,
    settings: Boosting,
    start: Floats | None = None,
) -> list[WeightedClause]:
    """Learn a clause in each round. `count` is each example's weight, and 0 leaves it out.

    The clauses add to the log odds `start`. Without it, the first has no body and is the prior.
    """
    score = Newton(settings.ridge, settings.literal_cost)
    positive = positive & (count > 0)
    prior = float(np.log((positive.sum() + 0.5) / (count[~positive].sum() + 0.5)))
    everything = np.arange(len(positive))
    odds = np.exp(prior if start is None else start) * count
    rules = {everything.tobytes(): WeightedClause((), everything, prior)} if start is None else {}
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
        same = rules.get(covered.tobytes(), WeightedClause(best.clause.steps, covered, 0.0))
        rules[covered.tobytes()] = WeightedClause(same.steps, covered, same.strength + step)
    return list(rules.values())


def compressed(
    rules: list[WeightedClause], positive: Mask, group: Ids, count: Floats, most: int
) -> list[WeightedClause]:
    """The prior, and the `most` clauses that best approximate all, with refitted weights.

    Forward selection: add the clause that lowers the loss most, refit them all, and repeat.
    """
    if len(rules) <= most + 1:
        return rules
    score, weights = Newton(Boosting.ridge, 0), {0: rules[0].strength}
    odds = np.exp(rules[0].strength) * count
    while len(weights) <= most:
        slopes = derivatives(odds, positive, group)
        left = [number for number in range(len(rules)) if number not in weights]
        sums = np.array([slopes.take(rules[n].covered, axis=1).sum(axis=1) for n in left]).T
        weights[left[int(score.value(sums, 0).argmax())]] = 0.0
        for _ in range(REFITS if len(weights) <= most else LAST_REFITS):
            _refit(weights, rules, odds, positive, group)
    return [replace(rules[number], strength=weight) for number, weight in weights.items()]


def _refit(
    weights: dict[int, float], rules: list[WeightedClause], odds: Floats, positive: Mask, group: Ids
) -> None:
    """A damped Newton step for each weight in turn, the newest first."""
    for number in reversed(weights):
        covered = rules[number].covered
        slope, curvature = derivatives(odds, positive, group).take(covered, axis=1).sum(axis=1)
        pull = DECAY * weights[number] if number else 0.0
        step = float(np.clip((slope - pull) / (curvature + Boosting.ridge), -1, 1))
        weights[number] += step
        odds[covered] *= np.exp(step)


def derivatives(odds: Floats, positive: Mask, group: Ids) -> Floats:
    """The slope and curvature of the log-likelihood that each group picks one of its positives."""
    chance = odds / (1 + np.bincount(group, odds))[group]
    right = np.flatnonzero(positive)
    slope = -chance
    slope[right] += odds[right] / np.bincount(group[right], odds[right])[group[right]]
    return np.array([slope, chance * (1 - chance)])
