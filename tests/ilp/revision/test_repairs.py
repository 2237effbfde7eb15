"""The search over sets of edits. Each theory has faults, and one repair that is right."""

import itertools
import math
import random
import re
import subprocess

import pytest
from hypothesis import given as any_of
from hypothesis import settings
from hypothesis import strategies as st

import ilp
from ilp.cli.revise import revise as revise_command
from ilp.patterns.syntax.edits import apply
from ilp.revision.repair.candidates import Candidates
from ilp.revision.theory.screening import Screen
from ilp.tasks.judging import judge

LISTS = """
head([H|_], H).
tail([_|T], T).
empty([]).
cons(H, T, [H|T]).
zero(0).
up(X, Y) :- integer(X), Y is X + 1.
add(X, Y, Z) :- integer(X), integer(Y), Z is X + Y.
"""
LIST_MODES = """
:- modeh(1, total(+list, -int)).
:- modeb(1, total(+list, -int)).
:- modeb(1, head(+list, -int)).
:- modeb(1, tail(+list, -list)).
:- modeb(1, empty(+list)).
:- modeb(1, zero(-int)).
:- modeb(1, up(+int, -int)).
:- modeb(1, add(+int, +int, -int)).
"""
BASE = "total(L, N) :- empty(L), zero(N).\n"
STEP = "total(L, N) :- head(L, H), tail(L, T), total(T, M), add(H, M, N).\n"
KIN = """\
sibling(X, Y) :- parent(P, X), parent(P, Y), X \\= Y.
brother(X, Y) :- sibling(X, Y), male(X).
sister(X, Y) :- sibling(X, Y), female(X).
uncle(U, N) :- brother(U, P), parent(P, N).
father(X, Y) :- parent(X, Y), male(X).
grandparent(X, Y) :- parent(X, Z), parent(Z, Y).
"""
KIN_MODES = """
:- modeb(*, parent(+person, -person)).
:- modeb(*, parent(-person, +person)).
:- modeb(1, male(+person)).
:- modeb(1, female(+person)).
:- modeb(1, (+person) \\= (+person)).
"""
ANCESTOR = "ancestor(X, Y) :- parent(X, Y).\nancestor(X, Y) :- parent(X, Z), ancestor(Z, Y).\n"
PEOPLE = [f"p{number}" for number in range(22)]


def family():
    """Person n has the children 2n + 1 and 2n + 2."""
    facts = [f"parent(p{(n - 1) // 2}, p{n})." for n in range(1, len(PEOPLE))]
    return "\n".join(facts + [f"{'male' if n % 3 else 'female'}(p{n})." for n in range(22)]) + "\n"


def write_task(folder, background, positives, negatives):
    folder.mkdir()
    (folder / "t.b").write_text(background)
    for suffix, goals in ("f", positives), ("n", negatives):
        (folder / f"t.{suffix}").write_text("".join(f"{goal}.\n" for goal in goals))
    return folder


def labelled(folder, background, program, targets, constants=PEOPLE):
    """A task whose examples are every pair of constants, as plain SWI-Prolog labels them."""
    goals = [f"{t}({a}, {b})" for t in targets for a, b in itertools.product(constants, repeat=2)]
    facts = re.sub(r":- mode.*", "", background)
    show = "forall(goal(G), (G -> writeln(yes) ; writeln(no)))"
    (source := folder.with_suffix(".pl")).write_text(
        f":- discontiguous male/1, female/1.\n{facts}{program}"
        + "".join(f"goal({goal}).\n" for goal in goals)
    )
    run = subprocess.run(
        ["swipl", "-g", show, "-t", "halt", source], capture_output=True, check=True
    )
    holds = [line == b"yes" for line in run.stdout.split()]
    heads = "".join(f":- modeh(1, {target}(+person, +person)).\n" for target in targets)
    sides = (itertools.compress(goals, holds), itertools.compress(goals, (not h for h in holds)))
    return write_task(folder, heads + background, *sides)


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    root, chance = tmp_path_factory.mktemp("repairs"), random.Random(0)
    lists = [[chance.randrange(1, 9) for _ in range(n % 5)] for n in range(15)]
    sums = [f"total({each}, {sum(each)})" for each in lists]
    others = [f"total({each}, {sum(each) + more})" for each in lists for more in (1, 5)]
    others += [f"total({each}, {n})" for each in lists if each[1:] for n in (0, each[0], each[-1])]
    recursive = KIN_MODES + ":- modeb(*, ancestor(+person, -person)).\n"
    ring = "parent(a, b). parent(b, c). parent(c, a). parent(c, d). parent(e, a).\nparent(f, g).\n"
    ring += ":- modeb(*, parent(+person, -person)).\n:- modeb(*, ancestor(+person, -person)).\n"
    targets = "brother", "sister", "uncle", "father", "grandparent"
    folders = {
        "kin": labelled(root / "kin", KIN_MODES + family(), KIN, targets),
        "uncle": labelled(root / "uncle", KIN_MODES + family(), KIN, ["uncle"]),
        "ancestor": labelled(root / "ancestor", recursive + family(), ANCESTOR, ["ancestor"]),
        "ring": labelled(
            root / "ring", ring, ":- table ancestor/2.\n" + ANCESTOR, ["ancestor"], "abcdefg"
        ),
        "total": write_task(root / "total", LIST_MODES + LISTS, sums, others),
    }
    opened = {name: ilp.read_task(folder) for name, folder in folders.items()}
    yield opened
    for task in opened.values():
        task.background.close()


