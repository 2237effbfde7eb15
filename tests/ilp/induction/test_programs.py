"""Whole programs. Each folder of `tasks` is a model-written task, with its expected result."""

import re
import tomllib
from pathlib import Path

import pytest

from ilp import check_clause, induce
from ilp.tasks.formats.read_task import read_test
from ilp.tasks.judging import judge

TASKS = sorted(Path(__file__).with_name("tasks").iterdir())
FAMILY = """
mother(ann, bob). mother(ann, cat). mother(cat, dan). mother(eve, fay). mother(fay, gus).
father(bob, hal). father(dan, ivy). father(jon, cat). father(gus, kim). father(jon, bob).
"""
PARENTS = re.findall(r"\((\w+), (\w+)\)", FAMILY)
PEOPLE = sorted({person for pair in PARENTS for person in pair})
GRAND = {(a, c) for a, b in PARENTS for other, c in PARENTS if b == other}
MODES = ":- modeh(1, grand(+p, +p)).\n:- modeb(*, mother(+p, -p)).\n:- modeb(*, father(+p, -p)).\n"
BY_PARENT = "grand(A, B) :- p(A, C), p(C, B). p(A, B) :- mother(A, B). p(A, B) :- father(A, B)."


@pytest.fixture
def grandparents(task):
    others = [(a, b) for a in PEOPLE for b in PEOPLE if (a, b) not in GRAND]
    examples = ([f"grand({a}, {b})" for a, b in sorted(side)] for side in (GRAND, others))
    return task(MODES + FAMILY, *examples)


@pytest.mark.parametrize("folder", TASKS, ids=lambda folder: folder.name)
def test_a_task_gets_its_program(folder, open_task, swipl):
    expected = tomllib.loads((folder / "expected.toml").read_text())
    task = open_task(folder)
    theory = induce(task, timeout=300)
    assert theory.verdict.literals == expected["literals"]
    assert theory.conclusion.kind in (expected["conclusion"], "smallest")
    assert (theory.verdict.accuracy == 1) == (expected["conclusion"] != "inexact")
    assert check_clause(task, theory.text).excluded_by == ()
    if (examples := read_test(task)) is not None:
        assert judge(task, theory.text, *examples).accuracy == 1
    background = re.sub(r":- *(mode[hb]|set|determination)\(.*\n", "", task.source.read_text())
    goal = f"forall(member(E, [{', '.join(map(str, task.positives))}]), E), write(all)"
    assert swipl(goal, background, theory.text) == "all"


def test_invention_is_asked_for_and_shortens_a_theory(grandparents):
    flat, invented = induce(grandparents, max_body=3, prove=True), induce(grandparents, invent=True)
    assert (flat.verdict.literals, flat.conclusion.kind) == (12, "smallest")
    assert (invented.verdict.literals, invented.verdict.accuracy) == (7, 1)
    assert {clause.head.name for clause in invented.clauses} == {"grand", "grand_1"}


def test_clauses_that_differ_in_one_literal_are_factored(task):
    items, boxes = ["bolt", "nut", "pin", "rivet", "glue"], ["tin", "jar", "box", "bag"]
    facts = "".join(f"{name}({name}1).\n" for name in items + boxes)
    modes = [":- modeh(1, fits(+item, +box))."]
    modes += [f":- modeb(1, {n}(+{'item' if n in items else 'box'}))." for n in items + boxes]
    pairs = {f"fits({i}1, {b}1)": i != "glue" and b != "bag" for i in items for b in boxes}
    sides = ([atom for atom, fits in pairs.items() if fits == sign] for sign in (True, False))
    theory = induce(task("\n".join([*modes, facts]), *sides), invent=True, timeout=300)
    assert (theory.verdict.accuracy, theory.verdict.literals) == (1, 17)


def test_every_clause_fits_a_metarule(grandparents, tmp_path):
    file = tmp_path / "metarules.pl"
    file.write_text(
        "metarule([P, Q], [P, A, B], [[Q, A, B]]).\n"
        "metarule([P, Q, R], [P, A, B], [[Q, A, C], [R, C, B]]).\n"
    )
    theory = induce(grandparents, metarules=file, invent=True)
    assert (theory.verdict.literals, theory.conclusion.kind) == (7, "smallest")
    reversed_chain = "grand(A, B) :- mother(C, B), mother(A, C)."
    assert (
        "no metarule fits it"
        in check_clause(grandparents, reversed_chain, metarules=file).excluded_by
    )


