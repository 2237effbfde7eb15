"""Order-sorted unification: ordinary unification, and then the sorts that terms must have."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from prolog.errors import SortalError
from prolog.terms import (
    ANONYMOUS,
    LIST_CELL,
    Compound,
    Term,
    Var,
    compound,
    fresh_variables,
    identical,
    substitute,
    variables,
)
from sorts.hierarchy import Hierarchy, unique
from sorts.signatures import ANY, built_in_sort, built_in_subsumes
from sorts.statements import Signature, Sorts


class Demand(NamedTuple):
    """A sort that a term must have, as an argument of a signature or because of a test."""

    term: Term
    sort: str
    signature: Signature | None = None
    place: int = 0  # Counted from 1.
    test: Term | None = None


class Mismatch(NamedTuple):
    """A demand that cannot be met. For a variable, `earlier` are the demands that rule it out."""

    demand: Demand
    earlier: tuple[Demand, ...] = ()


Choice = Sequence[Sequence[Demand]]  # The demands of any one of its alternatives must be met.
Sorting = Mapping[Var, tuple[Demand, ...]]


def unify(one: Term, other: Term, hierarchy: Hierarchy) -> list[Term]:
    """The most general common instances of two terms, whose variables may be sorted.

    Two sorted variables give an instance for each of their greatest common subsorts. If those do
    not hold all that the two sorts may share, the variable keeps both, as in `X:a:b`.
    """
    sorter, demands = Sorter(hierarchy), list[Demand]()
    fresh = fresh_variables(variables((one, other)))

    def stripped(term: Term) -> Term:
        variable, sorts = sorted_parts(term) or (term, [])
        variable = next(fresh) if variable == ANONYMOUS else variable
        demands.extend(Demand(variable, sorter.known(sort)) for sort in sorts)
        if isinstance(variable, Compound):
            return type(variable)(variable.name, tuple(map(stripped, variable.args)))
        return tuple(map(stripped, variable)) if isinstance(variable, tuple) else variable

    one, other = stripped(one), stripped(other)
    if (bindings := most_general_unifier([(one, other)])) is None:
        return []
    bound = [each._replace(term=substitute(each.term, bindings)) for each in demands]
    found: list[dict[Var, Sorts]] = []
    for sorting in sorter.sortings([[bound]]):
        options = (sorter.meets([each.sort for each in own]) for own in sorting.values())
        found += (dict(zip(sorting, chosen, strict=True)) for chosen in product(*options))
    instance = substitute(one, bindings)
    return [
        substitute(instance, {var: _sorted(var, sorts) for var, sorts in each.items()})
        for number, each in enumerate(found)
        if not any(
            sorter.covers(rival, each) and (place < number or not sorter.covers(each, rival))
            for place, rival in enumerate(found)
        )
    ]


def sorted_parts(term: Term) -> tuple[Var, list[str]] | None:
    """The variable and the sorts of `X:a`, or of `X:a:b` for a variable that has both."""
    names = []
    if not (isinstance(term, Compound) and term.indicator == (":", 2)):
        return None
    variable, rest = term.args
    while isinstance(rest, Compound) and rest.indicator == (":", 2):
        name, rest = rest.args
        names.append(name)
    sorts = [name for name in (*names, rest) if isinstance(name, str)]
    return (variable, sorts) if isinstance(variable, Var) and len(sorts) > len(names) else None


def _sorted(variable: Term, sorts: Sorts) -> Term:
    return compound(":", variable, _sorted(sorts[0], sorts[1:])) if sorts else variable


def most_general_unifier(pairs: Iterable[tuple[Term, Term]]) -> dict[Var, Term] | None:
    """Robinson's unifier, with the occurs check. No value has a variable that is bound."""
    bindings: dict[Var, Term] = {}
    pending = list(pairs)
    while pending:
        left, right = (bindings.get(t, t) if isinstance(t, Var) else t for t in pending.pop())
        if isinstance(left, Var) and not isinstance(right, Var):
            left, right = right, left
        if identical(left, right):
            continue
        if isinstance(right, Var):
            if right in variables(value := substitute(left, bindings)):
                return None
            bindings = {var: substitute(old, {right: value}) for var, old in bindings.items()}
            bindings[right] = value
            continue
        left, right = _with_cell(left), _with_cell(right)
        if not (isinstance(left, Compound) and isinstance(right, Compound)):
            return None
        if left.indicator != right.indicator:
            return None
        pending += zip(left.args, right.args, strict=True)
    return bindings


