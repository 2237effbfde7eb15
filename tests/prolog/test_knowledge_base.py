import numpy as np
import pandas as pd
import pytest

from prolog import (
    Clause,
    KnowledgeBase,
    LimitExceeded,
    PrologError,
    SortalError,
    SortalWarning,
    Var,
    compound,
    read_term,
)

X, Y = Var("X"), Var("Y")


@pytest.fixture
def kb():
    with KnowledgeBase() as base:
        yield base


def values(kb, goal, **options):
    return [answer["X"] for answer in kb.solutions(goal, **options)]


def test_a_query_is_a_table_of_its_named_variables(kb):
    kb.add("age(ann, 1). age(bob, 2.5)", compound("age", "cy", (1, "x")))
    table = kb.query("age(Name, Age), _Hidden = 1")
    assert list(table.columns) == ["Name", "Age"]
    assert [(type(age), age) for age in table.Age] == [(int, 1), (float, 2.5), (tuple, (1, "x"))]
    assert kb.query("between(1, 3, N)").N.dtype == np.int64
    assert list(kb.query("age(dee, Age)").columns) == ["Age"]
    assert kb.query("?- age(_, _).").shape == (3, 0)
    assert kb.solutions(compound("age", X, 1)) == [{"X": "ann"}]
    assert kb.holds("age(Who, _)", Who="bob") and not kb.holds("age(Who, _)", Who="Bob")


def test_mistakes_in_a_query_get_a_suggestion(kb):
    kb.add("parent(ann, bob)")
    for goal, options, message in [
        ("parnet(X, Y)", {}, "unknown predicate parnet/2. Did you mean parent/2?"),
        ("parent(X)", {}, "Did you mean parent/2?"),
        ("parent(X, Y)", {"Z": 1}, "no variable named Z"),
        ("parent(X, Y)", {"second": 1}, "Did you mean seconds?"),
        ("parent(X, Y)", {"seconds": 0}, "must be a positive number"),
        ("parent(X, ", {}, "Syntax error"),
        ("X = f(X)", {}, "cyclic"),
        ("X is foo + 1", {}, "not a function"),
    ]:
        with pytest.raises(SortalError, match=message):
            kb.query(goal, **options)


def test_retract_counts_what_it_removes(kb):
    kb.add("p(1). p(2). p(3)", Clause(compound("p", X), (compound("=", X, 4),)))
    assert kb.retract("p(X) :- true", X=2) == 1
    assert values(kb, "p(X)") == [1, 3, 4]
    assert kb.retract(compound("p", X)) == 3
    assert not kb.holds("p(_)")


def test_facts_come_from_rows_and_data_frames(kb):
    kb.add_facts("n", ((number, f"w{number}") for number in range(25_000)))
    kb.add_facts("n", pd.DataFrame({"number": [-1], "word": ["Last"]}))
    kb.add_facts("n", [(np.int64(-2), np.str_("numpy"))])
    assert kb.holds("aggregate_all(count, n(_, _), 25002), n(-1, 'Last'), n(-2, numpy)")
    kb.add_facts("none", pd.DataFrame(columns=["a"]))
    kb.declare("empty", 2)
    assert kb.predicates().values.tolist() == [["empty", 2, 0], ["n", 2, 25002], ["none", 1, 0]]


def test_rows_may_be_computed_from_the_same_knowledge_base(kb):
    kb.add_facts("even", ((n,) for n in range(4) if kb.holds("N mod 2 =:= 0", N=n)))
    assert values(kb, "even(X)") == [0, 2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(1,), (1, 2)], "row 2 for p has 2 values, not 1"),
        (["ab"], "not a tuple"),
        ([(1,), (None,)], "None is not a Prolog term"),
        (pd.DataFrame({"age": [1, None]}), "column 'age' .* missing"),
    ],
)
def test_bad_rows_add_nothing(kb, rows, message):
    with pytest.raises(SortalError, match=message):
        kb.add_facts("p", rows)
    assert not kb.defines("p", 1)


