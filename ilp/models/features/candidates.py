"""Candidate fillers: the spans that have the shape of a slot's training fillers, and the units of
the parse or layout, such as names and lines, that those fillers often are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from case_frames.facts.tables import LONGEST_SPAN, Facts
from case_frames.facts.tokens import Tokens
from prolog.interning import Ids, Mask, ranges

ANY = "any"
EDGE = "edge"  # What lies beyond the first and last tokens of a paragraph.
TOLERATED_LOSS = 0.01
SPARE_TOKENS = 2
FEW_DOCUMENTS = 15  # With fewer, an unseen part of speech is no evidence against a filler.
WORD_CLASSES = frozenset(
    {"adj", "adp", "adv", "aux", "cconj", "det", "noun", "num", "part", "pron", "propn", "verb"}
)

Pairs = frozenset[tuple[str, str]]
UNITS = "name", "nominal", "value", "line", "field"
USUAL_UNIT = 0.05  # The share of a slot's fillers that makes every such unit a candidate.


@dataclass(frozen=True)
class Shapes:
    """Pairs of a token's class and its neighbour's, which may be `any`."""

    starts: Pairs  # A first token, and the token before it.
    continues: Pairs  # An inner token, and the token after it.
    ends: Pairs  # A last token, and the token after it.
    longest: int
    phrases: bool = False  # Whether a span must also be a noun phrase, or the end of one.
    units: frozenset[str] = frozenset()  # Kinds of span that are candidates whatever their shape.


class Classes:
    """Each token's class: its shape or, for a word in lower case, its part of speech."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        parts = (tokens.words[word].pos.lower() for word in tokens.word.tolist())
        names = [
            pos if shape == "x" else shape for shape, pos in zip(tokens.shape, parts, strict=True)
        ]
        self.numbers = {name: n for n, name in enumerate(dict.fromkeys([EDGE, *names]))}
        self.own = np.array([self.numbers[name] for name in names], np.intp)
        self.before = np.where(tokens.starts_paragraph, 0, np.roll(self.own, 1))
        self.after = np.where(np.roll(tokens.starts_paragraph, -1), 0, np.roll(self.own, -1))

    def shapes(self, first: Ids, last: Ids) -> Shapes:
        """The shapes of these fillers, generalised to allow for the fillers of new documents."""
        _, inner = ranges(first, last - first)
        sides = (first, self.before), (inner, self.after), (last, self.after)
        pairs = [self._pairs(tokens, neighbour) for tokens, neighbour in sides]
        if len(np.unique(self.tokens.document[first])) < FEW_DOCUMENTS:
            pairs = [_with_any_word(seen) for seen in pairs]
        starts, continues, ends = pairs
        longest = min(int((last - first).max(initial=0)) + 1 + SPARE_TOKENS, LONGEST_SPAN)
        return Shapes(starts, continues, ends, longest)

    def candidates(self, shapes: Shapes) -> tuple[Ids, Ids]:
        """The first and last token of each span that fits, in order."""
        ends = self._fits(shapes.ends, self.after)
        crossings = [pair for pair in shapes.continues if pair[1] == EDGE]
        goes_on = np.where(
            self.after == 0,
            self._fits(crossings, self.after),
            self._fits(shapes.continues, self.after),
        )
        stops = np.flatnonzero(~goes_on | np.roll(self.tokens.starts_document, -1))
        starts = np.flatnonzero(self._fits(shapes.starts, self.before))
        reach = np.minimum(stops[np.searchsorted(stops, starts)], starts + shapes.longest - 1)
        lasts = np.flatnonzero(ends)
        nearest = np.searchsorted(lasts, starts)
        start, last = ranges(nearest, np.searchsorted(lasts, reach, "right") - nearest)
        return starts[start], lasts[last]

    def _pairs(self, tokens: Ids, neighbour: Ids) -> Pairs:
        """The pairs of classes that were seen. A class accepts any neighbour if the Good-Turing
        estimate of its unseen pairs, from those in only one document, is above TOLERATED_LOSS."""
        names = list(self.numbers)
        columns = self.own[tokens], neighbour[tokens], self.tokens.document[tokens]
        seen = set(zip(*(column.tolist() for column in columns), strict=True))
        documents = Counter((names[own], names[other]) for own, other, _ in seen)
        novelty: dict[str, float] = defaultdict(lambda: 0.5)
        for (own, _), count in documents.items():
            novelty[own] += count == 1
        wide = {own for own in novelty if novelty[own] > TOLERATED_LOSS * len(seen)}
        narrow = {pair for pair in documents if pair[0] not in wide or pair[1] == EDGE}
        return frozenset(narrow | {(own, ANY) for own in wide})

    def _fits(self, pairs: Iterable[tuple[str, str]], neighbour: Ids) -> Mask:
        number, size = self.numbers, len(self.numbers)
        known = [(number[own], other) for own, other in pairs if own in number]
        exact = [own * size + number[other] for own, other in known if other in number]
        wide = [own for own, other in known if other == ANY]
        return np.isin(self.own, wide) | np.isin(self.own * size + neighbour, exact)


