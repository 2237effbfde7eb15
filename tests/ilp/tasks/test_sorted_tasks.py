"""Sorted variables and `isa/2` in the background knowledge of a task."""

import pytest

import ilp
from ilp.tasks.formats.read_task import read_task
from ilp.tasks.judging import judge
from ilp.tasks.writing import write_task
from prolog.errors import SortalError, SortalWarning

PEOPLE = """
adult, child, noble < person. bank < organization. person, organization < agent.
disjoint person, organization.
ann, bob, cy, di, ed : person. acme : bank. guild : organization.
"""
FACTS = """
age(ann, 40). age(bob, 12). age(cy, 30). age(di, 8). age(ed, 70).
pays(acme, ann). pays(guild, bob). pays(ann, cy). pays(acme, guild).
parent(ed, ann). parent(ann, bob). parent(cy, di).
"""


@pytest.fixture
def task(tmp_path):
    opened = []

    def read(background, examples="pos(t(ann)). neg(t(bob)).", sorts=PEOPLE):
        (tmp_path / "bk.pl").write_text(FACTS + background)
        (tmp_path / "exs.pl").write_text(examples)
        (tmp_path / "my.sorts").write_text(sorts)
        opened.append(read_task(tmp_path))
        return opened[-1]

    yield read
    for each in opened:
        each.background.close()


def answers(task, goal):
    return sorted(str(row["X"]) for row in task.background.prolog.solutions(goal))


def members(task, sort):
    """Prolog, a restarted Prolog and the hierarchy must all agree, with no repeats."""
    sorts = task.hierarchy
    found = [m for m, own in sorts.members.items() if any(sorts.subsumes(sort, s) for s in own)]
    assert answers(task, f"isa(X, {sort})") == sorted(map(str, found))
    task.background.close()
    assert answers(task, f"isa(X, {sort})") == sorted(map(str, found))
    return sorted(found)


def test_a_background_rule_may_test_sorts(task):
    read = task("""
        banked(P) :- pays(O, P), isa(O, bank).
        employed(P:person) :- pays(_:organization, P).
        unpaid(X:agent) :- \\+ pays(_, X).
    """)
    assert answers(read, "banked(X)") == ["ann", "guild"]
    assert answers(read, "employed(X)") == ["ann", "bob"]
    assert answers(read, "unpaid(X)") == ["acme", "di", "ed"]
    assert not any(mode.goal.name.startswith("isa") for mode in read.modes)


def test_a_consulted_file_may_have_sorted_variables(task, tmp_path):
    (tmp_path / "more.pl").write_text("employed(P) :- pays(_:organization, P:person).\n")
    assert answers(task(":- [more].\n"), "employed(X)") == ["ann", "bob"]


@pytest.mark.parametrize("order", [1, -1])
def test_rules_add_members_whatever_their_order(task, order):
    rules = [
        "isa(X, adult) :- isa(X, person), \\+ isa(X, child).\n",
        "isa(X:person, child) :- age(X, A), A < 18.\n",
        "isa(X, noble) :- isa(Y, noble), parent(Y, X).\n",
        "isa(ed, noble). isa(flo, adult).\n",
    ]
    read = task("".join(rules[::order]))
    assert members(read, "child") == ["bob", "di"]
    assert members(read, "adult") == ["ann", "cy", "ed", "flo"]
    assert members(read, "noble") == ["ann", "bob", "ed"]
    assert "flo" in members(read, "agent")


def test_a_rule_may_choose_the_sort(task):
    read = task("kind(lloyds, bank).\nisa(X, Sort) :- kind(X, Sort).\n")
    assert members(read, "organization") == ["acme", "guild", "lloyds"]


def test_a_rule_with_endless_members_is_asked_about_each(task):
    read = task("isa(N, even) :- 0 is N mod 2.\n", sorts=PEOPLE + "even < whole.")
    assert members(read, "whole") == [8, 12, 30, 40, 70]
    assert answers(read, "member(X, [1000, 1001, 8, ann]), isa(X, whole)") == ["1000", "8"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("isa(X:person, adult) :- \\+ isa(X, adult).", "its own negation"),
        ("isa(X, adult) :- agee(X, _).", "agee/2"),
        (
            "isa(X:person, adult) :- \\+ isa(X, child). isa(X:person, child) :- \\+ isa(X, adult).",
            "depend on the order",
        ),
    ],
)
def test_a_rule_that_cannot_be_settled_is_reported_with_its_line(task, rule, words):
    with pytest.raises(SortalError, match=rf"bk.pl:5: .*{words}"):
        task(rule)


def test_a_sort_with_no_members_takes_those_of_its_typed_facts(task):
    read = task("", sorts="person. predicate parent(person, person).")
    assert members(read, "person") == ["ann", "bob", "cy", "di", "ed"]


def test_functions_make_members(task):
    sorts = """even, odd < nat. zero : even. ann, bob : thing. thing.
        function s(even) : odd. function s(odd) : even. function s(nat) : nat."""
    read = task("", sorts=sorts)
    deep = "s(" * 200 + "zero" + ")" * 200
    assert answers(read, f"isa({deep}, X)") == ["even", "nat"]
    assert answers(read, "limit(2, isa(X, odd))") == ["s(s(s(zero)))", "s(zero)"]
    assert not answers(read, "isa(s(ann), X)")


