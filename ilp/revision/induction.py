"""Inducing literals and clauses for rules under revision.

`Inducer` is what the operators call. `SpanInducer` holds the search that DIAL rules and models
share, and each of them supplies the candidate literals and prints the result in its own syntax.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np

from ilp.induction.clauses import Steps
from ilp.induction.foil_loop import Search, SearchLimits, cover, prune
from ilp.induction.scores import Compression
from ilp.revision.elements import Change, Edits, Element, Example, Fault, Rules
from prolog.deadline import check_deadline
from prolog.interning import Floats, Ids
from prolog.support.grouping import grouped

if TYPE_CHECKING:
    from ilp.revision.corpus import TaggedCorpus

R = TypeVar("R", bound=Rules)
Primitives = tuple[str, ...]  # The predicates that a bias row asks to be tried first.
NewClause = tuple[Steps, Ids, frozenset[Example]]  # Its literals, its spans, and what it fixes.

FEW_EXAMPLES = 20  # Or documents. With fewer, noise cannot be told from evidence.
LIMITS = SearchLimits(beam=3, steps=4, sample=3000)
CLAUSES = 3  # The most new clauses that one search suggests.
COVERED_WEIGHT = 0.3  # That of a right span whose example the rules already get right.


class Inducer(ABC, Generic[R]):
    def __init__(self, rules: R) -> None:
        self.rules = rules
        self._changes: dict[object, list[Change]] = {}

    @abstractmethod
    def literals(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterable[Change]:
        """More literals for a clause, or others in the place of a literal."""

    @abstractmethod
    def clauses(
        self, element: Element, faults: Sequence[Fault], primitives: Primitives
    ) -> Iterable[Change]:
        """New clauses for the predicate that a literal calls, or that a clause defines."""

    def confidences(self, clause: Element, faults: Sequence[Fault]) -> Iterable[Change]:
        """Other confidences for a clause, where its text gives one that decides between answers."""
        return ()

    def forget(self) -> None:
        """Drop what was computed from the rules, which have been edited."""
        self._changes = {}

    def cached(self, induce: Callable[..., Iterable[Change]], *arguments: object) -> list[Change]:
        if (key := (induce, arguments)) not in self._changes:
            self._changes[key] = list(induce(*arguments))
        return self._changes[key]


class LabelledSpans(NamedTuple):
    """Spans, each with its document, and the positive example that it would answer."""

    slot: str
    document: Ids
    answers: Sequence[Example | None]

    @classmethod
    def of(
        cls, corpus: "TaggedCorpus", slot: str, document: Ids, start: Ids, end: Ids
    ) -> "LabelledSpans":
        places = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
        return cls(slot, document, [corpus.answered(slot, *place) for place in places])

    @property
    def right(self) -> Floats:
        return np.array([answer is not None for answer in self.answers], float)

    def precision(self, covered: Ids, single: bool) -> float:
        """For a slot with a `single` fill, only each document's first span counts."""
        if single:
            covered = covered[np.unique(self.document[covered], return_index=True)[1]]
        return round(
            (sum(self.answers[n] is not None for n in covered) + 0.5) / (len(covered) + 2), 2
        )


def best_clause(search: Search, weights: Floats) -> tuple[Steps, Ids] | None:
    """The best clause for spans with these positive and negative weights, and those it covers."""
    check_deadline()
    if not weights[0].any():
        return None
    score = Compression(weights[0].sum() / weights.sum(), 2.0, 0.02, literal_examples=1.0)
    if not (found := search.clauses(weights, score, LIMITS)):
        return None
    steps = prune(search, found[0].clause.steps, weights, score)
    return steps, search.bindings(steps).example


class SpanInducer(Inducer[R]):
    def __init__(self, rules: R, corpus: "TaggedCorpus") -> None:
        super().__init__(rules)
        self.few = len(corpus.documents) < FEW_EXAMPLES

    def _literal_change(
        self, edits: Edits, title: str, aims: Iterable[Example], size: int
    ) -> Change:
        """New literals must fix one example each and, unless the corpus is small, one more."""
        return Change(edits, title, frozenset(aims), size, size + (not self.few))

    def _covering(self, search: Search, spans: LabelledSpans) -> Iterator[NewClause]:
        """A few clauses that cover missed examples."""
        wrong = self.rules.wrong
        rows = grouped((each, row) for row, each in enumerate(spans.answers) if each is not None)
        weights = np.array(
            [np.zeros(len(spans.answers)), (1 - spans.right) * self.rules.negative_cost]
        )
        for example, own in rows.items():
            weights[0, own] = (1 if example in wrong else COVERED_WEIGHT) / len(own)
            weights[0, own[0]] *= len(own)
        missed = [own[0] for example, own in rows.items() if example in wrong]

        def learn_clause(left: Floats) -> tuple[NewClause | None, Ids]:
            if not left[0, missed].any() or (found := best_clause(search, left)) is None:
                return None, np.empty(0, np.intp)
            answered = {each for row in found[1] if (each := spans.answers[row]) is not None}
            done = np.array([row for example in answered for row in rows[example]], np.intp)
            return (*found, wrong & answered), done

        return cover(learn_clause, weights, CLAUSES)
