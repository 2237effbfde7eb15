"""Ill-sorted facts and clauses: those that cannot meet their signatures and sort tests."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, product

from prolog.calls import GOALS, NEGATIONS
from prolog.errors import Place, suggestion
from prolog.terms import (
    Clause,
    Compound,
    Term,
    Var,
    conjuncts,
    format_indicator,
    format_term,
    legible,
    substitute,
    subterms,
)
from sorts.clashes import Chains, SortClash
from sorts.hierarchy import Hierarchy, Signatures
from sorts.signatures import TYPE_TESTS, built_in_sort
from sorts.sorted_variables import TAKING_CLOSURES
from sorts.statements import Statement
from sorts.unification import (
    Choice,
    Demand,
    Mismatch,
    Sorter,
    demands_of,
    most_general_unifier,
    sorted_parts,
)

LONGEST_TERM_SHOWN = 80
_TESTED = {(test, 1): sort for sort, test in TYPE_TESTS.items()}
_ARITHMETIC = {(name, 2) for name in ("<", ">", "=<", ">=", "=:=", "=\\=", "is")}


class SortChecker:
    """`signatures` are for predicates that the hierarchy has none for.

    `is_member` may know of members that the hierarchy does not list.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        signatures: Signatures | None = None,
        is_member: Callable[[Term, str], bool] = lambda *_: False,
    ) -> None:
        self.hierarchy, self._is_member = hierarchy, is_member
        self.signatures = {**(signatures or {}), **hierarchy.signatures}
        self._sorter = Sorter(hierarchy, self._accepts, self._separates)
        self.unknown_sorts: set[str] = set()  # The names that `problem` has reported.
        self._chains = Chains(hierarchy)
        self._unrelated = cache(self._are_unrelated)

    def fits(self, term: Term, sort: str) -> bool:
        """Whether a term may stand where a signature has this sort."""
        return self._mismatch([[[Demand(term, sort)]]]) is None

    def is_well_sorted(self, clause: Clause) -> bool:
        return not any(map(self._mismatch, self._scopes([clause.head], clause.body)))

    def idle_tests(self, clause: Clause) -> set[Term]:
        """The sorts that it tests although a signature gives the variable a lower one."""
        subsumes = self._sorter.subsumes
        return {
            test.sort
            for choices in self._scopes([clause.head], clause.body)
            for sorting in islice(self._sorter.sortings(choices), 1)
            for demands in sorting.values()
            for test, other in product(demands, demands)
            if test.test
            and other.signature
            and other.signature.indicator in self.hierarchy.signatures
            if test.sort != other.sort and subsumes(test.sort, other.sort)
        }

    def problem(
        self, clause: Clause, file: Place = None, line: int | None = None
    ) -> SortClash | None:
        """The first thing that is wrong with a clause, a fact or an example."""
        for name in _named_sorts(clause):
            if name not in self.hierarchy:
                self.unknown_sorts.add(name)
                close = self.hierarchy.suggest(name)
                cause = f"{_shown(name)} is not a sort"
                return SortClash(f"{cause}. {close}" if close else cause, file, line)
        for choices in self._scopes([clause.head], clause.body):
            if mismatch := self._mismatch(choices):
                explain = self._of_variable if mismatch.earlier else self._of_term
                cause, chain = explain(mismatch)
                return SortClash(cause, file, line, chain)
        return None

    def _mismatch(self, choices: Sequence[Choice]) -> Mismatch | None:
        return self._sorter.mismatch if next(self._sorter.sortings(choices), None) is None else None

    def _scopes(self, outer: Sequence[Term], body: Sequence[Term]) -> Iterator[list[Choice]]:
        """What must hold together: a body, and each branch or negation with what precedes it."""
        body = [part for goal in body for part in _outside_once(goal)]
        goals = [goal for goal in (*outer, *body) if isinstance(goal, Compound)]
        equations = (goal.args for goal in goals if goal.indicator == ("=", 2))
        bindings = most_general_unifier((a, b) for a, b in equations) or {}
        yield [self._choice(substitute(goal, bindings)) for goal in goals]
        for place, goal in enumerate(body):
            if isinstance(goal, Compound) and goal.indicator in GOALS:
                parts = [conjuncts(goal.args[n]) for n in GOALS[goal.indicator]]
                if goal.indicator in NEGATIONS and all(map(_is_test, parts[0])):
                    continue  # A test of sorts that can never succeed may rightly be negated.
                for inner in parts if goal.indicator == (";", 2) else [sum(parts, ())]:
                    yield from self._scopes([*outer, *body[:place]], inner)

    def _choice(self, goal: Term) -> Choice:
        assert isinstance(goal, Compound)
        if goal.indicator in self.signatures:
            return [demands_of(each, goal) for each in self.signatures[goal.indicator]]
        first, last = goal.args[0], goal.args[-1]
        if goal.indicator == ("isa", 2) and isinstance(first, Var) and last in self.hierarchy:
            sort = self.hierarchy.canonical(str(last))
            return [[] if self.hierarchy.is_built_in(sort) else [Demand(first, sort, test=goal)]]
        sort = "number" if goal.indicator in _ARITHMETIC else _TESTED.get(goal.indicator, "")
        tested = goal.args if self.hierarchy.is_built_in(sort) else ()
        return [[Demand(each, sort, test=goal) for each in tested if isinstance(each, Var)]]

    def _accepts(self, demand: Demand) -> bool:
        """A sort with no members takes any term that is not of a disjoint sort."""
        if self.hierarchy.is_built_in(demand.sort):
            return False
        if demand.sort not in self._inhabited:
            return not self.hierarchy.clash([demand.sort, *self._sorter.sorts_of(demand.term)])
        return self._is_member(demand.term, demand.sort)

    def _separates(self, one: Demand, other: Demand) -> bool:
        return bool(one.signature or other.signature) and self._unrelated(one.sort, other.sort)

    def _are_unrelated(self, one: str, other: str) -> bool:
        """Whether two sorts have no sort above both, none below both and no member in common."""
        sorts, sorter = self.hierarchy, self._sorter
        declared = [sort for sort in (one, other) if not sorts.is_built_in(sort)]
        if not declared or "any" in {one, other} - {*declared}:
            return False
        if declared[1:] and (sorts.least_common(declared) or sorts.greatest_common(declared)):
            return False
        if not declared[1:] and declared[0] not in self._inhabited:
            return False
        return not any(sorter.has_sort(m, one) and sorter.has_sort(m, other) for m in sorts.members)

    @cached_property
    def _inhabited(self) -> set[str]:
        sorts = self.hierarchy
        given = {sort for own in sorts.members.values() for sort in own}
        given |= {each.result for each in sorts.axioms.signatures if each.result}
        return {above for sort in given for above in sorts.closure(sort)}

    def _of_term(self, mismatch: Mismatch) -> tuple[str, list[Statement]]:
        demand, sorts, chains = mismatch.demand, self.hierarchy, self._chains
        term, own = demand.term, self._sorter.sorts_of(demand.term)
        chain = self._signatures([demand])
        if sorts.is_built_in(demand.sort) and not own:
            has = (
                "is not"
                if built_in_sort(term) == "any"
                else f"is of the sort {built_in_sort(term)}"
            )
        else:
            has = f"is of the sort {' and '.join(own)}" if own else "has no declared sort"
            if isinstance(term, str) and not own:
                has += _close_member(term, sorts)
        apart = [sort for sort in own if self._sorter.disjoint(sort, demand.sort)][:1]
        if isinstance(term, str | int | float):
            chain += (chains.membership(term, sort) for sort in apart or own)
        chain += (step for sort in apart for step in chains.apart(sort, demand.sort))
        wanted = self._alternatives(demand)
        return f"{_reason(demand)} must be of the sort {wanted}, but {_shown(term)} {has}", chain

    def _alternatives(self, demand: Demand) -> str:
        """The sort, or those of all the predicate's signatures if the term has none of them."""
        if not demand.signature or demand.signature.result:
            return demand.sort
        signatures = self.signatures[demand.signature.indicator]
        sorts = dict.fromkeys(each.arguments[demand.place - 1] for each in signatures)
        if any(self.fits(demand.term, sort) for sort in sorts):
            return f"{demand.sort} under the first signature, and no other one fits"
        return " or ".join(sorts)

    def _of_variable(self, mismatch: Mismatch) -> tuple[str, list[Statement]]:
        first, second = mismatch.earlier[0], mismatch.demand
        chain = self._signatures([first, second])
        cause = f"{_shown(first.term)} must be of the sort {first.sort}, as {_reason(first)}"
        if first is not second:
            cause += f", and of the sort {second.sort}, as {_reason(second)}"
        if not self._sorter.disjoint(first.sort, second.sort):
            return f"{cause}, but these have no member and no sort in common", chain
        if not self.hierarchy.is_built_in(first.sort):
            chain += self._chains.apart(first.sort, second.sort)
        but = "that can have no member" if first is second else "these are disjoint"
        return f"{cause}, but {but}", chain

    def _signatures(self, demands: Iterable[Demand]) -> list[Statement]:
        """Those that the hierarchy declares for the predicates and functions of these demands."""
        found = (demand.signature for demand in demands if demand.signature)
        return [
            self._chains.declared(each)
            for one in found
            for each in ([one] if one.result else self.hierarchy.signatures.get(one.indicator, ()))
        ]


