"""Sorted FOIL: a short list of clauses, each with a confidence.

Quinlan, "Learning logical definitions from relations" (1990), with sorts in the search.
"""

import numpy as np

from ilp.induction.covering import Covering, cover
from ilp.induction.rules import readable_body
from ilp.learners.problem import Learned, TupleProblem


def foil(problem: TupleProblem) -> list[Learned]:
    search, rows, count = problem.search()
    positive = problem.examples.positive[rows]
    weights = np.array([positive, ~positive]) * count
    settings = Covering(problem.clauses or Covering.clauses)
    rules = cover(search, weights, problem.examples.group[rows], settings)
    head = problem.examples.types
    return [Learned(readable_body(rule.steps, head), "confidence", rule.strength) for rule in rules]
