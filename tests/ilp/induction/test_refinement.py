"""The matrices of refinements give SWI-Prolog's answers."""

import math
from itertools import product

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ilp.induction.background import Background
from ilp.induction.foil_loop import SearchLimits
from ilp.induction.problem import RelationalProblem
from ilp.tasks.judging import judge
from prolog import compound

MODES = """\
:- modeh(1, t(+n, +n)).
:- modeb(*, edge(+n, -n)).
:- modeb(*, colour(+n, #c)).
:- modeb(*, not(colour(+n, #c))).
:- modeb(*, not(edge(+n, +n))).
:- modeb(1, size(+n, -s)).
:- modeb(1, (+s) >= (#s)).
size(N, S) :- N > 0, S is N mod 3.
"""
nodes = st.integers(0, 4)


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(nodes, nodes), min_size=4, max_size=9),
    st.lists(st.tuples(nodes, st.sampled_from("ab")), min_size=2, max_size=6),
)
def test_the_coverage_of_a_refinement_is_that_of_its_clause_in_prolog(task, edges, colours):
    facts = [compound("edge", *row) for row in edges] + [compound("colour", *r) for r in colours]
    examples = [compound("t", *pair) for pair in product(range(5), repeat=2)]
    graph = task(MODES + "".join(f"{fact}.\n" for fact in facts), examples[::2], examples[1::2])
    seen = []
    problem = RelationalProblem(
        graph, Background(graph, math.inf, 1000), np.random.default_rng(0), seen.append
    )
    problem.sample_examples(~problem.positive)
    problem.set_lookahead_budget(10**6)
    problem.best_clause(problem.positive, problem.score(4), SearchLimits(beam=6, lookahead=6))
    for candidate in seen:
        verdict = judge(graph, [candidate.clause])
        counts = verdict.true_positives, verdict.false_positives
        assert (candidate.positives, candidate.negatives) == counts, candidate.clause
