"""What every learner is given for a slot, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ilp.extraction.bias import LOOKAHEAD
from ilp.extraction.examples import SlotExamples
from ilp.extraction.model import SPAN
from ilp.induction.bindings import Bindings
from ilp.induction.chains import Chains
from ilp.induction.database import Database
from ilp.induction.refinements import RefinementSpace
from ilp.induction.search import Search
from ilp.tasks.modes import Mode
from prolog.interning import Floats, Ids
from prolog.terms import Term
from sorts import Hierarchy

MAX_NEGATIVES = 60_000  # Beyond this, a sample stands for them all, which bounds memory.
POSITIVES_FOR_A_TEST, NEGATIVES_FOR_A_TEST = 2, 50
HEAD = {SPAN: "span"}


@dataclass(frozen=True)
class Learned:
    """The conditions of one clause, about the candidate `SPAN`."""

    conditions: tuple[Term, ...]
    kind: str  # "confidence" or "weight".
    strength: float


@dataclass(frozen=True)
class Problem:
    examples: SlotExamples
    database: Database
    modes: Sequence[Mode]
    hierarchy: Hierarchy | None
    random: np.random.Generator

    def search(self) -> tuple[Search, Ids, Floats]:
        """A search, the candidate behind each of its examples, and how many each stands for."""
        positive, negative = self.examples.positive, self.examples.negative
        share = min(1.0, MAX_NEGATIVES / max(1, int(negative.sum())))
        rows = np.flatnonzero(positive | (negative & (self.random.random(len(negative)) < share)))
        ids = self.examples.candidates.ids[rows]
        space = RefinementSpace(self.database, self.modes, self.hierarchy, LOOKAHEAD, LOOKAHEAD)
        needed = min(POSITIVES_FOR_A_TEST, int(positive.sum()))
        space.admit("span", ids, 1 / np.where(positive[rows], needed, NEGATIVES_FOR_A_TEST))
        search = Search(Chains(space, Bindings.of({SPAN: ids}), HEAD), self.random)
        return search, rows, np.where(positive[rows], 1, 1 / share)


class Learner(Protocol):
    def __call__(self, problem: Problem, /) -> list[Learned]: ...
