"""What a tagger takes from a training document.

That is the class of each token, statistics about each slot, and the text's fingerprint. The memory
for the last two does not grow with the number of documents.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from case_frames.documents import Annotation, Document
from case_frames.languages import DEFAULT
from ilp.tagging.features import Page
from ilp.tagging.strategies import Span, Strategy
from ilp.tagging.winnow import Labels
from prolog.errors import warn
from prolog.interning import Ids

SEVERAL_FILLERS = 0.1  # A slot takes many fillers if this share of its documents has several.

BITS = 1 << 23
_PROBES = 8


def tagged_spans(page: Page, slots: Iterable[str]) -> dict[str, list[Span]]:
    """The tokens of each slot's fills. Of two that overlap in one slot, the first is kept."""
    spans: dict[str, list[Span]] = {slot: [] for slot in slots}
    tags = sorted(page.document.annotations, key=lambda tag: (tag.start, -tag.end))
    firsts, lasts = page.covering((tag.start, tag.end) for tag in tags)
    for tag, first, last in zip(tags, firsts.tolist(), lasts.tolist(), strict=True):
        own = spans.get(tag.slot)
        if own is not None and first <= last and own[-1:] != [(first, last)]:
            if own and first <= own[-1][1]:
                _warn(page, tag, "overlaps another, and is left out")
                continue
            own.append((first, last))
            start, end = page.tokens.start[first], page.tokens.end[last]
            if start < tag.start or end > tag.end:
                wider = f"{page.document.text[start:end]!r:.60}"
                _warn(page, tag, f"starts or ends inside a token, and is taken as {wider}")
    return spans


def _warn(page: Page, tag: Annotation, fault: str) -> None:
    warn(f"a <{tag.slot}> tag {fault}", page.document.place, page.document.line_of(tag.start))


def overlapping(spans: dict[str, list[Span]], tokens: int) -> Iterator[tuple[str, str]]:
    """Ordered pairs of slots that share a token."""
    names, inside = list(spans), np.zeros((len(spans), tokens))
    for row, own in zip(inside, spans.values(), strict=True):
        for first, last in own:
            row[first : last + 1] = 1
    return ((names[a], names[b]) for a, b in np.argwhere(inside @ inside.T) if a != b)


def labels(
    spans: dict[str, list[Span]], slots: Collection[str], strategy: Strategy, tokens: int
) -> Labels:
    """A column for each mark of each slot. Nothing is known of a slot that `spans` lacks."""
    found = np.zeros((tokens, len(slots), len(strategy.marks)), np.int8)
    for number, slot in enumerate(slots):
        if slot in spans:
            found[:, number] = np.where(strategy.encode(spans[slot], tokens), 1, -1)
    return found.reshape(tokens, len(slots) * len(strategy.marks))


@dataclass
class Tally:
    """Statistics about one slot in the training documents."""

    documents: int = 0  # The documents that fill the slot.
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

    def count(self, page: Page, fillers: Sequence[Span]) -> None:
        document, start, end = page.document, page.tokens.start, page.tokens.end
        texts = {" ".join(document.text[start[a] : end[b]].split()): None for a, b in fillers}
        self.longest = max(self.longest, *(last - first + 1 for first, last in fillers))
        self.documents += 1
        self.several += has_several(texts)
        if self.takes_one:  # Only `is_repeated` needs these counts, and they can be slow to make.
            self.repeats += sum(len(DEFAULT.occurrences(document.text, text)[1:]) for text in texts)
            self.tagged_repeats += len(fillers) - len(texts)


def has_several(texts: Iterable[str]) -> bool:
    """Whether some texts are different fillers, and not forms of one.

    Forms of one filler, such as "Dr Ada Park" and "Park", share most of the shorter one's words.
    """
    fillers = list(map(_words, texts))
    fullest = max(fillers, key=len)
    return any(2 * len(words & fullest) <= len(words) and not words <= fullest for words in fillers)


def _words(text: str) -> set[str]:
    """Stops between initials and an empty fraction do not count: "5:00 p.m." is "5 PM"."""
    plain = re.sub(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)|(?<=\d)[.:]00(?!\d)", "", text.lower())
    return set(re.findall(r"\d+(?:[.,:]\d+)*|[^\W\d]+", plain))


class SeenTexts:
    """A Bloom filter of texts. After 200,000 of them, its false positive rate is 1 in a million."""

    def __init__(self) -> None:
        self.bytes = np.zeros(BITS // 8, np.uint8)

    def add(self, document: Document) -> None:
        np.bitwise_or.at(self.bytes, *_bits(document))

    def __contains__(self, document: Document) -> bool:
        places, bits = _bits(document)
        return bool((self.bytes[places] & bits).all())


def fingerprint(document: Document) -> bytes:
    """The same for texts that differ only in white space."""
    text = "".join(document.text.split()).encode("utf-8", "surrogatepass")
    return blake2b(text, digest_size=4 * _PROBES).digest()


def _bits(document: Document) -> tuple[Ids, NDArray[np.uint8]]:
    places = np.frombuffer(fingerprint(document), "<u4") % BITS
    return (places // 8).astype(np.intp), (1 << places % 8).astype(np.uint8)
