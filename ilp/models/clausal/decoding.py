"""From the votes of clauses to fills and records.

`runtime.pl` and `records.pl` define the same in Prolog, and the tests compare the two.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from case_frames.facts.overlap import non_overlapping
from case_frames.facts.tables import Facts
from ilp.extraction.rows import Extraction
from ilp.models.reasons import Extent
from ilp.models.rule_set import Linking, SlotRule
from prolog.interning import Floats, Ids, number_rows
from prolog.support.grouping import grouped

LOG_ODDS_LIMIT = 50
Key = tuple[int, tuple[Extent, ...]]  # A document's number, and the extent of each span.
Numbered = tuple[int, Extraction]  # With its document's number.


@dataclass(frozen=True)
class Places:
    """Distinct spans, in order. `text` numbers them so that equal texts are equal."""

    document: Ids
    start: Ids
    end: Ids
    text: Ids
    referent: Ids | None = None  # Equal for mentions of one thing. Only `distinct` needs it.

    def contests(self, decoder: str) -> Ids:
        """Equal for the places that compete for one answer."""
        if decoder == "one" or self.referent is None:
            return self.document
        return number_rows([self.document, self.referent], len(self.document))[1]


@dataclass(frozen=True)
class Ranking:
    confidence: Floats
    rule: Ids  # The strongest rule that covers each place, or -1.
    order: Ids  # The covered places, by document and then from the best down.


@dataclass(frozen=True)
class Outcome:
    """How a slot's clauses voted, and which places were chosen as its fills."""

    spans: Ids  # One for each place.
    places: Places
    votes: list[Ids]  # For each rule, the places that it covers.
    ranking: Ranking
    chosen: Ids

    @property
    def filled(self) -> Ids:
        """The spans of the chosen places."""
        return self.spans[self.chosen]


def rank(places: Places, rules: Sequence[SlotRule], votes: Sequence[Ids], decoder: str) -> Ranking:
    """`votes` holds, for each rule, the places that it covers."""
    size = len(places.start)
    doubt, total, weighted = np.ones(size), np.zeros(size), np.zeros(size, bool)
    for rule, covered in zip(rules, votes, strict=True):
        if rule.kind == "weight":
            total[covered] += rule.strength
            weighted[covered] = True
        else:
            doubt[covered] *= 1 - rule.strength
    odds = np.exp(np.clip(total, -LOG_ODDS_LIMIT, LOG_ODDS_LIMIT)) * weighted
    chance = chances(places, odds, decoder)
    confidence = np.floor((1 - doubt * (1 - chance)) * 10000 + 0.5) / 10000
    strongest = np.full(size, -1)
    weakest_first = sorted(
        range(len(rules)), key=lambda n: (rules[n].kind != "weight", rules[n].strength, -n)
    )
    for number in weakest_first:
        strongest[votes[number]] = number
    order = np.lexsort([-places.end, places.start, -total, doubt, -confidence, places.document])
    return Ranking(confidence, strongest, order[strongest[order] >= 0])


def chances(places: Places, odds: Floats, decoder: str) -> Floats:
    """A softmax over the competing places and "no fill", summed over places of equal text."""
    if decoder == "many":
        return odds / (1 + odds)
    contest = places.contests(decoder)
    _, pool = number_rows([contest, places.text], len(odds))
    return np.bincount(pool, odds)[pool] / (1 + np.bincount(contest, odds)[contest])


def choose(places: Places, ranking: Ranking, decoder: str, threshold: float) -> Ids:
    """The places that reach the threshold and do not overlap a better one. The decoder `one` keeps
    only the best of each document, and `distinct` the best of each referent."""
    order = ranking.order[ranking.confidence[ranking.order] >= threshold]
    if decoder != "many":
        order = order[np.sort(np.unique(places.contests(decoder)[order], return_index=True)[1])]
    start, end, document = places.start[order], places.end[order], places.document[order]
    return order if decoder == "one" else order[non_overlapping(start, end, group=document)]


def without_overlaps(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    """Where the fills of these slots overlap, keep the more confident."""
    own = [outcomes[name] for name in sorted(outcomes)]
    columns = [(o.chosen, o.places.document, o.places.start, o.places.end) for o in own]
    place, document, start, end = np.hstack(
        [[chosen, *(column[chosen] for column in rest)] for chosen, *rest in columns]
    )
    confidence = np.concatenate([o.ranking.confidence[o.chosen] for o in own])
    slot = np.repeat(np.arange(len(own)), [len(o.chosen) for o in own])
    kept = non_overlapping(start, end, (document, -confidence, "leftmost", "longest"), document)
    return {
        name: replace(outcomes[name], chosen=place[kept[slot[kept] == number]])
        for number, name in enumerate(sorted(outcomes))
    }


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
        """The best tuple of each wording, if it reaches the threshold."""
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
    """A merged record. Its spans are in order, each with the earlier span that it is linked to."""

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
    at = grouped(((number, (row.start, row.end)), row) for number, row in fills)
    for number, template, record, spans in records:
        for row in (row for span in spans for row in at[number, span]):
            yield number, row._replace(template=template, record=record)