def _with_any_word(seen: Pairs) -> Pairs:
    """If any word in lower case was seen, accept a word of every part of speech."""
    if WORD_CLASSES.isdisjoint(own for own, _ in seen):
        return seen
    return seen | {(own, ANY) for own in WORD_CLASSES}


@dataclass(frozen=True)
class Candidates:
    ids: Ids
    first: Ids
    last: Ids


def ends_phrase(facts: Facts, first: Ids, last: Ids) -> Mask:
    """Whether each span lies in a mention, not a clause or pronoun, that ends where it does."""
    opening = np.full(len(facts.tokens), len(facts.tokens))
    nouns = (facts.mention_kinds != "clause") & (facts.mention_kinds != "pronoun")
    np.minimum.at(opening, facts.mention_tokens[1][nouns], facts.mention_tokens[0][nouns])
    return opening[last] <= first


def fitting(facts: Facts, classes: Classes, shapes: Shapes) -> tuple[Ids, Ids]:
    """The first and last token of each candidate, in order."""
    first, last = classes.candidates(shapes)
    if shapes.units:
        found = [(first, last), *(units(facts, kind) for kind in sorted(shapes.units))]
        spans = np.unique(np.concatenate([a << 32 | b for a, b in found]))
        first, last = spans >> 32, spans & 0xFFFFFFFF
        first, last = first[last - first < LONGEST_SPAN], last[last - first < LONGEST_SPAN]
    kept = ends_phrase(facts, first, last) if shapes.phrases else slice(None)
    return first[kept], last[kept]


def add_candidates(
    facts: Facts, classes: Classes, shapes: Mapping[str, Shapes]
) -> dict[str, Candidates]:
    """Add `candidate(Doc, Slot, Span)` for each slot, and the facts about those spans."""
    tokens, none = facts.tokens, np.empty(0, np.intp)
    found = [fitting(facts, classes, shape) for shape in shapes.values()]
    first, last = (np.concatenate([none, *(pair[side] for pair in found)]) for side in (0, 1))
    counts = [len(pair[0]) for pair in found]
    ids = facts.spans(tokens.document[first], tokens.start[first], tokens.end[last])
    slots = np.repeat(facts.symbols.ids(shapes), counts)
    facts.tables.add("candidate", facts.document_ids[tokens.document[first]], slots, ids)
    parts = np.split(ids, np.cumsum(counts, dtype=np.intp))
    return {
        slot: Candidates(part, *pair)
        for slot, part, pair in zip(shapes, parts, found, strict=False)
    }


def units(facts: Facts, kind: str) -> tuple[Ids, Ids]:
    """The first and last tokens of the mentions of one kind, of the lines, or of the fields.

    A field runs from the first colon of a line to the end of that line or of the indented ones
    under it.
    """
    tokens = facts.tokens
    if kind not in ("line", "field"):
        first, last = facts.mention_tokens
        return first[facts.mention_kinds == kind], last[facts.mention_kinds == kind]
    opener = np.flatnonzero(tokens.starts_line)
    closer = np.flatnonzero(np.roll(tokens.starts_line, -1))
    if kind == "line":
        return opener, closer
    colon = np.flatnonzero([text == ":" for text in tokens.text])
    line, earliest = np.unique(opener.searchsorted(colon, "right") - 1, return_index=True)
    flush = np.flatnonzero(~tokens.indented[opener] | tokens.starts_paragraph[opener])
    below = np.append(flush, len(opener))[flush.searchsorted(line, "right")] - 1
    first, last = np.tile(colon[earliest] + 1, 2), closer[np.concatenate([line, below])]
    return first[first <= last], last[first <= last]


def usual_units(facts: Facts, first: Ids, last: Ids) -> frozenset[str]:
    """The kinds of unit that these fillers often are."""
    spans = ((kind, *units(facts, kind)) for kind in UNITS)
    shares = {k: np.isin(first << 32 | last, a << 32 | b).sum() for k, a, b in spans}
    return frozenset(kind for kind in UNITS if shares[kind] > USUAL_UNIT * len(first))
