"""One analysed document, with the indexes that features of its tokens are read from."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property

import numpy as np

from case_frames.facts.tokens import Tokens
from case_frames.outline import Outline, outline
from case_frames.semantics.structures import Analysis, Word
from ilp.tagging.features import Values
from prolog.interning import Ids
from sorts import Hierarchy


class Page:
    """Where an index has nothing for a token, it has -1. `Values.at` gives no value for that."""

    def __init__(self, analysis: Analysis, hierarchy: Hierarchy, slots: Collection[str]) -> None:
        self.analysis, self.hierarchy, self._slots = analysis, hierarchy, slots
        self.document = analysis.document
        self.tokens = Tokens([analysis])
        self.places = np.arange(len(self.tokens))

    def __len__(self) -> int:
        return len(self.tokens)

    def neighbour(self, distance: int) -> Ids:
        places = self.places + distance
        return np.where((places >= 0) & (places < len(self)), places, -1)

    def covering(self, extents: Iterable[tuple[int, int]]) -> tuple[Ids, Ids]:
        """The first and last tokens of some ranges of characters."""
        start, end = np.array(list(extents), np.intp).reshape(-1, 2).T
        return self.tokens.covering(np.zeros_like(start), start, end)

    def of_word(self, value: Callable[[Word], object]) -> Values:
        """For each token, a value of the parser's word that it lies in."""
        return Values.of(map(value, self.analysis.words)).at(self.tokens.word)

    @cached_property
    def outline(self) -> Outline:
        """The tree of markup, layout and phrases. No element that is a slot's tag is in it."""
        tagged = {annotation.slot for annotation in self.document.annotations}
        return outline(self.analysis, tagged.union(self._slots))

    @cached_property
    def words(self) -> Values:
        return Values.of(self.tokens.lower)

    @cached_property
    def shapes(self) -> Values:
        return Values.of(self.tokens.shape)

    @cached_property
    def mention_tokens(self) -> tuple[Ids, Ids]:
        return self.covering((mention.start, mention.end) for mention in self.analysis.mentions)

    @cached_property
    def mention(self) -> Ids:
        """The shortest mention that holds each token. Clauses do not count."""
        (first, last), innermost = self.mention_tokens, np.full(len(self), -1)
        for number in np.argsort(first - last, kind="stable").tolist():
            if self.analysis.mentions[number].kind != "clause":
                innermost[first[number] : last[number] + 1] = number
        return innermost

    @cached_property
    def entity(self) -> Ids:
        """The main mention of the thing that each token's mention is of."""
        entities = [mention.entity for mention in self.analysis.mentions]
        return np.array([*entities, -1], np.intp)[self.mention]

    @cached_property
    def part(self) -> Values:
        """Which part of its mention each token is."""
        first, last = (np.append(ends, -1)[self.mention] for ends in self.mention_tokens)
        kind = (first == self.places) + 2 * (last == self.places)
        parts = Values.of(["inner", "first", "last", "only", "outside"])
        return parts.at(np.where(self.mention < 0, 4, kind))
