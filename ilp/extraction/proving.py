"""Proving users' own predicates, which may loop."""

from ilp.induction.database import Database
from prolog.knowledge_base import KnowledgeBase
from prolog.terms import Term

INFERENCES = 20_000_000  # For one call.


class WaryDatabase(Database):
    """Gives up on a call after `INFERENCES`."""

    def prolog_for(self, goal: Term) -> KnowledgeBase:
        prolog = super().prolog_for(goal)
        prolog.limits = prolog.limits.but(inferences=INFERENCES)
        return prolog