def _outside_once(goal: Term) -> Sequence[Term]:
    is_once = isinstance(goal, Compound) and goal.indicator in (("once", 1), ("call", 1))
    return conjuncts(goal.args[0]) if is_once and isinstance(goal, Compound) else [goal]


def _is_test(goal: Term) -> bool:
    return isinstance(goal, Compound) and goal.indicator in (("isa", 2), ("=", 2), *_TESTED)


def _named_sorts(clause: Clause) -> Iterator[str]:
    """The sorts of its tests, and the names that were not taken for sorts after a variable."""
    for goal in (part for part in subterms(clause.body) if isinstance(part, Compound)):
        if goal.indicator == ("isa", 2) and isinstance(goal.args[1], str):
            yield goal.args[1]
    for goal in (each for each in (clause.head, *clause.body) if isinstance(each, Compound)):
        is_plain = goal.indicator not in GOALS and goal.name not in TAKING_CLOSURES
        for argument in goal.args if is_plain else ():
            yield from (sorted_parts(argument) or ((), ()))[1]


def _close_member(name: str, hierarchy: Hierarchy) -> str:
    alike = (
        m for m in hierarchy.members if isinstance(m, str) and m[:1].lower() == name[:1].lower()
    )
    return f". {close}" if (close := suggestion(name, alike)) else ""


def _reason(demand: Demand) -> str:
    if demand.signature is None:
        return f"an argument of {_shown(demand.test or '')}"
    return f"argument {demand.place} of {format_indicator(*demand.signature.indicator)}"


def _shown(term: Term) -> str:
    text = legible(format_term(term))
    return text if len(text) <= LONGEST_TERM_SHOWN else f"{text[:LONGEST_TERM_SHOWN]}..."
