"""An order for the goals of a pure clause: the rarest first, then outwards from it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ilp.patterns.compile.clauses import PREFIX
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
AIMED = "dial_aimed"  # `dial_within`, with a table and the column of it that the answers are in.
CLEAR = "dial_clear"  # That no row of a table starts between two positions, as a skip asks.


class Estimate(NamedTuple):
    """What is known about a table or a helper before it is asked."""

    share: float  # Its answers for each position of the batch.
    helper: bool = False
    loops: bool = False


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
        free = self.variables - bound
        if self.term.name == "dial_within":
            return None if len(free) == 2 else _RANGE * len(free)
        if self.estimate is None:
            return self.cost
        share, helper, loops = self.estimate
        if free and free == self.variables:
            return _AFRESH + share + loops
        if helper:
            return 10.0 + loops + min(share, 1.0)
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
        goal = pending.pop(min(prices)[1])
        if goal.term.name == "\\+":
            order.append(_negation(conjuncts(goal.term.args[0]), bound, estimate))
        elif goal.term.name == "dial_within":
            order.append(_aimed(goal.term, bound, pending))
            bound |= goal.variables
        elif goal.term.name != "dial_position" or not goal.variables <= bound:
            order.append(goal.term)
            bound |= goal.variables
    return order


def _aimed(within: Compound, bound: set[Var], pending: Sequence[_Goal]) -> Compound:
    """A range of positions, narrowed to those at which a table that is joined later has rows."""
    for column, position in enumerate(reversed(within.args[:2])):
        tables = [
            (goal.estimate.share, goal.term.name)
            for goal in pending
            if goal.estimate and not goal.estimate.helper and goal.term.name.startswith(PREFIX)
            if position not in bound and goal.term.args[column : column + 1] == (position,)
        ]
        if tables:
            return compound(AIMED, *within.args, min(tables)[1], column)
    return within


def _negation(
    goals: Sequence[Term], bound: set[Var], estimate: Callable[[Compound], Estimate | None]
) -> Term:
    match goals:
        case Compound("dial_between", (start, inner, end)), Compound(name, (at, *rest)) as test:
            table = name.startswith(PREFIX) and (found := estimate(test)) and not found.helper
            free = {term for term in (at, *rest) if isinstance(term, Var)} - bound
            if table and at == inner and len(free) == len(test.args):
                return compound(CLEAR, start, end, name)
    always = compound("dial_same", 0, 0)
    return compound("\\+", conjunction(tuple(plan(goals, bound, estimate)) or (always,)))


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
