"""Recursive programs from few examples, whose recursive calls are not among the examples.

The search of clauses judges a recursive literal by the positive examples, which needs nearly all
of them. Here the scopes supply the parts of base clauses and recursive clauses, and
`recursion.pl` runs their combinations.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ilp.engine.subsumption import instance
from ilp.induction.clauses import Step, goals, named_by_type
from ilp.induction.problem import RelationalProblem, Target
from ilp.induction.refinement.determinate import MISSING, Table, TypedVariable, add_determinate
from ilp.induction.refinement.relational import Scope
from prolog.terms import Clause, Compound, Term, Var, compound, subterms, variables

EXAMPLES = 30  # Of each label: the smallest, and a few of the rest.
PART = 3  # Literals in one part of a clause. Those of the descent count in a test of the step.
DESCENT = 2
MOST_PARTS = 400
BEST_FEW = 5  # Programs of one shape that go on to be run on all the examples.
INFERENCES, WORK = 30_000, 40_000_000  # For an example, and for the search of one shape.

Goals = tuple[Term, ...]


class _Part(NamedTuple):
    goals: Goals
    size: int
    positives: float  # The share of each for which it holds.
    negatives: float


class _Shape(NamedTuple):
    name: str  # As `recursion.pl` knows it.
    slack: float  # The share of each label that a program may get wrong.
    parts: int  # The most descents, and the most ways to the output.
    step_tests: int = MOST_PARTS


_SHAPES = (
    _Shape("one_step", 0, MOST_PARTS),
    _Shape("bases", 0, 30),
    _Shape("two_steps", 0, 12),
    _Shape("one_step", 1 / 3, 30, step_tests=1),
    _Shape("one_step", 1 / 3, 30, step_tests=30),
    _Shape("two_steps", 0, 30),
)


def recursive_programs(problem: RelationalProblem, target: Target) -> Iterator[list[list[Clause]]]:
    """The programs that fit a sample of the examples, for one shape after another.

    The head has no structure and at most one output.
    """
    outputs = [known for known in target.known if not known.is_input]
    if len(outputs) > 1 or target.head.args != tuple(known.var for known in target.known):
        return
    result = [TypedVariable(Var("Result"), known.type) for known in outputs]
    scope = _scope(problem, target, result)
    arguments = {k.var: Var(f"Next{n}") for n, k in enumerate(target.known) if k.is_input}
    call = compound(
        target.head.name, *(arguments.get(k.var) or result[0].var for k in target.known)
    )
    descents = list(_descents(scope, target, arguments, result))
    tests, base_outputs, step_outputs = _by_role(scope, outputs, result)
    common_tests = [(), *(part.goals for part in _step_tests(scope, outputs + result))]
    for shape in _SHAPES if descents and base_outputs and step_outputs else ():
        groups = [group[: shape.parts] for group in (descents, base_outputs, step_outputs)]
        step_tests = tests if shape.name == "two_steps" else common_tests
        groups += tests, step_tests[: shape.step_tests]
        offered = (Compound("parts", tuple(group[:MOST_PARTS])) for group in groups)
        found = _run(problem, shape, compound("parts", target.head, call, *offered))
        yield [[_readable(problem, term) for term in program] for program in found[:BEST_FEW]]
        problem.database.check_time()


def _by_role(
    scope: Scope, outputs: Sequence[TypedVariable], result: Sequence[TypedVariable]
) -> tuple[list[Goals], list[Goals], list[Goals]]:
    """Tests of the inputs, and ways to the output without and with the recursive call's."""
    roles: dict[tuple[bool, ...], list[_Part]] = defaultdict(list)
    for part in sorted(_parts(scope), key=lambda part: part.size):
        mentioned = variables(part.goals)
        roles[tuple(any(k.var in mentioned for k in side) for side in (outputs, result))] += [part]
    tests = [(), *(part.goals for part in roles[False, False])]
    if not outputs:
        return tests, [()], [()]
    direct = [part.goals for part in roles[True, False] if part.size < PART]
    return tests, direct, [part.goals for part in roles[True, True]]


