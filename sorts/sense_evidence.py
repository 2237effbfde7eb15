"""How well each sense of a noun suits a text, from the file that `scripts/derive_senses.py` writes.

A sense's score is the logarithm of its count in WordNet, plus that of its relatedness to the text's
other words. Vectors are integers, so their products do not depend on how they are summed.
"""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from prolog.errors import SortalError

DATA = Path(__file__).parent / "data" / "senses.npz"

MOST_SENSES = 4
CONTEXT = 2.5  # The weight of relatedness, where that of the count is 1.
NEIGHBOURS = 0.5  # The weight of the words next to the noun, where that of the whole text is 1.
UNRELATED = 0.05  # This is added to every relatedness, so that small ones do not differ.
DERIVED = 2.5  # What a sense gains if the text has a verb in the sense that it derives from.
OFTEN = 5  # The count from which a first sense shows that an uncounted one is rare.

_SENSES_AT_ONCE = 256
_LENGTH = 200  # Of the vector of a sense.

Floats = NDArray[np.floating]


class Noun(NamedTuple):
    """Each field has a row for each of the noun's first senses."""

    prior: Floats
    verbs: list[list[str]]
    vectors: Floats


class SenseEvidence:
    def __init__(self, arrays: Mapping[str, NDArray[np.uint8]]) -> None:
        words, nouns = (arrays[name].tobytes().decode().split("\n") for name in ("words", "nouns"))
        self._words = {word: number for number, word in enumerate(words)}
        self._nouns = dict(line.split("\t", 1) for line in nouns)
        self._terms, self._weights = arrays["terms"], arrays["weights"]
        self._rarity, self._packed = arrays["rarity"], arrays["vectors"]
        self._noun, self._threads = cache(self._read_noun), ThreadpoolController()

    def scores(
        self,
        nouns: Mapping[str, Collection[str]],
        words: Mapping[str, int],
        verbs: Collection[str] = (),
    ) -> dict[str, list[float]]:
        """A score for each of the first senses of those nouns that have several.

        Each noun comes with its neighbours, which are among `words`, the text's counted lemmas.
        `verbs` are the sorts that the text's verbs surely have.
        """
        known = {noun: self._noun(noun) for noun in nouns if noun in self._nouns}
        if not known:
            return {}
        related, start, scores = self._relatedness(known, nouns, words), 0, {}
        for word, noun in known.items():
            derived = [DERIVED * any(verb in verbs for verb in own) for own in noun.verbs]
            end = start + len(derived)
            scores[word] = (noun.prior + CONTEXT * related[start:end] + derived).tolist()
            start = end
        return scores

    def rare(self, noun: str) -> list[bool]:
        """Whether each sense was never counted, although the first one often was."""
        prior = self._noun(noun).prior if noun in self._nouns else np.zeros(0)
        return [bool(each < 0 and prior[0] > np.log(OFTEN)) for each in prior]

    def _relatedness(
        self,
        nouns: Mapping[str, Noun],
        neighbours: Mapping[str, Collection[str]],
        words: Mapping[str, int],
    ) -> Floats:
        """A sum of squared cosines, so that one near word counts for more than many far ones."""
        counts = {self._words[word]: words[word] for word in sorted(words) if word in self._words}
        numbers = np.array(list(counts), np.intp)
        context = self._vectors(numbers)
        weights = self._rarity[numbers].astype(float) * np.sqrt(list(counts.values()))
        weights = weights / np.sqrt((weights**2).sum())
        lengths = (context**2).sum(axis=1) * _LENGTH**2
        senses = np.concatenate([noun.vectors for noun in nouns.values()])
        own = np.array([self._words.get(word, -1) for word in nouns for _ in nouns[word].verbs])
        column = {number: at for at, number in enumerate(counts)}
        near = []
        for word, noun in nouns.items():
            known = [column[self._words[each]] for each in neighbours[word] if each in self._words]
            near += [known] * len(noun.verbs)
        sums = []
        for start in range(0, len(senses), _SENSES_AT_ONCE):
            part = slice(start, start + _SENSES_AT_ONCE)
            # More threads would spin between documents. The products are whole numbers, so exact.
            with self._threads.limit(limits=1, user_api="blas"):
                products = senses[part] @ context.T
            products = np.maximum(products, 0) * (own[part, None] != numbers)
            weighted = np.tile(weights, (len(products), 1))
            for row, columns in zip(weighted, near[part], strict=True):
                if columns:
                    row[columns] += NEIGHBOURS / len(columns) ** 0.5
            sums.append((products**2 / lengths * weighted).sum(axis=1))
        return np.asarray(np.log(np.concatenate(sums) + UNRELATED))

    def _read_noun(self, word: str) -> Noun:
        first, *lines = self._nouns[word].split("\t")
        senses, rows = [line.split() for line in lines], slice(int(first), int(first) + len(lines))
        prior = np.log([int(sense[0]) + 1 / rank for rank, sense in enumerate(senses, 1)])
        sums = (self._weights[rows][..., None] * self._vectors(self._terms[rows])).sum(axis=1)
        lengths = np.sqrt((sums.astype(float) ** 2).sum(axis=1, keepdims=True))
        vectors = np.rint(_LENGTH * sums / np.maximum(lengths, 1)).astype(np.float32)
        return Noun(prior, [sense[1:] for sense in senses], vectors)

    def _vectors(self, numbers: NDArray[np.integer]) -> Floats:
        """A byte has two components, each from -3 to 3."""
        packed = self._packed[numbers]
        return np.concatenate([packed >> 4, packed & 15], axis=-1).astype(np.float32) - 3


@cache
def sense_evidence() -> SenseEvidence:
    try:
        with np.load(DATA) as arrays:
            return SenseEvidence(arrays)
    except (OSError, ValueError, BadZipFile) as error:
        cause = f"the evidence for senses cannot be read: {error}"
        raise SortalError(cause, DATA, remedy="Install Sortal again.") from error
