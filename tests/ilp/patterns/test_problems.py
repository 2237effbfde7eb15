import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp import check
from ilp.patterns import parse_rules
from ilp.patterns.syntax.grammar import STATEMENT
from prolog.errors import SortalError


def problems(text):
    with pytest.raises(SortalError) as raised:
        parse_rules(text, "r.dial")
    return str(raised.value).splitlines()


def test_the_grammar_has_no_conflicts():
    assert STATEMENT.conflicts() == []


def test_every_problem_is_reported_at_once(tmp_path):
    (tmp_path / "r.dial").write_text(
        'Company(C) :- CapitalWord -> C;\nDeal :- "a" ) "b";\nSuffix = Inc Ltd\n'
        'Buyer(B) :- Deal Suffix @Captial;\nList :- "a"? List "," Company;\n'
    )
    table = check(tmp_path / "r.dial")
    assert list(zip(table["line"], table["column"], strict=True)) == [
        *((1, 15), (2, 13), (3, 17), (4, 7), (4, 25), (5, 1))
    ]
    assert table["remedy"][0] == "Did you mean CapitalWords?"
    assert table["remedy"][4] == "Did you mean @Capital?"
    assert "List is left recursive" in table["cause"][5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('A :- "a"\nB :- "b";', "1:9: this statement does not end. Add ; after it."),
        ('A(X) :- "a" -> X { X = X\n;\nB :- "b";', "Add } after it."),
        ('A :- "a;\nB :- noun;\n', "1:6: this string is not closed"),
        ('A :- "a"; /* B :- "b";', "1:11: this comment is not closed"),
        ("W = AT&T;", "put it in double quotes"),
        ('% note\nA :- "a";', "Comments start with //"),
        ('A :- ("a";', "Close the bracket"),
        ('within @Line {\nA :- "a";', "1:1: this block is not closed"),
        ('witin @Line { A :- "a"; }', "Did you mean within?"),
        ('A :- B; B :- @LineStart (A | "a");', "A (through B) is left recursive"),
        ('A :- "a" !A;', "A depends on itself through a negation"),
        (':- A "a" { Mark(A) };', "A depends on itself"),
        ('A(X) :- "a" -> X; A :- "b";', "A has 0 arguments here, but 1 on line 1"),
        ('A(X) :- "a" -> X; B :- A(x, y);', "A has 1 arguments, not 2"),
        ('A :- "a" -> x "b" -> x;', "x is bound twice"),
        ('A(X) :- ("a" -> X)+;', "Bind the whole repetition"),
        ('A(Name) :- "a" -> name;', "Name never gets a value. Did you mean name?"),
        ('A(X) :- "a" -> X { Y = X };', "Y is not in the head"),
        ('A :- verify(Length(x) > 1) "a" -> x;', "x has no value here"),
        ('A :- "a" -> x verify(big(x));', "add `require big;` for Python"),
        ('A :- skip("a", SkipFail);', "Write skip(Target, SkipFail, 10)."),
        ('A :- skip("a", SkipFail, 1001);', "from 0 to 1000"),
        ('A :- "a"{3,2};', "nothing can be repeated {3,2} times"),
        ('A :- "";', "a phrase has from 1 to 60 tokens"),
        ('A :- Regex("(");', "this is not a regular expression"),
        ("A :- Sort(persn);", "Did you mean person?"),
        ("A :- Role(subjet);", "Did you mean subject?"),
        ('template T(place); T(plac) :- "a" -> plac;', "Did you mean place?"),
        ("overlap longst;", "Did you mean longest?"),
        (':- "a" { Score(A, 1) };', "Add threshold A 1;"),
        ('import "missing.dial";', "there is no file missing.dial"),
        ('A :- "a":{2};', "does not start with a confidence"),
        ('x: A :- "a"; x: B :- "b";', "has the label x too"),
        ("A :- " + "(" * 5000 + '"a"' + ")" * 5000 + ";", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_one_mistake_gives_one_message(text, message):
    (only,) = problems(text)
    assert message in only


PIECES = """A B x :- = ; . ( ) { } "a" | & ! * + ? {1,2} -> , @Any $v 1 skip( verify( if( else Mark(
Set( Score( Replace( Length( Same( A( Match( AnyOrder( within hiding template threshold overlap
import stub :{1} : == @% noun file( Role( Element( Confidence( Ahead( Inside("""


@given(st.lists(st.sampled_from(PIECES.split()), max_size=12), st.integers(0, 3))
def test_any_text_compiles_or_gets_a_message(pieces, frame):
    frames = "{}", "A(x) :- {};", 'A :- "a" -> x {{ {} }};', 'A :- "a" -> x verify({});'
    try:
        parse_rules(frames[frame].format(" ".join(pieces)))
    except SortalError as error:
        assert error.line == 1
