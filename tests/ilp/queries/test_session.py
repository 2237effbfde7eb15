"""What a workspace offers for many goals: stopping, reloading, listing, completing and writing."""

import csv
import json
import re
import signal
from pathlib import Path

import pytest

import ilp
from ilp.models.rule_set import vocabulary
from ilp.queries import running
from ilp.queries.meanings import meanings, rows
from prolog import LimitExceeded, SortalError

DOCS = Path(__file__).parents[3] / "docs"
FILES = {
    "kin.pl": """\
% The first is a parent
% of the second.
:- dynamic parent/2.
parent(ann, bob).
parent(bob, cy).

%!  elder(?Person) is nondet.
%
%   True when Person has a grandchild.

elder(Person) :-  % Two steps.
    parent(Person, Child), parent(Child, _).
likes(ann, tea). likes(X, milk) :- parent(_, X).
""",
    "kin.sorts": """\
pett, plantish, 'Pest' < organism.
houndish, tabbish < pett.
weedish < plantish, 'Pest'.
disjoint pett, plantish.
rex : houndish.
predicate likes(person, food).
""",
}


@pytest.fixture
def kin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    with ilp.Workspace(*FILES) as opened:
        yield opened


def values(workspace, goal):
    return workspace.query(goal).X.tolist()


def test_ctrl_c_keeps_the_answers_so_far_and_what_was_asserted(kin):
    kin.query("assertz(parent(cy, di))")
    seen = []

    def take(answers):
        seen.extend(answers.X)
        signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kin.stream("X = 1 ; repeat, fail", take, inferences=float("inf"))
    finally:
        signal.signal(signal.SIGINT, before)
    assert (seen, values(kin, "parent(cy, X)")) == ([1], ["di"])


@pytest.mark.parametrize(
    ("ending", "limits", "message"),
    [
        ("repeat, fail", {"seconds": 0.2, "inferences": float("inf")}, "time limit of 0.2 s"),
        ("repeat, fail", {"inferences": 10_000}, "10,000 inferences"),
        ("X = 3", {"answers": 2}, "2 answers"),
        ("X is 1 / 0", {}, "zero"),
    ],
)
def test_an_error_keeps_them_too(kin, ending, limits, message):
    kin.query("assertz(parent(cy, di))")
    seen = []
    with pytest.raises(SortalError, match=message):
        kin.stream(f"X = 1 ; X = 2 ; {ending}", lambda part: seen.extend(part.X), **limits)
    assert (seen, values(kin, "parent(cy, X)")) == ([1, 2], ["di"])


def test_a_goal_that_will_not_stop_is_killed_and_the_loss_is_reported(kin, monkeypatch):
    monkeypatch.setattr(running, "GRACE_SECONDS", 0.2)
    kin.query("assertz(parent(cy, di))")
    with pytest.raises(LimitExceeded, match="time limit"):
        kin.query("sleep(1000)", seconds=0.1)
    monkeypatch.undo()
    with pytest.warns(UserWarning, match="restarted"):
        assert values(kin, "parent(X, _)") == ["ann", "bob"]


def test_a_goal_without_variables_needs_one_proof_unless_it_asserts(kin):
    assert len(kin.query("repeat")) == 1
    kin.query("member(_Y, [di, ed]), assertz(parent(cy, _Y))")
    assert values(kin, "parent(cy, X)") == ["di", "ed"]


@pytest.mark.parametrize(("goal", "message"), [("true, 3", "3 is not a goal"), ("trace", "why")])
def test_what_cannot_be_run_is_refused(kin, goal, message):
    with pytest.raises(SortalError, match=message):
        kin.query(goal)


def test_operators_of_one_goal_hold_in_the_next(kin):
    kin.query("use_module(library(clpfd))")
    assert values(kin, "X #> 1, X #< 4, label([X])") == [2, 3]


def test_reload_takes_good_edits_and_refuses_broken_ones(kin):
    Path("more.pl").write_text("parent(cy, di).\n")
    Path("kin.pl").write_text(FILES["kin.pl"] + ":- [more].\n")
    Path("kin.sorts").write_text(FILES["kin.sorts"] + "tom : tabbish.\n")
    kin.reload()
    assert values(kin, "parent(cy, X) ; isa(X, pett)") == ["di", "rex", "tom"]
    for name, text, message in (
        ("more.pl", "parent(cy, ed).\noops(.\n", r"more\.pl:2"),
        ("kin.sorts", "a < b.\nb < a.\n", r"kin\.sorts:\d"),
    ):
        Path(name).write_text(text)
        with pytest.raises(SortalError, match=message):
            kin.reload()
        assert values(kin, "parent(cy, X) ; isa(X, tabbish)") == ["di", "tom"]


def test_reload_keeps_a_file_that_a_goal_consulted(kin):
    Path("extra.pl").write_text("extra(1).\n")
    kin.query("[extra], use_module(library(ordsets))")
    for number in 2, 3:
        Path("extra.pl").write_text(f"extra({number}).\n")
        kin.reload()
        assert values(kin, "findall(_N, extra(_N), X)") == [(number,)]


def test_reload_reads_documents_and_the_model_again(tmp_path):
    (note := tmp_path / "note.txt").write_text("Acme bought Bolt.")
    (rules := tmp_path / "rules").write_text("s(D, X) :- mention(D, X), role(_, n1, X).")
    goal = "extraction(_, _, _, _, X, _, _, _, _)"
    with ilp.Workspace(note, model=rules) as workspace:
        assert values(workspace, goal) == ["Acme"]
        workspace.query("assertz(seen)")
        note.write_text("Elm Corp bought Fir Ltd.")
        rules.write_text("s(D, X) :- mention(D, X), role(_, n2, X).")
        with pytest.warns(UserWarning, match="asserted or retracted is undone"):
            workspace.reload()
        assert values(workspace, goal) == ["Fir Ltd."]
        listed = workspace.predicates()
        assert {"s", "mention", "fill"} <= {*listed.name}
        assert {*listed[listed.clauses.notna()].name} <= {"s", "slot"}


