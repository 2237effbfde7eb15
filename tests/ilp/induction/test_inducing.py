"""Small tasks whose answers are known."""

import random
import time
from itertools import product

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ilp import bottom_clause, check_clause, induce, subsumes, task_from_frames
from ilp.tasks.judging import judge
from prolog import Compound, SortalError

STRATEGIES = ["default", "foil", "bottom"]
PEOPLE = [f"p{n}" for n in range(1, 16)]
PARENT = [(f"p{n // 2}", f"p{n}") for n in range(2, 16)]
FEMALE = PEOPLE[::3] + PEOPLE[1::6]
PAIRS = list(product(PEOPLE, PEOPLE))
GRANDPARENT = [(a, c) for a, b in PARENT for other, c in PARENT if other == b]
ANCESTOR = [*PARENT, *GRANDPARENT, *(("p1", person) for person in PEOPLE[7:])]


def facts(name, rows):
    return "".join(f"{atom}.\n" for atom in atoms(name, rows))


def atoms(name, rows):
    rows = (row if isinstance(row, tuple) else (row,) for row in rows)
    return [f"{name}({', '.join(map(str, row))})" for row in rows]


def modes(head, *bodies):
    return f":- modeh(1, {head}).\n" + "".join(f":- modeb(*, {body}).\n" for body in bodies)


def labelled(rows, true):
    return atoms("t", [r for r in rows if r in true]), atoms(
        "t", [r for r in rows if r not in true]
    )


def is_exact(theory):
    return theory.verdict.accuracy == 1


def is_just(theory, *expected):
    found = theory.clauses
    alike = (any(subsumes(c, e) and subsumes(e, c) for c in found) for e in expected)
    return len(found) == len(expected) and all(alike)


FAMILY = (
    modes("t(+person, +person)", "parent(+person, -person)", "female(+person)")
    + facts("parent", PARENT)
    + facts("female", FEMALE)
)
GRANDPARENT_RULE = "t(A, B) :- parent(A, C), parent(C, B)"
NUMBERS = list(range(40))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_grandparent_and_daughter(task, learn, strategy):
    theory = learn(task(FAMILY, *labelled(PAIRS, GRANDPARENT)), strategy=strategy)
    assert is_just(theory, GRANDPARENT_RULE)
    daughters = [(child, parent) for parent, child in PARENT if child in FEMALE]
    theory = learn(task(FAMILY, *labelled(PAIRS, daughters)), strategy=strategy)
    assert is_just(theory, "t(A, B) :- parent(B, A), female(A)")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_ancestor_is_recursive(task, learn, strategy):
    background = ":- modeb(*, t(+person, +person)).\n" + FAMILY
    theory = learn(task(background, *labelled(PAIRS, ANCESTOR)), strategy=strategy)
    assert is_just(theory, "t(A, B) :- parent(A, B)", "t(A, B) :- parent(A, C), t(C, B)")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_three_examples(task, learn, strategy):
    three = task(FAMILY, ["t(p1, p2)", "t(p2, p4)"], ["t(p4, p1)"])
    assert is_exact(learn(three, strategy=strategy))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_trains_with_a_short_closed_car(task, learn, strategy):
    kinds = ["sc so", "lo sc", "sc lc", "so sc lo", "sc", "so lc", "lo", "lc lo so", "so", "lc"]
    cars = {(n, f"c{n}_{i}"): kind for n, t in enumerate(kinds) for i, kind in enumerate(t.split())}
    background = modes("t(+train)", "has(+train, -car)", "short(+car)", "closed(+car)")
    background += facts("has", cars)
    for name in "short", "closed":
        background += facts(name, [car for (_, car), kind in cars.items() if name[0] in kind])
    theory = learn(task(background, *labelled(range(10), range(5))), strategy=strategy)
    assert is_just(theory, "t(T) :- has(T, C), short(C), closed(C)")


def test_the_bottom_strategy_tries_only_generalisations_of_the_seed(task):
    family, seen = task(FAMILY, *labelled(PAIRS, GRANDPARENT)), []
    induce(family, strategy="bottom", trace=seen.append)
    bottom = bottom_clause(family, family.positives[0], depth=6)
    first = [candidate.clause for candidate in seen if candidate.search == 1]
    assert len(first) > 2
    assert all(judge(family, [c], family.positives[:1], ()).true_positives for c in first)
    assert subsumes(GRANDPARENT_RULE, bottom)


