"""Without the deadline, each of these would run for minutes or for ever."""

import pytest

from ilp.tasks.examples import flat_examples
from ilp.tasks.formats.foil import parse_foil
from ilp.tasks.judging import judge
from prolog import SortalError
from prolog.deadline import DeadlinePassed, deadline

FILES = {
    "bk_pl": "q(a).\n",
    "exs_pl": "pos(p(a)).\nneg(p(b)).\n",
    "bias_pl": "head_pred(p,1). body_pred(q,1).\n",
}


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("bk_pl", ":- repeat, fail."),
        ("bk_pl", ":- sleep(1000)."),
        ("exs_pl", "pos(p(c)) :- sleep(1000)."),
        ("bias_pl", "n(1..9999). big :- n(A), n(B), n(C), A + B + C < 0."),
    ],
)
def test_reading_ends_and_names_the_file(read, name, more):
    message = rf"{name.replace('_', '.')}: the time ran out in reading"
    with pytest.raises(SortalError, match=message):
        read({"timeout": 1.5}, **FILES | {name: FILES[name] + more})


@pytest.mark.parametrize(
    ("parse", "text"),
    [(flat_examples, "p(a).\n" * 9000), (parse_foil, "T: a.\np(T)\n" + "a\n" * 9000 + ".\n")],
    ids=["examples", "foil"],
)
def test_long_files_are_read_under_the_deadline(parse, text):
    with deadline(0), pytest.raises(DeadlinePassed):
        parse(text, "file")


def test_the_bias_reports_alike_under_a_deadline(read, said):
    assert read(
        {"timeout": 600}, **FILES | {"bias_pl": "head_pred(p,1). body_pred(q,1). max_var(2)."}
    )
    assert said == [
        "bias.pl:1: max_var is not a known setting, so it is ignored. Did you mean max_vars?"
    ]
    with pytest.raises(SortalError, match=r"bias\.pl:2: syntax error"):
        read({"timeout": 600}, bias_pl="\nhead_pred(p,1) a.")


def test_probing_goes_on_with_what_it_has(read, said):
    slow = "".join(f"slow{n}(_) :- sleep(1000).\n" for n in range(100))
    task = read({"timeout": 4}, bk_pl=FILES["bk_pl"] + slow, exs_pl=FILES["exs_pl"])
    assert {mode.goal.name for mode in task.modes} == {"q"}
    assert [message.split(",")[0] for message in said] == ["the time for calling the rules ran out"]


@pytest.mark.parametrize("theory", [":- sleep(1000).\np(X) :- q(X).", "p(_) :- sleep(1000)."])
def test_judging_ends(read, theory):
    task = read(**FILES)
    verdict = judge(task, theory, seconds=0.1)
    assert (verdict.limits, verdict.literals) == (2, 2)
    assert judge(task, "p(X) :- q(X).").accuracy == 1
