"""Recursive programs from few examples, whose recursive calls are not among the examples.

The clause search evaluates a recursive literal against the positive examples, which works only if
nearly all are given. Here clauses are assembled from parts: tests of the inputs, descents (such as
taking a list's tail) and goals that compute the output. `recursion.pl` runs their combinations.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ilp.engine.subsumption import instance
from ilp.induction.clauses import goals, named_by_type
from ilp.induction.problem import RelationalProblem, Target
from ilp.induction.refinement.determinate import (
    MISSING,
    TypedVariable,
    VariableTable,
    add_determinate,
)
from ilp.induction.refinement.relational import ClauseScope
from prolog.terms import Clause, Compound, Term, Var, compound, subterms, variables

EXAMPLES = 30  # The sample size for each label: the smallest examples, and a few of the rest.
PART = 3  # The most literals in one part of a clause.
DESCENT = 2  # The most literals that compute one input of the recursive call.
MOST_PARTS = 400
BEST_FEW = 5  # Programs of one shape that go on to be run on all the examples.
INFERENCES, WORK = 30_000, 40_000_000  # For an example, and for the search of one shape.

Goals = tuple[Term, ...]


class _Part(NamedTuple):
    goals: Goals
    size: int
    positives: float  # The share of the positives for which it holds.
    negatives: float


class _Shape(NamedTuple):
    """A program schema, such as one base clause and two recursive clauses."""

    name: str  # As `recursion.pl` knows it.
    slack: float  # The share of each label that a program may get wrong.
    parts: int  # The most descents to try, and the most parts that compute the output.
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
    outputs = [typed for typed in target.vars if not typed.is_input]
    if len(outputs) > 1 or target.head.args != tuple(typed.var for typed in target.vars):
        return
    result = [TypedVariable(Var("Result"), typed.type) for typed in outputs]
    scope = _scope(problem, target, result)
    arguments = {k.var: Var(f"Next{n}") for n, k in enumerate(target.vars) if k.is_input}
    passed = (arguments.get(k.var) or result[0].var for k in target.vars)
    call = compound(target.head.name, *passed)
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
    scope: ClauseScope, outputs: Sequence[TypedVariable], result: Sequence[TypedVariable]
) -> tuple[list[Goals], list[Goals], list[Goals]]:
    """The tests of the inputs, and the parts that give the output in base and recursive clauses."""
    roles: dict[tuple[bool, ...], list[_Part]] = defaultdict(list)
    for part in sorted(_parts(scope), key=lambda part: part.size):
        mentioned = variables(part.goals)
        roles[tuple(any(k.var in mentioned for k in side) for side in (outputs, result))] += [part]
    tests = [(), *(part.goals for part in roles[False, False])]
    if not outputs:
        return tests, [()], [()]
    direct = [part.goals for part in roles[True, False] if part.size < PART]
    return tests, direct, [part.goals for part in roles[True, True]]


def _scope(problem: RelationalProblem, target: Target, result: list[TypedVariable]) -> ClauseScope:
    """The possible literals on a sample. Other examples' outputs replace the recursive call's."""
    plain = [v for v in problem.variants if v.mode.goal.indicator != problem.task.target]
    depth = min(problem.depth, PART - 1)
    language = replace(problem.language(target), variants=plain, max_depth=depth)
    positive = problem.positive[target.numbers]
    sides = np.flatnonzero(positive), np.flatnonzero(~positive)
    rows = np.concatenate([side[:: 1 + len(side) // EXAMPLES] for side in sides])
    values = dict(target.examples.take(rows).columns)
    for typed in target.vars:
        values |= {each.var: np.roll(values[typed.var], 1) for each in result if not typed.is_input}
    with_result = [*target.vars, *result]
    new = {typed.var for typed in with_result}
    table = VariableTable(language, with_result, values, positive[rows], new, room=PART + 1)
    add_determinate(table, is_root=True)
    return ClauseScope(table, keep_false=True)


def _parts(scope: ClauseScope, most: int = PART) -> Iterator[_Part]:
    sides = scope.table.positive, ~scope.table.positive
    shares = [scope.matrix.T @ side.astype(float) / max(1, side.sum()) for side in sides]
    for column, size in enumerate(np.rint(scope.lengths(frozenset())).tolist()):
        if size <= most:
            yield _Part(_body(scope, column), int(size), shares[0][column], shares[1][column])


def _step_tests(scope: ClauseScope, excluded: Sequence[TypedVariable]) -> list[_Part]:
    """Tests for a sole recursive clause, which must hold for most positives. The best first."""
    banned = {typed.var for typed in excluded}
    common = (part for part in _parts(scope, PART + 1) if part.positives >= 0.5)
    parts = (part for part in common if banned.isdisjoint(variables(part.goals)))
    return sorted(parts, key=lambda part: (part.negatives - part.positives, part.size))


def _determinate(scope: ClauseScope, needs: frozenset[int]) -> Goals:
    return tuple(scope.language.determinate[number].literal for number in sorted(needs))


def _body(scope: ClauseScope, column: int) -> Goals:
    """The literals of a column, after the determinate ones that they need."""
    return (*_determinate(scope, scope.needs(column)), *goals(scope.steps(column)))


def _descents(
    scope: ClauseScope, target: Target, arguments: dict[Var, Var], result: Sequence[TypedVariable]
) -> Iterator[Goals]:
    """Ways to get the inputs of the recursive call from those of the head."""
    table = scope.table
    sources: list[tuple[Var, str, Goals]] = [
        (typed.var, typed.type, _determinate(scope, typed.needs))
        for typed in table.vars
        if typed.is_input and (table.values[typed.var] != MISSING).any()
    ]
    for column in scope.lookahead:
        outputs = scope.steps(column)[0].links[0].outputs
        sources += [(var, kind, _body(scope, column)) for var, kind in outputs.items()]
    banned = {typed.var for typed in (*result, *target.vars) if typed.var not in arguments}
    sources = [s for s in sources if banned.isdisjoint((s[0], *variables(s[2])))]
    wanted = [target.types[var] for var in arguments]
    fitting = ([s for s in sources if s[1] == kind and len(s[2]) <= DESCENT] for kind in wanted)
    found = []
    for choice in product(*fitting):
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
    form = compound("-", task.max_body, task.bias.max_variables or "inf")
    left = min(max(0.01, problem.database.seconds_left), 1e6)
    budget = compound("-", WORK, left)
    limits, found = compound("limits", form, INFERENCES, budget, shape.slack), Var("Programs")
    search = compound("programs", shape.name, parts, *samples, limits, found)
    goal = compound(":", "sortal_recursion", search)
    task.background.declare(*task.target)
    task.background.support(Path(__file__).with_suffix(".pl"))
    (outcome,) = task.background.prolog.solve_each(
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
            values = instance(declared.goal, literal, {}) or {}
            for argument in declared.arguments:
                if isinstance(var := values.get(argument.variable), Var):
                    types.setdefault(var, argument.type)
    return named_by_type(clause, types)
