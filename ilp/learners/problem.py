"""What every learner is given, and what it gives back.

A `Learner` turns a whole `Training` corpus into the text of a model, in Prolog or DIAL. One that
finds clauses about the candidates of one slot is a `SlotLearner`: register it as `Clausal(it)`.
"""

import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from ilp.engine.bindings import Bindings
from ilp.engine.database import Database
from ilp.induction.foil_loop import Search
from ilp.induction.refinement.chains import Chains, RefinementSpace
from ilp.learners.examples import SlotExamples, TupleExamples, slot_examples
from ilp.models.features.lexicon import Entries
from ilp.models.features.modes import LOOKAHEAD, ModeBias
from ilp.models.rule_set import SPAN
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
    """The conditions of one clause, about the examples' variables: for a slot, `SPAN`."""

    conditions: tuple[Term, ...]
    kind: str  # "confidence" or "weight".
    strength: float
    helpers: tuple[Clause, ...] = ()  # For predicates that it calls. Each is written once.


@dataclass(frozen=True)
class TupleProblem:
    """To tell the right tuples of spans from the wrong ones."""

    examples: SlotExamples | TupleExamples
    database: Database
    modes: Sequence[Mode]
    hierarchy: Hierarchy | None
    random: np.random.Generator
    facts: Facts
    clauses: int | None = None  # The most that the user wants.

    def without(self, predicates: Collection[str]) -> Self:
        """The same problem, for clauses that may not call these."""
        return replace(self, modes=[m for m in self.modes if m.goal.name not in predicates])

    def sample(self) -> tuple[Ids, Floats]:
        """The candidates to learn from, and how many each stands for."""
        positive, negative = self.examples.positive, self.examples.negative
        share = min(1.0, MAX_NEGATIVES / max(1, int(negative.sum())))
        rows = np.flatnonzero(positive | (negative & (self.random.random(len(negative)) < share)))
        return rows, np.where(positive[rows], 1, 1 / share)

    def search(self) -> tuple[Search, Ids, Floats]:
        """A search, the candidate behind each of its examples, and how many each stands for."""
        rows, count = self.sample()
        positive, types = self.examples.positive[rows], self.examples.types
        columns = {var: ids[rows] for var, ids in self.examples.columns.items()}
        space = RefinementSpace(self.database, self.modes, self.hierarchy, LOOKAHEAD, LOOKAHEAD)
        needed = min(POSITIVES_FOR_A_TEST, int(positive.sum()))
        for var, ids in columns.items():
            space.admit(types[var], ids, 1 / np.where(positive, needed, NEGATIVES_FOR_A_TEST))
        return Search(Chains(space, Bindings.of(columns), types), self.random), rows, count


@dataclass(frozen=True)
class Problem(TupleProblem):
    """The same for the candidates of one slot."""

    examples: SlotExamples


@dataclass(frozen=True)
class Training:
    """A tagged corpus as facts, and what the model must record beside its rules."""

    facts: Facts
    slots: tuple[str, ...]
    database: Database
    bias: ModeBias
    seed: int
    learner: str
    template: str
    knowledge: Knowledge
    background: str  # The user's Prolog.
    annotator: RuleBase | None  # The user's DIAL, whose annotations are among the facts.
    needs_facts: bool
    clauses: int | None = None
    extensions: Collection[str] = ()  # See `extending`.
    lexicon: Sequence[Entries] = ()

    @property
    def documents(self) -> Sequence[Document]:
        return self.facts.tokens.documents

    @property
    def modes(self) -> Sequence[Mode]:
        return self.bias.modes

    @property
    def hierarchy(self) -> Hierarchy | None:
        """None if rules may not test sorts."""
        return self.knowledge.hierarchy if "sorts" in self.bias.evidence else None

    @property
    def has_frames(self) -> bool:
        return "frames" in self.bias.evidence

    def random(self, name: str) -> np.random.Generator:
        """The same numbers for a slot, whichever others are learned with it."""
        return np.random.default_rng([abs(self.seed), zlib.crc32(name.encode())])

    def problems(self) -> Iterator[Problem]:
        """One for each slot. This adds their candidates to the facts."""
        every = slot_examples(self.facts, self.slots, units="units" in self.extensions)
        for examples in track(every, "Learning slots", len(every)):
            yield self.problem(examples)

    def problem(self, examples: SlotExamples) -> Problem:
        random = self.random(examples.name)
        return Problem(
            examples, self.database, self.modes, self.hierarchy, random, self.facts, self.clauses
        )


class TupleLearner(Protocol):
    def __call__(self, problem: TupleProblem, /) -> list[Learned]: ...


class SlotLearner(Protocol):
    def __call__(self, problem: Problem, /) -> list[Learned]: ...


class Learner(Protocol):
    def __call__(self, training: Training, /) -> str: ...