def _with_cell(term: Term) -> Term:
    return compound(LIST_CELL, term[0], term[1:]) if isinstance(term, tuple) and term else term


def demands_of(signature: Signature, term: Compound) -> list[Demand]:
    places = enumerate(zip(term.args, signature.arguments, strict=True), 1)
    return [Demand(argument, sort, signature, place) for place, (argument, sort) in places]


class Sorter:
    """Finds the ways in which terms can have the sorts that are demanded of them.

    `accepts` may let a ground term meet a demand that the hierarchy alone does not show it to meet.
    `separates` may keep a variable from meeting two demands whose sorts are not disjoint.
    """

    def __init__(
        self,
        hierarchy: Hierarchy,
        accepts: Callable[[Demand], bool] = lambda _: False,
        separates: Callable[[Demand, Demand], bool] = lambda *_: False,
    ) -> None:
        self.hierarchy, self._accepts, self._separates = hierarchy, accepts, separates
        self.mismatch: Mismatch | None = None
        """The first that the latest call of `sortings` met."""

    def known(self, name: str) -> str:
        if not self.hierarchy.is_built_in(name) and name not in self.hierarchy:
            raise SortalError(f"{name!r} is not a sort", remedy=self.hierarchy.suggest(name))
        return name if self.hierarchy.is_built_in(name) else self.hierarchy.canonical(name)

    def subsumes(self, general: str, specific: str) -> bool:
        """Like that of the hierarchy, but for the built-in sorts too."""
        built_in = [self.hierarchy.is_built_in(sort) for sort in (general, specific)]
        if all(built_in):
            return built_in_subsumes(general, specific)
        if any(built_in):
            return built_in[0] and general == ANY
        return self.hierarchy.subsumes(general, specific)

    def sorts_of(self, term: Term) -> Sorts:
        """The declared sorts of a constant, or the results of the signatures that fit a term."""
        declared, functions = self.hierarchy.sorts_of, self.hierarchy.functions
        parts = [self._as_function(term)]
        for part in parts:
            if isinstance(part, Compound) and part.indicator in functions:
                parts += map(self._as_function, part.args)
        end = len(parts)  # The parts are in breadth-first order, so arguments come last.
        sorts: list[Sorts] = [()] * end
        for place, part in reversed(list(enumerate(parts))):
            sorts[place] = declared(part)
            if isinstance(part, Compound) and part.indicator in functions:
                end -= len(part.args)
                own = list(zip(part.args, sorts[end : end + len(part.args)], strict=True))
                sorts[place] += unique(
                    str(each.result)
                    for each in functions[part.indicator]
                    if all(self._fits(*arg, s) for arg, s in zip(own, each.arguments, strict=True))
                )
        return sorts[0]

    def _as_function(self, term: Term) -> Term:
        return _with_cell(term) if (LIST_CELL, 2) in self.hierarchy.functions else term

    def has_sort(self, term: Term, sort: str) -> bool:
        return self._fits(term, self.sorts_of(term), sort)

    def _fits(self, term: Term, own: Sorts, sort: str) -> bool:
        if self.hierarchy.is_built_in(sort):
            return built_in_subsumes(sort, built_in_sort(term))
        return any(self.hierarchy.subsumes(sort, each) for each in own)

    def sortings(self, choices: Sequence[Choice]) -> Iterator[Sorting]:
        """For each way to meet the choices, the demands that fall on each variable."""
        self.mismatch = None
        stack: list[tuple[tuple[Choice | Demand, ...], Sorting]] = [(tuple(choices), {})]
        seen = set()
        while stack:
            agenda, sorting = stack.pop()
            if not agenda:
                yield sorting
                continue
            first, rest = agenda[0], agenda[1:]
            if not isinstance(first, Demand):
                # Alternatives that leave the variables alike need not be followed twice.
                sorts = frozenset((v, each.sort) for v, own in sorting.items() for each in own)
                if (state := (len(agenda), sorts)) not in seen:
                    seen.add(state)
                    stack += (((*each, *rest), sorting) for each in reversed(first))
            elif isinstance(first.term, Var):
                earlier = sorting.get(first.term, ())
                if against := self._against(first, earlier):
                    self.mismatch = self.mismatch or Mismatch(first, against)
                else:
                    stack.append((rest, {**sorting, first.term: (*earlier, first)}))
            elif ways := self._ways(first):
                stack += (((*each, *rest), sorting) for each in reversed(ways))
            else:
                self.mismatch = self.mismatch or Mismatch(first)

    def _ways(self, demand: Demand) -> Choice:
        """What the arguments of a term must meet for it to meet a demand."""
        term, is_ground = demand.term, not variables(demand.term)
        if self.has_sort(term, demand.sort) or (is_ground and self._accepts(demand)):
            return [[]]
        if not isinstance(term := self._as_function(term), Compound):
            return []
        signatures = self.hierarchy.functions.get(term.indicator, ())
        fitting = [each for each in signatures if self.subsumes(demand.sort, str(each.result))]
        # A ground term is taken apart only to find the argument that is at fault.
        return [] if is_ground and fitting[1:] else [demands_of(each, term) for each in fitting]

    def _against(self, demand: Demand, earlier: tuple[Demand, ...]) -> tuple[Demand, ...]:
        if self.disjoint(demand.sort, demand.sort):
            return (demand,)
        rivals = (
            e for e in earlier if self.disjoint(e.sort, demand.sort) or self._separates(e, demand)
        )
        return tuple(rivals)[:1]

    def disjoint(self, one: str, other: str) -> bool:
        """Like that of the hierarchy, but for the built-in sorts too."""
        built_in = [self.hierarchy.is_built_in(sort) for sort in (one, other)]
        if all(built_in):
            return not (self.subsumes(one, other) or self.subsumes(other, one))
        return not any(built_in) and self.hierarchy.disjoint(one, other)

    def meets(self, sorts: Sequence[str]) -> list[Sorts]:
        """The alternatives for a variable that has all of these sorts."""
        sorts = unique(sorts)
        lowest = tuple(s for s in sorts if not any(o != s and self.subsumes(s, o) for o in sorts))
        if len(lowest) == 1 or any(map(self.hierarchy.is_built_in, lowest)):
            return [lowest]
        common = self.hierarchy.greatest_common(lowest)

        def has_all(own: Iterable[str], wanted: Sorts) -> bool:
            return all(any(self.subsumes(sort, each) for each in own) for sort in wanted)

        members = (own for own in self._several_sorts if has_all(own, lowest))
        is_whole = all(any(has_all(own, (sort,)) for sort in common) for own in members)
        # A term of an overloaded function may have both sorts, by two signatures.
        functions = (
            [str(each.result) for each in own] for own in self.hierarchy.functions.values()
        )
        is_whole &= not any(results[1:] and has_all(results, lowest) for results in functions)
        return [(sort,) for sort in common] if common and is_whole else [lowest]

    @cached_property
    def _several_sorts(self) -> set[Sorts]:
        return {own for own in self.hierarchy.members.values() if len(own) > 1}

    def covers(self, general: Mapping[Var, Sorts], specific: Mapping[Var, Sorts]) -> bool:
        return all(
            any(self.subsumes(sort, own) for own in specific.get(variable, ()))
            for variable, sorts in general.items()
            for sort in sorts
        )
