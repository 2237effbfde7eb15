"""The spans to highlight in a document, and its text cut at their edges."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from case_frames.documents import Document
from ilp.extraction.judge import Judge
from ilp.extraction.rows import Extraction

Kind = Literal["right", "wrong", "missed", "fill", "tag", "proposal", "focus"]

_WRAP_WIDTHS = range(50, 101)
_FULL = 0.8  # Of the longest line.
_OWN_LINE = re.compile(r"\s|.*:$|[-*>|=_]|\d+[.)]$")  # An indent, a header, a rule or an item.


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    slot: str
    kind: Kind
    rule: str = ""
    confidence: float | None = None


class Piece(NamedTuple):
    """A stretch of text that no mark starts or ends within."""

    start: int
    text: str
    inside: list[int]  # The positions of the marks that cover it, the longest first.
    ending: list[int]


def marks_of(
    document: Document,
    rows: Sequence[Extraction],
    judged: Collection[str] = (),
    single: Collection[str] = (),
) -> list[Mark]:
    """A mark for each fill, and for each tag that is not exactly a fill.

    Only the `judged` slots have right, wrong and missed marks, and each error has one mark. That
    of a label with no place in the text has offsets below 0.
    """
    verdicts = Judge([document], judged, single).verdicts(rows)
    kinds: dict[Extraction, Kind] = {
        row: "right" if ok else "wrong" for row, ok in verdicts.answers
    }
    marks: dict[tuple[int, int, str], Mark] = {}
    for row in (*kinds, *rows):
        place = row.start, row.end, row.slot
        marks.setdefault(place, Mark(*place, kinds.get(row, "fill"), row.rule, row.confidence))
    missed = [Mark(label.start, label.end, label.slot, "missed") for label in verdicts.missed]
    others = {(tag.start, tag.end, tag.slot) for tag in document.annotations} - marks.keys()
    others -= {(mark.start, mark.end, mark.slot) for mark in missed}
    every = [*marks.values(), *missed, *(Mark(*place, "tag") for place in others)]
    return sorted(every, key=lambda mark: (mark.start, mark.end, mark.slot))


def unwrapped(text: str) -> str:
    """Prose that was wrapped at a fixed width, with spaces for the ends of its full lines."""
    lines = text.split("\n")
    width = max(map(len, lines))
    if width not in _WRAP_WIDTHS:
        return text

    def end(line: str, after: str) -> str:
        word = after.partition(" ")[0]
        full = len(line) + len(word) >= _FULL * width
        return " " if full and word and not _OWN_LINE.match(word) else "\n"

    return "".join(line + end(line, after) for line, after in pairwise(lines)) + lines[-1]


def pieces(text: str, marks: Sequence[Mark], start: int, end: int) -> Iterator[Piece]:
    """The text from `start` to `end`. Marks may nest, cross, and run out of either end."""
    opening, closing = defaultdict(list), defaultdict(list)
    for number, mark in enumerate(marks):
        if (first := max(mark.start, start)) < (last := min(mark.end, end)):
            opening[first].append(number)
            closing[last].append(number)
    inside: list[int] = []
    for first, last in pairwise(sorted({start, end, *opening, *closing})):
        inside = sorted([*inside, *opening[first]], key=lambda n: marks[n].start - marks[n].end)
        ending = [number for number in reversed(inside) if number in closing[last]]
        yield Piece(first, text[first:last], inside, ending)
        inside = [number for number in inside if number not in ending]
