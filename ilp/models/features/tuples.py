"""Candidate tuples: of labelled spans for a relation, and of a document's fills for merging."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from case_frames.facts.tables import Facts
from ilp.models.features.pairs import (
    CONTEXT_FACTS,
    PAIR_FACTS,
    add_pair_facts,
    sentence_numbers,
    token_range,
)
from prolog.errors import SortalError
from prolog.interning import Ids, ranges

MOST_READINGS = 10_000  # Of one record: the ways to choose a mention of each filler.
MOST_SLOTS = 6  # Of a relation.
MOST_TUPLES = 1_000_000  # Of one relation in one batch of documents.
NEAREST_FILLS = 20  # The earlier fills whose record a fill may join.
RECORD_FACTS = frozenset(
    {
        *PAIR_FACTS,
        *CONTEXT_FACTS,
        ("filled", 2),
        ("merged_fill", 2),
        ("earlier_fill", 3),
        ("record_fill", 7),
    }
    | {("candidates", 2 + slots) for slots in range(2, MOST_SLOTS + 1)}
)


@dataclass(frozen=True)
class Pool:
    """The spans that a slot of a relation may take."""

    source: str  # The facts that label them: "annotation" or "filled".
    labels: tuple[str, ...]

    def spans(self, facts: Facts) -> Ids:
        spans, labels = facts.tables.rows[self.source, 2].astype(np.intp).T
        return in_text_order(facts, spans[np.isin(labels, facts.symbols.ids(self.labels))])


@dataclass(frozen=True)
class TupleShape:
    pools: tuple[Pool, ...]
    reach: int  # How many sentences apart a tuple's spans may start.


def in_text_order(facts: Facts, spans: Ids) -> Ids:
    spans = np.unique(spans)
    start, end, _ = facts.extents(spans)
    return spans[np.lexsort([end, start, facts.document_of(spans)])]


def add_filled(facts: Facts, fills: Mapping[str, Ids]) -> None:
    facts.tables.add_terms("filled", 2, ())
    for slot, spans in fills.items():
        facts.tables.add("filled", spans, np.full(len(spans), facts.symbols.id(slot)))


def add_tuples(
    facts: Facts, shapes: Mapping[str, TupleShape], merged: Sequence[str]
) -> tuple[dict[str, list[Ids]], list[Ids]]:
    """Add `candidates` for each relation, `merged_fill` and `earlier_fill` for the merged slots,
    and the facts about their pairs. Gives the columns of each."""
    tuples = {name: _tuples(facts, name, shape) for name, shape in shapes.items()}
    for name, columns in tuples.items():
        document = facts.document_ids[facts.document_of(columns[0])]
        label = np.full(len(document), facts.symbols.id(name))
        facts.tables.add("candidates", document, label, *columns)
    fills = Pool("filled", tuple(merged)).spans(facts)
    facts.tables.add("merged_fill", facts.document_ids[facts.document_of(fills)], fills)
    links = _earlier_fills(facts, fills)
    facts.tables.add("earlier_fill", facts.document_ids[facts.document_of(links[0])], *links)
    pairs = [pair for columns in (*tuples.values(), links) for pair in combinations(columns, 2)]
    add_pair_facts(facts, *(np.concatenate(side) for side in zip(*pairs, strict=True)))
    return tuples, links


def _tuples(facts: Facts, name: str, shape: TupleShape) -> list[Ids]:
    # Documents are set further apart than any reach.
    place = sentence_numbers(facts) + (facts.tokens.document << 32)
    columns = [shape.pools[0].spans(facts)]
    low = high = place[token_range(facts, columns[0])[0]]
    for pool in shape.pools[1:]:
        spans = pool.spans(facts)
        own = place[token_range(facts, spans)[0]]
        starts = np.searchsorted(own, high - shape.reach)
        counts = np.searchsorted(own, low + shape.reach, "right") - starts
        if counts.sum() > MOST_TUPLES:
            cause = f"the relation {name} has more than {MOST_TUPLES:,} candidate tuples"
            raise SortalError(cause, remedy="Split long lists and tables, or use fewer documents.")
        row, new = ranges(starts, counts)
        apart = np.all([column[row] != spans[new] for column in columns], axis=0)
        row, new = row[apart], new[apart]
        columns = [*(column[row] for column in columns), spans[new]]
        low, high = np.minimum(low[row], own[new]), np.maximum(high[row], own[new])
    return columns


def _earlier_fills(facts: Facts, spans: Ids) -> list[Ids]:
    document, place = facts.document_of(spans), np.arange(len(spans))
    low = np.maximum(place - NEAREST_FILLS, np.searchsorted(document, document))
    later, earlier = ranges(low, place - low)
    return [spans[earlier], spans[later]]
