"""The joins give SWI-Prolog's answers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database
from ilp.tasks.program import PrologProgram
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
    program = PrologProgram()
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
    program, tables = PrologProgram(), Tables()
    program.add("loop(X) :- flag(calls, N, N + 1), repeat, X < 0.")
    with Database(tables, program) as database:
        program.prolog.limits = program.prolog.limits.but(inferences=1000)
        with pytest.raises(SortalError, match=r"loop\(0\) did not finish"):
            database.solve(compound("loop", X), {X: tables.symbols.ids(range(500))}, 500)
        assert program.prolog.solutions("flag(calls, N, N)") == [{"N": 1}]
