"""Sorted FOIL: a short list of clauses, each with a confidence.

Quinlan, "Learning logical definitions from relations" (1990), with sorts in the search.
"""

import numpy as np

from ilp.induction.covering import Covering, cover
from ilp.induction.rules import readable_body
from ilp.learners.problem import HEAD, Learned, Problem


def foil(problem: Problem) -> list[Learned]:
    search, rows, count = problem.search()
    positive = problem.examples.positive[rows]
    weights = np.array([positive, ~positive]) * count
    rules = cover(search, weights, problem.examples.group[rows], Covering())
    return [Learned(readable_body(rule.steps, HEAD), "confidence", rule.strength) for rule in rules]
