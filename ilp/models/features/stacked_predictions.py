"""Stacking: the predictions of a model's base clauses become facts for its stacked clauses.

The facts call a prediction a guess, as in `guessed/3`.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from case_frames.facts.tables import Facts
from ilp.models.features.tuples import token_range, values_of
from ilp.tasks.program import indicator
from prolog.calls import CallGraph
from prolog.interning import Floats, Ids, Indicator, Mask, number_rows, ranges
from prolog.terms import Clause, Compound, Term, subterms

SHORTLIST = "shortlisted"
RELATIONS = (
    "guessed",
    "guessed_overlap",
    "guessed_wording",
    "guessed_in_full",
    "guessed_entity",
    "guessed_other",
)
STACKED_FACTS = frozenset((name, 3) for name in (SHORTLIST, *RELATIONS))
LEAST_SHORTLISTED, LEAST_STACKED = 0.003, 0.05
NEAREST_PREDICTIONS = 40  # On each side of a span. Without a bound, the cost is quadratic.

Confidences: TypeAlias = Mapping[str, tuple[Ids, Floats]]
"""Each slot's spans, and the confidence that its base clauses give them."""


class _Spans(NamedTuple):
    first: Ids
    last: Ids
    entity: Ids
    words: Ids  # Equal for equal words, whatever their case and punctuation.

    def at(self, rows: Ids) -> "_Spans":
        return _Spans(*(column[rows] for column in self))


def stacked_facts(facts: Facts, confidences: Confidences) -> dict[str, list[Ids]]:
    """The columns of each of `STACKED_FACTS`."""
    counts = [len(ids) for ids, _ in confidences.values()]
    ids = np.concatenate([np.empty(0, np.intp), *(ids for ids, _ in confidences.values())])
    sure = np.concatenate([np.empty(0), *(sure for _, sure in confidences.values())])
    slot = np.repeat(facts.symbols.ids(confidences), counts)
    kept = sure >= LEAST_SHORTLISTED
    ids, sure, slot = ids[kept], sure[kept], slot[kept]
    found = {SHORTLIST: [facts.document_ids[facts.document_of(ids)], slot, ids]}
    listed, span_of = np.unique(ids, return_inverse=True)
    spans, wordings = _described(facts, listed)
    likely = np.flatnonzero(sure >= LEAST_STACKED)
    likely = likely[np.lexsort([spans.last[span_of[likely]], spans.first[span_of[likely]]])]
    span, near = _nearby(facts, spans.first, spans.first[span_of[likely]])
    prediction = likely[near]
    relations = _relations(spans.at(span), spans.at(span_of[prediction]), wordings)
    for name, holds in zip(RELATIONS, relations, strict=True):
        own, other = span[holds], prediction[holds]
        first, pair = number_rows([own, slot[other]], len(own))
        percent = np.zeros(len(first), np.intp)
        np.maximum.at(percent, pair, np.rint(sure[other] * 100).astype(np.intp))
        found[name] = [listed[own[first]], slot[other[first]], facts.symbols.integers(percent)]
    return found


def _described(facts: Facts, ids: Ids) -> tuple[_Spans, list[tuple[str, ...]]]:
    first, last = token_range(facts, ids)
    lower, numbers = facts.tokens.lower, dict[tuple[str, ...], int]()
    words = [
        numbers.setdefault(tuple(filter(str.isalnum, lower[a : b + 1])), len(numbers))
        for a, b in zip(first.tolist(), last.tolist(), strict=True)
    ]
    entity = facts.entities(values_of(facts, "overlaps", ids))
    return _Spans(first, last, entity, np.array(words, np.intp)), list(numbers)


def _nearby(facts: Facts, tokens: Ids, starts: Ids) -> tuple[Ids, Ids]:
    """Pair each token with the nearest predictions in its document. Their `starts` are sorted."""
    document, place = facts.tokens.document[tokens], starts.searchsorted(tokens)
    opening, closing = (starts.searchsorted(facts.tokens.first_token[document + n]) for n in (0, 1))
    lowest = np.maximum(opening, place - NEAREST_PREDICTIONS)
    return ranges(lowest, np.minimum(closing, place + NEAREST_PREDICTIONS) - lowest)


def _relations(span: _Spans, other: _Spans, wordings: list[tuple[str, ...]]) -> tuple[Mask, ...]:
    """In the order of `RELATIONS`."""
    same = (span.first == other.first) & (span.last == other.last)
    overlap = (span.first <= other.last) & (other.first <= span.last)
    worded = span.words == other.words
    short = _shortens(span.words, other.words, wordings)
    entity = overlap | worded | ((span.entity == other.entity) & (span.entity >= 0))
    return same, overlap & ~same, worded & ~overlap, short & ~overlap, entity, ~entity & ~short


def _shortens(short: Ids, full: Ids, wordings: list[tuple[str, ...]]) -> Mask:
    """Whether one has the first word of the other, and some but not all of the rest."""
    opening = np.unique([words[0] if words else "" for words in wordings], return_inverse=True)[1]
    size = np.array([len(words) for words in wordings], np.intp)
    found: Mask = (opening[short] == opening[full]) & (size[short] < size[full])
    pairs = zip(short[found].tolist(), full[found].tolist(), strict=True)
    found[found] = [set(wordings[a]) <= set(wordings[b]) for a, b in pairs]
    return found


def stacked_predicates(clauses: Iterable[Clause]) -> frozenset[Indicator]:
    """The stacked facts, and the predicates that call them, directly or not."""
    callers = CallGraph(
        (goal, indicator(c.head)) for c in clauses for goal in predicates_in(c.body)
    )
    return frozenset(callers.reachable(STACKED_FACTS))


def predicates_in(body: Term) -> set[Indicator]:
    return {goal.indicator for goal in subterms(body) if isinstance(goal, Compound)}


def stacked_slots(body: Term) -> set[str]:
    """The slots whose predictions these goals test."""
    goals = (goal for goal in subterms(body) if isinstance(goal, Compound))
    return {g.args[1] for g in goals if g.indicator in STACKED_FACTS and isinstance(g.args[1], str)}
