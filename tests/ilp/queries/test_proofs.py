import re
from contextlib import nullcontext
from pathlib import Path

import pytest

import ilp
from prolog import SortalError, format_term
from prolog.sandbox import sandbox

PROGRAM = """\
:- table path/2, shortest(_, _, min).
edge(a, b).
edge(b, c).
edge(c, a).
path(X, Y) :- path(X, Z), path(Z, Y).
path(X, Y) :- edge(X, Y).
shortest(X, Y, 1) :- edge(X, Y).
shortest(X, Y, N) :- shortest(X, Z, M), edge(Z, Y), N is M + 1.
first(X) :- edge(X, _), !.
first(none).
sign(N, S) :- ( N > 0 -> S = plus ; S = other ).
sink(X) :- member(X, [a, d]), \\+ edge(X, _).
all(L) :- findall(X, edge(X, _), L).
inner(X) :- ( edge(X, _), X \\== a, ! ; X = late ).
inner(never).
local(X) :- call((edge(X, _), !)) ; ( (edge(X, Y), !, Y == c) -> true ; X = else ).
soft(X) :- ( edge(X, _) *-> true ; X = none ).
size(N, S), N > 9 => S = big.
size(_, S) => S = small.
pair --> [x], [y].
count(0).
count(N) :- N > 0, M is N - 1, count(M).
isa(X, busy) :- edge(X, b).
isa(X, busy) :- edge(Y, X), isa(Y, busy).
"""
SORTS = "town < place.\nbusy < place.\nplace, lake < area.\nd : town.\ndisjoint place, lake.\n"


@pytest.fixture(scope="module", params=["plain", "sandboxed"])
def workspace(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("proofs")
    (folder / "p.pl").write_text(PROGRAM)
    (folder / "s.sorts").write_text(SORTS)
    confined = sandbox(folder) if request.param == "sandboxed" else nullcontext()
    with confined, ilp.Workspace(folder / "p.pl", folder / "s.sorts") as opened:
        yield opened


def outline(proof):
    """Each step with its depth, and its line or else its reason."""
    steps = ((depth, s, s.line or s.reason) for depth, s in proof.walk())
    return [f"{'  ' * depth}{format_term(s.goal)} @{note}" for depth, s, note in steps]


def test_proofs_over_documents_a_store_and_a_file_of_facts_agree(tmp_path):
    model = Path(__file__).parents[2] / "fixtures" / "model-format-1.pl"
    text, trees = "Acme Systems agreed to buy Bolt Labs for $5 million.", []
    for source in text, tmp_path / "a.db", tmp_path / "a.pl":
        if source != text:
            ilp.frames_to(text, source, model=model)
        with ilp.Workspace(source, model) as opened:
            (proof,) = opened.why("fill(_, buyer, S, _, _), mention(_, M), isa(M, social_group)")
        trees.append([re.sub(r"_G\d+| @.*", "", line) for line in outline(proof)])
        assert re.search(r"\n +buyer\(.*model-format-1.pl:\d+\n", str(proof))
        assert re.search(r"subsort\(organization, social_group\) +% WordNet", str(proof))
    assert trees[0] == trees[1] == trees[2]


@pytest.mark.parametrize(
    "goal",
    [
        *("first(X)", "inner(X)", "local(X)", "soft(X)", "sink(X)", "all(X)", "size(10, X)"),
        *("path(a, X)", "shortest(a, a, X)", "phrase(pair, X)", "isa(X, place)", "edge(X:busy, _)"),
        "member(X, [-1, 1]), sign(X, plus)",
        "edge(X, _), !",
        "bagof(_A, edge(_A, X), _)",
        "setof(_A, _B^edge(_A, _B), X)",
        "aggregate_all(count, path(_, _), X)",
        "limit(2, distinct(edge(X, _)))",
        "maplist([_A, _B]>>edge(_A, _B), [a, b], X)",
        "include(sink, [a, d], X)",
        "catch((edge(X, _), throw(t)), t, X = caught)",
        "member(X, [a, d]), forall(edge(X, _Y), edge(_Y, a))",
    ],
)
def test_the_answers_are_those_of_prolog(workspace, goal):
    expected = workspace.query(goal).X.tolist()
    proofs = workspace.why(f"({goal}), X == X", first=100)
    assert expected and [proof.steps[-1].goal.args[0] for proof in proofs] == expected


@pytest.mark.parametrize(
    ("goal", "steps"),
    [
        ("first(X)", ["first(a) @9", "  edge(a, b) @2"]),
        (
            "sign(0, S)",
            ["sign(0, other) @11", "  \\+ 0 > 0 @negation", "  other = other @built_in"],
        ),
        ("sink(X)", ["sink(d) @12", "  member(d, [a, d]) @built_in", "  \\+ edge(d, _) @negation"]),
        (
            "all(L)",
            [
                "all([a, b, c]) @13",
                "  findall(_, edge(_, _), [a, b, c]) @solutions",
                *("    edge(a, b) @2", "    edge(b, c) @3", "    edge(c, a) @4"),
            ],
        ),
        ("size(1, S)", ["size(1, small) @19", "  small = small @built_in"]),
        (
            "shortest(a, c, N)",
            [
                *("shortest(a, c, 2) @8", "  shortest(a, b, 1) @7", "    edge(a, b) @2"),
                *("  edge(b, c) @3", "  2 is 1+1 @built_in"),
            ],
        ),
        (
            "isa(d, area)",
            [
                *("isa(d, area) @sort", "  isa(d, town) @4"),
                *("  subsort(town, place) @1", "  subsort(place, area) @3"),
            ],
        ),
        (
            "isa(b, place)",
            [
                *("isa(b, place) @sort", "  isa(b, busy) @24", "    edge(a, b) @2"),
                *("    isa(a, busy) @23", "      edge(a, b) @2", "  subsort(busy, place) @2"),
            ],
        ),
        (
            "disjoint(town, lake)",
            [
                "disjoint(town, lake) @sort",
                "  subsort(town, place) @1",
                "  'disjoint place, lake' @5",
            ],
        ),
    ],
)
def test_the_steps_of_a_proof(workspace, goal, steps):
    (proof,) = workspace.why(goal)
    assert [re.sub(r"_G\d+", "_", line) for line in outline(proof)] == steps


def test_each_group_of_bagof_has_its_own_solutions(workspace):
    proofs = workspace.why("bagof(X, edge(X, Y), L)", first=3)
    assert [[step.line for step in proof.steps] for proof in proofs] == [[4], [2], [3]]


def test_no_tabled_answer_rests_on_itself(workspace):
    proofs = workspace.why("path(X, Y)", first=100)
    assert len(proofs) == 9
    for step in (step for proof in proofs for _, step in proof.walk()):
        assert step.goal not in [inner.goal for _, inner in step.walk()][1:]
        assert step.reason == ("rule" if step.steps else "fact") and Path(step.file).name == "p.pl"


def test_a_long_proof_says_that_it_is_cut_off(workspace):
    for goal in "count(20000)", "findall(_X, between(1, 50, _X), L)":
        assert str(workspace.why(goal)[0]).endswith("% the rest is left out")


def test_a_goal_without_a_proof_has_none_and_errors_are_reported(workspace):
    assert workspace.why("sink(a)") == []
    with pytest.raises(SortalError, match="unknown predicate egde/2"):
        workspace.why("findall(X, egde(X, _), L)")
