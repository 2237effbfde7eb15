import pytest

from prolog.errors import SortalError, SortalWarning
from sorts import parse_sorts
from sorts.sorted_variables import plain_text

SORTS = parse_sorts("person = human. bank < organization. nat. zero : nat. function s(nat) : nat.")


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("p(X:person).", "p(X) :- isa(X, person)."),
        ("p(X:human) :- q(X), r(X).", "p(X) :- q(X), isa(X, person), r(X)."),
        ("p(X:person) :- \\+ q(X).", "p(X) :- isa(X, person), \\+ q(X)."),
        ("p(X:person) :- !, q(X).", "p(X) :- isa(X, person), !, q(X)."),
        ("p(X:integer, Y:any) :- Y is X+1.", "p(X, Y) :- integer(X), Y is X+1."),
        ("p :- \\+ q(_:bank).", "p :- \\+ (q(V1), isa(V1, bank))."),
        ("p :- q(X:bank) ; r(X).", "p :- (q(X), isa(X, bank) ; r(X))."),
        ("p(L) :- bagof(X:bank, Y^q(X, Y), L).", "p(L) :- bagof(X, Y^(q(X, Y), isa(X, bank)), L)."),
        ("p(L) :- maplist([X:bank]>>q(X), L).", "p(L) :- maplist([X]>>(q(X), isa(X, bank)), L)."),
        ("p(X) :- isa(X, human).", "p(X) :- isa(X, person)."),
        (
            "p(X:person) :- a(X).\na(X) :- \\+ b(X).",
            "p(X) :- isa(X, person), a(X).\na(X) :- \\+ b(X).",
        ),
        ("p(X:nat) :- a(X).\na(X) :- b(X), !.", "p(X) :- a(X), isa(X, nat).\na(X) :- b(X), !."),
    ],
)
def test_where_a_test_goes(written, plain):
    assert plain_text(written, "f.pl", SORTS) == plain


@pytest.mark.parametrize(
    "text",
    [
        "p(K:V) :- q(a:bank, K:V).",
        "p('X:bank'). % Y:bank",
        "p(M) :- M:bank.",
        "p(X:bank",
        "c(0'X:b).",
    ],
)
def test_what_is_no_sorted_variable_stays(text):
    assert plain_text(text, "f.pl", SORTS) == text


def test_comments_and_lines_survive():
    text = "p(X:person) :- % Who.\n    q(X,\n      Y), /* Where. */ r( Y ).\nlast.\n"
    plain = plain_text(text, "f.pl", SORTS)
    assert "% Who." in plain and "/* Where. */ r( Y )." in plain
    assert plain.splitlines().index("last.") == 3


def test_a_grammar_rule_keeps_its_lists():
    plain = plain_text("name(X:person) --> [X].", "f.pl", SORTS)
    assert plain == "name(X, V1, V2) :- V1 = [X|V2], isa(X, person)."


def test_a_misspelt_sort_is_reported():
    with pytest.warns(SortalWarning, match=r"f.pl:2: persn is not a sort.*Did you mean person"):
        plain_text("\np(X:persn).", "f.pl", SORTS)


def test_a_rule_that_does_not_unify_its_head_is_refused():
    with pytest.raises(SortalError, match=r"f.pl:1: a rule with =>"):
        plain_text("p(X:person) => q(X).", "f.pl", SORTS)
