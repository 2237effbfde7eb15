"""From the offsets of a standoff format to those of a document.

Tools differ in whether a byte order mark counts, whether CRLF is one character or two, and whether
a character outside the basic plane is one or, as in UTF-16, two. A document has no mark, and
counts one for both. The texts that a file quotes settle how it counts; one way holds for all of it.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from case_frames.documents import Annotation, Argument, Document, Relation, Value
from prolog.errors import Place, warn

_WIDE = re.compile("\r\n|[\U00010000-\U0010ffff]")


class Standoff(NamedTuple):
    """An annotation as a file states it."""

    slot: str
    parts: Sequence[tuple[int, int]]
    quoted: str | None = None
    line: int | None = None


def normal_text(raw: str) -> str:
    return raw.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True)
class Counting:
    text: str
    extra: Sequence[int]  # The file's offsets of the units that the document does not count.

    @classmethod
    def of(cls, raw: str, utf16: bool = False, crlf: bool = True, mark: bool = True) -> "Counting":
        extra = [0] if mark and raw.startswith("\ufeff") else []
        returns = 0
        for found in _WIDE.finditer(raw.removeprefix("\ufeff")):
            if crlf if found[0] == "\r\n" else utf16:
                extra.append(found.start() - returns + len(extra))
            returns += found[0] == "\r\n"
        return cls(normal_text(raw), extra)

    def offset(self, stated: int) -> int:
        return stated - bisect_left(self.extra, stated)

    def parts(self, stated: Standoff) -> list[tuple[int, int]]:
        return [(self.offset(start), self.offset(end)) for start, end in stated.parts]

    def problem(self, stated: Standoff) -> str | None:
        """Why this annotation cannot stand where it says."""
        parts = self.parts(stated)
        where = ";".join(f"{start}-{end}" for start, end in stated.parts)
        if not all(0 <= start < end <= len(self.text) for start, end in parts):
            return f"{where} is not a span of the text, which has {len(self.text)} characters"
        found = " ".join(self.text[start:end] for start, end in parts)
        if stated.quoted is not None and found.split() != stated.quoted.split():
            return f"the text at {where} is {found!r:.80}, not {stated.quoted!r:.80}"
        return None if found.strip() else f"there is only white space at {where}"


def counting_for(raw: str, stated: Sequence[Standoff]) -> Counting:
    """The way of counting that fits best. Code points of the file as it is come first."""
    usual = Counting.of(raw)
    if not any(each.quoted is not None and usual.problem(each) for each in stated):
        return usual
    return min(_countings(raw), key=lambda way: sum(bool(way.problem(each)) for each in stated))


def _countings(raw: str) -> list[Counting]:
    return [Counting.of(raw, *way) for way in product((False, True), (True, False), (True, False))]


def placed(counting: Counting, stated: Standoff, file: Place) -> Annotation | Value:
    """The annotation, without white space at its edges; or, with a warning, an unaligned value."""
    if problem := counting.problem(stated):
        warn(f"{problem}, so this {stated.slot} is left unaligned", file, stated.line)
        return Value(stated.slot, stated.quoted or "")
    parts = []
    for start, end in sorted(counting.parts(stated)):
        piece = counting.text[start:end]
        if piece.strip():
            parts.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    end = max(end for _, end in parts)
    return Annotation(parts[0][0], end, stated.slot, tuple(parts) if len(parts) > 1 else ())


def argument(role: str, filler: Annotation | Value) -> Argument:
    if isinstance(filler, Annotation):
        return Argument(role, (filler,))
    return Argument(role, unaligned=(filler.text,))


def annotated(
    document: Document, fillers: Sequence[Annotation | Value], relations: Sequence[Relation] = ()
) -> Document:
    """The document with these as well as what it has."""
    annotations = {*document.annotations, *(f for f in fillers if isinstance(f, Annotation))}
    return replace(
        document,
        annotations=tuple(sorted(annotations)),
        unaligned=(*document.unaligned, *(f for f in fillers if isinstance(f, Value))),
        relations=(*document.relations, *relations),
    )
