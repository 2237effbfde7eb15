"""From the votes of a slot's clauses to its fills. `runtime.pl` says the same in Prolog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from case_frames.facts.overlap import non_overlapping
from ilp.models.rule_set import SlotRule
from prolog.interning import Floats, Ids, number_rows

LOG_ODDS_LIMIT = 50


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
    """How a slot's clauses voted, and what it took."""

    spans: Ids  # One for each place.
    places: Places
    votes: list[Ids]  # For each rule, the places that it covers.
    ranking: Ranking
    chosen: Ids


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
    """Places that compete share one answer with "none", and those of equal text pool."""
    if decoder == "many":
        return odds / (1 + odds)
    contest = places.contests(decoder)
    _, pool = number_rows([contest, places.text], len(odds))
    return np.bincount(pool, odds)[pool] / (1 + np.bincount(contest, odds)[contest])


def choose(places: Places, ranking: Ranking, decoder: str, threshold: float) -> Ids:
    """The best place of each document, or the best that do not overlap: all, or one a referent."""
    order = ranking.order[ranking.confidence[ranking.order] >= threshold]
    if decoder != "many":
        order = order[np.sort(np.unique(places.contests(decoder)[order], return_index=True)[1])]
    start, end, document = places.start[order], places.end[order], places.document[order]
    return order if decoder == "one" else order[non_overlapping(start, end, group=document)]


def kept_apart(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    """Where the fills of these slots overlap, the more confident stays."""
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
