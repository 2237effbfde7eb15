import math
import pickle
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prolog import (
    Clause,
    Compound,
    KnowledgeBase,
    SortalError,
    String,
    Var,
    compound,
    format_clause,
    format_term,
    quote_atom,
    read_program,
    read_term,
)
from prolog.swi.wire import encode, encode_row
from prolog.terms import identical, substitute, subterms, variables

AWKWARD = r"a B - + * ^ ** : :- ?- --> \+ , ; | ! -> = is mod dynamic table xor $ . [] {} \ # @"
names = st.sampled_from([*AWKWARD.split(), "", "end_of_file", "é"])
constants = st.one_of(
    names,
    st.text(max_size=4),
    st.integers(),
    st.floats(),
    st.builds(String, st.text(max_size=4)),
    st.builds(Var, st.sampled_from(["X", "Y", "_Z"])),
)
terms = st.recursive(
    constants,
    lambda inner: (
        st.builds(Compound, names, st.lists(inner, min_size=1, max_size=2).map(tuple))
        | st.lists(inner, max_size=3).map(tuple)
        | st.builds(compound, st.just("[|]"), inner, st.just(Var("Tail")))
    ),
    max_leaves=8,
)


def normal(term):
    return substitute(term, {var: Var(f"V{n}") for n, var in enumerate(variables(term))})


@pytest.fixture(scope="module")
def kb():
    with KnowledgeBase() as base:
        yield base


@settings(max_examples=400)
@given(terms)
def test_a_printed_term_is_ascii_and_reads_back(term):
    text = format_term(term)
    assert text.isascii()
    assert identical(read_term(text), term), text


@given(st.text())
def test_any_text_is_one_atom(text):
    assert read_term(f"f({quote_atom(text)})") == compound("f", text)


@settings(max_examples=200)
@given(terms)
def test_a_term_comes_back_from_prolog_unchanged(kb, term):
    (answer,) = kb.solutions("Out = In", In=term)
    assert identical(normal(answer["Out"]), normal(term))


@given(st.lists(terms, max_size=4))
def test_the_fast_path_for_rows_agrees_with_the_general_one(row):
    assert encode_row(row) == encode(tuple(row))


@given(terms)
def test_each_subterm_is_written_where_its_position_says(term):
    text = f"% é\nf({format_term(compound('g', term))})."
    pending = [read_program(text)[0].position]
    for position in pending:
        assert identical(read_term(text[position.start : position.end]), position.term)
        pending.extend(position.args)


@pytest.mark.parametrize(
    "text",
    [
        "f(a, b)",
        r"\+ goal",
        r"\+ (a, b)",
        "N =< 3",
        "[n1-m1, 'N 2'-m2|Rest]",
        "X is (A+1)*B- -1",
        "a -> b ; c",
        "mode(+person, -word)",
        "f(-(1), -1, _, _)",
        '{"text"}',
    ],
)
def test_terms_are_printed_as_people_write_them(text):
    assert format_term(read_term(text)) == text


@given(names)
def test_any_atom_can_be_a_goal(name):
    clause = Clause("head", (name, name))
    assert read_program(format_clause(clause))[0].clause == clause


def test_a_long_body_is_packed_into_lines():
    body = tuple(compound(f"literal_number_{n}", Var("X")) for n in range(6))
    assert format_clause(Clause(compound("p", Var("X"), Var("Y")), body)) == (
        "p(X, _) :-\n"
        "    literal_number_0(X), literal_number_1(X), literal_number_2(X), literal_number_3(X),\n"
        "    literal_number_4(X), literal_number_5(X)."
    )


clause_variables = st.builds(Var, st.sampled_from(["X", "Y", "Z", "_W", "_v", "not a name"]))
goals = st.recursive(
    st.builds(compound, st.just("e"), clause_variables, clause_variables),
    lambda inner: (
        st.builds(compound, st.just("\\+"), inner)
        | st.builds(compound, st.sampled_from([",", ";", "->"]), inner, inner)
    ),
    max_leaves=4,
)
bodies = st.lists(goals, min_size=1, max_size=3).map(tuple)


@settings(max_examples=8)
@given(st.lists(bodies, min_size=30, max_size=30))
def test_printed_clauses_draw_no_warning_from_plain_swipl(some_bodies):
    program = "\n".join(format_clause(Clause(compound("p", Var("X")), b)) for b in some_bodies)
    command = [
        "swipl",
        "-q",
        "-f",
        "none",
        "-g",
        "load_files(p, [stream(user_input)])",
        "-t",
        "halt",
    ]
    assert subprocess.run(command, input=program, capture_output=True, text=True).stderr == ""


