"""Sorted FOIL: a short list of clauses, each with a confidence.

Quinlan, "Learning logical definitions from relations" (1990), with sorts in the search. Covered
examples keep a part of their weight, as in the weighted covering of subgroup discovery. Clauses
then overlap, and their agreement ranks a document's candidates.
"""

from dataclasses import replace

import numpy as np

from ilp.induction.clauses import readable_body
from ilp.induction.foil_loop import SearchLimits, cover, prune
from ilp.induction.scores import Information
from ilp.learners.problem import Learned, TupleProblem
from prolog.interning import Floats, Mask

CLAUSES, LIMITS = 30, SearchLimits(beam=3, steps=5, sample=2000)
M, CONFIDENCE_M = 5.0, 2.0  # Of the m-estimate: in the search, and for a chosen clause.
LITERAL_COST = 0.02  # The precision that each literal must add.
MIN_PRECISION = 0.15
DECAY = 0.4  # The share of its weight that an example keeps each time it is covered.
PATIENCE = 3  # The poor or repeated clauses that may be skipped before covering stops.


def foil(problem: TupleProblem) -> list[Learned]:
    """Covering one positive example of a group covers them all."""
    search, rows, count = problem.search()
    positive, group = problem.examples.positive[rows], problem.examples.group[rows]
    weights = np.array([positive, ~positive]) * count
    score = Information(weights[0].sum() / weights.sum(), M, LITERAL_COST)
    unexplained, seen = positive.copy(), set()  # Positives that no consistent clause covers yet.

    def learn_clause(left: Floats) -> tuple[Learned | None, Mask]:
        found = search.clauses(left, score, LIMITS)
        steps = prune(search, found[0].clause.steps, left, score) if found else ()
        covered = search.bindings(steps).example
        settled = np.isin(group, group[covered[positive[covered]]])
        poor = score.precision(left[:, covered].sum(axis=1)) < MIN_PRECISION
        if poor or covered.tobytes() in seen:
            return None, settled
        seen.add(covered.tobytes())
        sums = weights[:, covered].sum(axis=1)
        unexplained[settled] &= sums[1] > 0
        confidence = float(replace(score, m=CONFIDENCE_M).precision(sums))
        body = readable_body(steps, problem.examples.types)
        return Learned(body, "confidence", confidence), settled

    clauses = []
    for clause in cover(learn_clause, weights, problem.clauses or CLAUSES, PATIENCE, DECAY):
        clauses.append(clause)
        if not unexplained.any():
            break
    return clauses
