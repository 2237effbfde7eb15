"""What training has shown of each slot, in counts that do not grow with the documents."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from case_frames.documents import Document

SEVERAL_FILLERS = 0.1  # A slot takes many fillers if this share of its documents has several.


@dataclass
class Tally:
    documents: int = 0  # Those that fill it.
    several: int = 0  # Those that fill it with different things.
    repeats: int = 0  # Later occurrences of a filler's text.
    tagged_repeats: int = 0
    longest: int = 0  # In tokens.
    overlaps: list[str] = field(default_factory=list)  # Slots that have shared a token with it.

    @property
    def takes_one(self) -> bool:
        return self.several <= SEVERAL_FILLERS * self.documents

    @property
    def is_repeated(self) -> bool:
        """Whether one filler stands for all the occurrences of its text."""
        return self.takes_one and self.tagged_repeats > self.repeats / 2 > 0

    def count(self, document: Document, fillers: Collection[str]) -> None:
        texts = {" ".join(text.split()): None for text in fillers}
        self.documents += 1
        self.several += has_several(texts)
        if self.takes_one:  # Or else nothing asks, and there may be very many texts to look for.
            self.repeats += sum(len(document.occurrences(text)[1:]) for text in texts)
            self.tagged_repeats += len(fillers) - len(texts)


def has_several(texts: Iterable[str]) -> bool:
    """Forms of one filler, such as "Dr Ada Park" and "Park", share half of the shorter's words."""
    fillers = list(map(_words, texts))
    fullest = max(fillers, key=len)
    return any(2 * len(words & fullest) <= len(words) and not words <= fullest for words in fillers)


def _words(text: str) -> set[str]:
    """Stops between initials and an empty fraction do not count: "5:00 p.m." is "5 PM"."""
    plain = re.sub(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=\d)[.:]00(?!\d)", "", text.lower())
    return set(re.findall(r"\d+(?:[.,:]\d+)*|[^\W\d]+", plain))
