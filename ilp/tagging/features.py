"""What a context representation gives: named features, each with a value for every token."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from prolog.interning import Ids

Hashes: TypeAlias = NDArray[np.uint32]
"""A row for each token and a column for each feature. 0 is a feature that the token lacks."""

_ODD = np.uint32(0x9E3779B1)


@dataclass(frozen=True)
class Values:
    """A text for each token, or for each of some other things. "" is no value."""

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
    """The hash of each ordered pair. Its high bits are the good ones."""
    both = one * _ODD + other
    both ^= both >> 15
    both *= _ODD
    return both
