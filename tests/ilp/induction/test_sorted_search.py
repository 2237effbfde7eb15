"""Negated sort tests, sorts that overlap, and pruning by disjointness, in both searches."""

import math
import random
from itertools import combinations

import numpy as np
import pytest

from ilp import check_clause, induce
from ilp.induction.background import Background
from ilp.induction.foil_loop import SearchLimits
from ilp.induction.limits import with_limits
from ilp.induction.problem import RelationalProblem
from ilp.induction.programs.cover_search import CoverSearch
from ilp.induction.programs.effort import endless
from ilp.induction.programs.program import BestProgram, StartingTheory
from ilp.induction.programs.space import ProgramSpace
from ilp.tasks.judging import judge
from prolog import format_clause

KINDS = "cow", "crow", "trout", "otter", "gull"
ANIMALS = [f"{kind}{n}" for kind in KINDS for n in range(4)]
ZOO = f"{', '.join(KINDS)} < animal.\n" + "".join(f"{a} : {a[:-1]}.\n" for a in ANIMALS)
HEAD = ":- modeh(1, t(+animal)).\n:- modeb(1, big(+animal)).\nbig(cow0).\n"


def split(things, holds):
    return [f"t({t})" for t in things if holds(t)], [f"t({t})" for t in things if not holds(t)]


def text(clauses):
    return " ".join(" ".join(map(format_clause, clauses)).split())


def systematic(task, trace=None):
    """The systematic search alone, run to its end."""
    best = BestProgram(task, StartingTheory(), math.inf)
    search = CoverSearch(ProgramSpace(best), trace)
    try:
        search.run(endless)
    finally:
        search.space.close()
    return search


@pytest.mark.parametrize("strategy", ["default", "foil", "bottom"])
def test_a_negated_sort_needs_no_mode(task, learn, strategy):
    zoo = task(HEAD, *split(ANIMALS, lambda animal: "otter" not in animal), sorts=ZOO)
    assert text(learn(zoo, strategy=strategy).clauses) == r"t(Animal) :- \+ isa(Animal, otter)."


def test_the_systematic_search_finds_a_negated_sort(task):
    search = systematic(task(HEAD, *split(ANIMALS, lambda a: "otter" not in a), sorts=ZOO))
    assert text(search.best.program.clauses) == r"t(Animal) :- \+ isa(Animal, otter)."
    assert search.conclusion().kind == "smallest"


def test_a_positive_test_wins_if_it_does_as_well(task, learn):
    zoo = task(HEAD, *split(ANIMALS[:8], lambda animal: "cow" in animal), sorts=ZOO)
    expected = "t(Animal) :- isa(Animal, cow)."
    assert text(learn(zoo).clauses) == text(systematic(zoo).best.program.clauses) == expected


def keepers(task, holds, more=""):
    chance = random.Random(0)
    kept = {f"k{n}": chance.choices(ANIMALS[6:] + ANIMALS[12:16] * 3, k=n % 4) for n in range(90)}
    background = f":- modeh(1, t(+keeper)).\n:- modeb(*, keeps(+keeper, -animal)).\n{more}"
    background += "".join(f"keeps({k}, {a}).\n" for k, own in kept.items() for a in own)
    examples = split(kept, lambda keeper: holds("otter" in animal for animal in kept[keeper]))
    return task(background, *examples, sorts=ZOO)


NO_ANIMAL = ":- modeb(*, not(keeps(+keeper, -animal))).\n"


@pytest.mark.parametrize(
    ("holds", "more", "body"),
    [
        (lambda otters: not all(otters), "", r"keeps(Keeper, Animal), \+ isa(Animal, otter)"),
        (
            lambda otters: not any(otters),
            NO_ANIMAL,
            r"\+ (keeps(Keeper, Animal), isa(Animal, otter))",
        ),
        (all, NO_ANIMAL, r"\+ (keeps(Keeper, Animal), \+ isa(Animal, otter))"),
    ],
)
def test_negations_of_the_sorts_of_several_answers(task, learn, holds, more, body):
    assert text(learn(keepers(task, holds, more)).clauses) == f"t(Keeper) :- {body}."


def test_a_student_who_is_an_employee_has_one_variable(task, learn):
    people = [f"p{n}" for n in range(16)]
    sorts = "student, employee < person.\n"
    sorts += f"{', '.join(people[:12])} : student.\n{', '.join(people[4:])} : employee.\n"
    background = ":- modeh(1, t(+student)).\n:- modeb(1, paid(+employee)).\n"
    background += "".join(f"paid({person}).\n" for person in people[4::2])
    staff = task(background, *split(people[:12], people[4::2].__contains__), sorts=sorts)
    expected = "t(Student) :- paid(Student)."
    assert text(learn(staff).clauses) == text(systematic(staff).best.program.clauses) == expected
    assert not check_clause(staff, expected).excluded_by


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", False),
        ("c < a, b.", True),
        ("c < a, b. disjoint a, b.", False),
        ("x : a. x : b.", True),
        ("x : a. x : b. disjoint a, b.", True),
    ],
)
def test_which_sorts_overlap(task, more, expected):
    sorts = f"a, b < animal. cow0 : animal. {more}"
    assert task(HEAD, ["t(cow0)"], sorts=sorts).comparable("a", "b") == expected


