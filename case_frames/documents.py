"""Documents, their annotations and their structure. Offsets count characters of the plain text."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

Attributes = tuple[tuple[str, str], ...]  # Names and values, which `dict` takes as they are.


@dataclass(frozen=True, slots=True, order=True)
class Annotation:
    """A filler of a slot. A discontinuous one runs from the first of its `parts` to the last."""

    start: int
    end: int
    slot: str
    parts: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    attributes: Attributes = field(default=(), repr=False)

    @property
    def extents(self) -> tuple[tuple[int, int], ...]:
        return self.parts or ((self.start, self.end),)


@dataclass(frozen=True, slots=True)
class Element:
    """An element of HTML or XML. One without text, such as `br`, has `start == end`."""

    name: str
    start: int
    end: int
    parent: int | None = None  # An earlier position in `Document.elements`.
    attributes: Attributes = ()


@dataclass(frozen=True, slots=True)
class Argument:
    """One filler of a relation's role. Any one of its mentions is a right answer."""

    role: str
    mentions: tuple[Annotation, ...] = ()  # Each is also in `Document.annotations`.
    unaligned: tuple[str, ...] = ()  # Wordings of it that have no place in the text.


@dataclass(frozen=True, slots=True)
class Relation:
    """A binary relation, an event or a filled template. A role may occur several times."""

    name: str
    arguments: tuple[Argument, ...]
    attributes: Attributes = ()


class Value(NamedTuple):
    slot: str
    text: str


class GivenParse(NamedTuple):
    """The parse that a document came with, as a spaCy `Doc`."""

    words: bytes  # As `semantics.packing` packs them.
    entity_labels: tuple[str, ...] = ()  # Those in all the `Doc`s that it was read with.
    problem: str = ""  # The warning to give, if it cannot be used.


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    annotations: tuple[Annotation, ...] = ()
    path: str | None = field(default=None, compare=False)
    elements: tuple[Element, ...] = ()  # In the order of their opening tags.
    relations: tuple[Relation, ...] = ()
    unaligned: tuple[Value, ...] = ()  # Fillers with no place in the text. Recall counts them.
    # Whether its id is only its position among records, which changes when the file does.
    numbered: bool = field(default=False, compare=False, repr=False)
    metadata: Attributes = ()  # Columns, fields and headers that are no slots. A key may repeat.
    parse: GivenParse | None = field(default=None, repr=False)

    @property
    def place(self) -> str:
        """What to call this document in a message: its file, if it has one."""
        return self.path or self.id

    @property
    def lined_text(self) -> str:
        """The text with the same offsets, in which every line ends in `\\n`. Layout reads this."""
        if "\r" not in self.text:
            return self.text
        return self.text.replace("\r\n", " \n").replace("\r", "\n")

    def line_of(self, offset: int) -> int:
        return self.lined_text.count("\n", 0, offset) + 1


def with_metadata(document: Document, pairs: Iterable[tuple[str, str]]) -> Document:
    """The document with these keys, in lower case, and values. Empty ones are left out."""
    given = ((key.strip().lower(), value.strip()) for key, value in pairs)
    metadata = tuple(dict.fromkeys(pair for pair in (*document.metadata, *given) if all(pair)))
    return document if metadata == document.metadata else replace(document, metadata=metadata)


def outermost_first(annotations: Iterable[Annotation]) -> list[Annotation]:
    return sorted(set(annotations), key=lambda a: (a.start, -a.end, a))


def without_overlaps(annotations: Iterable[Annotation], nesting: bool = False) -> list[Annotation]:
    """The leftmost-longest ones, and with `nesting` also those that nest inside them."""
    kept: list[Annotation] = []
    ends: list[int] = []
    for annotation in outermost_first(annotations):
        while ends and ends[-1] <= annotation.start:
            ends.pop()
        if not ends or (nesting and annotation.end <= ends[-1]):
            kept.append(annotation)
            ends.append(annotation.end)
    return kept