@pytest.fixture
def repaired(tasks):
    def run(name, text, bias="", **options):
        with ilp.reviser("rules.pl", tasks[name], text=text) as session:
            session.set_bias(bias)
            return session.run(**options)

    return run


def faulty(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new, 1)
    return text


@pytest.mark.parametrize(
    ("task", "right", "changes"),
    [
        ("uncle", KIN, ("sibling(X, Y), male", "sibling(X, Y), female")),
        ("kin", KIN, ("parent(P, N)", "parent(N, P)")),
        ("kin", KIN, ("parent(P, Y)", "parent(X, Y)")),
        ("kin", KIN, (", X \\= Y", "")),
        ("kin", KIN, ("parent(Z, Y).", "parent(Z, Y), male(Z).")),
        ("kin", KIN, ("father(X, Y) :- parent", "father(X, Y) :- parnet")),
        ("kin", KIN, ("X \\= Y", "X = Y")),
        (
            "kin",
            KIN,
            ("male(X).\ngrand", "male(X).\nfather(X, Y) :- sibling(X, Y), male(X).\ngrand"),
        ),
        ("kin", KIN, ("parent(P, N)", "parent(P, U)", "female(X)", "male(X)", ", X \\= Y", "")),
        ("ancestor", ANCESTOR, ("ancestor(Z, Y)", "ancestor(Y, Z)")),
        ("ancestor", ANCESTOR, ("Z), anc", "Z), male(Z), anc")),
        ("ring", ":- table ancestor/2.\n" + ANCESTOR, (":- table ancestor/2.\n", "")),
        ("ring", ":- table ancestor/2.\n" + ANCESTOR, ("parent(X, Z)", "parent(Z, X)")),
        ("total", BASE + STEP, ("tail(L, T), ", "")),
        ("total", BASE + STEP, ("total(T, M)", "total(L, M)")),
        ("total", BASE + STEP, ("zero(N)", "zero(_)")),
        ("total", "total([], 0).\ntotal([H|T], N) :- total(T, M), N is H + M.\n", ("+", "*")),
        ("total", "total([], 0).\ntotal([H|T], N) :- total(T, M), N is H + M.\n", ("0", "1")),
    ],
)
def test_the_faults_are_mended_where_they_are(repaired, task, right, changes):
    result = repaired(task, faulty(right, *changes))
    assert not result.unrepaired and result.text == right


@pytest.mark.parametrize(
    ("task", "given"),
    [
        ("ancestor", ANCESTOR.splitlines(True)[1]),
        ("ancestor", ANCESTOR.splitlines(True)[0]),
        ("total", BASE),
        ("total", STEP),
        ("kin", faulty(KIN, "grandparent(X, Y) :- parent(X, Z), parent(Z, Y).\n", "")),
    ],
)
@pytest.mark.filterwarnings("ignore:.*no clause defines")
def test_a_missing_clause_is_added_and_nothing_else(repaired, tasks, task, given):
    result = repaired(task, given)
    assert result.text.startswith(given) and result.text.count(":-") == given.count(":-") + 1
    assert judge(tasks[task], result.text).accuracy == 1


def test_two_faults_in_one_clause_leave_the_others_alone(repaired):
    result = repaired(
        "kin", faulty(KIN, "parent(X, Z), parent(Z, Y)", "parent(Z, X), sibling(Z, Y)")
    )
    *others, last = result.text.splitlines()
    assert others == KIN.splitlines()[:-1] and last.count("parent(") == 3 and not result.unrepaired