def test_predicates_have_their_comments_signatures_and_clauses(kin):
    table = kin.predicates()
    assert table[:3].to_numpy().tolist() == [
        ["parent", 2, "kin.pl", "", "The first is a parent of the second.", 2],
        ["elder", 1, "kin.pl", "elder(?Person)", "True when Person has a grandchild.", 1],
        ["likes", 2, "kin.pl", "likes(person, food)", "", 2],
    ]
    assert "isa" in {*table.name} and "token" not in {*table.name}
    assert kin.predicates("GRANDCHILD").name.tolist() == ["elder"]


def test_listing_shows_rules_as_written_and_facts_as_they_stand(kin):
    kin.query("retract(parent(ann, _)), assertz(parent(cy, 'Di'))")
    assert kin.listing("parent/2") == "parent(bob, cy).\nparent(cy, 'Di').\n"
    assert kin.listing("elder") in FILES["kin.pl"] and "% Two steps." in kin.listing()
    assert kin.listing("likes") == "likes(ann, tea).\nlikes(A, milk) :-\n    parent(_, A).\n"
    assert kin.listing("isa").startswith("isa(rex, houndish).\n")
    with pytest.raises(SortalError, match="Did you mean parent"):
        kin.listing("parnet")


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("likes(_, _), eld", ["elder("]),
        ("listing(par", ["parent/2"]),
        ("aggregate_al", ["aggregate_all("]),
        ("isa(X, p", ["pett", "plantish"]),
        ("isa(f(a, b), 'P", ["'Pest'"]),
        ("likes(X:hou", ["houndish"]),
        ("kind_of(get.v.0", ["'get.v.01'"]),
        ("filler(E, tn", ["tn1", "tn2"]),
        ("role(E, subj", ["n1"]),
        ("frame(_, _, _, _, _, [n1-A, qua", ["quant-"]),
        *((typed, []) for typed in ("isa(X, P", "likes(X, _) % eld", 'X = "eld')),
    ],
)
def test_completion(kin, typed, first):
    assert [each.text for each in kin.complete(typed)][: len(first) or None] == first


def test_sorts_can_be_compared(kin):
    assert values(kin, "least_common(houndish, weedish, X)") == ["organism"]
    assert values(kin, "greatest_common(plantish, 'Pest', X)") == ["weedish"]
    assert (
        values(kin, "disjoint(houndish, X)")
        == values(kin, "disjoint(X, pett)")
        == ["plantish", "weedish"]
    )
    assert len(kin.query("disjoint(A, B)")) == 12
    assert kin.query("disjoint(houndish, tabbish)").empty
    for goal, message in (
        ("disjoint(pett, plnatish)", "plantish"),
        ("least_common(pett, X, Y)", "given"),
    ):
        with pytest.raises(SortalError, match=message):
            kin.query(goal)
    Path("kin.pl").write_text("disjoint(A, B) :- A \\== B.")
    kin.reload()
    assert len(
        kin.query("disjoint(no, sort), \\+ disjoint(pett, pett), least_common(pett, pett, _)")
    )


def test_answers_are_written_with_their_types(kin):
    goal = """member(X, [-1, 2.5, '=1+1', "a,b", [a, 'B'], f(1), _, 1r3]), Y = é"""
    assert kin.write(goal, "o.csv") == kin.write(goal, "o.jsonl") == 8
    cells = [row[0] for row in csv.reader(Path("o.csv").read_text("utf-8-sig").splitlines())]
    assert cells == ["X", "-1", "2.5", "'=1+1", "a,b", "[a, 'B']", "f(1)", "", "1r3"]
    records = [json.loads(line) for line in Path("o.jsonl").read_text("utf-8").splitlines()]
    compound = {"functor": "f", "args": [1]}
    expected = [-1, 2.5, "=1+1", "a,b", ["a", "B"], compound, None, "1r3"]
    assert records == [{"X": value, "Y": "é"} for value in expected]
    assert kin.write("between(1, 2500, N)", "o.csv") == 2500
    assert Path("o.csv").read_text("utf-8-sig").split() == ["N", *map(str, range(1, 2501))]
    assert kin.write("parent(X, X)", "o.csv") == 0
    assert Path("o.csv").read_text("utf-8-sig").split() == ["X"]


def test_a_goal_that_ends_badly_writes_nothing(kin):
    kin.write("X = old", "o.jsonl")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for out in "o.jsonl", "new.csv":
        with pytest.raises(SortalError, match="zero"):
            kin.write("between(1, 3000, X) ; X is 1 / 0", out)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_manual_has_each_meaning_and_each_fact_has_one():
    def table_rows(*pages):
        text = "".join((DOCS / page).read_text("utf-8") for page in pages)
        found = re.findall(r"^\| (`\w+\(.*?`) \| (.*) \|$", text, re.MULTILINE)
        return {(a.replace("`", ""), re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", b)) for a, b in found}

    known = {(row.calls, row.text) for row in rows()}
    assert not table_rows("reference/facts.md") - known
    assert not known - table_rows("reference/facts.md", "reference/models.md", "guides/queries.md")
    assert not {key for key in vocabulary() if "sortal_" not in key[0]} - meanings().keys()
