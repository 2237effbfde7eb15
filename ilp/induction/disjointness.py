"""Pruning by sorts that exclude one another.

Nothing here takes a declaration on trust. Two sorts exclude one another only if they share no
member, and a literal gives a variable a sort only if its facts bear that out. The terms that
functions make cannot be listed, so any two sorts that have such terms may share one.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import permutations
from operator import or_
from typing import TYPE_CHECKING

from ilp.tasks.modes import ISA, Mode
from ilp.tasks.overlap import sort_overlap
from ilp.tasks.program import Indicator
from ilp.tasks.task import Task
from prolog.terms import Compound, Term, compound

if TYPE_CHECKING:  # It loads numpy, which the systematic search does without.
    from ilp.induction.clauses import Step, Steps

MOST_SORTS = 500  # Each takes a bit in every mask, so declarations about further ones go unused.


class Disjointness:
    def __init__(self, task: Task) -> None:
        assert task.hierarchy is not None
        self._task, self._hierarchy = task, task.hierarchy
        self._overlap = sort_overlap(task.hierarchy)
        results = (each.result for each in task.hierarchy.axioms.signatures if each.result)
        self._with_terms = {above for sort in results for above in task.hierarchy.closure(sort)}
        self._columns: dict[tuple[Indicator, int], list[frozenset[str]] | None] = {}

    def without_implied(self, steps: "Steps") -> "Steps":
        r"""For the beam: the steps without each `\+ isa(X, Sort)` that another of them implies.

        The beam scores literals on the bindings of a clause, so it never adds one that clashes
        with the clause or follows from it. But a later literal may imply an earlier negation.
        """
        return tuple(step for step in steps if not self._is_implied(step, steps))

    def _is_implied(self, step: "Step", steps: "Steps") -> bool:
        if not (step.negated and len(step.links) == 1 and step.links[0].mode.tests_sort):
            return False
        tested, sort = step.links[0].literal.args
        return any(
            self._excludes(link.literal, place, str(sort))
            for other in steps
            if not other.negated
            for link in other.links
            for place, argument in enumerate(link.literal.args)
            if argument == tested
        )

    def _excludes(self, literal: Compound, place: int, sort: str) -> bool:
        if sort in self._with_terms:
            return False
        if literal.indicator == ISA:
            return place == 0 and not self._overlap.share_member(str(literal.args[1]), sort)
        column = self._column(literal.indicator, place)
        return column is not None and not any(sort in sorts for sorts in column)

    def declarations(self, modes: Sequence[Mode]) -> Iterator[Term]:
        """For the systematic search: the facts about disjoint sorts that language.pl expects."""
        hierarchy, inhabited = self._hierarchy, set(self._overlap.inhabited)
        bits: dict[str, int] = {}
        excluded: dict[str, int] = {}
        for group in hierarchy.disjoint_groups:
            sorts = [sort for sort in group if sort in inhabited][: max(0, MOST_SORTS - len(bits))]
            for one, other in permutations(sorts, 2):
                may_share_term = {one, other} <= self._with_terms
                if not (may_share_term or self._overlap.share_member(one, other)):
                    excluded[one] = excluded.get(one, 0) | bits.setdefault(other, 1 << len(bits))
        if not excluded:
            return
        for sort in self._overlap.inhabited:
            above = hierarchy.closure(sort)
            masks = [reduce(or_, (each.get(s, 0) for s in above)) for each in (bits, excluded)]
            if masks[0]:
                yield compound("sort_bits", sort, *masks)
        for number, declared in enumerate(modes):
            literal = compound("\\+", declared.goal) if declared.negated else declared.goal
            if claims := tuple(self._claims(declared)):
                yield compound("sort_claims", number, literal, claims)

    def _claims(self, declared: Mode) -> Iterator[Term]:
        """`is(Variable, Sort)` or `is_not(Variable, Sort)` for what a literal says of sorts."""
        if declared.tests_sort:
            yield Compound("is_not" if declared.negated else "is", declared.goal.args)
        elif not declared.negated and self._has_sorts(declared):
            for argument, place in declared.places.items():
                sort = self._hierarchy.canonical(argument.type)
                column = self._column(declared.goal.indicator, place)
                if argument.direction != "#" and column and all(sort in own for own in column):
                    yield compound("is", argument.variable, sort)

    def _has_sorts(self, declared: Mode) -> bool:
        return any(argument.type in self._hierarchy for argument in declared.arguments)

    def _column(self, predicate: Indicator, place: int) -> list[frozenset[str]] | None:
        """The sorts of each value of an argument, or None unless facts define the predicate."""
        if (predicate, place) not in self._columns:
            program, hierarchy, found = self._task.background, self._hierarchy, None
            is_learned = predicate in self._task.targets
            if not is_learned and program.predicate_kinds([predicate])[predicate] == "facts":
                declared = set(map(hierarchy.sorts_of, program.column(predicate, place + 1)))
                found = [frozenset().union(*map(hierarchy.closure, own)) for own in declared]
            self._columns[predicate, place] = found
        return self._columns[predicate, place]
