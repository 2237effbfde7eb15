"""The text of HTML or XML, laid out as a reader sees it, with the place of each element in it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import NamedTuple

from case_frames.corpus.reading import File
from case_frames.documents import Annotation, Attributes, Document, Element, without_crossings
from prolog.errors import SortalError, warn

MAX_DEPTH = 1000
SLOT_ATTRIBUTE = "data-sortal-slot"  # On any element, it makes that element a slot's tag.
PART_ATTRIBUTE = "data-sortal-part"  # The "first", a "middle" or the "last" of a split element.
GUESS_ATTRIBUTE = "data-sortal-guessed"  # The "start" or "end" of this element is a repair's guess.
OUTLINE_PREFIX = "sortal:"  # Of the elements of linguistic structure, which a reader looks through.
OUTLINE_NAMESPACE = "xmlns:sortal", "urn:sortal:outline:1"

_SPACES = re.compile(r"([ \t\n\r\f]+)")
_GAPS = ("", " ", "\t", "\n", "\n\n")  # Of two that meet, the later in this list stays.


class Mark(NamedTuple):
    """A tag to write. At one offset, slots close, then the structure changes, then slots open."""

    offset: int
    phase: int
    rank: int
    tag: str


@dataclass
class _Span:
    name: str
    line: int
    parent: int | None = None
    attributes: Attributes = ()
    start: int | None = None  # Unknown until there is text, as a gap may come first.
    end: int | None = None


class Page:
    """Takes tags and text in order. Slots' tags are no part of the structure, and may cross it."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._pieces: list[str] = []
        self._length = 0
        self._gap = ""
        self._elements: list[_Span] = []
        self._open: list[int] = []
        self._fillers: list[_Span] = []
        self._open_slots: dict[str, list[_Span]] = defaultdict(list)
        self._split_slots: dict[str, list[_Span]] = defaultdict(list)
        self._waiting: list[_Span] = []

    def gap(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=_GAPS.index)

    def line_break(self) -> None:
        self.gap("\n\n" if self._gap == "\n" else "\n")

    def text(self, text: str, preserve: bool) -> None:
        for number, piece in enumerate([text] if preserve else _SPACES.split(text)):
            if number % 2:
                self.gap(" ")
            elif piece:
                self._add(piece)

    def _add(self, piece: str) -> None:
        gap, self._gap = self._gap if self._length else "", ""
        for span in self._waiting:
            if span.end is None:
                span.start = self._length + len(gap)
        self._waiting.clear()
        self._pieces += gap, piece
        self._length += len(gap) + len(piece)

    def open(self, name: str, attributes: Attributes, line: int) -> None:
        self._check_depth(len(self._open), line)
        attributes = tuple(pair for pair in attributes if pair != OUTLINE_NAMESPACE)
        span = _Span(name, line, self._open[-1] if self._open else None, attributes)
        self._open.append(len(self._elements))
        self._elements.append(span)
        self._waiting.append(span)

    def close(self) -> None:
        self._elements[self._open.pop()].end = self._length

    def open_slot(self, slot: str, line: int, attributes: Attributes = ()) -> None:
        """The parts of a split element are one filler."""
        self._check_depth(len(self._open_slots[slot]), line)
        if dict(attributes).get(PART_ATTRIBUTE) in ("middle", "last") and self._split_slots[slot]:
            span = self._split_slots[slot].pop()
        else:
            span = _Span(slot, line)
            self._fillers.append(span)
        span.attributes, span.end = attributes, None
        self._open_slots[slot].append(span)
        if span.start is None:
            self._waiting.append(span)

    def close_slot(self, slot: str, line: int) -> None:
        if not self._open_slots[slot]:
            cause = f"</{slot}> closes a tag that is not open"
            raise SortalError(cause, self.file.path, line, f"Add <{slot}>, or remove </{slot}>.")
        span = self._open_slots[slot].pop()
        span.end = self._length
        if dict(span.attributes).get(PART_ATTRIBUTE) in ("first", "middle"):
            self._split_slots[slot].append(span)

    def _check_depth(self, depth: int, line: int) -> None:
        if depth >= MAX_DEPTH:
            cause = f"elements are nested more than {MAX_DEPTH} deep"
            raise SortalError(cause, self.file.path, line, "Close each element that is opened.")

    def document(self) -> Document:
        text = "".join(self._pieces)
        elements: list[Element] = []
        for span in self._elements:
            # An element without text stands where the text had got to, but inside its parent.
            end = max(span.end or 0, 0 if span.parent is None else elements[span.parent].start)
            start = end if span.start is None else span.start
            elements.append(Element(span.name, start, end, span.parent, span.attributes))
        annotations = tuple(sorted(set(self._annotations(text))))
        return replace(self.file.document(text), annotations=annotations, elements=tuple(elements))

    def _annotations(self, text: str) -> Iterator[Annotation]:
        for span in self._fillers:
            if span.end is None:
                remedy = f"Add </{span.name}>, or remove <{span.name}>."
                raise SortalError(
                    f"<{span.name}> is never closed", self.file.path, span.line, remedy
                )
            filler = "" if span.start is None else text[span.start : span.end]
            if guessed := dict(span.attributes).get(GUESS_ATTRIBUTE):
                cause = f"the {guessed} of <{span.name}> is a guess, so it is ignored"
                warn(f"{cause}. Check it, and remove {GUESS_ATTRIBUTE}", self.file.path, span.line)
            elif filler.strip():
                start = span.end - len(filler.lstrip())
                yield Annotation(start, start + len(filler.strip()), span.name)
            else:
                warn(f"<{span.name}> encloses no text, and is ignored", self.file.path, span.line)


def start_tag(name: str, attributes: Iterable[tuple[str, str]]) -> str:
    def quoted(value: str) -> str:
        return re.sub(r"[\t\n\r]", lambda found: f"&#{ord(found[0])};", escape(value))

    return f"<{name}" + "".join(f' {key}="{quoted(value)}"' for key, value in attributes) + ">"


def slot_marks(annotations: Iterable[Annotation], name: Callable[[str], str]) -> Iterator[Mark]:
    """An element for each annotation that crosses no earlier one."""
    for rank, a in enumerate(without_crossings(annotations)):
        yield Mark(a.start, 1, rank, start_tag(name(a.slot), [(SLOT_ATTRIBUTE, a.slot)]))
        yield Mark(a.end, -1, -rank, f"</{name(a.slot)}>")


def opening_and_closing(parents: Sequence[int | None]) -> Iterator[tuple[int, bool]]:
    """Each node of a tree as it opens (True) and closes. Nodes are numbered as they open."""
    opened: list[int] = []
    for number, parent in enumerate(parents):
        while opened and opened[-1] != parent:
            yield opened.pop(), False
        opened.append(number)
        yield number, True
    yield from ((number, False) for number in reversed(opened))


def marked_up(text: str, marks: Iterable[Mark]) -> str:
    pieces: list[str] = []
    position = 0
    for mark in sorted(marks):
        pieces += escape(text[position : mark.offset], quote=False), mark.tag
        position = mark.offset
    return "".join(pieces) + escape(text[position:], quote=False)
