import pytest

from ilp.tasks.formats.read_task import read_task, read_test
from ilp.tasks.isa import isa_block
from ilp.tasks.judging import evaluate_theory, judge
from ilp.tasks.writing import background_text, write_task
from prolog import Clause, SortalError, Var, compound

FILES = {
    "t_b": """:- modeh(1, p(+t)). :- modeb(1, q(+t)).
        q(a). q(loop) :- q(loop). q(throw) :- throw(up). q(halt) :- halt.
        q(caught) :- catch(q(loop), _, fail).
        q(sleep) :- sleep(100).
        """,
    "t_f": "p(a). p(b).",
    "t_n": "p(c).",
}
SORTED = {
    "t_sorts": "dog, cat < pet. pet < animal. rock. rex : dog, pet. tom : cat. flint : rock.",
    "t_b": ":- modeh(1, p(+animal)).\n:- modeb(1, q(+dog)).\nq(rex).\nq(rex).\nq(tom).\n",
    "t_f": "p(rex).\n",
    "t_n": "p(tom).\np(flint).\np(nobody).\n",
}


def examples(*names):
    return [compound("p", name) for name in names]


def test_loops_throws_and_halts_are_not_failure(read):
    hard = examples("loop", "throw", "halt", "caught", "b")
    verdict = judge(read(**FILES), "p(X) :- q(X).", negatives=hard, inferences=5000)
    assert verdict.positives == ("proved", "failed")
    assert verdict.negatives == ("limit", "error", "error", "limit", "failed")
    assert (verdict.accuracy, verdict.limits, verdict.errors) == (2 / 7, 2, 2)
    assert any("halt" in message for message in verdict.messages)


def test_the_deadline(read):
    verdict = judge(read(**FILES), "p(X) :- q(X).", examples("sleep", "a"), [], seconds=0.1)
    assert verdict.positives == ("limit", "limit")


def test_the_background_is_left_as_it_was(read):
    task = read(**FILES)
    first = judge(task, "p(X) :- helper(X).\nhelper(X) :- q(X).\nq(b).\np(z).")
    assert (first.accuracy, first.literals) == (1, 5)
    assert judge(task, "p(X) :- helper(X).").errors == 3
    assert judge(task, "p(X) :- last([b], X).\nlast(_, a).").positives == ("proved", "failed")
    assert judge(task, "p(X) :- last([b], X).").positives == ("failed", "proved")
    assert judge(task, "p(X) :- last([b], X).\nlast(_, a).").positives == ("proved", "failed")
    assert judge(task, "p(X) :- last([b], X).").positives == ("failed", "proved")
    x = Var("X")
    assert judge(task, [Clause(compound("p", x), (compound("q", x),))]).true_positives == 1
    assert judge(task, []).true_negatives == 1


@pytest.mark.parametrize("more", ["", ":- set_prolog_flag(double_quotes, codes).\n"])
def test_a_theory_with_directives(read, more):
    task = read(**FILES | {"t_b": FILES["t_b"] + "p(b).\n"})
    theory = ":- table p/1, inv/1.\n:- dynamic none/1.\np(X) :- inv(X).\np(X) :- none(X).\n"
    for _ in range(2):
        verdict = judge(task, f"{more}{theory}inv(X) :- p(X).\ninv(a).")
        assert (verdict.accuracy, verdict.literals) == (1, 7)
        assert judge(task, "p(X) :- p(X).", inferences=100).limits == 2
        assert judge(task, "p(X) :- none(X).").errors == 2
    assert set(task.background.own_predicates()) == {("p", 1), ("q", 1)}


def test_the_background_keeps_its_own_table(read):
    task = read(**FILES | {"t_b": FILES["t_b"] + ":- table p/1.\np(b).\n"})
    for table in (":- table p/1.\n", ""):
        assert judge(task, f"{table}p(X) :- p(X).\np(a).").accuracy == 1


@pytest.mark.parametrize(
    ("theory", "message"),
    [("p(a).\np(b c).", r"x\.pl:2: Syntax"), ("length(a, 1).", "built into"), ("3.", "head")],
)
def test_a_bad_theory(read, theory, message):
    with pytest.raises(SortalError, match=message):
        judge(read(**FILES), theory, file="x.pl")


