"""Where in a body the test of a variable's sort belongs.

After a goal that gives the variable its values, the test costs one lookup for each. Before a goal
that needs a value, such as a negation, it is what gives the variable its values.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from prolog.calls import CONTROL, GOALS, NEGATIONS
from prolog.reading import is_provided
from prolog.terms import Clause, Compound, Term, Var, conjuncts, variables
from sorts.unification import sorted_parts

Argument = tuple[tuple[str, int], int]  # A predicate, and a place in it from 0.

# The built-in predicates that are known to give values, with the places where they do.
_GIVING = {("member", 2): {0}, ("is", 2): {0}, ("between", 3): {2}, ("isa", 2): {0, 1}}
_COMPARISONS = {"<", ">", "=<", ">=", "=:=", "=\\=", "==", "\\==", "\\=", "@<", "@>", "@=<", "@>="}


class Binding:
    """What goals do with an unbound variable. A predicate without rules is taken for facts."""

    def __init__(self, clauses: Iterable[Clause]) -> None:
        self._given = clauses

    @cached_property
    def clauses(self) -> list[Clause]:
        return [each for each in self._given if isinstance(each.head, Compound)]

    def place(self, goals: Sequence[Term], variable: Var, is_finite: bool) -> int:
        """How many goals go before the test. Only a finite sort can list its members first."""
        return self._first_use(goals, {variable}, self._needing_values if is_finite else None)[0]

    def _first_use(
        self, goals: Sequence[Term], names: set[Var], needing: set[Argument] | None
    ) -> tuple[int, bool]:
        """The place for a test, and whether the goal there needs a value. A cut always does."""
        place = 0
        for number, goal in enumerate(goals):
            if _cuts(goal):
                return number, True
            if names.isdisjoint(variables(goal)):
                continue
            place = number + 1
            if isinstance(goal, Compound) and goal.indicator == ("=", 2):
                if all(map(variables, goal.args)):  # It may only give the variable another name.
                    names = names | set(variables(goal))
                    continue
            elif self._needs(goal, names, needing):
                return number, True
            break
        return place, False

    def _needs(self, goal: Term, names: set[Var], needing: set[Argument] | None) -> bool:
        """Without `needing`, only for a goal that cannot give a value at all."""
        if not isinstance(goal, Compound):
            return True
        own = goal.indicator
        places = {n for n, arg in enumerate(goal.args) if not names.isdisjoint(variables(arg))}
        if needing is None:
            is_test = own in (*NEGATIONS, ("forall", 2)) or goal.name in _COMPARISONS
            return is_test or (own == ("is", 2) and 1 in places)
        if own in ((";", 2), (",", 2)):
            branches = goal.args if own == (";", 2) else [goal]
            return any(self._first_use(conjuncts(each), names, needing)[1] for each in branches)
        if own in GOALS:
            return min(places) <= max(GOALS[own])
        if own == ("isa", 2) or (own not in self._defined and is_provided(*own)):
            return not places <= _GIVING.get(own, set())
        return any((own, place) in needing for place in places)

    @cached_property
    def _defined(self) -> set[tuple[str, int]]:
        return {each.head.indicator for each in self.clauses if isinstance(each.head, Compound)}

    @cached_property
    def _needing_values(self) -> set[Argument]:
        """The arguments of the rules' predicates that would give other answers if left unbound."""
        found: set[Argument] = set()
        rules, count = [each for each in self.clauses if each.body], -1
        while len(found) > count:
            count = len(found)
            for rule in rules:
                assert isinstance(rule.head, Compound)
                for place, argument in enumerate(rule.head.args):
                    given = () if sorted_parts(argument) else variables(argument)
                    uses = (self._first_use(rule.body, {var}, found)[1] for var in given)
                    if any(map(_cuts, rule.body)) or any(uses):
                        found.add((rule.head.indicator, place))
        return found


def _cuts(goal: Term) -> bool:
    if isinstance(goal, Compound) and goal.indicator in CONTROL:
        return goal.indicator not in NEGATIONS and any(map(_cuts, goal.args))
    return goal == "!"
