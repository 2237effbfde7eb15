"""Why a clause does not hold: which of its literals hold together, and which one then fails."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ilp.engine.bindings import Bindings, match
from ilp.engine.database import COMPARE, Database, JoinTooLarge, OpenAnswer
from ilp.tasks.program import indicator
from prolog.errors import SortalError
from prolog.terms import Term, Var, substitute, variables

_NO_VARIABLES = Bindings.of({})


class NearProof(NamedTuple):
    """Literals are given by their indices in the body. A proof has no failed one."""

    held: tuple[int, ...]
    failed: int | None
    bindings: Bindings  # Under which the held ones hold.


class NearProver:
    """The near-proofs of one clause body, for the examples in `start`."""

    def __init__(
        self, database: Database, body: Sequence[Term], start: Bindings = _NO_VARIABLES
    ) -> None:
        self.database, self.body, self.start = database, body, start

    def match(self, literals: Sequence[int], keep: Collection[Var] = ()) -> Bindings:
        """The ways in which some of the literals hold without the others."""
        return match(self.database, self.start, [self.body[n] for n in literals], keep)

    def first_failure(self, order: Iterable[int] | None = None) -> NearProof:
        """Add the literals one by one, by default from the left, until no binding is left."""
        found, tried = NearProof((), None, self.start), list[int]()
        for literal in range(len(self.body)) if order is None else order:
            tried = sorted([*tried, literal])
            with suppress(JoinTooLarge):  # Part of a body can have more answers than the whole.
                if not len(bindings := self.match(tried)):
                    return found._replace(failed=literal)
                found = NearProof(tuple(tried), None, bindings)
        return found

    def without(self, literal: int, keep: Collection[Var] = ()) -> NearProof | None:
        """All the other literals, or None if they cannot be run without what this one binds."""
        others = tuple(n for n in range(len(self.body)) if n != literal)
        with suppress(SortalError):
            return NearProof(others, literal, self.match(others, keep))
        return None


class FirstAnswerProver(NearProver):
    """For one example. It stops at the first answer, since a goal may have infinitely many."""

    def match(self, literals: Sequence[int], keep: Collection[Var] = ()) -> Bindings:
        goals = [self.body[n] for n in literals]
        if all(indicator(goal) in self.database.tables or _is_test(goal) for goal in goals):
            with suppress(JoinTooLarge):
                return super().match(literals, keep)
        return match(self.database, self.start, [*goals, "!"], keep)

    def instance(self, held: Sequence[int]) -> list[Term]:
        """The body under the first answer to these literals."""
        wanted = variables(tuple(self.body[n] for n in held))
        try:
            columns = dict(self.match(held, wanted).columns)
        except OpenAnswer:  # Some variable stays free, so each is asked for by itself.
            columns = {}
            for var in wanted:
                with suppress(OpenAnswer):
                    columns |= self.match(held, [var]).columns
        values = {var: self.database.symbols.terms[ids[0]] for var, ids in columns.items()}
        return [substitute(goal, values) for goal in self.body]


def _is_test(goal: Term) -> bool:
    return indicator(goal) in (*COMPARE, ("\\+", 1))
