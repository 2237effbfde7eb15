import pytest

from ilp.queries.goal_text import goals_in, split_goals


@pytest.mark.parametrize(
    ("text", "goals"),
    [
        ("p(X)", ["p(X)"]),
        ("p(X).\nq(Y)\nr. s.", ["p(X)", "q(Y)", "r", "s"]),
        ("p(X),\nq(X) ;\nr ->\ns", ["p(X), q(X) ; r -> s"]),
        ("findall(X,\np(X)\n, L\n)", ["findall(X, p(X) , L )"]),
        ("p(X)\n, q(X)\n; r\n.", ["p(X) , q(X) ; r"]),
        ("X is\n1 +\n2", ["X is 1 + 2"]),
        ("X = *\np", ["X = *", "p"]),
        ("p('a. (b'), q(\"it's [\")", ["p('a. (b'), q(\"it's [\")"]),
        ("p('it''s', 'a\\'b', '\\x41\\')\nq", ["p('it''s', 'a\\'b', '\\x41\\')", "q"]),
        ("X = 0'(, Y = 0''', Z = 0'.\nq", ["X = 0'(, Y = 0''', Z = 0'.", "q"]),
        ("X =.. L, Y = 1.5, isa(E, get.v.01).", ["X =.. L, Y = 1.5, isa(E, get.v.01)"]),
        (
            "% A note (\n\np, % it's one. More,\nq /* a.\n( */",
            ["p, % it's one. More, q /* a. ( */"],
        ),
        ("?- p(X,\n|    Y).\n\n3 ?- q.\n| ?- r.", ["p(X, Y)", "q", "r"]),
        ("?-\\+ p.", ["\\+ p"]),
        ("p([a,\n|    b]).", ["p([a, b])"]),
        ("p([a\n| T]).", ["p([a | T])"]),
        ("oops(.\np.", ["oops(", "p"]),
    ],
)
def test_where_goals_end(text, goals):
    found, rest = split_goals(text)
    assert ([" ".join(goal.split()) for goal in found], rest) == (goals, "")


@pytest.mark.parametrize("start", ["p(", "p,", "p ->", "p('a", "p /* a", "X = [a\n", "\\+"])
def test_an_unfinished_goal_is_kept_until_the_input_ends(start):
    assert split_goals(f"q.\n{start}") == (["q"], start)
    assert list(goals_in(["q\n", start])) == ["q", start.strip()]


def test_a_piped_goal_does_not_wait_for_the_next_line():
    lines = iter(["p(X),\n", "q(X)\n", "r\n"])
    assert next(goals_in(lines)) == "p(X),\nq(X)"
    assert list(lines) == ["r\n"]
