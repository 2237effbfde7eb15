"""Sorted FOIL (Quinlan 1990): learn a clause, set aside what it covers, and repeat."""

from dataclasses import dataclass, field, replace

import numpy as np

from ilp.induction.pruning import prune
from ilp.induction.rules import Rule
from ilp.induction.scores import Information
from ilp.induction.search import Limits, Search
from prolog.interning import Floats, Ids


@dataclass(frozen=True)
class Covering:
    clauses: int = 40
    limits: Limits = field(default_factory=lambda: Limits(beam=3, steps=5, sample=2000))
    m: float = 5.0  # Of the m-estimate: how many average examples each clause is taken to cover.
    confidence_m: float = 2.0  # The same for the confidence of a chosen clause.
    literal_cost: float = 0.02  # The precision that a literal must earn.
    min_precision: float = 0.2
    patience: int = 3  # Poor clauses that may be passed over before the covering stops.


def cover(search: Search, counts: Floats, group: Ids, settings: Covering) -> list[Rule]:
    """Clauses with confidences. `counts` has a row for positives, and one for negatives.

    Covering one positive example of a group covers them all.
    """
    left = counts.copy()
    score = Information(counts[0].sum() / counts.sum(), settings.m, settings.literal_cost)
    rules: list[Rule] = []
    failures = 0
    while len(rules) < settings.clauses and failures <= settings.patience and left[0].any():
        found = search.clauses(left, score, settings.limits)
        steps = prune(search, found[0].clause.steps, left, score) if found else ()
        covered = search.bindings(steps).example
        if score.precision(left[:, covered].sum(axis=1)) >= settings.min_precision:
            confidence = replace(score, m=settings.confidence_m).precision(
                counts[:, covered].sum(axis=1)
            )
            rules.append(Rule(steps, covered, float(confidence)))
        else:
            failures += 1
        left[0, np.isin(group, group[covered[left[0, covered] > 0]])] = 0
    return rules