def test_foil_refuses_a_clause_under_80_per_cent(task):
    background = modes("t(+n)", "low(+n)") + "low(N) :- N < 100.\n"
    mixed = task(background, *labelled(range(200), range(75)))
    assert not induce(mixed, strategy="foil").clauses
    assert induce(mixed).clauses


def test_negation(task, learn):
    background = modes("t(+n)", "even(+n)", "not(small(+n))")
    background += "even(N) :- N mod 2 =:= 0.\n" + facts("small", range(9))
    theory = learn(task(background, *labelled(NUMBERS, NUMBERS[10::2])))
    assert is_just(theory, "t(N) :- even(N), \\+ small(N)")


@pytest.mark.parametrize("tests", [["(+w) >= (#w)", "(+w) =< (#w)"], ["ge(+w, #w)", "le(+w, #w)"]])
def test_thresholds(task, learn, tests):
    background = modes("t(+n)", "weight(+n, -w)", *tests)
    background += "ge(A, B) :- number(B), A >= B.\nle(A, B) :- number(B), A =< B.\n"
    background += facts("weight", [(n, n * 1.5) for n in NUMBERS])
    theory = learn(task(background, *labelled(NUMBERS, range(13, 29))))
    assert is_exact(theory)
    assert len(theory.clauses) == 1


def test_a_constant_that_a_call_cannot_enumerate(task, learn):
    background = modes("t(+n)", "near(+n, #n)") + "near(A, B) :- abs(A - B) =< 4.\n"
    assert is_exact(learn(task(background, *labelled(range(30), range(10, 19)))))


PARTS = modes("t(+kit)", "part(+kit, -part)", "shiny(+part)")
PARTS += facts("part", [(n, f"p{n}") for n in NUMBERS]) + facts(
    "shiny", [f"p{n}" for n in range(9)]
)
SHINY = "t(K) :- part(K, P), shiny(P)"


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_alephs_i_counts_the_layer_of_a_test(task, learn, strategy):
    one, two = (task(f":- set(i, {i}).\n{PARTS}", *labelled(NUMBERS, range(9))) for i in (1, 2))
    assert not learn(one, strategy=strategy).clauses
    assert is_just(learn(two, strategy=strategy), SHINY)
    assert "set(i, 1)" in check_clause(one, SHINY).excluded_by[0]


def test_the_depth_option_counts_only_new_variables_and_overrides_i(task):
    one = task(f":- set(i, 1).\n{PARTS}", *labelled(NUMBERS, range(9)))
    assert is_just(induce(one, depth=1), SHINY)


def test_a_ground_head_mode_is_learned_as_a_fact(task, learn):
    background = modes("t(s(s(+nat)))", "t(+nat)") + ":- modeh(1, t(0)).\n"
    numerals = ["s(" * n + "0" + ")" * n for n in range(5)]
    theory = learn(task(background, *labelled(numerals, numerals[::2])))
    assert is_just(theory, "t(0)", "t(s(s(N))) :- t(N)")


def test_a_negated_conjunction_passes_its_outputs_on(task, learn):
    declared = "not((has(+box, -item), sharp(+item)))"
    background = modes("t(+box)", declared) + facts("sharp", [f"a{n}" for n in range(20)])
    background += facts("has", [(n, f"{item}{n}") for n, item in product(NUMBERS, "ab")])
    theory = learn(task(background, *labelled(NUMBERS, range(20, 40))))
    assert is_just(theory, "t(B) :- \\+ (has(B, I), sharp(I))")


def test_a_negated_sort(task, learn):
    sorts = "cow, crow, trout, otter < animal.\n"
    animals = [(f"{sort}{n}", sort) for sort in ("cow", "crow", "trout", "otter") for n in range(4)]
    sorts += "".join(f"{animal} : {sort}.\n" for animal, sort in animals)
    names = [animal for animal, _ in animals]
    background = modes("t(+animal)", "\\+ isa(+animal, #sort)")
    theory = learn(task(background, *labelled(names, names[:12]), sorts=sorts))
    assert is_just(theory, "t(A) :- \\+ isa(A, otter)")