def test_a_missing_clause_on_cyclic_facts_is_tabled(repaired, tasks):
    result = repaired("ring", ANCESTOR.splitlines(True)[0])
    assert result.text.startswith(":- table ancestor/2.\n")
    assert judge(tasks["ring"], result.text).accuracy == 1


def test_a_path_is_found_whose_literals_do_not_help_one_at_a_time(repaired):
    given = faulty(KIN, "brother(U, P), parent(P, N)", "male(U)")
    result = repaired("uncle", given, "element : 1.\nclause in uncle/2 : 0.5 { find_path }.")
    assert [step.operator for step in result.steps] == ["find_path"]
    assert result.steps[0].title.count("parent(") == 3
    assert len(result.unrepaired) < result.wrong_before / 5


def test_the_verdict_says_whether_the_repair_is_the_smallest(repaired):
    one = repaired("kin", faulty(KIN, "parent(P, N)", "parent(N, P)", "Y), male(X).\ng", "Y).\ng"))
    assert one.is_smallest and "no cheaper repair" in one.notes[0]
    induced = repaired("total", BASE)
    assert not induced.is_smallest and "not proved" in induced.notes[0]


def test_an_anonymous_variable_is_named_when_a_literal_needs_it(repaired):
    result = repaired("kin", faulty(KIN, "parent(X, Z), parent(Z, Y)", "parent(X, _)"))
    assert result.text == KIN.replace("Z", "Value")


def test_left_recursion_is_diagnosed_and_repaired(repaired, tasks):
    given = faulty(ANCESTOR, "parent(X, Z), ancestor(Z, Y)", "ancestor(X, Z), parent(Z, Y)")
    result = repaired("ancestor", given)
    assert [step.operator for step in result.steps] in (["table"], ["reorder"])
    assert "loops" in result.notes[0] and judge(tasks["ancestor"], result.text).accuracy == 1
    frozen = repaired("ancestor", given, "element : 1.")
    assert frozen.text == given and set(frozen.unfinished) == set(frozen.unrepaired) != set()


def test_a_test_that_comes_before_its_binding_is_moved(repaired):
    given = faulty(
        KIN, "parent(P, X), parent(P, Y), X \\= Y", "X \\= Y, parent(P, X), parent(P, Y)"
    )
    assert repaired("uncle", given).text == KIN


def test_a_moved_literal_keeps_its_bias(tasks):
    given = "total(L, N) :- add(H, M, N) /*:{0.2}*/,\n    head(L, H), tail(L, T), total(T, M).\n"
    with ilp.reviser("rules.pl", tasks["total"], text=BASE + given) as session:
        session.set_bias("literal 2 in clause 2 in total/2 : 1.")
        result = session.run()
        confidences = session.elements().set_index("text")["confidence"]
    assert not result.unrepaired and result.bias == "literal 1 in clause 2 in total/2 : 1."
    assert (confidences["add(H, M, N)"], confidences["head(L, H)"]) == (0.2, 1)


def test_the_bias_decides_where_a_repair_goes(repaired):
    given = faulty(KIN, "sibling(X, Y), male(X)", "sibling(X, Y)")
    for doubted in "brother", "uncle":
        result = repaired("uncle", given, f"element in {doubted}/2 : 0.2.")
        assert [step.elements[0].predicate for step in result.steps] == [f"{doubted}/2"]


def test_a_frozen_literal_is_not_changed_by_an_edit_of_another(repaired):
    given = faulty(KIN, "parent(X, Z), parent(Z, Y)", "parent(X, _) /*:{1}*/, parent(Z, Y)")
    assert "parent(X, _) /*:{1}*/" in repaired("kin", given, timeout=20).text


def test_a_forced_deletion_that_cannot_be_made_good_is_taken_back(repaired):
    given = faulty(KIN, "parent(X, Z), parent(Z, Y)", "parent(X, Z), parent(Z, Y), male(Z)")
    bias = "element : 1.\nliteral 2 in grandparent/2 : 0.1 { delete }."
    result = repaired("kin", given, bias)
    assert len(result.unrepaired) <= result.wrong_before


@pytest.mark.parametrize("literal", ["sleep(100)", "repeat, fail", "length(_, _), fail"])
def test_the_deadline_stops_any_theory(tasks, tmp_path, literal):
    given = f"ancestor(X, Y) :- parent(X, Y), {literal}.\n"
    (tmp_path / "rules.pl").write_text(given)
    result = ilp.revise(tmp_path / "rules.pl", tasks["ancestor"], timeout=1)
    assert "loops" in result.notes[0] and (result.stopped == "deadline" or result.steps)
    assert len(result.unrepaired) <= result.wrong_before


