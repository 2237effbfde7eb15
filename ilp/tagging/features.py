"""Features of tokens: the document that they are read from, their hashes, and their combination.

A context representation gives named features, each with a value for every token. These are hashed,
and a feature combination then makes from them the features that the classifier sees.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from case_frames.facts.tokens import Tokens
from case_frames.outline import Outline, outline
from case_frames.semantics.structures import Analysis, Word
from prolog.interning import Ids
from sorts import Hierarchy

Hashes: TypeAlias = NDArray[np.uint32]
"""A row for each token and a column for each feature. 0 is a feature that the token lacks."""

_ODD = np.uint32(0x9E3779B1)

Combination: TypeAlias = Callable[[Hashes], Hashes]
WINDOW = 5


@dataclass(frozen=True)
class Values:
    """A text for each token, or for each mention, line or node. "" means no value."""

    texts: Sequence[str]
    hashes: Hashes  # Of each text.
    index: Ids  # Into `texts`.

    @classmethod
    def of(cls, values: Iterable[object]) -> Self:
        numbers: dict[object, int] = {"": 0}
        listed = values.tolist() if isinstance(values, np.ndarray) else values
        index = np.array([numbers.setdefault(value, len(numbers)) for value in listed], np.intp)
        texts = list(map(str, numbers))
        return cls(texts, np.array(list(map(stable_hash, texts)), np.uint32), index)

    def at(self, places: Ids) -> "Values":
        """The values of the things with these numbers. -1 has no value."""
        return Values(self.texts, self.hashes, np.append(self.index, 0)[places])

    def __getitem__(self, number: int) -> str:
        return self.texts[int(self.index[number])]


Feature: TypeAlias = tuple[str, Values]
"""Several may share a name: together they are a set, such as the sorts of a token."""


def stable_hash(text: str) -> int:
    """The same in every process, unlike `hash`."""
    return crc32(text.encode("utf-8", "surrogatepass"))


def hashed(features: Sequence[Feature], tokens: int) -> Hashes:
    values = np.zeros((tokens, len(features)), np.uint32)
    for column, (_, own) in enumerate(features):
        values[:, column] = own.hashes[own.index]
    names = np.array([stable_hash(name) for name, _ in features], np.uint32)
    return np.where(values != 0, mixed(names, values), 0)


def mixed(one: Hashes, other: Hashes) -> Hashes:
    """The hash of each ordered pair. Its high bits are the best mixed."""
    both = one * _ODD + other
    both ^= both >> 15
    both *= _ODD
    return both


def osb(features: Hashes) -> Hashes:
    """Orthogonal sparse bigrams: each feature, and its pair with each of the four before it."""
    present, parts = features != 0, [features]
    for distance in range(1, WINDOW):
        pairs = mixed(features[:, :-distance] + np.uint32(distance), features[:, distance:])
        parts.append(pairs * (present[:, :-distance] & present[:, distance:]))
    return np.hstack(parts)


def none(features: Hashes) -> Hashes:
    return features


COMBINATIONS: dict[str, Combination] = {"osb": osb, "none": none}


class Page:
    """One analysed document, with the indexes that its tokens' features are read from.

    Where an index has nothing for a token it has -1, for which `Values.at` gives no value.
    """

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
