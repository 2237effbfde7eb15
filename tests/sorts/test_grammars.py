import pickle

import pytest

from prolog.errors import SortalError
from sorts.grammars import Grammar, Problems, refuse, rule


@rule("total : SUM sum '.'")
def total(p):
    p[0] = p[2], p.lineno(2)


@rule("sum : NUMBER", "sum : sum '+' NUMBER")
def add(p):
    p[0] = int(p[1]) if len(p) == 2 else p[1] + int(p[3])


SUMS = Grammar(
    tokens={"NUMBER": r"\d+", "WORD": r"[a-z]+"},
    keywords={"sum": "SUM"},
    literals="+.",
    rules=[total, add],
)


def test_lines_are_counted_afresh_for_each_text():
    assert [SUMS.parse("% note\nsum\n1 + 2.") for _ in range(2)] == [(3, 3), (3, 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sum 1\n+ $.", "f:2: expected number, but found '$'"),
        ("summary 1.", "f:1: expected 'sum', but found 'summary'"),
        ("sum\n1", "f:2: expected '+' or '.', but found the end of the text"),
        ("", "f:1: expected 'sum', but found the end of the text"),
    ],
)
def test_no_input_is_dropped_silently(text, message):
    with pytest.raises(SortalError) as caught:
        SUMS.parse(text, "f")
    assert str(caught.value) == message


def test_an_error_in_one_statement_leaves_the_others():
    values, errors = SUMS.parse_each("sum 1.\nsum + 2.\nsum 3.\nsum")
    assert values == [(1, 1), (3, 3)]
    assert [error.line for error in errors] == [2, 4]


def test_an_ambiguous_grammar_has_conflicts():
    ambiguous = rule("sum : NUMBER", "sum : sum '+' sum")(lambda p: None)
    grammar = Grammar(tokens={"NUMBER": r"\d+"}, literals="+", rules=[ambiguous])
    assert grammar.conflicts() == ["1 shift/reduce conflict"]


def test_a_flood_of_problems_is_counted_and_can_leave_a_worker_process():
    with pytest.raises(Problems) as caught:
        refuse(SortalError("bad", "f", line) for line in range(60, 0, -1))
    lines = str(caught.value).splitlines()
    assert (lines[0], lines[-1]) == ("f:1: bad", "... and 10 more")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