def test_the_command_marks_the_examples_that_do_not_finish(tasks, tmp_path, capsys):
    (tmp_path / "rules.pl").write_text(ANCESTOR)
    (tmp_path / "bias").write_text("element : 1.")
    revise_command(tmp_path / "rules.pl", tasks["ring"].source.parent, bias=tmp_path / "bias")
    assert "  - ancestor(a, e) does not finish\n" in capsys.readouterr().out


def test_tidying_folds_and_unfolds(repaired):
    long = "uncle(U, N) :- parent(G, U), parent(G, P), U \\= P, male(U), parent(P, N).\n"
    given = faulty(KIN, "uncle(U, N) :- brother(U, P), parent(P, N).\n", long)
    given = faulty(
        given, "parent(X, Z), parent(Z, Y).", "two(X, Y).\ntwo(A, B) :- parent(A, X), parent(X, B)."
    )
    assert repaired("kin", given).text == given
    result = repaired("kin", given, tidy=True)
    assert result.text == KIN.replace("Z", "X2")
    assert [step.operator for step in result.steps] == ["fold", "fold", "unfold"]
    frozen = "clause in two/2 : 1.\nliteral 2 in uncle/2 : 1."
    assert repaired("kin", given, frozen, tidy=True).text == given


def test_a_fold_does_not_hide_a_variable_that_the_clause_needs(repaired):
    given = KIN + "odd(X, Y) :- parent(X, Z), parent(Z, Y), male(Z).\n"
    assert repaired("kin", given, tidy=True).text == given.replace(
        "parent(X, Z), parent(Z, Y), male(Z)", "parent(X, Z), father(Z, Y)"
    )


LAYOUTS = [("", ""), (", ", ",\n    "), ("), ", "),  % Why.\n    "), ("), ", ") /* a, b */ , ")]


@settings(max_examples=12, deadline=None, derandomize=True)
@any_of(st.sampled_from(LAYOUTS), st.sampled_from(["ring", "total"]), st.randoms())
def test_screening_agrees_with_the_judge_on_any_edit(tasks, layout, name, chance):
    """The edited text must read too, and keep its comments."""
    text = {"ring": ANCESTOR, "total": BASE + STEP.replace("total(T, M)", "total(M, _)")}[name]
    text, task = text.replace(*layout), tasks[name]
    with ilp.reviser("rules.pl", task, text=text) as session:
        screen = Screen(session.rules)
        candidates = Candidates(session.search.drafter, screen, ())
        clauses = session.rules.clauses
        drafts = [*candidates.listed(clauses, False), *candidates.listed(clauses, True)]
        kinds = {draft.operator: None for draft in drafts}
        drafts = [chance.choice([d for d in drafts if d.operator == kind]) for kind in kinds]
        for draft in drafts:
            after = apply(text, draft.edits)
            assert draft.operator == "delete" or after.count("Why") == text.count("Why")
            verdict = judge(task, after, inferences=20_000)
            missed = 1 - verdict.true_positives / len(verdict.positives)
            error = missed + 1 - verdict.true_negatives / len(verdict.negatives)
            for _, outcome in screen.outcomes([draft.edits]):
                assert outcome.is_complete or error > 0
                assert not outcome.is_complete or (outcome.error < 1e-9) == (error == 0)


@pytest.fixture
def untyped(tmp_path):
    """Revise a theory on a task that declares no modes."""

    def run(theory, background, examples, **options):
        (task := tmp_path / "task").mkdir(exist_ok=True)
        (task / "bk.pl").write_text(background)
        (task / "exs.pl").write_text(examples)
        (tmp_path / "theory.pl").write_text(theory)
        return ilp.revise(tmp_path / "theory.pl", task, **options)

    return run


HOUSE = "parent(a, b). parent(a, c). parent(d, e). male(b). male(e). female(c).\n"
FACTORIALS = " ".join(
    f"pos(f({n}, {math.factorial(n)})). neg(f({n}, {math.factorial(n) + 1})). neg(f({n}, 0))."
    for n in range(8)
)


