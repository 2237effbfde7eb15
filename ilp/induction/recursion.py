"""Recursive programs from few examples, whose recursive calls are not among the examples.

The search of clauses judges a recursive literal by the positive examples, which needs nearly all
of them. Here the scopes supply the parts of a base clause and a recursive clause, and
`recursion.pl` runs their combinations.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ilp.induction.problem import Problem
from ilp.induction.rules import named_by_type
from ilp.induction.saturation import MISSING, Known, Language, Table, saturate
from ilp.induction.scopes import Scope
from ilp.induction.search import Step, goals
from ilp.induction.subsumption import instance
from ilp.induction.targets import Target
from prolog.terms import Clause, Compound, Term, Var, compound, subterms, variables

EXAMPLES = 30  # Of each label: the smallest, and a few of the rest.
PART = 3  # Literals in one part of a clause. Those of the descent count in a test of the step.
DESCENT = 2
MOST_PARTS = 400
INFERENCES, TRIALS = 30_000, 150_000

Goals = tuple[Term, ...]


class _Part(NamedTuple):
    goals: Goals
    size: int
    positives: float  # The share of each for which it holds.
    negatives: float


def recursive_programs(problem: Problem, target: Target) -> list[list[Clause]]:
    """Two-clause programs that fit a sample of the examples, for a head of up to one output."""
    task, outputs = problem.task, [known for known in target.known if not known.is_input]
    if len(outputs) > 1 or target.head.args != tuple(known.var for known in target.known):
        return []
    plain = [v for v in problem.variants if v.mode.goal.indicator != task.target]
    language = replace(
        problem.language(target), variants=plain, max_depth=min(problem.depth, PART - 1)
    )
    result = [Known(Var("Result"), known.type) for known in outputs]
    scope = _scope(problem, target, language, result)
    parts = sorted(_parts(scope), key=lambda part: part.size)

    def about(part: _Part, *groups: Sequence[Known]) -> tuple[bool, ...]:
        mentioned = variables(part.goals)
        return tuple(any(known.var in mentioned for known in group) for group in groups)

    def having(output: bool, recursive: bool) -> list[_Part]:
        return [part for part in parts if about(part, outputs, result) == (output, recursive)]

    arguments = {k.var: Var(f"Next{n}") for n, k in enumerate(target.known) if k.is_input}
    call = [arguments.get(known.var) or result[0].var for known in target.known]
    tests = having(False, False)
    groups = [
        list(_descents(scope, target, arguments, result)),
        [p.goals for p in having(True, False) if p.size < PART] if outputs else [()],
        [p.goals for p in having(True, True)] if outputs else [()],
        [(), *(part.goals for part in tests)],
        [(), *(part.goals for part in _step_tests(scope, outputs + result))],
    ]
    offered = (Compound("parts", tuple(group[:MOST_PARTS])) for group in groups)
    if not all(groups):
        return []
    whole = compound("parts", target.head, Compound(target.head.name, tuple(call)), *offered)
    return [[_readable(problem, term) for term in program] for program in _run(problem, whole)]


def _scope(problem: Problem, target: Target, language: Language, result: list[Known]) -> Scope:
    """The tests on some examples. Their own outputs stand in for those of the recursive call."""
    positive = problem.positive[target.numbers]
    rows = np.concatenate([side[:: 1 + len(side) // EXAMPLES] for side in map(np.flatnonzero, (positive, ~positive))])
    values = dict(target.examples.take(rows).columns)
    for known in target.known:
        values |= {each.var: np.roll(values[known.var], 1) for each in result if not known.is_input}
    known_all = [*target.known, *result]
    new = {known.var for known in known_all}
    table = Table(language, known_all, values, positive[rows], new, room=PART + 1)
    saturate(table, is_root=True)
    return Scope(table, keep_false=True)


def _parts(scope: Scope, most: int = PART) -> Iterator[_Part]:
    sides = scope.table.positive, ~scope.table.positive
    shares = [scope.matrix.T @ side.astype(float) / max(1, side.sum()) for side in sides]
    for column, size in enumerate(np.rint(scope.lengths(frozenset())).tolist()):
        if size <= most:
            body = (*_latent(scope, scope.needs(column)), *goals(scope.steps(column)))
            yield _Part(body, int(size), shares[0][column], shares[1][column])


def _step_tests(scope: Scope, excluded: Sequence[Known]) -> list[_Part]:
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
    scope: Scope, target: Target, arguments: dict[Var, Var], result: Sequence[Known]
) -> Iterator[Goals]:
    """Ways to get the inputs of the recursive call from those of the head."""
    table = scope.table
    sources: list[tuple[Var, str, Goals]] = [
        (known.var, known.type, _latent(scope, known.needs))
        for known in table.known
        if known.is_input and (table.values[known.var] != MISSING).any()
    ]
    for column in scope.explorers:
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


def _run(problem: Problem, parts: Compound) -> list[tuple[Term, ...]]:
    task = problem.task
    samples = []
    for examples in task.positives, task.negatives:
        ordered = sorted(examples, key=lambda example: sum(1 for _ in subterms(example)))
        spread = ordered[EXAMPLES // 2 :: max(1, 2 * len(ordered) // EXAMPLES)]
        samples.append(tuple(dict.fromkeys(ordered[: EXAMPLES // 2] + spread)))
    form = compound("-", problem.max_body, task.bias.max_variables or "inf")
    limits, found = compound("limits", form, INFERENCES, TRIALS), Var("Programs")
    goal = compound(":", "sortal_recursion", compound("programs", parts, *samples, limits, found))
    task.background.declare(*task.target)
    left = max(0.01, problem.database.deadline - time.monotonic())
    (outcome,) = task.background.using("recursion").solve_each(
        goal, [], [()], [found], 1, total_seconds=left, seconds=left, inferences=float("inf")
    )
    problem.database.check_time()
    programs = outcome.answers[0][0] if outcome.answers else ()
    assert isinstance(programs, tuple)
    return [program for program in programs if isinstance(program, tuple)]


def _readable(problem: Problem, term: Term) -> Clause:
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
