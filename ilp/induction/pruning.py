"""Second thoughts about a finished clause: drop literals, move sorts and move thresholds."""

from collections.abc import Iterator

import numpy as np

from ilp.induction.scores import Score
from ilp.induction.search import Search, Step, Steps, length
from prolog.interning import Floats
from prolog.terms import Term, Var, variables

_SORT = Var("Sort")


def prune(search: Search, steps: Steps, weights: Floats, score: Score) -> Steps:
    """Change one thing at a time while the score improves.

    Each refinement was the best before the later ones were known, and may not be now.
    """

    def value(body: Steps) -> tuple[float, int]:
        sums = weights.take(search.bindings(body).example, axis=1).sum(axis=1)
        return float(score.value(sums, length(body))), -len(body)

    best = value(steps)
    while True:
        options = [rest for rest in _shorter(steps) if search.refiner.complete(rest)]
        for position, step in enumerate(steps):
            test = step.links[-1]
            if not step.negated and test.literal.indicator == ("isa", 2) and test.mode.constants:
                options += _resorted(search, steps, position, weights, score)
            elif not step.negated and test.mode.is_threshold:
                options += _swept(search, steps, position, weights, score)
        values = [value(option) for option in options]
        if not options or max(values) <= best:
            return steps
        steps, best = options[values.index(max(values))], max(values)


def _shorter(steps: Steps) -> Iterator[Steps]:
    """Without each step that no other needs, and then without those that only it needed."""
    for position, step in enumerate(steps):
        rest = steps[:position] + steps[position + 1 :]
        if not _needed(step, rest):
            yield rest
            bare = rest
            for other in reversed(rest):
                others = tuple(each for each in bare if each is not other)
                if _needed(other, steps) and not _needed(other, bare):
                    bare = others
            if len(bare) < len(rest):
                yield bare


def _needed(step: Step, steps: Steps) -> bool:
    outputs = {var for link in step.links for var in link.outputs}
    others = (other for other in steps if other is not step)
    return bool(outputs) and any(outputs.intersection(variables(other.goals)) for other in others)


def _with_constant(steps: Steps, position: int, constant: Term) -> Steps:
    *links, test = steps[position].links
    (tested,), (chosen,) = test.mode.inputs, test.mode.constants
    literal = test.mode.literal(
        {tested.variable: _tested(steps[position]), chosen.variable: constant}
    )
    changed = Step((*links, test._replace(literal=literal)))
    return (*steps[:position], changed, *steps[position + 1 :])


def _tested(step: Step) -> Var:
    return variables(step.links[-1].literal)[0]


def _without_test(steps: Steps, position: int) -> Steps:
    lead = [Step(links) for links in [steps[position].links[:-1]] if links]
    return (*steps[:position], *lead, *steps[position + 1 :])


def _resorted(
    search: Search, steps: Steps, position: int, weights: Floats, score: Score
) -> Iterator[Steps]:
    """The clause with the sort that climbing or descending leads to. One pass counts them all."""
    space = search.refiner.space
    hierarchy, start = space.hierarchy, steps[position].links[-1].literal.args[1]
    if hierarchy is None or not isinstance(start, str) or start not in hierarchy:
        return
    any_sort = Step(_with_constant(steps, position, _SORT)[position].links[-1:])
    found = search.bindings((*_without_test(steps, position), any_sort), [_SORT])
    ids, which = np.unique(found.columns[_SORT], return_inverse=True)
    sums = np.array([np.bincount(which, row[found.example], len(ids)) for row in weights])
    sorts = [space.database.symbols.terms[number] for number in ids]
    values = dict(zip(sorts, score.value(sums, 0), strict=True))
    here = start
    while near := [
        other
        for other in (*hierarchy.children(here), *hierarchy.parents(here))
        if values.get(other, -np.inf) > values.get(here, -np.inf)
    ]:
        here = max(near, key=values.__getitem__)
    if here != start:
        yield _with_constant(steps, position, here)


def _swept(
    search: Search, steps: Steps, position: int, weights: Floats, score: Score
) -> Iterator[Steps]:
    """The clause with its best threshold. One sorted sweep counts every value."""
    symbols, tested = search.refiner.space.database.symbols, _tested(steps[position])
    comparison = str(steps[position].links[-1].mode.comparison)
    found = search.bindings(_without_test(steps, position), [tested])
    ids = found.columns[tested]
    rank = symbols.numbers(ids) * (-1 if ">" in comparison else 1)
    order = np.argsort(rank)[: np.count_nonzero(~np.isnan(rank))]
    if not len(order):
        return
    # An example counts from the first of its bindings that the sweep lets in.
    counts = np.zeros(len(order), bool)
    counts[np.unique(found.example[order], return_index=True)[1]] = True
    sums = np.cumsum(weights[:, found.example[order]] * counts, axis=1)
    ends = np.flatnonzero(np.append(np.diff(rank[order]) > 0, True))
    if "=" not in comparison:  # The constant is then the first value that is left out.
        ends = ends[:-1]
    if len(ends):
        values = score.value(sums[:, ends], 0)
        best = ends[values == values.max()]
        cut = ids[order[best[len(best) // 2] + ("=" not in comparison)]]
        yield _with_constant(steps, position, symbols.terms[cut])