def random_task(seed):
    """Its hierarchy without and with disjointness, which for an odd seed the members break."""
    chance = random.Random(seed)
    parents = {f"s{n}": f"s{chance.randrange((n + 1) // 2)}" for n in range(1, 8)}
    own = {f"x{n}": chance.sample(list(parents), 1 + (seed % 2 and n < 6)) for n in range(18)}

    def above(sort):
        return {sort} | (above(parents[sort]) if sort in parents else set())

    has = {thing: set().union(*map(above, sorts)) for thing, sorts in own.items()}
    sorts = "".join(f"{child} < {parent}.\n" for child, parent in parents.items())
    sorts += "".join(f"{thing} : {sort}.\n" for thing in own for sort in own[thing])
    siblings = (pair for pair in combinations(parents, 2) if parents[pair[0]] == parents[pair[1]])
    disjoint = "".join(f"disjoint {one}, {other}.\n" for one, other in siblings)
    background = ":- modeh(1, t(+s0)).\n:- modeb(*, r(+s0, -s0)).\n:- modeb(*, not(r(+s0, -s0))).\n"
    background = background if seed % 3 == 0 else background.rpartition(":- modeb")[0]
    links = {thing: chance.sample(list(own), chance.randrange(3)) for thing in own}
    background += "".join(f"r({one}, {other}).\n" for one in links for other in links[one])
    holders = {}
    for name in "pqu":
        sort = chance.choice(sorted(has[chance.choice(list(own))]))
        holders[name] = [thing for thing in own if sort in has[thing]][::2]
        background += f":- modeb(1, {name}(+{sort})).\n"
        background += "".join(f"{name}({thing}).\n" for thing in holders[name])
    one, other = chance.sample(sorted(has["x0"] - {"s0"}) + list(parents), 2)
    concepts = [
        lambda x: x in holders["p"] or any(one not in has[y] for y in links[x]),
        lambda x: (one in has[x] and other in has[x]) or x in holders["q"],
        lambda x: one not in has[x] and other not in has[x] and x not in holders["u"],
        lambda x: set(own["x0"]) <= has[x],
    ]
    positives, negatives = split(own, concepts[seed % 4])
    return background, positives or negatives[:2], negatives[2:], sorts, disjoint


@pytest.mark.parametrize("seed", range(12))
def test_pruning_by_disjointness_never_changes_the_theory(task, seed):
    *parts, sorts, disjoint = random_task(seed)
    found = []
    for declared in sorts, sorts + disjoint:
        made = task(*parts, sorts=declared)
        theory = induce(made, prove=True, max_body=3)
        alone = systematic(limited(made)).best.program
        found.append((text(theory.clauses), theory.conclusion.kind, text(alone.clauses)))
    assert found[0] == found[1]


def limited(task):
    return with_limits(task, {"max_body": 3})


def test_a_member_of_two_disjoint_sorts_is_still_found(task, learn):
    sorts = ZOO + f"disjoint {', '.join(KINDS)}.\ncow0, cow1, cow2 : crow.\n"
    zoo = task(HEAD, *split(ANIMALS, ANIMALS[:3].__contains__), sorts=sorts)
    for clauses in learn(zoo).clauses, systematic(zoo).best.program.clauses:
        assert {str(goal.args[1]) for goal in clauses[0].body} == {"cow", "crow"}


def test_disjointness_cuts_the_work_and_no_clause_has_what_it_implies(task):
    background = HEAD + "big(crow1). big(gull2).\n"
    for kind in KINDS:
        background += (
            f":- modeb(1, old_{kind}(+{kind})).\nold_{kind}({kind}0). old_{kind}({kind}3).\n"
        )
    wanted = [
        "cow0",
        "cow1",
        "cow2",
        "crow0",
        "crow3",
        "trout1",
        "trout2",
        "gull0",
        "gull1",
        "gull3",
    ]
    examples, searches, tried = split(ANIMALS, wanted.__contains__), [], []
    for sorts in ZOO, ZOO + f"disjoint {', '.join(KINDS)}.":
        tried.append([])
        searches.append(
            systematic(limited(task(background, *examples, sorts=sorts)), tried[-1].append)
        )

    def is_redundant(candidate):
        body = candidate.clause.body
        has_kind = any("old" in g.name or (g.name == "isa" and g.args[1] in KINDS) for g in body)
        return has_kind and any(goal.name == "\\+" for goal in body)

    assert any(map(is_redundant, tried[0])) and not any(map(is_redundant, tried[1]))
    assert len(tried[1]) < 0.7 * len(tried[0])
    assert searches[1].progress.work < 0.9 * searches[0].progress.work


@pytest.mark.parametrize("seed", range(6))
def test_the_coverage_of_a_refinement_with_sorts_is_that_of_its_clause_in_prolog(task, seed):
    *parts, sorts, disjoint = random_task(seed)
    made, seen = task(*parts, sorts=sorts + disjoint), []
    database = Background(made, math.inf, 1000)
    problem = RelationalProblem(made, database, np.random.default_rng(0), seen.append)
    problem.sample_examples(~problem.positive)
    problem.set_lookahead_budget(10**6)
    problem.best_clause(problem.positive, problem.score(4), SearchLimits(beam=8, lookahead=4))
    assert any("\\+" in str(candidate.clause) for candidate in seen)
    for candidate in seen:
        verdict = judge(made, [candidate.clause])
        counts = verdict.true_positives, verdict.false_positives
        assert (candidate.positives, candidate.negatives) == counts, candidate.clause
