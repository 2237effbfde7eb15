"""Sorted FOIL (Quinlan 1990): learn a clause, set aside what it covers, and repeat.

Covered examples keep a part of their weight, as in the weighted covering of subgroup discovery.
Clauses then overlap, and their agreement ranks a document's candidates.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ilp.induction.pruning import prune
from ilp.induction.rules import Rule
from ilp.induction.scores import Information
from ilp.induction.search import Limits, Search
from prolog.interning import Floats, Ids


@dataclass(frozen=True)
class Covering:
    clauses: int = 30
    limits: Limits = field(default_factory=lambda: Limits(beam=3, steps=5, sample=2000))
    m: float = 5.0  # Of the m-estimate: how many average examples each clause is taken to cover.
    confidence_m: float = 2.0  # The same for the confidence of a chosen clause.
    literal_cost: float = 0.02  # The precision that a literal must earn.
    min_precision: float = 0.15
    decay: float = 0.4  # The share of its weight that an example keeps each time it is covered.
    patience: int = 3  # Poor or repeated clauses that may be passed over before the end.


def cover(search: Search, counts: Floats, group: Ids, settings: Covering) -> list[Rule]:
    """Clauses with confidences. `counts` has a row for positives, and one for negatives.

    Covering one positive example of a group covers them all.
    """
    left = counts.copy()
    score = Information(counts[0].sum() / counts.sum(), settings.m, settings.literal_cost)
    confidence = replace(score, m=settings.confidence_m).precision
    rules: dict[bytes, Rule] = {}
    unexplained = counts[0] > 0  # Positives that no faultless clause covers yet.
    failures = 0
    while len(rules) < settings.clauses and failures <= settings.patience and unexplained.any():
        found = search.clauses(left, score, settings.limits)
        steps = prune(search, found[0].clause.steps, left, score) if found else ()
        covered = search.bindings(steps).example
        settled = np.isin(group, group[covered[counts[0, covered] > 0]])
        poor = score.precision(left[:, covered].sum(axis=1)) < settings.min_precision
        if poor or covered.tobytes() in rules:
            failures += 1
        else:
            sums = counts[:, covered].sum(axis=1)
            rules[covered.tobytes()] = Rule(steps, covered, float(confidence(sums)))
            unexplained &= ~settled | (sums[1] > 0)
        left[0, settled] *= settings.decay
    return list(rules.values())