@given(bodies)
def test_printing_a_clause_keeps_its_meaning(kb, body):
    kb.declare("e", 2)
    kb.retract("e(_, _)")
    kb.add("e(1, 2). e(2, 3). e(3, 3).")
    kb.add(Clause(compound("before", Var("X")), body))
    kb.add(format_clause(Clause(compound("after", Var("X")), body)))
    try:
        assert kb.solutions("before(X)") == kb.solutions("after(X)")
    finally:
        kb.retract("before(_)")
        kb.retract("after(_)")


def test_integers_and_floats_are_different_terms():
    assert len({compound("f", 1), compound("f", 1.0), compound("f", 1)}) == 2
    assert compound("f", (1,)) != compound("f", (1.0,))
    assert compound("f", math.nan) == compound("f", float("nan"))


def test_deep_terms_work_up_to_the_limit_and_are_refused_past_it(kb):
    term = 0
    for _ in range(5_000):
        term = compound("s", term)
    assert {term} == {read_term(format_term(term))} == {kb.solutions("X = Y", Y=term)[0]["X"]}
    for depth in (20_000, 300_000):
        with pytest.raises(SortalError):
            read_term("s(" * depth + "0" + ")" * depth)
    assert read_term("still_working") == "still_working"


def test_huge_integers_survive():
    assert read_term(format_term(-(10**5000))) == -(10**5000)


def test_what_is_not_a_term_is_refused():
    with pytest.raises(SortalError, match="None is not a Prolog term"):
        format_term(compound("f", None))
    with pytest.raises(SortalError, match="not valid Unicode"):
        quote_atom("\udc80")


def test_each_anonymous_variable_is_distinct():
    first, second, named = read_term("f(_, _, _1).").args
    assert len({first, second, named}) == 3 and named == Var("_1")


@pytest.mark.parametrize("text", ["", "% only a comment", "a. b.", "f(", "a b"])
def test_read_term_wants_exactly_one_term(text):
    with pytest.raises(SortalError):
        read_term(text)


PROGRAM = """#!/usr/bin/env swipl
:- op(700, xfx, likes).
% Zoë's rule,
% in two lines.
/* A block. */
X likes Y :-
    knows(X, Y),   % inside
    (\\+ rude(Y)).
greeting --> [hello].
"""


def test_a_program_keeps_its_places_and_comments():
    directive, rule, grammar = read_program(PROGRAM)
    assert directive.clause is None and directive.directive.name == "op"
    assert rule.line == 6
    assert rule.comments == ("% Zoë's rule,", "% in two lines.", "/* A block. */")
    assert PROGRAM[rule.start : rule.end].startswith("X likes")
    assert PROGRAM[rule.start : rule.end].endswith("(Y)).")
    written = [PROGRAM[place.start : place.end] for place in rule.literal_positions]
    assert written == ["X likes Y", "knows(X, Y)", "\\+ rude(Y)"]
    assert grammar.clause.head.indicator == ("greeting", 2)


def test_every_subterm_has_a_position_even_in_odd_syntax():
    (source,) = read_program("f(`ab`, [a|[b]], '[|]'(c, []), 1r3, {x}, g(), [a, b|T], (T)).")
    pending = [source.position]
    for position in pending:
        pending.extend(position.args)
    assert len(pending) == len(list(subterms(source.term)))


def test_reading_runs_nothing_and_forgets_operators(tmp_path):
    witness = tmp_path / "witness"
    read_program(
        f":- op(700, xfx, user:likes), open({quote_atom(str(witness))}, write, _). :- halt."
    )
    assert not witness.exists()
    with pytest.raises(SortalError):
        read_term("a likes b")


def test_operators_come_from_libraries_and_from_the_caller():
    assert read_program(":- use_module(library(clpfd)).\nX #= 1.")[1].term.name == "#="
    assert read_term("#colour", operators=[(500, "fy", "#")]) == compound("#", "colour")


@pytest.mark.parametrize("bad", ["b(x y).", "b(x)", ":- op(9999, xfx, b).", "b('x).", "/* b"])
def test_an_error_names_the_file_and_line(bad):
    with pytest.raises(SortalError) as caught:
        read_program(f"a.\n\n{bad}", "rules.pl")
    assert (caught.value.file, caught.value.line) == ("rules.pl", 3)


def test_a_rational_stays_a_number():
    with KnowledgeBase() as prolog:
        (row,) = prolog.solutions("X = f(1 - -1r3, [2r3], 2 rdiv 3)")
        term = pickle.loads(pickle.dumps(row["X"]))
        assert term.args[1] == (compound("rdiv", 2, 3),)
        assert format_clause(Clause(term)) == "f(1- -1r3, [2r3], 2 rdiv 3)."
        assert prolog.holds("X == f(1 - -1r3, [2r3], 2 rdiv 3)", X=term)
