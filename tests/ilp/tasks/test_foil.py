import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilp.tasks.formats.foil import MAX_NEGATIVES, parse_foil
from ilp.tasks.formats.read_task import read_test
from ilp.tasks.judging import judge
from prolog import SortalError, compound

COUNTING = """*N: *0, 1,
   2.

half(N, N)
2, 1
.
*next(N,N) #-/-#
0,1
1,2
.
sort(N, N) #-
0, 0
1, 1
2, 2
.

sort
1,1: +
1,2:-
.
"""


def test_relations_keys_and_the_closed_world(read, said):
    task = read({"target": "sort"}, t_d=COUNTING)
    assert said == [
        "t.d:11: sort/2 is built into Prolog, so it is called my_sort here",
    ]
    assert (len(task.positives), len(task.negatives)) == (3, 6)
    modes = {str(mode).replace("'N'", "n") for mode in task.modes}
    assert {"next(+n, -n)", "next(-n, +n)", "not(next(+n, +n))", "half(-n, -n)"} <= modes
    assert {"my_sort(+n, -n)", "(+n) = 0", "(+n) = (+n)"} <= modes
    assert task.bias.orders == {"N": (0, 1, 2)}
    assert read_test(task) == ((compound("my_sort", 1, 1),), (compound("my_sort", 1, 2),))
    assert judge(task, "my_sort(0, 0). my_sort(A, B) :- next(C, A), next(C, B).").accuracy == 1


def test_another_target(read):
    task = read({"target": "half"}, t_d=COUNTING)
    assert (task.targets, read_test(task)) == ((("half", 2),), None)


def test_several_targets(read):
    task = read(t_d=COUNTING)
    assert task.targets == (("half", 2), ("my_sort", 2))
    assert (len(task.positives), len(task.negatives)) == (1 + 3, 8 + 6)
    assert set(task.heads) <= set(task.modes)
    assert read_test(task) == ((compound("my_sort", 1, 1),), (compound("my_sort", 1, 2),))


def test_a_tuple_outside_the_closed_world_is_left_out(read):
    task = read(t_d="N: 1,2.\n\ndouble(N,N)\n1,2\n2,^\n.\n*add(N,N,N)\n1,1,2\n2,2,^\n.\n")
    assert (task.positives, len(task.negatives)) == ((compound("double", 1, 2),), 3)
    assert task.background.column(("add", 3), 3) == (2,)


def test_a_missing_value_fails_a_threshold(read):
    task = read(t_d="#C: *u, *v.\nX: continuous.\n\np(C,X)\nu,01.5\n;\n?,?\nv,7\n.\n")
    assert [mode.comparison for mode in task.modes if mode.is_threshold] == ["=<", ">"]
    verdict = judge(task, "p(_, X) :- at_most(X, 2.0).")
    assert (verdict.positives, verdict.negatives) == (("proved",), ("failed", "failed"))


def test_a_large_closed_world_is_sampled(read):
    text = f"N: {', '.join(map(str, range(100)))}.\n\np(N,N,N,N)\n1,2,3,4\n.\n"
    negatives = read(t_d=text).negatives
    assert len(set(negatives)) == MAX_NEGATIVES
    assert read(t_d=text).negatives == negatives


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2, 1", "3, 1", "5: '3' is not a constant of the type N"),
        ("2, 1", "2", "5: half takes 2 values, not 1"),
        ("half(N, N)", "half(N, M)", "4: there is no type M"),
        ("#-/-#", "#-/#", "7: each key"),
        ("   2.", "   2", "4: the type N does not end"),
        ("1,2:-", "1,2", "19: a test case must end"),
        ("1,2:-\n.", "1,2:-", "19: the tuples of sort do not end"),
        ("\nsort\n", "\nsorts\n", "17: .*Did you mean sort"),
    ],
)
def test_bad_input(old, new, message):
    with pytest.raises(SortalError, match=f"t.d:{message}"):
        parse_foil(COUNTING.replace(old, new), "t.d")


@given(st.lists(st.text("aZ[é(),.;\\'", min_size=1), min_size=1, max_size=4, unique=True))
def test_escaped_constants_are_kept(constants):
    written = ", ".join(re.sub(r"[(),.;\\]", r"\\\g<0>", text) for text in constants)
    text = f"T: {written}.\n\np({','.join('T' * len(constants))})\n{written}\n.\n"
    assert parse_foil(text)[1][0].positives == [tuple(constants)]