@pytest.mark.parametrize(
    ("test", "true", "expected"),
    [
        ("within(+n, #n, #n)", range(31, 60), "within(N, 31, 59)"),
        ("near(+n, #n)", range(67, 76), "near(N, 71)"),
    ],
)
def test_constants_that_lie_between_those_first_tried(task, learn, test, true, expected):
    background = modes("t(+n)", test) + "within(X, L, H) :- X >= L, X =< H.\n"
    background += "near(A, B) :- abs(A - B) =< 4.\n"
    theory = learn(task(background, *labelled(range(130), true)))
    assert is_just(theory, f"t(N) :- {expected}")


@pytest.mark.parametrize("test", ["later(+time, #time)", "(+time) < (#time)"])
def test_a_threshold_among_integers_too_large_for_a_float(task, learn, test):
    background = modes("t(+n)", "stamp(+n, -time)", test) + "later(A, B) :- A >= B.\n"
    background += facts("stamp", [(n, 17 * 10**17 + n) for n in NUMBERS])
    true = NUMBERS[23:] if "later" in test else NUMBERS[:23]
    theory = learn(task(background, *labelled(NUMBERS, true)))
    assert is_exact(theory)
    assert f"{17 * 10**17 + 23}" in str(theory)


def test_each_target_gets_its_own_clauses(task, learn):
    background = ":- modeh(1, u(+person, +person)).\n" + FAMILY
    positives, negatives = labelled(PAIRS, GRANDPARENT)
    positives += atoms("u", [(child, parent) for parent, child in PARENT])
    theory = learn(task(background, positives, negatives + atoms("u", PARENT + GRANDPARENT)))
    assert is_just(theory, GRANDPARENT_RULE, "u(A, B) :- parent(B, A)")


def test_with_no_noise_a_pure_clause_is_kept_however_little_it_covers(task, learn):
    background = modes("t(+n)", "(+n) >= (#n)")
    few = task(background, *labelled([*range(10, 16), 20, 21, 22], [12, 14, 20, 21, 22]))
    assert is_just(learn(few, noise=0, min_positives=1), "t(N) :- N >= 20")


def test_a_clause_that_proves_every_negative_needs_a_declared_noise(task, learn):
    background = modes("t(+n)", "by5(+n)") + "by5(N) :- N mod 5 =:= 0.\n"
    plain = task(background, *labelled(NUMBERS, [n for n in NUMBERS if n % 5]))
    assert not learn(plain).clauses
    assert is_just(learn(plain, noise=8), "t(_)")


def test_a_table_of_forty_columns():
    chance = random.Random(0)
    rows = [(f"e{n}", *(f"c{k}_{chance.randrange(3)}" for k in range(40))) for n in range(100)]
    table = pd.DataFrame(rows)
    true = table[2] == "c1_1"
    with task_from_frames("t", table[true][[0]], table[~true][[0]], {"row": table}) as wide:
        theory = induce(wide)
    assert theory.stopped is None
    assert is_just(theory, f"t(E) :- row(E, _, c1_1{', _' * 38})")


def test_the_result_among_six_inputs_of_one_type_from_positives_alone(task, learn):
    background = modes(f"t({', '.join(['+n'] * 6)})", "add(+n, +n, -n)")
    background += ":- set(clauselength, 3).\nadd(A, B, C) :- C is A + B.\n"
    sums = task(
        background, ["t(0, 0, 0, 2, 3, 5)", "t(2, 3, 5, 4, 7, 16)", "t(4, 7, 16, 1, 9, 26)"]
    )
    right, wrong = (Compound("t", (1, 9, 26, 3, 3, total)) for total in (32, 30))
    assert judge(sums, learn(sums).text, [right], [wrong]).accuracy == 1


@pytest.mark.parametrize(
    ("rule", "trusted"),
    [("N < 20, M = 5", True), ("M is N + 6", False), ("repeat, M = N, fail", False)],
)
def test_a_slow_predicates_facts_stand_for_it_if_its_rule_adds_nothing(task, learn, rule, trusted):
    background = modes("t(+n)", "ring(+n, -size)", "low(+n)") + "low(N) :- N < 18.\n"
    background += facts("ring", [(n, 5) for n in range(20)])
    background += f"ring(N, M) :- forall(between(1, 30000, K), K > 0), {rule}.\n"
    theory = learn(task(background, *labelled(NUMBERS, range(20))))
    assert is_just(theory, "t(N) :- ring(N, _)" if trusted else "t(N) :- low(N)")
    said = "with only the facts of ring/2" if trusted else "without ring/2"
    assert any(said in note for note in theory.notes), theory.notes


