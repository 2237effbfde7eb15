"""Signatures give a task its modes where it declares none."""

import pandas as pd
import pytest

from ilp import induce, task_from_frames
from ilp.tasks.judging import judge
from prolog import compound
from sorts import parse_sorts

SORTS = """\
person, firm, shade. boss < person.
predicate rich(person).
predicate employs(firm, person).
predicate earns(person, integer).
predicate taxed(person, number).
predicate tagged(person, any).
predicate named(person, atom). predicate named(firm, atom).
"""
PEOPLE = [f"p{n}" for n in range(12)]
MEMBERS = f"{', '.join(PEOPLE)} : person. f0, f1 : firm.\n"
FACTS = "".join(
    f"employs(f{n % 2}, {p}).\nearns({p}, {10 * n}).\ntagged({p}, f{n // 11}).\nnamed({p}, n{p}).\n"
    for n, p in enumerate(PEOPLE)
)
BACKGROUND = "".join(sorted(FACTS.splitlines(True))) + "taxed(P, T) :- earns(P, E), T is E / 4.\n"
RICH, POOR = PEOPLE[7:], PEOPLE[:7]
SIGNED = "".join(f"{'pos' if p in RICH else 'neg'}(rich({p})).\n" for p in PEOPLE)
ALEPH = {
    "t.b": BACKGROUND,
    "t.f": "".join(f"rich({p}).\n" for p in RICH),
    "t.n": "".join(f"rich({p}).\n" for p in POOR),
}
POPPER = {"bk.pl": BACKGROUND, "exs.pl": SIGNED}


@pytest.fixture
def read(tmp_path, open_task):
    def made(files, sorts=SORTS + MEMBERS):
        for name, text in (files | {"t.sorts": sorts}).items():
            (tmp_path / name).write_text(text)
        return open_task(tmp_path)

    return made


def shown(modes):
    return set(map(str, modes))


def has_the_signatures(task):
    expected = {
        "employs(-firm, -person)",
        "earns(-person, -integer)",
        "(+integer) >= (#integer)",
        "taxed(-person, -number)",
        "(+number) =< (#number)",
        "tagged(-person, -firm)",
        "named(-person, -atom)",
        "named(-firm, -atom)",
    }
    return shown(task.heads) == {"rich(+person)"} and expected <= shown(task.modes)


@pytest.mark.parametrize("files", [ALEPH, POPPER])
def test_without_a_bias(read, files):
    task = read(files)
    assert has_the_signatures(task)
    assert induce(task).verdict.accuracy == 1


def test_from_frames():
    sides = (pd.DataFrame({"person": side}) for side in (RICH, POOR))
    hierarchy = parse_sorts(SORTS + MEMBERS)
    with task_from_frames("rich", *sides, background=BACKGROUND, hierarchy=hierarchy) as task:
        assert has_the_signatures(task)


def test_declared_modes_win_and_signatures_fill_their_gaps(read):
    bias = ":- modeb(1, earns(+person, #wage)).\n"
    bias += ":- determination(rich/1, earns/2).\n:- determination(rich/1, named/2).\n"
    task = read(ALEPH | {"t.b": bias + BACKGROUND})
    assert shown(task.heads) == {"rich(+person)"}
    assert {mode for mode in shown(task.modes) if mode.startswith(("earns", "named", "taxed"))} == {
        "earns(+person, #wage)",
        "named(-person, -atom)",
        "named(-firm, -atom)",
    }


def test_the_predicates_of_a_popper_bias_take_their_types(read):
    bias = "head_pred(rich,1). body_pred(employs,2). body_pred(taxed,2). body_pred(earns,2).\n"
    task = read(POPPER | {"bias.pl": bias + "type(earns,(person,wage)).\n"})
    assert shown(task.modes) == {
        "employs(-firm, -person)",
        "taxed(-person, -number)",
        "earns(-person, -wage)",
    }


def test_the_predicates_of_a_metagol_task_take_their_types(read):
    text = ":- use_module(metagol).\nbody_pred(employs/2).\n" + BACKGROUND
    with pytest.warns(UserWarning, match="no metarule"):
        task = read({"t.pl": text + ":- learn([rich(p1)], [rich(p0)]).\n"})
    assert shown(task.modes) == {"employs(-firm, -person)", "rich(-person)"}


def test_a_rule_is_called_only_in_its_safe_directions(read):
    rule = "double(N, M) :- M is 2 * N.\n"
    task = read(POPPER | {"bk.pl": rule}, SORTS + MEMBERS + "predicate double(integer, integer).")
    assert [str(mode) for mode in task.modes if mode.goal.name == "double"] == [
        "double(+integer, -integer)"
    ]


NAT = "nat. zero : nat. function s(nat) : nat.\n"


def nat(number):
    return compound("s", nat(number - 1)) if number else "zero"


@pytest.mark.parametrize("signature", ["predicate even(nat).", ""])
def test_even_from_sorts_and_examples_alone(read, signature):
    sides = ([compound("even", nat(n)) for n in range(first, 10, 2)] for first in (0, 1))
    files = {
        f"t.{s}": "".join(f"{e}.\n" for e in side) for s, side in zip("fn", sides, strict=True)
    }
    task = read(files, NAT + signature)
    unseen = [compound("even", nat(20))], [compound("even", nat(21))]
    assert judge(task, induce(task).text, *unseen).accuracy == 1


def test_plus_from_sorts_and_examples_alone(read):
    rows = [(a, b, c) for a in range(4) for b in range(3) for c in range(6)]
    signs = (("pos" if a + b == c else "neg", map(nat, (a, b, c))) for a, b, c in rows)
    examples = "".join(f"{sign}({compound('plus', *row)}).\n" for sign, row in signs)
    task = read({"exs.pl": examples}, NAT + "predicate plus(nat, nat, nat).")
    unseen = ([compound("plus", nat(7), nat(5), nat(total))] for total in (12, 11))
    assert judge(task, induce(task).text, *unseen).accuracy == 1