def test_directives_work_as_in_plain_swipl(kb, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/edges.pl").write_text("edge(1, 2).\n:- include(more).", encoding="utf-16")
    (tmp_path / "parts/more.pl").write_text("edge(2, 1).")
    (tmp_path / "tools.pl").write_text(":- module(tools, [tool/1]).\ntool(X) :- own(X).\nown(saw).")
    (tmp_path / "main.pl").write_text(
        ":- encoding(utf8).\n:- ['parts/edges'].\n:- use_module(tools).\n:- dynamic seen/1.\n"
        ":- op(700, xfx, reaches).\n:- table (reaches)/2.\n"
        "X reaches Z :- X reaches Y, edge(Y, Z).\nword --> ['é'].\nX reaches Y :- edge(X, Y).\n"
        ":- if(fail).\nseen(never).\n:- endif.\n:- initialization(assertz(seen(end))).\n",
        encoding="utf-8",
    )
    kb.load(tmp_path / "main.pl")
    assert sorted(values(kb, "1 reaches X")) == [1, 2]
    assert values(kb, "seen(X) ; tool(X) ; phrase(word, [X])") == ["end", "saw", "é"]
    assert not kb.defines("own", 1)
    assert kb.holds("clause(_ reaches _, edge(_, _))")
    kb.add_facts("edge", [(2, 3)])
    assert sorted(values(kb, "1 reaches X")) == [1, 2, 3]

    (tmp_path / "parts/more.pl").write_text("edge(changed, since).")
    with pytest.raises(PrologError, match="belongs to the module tools"):
        kb.add(compound("tool", "axe"))
    assert sorted(values(kb, "1 reaches X")) == [1, 2, 3]


def test_loading_a_file_again_replaces_its_clauses(kb, tmp_path):
    file = tmp_path / "p.pl"
    file.write_text("p(1). p(2).")
    kb.load(file)
    kb.add("p(added)")
    file.write_text("p(3).")
    kb.load(file)
    assert set(values(kb, "p(X)")) == {3, "added"}


def test_an_error_in_an_included_file_names_that_file(kb, tmp_path):
    (tmp_path / "inner.pl").write_text("a.\nb c.\n")
    (tmp_path / "loop.pl").write_text(":- include(loop).\n")
    with pytest.raises(SortalError, match=r"inner.pl:2: Syntax error"):
        kb.load_text(":- consult(inner).", tmp_path / "outer.pl")
    with pytest.raises(SortalError, match=r"loop.pl:1: a file includes itself"):
        kb.load(tmp_path / "loop.pl")


@pytest.mark.parametrize(
    "bad", ["3.", "a, b.", ":- nope.", ":- include(nope).", ":- initialization(nope).", "p :- 1."]
)
def test_a_failed_load_leaves_nothing(kb, bad):
    kb.add("p(old)")
    with pytest.raises(SortalError, match=r"^f\.pl:3: "):
        kb.load_text(f"p(new).\n:- op(700, xfx, new).\n{bad}\np(later).", "f.pl")
    assert values(kb, "p(X)") == ["old"]
    assert not kb.holds("current_op(_, _, new)")


def test_a_directive_that_fails_is_a_warning(kb):
    with pytest.warns(SortalWarning, match=r"f\.pl:2: .*failed"):
        kb.load_text("a.\n:- fail.\nb.", "f.pl")
    assert kb.holds("a, b")


def test_a_program_may_replace_a_library_predicate_already_in_use(kb):
    assert kb.defines("last", 2) and kb.holds("last([a], a)")
    kb.add("last(mine, mine)")
    assert values(kb, "last(X, _) ; lists:last([a], X)") == ["mine", "a"]


def test_knowledge_bases_share_nothing(kb):
    kb.load_text(":- op(700, xfx, user:likes). :- set_prolog_flag(occurs_check, true). a likes b.")
    with KnowledgeBase() as other:
        assert not other.defines("likes", 2)
        assert not other.holds("current_op(_, _, likes) ; current_prolog_flag(occurs_check, true)")
    assert kb.holds("a likes b")
    with pytest.raises(SortalError, match="closed"):
        other.holds("true")


def test_a_programs_syntax_does_not_change_the_meaning_of_values(kb):
    kb.load_text(":- op(200, xfy, a), op(0, yfx, -), set_prolog_flag(double_quotes, codes).")
    value = ("a", compound("-", "a", -1), 0.1)
    assert values(kb, "X = Y", Y=value) == [value]


def test_too_many_answers_is_an_error_unless_the_first_were_asked_for(kb):
    assert values(kb, "between(1, 3, X)", answers=3) == [1, 2, 3]
    assert values(kb, "between(1, inf, X)", first=2) == [1, 2]
    with pytest.raises(LimitExceeded, match="3 answers"):
        kb.query("between(1, 4, X)", answers=3)


def test_autoloading_is_neither_charged_nor_interrupted(kb):
    assert values(kb, "aggregate_all(count, member(_, [a]), X)", inferences=300) == [1]


def test_a_batch_keeps_proof_failure_limit_and_error_apart(kb):
    kb.add(
        "t(many, X) :- member(X, [1, 2, 3]).  t(loop, 1).  t(loop, X) :- repeat, X == 0."
        "\nt(bad, X) :- X is foo.  t(halt, _) :- halt.  t(sleep, _) :- sleep(100)."
    )
    rows = [(name,) for name in ["many", "none", "loop", "bad", "halt", "sleep", "many"]]
    outcomes = kb.solve_each(compound("t", X, Y), [X], rows, [Y], 2, inferences=1000, seconds=1)
    assert [(outcome.status, outcome.answers) for outcome in outcomes] == [
        ("proved", [(1,), (2,)]),
        ("failed", []),
        ("limit", [(1,)]),
        ("error", []),
        ("error", []),
        ("limit", []),
        ("proved", [(1,), (2,)]),
    ]
    assert "1,000 inferences" in outcomes[2].message and "halt" in outcomes[4].message


def test_a_batch_gives_up_on_a_goal_that_keeps_halting(kb):
    outcomes = kb.solve_each("halt", [], [()] * 100, [])
    assert [outcome.status for outcome in outcomes] == ["error"] * 3 + ["limit"] * 97


def test_each_call_of_a_batch_has_its_own_variables_and_budget(kb):
    goal = read_term("numlist(1, X, _), Y = f(_)")
    outcomes = kb.solve_each(goal, [X], [(100,)] * 500, [Y], inferences=1000)
    assert {tuple(outcome.answers) for outcome in outcomes} == {((compound("f", Var("_G1")),),)}