def test_a_target_calls_another_where_that_is_shorter(tmp_path):
    (tmp_path / "bk.pl").write_text(FAMILY)
    (tmp_path / "bias.pl").write_text(
        "head_pred(parent,2). head_pred(grand,2). body_pred(mother,2). body_pred(father,2).\n"
        "max_vars(3). max_body(2)."
    )
    (tmp_path / "exs.pl").write_text(
        "".join(
            f"{'pos' if (a, b) in true else 'neg'}({name}({a}, {b})).\n"
            for name, true in (("parent", PARENTS), ("grand", GRAND))
            for a in PEOPLE
            for b in PEOPLE
        )
    )
    theory = induce(tmp_path)
    assert (theory.verdict.literals, theory.verdict.accuracy) == (7, 1)


def test_the_limit_that_leaves_no_exact_program_is_named(grandparents):
    theory = induce(grandparents, max_body=1)
    assert (theory.conclusion.kind, theory.conclusion.searched) == ("inexact", float("inf"))
    assert "No program within the limits is exact." in theory.notes
    assert "max_body=1" in theory.notes[-1]
    assert not any("noise" in note for note in theory.notes)


def test_a_theory_that_proves_every_negative_says_so(task):
    positives, negatives = [f"t({n})" for n in range(40) if n % 8], ["t(0)", "t(8)", "t(16)"]
    given = task(":- modeh(1, t(+n)).\n:- modeb(1, z(+n)).\nz(0).\nz(1).\n", positives, negatives)
    theory = induce(given, noise=5)
    assert theory.verdict.false_positives == 3
    assert any("proves every negative" in note for note in theory.notes)


def test_the_deadline_cuts_a_search_that_cannot_succeed(task):
    modes = ":- modeh(1, f(+n, -n)).\n:- modeb(1, f(+n, -n)).\n:- modeb(1, add(+n, +n, -n)).\n"
    positives = [f"f({n}, {pow(7, n, 1009)})" for n in range(2, 30)]
    theory = induce(
        task(modes + "add(X, Y, Z) :- Z is X + Y.\n", positives, ["f(2, 4)"]), timeout=1
    )
    assert (theory.stopped, theory.conclusion.kind) == ("deadline", "inexact")
    assert theory.conclusion.searched < float("inf")


@pytest.mark.parametrize(
    ("program", "limits", "reason"),
    [
        (BY_PARENT, {}, "it defines p/2, and predicates may not be invented"),
        (BY_PARENT, {"invent": True, "max_clauses": 2}, "it has 3 clauses, against max_clauses=2"),
        (BY_PARENT, {"invent": True, "max_body": 1}, "in clause 1, it has 2 body literals"),
        (BY_PARENT + " p(A, B) :- p(B, A).", {"invent": True}, "the task allows no recursion"),
        (
            "grand(A, B) :- q(A, B, _). q(A, B, A) :- mother(A, B).",
            {"invent": True},
            "q/3 has more",
        ),
    ],
)
def test_a_check_takes_a_whole_program(grandparents, program, limits, reason):
    reasons = check_clause(grandparents, program, timeout=1, **limits).excluded_by
    assert any(reason in each for each in reasons)


def test_a_check_reads_a_file(grandparents, tmp_path):
    (tmp_path / "mine.pl").write_text(BY_PARENT)
    check = check_clause(grandparents, tmp_path / "mine.pl", invent=True)
    assert (check.verdict.accuracy, check.excluded_by) == (1, ())


def test_the_output_of_a_negation_is_not_passed_on(task):
    modes = ":- modeh(1, last(+n, -n)).\n:- modeb(1, last(+n, -n)).\n:- modeb(1, next(+n, -n)).\n"
    modes += ":- modeb(1, not(next(+n, -n))).\n"
    facts = "".join(f"next({row}{n}, {row}{n + 1}).\n" for row in "ab" for n in range(5))
    positives = [f"last({row}{n}, {row}5)" for row in "ab" for n in range(6)]
    negatives = ["last(a1, a3)", "last(b2, b2)", "last(a0, b5)", "last(a5, b5)", "last(b5, b4)"]
    theory = induce(task(modes + facts, positives, negatives))
    assert (theory.verdict.literals, theory.verdict.accuracy) == (5, 1)
    assert "\\+ next(N, _)" in theory.text
