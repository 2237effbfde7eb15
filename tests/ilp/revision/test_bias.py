"""The bias language, inheritance, and edits of Prolog text."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import ilp
from ilp.patterns import apply
from ilp.revision.bias.language import parse_bias
from ilp.revision.prolog_source import PrologText
from prolog import read_program
from prolog.errors import SortalError

RULES = """\
Deal(a) :- Firm -> a skip(Verb, SkipFail, 3) Verb;
Firm :- @Capital Suffix:{0.3, add_phrase/(I)};
Verb = bought;
Suffix = Inc;
"""


@pytest.fixture(scope="module")
def session():
    with ilp.reviser("rules.dial", text=RULES) as opened:
        yield opened


def cells(session, bias, selector):
    session.set_bias(bias, "b")
    return {
        (op, cell): (value, source)
        for op, cell, value, source in session.bias_table(selector).values
    }


def confidence(session, bias, selector="skip"):
    return float(cells(session, bias, selector)["", "confidence"][0])


def test_the_most_specific_cluster_wins_in_any_order(session):
    lines = ["literal : 0.8.", "skip : 0.7.", "skip in Deal : 0.6.", "element : 0.9."]
    assert (
        confidence(session, "\n".join(lines)) == confidence(session, "\n".join(lines[::-1])) == 0.6
    )


def test_semantic_classes_form_a_hierarchy(session):
    bias = (
        "class deals = Deal. class deals < business. skip in business : 0.7. skip in deals : 0.2."
    )
    assert confidence(session, bias) == 0.2


@pytest.mark.parametrize(
    ("ties", "expected"),
    [("", 0.7), ("ties last.", 0.2), ("ties semantic.", 0.2), ("ties syntactic.", 0.7)],
)
def test_ties_go_to_the_first_unless_the_user_says_otherwise(session, ties, expected):
    assert (
        confidence(session, f"class deals = Deal. skip : 0.7. literal in deals : 0.2. {ties}")
        == expected
    )


def test_a_frozen_clause_freezes_its_literals(session):
    assert confidence(session, "literal : 0.8. clause 1 in Deal : 1.") == 1


def test_i_cells_inherit_and_say_where_from(session):
    bias = "literal : 0.8 { delete / (N = empty, mindepth > 1) }.\n"
    bias += "skip : I { delete / (O != empty, topology = I) }."
    table = cells(session, bias, "skip")
    assert table["", "confidence"] == ("0.8", "literal (b:1)")
    assert table["delete", "examples"] == ("O != empty", "skip (b:2)")
    assert table["delete", "topology"] == ("mindepth > 1", "literal (b:1)")
    inline = cells(session, "word_class : 0.9 { add_phrase / (N = empty) }.", "literal of Suffix")
    assert inline["", "confidence"] == ("0.3", "inline (rules.dial:2)")
    assert inline["add_phrase", "examples"] == ("N = empty", "word_class (b:1)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("literal : 0.5 { delte }.", "Did you mean delete"),
        ("litral : 0.5.", "Did you mean literal"),
        ("literal : 1.5.", "from 0 to 1"),
        ("literal : 0.5 { delete / (mindept > 1) }.", "Did you mean mindepth"),
        ("literal : 0.5 { climb(0) }.", "whole number"),
        ("literal : 0.5 { delete(1) }.", "number of arguments"),
        ("literal : 0.5 { delete }", "expected"),
        ("cost delete = high.", "one number"),
        ("clause : 0.5 { add_literal(3) }.", "takes names"),
        ("tie last.", "Did you mean ties"),
        ("class a < b. class b < a.", "above itself"),
        ("clause in Dael : 0.5.", "Did you mean Deal"),
    ],
)
def test_a_mistake_is_named_with_its_line(session, text, message):
    with pytest.raises(SortalError, match=f"b:2: .*{message}"):
        session.set_bias("% A comment.\n" + text, "b")


WORDS = """literal clause in of p/1 : . { } ( ) ; , / N = != empty I X 0.5 2 delete user climb size
class cost ties [ ] < ancestors"""


@given(
    st.lists(st.sampled_from(WORDS.split()), max_size=14),
    st.sampled_from(["", "literal : 1 { delete / "]),
)
def test_any_text_is_read_or_refused(words, opening):
    try:
        parse_bias(opening + " ".join(words) + " }." * bool(opening))
    except SortalError as error:
        assert error.file


GOALS = st.sampled_from(["a(X)", "(b(X) ; c)", "\\+ d(X, ',')", "X > 1", "(e)"])
GAPS = st.sampled_from([", ", ",", ",\n    ", ",  % one, two\n    ", " /* a, b */ , "])


@example([("a(X)", ",  % one, two\n    ", True), ("a(X)", ", ", True)])
@given(st.lists(st.tuples(GOALS, GAPS, st.booleans()), min_size=1, max_size=4))
def test_deleting_literals_leaves_the_others_and_every_comment(parts):
    body = "".join(goal + gap for goal, gap, _ in parts[:-1]) + parts[-1][0]
    text = f"p(X) :-\n    {body}. q.\n"
    source = PrologText(text, "p.pl")
    clause = source.elements(lambda _: True, lambda _: "leaf")[0]
    doomed = [each for each, (*_, goes) in zip(clause.children, parts, strict=True) if goes]
    after = apply(text, source.removal(doomed))
    kept = tuple(each.node.term for each in clause.children if each not in doomed)
    assert [term.clause.body for term in read_program(after)] == [kept, ()]
    assert [after.count(c) for c in ("% one", "/* a")] == [text.count(c) for c in ("% one", "/* a")]
