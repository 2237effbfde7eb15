"""What every learner is given, and what it returns.

A `Learner` turns a whole `Training` corpus into the text of a model, in Prolog or DIAL. A
`SlotLearner` only finds clauses about the candidates of one slot: register it as `Clausal(it)`.
"""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np

from case_frames.documents import Document
from case_frames.facts.tables import Facts
from case_frames.knowledge import Knowledge
from ilp.engine.bindings import Bindings, match
from ilp.engine.database import Database
from ilp.induction.clauses import Steps, readable_body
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
from prolog.terms import Clause, Term, Var
from sorts import Hierarchy

MAX_NEGATIVES = 60_000  # Beyond this the negatives are sampled, which bounds memory.
POSITIVES_FOR_A_TEST, NEGATIVES_FOR_A_TEST = 2, 50
HEAD = {SPAN: "span"}

Examples = TypeVar("Examples", bound=SlotExamples | TupleExamples, covariant=True)
_Own = TypeVar("_Own", bound=SlotExamples | TupleExamples)


@dataclass(frozen=True)
class Learned:
    """The body of one learned clause. It tests the examples' variables: for a slot, `SPAN`."""

    conditions: tuple[Term, ...]
    kind: str  # "confidence" or "weight".
    strength: float
    helpers: tuple[Clause, ...] = ()  # The clauses of any new predicates that it calls.


@dataclass(frozen=True)
class Problem(Generic[Examples]):
    """The task of separating the positive candidates, spans or tuples of spans, from the rest."""

    examples: Examples
    database: Database
    modes: Sequence[Mode]
    hierarchy: Hierarchy | None
    random: np.random.Generator
    facts: Facts
    clauses: int | None = None  # The user's limit on the number of clauses.

    def without(self, predicates: Collection[str]) -> Self:
        """The same problem, for clauses that may not call these."""
        return replace(self, modes=[m for m in self.modes if m.goal.name not in predicates])

    def matching(self, goals: Sequence[Term], keep: Sequence[Var] = ()) -> Bindings:
        """The candidates for which some goals hold, with the values of the variables to keep."""
        return match(self.database, Bindings.of(self.examples.columns), goals, keep)

    def sample(self) -> tuple[Chains, Ids, Floats]:
        """The refinements on a sample, the candidate that each example is, and its weight."""
        positive, negative = self.examples.positive, self.examples.negative
        share = min(1.0, MAX_NEGATIVES / max(1, int(negative.sum())))
        rows = np.flatnonzero(positive | (negative & (self.random.random(len(negative)) < share)))
        positive, types = positive[rows], self.examples.types
        columns = {var: ids[rows] for var, ids in self.examples.columns.items()}
        space = RefinementSpace(self.database, self.modes, self.hierarchy, LOOKAHEAD, LOOKAHEAD)
        needed = min(POSITIVES_FOR_A_TEST, int(positive.sum()))
        for var, ids in columns.items():
            space.admit(types[var], ids, 1 / np.where(positive, needed, NEGATIVES_FOR_A_TEST))
        return Chains(space, Bindings.of(columns), types), rows, np.where(positive, 1, 1 / share)

    def search(self) -> tuple[Search, Ids, Floats]:
        """Like `sample`, with a clause search in place of the refinements."""
        chains, rows, count = self.sample()
        return Search(chains, self.random), rows, count


SlotProblem = Problem[SlotExamples]
TupleProblem = Problem[SlotExamples | TupleExamples]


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
    extensions: Collection[str] = ()  # Those of `shared.extensions.EXTENSIONS` that are in use.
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
        """A slot's own generator, so its clauses do not depend on which others are learned."""
        return np.random.default_rng([abs(self.seed), zlib.crc32(name.encode())])

    def problems(self) -> Iterator[SlotProblem]:
        """A problem for each slot. This adds the slots' candidates to the facts."""
        every = slot_examples(self.facts, self.slots, units="units" in self.extensions)
        for examples in track(every, "Learning slots", len(every)):
            yield self.problem(examples)

    def problem(self, examples: _Own, more: Sequence[Mode] = ()) -> Problem[_Own]:
        """The problem for some examples, with `more` modes than the corpus has."""
        modes, random = [*self.modes, *more], self.random(examples.name)
        return Problem(
            examples, self.database, modes, self.hierarchy, random, self.facts, self.clauses
        )


def by_confidence(rules: Iterable[tuple[Steps, float]], problem: TupleProblem) -> list[Learned]:
    """Bodies and their confidences as clauses, the most confident first."""
    head, best_first = problem.examples.types, sorted(rules, key=lambda rule: -rule[1])
    return [Learned(readable_body(steps, head), "confidence", c) for steps, c in best_first]


TupleLearner = Callable[[TupleProblem], list[Learned]]
SlotLearner = Callable[[SlotProblem], list[Learned]]
Learner = Callable[[Training], str]