@pytest.mark.parametrize(
    ("right", "changes", "background", "examples"),
    [
        (
            "s(X, Y) :- parent(P, X), parent(P, Y), X \\= Y.\n",
            (", X \\= Y", ""),
            HOUSE,
            "pos(s(b, c)). pos(s(c, b)). neg(s(b, b)). neg(s(c, c)). neg(s(e, e)).",
        ),
        (
            "n(P, N) :- findall(C, parent(P, C), Cs), length(Cs, N).\n",
            ("parent", "parnet"),
            HOUSE,
            "pos(n(a, 2)). pos(n(d, 1)). pos(n(b, 0)). neg(n(a, 1)). neg(n(d, 0)).",
        ),
        (
            "t(X) :- parent(P, X), forall(parent(P, C), male(C)).\n",
            ("parent(P, X), ", "", "male(C))", "male(C)), parent(P, X)"),
            HOUSE,
            "pos(t(e)). neg(t(b)). neg(t(c)).",
        ),
        (
            "two(L) :- member(X, L), X =:= 2.\n",
            ("member", "memebr"),
            "",
            "pos(two([1, 2])). pos(two([2, 3])). neg(two([1])). neg(two([])).",
        ),
        ("d(X, Y) :- Y is X * 2.\n", ("is", "="), "", "pos(d(1, 2)). pos(d(3, 6)). neg(d(1, 3))."),
        (
            "f(0, 1).\nf(N, F) :- N > 0, M is N - 1, f(M, G), F is N * G.\n",
            ("f(M, G)", "f(N, G)", "*", "+"),
            "",
            FACTORIALS,
        ),
        (
            "f(0, 1).\nf(N, F) :-\n    N > 0, M is N - 1,\n    f(M, G),  % The rest.\n"
            "    F is N * G.  % Last.\n",
            (
                "f(M, G),  % The rest.",
                "F is N * G,  % Last.",
                "F is N * G.  % Last.",
                "f(M, G).  % The rest.",
            ),
            "",
            FACTORIALS,
        ),
        (
            "X likes Y :- Y raised X.\n",
            ("Y raised X", "X raised Y"),
            ":- op(700, xfx, [likes, raised]).\na raised b. c raised d.\n",
            "pos(likes(b, a)). pos(likes(d, c)). neg(likes(a, b)). neg(likes(b, c)).",
        ),
        (
            ":- dynamic seen/1.\nok(X) :- assertz(seen(X)), seen(X), parent(X, _).\n",
            ("parent(X, _)", "parent(_, X)"),
            HOUSE,
            "pos(ok(a)). pos(ok(d)). neg(ok(b)). neg(ok(c)).",
        ),
        (
            "p(X) :- parent(X, _).\n",
            ("_).", "C), female(C)."),
            HOUSE,
            "pos(p(a)). pos(p(d)). neg(p(b)).",
        ),
    ],
)
def test_everyday_mistakes_are_mended(untyped, right, changes, background, examples):
    assert untyped(faulty(right, *changes), background, examples).text == right


def test_a_moved_clause_keeps_its_comments(untyped):
    general, special = (
        "% Others.\nk(_, K) :- !, K = other.\n",
        "% Boys.\nk(X, K) :- male(X), !, K = boy.  % So.\n",
    )
    examples = "pos(k(b, boy)). pos(k(c, other)). neg(k(e, other)). neg(k(a, boy))."
    first = ":- dynamic unused/0.\n"
    assert untyped(first + general + special, HOUSE, examples).text == first + special + general


@pytest.mark.parametrize(
    "helper",
    [":- dynamic low/1.\nlow(X) :- male(X).\n", "low(X) :- male(X).  % Why.\n"],
)
def test_a_helper_that_is_declared_or_has_a_comment_is_not_unfolded(untyped, helper):
    theory = helper + "top(X) :- low(X).\n"
    assert untyped(theory, HOUSE, "pos(top(b)). neg(top(c)).", tidy=True).text == theory


def test_unfolding_does_not_part_a_variable_that_the_call_left_unnamed(untyped):
    theory = "son(P, C) :- parent(P, C), male(C).\ntop(P) :- son(P, _).\n"
    assert untyped(theory, HOUSE, "pos(top(a)). neg(top(c)).", tidy=True).text == theory


def test_of_two_exact_repairs_the_one_with_fewer_answers_wins(untyped):
    theory = "i(X, [], [X]).\ni(X, [Y|T], [X, Y|T]) :- X < Y.\n"
    theory += "i(X, [Y|T], [Y|U]) :- X > Y, i(X, T, U).\n"
    rows = [(x, own) for x in range(4) for own in ([], [1], [1, 2], [0, 2, 3])]
    examples = " ".join(f"pos(i({x}, {own}, {sorted([x, *own])}))." for x, own in rows)
    (step,) = untyped(theory, "", examples + " neg(i(1, [], [])).").steps
    assert step.title.startswith(("change X < Y to X =< Y", "change X > Y to X >= Y"))
