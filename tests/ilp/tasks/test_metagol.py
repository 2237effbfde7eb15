import pytest

from ilp.tasks.formats.metagol import read_metarules
from ilp.tasks.formats.read_task import read_task
from ilp.tasks.judging import judge
from ilp.tasks.writing import write_task
from prolog import SortalError, Var, compound
from prolog.sandbox import sandbox
from prolog.terms import substitute, variables

CHAIN = "metarule(chain, [P,Q,R], [P,A,B], [[Q,A,C],[R,C,B]]).\n"
ROADS = f""":- use_module('../metagol').
body_pred(road/2).
{CHAIN}road(a, b). road(b, c). road(c, d).
"""
LEARN = "learn([near(a, c), near(b, d)], [near(a, d)])"


def shape(metarule):
    names = map(Var, "ABCDEFGH")
    return str(substitute(metarule, dict(zip(variables(metarule), names, strict=False))))


@pytest.mark.parametrize(
    "ending",
    [
        f":- {LEARN}.",
        f"go :- {LEARN}.\n:- time(go), halt.",
        f":- initialization(main, main).\nmain :- {LEARN}, halt(0).",
        f"go :- {LEARN}.",
        ":- findall(near(A, B), (road(A, C), road(C, B)), Pos), learn(Pos, [near(a, d)], P), "
        "pprint(P).",
    ],
)
def test_a_task(read, said, tmp_path, ending):
    task = read(roads_pl=ROADS + ending)
    assert [str(mode) for mode in task.heads + task.modes] == [
        *("near(+term, +term)", "road(-term, -term)", "near(-term, -term)")
    ]
    assert list(map(shape, task.bias.metarules)) == [
        "metarule([A, B, C], [A, D, E], [[B, D, F], [C, F, E]])"
    ]
    assert (task.bias.invent, task.bias.max_clauses, said) == (True, 10, [])
    theory = "near(A, B) :- road(A, C), road(C, B)."
    verdict = judge(task, theory)
    assert (verdict.positives, verdict.negatives) == (("proved", "proved"), ("failed",))
    with read_task(write_task(task, tmp_path / "out")) as again:
        assert list(map(shape, again.bias.metarules)) == list(map(shape, task.bias.metarules))
        assert judge(again, theory) == verdict


def test_the_sandbox_guards_a_task(read, tmp_path):
    with sandbox(tmp_path):
        assert len(read(roads_pl=f"{ROADS}go :- {LEARN}.\n:- time(go).").positives) == 2
        with pytest.raises(SortalError, match="does not allow make_directory"):
            read(roads_pl=f"{ROADS}:- initialization(make_directory('{tmp_path}/x')). % learn")
    assert not (tmp_path / "x").exists()


def test_what_is_not_honoured(read, said):
    more = f"""metarule([P,Q], [P,A,B], [[Q,A,C], @before(A,C), [P,C,B]]).
        metarule([P,Q], ([P,A,B] :- [[Q,A,B]])) :- Q \\= road.
        ibk([map,[],[],_], []).
        metagol:max_clause(3).
        body_pred(rail/2).
        :- {LEARN}.
        :- learn([far(a, d)], []).
        """
    task = read(roads_pl=ROADS + more)
    assert [len(rule.args[2]) for rule in task.bias.metarules] == [2, 2, 1]
    assert sorted(int(message.split(":")[1]) for message in said) == [5, 6, 7, 8, 9, 11]
    assert read({"target": "far"}).targets == (("far", 2),)


def test_a_sequence_is_several_targets(read):
    more = "metagol:max_clauses(2).\n:- learn_seq([[near(a, c)]/[], [far(a, d)]/[far(a, b)]], _)."
    task = read(roads_pl=ROADS + more)
    assert (task.targets, task.bias.max_clauses) == ((("near", 2), ("far", 2)), 4)


def test_functional_gives_negatives(read, said):
    more = """metagol:functional.
        func_test([P,A,B], [P,A,Z], Z = B).
        :- learn([near(a, c), near(b, d)], []).
        """
    negatives = read(roads_pl=ROADS + more).negatives
    wrong = ("aa", "ab", "ad", "ba", "bb", "bc")
    assert set(negatives) == {compound("near", *pair) for pair in wrong}
    assert said[0].startswith("roads.pl:5: functional is honoured only as 6 negative examples")


def test_metarules_beside_a_task(read):
    task = read(bk_pl="q(a, b).", exs_pl="pos(p(a, b)).", metarules_pl=f"% Mine.\n{CHAIN}")
    assert (len(task.bias.metarules), task.bias.invent) == (1, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p(a).", r"m\.pl: there is no metarule"),
        ("\nmetarule([P], [P,A] []).", r"m\.pl:2: Syntax"),
        ("\nmetarule([P,Q], p(A), [[Q,A]]).", r"m\.pl:2: p\(A\) is not a list"),
        ("metarule([P], [P,A], [[Q,A]]).", r"m\.pl:1: .*stands for a predicate"),
        ("metarule(chain).", r"m\.pl:1: a metarule is"),
    ],
)
def test_bad_metarules(folder, text, message):
    with pytest.raises(SortalError, match=message):
        read_metarules(folder(m_pl=text) / "m.pl")


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("% learn", "never calls learn/2"),
        (":- learn(near(a, c), []).", r"roads\.pl:5: the learner is not given a list"),
        (":- learn([near(a, _)], []).", r"roads\.pl:5: .* has a variable"),
        ("go :- make_examples(P), learn(P, []).", r"roads\.pl:5: .*make_examples/1"),
    ],
)
def test_bad_input(read, ending, message):
    with pytest.raises(SortalError, match=message):
        read(roads_pl=ROADS + ending)