def test_evaluate_theory(folder):
    path = folder(theory_txt="p(X) :- q(X).", test_f="p(a).", **FILES)
    table = evaluate_theory(path / "theory.txt", path)
    assert table[["examples", "accuracy", "literals"]].values.tolist() == [
        ["train", 2 / 3, 2],
        ["test", 1, 2],
    ]


def test_broken_sorts_are_reported(read, said):
    read(**SORTED)
    assert said == [
        "t.n:2: argument 1 of p/1 must be of the sort animal, but flint is of the sort rock",
        "t.n:3: argument 1 of p/1 must be of the sort animal, but nobody has no declared sort",
        "t.b:5: argument 1 of q/1 must be of the sort dog, but tom is of the sort cat",
    ]


def test_inferred_types_are_sorts(read):
    task = read(t_sorts=SORTED["t_sorts"], bk_pl="q(rex).", exs_pl="pos(p(rex)). neg(p(tom)).")
    assert str(task.heads[0]) == "p(+pet)"


def test_isa(read, swipl):
    task = read(**SORTED)
    block, theory = isa_block(task.hierarchy), "p(X) :- isa(X, dog).\n"
    for text in (theory, theory + block, theory + block.replace("Generated", "Edited")):
        verdict = judge(task, text)
        assert (verdict.accuracy, verdict.literals) == (1, 2)
    goal = "findall(S, isa(rex, S), Ss), findall(X, isa(X, pet), Xs), print(Ss-Xs)"
    assert swipl(goal, block) == "[dog,pet,animal]-[rex,tom]"
    assert "isa" not in background_text(task)


RICH = {
    "t_b": """:- modeh(1, 'P'(+t)), set(clauselength, 3).
        :- modeb(*, q(+t, #c, -n)), modeb(1, (+n) > (#n)), modeb(1, not(r(+t))), modeb(*, r(-t)).
        :- determination('P'/1, q/3), determination('P'/1, (>)/2), determination('P'/1, r/1).
        q(a, red, 1). q(b, 'Blue', 2.5). r(a).
        """,
    "t_f": "'P'(a).",
    "t_n": "'P'(b).",
}


def test_writing_for_aleph(read, tmp_path, recwarn):
    task = read(**RICH)
    with read_task(write_task(task, tmp_path / "out", test=(task.positives, ()))) as again:
        assert [str(mode) for mode in again.modes] == [
            *("q(+t, #c, -n)", "more_than(+n, #n)", "not(r(+t))", "r(+t)", "r(-t)")
        ]
        assert again.background.prolog.holds("more_than(2.5, C), more_than(2.5, C)")
        assert (again.positives, again.negatives) == (task.positives, task.negatives)
        assert (again.bias.max_body, read_test(again)) == (2, (task.positives, ()))
    assert not recwarn


def test_writing_for_popper(read, tmp_path, recwarn):
    with read_task(write_task(read(**RICH), tmp_path / "out", "popper")) as again:
        assert [mode.goal.name for mode in again.modes] == [
            *("q_red", "q_Blue", "more_than_1", "more_than_2_5", "not_r", "r")
        ]
        theory = f"{again.targets[0][0]}(X) :- q_red(X, N), \\+ more_than_1(N), \\+ not_r(X)."
        assert judge(again, theory).accuracy == 1
    assert not recwarn


@pytest.mark.parametrize(("dialect", "test"), [("aleph", "isa(X, dog)"), ("popper", "isa_dog(X)")])
def test_writing_sorts(read, tmp_path, dialect, test):
    with read_task(write_task(read(**SORTED), tmp_path / "out", dialect)) as again:
        assert {a.type for mode in again.modes for a in mode.inputs} == {"animal"}
        assert judge(again, f"p(X) :- {test}.").accuracy == 1


def test_a_task_is_not_written_over_itself(read, tmp_path):
    with pytest.raises(SortalError, match="another folder"):
        write_task(read(**FILES), tmp_path)
