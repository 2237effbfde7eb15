"""Boosted clauses: many short ones, whose weights add up to a candidate's log odds.

Friedman, "Greedy function approximation: a gradient boosting machine" (2001), with a clause in
place of each tree.
"""

from ilp.induction.boosting import Boosting, WeightedClause, compressed, weighted_clauses
from ilp.induction.clauses import readable_body
from ilp.learners.problem import Learned, TupleProblem


def boost(problem: TupleProblem) -> list[Learned]:
    search, rows, count = problem.search()
    positive, group = problem.examples.positive[rows], problem.examples.group[rows]
    rules = weighted_clauses(search, positive, group, count, Boosting())
    return learned(
        compressed(rules, positive, group, count, problem.clauses or len(rules)), problem
    )


def learned(rules: list[WeightedClause], problem: TupleProblem) -> list[Learned]:
    """The prior, and then the clauses from the heaviest down."""
    rules = sorted(rules, key=lambda rule: (bool(rule.steps), -rule.strength))
    head = problem.examples.types
    return [Learned(readable_body(rule.steps, head), "weight", rule.strength) for rule in rules]
