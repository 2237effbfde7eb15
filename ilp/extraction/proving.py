"""Proving users' own predicates, which may loop."""

from collections.abc import Collection

from ilp.induction.database import Answers, Columns, Database
from prolog.errors import SortalError
from prolog.knowledge_base import KnowledgeBase
from prolog.terms import Term, Var, variables

INFERENCES = 20_000_000  # For one call.
MOST_ROWS_AT_ONCE = 64


class WaryDatabase(Database):
    """Asks a few calls at a time, so that a loop costs a few limits and not one for each span."""

    def prolog_for(self, goal: Term) -> KnowledgeBase:
        prolog = super().prolog_for(goal)
        prolog.limits = prolog.limits.but(inferences=INFERENCES)
        return prolog

    def prove(self, goal: Term, known: Columns, size: int, wanted: Collection[Var]) -> Answers:
        inputs = {var: known[var] for var in variables(goal) if var in known}
        start = 0
        try:
            while start < size:
                end = min(size, start + min(start + 1, MOST_ROWS_AT_ONCE))
                some = {var: ids[start:end] for var, ids in inputs.items()}
                super().prove(goal, some, end - start, wanted)
                start = end
        except SortalError as error:
            # The knowledge base advises raising a limit, which is not an option here.
            error.cause = error.cause.replace(", or raise `inferences`", "")
            raise
        return super().prove(goal, known, size, wanted)  # Every answer is remembered by now.
