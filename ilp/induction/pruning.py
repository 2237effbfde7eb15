"""Second thoughts about a finished clause: drop refinements, and move sorts up or down."""

from collections.abc import Iterator

import numpy as np

from ilp.induction.bindings import match
from ilp.induction.scores import Score
from ilp.induction.search import Search, Step
from prolog.interning import Floats
from prolog.terms import Var, compound, variables

Steps = tuple[Step, ...]
_SORT = Var("Sort")


def prune(search: Search, steps: Steps, weights: Floats, score: Score) -> Steps:
    """Change one thing at a time while the score improves.

    Each refinement was the best before the later ones were known, and may not be now.
    """

    def value(body: Steps) -> float:
        sums = weights[:, search.bindings(body).example].sum(axis=1)
        return float(score.value(sums, sum(len(step.links) for step in body)))

    best = value(steps)
    while True:
        options = [*_shorter(search, steps), *_resorted(search, steps, weights, score)]
        values = [value(option) for option in options]
        if not options or max(values) <= best:
            return steps
        steps, best = options[int(np.argmax(values))], max(values)


def _shorter(search: Search, steps: Steps) -> Iterator[Steps]:
    for position in range(len(steps) if len(steps) > 1 else 0):
        rest = steps[:position] + steps[position + 1 :]
        dropped = {var for link in steps[position].links for var in link.outputs}
        if not any(dropped.intersection(variables(step.goals)) for step in rest):
            yield rest


def _resorted(search: Search, steps: Steps, weights: Floats, score: Score) -> Iterator[Steps]:
    """For each sort test, the clause with the sort that climbing or descending leads to."""
    database, hierarchy = search.space.database, search.space.hierarchy
    for position, step in enumerate(steps):
        test = step.links[-1]
        if hierarchy is None or step.negated or test.literal.indicator != ("isa", 2):
            continue
        sort = test.literal.args[1]
        if not isinstance(sort, str) or sort not in hierarchy:
            continue

        def with_sort(new: str | Var, position: int = position) -> Steps:
            links = steps[position].links
            literal = compound("isa", links[-1].literal.args[0], new)
            changed = Step((*links[:-1], links[-1]._replace(literal=literal)), False)
            return (*steps[:position], changed, *steps[position + 1 :])

        # One pass counts every level. The open test goes last, where the fewest bindings remain.
        body = [goal for other in with_sort(_SORT) for goal in other.goals]
        body.sort(key=lambda goal: _SORT in variables(goal))
        found = match(database, search.examples, body, [_SORT])
        ids, which = np.unique(found.columns[_SORT], return_inverse=True)
        sums = np.array([np.bincount(which, row[found.example], len(ids)) for row in weights])
        sorts = [database.symbols.terms[number] for number in ids]
        values = dict(zip(sorts, score.value(sums, 0), strict=True))
        here = sort
        while near := [
            other
            for other in (*hierarchy.children(here), *hierarchy.parents(here))
            if values.get(other, -np.inf) > values[here]
        ]:
            here = max(near, key=values.__getitem__)
        if here != sort:
            yield with_sort(here)