def test_several_pure_clauses_replace_one_with_a_few_errors(task, learn):
    rows = [(n, n % 2, n // 2 % 5, n // 10 % 4) for n in range(120)]
    background = modes("t(+n)", "smell(+n, #s)", "cap(+n, #c)", "ring(+n, #r)")
    for place, name in enumerate(["smell", "cap", "ring"], 1):
        background += facts(name, [(row[0], row[place]) for row in rows])
    true = [n for n, smell, cap, ring in rows if smell and (cap or ring)]
    assert is_exact(learn(task(background, *labelled(range(120), true))))


def test_a_constant_that_lazy_evaluation_computes(task, learn):
    background = modes("t(+n)", "below(+n, #n)") + (
        ":- lazy_evaluate(below/2).\n"
        "below([Positives, _], Top) :- !, max_list(Positives, Most), Top is Most / 2 + 0.25.\n"
        "below(N, Top) :- number(N), N < 2 * Top.\n"
    )
    assert is_just(learn(task(background, *labelled(NUMBERS, range(17)))), "t(N) :- below(N, 8.25)")


@pytest.mark.parametrize("head", ["t(+n, #kind)", "t(+n, -kind)"])
def test_constants_in_the_head(task, learn, head):
    background = modes(head, "even(+n)", "odd(+n)")
    background += facts("even", NUMBERS[::2]) + facts("odd", NUMBERS[1::2])
    true = [(n, "ab"[n % 2]) for n in NUMBERS]
    theory = learn(task(background, *labelled(list(product(NUMBERS, "ab")), true)))
    assert is_just(theory, "t(N, a) :- even(N)", "t(N, b) :- odd(N)")


@pytest.mark.parametrize(
    "declared",
    [
        modes("t(+n, [+n|+list])", "t(+n, +list)"),
        modes("t(+n, +list)", "t(+n, +list)", "(+list) = ([-n|-list])"),
    ],
)
def test_structured_modes(task, learn, declared):
    lists = [(), (1,), (2,), (3,), (1, 2), (2, 3), (3, 1), (3, 2), (1, 2, 3), (2, 3, 1), (1, 3, 2)]
    rows = [(n, list(items)) for n in (1, 2, 3) for items in lists]
    theory = learn(task(declared, *labelled(rows, [(n, ns) for n, ns in rows if n in ns])))
    assert is_exact(theory)
    assert len(theory.clauses) == 2


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_positives_only(task, learn, strategy):
    theory = learn(task(FAMILY, atoms("t", GRANDPARENT)), strategy=strategy)
    assert is_just(theory, GRANDPARENT_RULE)


@pytest.mark.parametrize("true", [[*GRANDPARENT, ("p9", "p3")], GRANDPARENT[1:]])
def test_one_wrong_label_changes_nothing(task, learn, true):
    theory = learn(task(FAMILY, *labelled(PAIRS, true)))
    assert is_just(theory, GRANDPARENT_RULE)
    assert list(map(str, theory.uncovered)) == atoms("t", sorted(set(true) - set(GRANDPARENT)))


def attributes(seed, size):
    chance = random.Random(seed)
    background = modes("t(+n)", "has(+n, #a)", "link(+n, -n)", "link(-n, +n)")
    background += facts("has", [(n, a) for n in range(size) for a in chance.sample("abcdefg", 3)])
    background += facts("link", [(n, chance.randrange(size)) for n in range(size)])
    return background, *labelled(range(size), chance.sample(range(size), size // 2))


def test_random_labels_are_not_memorised(task):
    assert induce(task(*attributes(0, 200)), max_body=2).verdict.literals <= 12


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 99), st.integers(2, 4), st.integers(1, 2), st.sampled_from(STRATEGIES))
def test_every_clause_obeys_the_limits(task, learn, seed, length, depth, strategy):
    background, *examples = attributes(seed, 14)
    limits = f":- set(clauselength, {length}).\n:- set(i, {depth}).\n:- set(noise, 1).\n"
    limited = task(limits + background, *examples)
    for clause in learn(limited, strategy=strategy).clauses:
        assert judge(limited, [clause]).false_positives <= 1


def test_nothing_leaks_from_one_run_to_the_next(task):
    one, other = task(*attributes(1, 12)), task(FAMILY, *labelled(PAIRS, GRANDPARENT))
    first, _, again = (induce(each, strategy="bottom").text for each in (one, other, one))
    assert first == again


def test_a_starting_theory_is_kept_and_completed(task, learn, tmp_path):
    family, start = task(FAMILY, *labelled(PAIRS, PARENT + GRANDPARENT)), tmp_path / "start.pl"
    start.write_text("% Mine.\nt(X, Y) :- parent(X, Y).\n")
    theory = learn(family, start=start)
    assert is_just(theory, GRANDPARENT_RULE)
    assert "% Mine.\nt(X, Y) :- parent(X, Y)." in theory.text
    theory.save(start)
    again = learn(family, start=start)
    assert (again.clauses, is_exact(again), again.text.count("% Proves")) == ((), True, 1)


@pytest.mark.parametrize(("wanted", "flipped"), [((6, 9), 0), ((6,), 4)])
def test_recursion_with_several_base_cases_or_with_noise(task, learn, wanted, flipped):
    background = modes("t(+list)", "t(+list)", "head(+list, -n)", "tail(+list, -list)")
    background += ":- modeb(1, six(+n)).\n:- modeb(1, nine(+n)).\n"
    background += "head([H|_], H). tail([_|T], T). six(6). nine(9).\n"
    chance = random.Random(0)
    rows = [(chance.sample(range(30), 12),) for _ in range(50)]
    true = [row for n, row in enumerate(rows) if bool(set(wanted) & set(row[0])) != (n < flipped)]
    theory = learn(task(background, *labelled(rows, true)))
    assert len(theory.clauses) == len(wanted) + 1
    assert theory.verdict.false_positives + theory.verdict.false_negatives == flipped


def test_clauses_of_the_target_in_the_background_are_not_learned_again(task):
    family = task(FAMILY + "t(A, B) :- parent(A, B).\n", *labelled(PAIRS, PARENT + GRANDPARENT))
    theory = induce(family)
    assert is_just(theory, GRANDPARENT_RULE)
    assert is_exact(theory)


SORTS = "dog, cat < mammal. mammal, bird < animal. animal, plant < thing.\n" + "".join(
    f"{sort}{n} : {sort}.\n" for sort in ("dog", "cat", "bird", "plant") for n in range(6)
)
THINGS = [f"{sort}{n}" for sort in ("dog", "cat", "bird", "plant") for n in range(6)]


@pytest.mark.parametrize(("count", "sort"), [(6, "dog"), (12, "mammal"), (18, "animal")])
def test_the_best_sort_at_any_level(task, learn, count, sort):
    background = modes("t(+n)", "owns(+n, -thing)") + facts("owns", enumerate(THINGS))
    theory = learn(task(background, *labelled(range(24), range(count)), sorts=SORTS))
    assert is_just(theory, f"t(N) :- owns(N, T), isa(T, {sort})")


def test_a_subsort_satisfies_a_mode(task, learn):
    background = modes("t(+mammal)", "old(+thing)") + facts("old", THINGS[::2])
    theory = learn(task(background, *labelled(THINGS[:12], THINGS[::2]), sorts=SORTS))
    assert is_just(theory, "t(M) :- old(M)")


LISTS = modes("t(+list, -list)", "t(+list, -list)", "empty(-list)", "odd(+n)", "even(+n)") + (
    ":- modeb(1, head(+list, -n)).\n:- modeb(1, tail(+list, -list)).\n"
    ":- modeb(1, cons(+n, +list, -list)).\n"
    "empty([]). head([H|_], H). tail([_|T], T). cons(H, T, [H|T]).\n"
    "odd(N) :- N mod 2 =:= 1.\neven(N) :- N mod 2 =:= 0.\n"
)


def list_examples(function, count):
    chance = random.Random(0)
    lists = [[chance.randrange(50) for _ in range(chance.randint(3, 8))] for _ in range(count)]
    right = [(items, function(items)) for items in lists]
    near = (lambda x, y: x, lambda x, y: y[1:], lambda x, y: x[:1] + y, lambda x, y: x[1:])
    wrong = [(x, other(x, y)) for x, y in right for other in near if other(x, y) != y]
    return atoms("t", right), atoms("t", wrong)


@pytest.mark.parametrize("function", [lambda x: x[:-1], lambda x: [n for n in x if n % 2]])
def test_recursion_whose_inner_calls_are_not_examples(task, learn, function):
    lists = task(LISTS, *list_examples(function, 8))
    longer = list(range(100, 130))
    theory = learn(lists)
    example = Compound("t", (tuple(longer), tuple(function(longer))))
    assert is_exact(theory)
    assert judge(lists, theory.text, [example], []).true_positives


@pytest.mark.parametrize(
    ("body", "said"),
    [("bad(N)", "went on without bad/1"), ("throw(N)", "threw"), ("halt(N)", "threw or halted")],
)
def test_a_call_that_does_not_finish_is_reported_and_is_not_false(task, body, said):
    background = modes("t(+n)", "not(bad(+n))") + f"bad(N) :- N < 20, !.\nbad(N) :- {body}.\n"
    theory = induce(task(background, *labelled(NUMBERS, range(20, 40))), inferences=20_000)
    assert not theory.clauses
    assert any(said in note and "bad/1" in note for note in theory.notes), theory.notes


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_an_interrupt_returns_the_best_so_far(task, strategy):
    def interrupt(*_):
        raise KeyboardInterrupt

    family = task(FAMILY, *labelled(PAIRS, PARENT + GRANDPARENT))
    theory = induce(family, strategy=strategy, improved=interrupt)
    assert theory.stopped == "interrupt"
    assert theory.verdict.true_positives >= len(GRANDPARENT)


def test_an_interrupt_in_the_last_count_keeps_the_clauses(task, monkeypatch):
    def interrupted_once(*_, **__):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr("ilp.induction.induce.judge", interrupted_once)
    theory = induce(task(FAMILY, *labelled(PAIRS, GRANDPARENT)))
    assert is_just(theory, GRANDPARENT_RULE)
    assert any("not tried" in note for note in theory.notes)


def test_the_deadline_returns_the_best_so_far(task):
    family = task(FAMILY, *labelled(PAIRS, PARENT + GRANDPARENT))
    assert induce(family, timeout=1e-9).stopped == "deadline"
    theory = induce(family, timeout=1.5, improved=lambda *_: time.sleep(1.5))
    assert (theory.stopped, bool(theory.clauses)) == ("deadline", True)


def test_the_deadline_stops_a_call_that_sleeps(task):
    background = modes("t(+n)", "slow(+n)") + "slow(_) :- sleep(1000).\n"
    assert induce(task(background, *labelled(NUMBERS, range(9))), timeout=0.3).stopped == "deadline"


def test_data_frames_with_inferred_bias():
    others = [pair for pair in PAIRS if pair not in GRANDPARENT]
    tables = pd.DataFrame(GRANDPARENT), pd.DataFrame(others), {"parent": pd.DataFrame(PARENT)}
    with task_from_frames("t", *tables) as frames:
        assert is_just(induce(frames), GRANDPARENT_RULE)


@pytest.mark.parametrize(
    ("clause", "limits", "reason"),
    [
        (GRANDPARENT_RULE, {}, None),
        (GRANDPARENT_RULE, {"max_body": 1}, "2 body literals, against max_body=1"),
        (GRANDPARENT_RULE, {"max_variables": 2}, "3 variables"),
        (GRANDPARENT_RULE, {"min_positives": 20}, "12 positives"),
        ("t(A, B) :- parent(A, _)", {"noise": 0}, "negatives, against noise=0"),
        ("t(A, B) :- A @< B", {}, "no mode allows"),
    ],
)
def test_a_check_names_what_excludes_a_clause(task, clause, limits, reason):
    found = check_clause(task(FAMILY, *labelled(PAIRS, GRANDPARENT)), clause, **limits).excluded_by
    assert reason in found[0] if reason else not found


def test_bad_options_are_refused(task):
    family = task(FAMILY, atoms("t", PARENT))
    for options, message in [
        ({"strategy": "fiol"}, "foil"),
        ({"max_bdy": 2}, "max_body"),
        ({"max_body": "2"}, "whole number"),
        ({"min_precision": 80}, "from 0 to 1"),
        ({"timeout": 0}, "above 0"),
    ]:
        with pytest.raises(SortalError, match=message):
            induce(family, **options)
