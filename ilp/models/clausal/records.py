"""From the votes of clauses over tuples to records. `records.pl` says the same in Prolog."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from case_frames.facts.tables import Facts
from ilp.extraction.rows import Extraction
from ilp.models.clausal.decoding import Places, Ranking, rank
from ilp.models.rule_set import Linking, SlotRule
from prolog.interning import Ids, number_rows

Extent = tuple[int, int]
Key = tuple[int, tuple[Extent, ...]]  # A document's number, and the extent of each span.
Numbered = tuple[int, Extraction]  # With its document's number.


@dataclass(frozen=True)
class TupleVotes:
    """The distinct tuples that some clauses cover, in the order of the text."""

    keys: list[Key]
    votes: list[Ids]
    ranking: Ranking
    wording: Ids  # Equal for tuples of one document that have the same texts.

    @classmethod
    def of(cls, facts: Facts, rules: Sequence[SlotRule], covered: Sequence[Ids]) -> "TupleVotes":
        """`covered` has, for each rule, a row of span ids for each argument."""
        spans = np.concatenate(covered, axis=1)
        document, (start, end, text) = facts.document_of(spans[0]), facts.extents(spans)
        extents = np.stack([start, end], axis=1)
        first, place = number_rows([document, *extents.reshape(2 * len(spans), -1)], len(document))
        parts = np.split(place, np.cumsum([each.shape[1] for each in covered]))
        votes, number = list(map(np.unique, parts[: len(rules)])), np.arange(len(first))
        _, wording = number_rows([document[first], *text[:, first]], len(first))
        rows = zip(
            document[first].tolist(), extents.transpose(2, 0, 1)[first].tolist(), strict=True
        )
        keys = [(own, tuple((a, b) for a, b in row)) for own, row in rows]
        places = Places(document[first], number, number, wording)
        return cls(keys, votes, rank(places, rules, votes, "many"), wording)

    def chosen(self, threshold: float) -> Ids:
        """The best tuple of each wording, from the threshold up."""
        order = self.ranking.order[self.ranking.confidence[self.ranking.order] >= threshold]
        return np.sort(order[np.unique(self.wording[order], return_index=True)[1]])

    def confidences(self) -> dict[Key, float]:
        return dict(zip(self.keys, self.ranking.confidence.tolist(), strict=True))


def relation_rows(facts: Facts, relation: Linking, found: TupleVotes) -> Iterator[Numbered]:
    """Each chosen tuple is a record."""
    records = Counter[int]()
    for place in found.chosen(relation.threshold):
        number, extents = found.keys[place]
        document, rule = facts.tokens.documents[number], relation.rules[found.ranking.rule[place]]
        records[number] += 1
        confidence = float(found.ranking.confidence[place])
        for slot, (start, end) in zip(relation.slots, extents, strict=True):
            fill = slot, document.text[start:end], start, end, confidence, rule.label
            yield number, Extraction(document.id, relation.name, records[number], *fill)


class Merged(NamedTuple):
    """A record's spans, in order, each with the earlier one that brought it in."""

    document: int
    template: str
    number: int
    spans: dict[Extent, Extent | None]


def merge(
    fills: Sequence[Numbered],
    merging: Linking,
    kinds: Sequence[Linking],
    votes: Callable[[Linking], TupleVotes],
    default: str,
) -> list[Merged]:
    """Each fill joins the record of the earlier fill that it has the best link with, or else opens
    one. A record has the template that its fills are most confident of, the first on a tie."""
    spans = sorted({(number, (row.start, row.end)) for number, row in fills})
    known, links = set(spans), defaultdict(list)
    for (number, (earlier, later)), confidence in votes(merging).confidences().items():
        if earlier < later and (number, earlier) in known and confidence >= merging.threshold:
            links[number, later].append((confidence, earlier))
    record_of: dict[tuple[int, Extent], dict[Extent, Extent | None]] = {}
    records = []
    for number, span in spans:
        link = max(links[number, span])[1] if links[number, span] else None
        record = record_of[number, span] = record_of[number, link] if link else {}
        record[span] = link
        records += [] if link else [(number, record)]
    chances = {kind.name: votes(kind).confidences() for kind in kinds} or {default: {}}
    merged, counts = [], Counter[tuple[int, str]]()
    for number, record in records:
        name = _likeliest(chances, [(number, (span,)) for span in record])
        counts[number, name] += 1
        merged.append(Merged(number, name, counts[number, name], record))
    return merged


def _likeliest(chances: Mapping[str, Mapping[Key, float]], keys: Sequence[Key]) -> str:
    return max(chances, key=lambda name: sum(round(chances[name].get(k, 0) * 10000) for k in keys))


def merged_rows(fills: Sequence[Numbered], records: Sequence[Merged]) -> Iterator[Numbered]:
    at = defaultdict(list)
    for number, row in fills:
        at[number, (row.start, row.end)].append(row)
    for number, template, record, spans in records:
        for row in (row for span in spans for row in at[number, span]):
            yield number, row._replace(template=template, record=record)
