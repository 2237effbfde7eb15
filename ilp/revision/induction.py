"""The induction engine on spans of text, for DIAL rule bases and for learned models."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ilp.induction.clauses import Steps
from ilp.induction.foil_loop import Search, SearchLimits, cover, prune
from ilp.induction.scores import Compression
from ilp.revision.corpus import Tags
from ilp.revision.elements import Example
from prolog.interning import Floats, Ids

LIMITS = SearchLimits(beam=3, steps=4, sample=3000)
CLAUSES = 3  # That one search for new clauses offers.
SETTLED = 0.3  # The weight of a right span whose example is right already.


class Labelled(NamedTuple):
    """Spans, each with its document, and the positive example that it would answer."""

    slot: str
    document: Ids
    answers: Sequence[Example | None]

    @classmethod
    def of(cls, tags: Tags, slot: str, document: Ids, start: Ids, end: Ids) -> "Labelled":
        places = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
        return cls(slot, document, [tags.answered(slot, *place) for place in places])

    @property
    def right(self) -> Floats:
        return np.array([answer is not None for answer in self.answers], float)

    def precision(self, covered: Ids, single: bool) -> float:
        """Of a slot with one answer, only a document's first span counts."""
        if single:
            covered = covered[np.unique(self.document[covered], return_index=True)[1]]
        return round(
            (sum(self.answers[n] is not None for n in covered) + 0.5) / (len(covered) + 2), 2
        )


def best_steps(search: Search, weights: Floats) -> tuple[Steps, Ids] | None:
    """The conditions that keep most of the first row's weight and least of the second's."""
    if not weights[0].any():
        return None
    score = Compression(weights[0].sum() / weights.sum(), 2.0, 0.02, literal_examples=1.0)
    if not (found := search.clauses(weights, score, LIMITS)):
        return None
    steps = prune(search, found[0].clause.steps, weights, score)
    return steps, search.bindings(steps).example


def covering(
    search: Search, spans: Labelled, wrong: frozenset[Example], false_alarm: float
) -> Iterator[tuple[Steps, Ids, frozenset[Example]]]:
    """A few clauses for the missed examples: their steps, their spans, and those examples."""
    rows: dict[Example, list[int]] = {}
    for row, answer in enumerate(spans.answers):
        if answer is not None:
            rows.setdefault(answer, []).append(row)
    weights = np.array([np.zeros(len(spans.answers)), (1 - spans.right) * false_alarm])
    for example, own in rows.items():
        weights[0, own] = (1 if example in wrong else SETTLED) / len(own)
        weights[0, own[0]] *= len(own)
    missed = [own[0] for example, own in rows.items() if example in wrong]

    def learn_clause(left: Floats) -> tuple[tuple[Steps, Ids, frozenset[Example]] | None, Ids]:
        if not left[0, missed].any() or (found := best_steps(search, left)) is None:
            return None, np.empty(0, np.intp)
        answered = {each for row in found[1] if (each := spans.answers[row]) is not None}
        settled = np.array([row for example in answered for row in rows[example]], np.intp)
        return (*found, wrong & answered), settled

    return cover(learn_clause, weights, CLAUSES)
