"""The joins and the matrices give SWI-Prolog's answers."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database
from ilp.induction.background import Background
from ilp.induction.foil_loop import SearchLimits
from ilp.induction.problem import RelationalProblem
from ilp.tasks.judging import judge
from ilp.tasks.program import Program
from prolog import SortalError, Var, compound
from prolog.interning import Tables
from prolog.terms import conjunction, variables

VALUES = [0, 1, 2, 1.0]
X, Y, Z = Var("X"), Var("Y"), Var("Z")
values = st.sampled_from(VALUES)
arguments = st.sampled_from([X, Y, Z, X, Y, *VALUES])


def literals(name, arity):
    return st.builds(lambda args: compound(name, *args), st.tuples(*[arguments] * arity))


plain = literals("p", 1) | literals("q", 2) | literals("r", 3) | literals("rule", 2)
comparison = st.builds(compound, st.sampled_from(["<", ">=", "=", "\\=="]), st.just(X), values)
choice = st.builds(compound, st.just("memberchk"), arguments, st.tuples(values, values))
bodies = st.lists(
    plain | comparison | choice | plain.map(lambda g: compound("\\+", g)), min_size=1, max_size=4
)


@pytest.fixture(scope="module")
def program():
    program = Program()
    program.add(":- dynamic p/1, q/2, r/3.\nrule(A, B) :- q(A, C), q(C, B).")
    yield program
    program.close()


@given(st.tuples(*(st.lists(st.tuples(*[values] * n), max_size=9) for n in (1, 2, 3))), bodies)
def test_match_agrees_with_prolog(program, relations, body):
    tables, prolog = Tables(), program.prolog
    for arity, (name, rows) in enumerate(zip("pqr", relations, strict=True), 1):
        prolog.retract(compound(name, *[Var("_")] * arity))
        prolog.add_facts(name, rows, arity)
        tables.add_terms(name, arity, rows)
    kept = variables((X, *(g for g in body if g.name != "\\+")))
    found = match(
        Database(tables, program), Bindings.of({X: tables.symbols.ids(VALUES)}), body, kept
    )
    ours = zip(*([tables.symbols.terms[n] for n in found.columns[v]] for v in kept), strict=True)
    answers = prolog.solutions(conjunction((compound("member", X, tuple(VALUES)), *body)))
    assert set(map(repr, ours)) == {repr(tuple(row[v.name] for v in kept)) for row in answers}


def test_a_loop_ends_a_batch_at_its_first_call():
    program, tables = Program(), Tables()
    program.add("loop(X) :- flag(calls, N, N + 1), repeat, X < 0.")
    with Database(tables, program) as database:
        program.prolog.limits = program.prolog.limits.but(inferences=1000)
        with pytest.raises(SortalError, match=r"loop\(0\) did not finish"):
            database.solve(compound("loop", X), {X: tables.symbols.ids(range(500))}, 500)
        assert program.prolog.solutions("flag(calls, N, N)") == [{"N": 1}]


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