def _scope(problem: RelationalProblem, target: Target, result: list[TypedVariable]) -> Scope:
    """The tests on some examples. Their own outputs stand in for those of the recursive call."""
    plain = [v for v in problem.variants if v.mode.goal.indicator != problem.task.target]
    depth = min(problem.depth, PART - 1)
    language = replace(problem.language(target), variants=plain, max_depth=depth)
    positive = problem.positive[target.numbers]
    sides = np.flatnonzero(positive), np.flatnonzero(~positive)
    rows = np.concatenate([side[:: 1 + len(side) // EXAMPLES] for side in sides])
    values = dict(target.examples.take(rows).columns)
    for known in target.known:
        values |= {each.var: np.roll(values[known.var], 1) for each in result if not known.is_input}
    known_all = [*target.known, *result]
    new = {known.var for known in known_all}
    table = Table(language, known_all, values, positive[rows], new, room=PART + 1)
    add_determinate(table, is_root=True)
    return Scope(table, keep_false=True)


def _parts(scope: Scope, most: int = PART) -> Iterator[_Part]:
    sides = scope.table.positive, ~scope.table.positive
    shares = [scope.matrix.T @ side.astype(float) / max(1, side.sum()) for side in sides]
    for column, size in enumerate(np.rint(scope.lengths(frozenset())).tolist()):
        if size <= most:
            body = (*_latent(scope, scope.needs(column)), *goals(scope.steps(column)))
            yield _Part(body, int(size), shares[0][column], shares[1][column])


def _step_tests(scope: Scope, excluded: Sequence[TypedVariable]) -> list[_Part]:
    """With one recursive clause, its test must hold for most positives. The sharpest first."""
    banned = {known.var for known in excluded}
    parts = (
        p
        for p in _parts(scope, PART + 1)
        if p.positives >= 0.5 and banned.isdisjoint(variables(p.goals))
    )
    return sorted(parts, key=lambda part: (part.negatives - part.positives, part.size))


def _latent(scope: Scope, needs: frozenset[int]) -> Goals:
    return tuple(goals([Step((scope.language.latent[number],)) for number in sorted(needs)]))


def _descents(
    scope: Scope, target: Target, arguments: dict[Var, Var], result: Sequence[TypedVariable]
) -> Iterator[Goals]:
    """Ways to get the inputs of the recursive call from those of the head."""
    table = scope.table
    sources: list[tuple[Var, str, Goals]] = [
        (known.var, known.type, _latent(scope, known.needs))
        for known in table.known
        if known.is_input and (table.values[known.var] != MISSING).any()
    ]
    for column in scope.lookahead:
        steps = scope.steps(column)
        body = (*_latent(scope, scope.needs(column)), *goals(steps))
        sources += [(var, kind, body) for var, kind in steps[0].links[0].outputs.items()]
    banned = {known.var for known in (*result, *target.known) if known.var not in arguments}
    sources = [s for s in sources if banned.isdisjoint((s[0], *variables(s[2])))]
    wanted = [target.types[var] for var in arguments]
    found = []
    for choice in product(
        *([s for s in sources if s[1] == kind and len(s[2]) <= DESCENT] for kind in wanted)
    ):
        body = tuple(dict.fromkeys(goal for _, _, needed in choice for goal in needed))
        if 0 < len(body) <= max(DESCENT, len(wanted)):
            passed = zip(arguments.values(), choice, strict=True)
            found.append((*body, *(compound("=", place, source[0]) for place, source in passed)))
    yield from sorted(found, key=len)


def _run(problem: RelationalProblem, shape: _Shape, parts: Compound) -> list[tuple[Term, ...]]:
    task = problem.task
    samples = []
    for examples in task.positives, problem.negatives:
        ordered = sorted(examples, key=lambda example: sum(1 for _ in subterms(example)))
        spread = ordered[EXAMPLES // 2 :: max(1, 2 * len(ordered) // EXAMPLES)]
        samples.append(tuple(dict.fromkeys(ordered[: EXAMPLES // 2] + spread)))
    form = compound("-", problem.max_body, task.bias.max_variables or "inf")
    left = min(max(0.01, problem.database.deadline - time.monotonic()), 1e6)
    budget = compound("-", WORK, left)
    limits, found = compound("limits", form, INFERENCES, budget, shape.slack), Var("Programs")
    search = compound("programs", shape.name, parts, *samples, limits, found)
    goal = compound(":", "sortal_recursion", search)
    task.background.declare(*task.target)
    (outcome,) = task.background.using("recursion").solve_each(
        goal, [], [()], [found], 1, seconds=left + 0.5, inferences=float("inf")
    )
    programs = outcome.answers[0][0] if outcome.answers else ()
    assert isinstance(programs, tuple)
    return [program for program in programs if isinstance(program, tuple)]


def _readable(problem: RelationalProblem, term: Term) -> Clause:
    clause = Clause.from_term(term)
    clause = Clause(clause.head, tuple(goal for goal in clause.body if goal != "true"))
    types: dict[Var, str] = {}
    modes = (*problem.task.heads, *problem.task.modes)
    for literal in subterms((clause.head, *clause.body)):
        for declared in modes if isinstance(literal, Compound) else ():
            values = instance(declared.goal, literal, {})
            for argument in declared.arguments if values else ():
                if values and isinstance(var := values[argument.variable], Var):
                    types.setdefault(var, argument.type)
    return named_by_type(clause, types)
