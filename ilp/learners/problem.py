"""What every learner is given, and what it gives back.

A `Learner` turns a whole `Training` corpus into the text of a model, in Prolog or DIAL. One that
finds clauses about the candidates of one slot is a `SlotLearner`: register it as `Clausal(it)`.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from case_frames.documents import Document
from case_frames.facts import Facts
from case_frames.knowledge import Knowledge
from ilp.extraction.bias import LOOKAHEAD
from ilp.extraction.examples import SlotExamples, slot_examples
from ilp.extraction.model import SPAN
from ilp.induction.bindings import Bindings
from ilp.induction.chains import Chains
from ilp.induction.database import Database
from ilp.induction.refinements import RefinementSpace
from ilp.induction.search import Search
from ilp.patterns import RuleBase
from ilp.tasks.modes import Mode
from prolog.interning import Floats, Ids
from prolog.progress import track
from prolog.terms import Clause, Term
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
    helpers: tuple[Clause, ...] = ()  # For predicates that it calls. Each is written once.


@dataclass(frozen=True)
class Problem:
    examples: SlotExamples
    database: Database
    modes: Sequence[Mode]
    hierarchy: Hierarchy | None
    random: np.random.Generator
    facts: Facts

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


@dataclass(frozen=True)
class Training:
    """A tagged corpus as facts, and what the model must record beside its rules."""

    facts: Facts
    slots: tuple[str, ...]
    database: Database
    modes: Sequence[Mode]
    hierarchy: Hierarchy | None  # None if rules may not test sorts.
    seed: int
    learner: str
    template: str
    knowledge: Knowledge
    background: str  # The user's Prolog.
    annotator: RuleBase | None  # The user's DIAL, whose annotations are among the facts.
    needs_facts: bool

    @property
    def documents(self) -> Sequence[Document]:
        return self.facts.tokens.documents

    def random(self, name: str) -> np.random.Generator:
        """The same numbers for a slot, whichever others are learned with it."""
        return np.random.default_rng([abs(self.seed), zlib.crc32(name.encode())])

    def problems(self) -> Iterator[Problem]:
        """One for each slot. This adds their candidates to the facts."""
        every = slot_examples(self.facts, self.slots)
        for examples in track(every, "Learning slots", len(every)):
            random = self.random(examples.name)
            yield Problem(examples, self.database, self.modes, self.hierarchy, random, self.facts)


class SlotLearner(Protocol):
    def __call__(self, problem: Problem, /) -> list[Learned]: ...


class Learner(Protocol):
    def __call__(self, training: Training, /) -> str: ...