def test_a_theory_over_derived_sorts_runs_beside_its_background(task, tmp_path, swipl):
    examples = "pos(t(ann)). pos(t(cy)). pos(t(ed)). neg(t(bob)). neg(t(di)). neg(t(acme))."
    read = task("isa(X, adult) :- isa(X, person), age(X, A), A >= 18.\n", examples)
    theory = ilp.induce(read)
    assert [clause.body[0].args[1] for clause in theory.clauses] == ["adult"]
    assert judge(read, theory.text).accuracy == 1
    background = (tmp_path / "bk.pl").read_text()
    assert swipl("setof(X, t(X), All), print(All)", background, theory.text) == "[ann,cy,ed]"


def test_an_exported_background_has_the_same_sorts(task, tmp_path, swipl):
    rules = """
        isa(N, even) :- 0 is N mod 2.
        isa(Y, noble) :- isa(X, noble), parent(X, Y).
        isa(ed, noble).
        banked(P) :- pays(_:bank, P).
    """
    read = task(rules, "pos(t(acme)). neg(t(guild)).", PEOPLE + "even < whole.")
    background = write_task(read, tmp_path / "out", "prolog").read_text()
    goal = "findall(X, (member(X, [20, 21, bob, cy]), (isa(X, whole) ; isa(X, noble))), All)"
    for theory in "", ilp.induce(read).text:
        assert swipl(f"{goal}, print(All)", background, theory) == "[20,bob]"
        assert swipl("findall(X, banked(X), All), print(All)", background, theory) == "[ann,guild]"


def test_a_rule_in_another_file_may_need_the_members_first(task, tmp_path):
    (tmp_path / "more.pl").write_text("unpaid(X) :- Y = X, \\+ pays(_, Y).\n")
    read = task("""free(P:person) :- unpaid(P).
        before(P:bank, Q:organization) :- compare(<, P, Q).
        eldest(A:integer) :- once(age(_, B)), A = B.
        :- [more].
    """)
    assert answers(read, "free(X)") == ["di", "ed"]
    assert answers(read, "before(_, X)") == ["guild"]
    assert answers(read, "eldest(X)") == ["40"]


def test_a_sort_that_only_a_rule_names_may_sort_a_variable(task):
    read = task("paid(O) :- pays(O, _:kid).\nisa(P, kid) :- age(P, A), A < 18.\n")
    assert answers(read, "paid(X)") == ["guild"]


def test_members_may_be_terms(task):
    read = task("""isa(pair(X, Y), couple) :- parent(X, Y), age(X, 70).
        isa(zero, nat). isa(s(N), nat) :- isa(N, nat).
        isa(L, even_list) :- length(L, N), 0 is N mod 2.
        isa(N, small) :- 10 / (N - 8) > 1.
    """)
    assert answers(read, "isa(X, couple)") == ["pair(ed, ann)"]
    assert answers(read, "limit(3, isa(X, nat))") == ["s(s(zero))", "s(zero)", "zero"]
    assert answers(read, "member(X, [s(zero), s(ann)]), isa(X, nat)") == ["s(zero)"]
    assert answers(read, "member(_L, [[a], [a, b]]), isa(_L, even_list), length(_L, X)") == ["2"]
    assert answers(read, "isa(X, small)") == ["12"]


def test_a_rule_with_no_end_of_members_still_tests_terms(task):
    with pytest.warns(SortalWarning, match="bk.pl:5: .* only tests given terms"):
        read = task("isa(zero, nat). isa(Y, nat) :- Y = s(X), isa(X, nat).")
    assert answers(read, f"isa({'s(' * 70}zero{')' * 70}, X)") == ["nat"]


def test_a_question_is_asked_again_after_another_has_been_answered(task):
    read = task("""isa(X, c) :- isa(X, a), isa(X, b).
        isa(X, a) :- isa(X, b).  isa(X, b) :- isa(X, a).  isa(X, a) :- X = f(_).
    """)
    assert answers(read, "isa(f(1), X)") == ["a", "b", "c"]


def test_lists_may_have_a_sort(task):
    read = task("", sorts=PEOPLE + 'crew. "[]" : crew. function "[|]"(person, crew) : crew.')
    assert answers(read, "member(_L, [[], [ann, cy], [acme]]), isa(_L, crew), length(_L, X)") == [
        *("0", "2")
    ]


def test_a_theory_is_judged_by_the_sorts_of_the_task_and_not_by_those_it_was_saved_with(task):
    old = ilp.induce(task("", "pos(t(acme)). neg(t(guild)). neg(t(bob)).")).text
    assert "isa_member(acme" in old
    sorts = PEOPLE.replace("acme : bank. guild :", "guild : bank. acme :")
    new = task("", "pos(t(guild)). neg(t(acme)).", sorts)
    assert judge(new, "t(X:bank).").accuracy == 1
    assert judge(new, "t(X) :- isa(X, bank).\n" + old[old.index("% Generated") :]).accuracy == 1
