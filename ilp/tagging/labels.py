"""From the tags of a document to the classes of its tokens."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from case_frames.documents import Annotation
from ilp.tagging.page import Page
from ilp.tagging.strategies import Span, Strategy
from ilp.tagging.winnow import Labels
from prolog.errors import warn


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


def texts(page: Page, spans: Sequence[Span]) -> list[str]:
    tokens, text = page.tokens, page.document.text
    return [text[tokens.start[first] : tokens.end[last]] for first, last in spans]
