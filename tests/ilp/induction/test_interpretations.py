"""Tasks whose examples are about states, such as a game's."""

import math
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ilp import induce, subsumes
from ilp.induction.background import Background
from ilp.induction.clauses import readable_clause
from ilp.induction.limits import broken_limits
from ilp.induction.problem import RelationalProblem
from ilp.induction.separability import inseparable
from ilp.tasks.judging import judge

GAME = """\
:- modeh(1, t(+state, +place, +place)).
:- modeb(*, cell(-state, -place, -mark)).
:- modeb(*, turn(-state, -mark)).
:- modeb(*, over(-state)).
:- modeb(*, next(-place, -place)).
:- modeb(*, edge(-place)).
:- modeb(*, first(-place)).
:- modeb(*, cross(-mark)).
:- modeb(*, blank(-mark)).
next(1, 2). next(2, 3). next(3, 4). edge(1). edge(4). first(1). cross(x). blank(b).
"""
PLACES = 1, 2, 3, 4


@pytest.fixture
def game(task):
    """A task on random states. `rule` labels a state's marks, its turn and two places."""

    def make(rule, states=70, seed=0):
        chance, examples = random.Random(seed), ([], [])
        boards = [dict(zip(PLACES, chance.choices("xob", k=4), strict=True)) for _ in range(states)]
        turns = chance.choices("xo", k=states)
        facts = [f"cell(s{n}, {p}, {board[p]})" for n, board in enumerate(boards) for p in PLACES]
        facts += [f"turn(s{n}, {mark})" for n, mark in enumerate(turns)]
        facts += [f"over(s{n})" for n in range(0, states, 3)]
        for n, a, b in product(range(states), PLACES, PLACES):
            examples[not rule(boards[n], turns[n], a, b)].append(f"t(s{n}, {a}, {b})")
        made = task(GAME + "".join(f"{fact}.\n" for fact in facts), *examples)
        limits = {"variables_of_type": {"state": 1}, "max_variables": 6, "max_body": 5}
        return replace(made, bias=replace(made.bias, **limits))

    return make


def problem_of(task):
    return RelationalProblem(task, Background(task, math.inf, 1000), np.random.default_rng(0))


def moves(board, turn, a, b):
    return board[a] == turn and board[b] == "b" and abs(a - b) == 1


def test_moves_in_both_directions(game):
    task = game(moves)
    theory = induce(task)
    rule = "t(S, A, B) :- turn(S, M), cell(S, A, M), cell(S, B, N), blank(N), next({})"
    assert problem_of(task).use_interpretations()
    assert len(theory.clauses) == 2
    for order in "A, B", "B, A":
        assert any(subsumes(rule.format(order), clause) for clause in theory.clauses)
    assert theory.verdict.accuracy == 1
    assert not any(broken_limits(task, clause) for clause in theory.clauses)


def test_every_refinement_is_within_the_limits_and_covers_what_it_does_in_prolog(game):
    task, chance = game(moves), random.Random(0)
    problem = problem_of(task)
    problem.use_interpretations()
    [(target, search)] = problem.interpretations
    space = search.space
    for _ in range(25):
        body, rows = (), space.root
        while len(rows.bits) and (
            fitting := np.flatnonzero(space.applicable(rows, 5 - space.length(body))).tolist()
        ):
            chosen = chance.choice(fitting)
            [[kept]] = space.look_up(rows, np.array([chosen]))
            foreseen = space.covered(replace(rows, bits=kept))
            for literal in space.literals(rows, chosen):
                body, rows = (*body, literal), space.join(rows, literal, 10**6)
            clause = readable_clause(target.head, target.types, space.steps(body))
            verdict = judge(task, [clause])
            proved = np.flatnonzero(np.array(verdict.positives + verdict.negatives) == "proved")
            assert foreseen.tolist() == space.covered(rows).tolist() == proved.tolist(), clause
            assert not broken_limits(task, clause)
            if chance.random() < 0.4:
                break


def test_random_labels_are_not_memorised(game):
    chance = random.Random(1)
    assert induce(game(lambda *_: chance.random() < 0.4, states=20)).verdict.literals <= 12


BOXES = """\
:- modeh(1, t(+box)).
:- modeb(*, holds(+box, -item)).
:- modeb(*, sharp(+item)).
holds(a, pen). holds(b, pen). holds(b, knife). holds(c, knife). sharp(knife).
"""


def test_the_absence_of_a_fact_cannot_be_said(task):
    found = inseparable(problem_of(task(BOXES, ["t(a)"], ["t(c)", "t(b)"])))
    assert list(map(str, found)) == ["t(a)", "t(b)"]


@pytest.mark.parametrize(
    "more",
    [":- modeb(*, not(holds(+box, #item))).\n", ":- modeb(*, odd(+box)).\nodd(X) :- X = a.\n"],
)
def test_nothing_is_claimed_with_negation_or_rules(task, more):
    assert inseparable(problem_of(task(BOXES + more, ["t(a)"], ["t(c)", "t(b)"]))) is None


nodes = st.integers(0, 3)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sets(st.tuples(nodes, nodes), min_size=1, max_size=7),
    st.sets(st.tuples(nodes, nodes), min_size=1, max_size=4),
    st.lists(st.tuples(nodes, nodes), min_size=2, max_size=6, unique=True),
)
def test_a_pair_is_inseparable_if_its_replacement_keeps_every_fact(task, edges, tags, rows):
    def keeps_facts(positive, negative):
        image = dict(zip(positive, negative, strict=True))
        moved = [image.get(n, n) for n in range(4)]
        return (
            tuple(moved[n] for n in positive) == negative
            and all((moved[a], moved[b]) in edges for a, b in edges)
            and all((moved[a], constant) in tags for a, constant in tags)
        )

    text = ":- modeh(1, t(+n, +n)).\n:- modeb(*, edge(+n, -n)).\n:- modeb(*, tag(+n, #n)).\n"
    text += "".join([*(f"edge{row}.\n" for row in edges), *(f"tag{row}.\n" for row in tags)])
    graph = task(text, [f"t{row}" for row in rows[::2]], [f"t{row}" for row in rows[1::2]])
    found = inseparable(problem_of(graph))
    pairs = [pair for pair in product(rows[::2], rows[1::2]) if keeps_facts(*pair)]
    assert (found[0].args, found[1].args) in pairs if pairs else found is None
