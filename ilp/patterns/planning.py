"""An order for the goals of a pure clause: the rarest first, then outwards from it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ilp.patterns.clauses import PREFIX
from prolog.terms import Compound, Term, Var, compound, conjunction, conjuncts, variables

# The arguments that a computed goal reads, and its cost against a look-up's of 1 to 2.
_COMPUTED = {
    **dict.fromkeys(("<", "=<", ">", ">=", "dial_same"), ((0, 1), 0.0)),
    "dial_between": ((0, 2), 20.0),
    "dial_document": ((0,), 2.0),
    "dial_text": ((0, 1, 2), 50.0),
    "dial_join": (tuple(range(7)), 50.0),
}
_NEGATION, _RANGE, _FOREIGN, _AFRESH = 1.5, 30.0, 60.0, 1000.0
RARE = 0.05
CLEAR = "dial_clear"  # That no row of a table starts between two positions, as a skip asks.


class Estimate(NamedTuple):
    """What is known about a table or a helper before it is asked."""

    share: float  # Its answers for each position of the batch.
    helper: bool = False
    loops: bool = False  # If so, it is cheap only from its start.


@dataclass
class _Goal:
    term: Compound
    variables: frozenset[Var]
    needs: frozenset[Var] = frozenset()
    cost: float = 0.0
    estimate: Estimate | None = None

    def price(self, bound: set[Var]) -> float | None:
        """What it costs to take this goal next, or None if it has to wait."""
        if not self.needs <= bound:
            return None
        free, arguments = self.variables - bound, self.term.args
        if self.term.name == "dial_within":
            return None if len(free) == 2 else _RANGE * len(free)
        if self.estimate is None:
            return self.cost
        share, helper, loops = self.estimate
        if free and free == self.variables:
            return _AFRESH + share
        if helper:
            return 40.0 if loops and arguments[0] in free else 10.0 + min(share, 1.0)
        return min(share, 1.0) + bool(free)


def plan(
    goals: Sequence[Term], known: Collection[Var], estimate: Callable[[Compound], Estimate | None]
) -> list[Term]:
    """The goals in a good order. Any that nothing can ever give their inputs is left out."""
    pending, bound, order = _described(goals, known, estimate), set(known), list[Term]()
    while pending:
        prices = [(p, n) for n, goal in enumerate(pending) if (p := goal.price(bound)) is not None]
        if not prices:
            break
        if not bound:
            # A loop has to be run from everywhere, unless something before it is matched first.
            loop = next((n for n, g in enumerate(pending) if g.estimate and g.estimate.loops), 0)
            prices = [(p, n) for p, n in prices if n < loop and p < _AFRESH + RARE] or prices
        goal = pending.pop(min(prices)[1])
        if goal.term.name == "\\+":
            order.append(_negation(conjuncts(goal.term.args[0]), bound, estimate))
        elif goal.term.name != "dial_position" or not goal.variables <= bound:
            order.append(goal.term)
            bound |= goal.variables
    return order


def _negation(
    goals: Sequence[Term], bound: set[Var], estimate: Callable[[Compound], Estimate | None]
) -> Term:
    match goals:
        case Compound("dial_between", (start, inner, end)), Compound(name, (at, *rest)) as test:
            table = name.startswith(PREFIX) and (found := estimate(test)) and not found.helper
            free = {term for term in (at, *rest) if isinstance(term, Var)} - bound
            if table and at == inner and len(free) == len(test.args):
                return compound(CLEAR, start, end, name)
    return compound("\\+", conjunction(tuple(plan(goals, bound, estimate))))


def _described(
    terms: Sequence[Term], known: Collection[Var], estimate: Callable[[Compound], Estimate | None]
) -> list[_Goal]:
    goals: list[_Goal] = []
    earlier, computed = set(known), set[Var]()
    for term in terms:
        assert isinstance(term, Compound)
        negated = term.name == "\\+"
        own = frozenset(variables(term) if negated else (a for a in term.args if type(a) is Var))
        goal = _Goal(term, own, own & earlier, _NEGATION if negated else _FOREIGN)
        if term.name in _COMPUTED:
            places, goal.cost = _COMPUTED[term.name]
            goal.needs = own.intersection(term.args[place] for place in places)
            computed |= own - earlier - goal.needs
        elif term.name == "dial_within":
            goal.needs = frozenset()
        elif not negated and (found := estimate(term)) is not None:
            goal.needs, goal.estimate = own & computed, found
        goals.append(goal)
        earlier |= frozenset() if negated else own
    return goals
