"""Nests spans in a tree. If two cross, one is split where the other starts or ends.

This handles overlaps both within markup and between markup and linguistic structure.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heapify, heappop, heappush

from prolog.errors import SortalError

MAX_GROWTH, SPARE_PIECES = 4, 1000  # Splitting may give 4 pieces a span, and 1000 more.

Extent = tuple[int, int, int]  # Start, end and strength. It is not empty.


@dataclass(slots=True)
class Piece:
    span: int  # The position, among the extents, of the span that this is all or part of.
    start: int
    end: int
    parent: int | None  # An earlier piece.


def nested(extents: Sequence[Extent]) -> list[Piece]:
    """Pieces in the order in which they open. Those of a span cover exactly that span.

    The weaker of two crossing spans is split, or else the later. Of two with one extent, the one
    listed first is the parent.
    """
    most = MAX_GROWTH * len(extents) + SPARE_PIECES
    parts = [(start, end, span) for span, (start, end, _) in enumerate(extents)]
    settled: list[tuple[int, int, int]] = []
    pieces: list[Piece] = []
    for strength in sorted({strength for _, _, strength in extents}, reverse=True):
        layer = [part for part in parts if extents[part[2]][2] == strength]
        pieces = _swept(layer, extents, most)
        if settled:
            pieces = _swept(settled + [(p.start, p.end, p.span) for p in pieces], extents, most)
        settled = [(piece.start, piece.end, piece.span) for piece in pieces]
    return pieces


def _swept(parts: list[tuple[int, int, int]], extents: Sequence[Extent], most: int) -> list[Piece]:
    """One pass from left to right. The remainder of a part that is split is queued again."""
    waiting = [(start, -end, span) for start, end, span in parts]
    heapify(waiting)
    pieces: list[Piece] = []
    opened: list[int] = []
    while waiting:
        start, negated, span = heappop(waiting)
        end = -negated
        while opened and (outer := pieces[opened[-1]]).end < end:
            if outer.end > start:
                if extents[outer.span][2] >= extents[span][2]:
                    heappush(waiting, (outer.end, negated, span))
                    end = outer.end
                    break
                heappush(waiting, (start, -outer.end, outer.span))
                outer.end = start
            opened.pop()
        pieces.append(Piece(span, start, end, opened[-1] if opened else None))
        opened.append(len(pieces) - 1)
        if len(pieces) > most:
            cause = f"so many elements overlap that they would be split into over {most:,} pieces"
            raise SortalError(cause, remedy="Remove some of their tags.")
    return pieces
